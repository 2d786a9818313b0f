"""Paints the margin past the photo's edge by reflection, which keeps the photo's own texture and has no seam.

The mirror is sheared along the picture's lines, so that they go straight on. It stops at the first nearer thing, so
that none is shown twice.
"""

import cv2
import numpy as np
from unflat_models.imaging import resize_linear, size_of

from unflat.geometry.disocclusion.grid import PaddedGrid
from unflat.geometry.surface.steps import is_step

OUTLINE_STEP = 3  # jumps between neighbours; foliage and folds have lesser ones
LINE_DEPTH = 0.4  # of the margin's width: how far into the picture its lines are looked at
LINE_SPREAD = 1.2  # of the margin's width: the Gaussian along the edge within which they share a slant
LINE_NOISE = 20.0  # in the structure tensor: fainter lines count for little
ALONG_EDGE = 0.2  # of the tensor's other axis: lines that nearly follow the edge never cross it
STEEPEST_SHEAR = 1.5
STRETCH = 1.6  # a true mirror image would be noticed for its symmetry


def reflect_margin(page: np.ndarray, inverse_depth: np.ndarray, grid: PaddedGrid, jump: float) -> np.ndarray:
    """Paints a page in place. The grid's `inverse_depth` is 0 where nothing may be copied from.

    Returns a copy of it in which each well painted pixel has the inverse depth of the photo's edge beside it.
    """
    top, bottom, left, right = grid.borders()
    shown = inverse_depth.copy()
    for turns, width in ((1, right), (3, left), (0, top), (2, bottom)):  # the last two take in the corners
        _reflect_top(np.rot90(page, turns), np.rot90(shown, turns), width, jump)
    return shown


def _reflect_top(page: np.ndarray, shown: np.ndarray, width: int, jump: float) -> None:
    """In place, into the first `width` rows of `shown`, which is inverse depth and 0 where nothing may be copied."""
    zoom = len(page) // len(shown)
    inside = np.ascontiguousarray(page[width * zoom : 2 * width * zoom])
    depth = np.ascontiguousarray(shown[width : 2 * width])
    shift = _shear(resize_linear(inside, size_of(depth)))
    sheared = _stretched(depth, shift, cv2.INTER_NEAREST)
    nearest_yet = np.maximum.accumulate(np.vstack([depth[:1], sheared[:-1]]))
    is_same = np.logical_and.accumulate((sheared > 0) & ~is_step(sheared, nearest_yet, OUTLINE_STEP * jump))
    shown[width - 1 :: -1][: len(depth)] = is_same * depth[0]
    fine_shift = cv2.resize(shift * np.float32(zoom), size_of(inside))
    page[width * zoom - 1 :: -1][: len(inside)] = _stretched(inside, fine_shift, cv2.INTER_LINEAR)


def _shear(inside: np.ndarray) -> np.ndarray:
    """float32 (h, w): how far along the edge each reflected pixel must look, to stay on its line."""
    height, width = inside.shape[:2]
    grey = cv2.cvtColor(inside, cv2.COLOR_RGB2GRAY)[: max(round(LINE_DEPTH * height), 2)]
    x, y = (cv2.Scharr(grey, cv2.CV_32F, *order, scale=1 / 16) for order in ((1, 0), (0, 1)))
    means = (product.mean(axis=0, keepdims=True) for product in (x * x, y * y, x * y))
    xx, yy, xy = (cv2.GaussianBlur(mean, (0, 1), LINE_SPREAD * height)[0] for mean in means)
    slant = np.clip(-xy / (xx + ALONG_EDGE * yy + LINE_NOISE), -STEEPEST_SHEAR, STEEPEST_SHEAR)
    columns, distances = np.arange(width), np.arange(height)[:, None] + 0.5
    at_crossing = np.interp(columns + distances * slant, columns, slant)
    return ((1 + 1 / STRETCH) * distances * at_crossing).astype(np.float32)


def _stretched(picture: np.ndarray, shift: np.ndarray, interpolation: int) -> np.ndarray:
    """Drawn out from its top, and shifted sideways."""
    rows, columns = np.indices(shift.shape, np.float32)
    return cv2.remap(picture, columns + shift, rows / STRETCH, interpolation, None, cv2.BORDER_REPLICATE)
