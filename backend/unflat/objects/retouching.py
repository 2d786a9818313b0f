"""Where the artist has painted on the photo since its outlines were traced."""

import cv2
import numpy as np
from unflat_models.imaging import Size, dilate, resize_area, resize_linear

from unflat.photo import Photo

NOISE = 8  # of 255: what saving a picture again may change


def changed_pixels(earlier: Photo, photo: Photo, size: Size) -> np.ndarray:
    """bool, of this size. It is found at the photo's own, at which a single hair counts."""
    difference = cv2.blur(cv2.absdiff(resize_linear(earlier.rgb(), photo.size), photo.rgb()), (3, 3))
    is_changed = difference.max(axis=2) > NOISE
    return dilate(resize_area(is_changed.astype(np.float32), size) > 0, 1)
