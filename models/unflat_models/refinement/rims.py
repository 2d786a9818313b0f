"""An estimate slides towards the background before it steps to it, so a camera move would stretch ears and jaws.

A rim may recede as the surface farther in does, which keeps floors and table tops as they are, and a little more.
"""

import cv2
import numpy as np

from unflat_models.imaging import damping_of, dilate, erode, fit_size, resize_nearest, size_of

SURVEY_SIZE = 512  # lengths below are pixels at this long side
RIM = 8
CLIFF_REACH = 2
# In damped log inverse depth:
CLIFF = 0.06  # over three pixels; no depth is carried across it
OUTLINE_STEP = 0.12
ROUNDNESS = 0.015  # how far a true body may turn away within its rim
BARRED = np.float32(1e6)


def firmed(inverse_depth: np.ndarray, sky: np.ndarray) -> np.ndarray:
    """Inverse depth whose rims are brought forward."""
    is_sky, damping = sky > 0.5, damping_of(inverse_depth, sky)
    heights = np.where(is_sky, np.log(damping) - 2 * OUTLINE_STEP, np.log(inverse_depth + damping)).astype(np.float32)
    small = resize_nearest(heights, fit_size(size_of(heights), SURVEY_SIZE))
    lift, ceiling = (cv2.resize(each, size_of(heights)) for each in _lift_and_ceiling(small))
    # On the cliff itself, the top moves with the rim and the foot stays.
    reach = round(CLIFF_REACH * len(heights) / len(small))
    foot = erode(heights, reach)
    rise = dilate(heights, reach) - foot
    share = np.where(rise > CLIFF, 2 * (heights - foot) / np.maximum(rise, CLIFF) - 0.5, 1).clip(0, 1)
    lift = np.minimum(lift * share, ceiling - heights).clip(min=0) * ~is_sky
    return inverse_depth + (inverse_depth + damping) * np.expm1(lift)


def _lift_and_ceiling(heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each pixel lies behind the plane of the surface farther in, and the nearest that it may come."""
    is_open = dilate(heights, 1) - erode(heights, 1) < CLIFF
    inner = _geodesic_dilation(heights, is_open)
    innermost = _geodesic_dilation(inner, is_open)
    is_brink = heights - erode(heights, CLIFF_REACH + 1) > OUTLINE_STEP
    on_rim = (2 * _geodesic_dilation(is_brink.astype(np.float32), is_open, loss=1 / RIM)).clip(0, 1)
    lift = (2 * inner - innermost - ROUNDNESS - heights).clip(min=0) * on_rim
    weight = is_open.astype(np.float32)
    lift = cv2.blur(lift * weight, (3, 3)) / np.maximum(cv2.blur(weight, (3, 3)), 1e-3)
    lifted = dilate(np.where(is_open, heights + lift, heights), CLIFF_REACH)
    return np.where(is_open, lift, dilate(lift, CLIFF_REACH)), lifted


def _geodesic_dilation(values: np.ndarray, is_open: np.ndarray, loss: float = 0) -> np.ndarray:
    """The greatest value within RIM steps through open pixels, less `loss` a step."""
    barrier = np.where(is_open, BARRED, -BARRED)
    values = np.minimum(values, barrier)
    for _ in range(RIM):
        values = np.minimum(np.maximum(dilate(values, 1) - np.float32(loss), values), barrier)
    return values
