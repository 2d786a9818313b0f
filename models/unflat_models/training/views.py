"""The RGB-D folder layout that the generator writes, and that training and evaluation read (docs/models.md)."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from unflat_models.base import UnflatError

VIEW_META = "meta.json"
SPHERE_META = "sphere.json"  # named apart, so that training never takes a sphere for a pinhole picture
SKY_CODE = 65535


@dataclass(frozen=True)
class View:
    rgb: np.ndarray  # uint8 (h, w, 3)
    depth: np.ndarray  # float32 (h, w), metres along the view axis (in a sphere, the ray); inf for sky, 0 where unknown
    focal: float  # pixels
    up: np.ndarray | None  # float32 (3,), in camera axes

    @property
    def fov_x_degrees(self) -> float:
        return math.degrees(2 * math.atan(self.depth.shape[1] / 2 / self.focal))


def write_view(folder: Path, view: View, group: str, meta_name: str = VIEW_META) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(view.rgb).save(folder / "image.jpg", quality=93, subsampling=0)
    codes, depth_range = _encode_log_depth(view.depth)
    Image.fromarray(codes).save(folder / "depth.png")
    up = None if view.up is None else view.up.tolist()
    meta = {"fx": view.focal, "log_depth_range_m": depth_range, "up": up, "group": group}
    # A view counts once this file is there, so it comes last and whole.
    (folder / "meta.part").write_text(json.dumps(meta))
    (folder / "meta.part").replace(folder / meta_name)


def _encode_log_depth(depth: np.ndarray) -> tuple[np.ndarray, tuple[float, float]]:
    """uint16 codes that are even in the logarithm, and the depths of the first and the last of them."""
    solid = np.isfinite(depth) & (depth > 0)
    values = depth[solid].astype(float)
    nearest = float(values.min()) if values.size else 1.0
    farthest = float(values.max(initial=2 * nearest))
    codes = np.where(depth == np.inf, SKY_CODE, 0).astype(np.uint16)
    codes[solid] = 1 + np.rint((SKY_CODE - 2) * np.log(values / nearest) / math.log(farthest / nearest))
    return codes, (nearest, farthest)


def _decode_log_depth(codes: np.ndarray, nearest: float, farthest: float) -> np.ndarray:
    depth = nearest * np.exp((codes - 1) * np.float32(math.log(farthest / nearest) / (SKY_CODE - 2)))
    depth[codes == 0] = 0
    depth[codes == SKY_CODE] = np.inf
    return depth


def read_view(folder: Path, meta_name: str = VIEW_META) -> View:
    from unflat_models.training.view_meta import read_meta  # a machine that only renders needs no pydantic

    meta = read_meta(folder / meta_name)
    try:
        rgb = np.asarray(Image.open(next(folder.glob("image.*"), folder / "image.jpg")).convert("RGB"))
        if (folder / "depth.npy").exists():
            depth = np.load(folder / "depth.npy").astype(np.float32)
        elif meta.log_depth_range_m:
            depth = _decode_log_depth(np.asarray(Image.open(folder / "depth.png"), np.float32), *meta.log_depth_range_m)
        elif meta.depth_unit_m:
            depth = np.asarray(Image.open(folder / "depth.png"), np.float32) * meta.depth_unit_m
        else:
            raise UnflatError(f"{folder} needs a depth.npy, or a depth.png and a depth_unit_m in its meta.json.")
    except (OSError, ValueError) as error:
        raise UnflatError(f"The frame in {folder} cannot be read: {error}") from None
    if depth.shape != rgb.shape[:2]:
        raise UnflatError(f"In {folder}, the depth and the picture differ in size.")
    return View(rgb, np.where(depth > 0, depth, 0), meta.fx, np.array(meta.up, np.float32) if meta.up else None)


def find_data_sets(folders: list[Path]) -> dict[Path, list[Path]]:
    """The views under these folders, by the folder that holds them: each of those is a data set."""
    sets: dict[Path, list[Path]] = {}
    for folder in folders:
        views = sorted(meta.parent for meta in folder.rglob(VIEW_META))
        if not views:
            raise UnflatError(f"{folder} holds no frames: each is a folder with a picture, its depth and a meta.json.")
        for view in views:
            sets.setdefault(view.parent, []).append(view)
    return sets
