"""Files of floating-point pixels, which hold light or depth: OpenEXR, Radiance HDR, PFM and some TIFFs."""

import io
import math
import re
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from unflat_models.base import UnflatError

from unflat.photo.colour import SRGB, between
from unflat.photo.decoding import check_pixels
from unflat.photo.deep import TIFF_SIGNATURES, is_float_tiff, shown, tiff_tags

EXR_SIGNATURE = b"v/1\x01"
RADIANCE_SIGNATURES = (b"#?RADIANCE", b"#?RGBE")
RADIANCE_SIZE, PFM_SIZE = re.compile(rb"\n[-+]Y (\d+) [-+]X (\d+)\n"), re.compile(rb"P[fF]\s+(\d+)\s+(\d+)\s")
HEADER_BYTES = 65536
MAIN_PASSES = ("", "Combined.", "Image.", "rgba.")  # as Blender and Nuke name the finished picture
NO_COLOUR_SPACE = ("", "data", "unknown")  # as a colorInteropID
MID_GREY = 0.18
DIMMEST_HIGHLIGHTS = 0.02  # a picture darker than this, or mostly past white, is in units of its own


def holds_floats(data: bytes) -> bool:
    """Whether decode_floats reads it."""
    if data.startswith(TIFF_SIGNATURES):
        return is_float_tiff(tiff_tags(data))
    return data.startswith(RADIANCE_SIGNATURES) or bool(PFM_SIZE.match(data))


def decode_floats(data: bytes, name: str) -> np.ndarray:
    """(h, w), or (h, w, 3) in RGB."""
    if data.startswith(TIFF_SIGNATURES):
        tags = tiff_tags(data)
        sides = tags[Tag.ImageWidth], tags[Tag.ImageLength]
    elif stated := PFM_SIZE.match(data) or RADIANCE_SIZE.search(data[:HEADER_BYTES]):
        sides = int(stated[1]), int(stated[2])
    else:
        raise ValueError("it does not state its size")
    check_pixels(math.prod(sides), name)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise UnflatError(f"{name} is damaged, or of a kind that Unflat does not read. Save it with 32-bit floats.")
    return pixels if pixels.ndim == 2 else pixels[..., 2::-1]


def exr_channels(data: bytes, name: str) -> tuple[dict[str, np.ndarray], list[dict[str, Any]]]:
    """Every channel, filling the picture that the file means to show; and each part's header."""
    import OpenEXR

    for part in OpenEXR.File(io.BytesIO(data), header_only=True).parts:
        for first, last in (part.header["dataWindow"], part.header["displayWindow"]):
            check_pixels(math.prod(int(b) - int(a) + 1 for a, b in zip(first, last, strict=True)), name)
    parts = OpenEXR.File(io.BytesIO(data), separate_channels=True).parts
    channels = {key: _displayed(each.pixels, part.header) for part in parts for key, each in part.channels.items()}
    if not channels:
        raise ValueError("no pixels could be read")
    return channels, [dict(part.header) for part in parts]


def _displayed(pixels: np.ndarray, header: dict[str, Any]) -> np.ndarray:
    """Compositors store only the part that holds anything, or more than the picture."""
    (stored_first, stored_last), (first, last) = header["dataWindow"], header["displayWindow"]
    if np.array_equal((stored_first, stored_last), (first, last)):
        return pixels
    move = np.column_stack([np.eye(2), stored_first - first])
    return cv2.warpAffine(pixels.astype(np.float32), move, (last - first + 1).tolist(), flags=cv2.INTER_NEAREST)


def is_light(data: bytes) -> bool:
    return data.startswith((EXR_SIGNATURE, *RADIANCE_SIGNATURES))


def decode_light(data: bytes, name: str) -> Image.Image:
    """An EXR or HDR picture in 8-bit sRGB, as Blender's Standard view shows it."""
    image = Image.fromarray(shown(*exposed_light(data, name), is_premultiplied=True))
    image.format = "TIFF"  # lossless, and upright
    return image


def exposed_light(data: bytes, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Its pixels, and the matrix to linear sRGB in which 1 is white."""
    is_exr = data.startswith(EXR_SIGNATURE)
    light, to_srgb = _exr_light(data, name) if is_exr else (decode_floats(data, name), np.eye(3))
    return light, to_srgb * _exposure(light)


def _exr_light(data: bytes, name: str) -> tuple[np.ndarray, np.ndarray]:
    """RGB or RGBA, and the matrix to linear sRGB."""
    channels, headers = exr_channels(data, name)
    passes = [key[:-1] for key in channels if key[-1] == "R" and all(key[:-1] + other in channels for other in "GB")]
    main = [
        each for wanted in MAIN_PASSES for each in passes if each == wanted or (each.endswith(f".{wanted}") and wanted)
    ]
    if passes:
        prefix = (main or passes)[0]
        keys = [prefix + letter for letter in "RGBA" if prefix + letter in channels]
    elif "Y" in channels:
        keys = ["Y"] * 3
    else:
        raise UnflatError(f"{name} holds no picture, only {', '.join(channels)}.")
    pixels = np.dstack([channels[key] for key in keys])
    stated = headers[0].get("chromaticities")  # red, green, blue, white
    spaces = (str(header.get("colorInteropID", "")) for header in headers)
    space = next((each for each in spaces if each not in NO_COLOUR_SPACE), None)
    if space is not None and space != "lin_rec709_scene":
        from unflat.photo.interop import in_linear_srgb

        try:
            return in_linear_srgb(pixels, space, name), np.eye(3)
        except UnflatError:
            if not stated:
                raise
    primaries = (*stated[6:], *stated[:6]) if stated else SRGB
    return pixels, between(primaries, SRGB)


def _exposure(light: np.ndarray) -> float:
    brightness = light[::8, ::8, 1].astype(np.float32)
    lit = brightness[np.isfinite(brightness) & (brightness > 0)]
    if not lit.size:
        return 1.0
    dark, middle, bright = np.percentile(lit, (10, 50, 99))
    return float(MID_GREY / middle) if dark > 1 or bright < DIMMEST_HIGHLIGHTS else 1.0
