"""Boosting: one estimate's large shapes with the outlines and thin things of a closer one."""

from dataclasses import replace

import cv2
import numpy as np

from unflat_models.estimate import Estimate
from unflat_models.imaging import fit_size, resize_area, size_of
from unflat_models.refinement.sky import chance_from
from unflat_models.refinement.upsample import continue_under_sky

GRID_CELLS = 48  # along the long side
LEVEL_STEP, MOST_LEVELS = 0.08, 100  # in log depth
# Gaussians within which one shift holds, and their weights. The wider serve things too thin for the low estimate.
WINDOWS = ((0.03, 1.0), (0.12, 0.02), (1.0, 0.0004))  # of the long side
LEVEL_WINDOW = 1.8  # levels
MIXED = 0.03  # in log depth: a low pixel that spans this much has half its say
SCALES = (0.4, 2.5)
SKY_WINDOW = 0.02  # of the long side
SUREST_SKY = 0.995


def boost(low: Estimate, high: Estimate) -> Estimate:
    """The high estimate, scaled to the low one and shifted surface by surface, in a bilateral grid (Chen et al. 2007).

    A shift that crossed outlines would leave a halo round each thing, and bend its tips towards the background.
    """
    size, wanted = size_of(low.sky), continue_under_sky(low)
    land = (1 - low.sky) * (1 - resize_area(high.sky, size)) + np.float32(1e-4)
    detailed = continue_under_sky(high)
    scale = np.clip(_deviation(wanted, land) / _deviation(resize_area(detailed, size), land), *SCALES)
    detailed = (detailed - detailed.min()) * np.float32(scale)
    given = resize_area(detailed, size)
    spread = np.sqrt(np.maximum(resize_area(detailed**2, size) - given**2, 0)) + np.abs(cv2.Laplacian(wanted, -1)) / 4
    step = max(LEVEL_STEP, float(detailed.max()) / MOST_LEVELS)
    levels = detailed / step
    shifts = _grid_of_means(wanted - given, land / (1 + (spread / MIXED) ** 2), given / step, int(levels.max()) + 2)
    return replace(low, inverse_depth=np.exp(detailed + _sliced(shifts, levels)), sky=_boosted_sky(low.sky, high.sky))


def _deviation(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.sqrt(np.cov(values.ravel(), aweights=weights.ravel(), bias=True))) + 1e-6


def _grid_of_means(values: np.ndarray, weights: np.ndarray, levels: np.ndarray, count: int) -> np.ndarray:
    """float32 (count, rows, columns): the weighted mean of the values that are close in both place and level."""
    height, width = values.shape
    columns, rows = fit_size((width, height), GRID_CELLS)
    y, x = np.arange(height)[:, None] * rows // height, np.arange(width) * columns // width
    cells = ((np.rint(levels).astype(int) * rows + y) * columns + x).ravel()
    sums = np.array([np.bincount(cells, each.ravel(), count * rows * columns) for each in (values * weights, weights)])
    sums = (_gaussian(count, LEVEL_WINDOW) @ sums.reshape(2, count, -1)).reshape(2, count, rows, columns)
    blurred = np.zeros_like(sums)
    for window, share in WINDOWS:
        down, across = (_gaussian(side, window * max(rows, columns)) for side in (rows, columns))
        blurred += share * (down @ sums @ across)
    return (blurred[0] / blurred[1]).astype(np.float32)


def _gaussian(count: int, deviation: float) -> np.ndarray:
    """The (count, count) matrix that blurs an axis. None of it is 0, so that every cell has a mean."""
    distances = np.arange(count) - np.arange(count)[:, None]
    return np.exp(-0.5 * (distances / deviation) ** 2) / deviation + 1e-9


def _sliced(grid: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Trilinear samples of the grid, at each pixel's place and level."""
    (_, rows, columns), (height, width) = grid.shape, levels.shape
    axes = [
        ((np.arange(fine, dtype=np.float32) + 0.5) * (coarse / fine) - 0.5).clip(0, coarse - 1)
        for fine, coarse in ((width, columns), (height, rows))
    ]
    x, y = np.meshgrid(*axes)
    level, stacked = np.floor(levels), grid.reshape(-1, columns)
    below, above = (cv2.remap(stacked, x, y + rows * (level + up), cv2.INTER_LINEAR) for up in (0, 1))
    return below + (above - below) * (levels - level)


def _boosted_sky(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    low_odds, high_odds = (2 * np.arctanh(SUREST_SKY * (2 * sky - 1)) for sky in (low, high))
    gap = cv2.GaussianBlur(low_odds - resize_area(high_odds, size_of(low)), (0, 0), SKY_WINDOW * max(low.shape))
    return chance_from(high_odds + cv2.resize(gap, size_of(high)))
