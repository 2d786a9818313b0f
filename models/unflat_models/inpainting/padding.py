"""Reflection padding for holes of any shape, of fine detail alone: it shows the network the photo's own grain."""

import cv2
import numpy as np

from unflat_models.imaging import nearest_fill
from unflat_models.inpainting.blending import DEPTH_BIN

DETAIL_SIZE = 4  # pixels: the deviation of the blur that holds all that is coarser
FOLD = 40  # pixels of the picture, which go back and forth across a wider hole


def padded_detail(blend: np.ndarray, known: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """float32 (h, w, 3): the `surface_blend`'s detail, and 0 where the reflection would be of another surface."""
    places = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in known.shape[::-1])))
    mirrors = nearest_fill(places, known)
    outwards = mirrors - places
    reach = np.maximum(cv2.magnitude(*cv2.split(outwards)), 1)
    folded = FOLD - np.abs(reach % (2 * FOLD) - FOLD)
    sources = mirrors + outwards * cv2.merge([folded / reach] * 2)
    detail = blend - cv2.GaussianBlur(blend, (0, 0), DETAIL_SIZE)
    detail, source_depth = (
        cv2.remap(each, sources, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)  # type: ignore[call-overload]
        for each in (detail, np.where(known, depth, np.float32(np.inf)))
    )
    return cv2.copyTo(detail, (np.abs(source_depth - depth) < 2 * DEPTH_BIN).view(np.uint8))
