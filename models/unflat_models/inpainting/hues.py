"""Keeps a painting to the hues round it. A tint that the network makes up is plain to see on an old print."""

import cv2
import numpy as np

from unflat_models.imaging import dilate, erode, max_pool, min_pool, resize_linear, size_of

CELL, REACH = 16, 4  # pixels, and cells: as far as the network looks


def in_nearby_hues(painted: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Both are float32 RGB in 0..1. The brightness stays, and chroma is clipped to the range shown nearby."""
    ours, theirs = (cv2.cvtColor(each, cv2.COLOR_RGB2YCrCb) for each in (painted, shown))
    least, most = erode(min_pool(theirs, CELL), REACH), dilate(max_pool(theirs, CELL), REACH)
    least[..., 0], most[..., 0] = 0, 1
    clipped = cv2.min(cv2.max(ours, resize_linear(least, size_of(ours))), resize_linear(most, size_of(ours)))
    return cv2.cvtColor(clipped, cv2.COLOR_YCrCb2RGB)
