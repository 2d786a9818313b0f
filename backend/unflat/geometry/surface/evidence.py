"""Which steps in an estimate are cut. A wrong cut shows as a shard, and a wrong stretch hardly at all.

So a step is cut only where it is deep and the photo has a sharp edge along it. Out of focus, or between two surfaces
of one colour, it must be very deep.
"""

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, greatest_channel

from unflat.geometry.surface.cuts import borders_of, damped_log, traced_cuts
from unflat.geometry.surface.solve import Problem

# An edge that is in focus departs from its blur by this share of its contrast, and by this many levels of 255.
SHARP_SHARE, SHARP_LEVELS = 0.15, 5
WINDOW = 0.01  # of the longer side: the radius within which an outline's sharpness is averaged
SURE_STEP, UNSURE_STEP = 0.1, 0.9  # in damped log inverse depth
LEAST_TRUST, FIXED_TRUST = 0.2, 1e4
LEAST_CUT = 0.003  # a cut's step, times its length as a share of the longer side


def weighed(
    rgb: np.ndarray, inverse_depth: np.ndarray, is_sky: np.ndarray, fixed: np.ndarray, long_side: float
) -> Problem:
    """The picture has the depth's size. What the artist has `fixed` is beyond doubt."""
    heights, radius = damped_log(inverse_depth), round(WINDOW * long_side)
    rise = dilate(heights, 1) - erode(heights, 1)
    sharpness = _sharpness(rgb, radius // 2)
    doubt = np.maximum(1 - _mean(sharpness, np.square(rise), 2 * radius), 0) * ~dilate(fixed, 1)
    # A lesser step beside a deep one is a shred of either side.
    jumps = np.maximum(SURE_STEP + np.square(doubt) * UNSURE_STEP, dilate(rise, radius // 2) / 3)
    cuts = traced_cuts(heights, np.ones_like(is_sky), jumps, LEAST_CUT * long_side)
    # The sky stays apart, unless land that is near and out of focus fades into it.
    skyline, is_clear = borders_of(is_sky), (doubt < 0.4) | (rise < SURE_STEP)
    skyline.vertical[:, 1:] &= is_clear
    skyline.horizontal[1:] &= is_clear
    is_thin = heights - dilate(erode(heights, radius), radius) > SURE_STEP
    trust = np.square(cv2.blur(sharpness, (radius + 1,) * 2)) + np.float32(LEAST_TRUST)  # a bend shows on sharp detail
    return Problem(cuts | skyline, trust + np.float32(FIXED_TRUST) * fixed, is_thin & ~fixed, long_side)


def _sharpness(rgb: np.ndarray, radius: int) -> np.ndarray:
    """float32: 1 or more by an edge that is in focus."""
    detail = dilate(greatest_channel(cv2.absdiff(rgb, cv2.blur(rgb, (5, 5)))), 2)
    contrast = greatest_channel(cv2.subtract(dilate(rgb, radius), erode(rgb, radius)))
    return detail / (np.float32(SHARP_SHARE) * contrast + SHARP_LEVELS)


def _mean(values: np.ndarray, weight: np.ndarray, radius: int) -> np.ndarray:
    total, weight = (cv2.blur(each, (2 * radius + 1,) * 2) for each in (values * weight, weight))
    return total / np.maximum(weight, np.finfo(np.float32).eps)
