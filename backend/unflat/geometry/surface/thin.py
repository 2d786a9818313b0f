"""An estimate's depth wavers along thin things, so that masts and posts would wriggle as the camera moves."""

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, fit_size, size_of

from unflat.geometry.surface.cuts import DISTANT, damped_log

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

    # A bilateral grid, of the thin pixels alone.
    width, height = fit_size(size_of(inverse_depth), SURVEY_SIZE)
    y, x = rows * height // log_inverse_depth.shape[0], columns * width // log_inverse_depth.shape[1]
    shift, window = np.zeros_like(own), (round(LENGTH * max(width, height)) | 1,) * 2
    for centre in np.arange(own.min(), own.max() + KINDRED, KINDRED):
        share = np.maximum(1 - np.abs(own - centre) / KINDRED, 0)
        sums = (np.bincount(y * width + x, share * thinness * values, width * height) for values in (own, 1))
        total, count = (cv2.blur(cv2.blur(each.reshape(height, width), window), window) for each in sums)
        shift += share * (total[y, x] / np.maximum(count[y, x], 1e-12) - own)
    result = inverse_depth.copy()
    # A log inverse depth means little for distant things, and could send them past infinity.
    result[rows, columns] = np.maximum(np.exp(own + thinness * shift) - DISTANT, inverse_depth[rows, columns] / 2)
    return result
