"""The numbers behind a depth picture, be it grey or drawn with one of the usual colour maps."""

from functools import cache

import cv2
import numpy as np
from unflat_models.imaging import fit_size, resize_nearest, size_of

PALETTES = (
    cv2.COLORMAP_INFERNO,
    cv2.COLORMAP_MAGMA,
    cv2.COLORMAP_PLASMA,
    cv2.COLORMAP_VIRIDIS,
    cv2.COLORMAP_TURBO,
    cv2.COLORMAP_JET,
)
SAMPLE_SIDE = 32
MOST_COLOUR = 0.02  # mean spread between the channels of a grey picture, as a share of its range
OFF_PALETTE = 9.0  # levels by which nine pixels in ten may miss the palette; compression moves them
LEAST_PALETTE_SPAN = 64  # of its 256 colours
CUBE_BITS = 6


def levels_of(rgb: np.ndarray) -> np.ndarray | None:
    """float32 (h, w) from (h, w, 3); None for a picture in colours of its own."""
    small = resize_nearest(np.ascontiguousarray(rgb), fit_size(size_of(rgb), SAMPLE_SIDE))
    sample = small.reshape(-1, 3).astype(np.float32)
    grey = sample.mean(axis=1, keepdims=True)
    if np.abs(sample - grey).mean() <= MOST_COLOUR * np.ptp(grey):
        return rgb.mean(axis=2, dtype=np.float32)
    if rgb.dtype != np.uint8:
        return None
    fits = {palette: _nearest(sample, palette) for palette in PALETTES}
    palette = min(fits, key=lambda palette: fits[palette][1].mean())
    levels, misses = fits[palette]
    if np.percentile(misses, 90) > OFF_PALETTE or np.ptp(levels) < LEAST_PALETTE_SPAN:
        return None
    return _level_cube(palette)[tuple(np.moveaxis(rgb >> (8 - CUBE_BITS), 2, 0))]


def _nearest(colours: np.ndarray, palette: int) -> tuple[np.ndarray, np.ndarray]:
    """Each colour's level in the palette, and its distance from that."""
    table = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], palette)[0, :, ::-1].astype(np.float32)
    distances, levels = cv2.batchDistance(colours, table, cv2.CV_32F, normType=cv2.NORM_L2, K=1)
    return levels[:, 0], distances[:, 0]


@cache
def _level_cube(palette: int) -> np.ndarray:
    side = 1 << CUBE_BITS
    centres = (np.indices((side,) * 3).reshape(3, -1).T + 0.5) * (256 / side) - 0.5
    return _nearest(np.ascontiguousarray(centres, np.float32), palette)[0].astype(np.float32).reshape((side,) * 3)
