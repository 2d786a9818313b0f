"""An estimate's depth wavers along thin things, so that masts and posts would wriggle as the camera moves."""

import cv2
import numpy as np
from unflat_models import bilateral_grid
from unflat_models.imaging import DAMPING, dilate, erode, size_of

from unflat.geometry.surface.cuts import damped_log

THINNEST_BODY = 0.02  # of the longer side: what is narrower than this is thin
LENGTH = 0.1  # of the longer side: how far along a thin thing its depth is evened out
KINDRED = 0.35  # in log inverse depth: thin things farther apart than this are not the same
SURVEY_SIZE = 128


def steadied(inverse_depth: np.ndarray, jump: float) -> np.ndarray:
    """Each thin thing takes the mean depth of those around it that are about as near. The sky stays 0."""
    log_inverse_depth, radius = damped_log(inverse_depth), round(THINNEST_BODY * max(inverse_depth.shape) / 2)
    # It fades out where a post meets the ground, which keeps the post standing there.
    thinness = np.clip((log_inverse_depth - dilate(erode(log_inverse_depth, radius), radius)) / (2 * jump) - 0.5, 0, 1)
    rows, columns = np.nonzero(thinness)
    if not len(rows):
        return inverse_depth
    own, thinness = log_inverse_depth[rows, columns], thinness[rows, columns]

    # Each thin pixel is shared between the two levels beside it.
    centres = np.arange(own.min(), own.max() + KINDRED, KINDRED)
    shares = np.array([np.maximum(1 - np.abs(own - centre) / KINDRED, 0) for centre in centres])
    levels, pixels = np.nonzero(shares)
    shares = shares[levels, pixels]
    shape = bilateral_grid.grid_shape(size_of(inverse_depth), SURVEY_SIZE, len(centres))
    cells = bilateral_grid.cells_at(shape, size_of(inverse_depth), levels, rows[pixels], columns[pixels])
    means = bilateral_grid.means(shape, cells, own[pixels], shares * thinness[pixels], _tent_blur)
    shift = np.zeros_like(own)
    np.add.at(shift, pixels, shares * (means[cells] - own[pixels]))

    result = inverse_depth.copy()
    # A log inverse depth means little for distant things, and could send them past infinity.
    result[rows, columns] = np.maximum(np.exp(own + thinness * shift) - DAMPING, inverse_depth[rows, columns] / 2)
    return result


def _tent_blur(sums: np.ndarray) -> np.ndarray:
    window = (round(LENGTH * max(sums.shape[2:])) | 1,) * 2
    total, weight = ([cv2.blur(cv2.blur(level, window), window) for level in each] for each in sums)
    return np.array([total, np.maximum(weight, 1e-12)])
