"""A clean plate is the photo with something taken out by the artist."""

import cv2
import numpy as np
from unflat_models.imaging import Size, dilate, erode, resize_linear

from unflat.photo import Photo

RETOUCHED = 10  # of 255: how much it differs from the photo where something was taken out
CLOSING = 8  # pixels: a thing may have had the background's colour here and there


def retouched(photo: Photo, plate: Photo, size: Size) -> np.ndarray:
    """bool, of this size. Elsewhere the plate shows the same things as the photo, and so not what is behind them."""
    pictures = (resize_linear(each.rgb(max(size)), size) for each in (photo, plate))
    differs = cv2.blur(cv2.absdiff(*pictures), (3, 3)).max(axis=2) > RETOUCHED
    return erode(dilate(differs, CLOSING), CLOSING - 2)
