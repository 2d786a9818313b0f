"""Pictures of more than 8 bits that Pillow cannot open or would spoil, decoded by OpenCV.

Pillow has no floating-point colour, misreads some TIFF layouts, and cuts 16 bits to 8 before any curve is applied,
which leaves bands in the shadows of a picture in linear light.
"""

import io
from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from unflat_models.base import UnflatError

from unflat.photo.colour import linear_to_srgb
from unflat.srgb import codes_from_light

TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0")
PNG_BITS_AT = 24
BLACK_IS_ZERO, RGB, CMYK = 1, 2, 5  # PhotometricInterpretation
UNSIGNED, SIGNED, FLOAT = 1, 2, 3  # SampleFormat
SEPARATE_PLANES = 2  # PlanarConfiguration
PREMULTIPLIED, STRAIGHT = 1, 2  # ExtraSamples
PILLOW_LAYOUTS = {  # colours, channels, bits and kind of number
    (BLACK_IS_ZERO, 1, 12, UNSIGNED),
    (BLACK_IS_ZERO, 1, 16, UNSIGNED),
    (BLACK_IS_ZERO, 1, 16, SIGNED),
    (BLACK_IS_ZERO, 1, 32, UNSIGNED),
    (BLACK_IS_ZERO, 1, 32, SIGNED),
    (RGB, 3, 16, UNSIGNED),
    (RGB, 4, 16, UNSIGNED),
}
WHITE = 65535
ROWS_AT_ONCE = 256  # so that no second copy of a large picture is made in floating point


def tiff_tags(data: bytes) -> Image.Exif:
    """Of its first page, whether or not Pillow can open that."""
    tags = Image.Exif()
    tags.load_from_fp(io.BytesIO(data))
    return tags


def is_deep_png(data: bytes, info: Mapping[Any, Any]) -> bool:
    return data[PNG_BITS_AT] == 16 and linear_to_srgb(info) is not None


def is_deep_tiff(tags: Mapping[int, Any], info: Mapping[Any, Any]) -> bool:
    """Of the TIFFs with over 8 bits, Pillow is left with CMYK, and with plain integer grey and RGB under a curve."""
    bits, number = _first(tags, Tag.BitsPerSample), _first(tags, Tag.SampleFormat) or UNSIGNED
    colours = tags.get(Tag.PhotometricInterpretation)
    if bits is None or bits <= 8 or colours == CMYK:
        return False
    layout = colours, tags.get(Tag.SamplesPerPixel, 1), bits, number
    return layout not in PILLOW_LAYOUTS or not _is_plain(tags) or linear_to_srgb(info) is not None


def is_float_tiff(tags: Mapping[int, Any]) -> bool:
    return _first(tags, Tag.SampleFormat) == FLOAT


def decode_deep(data: bytes, name: str, info: Mapping[Any, Any], tags: Mapping[int, Any]) -> Image.Image:
    """8-bit, with the profile that still applies to it. A TIFF comes out upright. A PNG has no `tags`."""
    reading = cv2.IMREAD_UNCHANGED if _is_plain(tags) else cv2.IMREAD_COLOR  # only the second undoes other layouts
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), reading)
    states_alpha = _first(tags, Tag.ExtraSamples) in (PREMULTIPLIED, STRAIGHT)
    has_fourth_channel = pixels is not None and pixels.shape[2:] == (4,)
    if pixels is None or (states_alpha and not has_fourth_channel):
        raise UnflatError(f"{name} is damaged, or of a kind that Unflat does not read. Save it as 8- or 16-bit RGB.")
    pixels = np.atleast_3d(pixels)
    has_alpha = has_fourth_channel and (states_alpha or not tags)

    matrix = linear_to_srgb(info)
    if matrix is None and pixels.dtype.kind == "f" and not info.get("icc_profile"):
        matrix = np.eye(3)
    channels = [0, 0, 0] if pixels.shape[2] == 1 else [2, 1, 0, 3][: 3 + has_alpha]
    image = Image.fromarray(shown(pixels, matrix, _first(tags, Tag.ExtraSamples) == PREMULTIPLIED, channels))
    image.format = "TIFF" if tags else "PNG"
    image.info = {"icc_profile": info.get("icc_profile") if matrix is None else None, "xmp": info.get("xmp")}
    return image


def shown(
    pixels: np.ndarray, to_srgb: np.ndarray | None, is_premultiplied: bool, channels: list[int] | None = None
) -> np.ndarray:
    """uint8 RGB or RGBA from these channels. The pixels are light if there is a matrix to linear sRGB."""
    channels = channels or list(range(pixels.shape[2]))
    curve = codes_from_light(np.arange(WHITE + 1) / WHITE)
    full_scale = 1 if pixels.dtype.kind == "f" else 256**pixels.itemsize - 1
    codes = np.empty((*pixels.shape[:2], len(channels)), np.uint8)
    for top in range(0, len(pixels), ROWS_AT_ONCE):
        rows = np.nan_to_num(pixels[top : top + ROWS_AT_ONCE, :, channels].astype(np.float32) / np.float32(full_scale))
        colours, alpha = rows[..., :3], rows[..., 3:].clip(0, 1)
        if alpha.size and is_premultiplied:
            colours = colours / alpha.clip(1 / WHITE)
        target = codes[top : top + ROWS_AT_ONCE]
        if to_srgb is None:
            target[..., :3] = np.rint(colours.clip(0, 1) * 255)
        else:
            light = cv2.transform(np.ascontiguousarray(colours.clip(0, WHITE), np.float32), to_srgb)
            target[..., :3] = curve[np.rint(light.clip(0, 1) * WHITE).astype(np.uint16)]
        target[..., 3:] = np.rint(alpha * 255)
    return codes


def _is_plain(tags: Mapping[int, Any]) -> bool:
    """Grey or RGB, with the channels of each pixel side by side."""
    has_planes = tags.get(Tag.PlanarConfiguration) == SEPARATE_PLANES and tags.get(Tag.SamplesPerPixel, 1) > 1
    return not has_planes and tags.get(Tag.PhotometricInterpretation, RGB) in (BLACK_IS_ZERO, RGB)


def _first(tags: Mapping[int, Any], tag: int) -> Any:
    """Such a tag has one value for each channel."""
    value = tags.get(tag)
    return value[0] if isinstance(value, tuple) and value else value
