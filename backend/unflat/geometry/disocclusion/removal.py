"""Takes a thing out of a picture and its depth."""

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, fit_size, nearest_fill, resize_linear, resize_nearest, size_of

from unflat.geometry.disocclusion.inpainting import Depths, inpaint
from unflat.geometry.disocclusion.layered_depth import OUTSIDE, VisibleLayer, hidden_layers
from unflat.geometry.surface.clean import ESTIMATED_JUMP, SKY_DISTANCE
from unflat.geometry.surface.steps import is_step, smoothed

SURROUNDINGS = 1.0  # of the hole's longer side: how far round it the picture lends its texture
DEPTH_SIZE = 256  # pixels along the longer side of those surroundings, at which depth is continued
HALO = 0.008  # of the picture's longer side: beside a thing, estimated depth leans towards it
SAME_SURFACE = 0.1  # in log inverse depth, between the two ends of a row
CLEARLY_BEHIND = 0.2  # the same, from the thing; a neighbour beside it is not its background


def removed(
    rgb: np.ndarray, inverse_depth: np.ndarray, hole: np.ndarray, avoid: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Copies of the uint8 picture and its inverse depth (0 is sky), in which the `hole` shows what is behind it.

    The masks have the depth's size. Nothing is copied or continued from the mask `avoid`.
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
    picture[:] = inpaint(picture, hole, ~barred, Depths(shown, hidden, ESTIMATED_JUMP))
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
    ceiling = np.where(gap, nearest_fill(dilate(depth, 2), resize_nearest(hole, size)) * np.float32(1.1), depth)
    visible = VisibleLayer(
        np.where(gap, OUTSIDE, depth), ceiling, np.zeros_like(gap), gap, ESTIMATED_JUMP, sky, SKY_DISTANCE * sky
    )
    layer = next(iter(hidden_layers(visible, parallax=0, count=1)), np.zeros_like(depth))
    depth = nearest_fill(np.where(gap, layer, depth), ~gap | (layer > 0))
    depth = _bridged(depth, gap, ceiling)
    depth = smoothed(depth, gap & (depth > sky), 0.1 * depth)  # where the fronts from two sides met
    is_smooth = dilate(depth, 1) < 1.1 * erode(depth, 1)
    smooth = resize_linear(depth, size_of(shown))
    hidden = np.where(resize_nearest(is_smooth, size_of(shown)), smooth, resize_nearest(depth, size_of(shown)))
    return np.where(unsure, hidden, shown)


def _bridged(depth: np.ndarray, gap: np.ndarray, thing: np.ndarray) -> np.ndarray:
    """A row of the gap that has one surface at both its ends is that surface. What comes from above leaves a pit."""
    columns, last = np.arange(gap.shape[1]), gap.shape[1] - 1
    left = np.maximum.accumulate(np.where(gap, 0, columns), axis=1)
    right = np.minimum.accumulate(np.where(gap, last, columns)[:, ::-1], axis=1)[:, ::-1]
    at_left, at_right = (np.take_along_axis(depth, end, axis=1) for end in (left, right))
    is_open_ended = np.take_along_axis(gap, left, axis=1) | np.take_along_axis(gap, right, axis=1)
    nearer, farther = np.maximum(at_left, at_right), np.minimum(at_left, at_right)
    is_one = ~is_open_ended & ~is_step(nearer, farther, SAME_SURFACE) & is_step(thing, nearer, CLEARLY_BEHIND)
    between = at_left + (at_right - at_left) * (columns - left) / np.maximum(right - left, 1)
    return np.where(gap & is_one, between.astype(np.float32), depth)
