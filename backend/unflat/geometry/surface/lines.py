"""An edge that is straight in the photo is all but surely straight in space, where inverse depth is linear along it."""

import numpy as np
from unflat_models.imaging import DAMPING, size_of
from unflat_models.refinement.segments import find_segments, fitted_lines

from unflat.geometry.surface.solve import Targets

BESIDE = 3  # pixels: an edge belongs to the nearest surface within this distance
SAMPLES = 48  # along each edge, to fit its line to
WAVER = 0.12  # of the damped inverse depth: what is farther from the line is another surface
TRUST = 50


def line_targets(rgb: np.ndarray, inverse_depth: np.ndarray) -> Targets:
    """The picture has the depth's size. Where edges cross, the longer has its way."""
    target, trust = inverse_depth.copy(), np.zeros_like(inverse_depth)
    segments = find_segments(rgb)
    if not len(segments):
        return target, trust
    places = np.linspace(0, 1, SAMPLES)
    edges = inverse_depth.take(_across(segments[:, None], places, size_of(inverse_depth))).max(axis=-1)
    ends = fitted_lines(edges, np.ones_like(edges), DAMPING)
    is_straight = np.mean(np.abs(_misses(edges, ends[:, None], places)) < WAVER, axis=1) > 3 / 4

    segments, ends = segments[is_straight], ends[is_straight]
    counts = 2 * np.abs(segments[:, 1] - segments[:, 0]).max(axis=1).astype(int)
    places = np.concatenate([[], *(np.linspace(0, 1, count) for count in counts)])
    pixels = _across(segments.repeat(counts, axis=0), places, size_of(inverse_depth))
    values = inverse_depth.take(pixels)
    edges = values.max(axis=-1, keepdims=True)
    misses = _misses(edges, ends.repeat(counts, axis=0)[:, None], places[:, None])
    is_moved = (np.abs(misses) < WAVER) & (edges - values < WAVER / 4 * (edges + DAMPING))
    target.put(pixels[is_moved], (values + misses * (edges + DAMPING))[is_moved])
    trust.put(pixels[is_moved], TRUST)
    return target, trust


def _across(segments: np.ndarray, places: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """(..., 2 * BESIDE + 1): flat indices across segments (..., 2, 2), at places from 0 to 1 along them."""
    start, end = np.moveaxis(segments @ (1, 1j), -1, 0)
    aside = 1j * (end - start) / np.abs(end - start)
    points = (start + places * (end - start))[..., None] + aside[..., None] * np.arange(-BESIDE, BESIDE + 1)
    x, y = (
        np.rint(each).clip(0, side - 1).astype(int) for each, side in zip((points.real, points.imag), size, strict=True)
    )
    return y * size[0] + x


def _misses(edges: np.ndarray, ends: np.ndarray, places: np.ndarray) -> np.ndarray:
    return (ends[..., 0] + places * (ends[..., 1] - ends[..., 0]) - edges) / (edges + DAMPING)
