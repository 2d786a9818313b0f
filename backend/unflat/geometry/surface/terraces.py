"""An estimate is unsure along a deep outline, and leaves shreds of hair and ears at depths where nothing is."""

import numpy as np
from unflat_models.imaging import DAMPING, DIRECTIONS, dilate, erode

from unflat.geometry.surface.cuts import damped_log
from unflat.geometry.surface.steps import smoothed

CLIFF = 3  # jumps, between neighbours
LEDGE = 0.15  # of a cliff's height: what is farther than this from both its top and its foot is a terrace
TO_NEAR = 3  # a terrace climbs this many times as far as it sinks, since what stays behind shows as debris
RIPPLE = 0.2  # of a cliff's height: a smaller step beside it is noise
SAMPLE_DISTANCES = (0.3, 0.6, 1, 1.4)  # of the reach


def without_terraces(inverse_depth: np.ndarray, jump: float, reach: int) -> np.ndarray:
    """Within `reach` pixels of a cliff, each pixel joins a surface that goes on beyond it. The sky stays 0."""
    heights = damped_log(inverse_depth)
    at_cliff = dilate(heights - erode(heights, 1) > CLIFF * jump, reach) & (inverse_depth > 0)
    top, foot = dilate(heights, reach), erode(heights, reach)
    is_terrace = at_cliff & (np.minimum(top - heights, heights - foot) > np.maximum(LEDGE * (top - foot), jump))
    result = inverse_depth.copy()
    result[is_terrace] = _likest_surface(inverse_depth, is_terrace, jump, reach)
    ripple = np.maximum(RIPPLE * (top - foot), jump) * (result + DAMPING)
    return smoothed(result, at_cliff & (2 * damped_log(result) > top + foot), ripple)


def _likest_surface(inverse_depth: np.ndarray, is_terrace: np.ndarray, jump: float, reach: int) -> np.ndarray:
    """For each pixel of the terraces, the closest depth sampled around it. A true third surface finds itself."""
    offsets = np.concatenate([np.rint(DIRECTIONS * share * reach) for share in SAMPLE_DISTANCES]).astype(int)
    trusted = np.pad(inverse_depth * ~is_terrace, offsets.max())
    pixels = np.flatnonzero(np.pad(is_terrace, offsets.max()))
    samples = trusted.take(pixels + (offsets @ (trusted.shape[1], 1))[:, None])
    own = inverse_depth[is_terrace]
    climb = damped_log(samples) - damped_log(own)
    cost = np.where(samples > 0, np.maximum(climb, -TO_NEAR * climb), np.inf)
    best = cost.argmin(axis=0), np.arange(len(own))
    return np.where(np.isfinite(cost[best]) & (np.abs(climb[best]) > jump), samples[best], own)
