"""Takes a thing out of a picture and its depth."""

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, fit_size, nearest_fill, resize_linear, resize_nearest, size_of
from unflat_models.inpainting.holes import Holes
from unflat_models.painter import BUILTIN_PAINTER, Painter

from unflat.geometry.disocclusion.continuation import continued
from unflat.geometry.surface.clean import ESTIMATED_JUMP, SKY_DISTANCE, Surface
from unflat.geometry.surface.cuts import damped_log
from unflat.geometry.surface.steps import is_step, smoothed

SURROUNDINGS = 1.0  # of the hole's longer side: how far round it the picture lends its texture
PAINTED_SIZE = 1536  # pixels along the longer side of those surroundings
DEPTH_SIZE = 256  # the same, at which depth is continued
HALO = 0.008  # of the picture's longer side: beside a thing, estimated depth leans towards it
SAME_SURFACE = 0.1  # in log inverse depth


def removed(
    rgb: np.ndarray,
    inverse_depth: np.ndarray,
    hole: np.ndarray,
    avoid: np.ndarray | None = None,
    painter: Painter = BUILTIN_PAINTER,
) -> tuple[np.ndarray, np.ndarray]:
    """Copies of the uint8 picture and its inverse depth (0 is sky), in which the `hole` shows what is behind it.

    The masks have the depth's size. Nothing is continued from the mask `avoid`.
    """
    rgb, inverse_depth = rgb.copy(), inverse_depth.copy()
    barred = hole if avoid is None or (hole | avoid).all() else hole | avoid
    if not hole.any() or barred.all():
        return rgb, inverse_depth
    window = _surroundings(hole)
    scale = np.divide(rgb.shape[:2], hole.shape)
    picture = rgb[
        tuple(slice(round(each.start * by), round(each.stop * by)) for each, by in zip(window, scale, strict=True))
    ]
    halo = round(HALO * max(hole.shape))
    depth, hole, barred = inverse_depth[window], hole[window], barred[window]

    unit = np.median(depth[depth > 0]) if depth.any() else 1
    sky = float((depth[depth > 0] / unit).min(initial=1) / SKY_DISTANCE)
    shown = np.maximum(depth / unit, sky).astype(np.float32)
    hidden = _continued(shown, hole, dilate(barred, halo), sky)
    holes = Holes(hole, ~barred, np.zeros_like(hole), damped_log(hidden))
    picture[:] = painter.paint(picture, holes, PAINTED_SIZE)
    depth[hole] = (hidden * (hidden > sky) * unit)[hole]
    return rgb, inverse_depth


def _surroundings(hole: np.ndarray) -> tuple[slice, slice]:
    left, top, width, height = cv2.boundingRect(hole.view(np.uint8))
    reach = round(SURROUNDINGS * max(width, height, max(hole.shape) / 10))
    rows = slice(max(top - reach, 0), min(top + height + reach, hole.shape[0]))
    return rows, slice(max(left - reach, 0), min(left + width + reach, hole.shape[1]))


def _continued(shown: np.ndarray, hole: np.ndarray, unsure: np.ndarray, sky: float) -> np.ndarray:
    """The inverse depth, with what is round the `unsure` pixels carried through them, but never before the thing."""
    size = fit_size(size_of(shown), DEPTH_SIZE)
    depth, gap = resize_nearest(shown, size), resize_nearest(unsure, size)
    if gap.all():
        return nearest_fill(shown, ~hole)
    thing = nearest_fill(dilate(depth, 2), resize_nearest(hole, size))
    surface = Surface(np.where(gap, thing, depth), sky, ESTIMATED_JUMP, stray=0)
    depth = continued(surface, parallax=0, taken=gap).inverse_depth
    depth = smoothed(depth, gap & (depth > sky), SAME_SURFACE * depth)
    is_smooth = ~is_step(dilate(depth, 1), erode(depth, 1), SAME_SURFACE) & (erode(depth, 1) > sky)
    smooth = resize_linear(depth, size_of(shown))
    hidden = np.where(resize_nearest(is_smooth, size_of(shown)), smooth, resize_nearest(depth, size_of(shown)))
    return np.where(unsure, hidden, shown)
