"""The numbers in a user's depth file. What they stand for is decided later, beside the photo."""

import io
import math
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np
from PIL import ImageOps
from unflat_models.base import UnflatError
from unflat_models.imaging import Size

from unflat.archives import TooLarge, unpack
from unflat.palettes import levels_of
from unflat.photo import Photo, floating
from unflat.photo.decoding import MAX_PIXELS, check_pixels, decoding, hushed, open_image

NPY_SIGNATURE, NPZ_SIGNATURE = b"\x93NUMPY", b"PK\3\4"
DEPTH_PASSES = ("Z", "Depth.Z", "Depth.V")  # the likeliest first
GREY_CHANNELS = ("Y", "V", "R")
ARRAY_NAMES = ("depth", "disp", "pred")  # parts of the names under which models save their result
NOTHING = 1e9  # renderers write a huge number where there is nothing
SAME_SHAPE = 0.02


class Storage(Enum):
    NUMBERS = auto()
    DEPTH_PASS = auto()  # numbers that a renderer has named as depth
    DEEP_PICTURE = auto()
    PICTURE = auto()  # of 8 bits


@dataclass(frozen=True)
class DepthFile:
    name: str
    values: np.ndarray  # float32 (h, w), as the file has them; nan where unknown, inf where there is nothing
    storage: Storage


def read_depth(data: bytes, name: str) -> DepthFile:
    """The format is told from the content."""
    with decoding(name), hushed():
        if data.startswith((NPY_SIGNATURE, NPZ_SIGNATURE)):
            values, storage = _array(data, name)
        elif data.startswith(floating.EXR_SIGNATURE):
            values, storage = _exr(data, name)
        elif floating.holds_floats(data):
            values, storage = _one_channel(floating.decode_floats(data, name), name), Storage.NUMBERS
        else:
            values, storage = _picture(data, name)
    values = np.where(values >= NOTHING, np.inf, np.where(values <= -NOTHING, np.nan, values))
    return DepthFile(name, np.ascontiguousarray(values, np.float32), storage)


def picture_depth(rgb: np.ndarray, name: str) -> DepthFile:
    return DepthFile(name, _levels(rgb, name), Storage.PICTURE)


def has_shape(shape: tuple[int, ...], size: Size) -> bool:
    """Any size will do, if it shows the same picture."""
    height, width = shape[:2]
    rounding = 1 / min(width, height)
    return abs(math.log(width / height * size[1] / size[0])) <= SAME_SHAPE + rounding


def check_shape(name: str, shape: tuple[int, ...], photo: Photo) -> None:
    if not has_shape(shape, photo.size):
        sizes = f"it is {shape[1]}×{shape[0]}, and the upright photo is {photo.width}×{photo.height}"
        raise UnflatError(f"{name} has another shape than {photo.name}: {sizes}.")


def _array(data: bytes, name: str) -> tuple[np.ndarray, Storage]:
    is_single = data.startswith(NPY_SIGNATURE)
    values = (np.load(io.BytesIO(data), allow_pickle=False) if is_single else _member(data, name)).squeeze()
    if not _is_map(values):
        raise UnflatError(f"{name} must hold one number for each pixel, not {values.dtype} of shape {values.shape}.")
    check_pixels(len(values) * values.shape[1], name)
    return _one_channel(values, name), Storage.PICTURE if values.dtype == np.uint8 else Storage.NUMBERS


def _is_map(values: np.ndarray) -> bool:
    return values.ndim >= 2 and values.shape[2:] in ((), (3,)) and values.size > 0 and values.dtype.kind in "fiu"


def _member(data: bytes, name: str) -> np.ndarray:
    try:
        arrays = unpack(data, 8 * MAX_PIXELS)
    except TooLarge:
        raise UnflatError(f"{name} is too large: it unpacks to over {8 * MAX_PIXELS / 1e9:.1f} GB.") from None
    maps = [key for key, array in arrays.items() if _is_map(array.squeeze()) and max(array.shape) > 4]  # no matrices
    choices = (
        [key for key in maps if key.lower() == ARRAY_NAMES[0]],
        *([key for key in maps if part in key.lower()] for part in ARRAY_NAMES),
        maps,
        [key for key in maps if arrays[key].squeeze().ndim == 2],
    )
    for keys in choices:
        if len(keys) == 1:
            return arrays[keys[0]]
    raise UnflatError(f"{name} must hold one map, or one called 'depth'. It has: {', '.join(arrays) or 'nothing'}.")


def _exr(data: bytes, name: str) -> tuple[np.ndarray, Storage]:
    channels, _ = floating.exr_channels(data, name)
    for wanted in DEPTH_PASSES:
        for key, pixels in channels.items():
            if key == wanted or ("." in wanted and key.endswith(wanted)):
                return pixels, Storage.DEPTH_PASS
    if all(key in channels for key in "RGB"):
        return _one_channel(np.dstack([channels[key] for key in "RGB"]), name), Storage.NUMBERS
    grey = [key for key in GREY_CHANNELS if key in channels] or list(channels)
    if len(grey) > 1 and grey[0] not in GREY_CHANNELS:
        raise UnflatError(f"{name} has no depth channel, only {', '.join(channels)}.")
    return channels[grey[0]], Storage.NUMBERS


def _one_channel(values: np.ndarray, name: str) -> np.ndarray:
    """Of grey RGB, or of RGB with the depth in red alone."""
    if values.ndim == 2:
        return values
    red, others = values[..., 0], values[..., 1:3]
    if others.any() and not np.allclose(red[..., None], others, rtol=0.01, equal_nan=True):
        raise UnflatError(f"{name} is a colour picture with no depth channel.")
    return red


def _picture(data: bytes, name: str) -> tuple[np.ndarray, Storage]:
    image = open_image(data, name)
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I"):
        levels = np.asarray(upright)
    elif image.format == "PNG" and image.mode in ("RGB", "RGBA"):  # Pillow would cut 16 bits to 8
        levels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)[..., ::-1]
    else:
        levels = np.asarray(upright.convert("RGB"))
    values = _levels(levels, name)
    if upright.has_transparency_data:
        values[np.asarray(upright.convert("RGBA").getchannel("A")) <= 127] = np.nan
    return values, Storage.PICTURE if levels.dtype == np.uint8 else Storage.DEEP_PICTURE


def _levels(picture: np.ndarray, name: str) -> np.ndarray:
    levels = levels_of(picture) if picture.ndim == 3 else picture.astype(np.float32)
    if levels is None:
        raise UnflatError(f"{name} is a colour picture. A depth picture is grey, or in a colour map such as Inferno.")
    return levels
