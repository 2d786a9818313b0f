"""Filters for inverse depth that keep the steps between surfaces sharp."""

import cv2
import numpy as np
from unflat_models.imaging import DAMPING

SMOOTHING_STEPS = ((0, 1), (1, 1), (0, 2), (3, 3), (0, 6), (2, 2), (0, 1))  # rows, columns; each is also turned


def grown(inverse_depth: np.ndarray, edges: np.ndarray, jump: float, radius: int, bridge: int = 0) -> np.ndarray:
    """The pixels of the mask `edges` spread over what is a step behind them, and close gaps of twice `bridge`."""
    spread = cv2.dilate(inverse_depth * edges, _disc(radius + bridge))
    spread = cv2.erode(np.maximum(spread, inverse_depth), _disc(bridge))
    return np.where(is_step(spread, inverse_depth, jump), spread, inverse_depth)


def is_step(near: np.ndarray, far: np.ndarray, jump: float) -> np.ndarray:
    """Whether the damped logs differ by more than `jump`, without taking them."""
    ratio = float(np.exp(jump))
    return near > far * ratio + DAMPING * (ratio - 1)


def smoothed(inverse_depth: np.ndarray, where: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Steps under the `limits` evened out, by an edge-avoiding à-trous filter (Dammertz et al. 2010).

    A camera move turns a ripple of one percent in depth into a pixel of raggedness along an outline.
    """
    reach = int(np.max(SMOOTHING_STEPS))
    padded = np.pad(inverse_depth, reach, mode="edge")
    pixels, stride = np.flatnonzero(np.pad(where, reach)), padded.shape[1]
    own = padded.take(pixels)
    limit = limits[where]
    for rows, columns in SMOOTHING_STEPS:
        ahead, aside = rows * stride + columns, columns * stride - rows
        differences = (padded.take(pixels + offset) - own for offset in (ahead, -ahead, aside, -aside))
        own = own + sum(difference * (np.abs(difference) < limit) for difference in differences) / np.float32(5)
        padded.put(pixels, own)
    return padded[reach:-reach, reach:-reach].copy()


def _disc(radius: int) -> np.ndarray:
    x, y = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return (np.hypot(x, y) < radius + 0.5).view(np.uint8)
