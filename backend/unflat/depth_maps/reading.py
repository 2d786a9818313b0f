"""The user's own depth: metres in a .npy or .exr, or a white-is-near picture."""

import io
import logging
import math
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import ImageOps
from unflat_models.base import UnflatError
from unflat_models.imaging import nearest_fill

from unflat.photo import Photo
from unflat.photo.decoding import check_pixels, decoding, hushed, open_image

log = logging.getLogger(__name__)

NPY_SIGNATURE, EXR_SIGNATURE = b"\x93NUMPY", b"v/1\x01"
DEPTH_CHANNELS = ("Z", "Depth.Z", "Depth.V", "Y", "V", "R")  # the likeliest first
SKY_METRES = 65_000  # renderers write their largest number for nothing: 65504, or 1e10
NEAREST_METRES = 1e-6
SAME_SHAPE = 0.02
MOST_COLOUR = 0.02  # mean spread between the channels of a grey picture, as a share of its range


@dataclass(frozen=True)
class DepthFile:
    name: str
    values: np.ndarray  # float32 (h, w) with no gaps: metres, inf for sky; or disparity in 0..1
    in_metres: bool


def read_depth(data: bytes, name: str) -> DepthFile:
    """The format is told from the content."""
    in_metres = data.startswith((NPY_SIGNATURE, EXR_SIGNATURE))
    with decoding(name), hushed():
        values, is_known = _metres(data, name) if in_metres else _disparity(data, name)
    return DepthFile(name, _without_gaps(values, is_known, name), in_metres)


def check_shape(name: str, shape: tuple[int, ...], photo: Photo) -> None:
    """Any size will do, if it shows the photo's frame."""
    height, width = shape[:2]
    rounding = 1 / min(width, height)
    if abs(math.log(width / height * photo.height / photo.width)) > SAME_SHAPE + rounding:
        sizes = f"it is {width}×{height}, and the upright photo is {photo.width}×{photo.height}"
        raise UnflatError(f"{name} has another shape than {photo.name}: {sizes}.")


def _npy(data: bytes, name: str) -> np.ndarray:
    values = np.load(io.BytesIO(data), allow_pickle=False).squeeze()
    if values.ndim != 2 or not values.size or values.dtype.kind not in "fiu":
        raise UnflatError(f"{name} must hold one number for each pixel, not {values.dtype} of shape {values.shape}.")
    check_pixels(values.size, name)
    return values


def _exr(data: bytes, name: str) -> np.ndarray:
    import OpenEXR

    for part in OpenEXR.File(io.BytesIO(data), header_only=True).parts:
        first, last = part.header["dataWindow"]
        check_pixels(math.prod(int(b) - int(a) + 1 for a, b in zip(first, last, strict=True)), name)
    parts = OpenEXR.File(io.BytesIO(data), separate_channels=True).parts
    channels = {key: channel.pixels for part in parts for key, channel in part.channels.items()}
    if not channels:
        raise ValueError("no pixels could be read")
    for wanted in DEPTH_CHANNELS:
        for key, pixels in channels.items():
            if key == wanted or ("." in wanted and key.endswith(wanted)):
                if key == "R" and not np.allclose(pixels, channels.get("G", pixels), rtol=0.01, equal_nan=True):
                    continue
                return pixels
    if len(channels) > 1:
        raise UnflatError(f"{name} has no depth channel, only {', '.join(channels)}.")
    return channels.popitem()[1]


def _metres(data: bytes, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The values, and where they are known."""
    values = _npy(data, name) if data.startswith(NPY_SIGNATURE) else _exr(data, name)
    metres = np.ascontiguousarray(np.where(values >= SKY_METRES, np.inf, values), np.float32)
    is_known = metres >= NEAREST_METRES
    if not is_known.any():
        raise UnflatError(f"{name} holds no depth: every value is zero, negative or not a number.")
    return metres, is_known


def _disparity(data: bytes, name: str) -> tuple[np.ndarray, np.ndarray]:
    image = open_image(data, name)
    upright = ImageOps.exif_transpose(image)
    is_known = np.ones((upright.height, upright.width), bool)
    if upright.has_transparency_data:
        is_known = np.asarray(upright.convert("RGBA").getchannel("A")) > 127

    if upright.mode.startswith(("I", "F")):
        levels = np.asarray(upright, np.float32)
    elif image.format == "PNG" and image.mode in ("RGB", "RGBA"):  # Pillow would cut 16 bits to 8
        levels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR).astype(np.float32)
    else:
        levels = np.asarray(upright.convert("RGB"), np.float32)
    grey = levels.mean(axis=2) if levels.ndim == 3 else levels
    is_known &= np.isfinite(grey)

    darkest, span = (grey[is_known].min(), np.ptp(grey[is_known])) if is_known.any() else (0, 0)
    if levels.ndim == 3 and np.abs(levels - grey[..., None]).mean() > MOST_COLOUR * span:
        raise UnflatError(f"{name} is a colour picture. A depth picture is grey, with white near and black far.")
    if span == 0:
        raise UnflatError(f"{name} holds no depth: it is one flat shade.")
    return (grey - darkest) / span, is_known


def _without_gaps(values: np.ndarray, is_known: np.ndarray, name: str) -> np.ndarray:
    if is_known.all():
        return values
    log.warning("%s has gaps (%.3g%% of it), now filled from their surroundings.", name, 100 * (~is_known).mean())
    # A gap is something that a sensor missed, so it is filled with ground and not with sky.
    is_ground = is_known & np.isfinite(values)
    return np.where(is_known, values, nearest_fill(values, is_ground if is_ground.any() else is_known))
