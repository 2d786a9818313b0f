"""Boosting: one estimate's large shapes with the outlines and thin things of a closer one."""

from dataclasses import replace

import cv2
import numpy as np

from unflat_models import bilateral_grid
from unflat_models.estimate import Estimate
from unflat_models.imaging import resize_area, size_of
from unflat_models.refinement.sky import chance_from
from unflat_models.refinement.upsample import continue_under_sky

GRID_CELLS = 48  # along the long side
LEVEL_STEP, MOST_LEVELS = 0.08, 100  # in log depth
# Gaussians within which one shift holds, and their weights. The wider serve things too thin for the low estimate.
BLUR = bilateral_grid.gaussian_blur(level_window=1.8, windows=((0.03, 1.0), (0.12, 0.02), (1.0, 0.0004)))
MIXED = 0.03  # in log depth: a low pixel that spans this much has half its say
SCALES = (0.4, 2.5)
SKY_WINDOW = 0.02  # of the long side
SUREST_SKY = 0.995


def boost(low: Estimate, high: Estimate) -> Estimate:
    """The high estimate, scaled to the low one and shifted surface by surface.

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
    weights = land / (1 + (spread / MIXED) ** 2)
    shift = bilateral_grid.smoothed(wanted - given, weights, given / step, detailed / step, GRID_CELLS, BLUR)
    return replace(low, inverse_depth=np.exp(detailed + shift), sky=_boosted_sky(low.sky, high.sky))


def _deviation(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.sqrt(np.cov(values.ravel(), aweights=weights.ravel(), bias=True))) + 1e-6


def _boosted_sky(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    low_odds, high_odds = (2 * np.arctanh(SUREST_SKY * (2 * sky - 1)) for sky in (low, high))
    gap = cv2.GaussianBlur(low_odds - resize_area(high_odds, size_of(low)), (0, 0), SKY_WINDOW * max(low.shape))
    return chance_from(high_odds + cv2.resize(gap, size_of(high)))
