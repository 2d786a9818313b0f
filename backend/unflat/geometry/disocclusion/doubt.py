"""Far from where the photo shows a surface, one border pixel's colour is a poor guess, and the mean round it better."""

import cv2
import numpy as np
from unflat_models.imaging import resize_linear, resize_nearest, scale_size, size_of

from unflat.geometry.disocclusion.hidden import HiddenLayer
from unflat.geometry.surface.cuts import damped_log

HALF_DOUBT = 5  # pixels travelled at which the mean counts as much as the colour that was carried there
KINDRED = 0.25  # in level: surfaces farther apart lend each other no colour
MOST_SLICES = 8
LINED = (0.4, 0.7)  # the length of the mean grain at which lines begin to count, and count fully
GRAIN_WINDOW = (9,)
GLANCING = 0.3
SHRINK = 4
WINDOWS = (3, 17)  # in shrunken pixels


def tempered(layer: HiddenLayer) -> np.ndarray:
    """uint8 (h, w, 4): the layer's looks, drawn towards their local mean except along clear lines."""
    full_size = size_of(layer.nearness)
    size = scale_size(full_size, 1 / SHRINK)
    nearness, looks, grain = (
        resize_nearest(layer.nearness, size),
        resize_nearest(layer.looks, size),
        resize_nearest(layer.grain, size),
    )
    present = nearness > 0
    if not present.any():
        return cv2.convertScaleAbs(layer.looks)
    level = damped_log(nearness)
    low, high = level[present].min(), level[present].max()
    spacing = max(KINDRED, (high - low) / MOST_SLICES)

    mean = np.zeros_like(looks)
    for centre in np.arange(low, high + spacing, spacing, dtype=np.float32):
        weight = np.maximum(1 - np.abs(level - centre) / np.float32(spacing), 0) * present
        mean += weight[..., None] * local_mean(looks, weight, WINDOWS)
    # Only lines that run into the hidden place go on there. One along its border is more likely a shadow.
    x, y = (resize_nearest(cv2.Sobel(layer.travelled, cv2.CV_32F, *order), size) for order in ((1, 0), (0, 1)))
    inwards = (grain[..., 0] * (x * x - y * y) + grain[..., 1] * 2 * x * y) / (x * x + y * y + 1e-6)
    running_in = (inwards > -GLANCING * np.linalg.norm(grain, axis=2))[..., None]
    common_grain = np.linalg.norm(local_mean(grain * running_in, present.astype(np.float32), GRAIN_WINDOW), axis=2)
    lined = np.clip((common_grain - LINED[0]) / (LINED[1] - LINED[0]), 0, 1)

    known = resize_linear(present.astype(np.float32), full_size)
    mean = resize_linear(mean, full_size) / np.maximum(known, 1e-6)[..., None]
    doubt = layer.travelled / (layer.travelled + HALF_DOUBT) * resize_linear(1 - lined, full_size) * (known > 0.01)
    return cv2.convertScaleAbs(layer.looks + doubt[..., None] * (mean - layer.looks))


def local_mean(values: np.ndarray, weight: np.ndarray, windows: tuple[int, ...]) -> np.ndarray:
    """float32 (h, w, channels), weighted, under the sum of tents of these half-widths."""

    def under_tents(grid: np.ndarray) -> np.ndarray:
        return np.sum([cv2.blur(cv2.blur(grid, (side, side)), (side, side)) for side in windows], axis=0)

    return under_tents(values * weight[..., None]) / np.maximum(under_tents(weight), 1e-5)[..., None]
