"""Far from where the photo shows a surface, one border pixel's colour is a poor guess, and the mean round it better."""

import cv2
import numpy as np
from unflat_models.imaging import resize_linear, resize_nearest, scale_size, size_of

from unflat.geometry.disocclusion.layered_depth import HiddenLayer
from unflat.geometry.surface.cuts import damped_log

HALF_BLEND = 5  # pixels travelled at which the mean counts as much as the colour that was carried there
SLICE_SPACING = 0.25  # in log inverse depth: surfaces farther apart lend each other no colour
MOST_SLICES = 8
COHERENT = (0.4, 0.7)  # the length of the mean orientation at which lines begin to count, and count fully
COHERENCE_WINDOW = (9,)
GLANCING = 0.3
SHRINK = 4
WINDOWS = (3, 17)  # in shrunken pixels


def blend_to_local_mean(layer: HiddenLayer) -> np.ndarray:
    """uint8 (h, w, 4): the layer's features, drawn towards their local mean except along clear lines."""
    full_size = size_of(layer.inverse_depth)
    size = scale_size(full_size, 1 / SHRINK)
    inverse_depth, features = resize_nearest(layer.inverse_depth, size), resize_nearest(layer.features, size)
    present = inverse_depth > 0
    if not present.any():
        return cv2.convertScaleAbs(layer.features)
    log_inverse_depth = damped_log(inverse_depth)
    low, high = log_inverse_depth[present].min(), log_inverse_depth[present].max()
    spacing = max(SLICE_SPACING, (high - low) / MOST_SLICES)

    mean = np.zeros_like(features)
    for centre in np.arange(low, high + spacing, spacing, dtype=np.float32):
        weight = np.maximum(1 - np.abs(log_inverse_depth - centre) / np.float32(spacing), 0) * present
        mean += weight[..., None] * local_mean(features, weight, WINDOWS)
    lined = _line_strength(layer, present)
    known = resize_linear(present.astype(np.float32), full_size)
    mean = resize_linear(mean, full_size) / np.maximum(known, 1e-6)[..., None]
    blend = layer.travelled / (layer.travelled + HALF_BLEND) * resize_linear(1 - lined, full_size) * (known > 0.01)
    return cv2.convertScaleAbs(layer.features + blend[..., None] * (mean - layer.features))


def _line_strength(layer: HiddenLayer, present: np.ndarray) -> np.ndarray:
    """0..1. Only lines that run into the hidden place count. One along its border is more likely a shadow."""
    size = size_of(present)
    lines = resize_nearest(layer.orientation, size)
    x, y = (resize_nearest(cv2.Sobel(layer.travelled, cv2.CV_32F, *order), size) for order in ((1, 0), (0, 1)))
    inwards = (lines[..., 0] * (x * x - y * y) + lines[..., 1] * 2 * x * y) / (x * x + y * y + 1e-6)
    running_in = (inwards > -GLANCING * np.linalg.norm(lines, axis=2))[..., None]
    coherence = np.linalg.norm(local_mean(lines * running_in, present.astype(np.float32), COHERENCE_WINDOW), axis=2)
    return np.clip((coherence - COHERENT[0]) / (COHERENT[1] - COHERENT[0]), 0, 1)


def local_mean(values: np.ndarray, weight: np.ndarray, windows: tuple[int, ...]) -> np.ndarray:
    """float32 (h, w, channels), a normalised convolution under the sum of tents of these half-widths."""

    def under_tents(grid: np.ndarray) -> np.ndarray:
        return np.sum([cv2.blur(cv2.blur(grid, (side, side)), (side, side)) for side in windows], axis=0)

    return under_tents(values * weight[..., None]) / np.maximum(under_tents(weight), 1e-5)[..., None]
