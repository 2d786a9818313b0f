"""Makes depth agree with an object's mask. An estimate's outline misses the true one, and may lose a hat or a hand.

Maps are inverse depth of about 1, and `sky` is the value that the sky has in them.
"""

import math

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, nearest_fill

from unflat.geometry.surface.steps import is_step

UNSURE_EDGE = 0.004  # of the longer side: this close to its outline, an object's depth may be its neighbour's
HALO = 0.012  # of the longer side: how far the object's depth may spill past its outline
LEAST_DEPTH_RANGE = 0.15  # in log inverse depth: this far from its middle, a pixel is surely still the object's
DEPTH_DEVIATIONS = 5  # median deviations that a deep object may reach
PAINTED_SHARE = 0.25  # of a painted patch, at least, lies on an object that it is meant for
FOOT_SHARE = 0.25  # of the height of the land that touches a thing in the sky


def own_depth(inverse_depth: np.ndarray, sky: float, mask: np.ndarray, fixed: np.ndarray | None = None) -> np.ndarray:
    """The object's inverse depth, carried over the whole map. What is `fixed` on it is never doubted."""
    edge, is_land = math.ceil(UNSURE_EDGE * max(mask.shape)), inverse_depth > sky
    core = erode(mask, edge)
    trusted = (core | (mask & ~dilate(core, 3 * edge))) & is_land  # thin parts are all edge, and keep theirs
    if not trusted.any():
        return np.full_like(inverse_depth, _footing(inverse_depth, is_land, mask))
    departures = np.log(inverse_depth[trusted])
    departures = np.abs(departures - np.quantile(departures, 0.5, method="lower"))
    trusted[trusted] = departures <= max(DEPTH_DEVIATIONS * float(np.median(departures)), LEAST_DEPTH_RANGE)
    if fixed is not None:
        trusted |= _mostly_within(fixed, mask) & is_land
    return cv2.GaussianBlur(nearest_fill(inverse_depth, trusted), (0, 0), edge / 2)


def _mostly_within(patches: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Their parts in the mask. A patch that only reaches into it was painted for the background."""
    count, numbers = cv2.connectedComponents(patches.view(np.uint8))
    is_within = np.bincount(numbers[mask], minlength=count) >= PAINTED_SHARE * np.bincount(numbers.ravel())
    return patches & mask & is_within[numbers]


def _footing(inverse_depth: np.ndarray, is_land: np.ndarray, mask: np.ndarray) -> float:
    """What was taken for sky stands on the lowest land that it touches, or else on the horizon."""
    rows, columns = np.nonzero(dilate(mask, halo_pixels(mask)) & is_land)
    if not len(rows):
        return float(inverse_depth[is_land].min())
    is_low = rows >= rows.max() - FOOT_SHARE * np.ptp(rows)
    return float(np.median(inverse_depth[rows[is_low], columns[is_low]]))


def without_halo(inverse_depth: np.ndarray, mask: np.ndarray, own: np.ndarray, jump: float) -> np.ndarray:
    """What the object's depth has spilt onto goes back to the surface behind it. Things in front of it stay."""
    is_beyond = ~dilate(mask, halo_pixels(mask)) & (inverse_depth > 0)
    if not is_beyond.any():
        return inverse_depth
    beyond = nearest_fill(inverse_depth, is_beyond)
    is_spilt = ~mask & is_step(inverse_depth, beyond, jump) & ~is_step(inverse_depth, own, 2 * jump)
    return np.where(is_spilt, beyond, inverse_depth)


def halo_pixels(mask: np.ndarray) -> int:
    return math.ceil(HALO * max(mask.shape))
