"""Boosting: one estimate's large shapes with the outlines and thin things of a closer one."""

from dataclasses import replace

import cv2
import numpy as np

from unflat_models.estimate import Estimate
from unflat_models.imaging import Size, size_of
from unflat_models.refinement.sky import chance_from
from unflat_models.refinement.upsample import continue_under_sky

WINDOW = 0.02  # of the long side: the Gaussian within which one scale and shift hold
FLAT = 0.03  # in log depth; in a window that varies less, the high estimate keeps its own scale
SCALES = (0.4, 1.6)
SUREST_SKY = 0.995


def boost(low: Estimate, high: Estimate) -> Estimate:
    """The high estimate, fitted to the low one by a scale and a shift that vary smoothly: a guided filter."""
    size, low_size = size_of(high.sky), size_of(low.sky)
    detailed = continue_under_sky(high)
    given, wanted = _shrunk(detailed, low_size), continue_under_sky(low)
    land = (1 - low.sky) * (1 - _shrunk(high.sky, low_size)) + np.float32(1e-4)
    land_around = _blurred(land)

    def mean(values: np.ndarray) -> np.ndarray:
        return _blurred(values * land) / land_around

    given_mean, wanted_mean = mean(given), mean(wanted)
    variance = mean(given * given) - given_mean**2
    covariance = mean(given * wanted) - given_mean * wanted_mean
    scale = np.clip((covariance + FLAT**2) / (np.maximum(variance, 0) + FLAT**2), *SCALES)
    shift = wanted_mean - scale * given_mean
    fitted = cv2.resize(scale, size) * detailed + cv2.resize(shift, size)
    return replace(low, inverse_depth=np.exp(fitted), sky=_boosted_sky(low.sky, high.sky))


def _boosted_sky(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    low_odds, high_odds = (2 * np.arctanh(SUREST_SKY * (2 * sky - 1)) for sky in (low, high))
    gap = _blurred(low_odds - _shrunk(high_odds, size_of(low)))
    return chance_from(high_odds + cv2.resize(gap, size_of(high)))


def _blurred(values: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), WINDOW * max(values.shape))


def _shrunk(values: np.ndarray, size: Size) -> np.ndarray:
    return cv2.resize(values, size, interpolation=cv2.INTER_AREA)
