"""Gives the near side of each cut the pixels that have its colour in them, or they would stay behind as a ghost."""

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode

from unflat.geometry.surface.cuts import Cuts, damped_log

CLEAR_STEP = 1.04  # the ratio of distances from which the first pixel past an outline is taken to be mixed
MIXED_SHARE = 0.3  # of the near colour
LEAST_CONTRAST = 12  # of 255, beyond the far side's own variation


def with_fringe(inverse_depth: np.ndarray, cuts: Cuts, rgb: np.ndarray, jump: float, stray: int) -> np.ndarray:
    """The depth's outline may lie up to `stray` pixels inside the photo's."""
    outline, original = cuts.far_side(inverse_depth), inverse_depth
    if stray:
        mixed = _tinted(inverse_depth, cuts.far_side(-inverse_depth), rgb, stray)
        for _ in range(stray):
            nearest = dilate(inverse_depth, 1)
            taken = mixed & outline & (damped_log(nearest) - damped_log(inverse_depth) > jump)
            inverse_depth, outline = np.where(taken, nearest, inverse_depth), outline | dilate(taken, 1)
    nearest = dilate(inverse_depth, 1)
    inverse_depth = np.where(outline & (nearest > CLEAR_STEP * inverse_depth), nearest, inverse_depth)
    if not stray:
        return inverse_depth
    # Choosing pixel by pixel frays the outline.
    return np.where(dilate(outline, 1), np.maximum(cv2.medianBlur(inverse_depth, 5), original), inverse_depth)


def _tinted(inverse_depth: np.ndarray, near_rim: np.ndarray, rgb: np.ndarray, stray: int) -> np.ndarray:
    """bool (h, w): pixels near a cut whose colour lies well towards the near side's."""
    log_inverse_depth = damped_log(inverse_depth)
    reach = 2 * stray + 1
    is_near = near_rim | (2 * log_inverse_depth > dilate(log_inverse_depth, reach) + erode(log_inverse_depth, reach))
    band = dilate(near_rim, stray)

    pixels = np.flatnonzero(band)
    near, _ = _local_colours(rgb, is_near, stray + 1, pixels)
    far, far_variance = _local_colours(rgb, ~is_near & ~band, reach, pixels)
    contrast, tint = near - far, rgb.reshape(-1, 3)[pixels] - far
    strength = np.linalg.norm(contrast, axis=1) + 1e-3
    towards_near = np.einsum("ij,ij->i", tint, contrast) / strength
    band.ravel()[pixels] = towards_near > np.maximum(MIXED_SHARE * strength, LEAST_CONTRAST + 2 * np.sqrt(far_variance))
    return band


def _local_colours(rgb: np.ndarray, mask: np.ndarray, radius: int, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean colour (n, 3) and its variance (n,) over the mask, round each of these flat pixel indices."""
    masked = cv2.copyTo(cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA), mask.view(np.uint8))
    window = (2 * radius + 1,) * 2
    sums = cv2.boxFilter(masked, cv2.CV_32F, window).reshape(-1, 4).take(pixels, axis=0)
    squares = cv2.sqrBoxFilter(masked, cv2.CV_32F, window).reshape(-1, 4).take(pixels, axis=0)
    share = sums[:, 3:] / 255 + 1e-6
    mean = sums[:, :3] / share
    variance = np.maximum(squares[:, :3] / share - mean * mean, 0).mean(axis=1)
    return mean, np.where(sums[:, 3] > 0.01, variance, np.inf)
