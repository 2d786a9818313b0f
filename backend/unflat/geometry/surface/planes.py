"""Takes the waves out of walls, floors and boards. On a plane, inverse depth is linear across the picture."""

from dataclasses import replace

import cv2
import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.imaging import fit_size, resize_linear, size_of

SURVEY_SIZE = 160
RADII = (5, 12)  # of the windows, in pixels at that long side
# Shares of the inverse depth:
ROUGHNESS = 0.003  # of a window that still counts as flat; a face or a fold is rougher
FINE_RELIEF = 0.02  # what stands out of the survey by more than this is left alone
OWN_WEIGHT = 0.02  # of a pixel's own depth, against that of all its windows if they were flat


def flattened(estimate: Estimate) -> Estimate:
    """After the lens, which would bend the planes again. In a panorama they are not linear."""
    if estimate.measured or estimate.panorama:
        return estimate
    inverse_depth = estimate.inverse_depth
    size = fit_size(size_of(inverse_depth), SURVEY_SIZE)
    survey, is_land = resize_linear(inverse_depth, size), resize_linear(estimate.sky, size) < 0.5
    flat = survey.astype(np.float64)
    for radius in RADII:
        flat = _mean_of_planes(flat, is_land, radius)
    before, gain = (cv2.resize(each, size_of(inverse_depth)) for each in (survey, (flat / survey).astype(np.float32)))
    trust = (2 - np.abs(before / inverse_depth - 1) / FINE_RELIEF).clip(0, 1) * ~estimate.is_fixed
    return replace(estimate, inverse_depth=inverse_depth * (1 + trust * (gain - 1)))


def _mean_of_planes(values: np.ndarray, is_land: np.ndarray, radius: int) -> np.ndarray:
    """A guided filter (He et al. 2010) whose guide is the position, and in which only flat windows count.

    So a wall is flattened up to its outline or its corner, by the windows that lie wholly on it.
    """

    def total(maps: np.ndarray) -> np.ndarray:
        return cv2.boxFilter(maps, -1, (2 * radius + 1,) * 2, normalize=False, borderType=cv2.BORDER_CONSTANT)

    def mean(maps: np.ndarray) -> np.ndarray:
        return total(maps) / counts

    counts = total(np.ones_like(values))
    level = mean(values)
    residual, axes = mean(values**2) - level**2, []
    for position in np.indices(values.shape, np.float64):
        centre = mean(position)
        spread = mean(position**2) - centre**2 + 1e-9
        slope = (mean(position * values) - centre * level) / spread
        residual -= slope**2 * spread
        axes.append((position, centre, slope))
    weights = np.exp(-residual.clip(min=0) / (ROUGHNESS * level) ** 2) * (total(1.0 * ~is_land) < 0.5)
    planes = mean(weights * level)
    for position, centre, slope in axes:
        planes += position * mean(weights * slope) - mean(weights * slope * centre)
    return ((planes + OWN_WEIGHT * values) / (mean(weights) + OWN_WEIGHT)).clip(values / 2, 2 * values)
