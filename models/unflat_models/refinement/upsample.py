"""Carrying an estimate to a larger picture along that picture's outlines. No network runs."""

from dataclasses import replace

import cv2
import numpy as np

from unflat_models.estimate import Estimate
from unflat_models.imaging import dilate, erode, nearest_fill, resize_area, resize_nearest, size_of

OUTLINE_STEP = 0.04  # in log depth, between neighbours; smaller steps are slopes
COLOUR_SPREAD = 22.0  # levels in 255 within which two colours may belong to one surface
PLACE_SPREAD = 0.6  # in pixels of the estimate
PIXELS_AT_ONCE = 200_000
NEIGHBOURS = np.array([(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1)])


def continue_under_sky(estimate: Estimate) -> np.ndarray:
    """Log inverse depth in which the sky has that of the nearest solid pixel, so that no ramp leads up to it."""
    return nearest_fill(np.log(estimate.inverse_depth), ~estimate.is_sky)


def along_outlines(estimate: Estimate, rgb: np.ndarray) -> Estimate:
    """The estimate at the size of uint8 (H, W, 3). On an outline each pixel joins one side; none floats between."""
    height, width = rgb.shape[:2]
    if estimate.sky.shape == (height, width):
        return estimate
    small = np.dstack([estimate.inverse_depth, estimate.sky])
    inverse_depth, sky = (cv2.resize(values, (width, height)) for values in (estimate.inverse_depth, estimate.sky))
    places = np.flatnonzero(resize_nearest(_outlines(estimate), (width, height)))
    colours = resize_area(rgb, size_of(small))
    for start in range(0, len(places), PIXELS_AT_ONCE):
        rows, columns = np.divmod(places[start : start + PIXELS_AT_ONCE], width)
        inverse_depth[rows, columns], sky[rows, columns] = _vote(small, colours, rgb, rows, columns)
    return replace(estimate, inverse_depth=inverse_depth, sky=sky)


def _outlines(estimate: Estimate) -> np.ndarray:
    """The pixels beside a step in depth or beside the sky."""
    log_inverse_depth = np.log(estimate.inverse_depth)
    nearest, farthest = dilate(log_inverse_depth, 1), erode(log_inverse_depth, 1)
    is_steep = nearest - farthest > OUTLINE_STEP
    # A slope, however steep, has its middle half way between its extremes.
    is_bent = dilate(np.abs(nearest + farthest - 2 * log_inverse_depth), 1) > OUTLINE_STEP
    return (is_steep & is_bent) | (dilate(estimate.is_sky, 1) & ~erode(estimate.is_sky, 1))


def _vote(
    small: np.ndarray, colours: np.ndarray, rgb: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Joint bilateral upsampling of inverse depth and sky, in which only the side with more weight counts."""
    height, width = small.shape[:2]
    y = ((rows + 0.5) * (height / rgb.shape[0])).astype(np.float32)
    x = ((columns + 0.5) * (width / rgb.shape[1])).astype(np.float32)
    near_y, near_x = y.astype(np.int32) + NEIGHBOURS[:, :1], x.astype(np.int32) + NEIGHBOURS[:, 1:]  # (9, n)
    apart = (near_y.astype(np.float32) + 0.5 - y) ** 2 + (near_x.astype(np.float32) + 0.5 - x) ** 2
    index = near_y.clip(0, height - 1) * width + near_x.clip(0, width - 1)
    contrast = colours.reshape(-1, 3).take(index, axis=0) - rgb[rows, columns].astype(np.float32)
    weights = np.exp(-apart / (2 * PLACE_SPREAD**2)) / (
        1 + np.einsum("knc,knc->kn", contrast, contrast) / COLOUR_SPREAD**2
    )
    weights /= weights.sum(axis=0)
    inverse_depth, sky = np.moveaxis(small.reshape(-1, 2).take(index, axis=0), -1, 0)
    is_near = inverse_depth >= (inverse_depth.min(axis=0) + inverse_depth.max(axis=0)) / 2
    winners = weights * (is_near == ((weights * is_near).sum(axis=0) > 0.5))
    return (winners * inverse_depth).sum(axis=0) / winners.sum(axis=0), (weights * sky).sum(axis=0)
