"""Giving a map of unknown scale and shift those of another."""

import numpy as np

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
