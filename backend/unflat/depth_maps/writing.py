"""A map as a .npy, .exr or .png file, and the .json beside it."""

import io
import json
from pathlib import Path

import numpy as np

from unflat.depth_maps.maps import DepthMap
from unflat.files import Content
from unflat.options import MapKind
from unflat.photo.deep import WHITE
from unflat.textures import png_bytes


def map_files(depth_map: DepthMap, path: Path) -> dict[Path, Content]:
    values, info = np.ascontiguousarray(depth_map.values), depth_map.info
    content: Content
    match path.suffix.lower(), info["map"]:
        case ".npy", _:
            content = _npy(values)
        case ".exr", _:
            content = exr_bytes(values)
        case _, MapKind.DEPTH:
            levels, near, far = _inverse_depth_levels(values)
            content, info = png_bytes(levels), info | {"range": {"near_metres": near, "far_metres": far}}
        case _, MapKind.COLOUR:
            content = png_bytes(values[..., ::-1])
        case _, MapKind.NORMALS:
            content = png_bytes(np.rint((values[..., ::-1] + 1) * (WHITE / 2)).astype(np.uint16))
        case _:
            content = png_bytes(np.rint(values * WHITE).astype(np.uint16))
    return {path: content, path.with_suffix(".json"): (json.dumps(info, indent=2) + "\n").encode()}


def _inverse_depth_levels(metres: np.ndarray) -> tuple[np.ndarray, float, float]:
    """uint16 (h, w), linear in inverse depth from 1 at the far distance to WHITE at the near one; 0 is no depth."""
    has_depth = np.isfinite(metres) & (metres > 0)
    near, far = float(metres.min(where=has_depth, initial=np.inf)), float(metres.max(where=has_depth, initial=0))
    if near == far:
        return has_depth * np.uint16(WHITE), near, far
    levels = np.divide(1, metres, out=np.zeros_like(metres), where=has_depth)
    levels -= 1 / far
    levels *= (WHITE - 1) / (1 / near - 1 / far)
    levels += 1.5  # and a half, to round
    return levels.clip(1, WHITE, out=levels).astype(np.uint16) * has_depth, near, far


def _npy(values: np.ndarray) -> Content:
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(values))
    return [header.getvalue(), values.data]


def exr_bytes(values: np.ndarray) -> bytes:
    """Of float32 grey, RGB or RGBA."""
    import OpenEXR

    file = io.BytesIO()
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    OpenEXR.File(header, {"Y" if values.ndim == 2 else "RGBA"[: values.shape[2]]: values}).write(file)
    return file.getvalue()
