"""Giving a map of unknown scale and shift those of another."""

from dataclasses import replace

import cv2
import numpy as np

from unflat_models.estimate import Estimate
from unflat_models.imaging import min_max_normalise, resize_area, size_of

FIT_ROUNDS = 8
OUTLIER = 0.3  # the relative error at which a pixel counts half
FARTHEST_OVER_OWN = 3  # how much farther than our own farthest a foreign disparity map may reach


def fit_line(given: np.ndarray, wanted: np.ndarray) -> tuple[float, float]:
    """A positive scale and a shift, by relative error. Matching spreads stops our own errors flattening the map."""
    weights = trust = 1 / wanted
    for _ in range(FIT_ROUNDS):
        means = [np.average(values, weights=weights) for values in (given, wanted)]
        spreads = [
            np.average(np.abs(values - mean), weights=weights)
            for values, mean in zip((given, wanted), means, strict=True)
        ]
        scale = float(spreads[1] / max(spreads[0], 1e-6))
        shift = float(means[1] - scale * means[0])
        weights = trust / (1 + ((scale * given + shift) / wanted - 1) ** 2 / OUTLIER**2)
    return scale, shift


def shaped_like(own: Estimate, disparity: np.ndarray) -> Estimate:
    """A map in which larger is nearer, with the scale, shift and sky of our own estimate."""
    solid = ~own.is_sky | own.is_sky.all()
    disparity = min_max_normalise(disparity)
    given = resize_area(disparity, size_of(own.sky))[solid]
    wanted = own.inverse_depth[solid]
    scale, shift = fit_line(given, wanted)
    inverse_depth = np.maximum(scale * disparity + shift, wanted.min() / FARTHEST_OVER_OWN)
    # What the map shows as near is not sky, whatever it looks like.
    sky = cv2.resize(own.sky, disparity.shape[::-1]) * (disparity <= np.percentile(given, 25))
    return replace(own, inverse_depth=inverse_depth.astype(np.float32), sky=sky, is_coarse=False)
