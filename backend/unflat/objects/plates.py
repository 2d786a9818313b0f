"""A clean plate shows what is behind a thing. It must not go on showing what has left the photo."""

import math

import cv2
import numpy as np
from unflat_models.imaging import Size, dilate, erode, paste_where, resize_linear, size_of

from unflat.photo import Photo

ALIKE = 24  # of 255: two exposures of one thing differ by less
MOST_GAIN = 2.0  # between their brightnesses
SPECK = 0.002  # of the longer side: here and there a thing has the colour of what is behind it
FRINGE = 2  # pixels round a thing, in which two exposures of it need not agree


def agrees(plate: Photo, photo: Photo, size: Size) -> np.ndarray:
    """bool, of this size: where both show the same, though perhaps not equally bright."""
    first, second = (resize_linear(each.rgb(max(size)), size).astype(np.float32) + 1 for each in (plate, photo))
    gain = np.median(second / first, axis=(0, 1)).clip(1 / MOST_GAIN, MOST_GAIN).astype(np.float32)
    return cv2.blur(np.abs(first * gain - second), (3, 3)).max(axis=2) < ALIKE


def shows_behind(plate: Photo, photo: Photo, thing: np.ndarray) -> np.ndarray:
    """bool: all but where the plate has the thing too."""
    speck = math.ceil(SPECK * max(thing.shape))
    is_same = thing & agrees(plate, photo, size_of(thing))
    if is_same.sum() > thing.sum() / 2:
        return np.zeros_like(thing)
    return ~dilate(erode(is_same, speck), speck + FRINGE)


def pasted(rgb: np.ndarray, other: Photo, where: np.ndarray) -> np.ndarray:
    """A copy of the uint8 picture. The other and the mask may have any size."""
    rgb = rgb.copy()
    paste_where(rgb, resize_linear(other.rgb(), size_of(rgb)), where)
    return rgb


def following(plate: Photo, photo: Photo, where: np.ndarray) -> Photo:
    """The plate, which shows the photo in these places."""
    return plate.with_pixels(pasted(plate.rgb(), photo, where)) if where.any() else plate


def retouched_alike(plate: Photo, earlier: Photo, photo: Photo, changed: np.ndarray) -> Photo:
    """Strokes on a thing that the plate lacks stay off it."""
    is_shared = changed & agrees(plate, earlier, size_of(changed))
    return following(plate, photo, changed & dilate(is_shared, FRINGE))
