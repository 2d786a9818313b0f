"""Paints the Fill by depth peeling: the photo without its near sides, then that picture without its own."""

import math

import cv2
import numpy as np
from unflat_models.imaging import dilate, fit_size, paste_where, resize_linear, resize_nearest, scale_size, size_of
from unflat_models.inpainting.holes import Holes
from unflat_models.painter import Painter

from unflat.geometry.disocclusion.fill import Disocclusion, Hidden
from unflat.geometry.rims.sides import DENSEST
from unflat.geometry.surface.cuts import damped_log

SKY_STEP = 0.5  # in damped log: far land is hardly nearer than the sky, and must still not take its colour
MISLEADING = 0.006  # of the longer side
CLEANED = 7  # pixels into a rim, over which a clean background is carried
JPEG_BLOCK = 16  # texels: the blank part of a page would ring this far into the rest


def clean_background(fill: Disocclusion, rgb: np.ndarray, painter: Painter, again: np.ndarray) -> np.ndarray:
    """The photo with the curtain in it. The network also takes the near side's strands and fringe out of the rims."""
    layering, back = fill.layering, fill.layering.back
    size = size_of(back.inverse_depth)
    is_invented = resize_nearest(fill.curtain.is_invented, size)
    inverse_depth = np.where(is_invented, resize_nearest(fill.curtain.inverse_depth, size), back.inverse_depth)
    hidden = is_invented | layering.is_covered
    doubtful = layering.under_rim if layering.under_rim.any() else dilate(hidden, back.stray + 1)
    known = ~hidden & ~doubtful & (back.inverse_depth > 0)
    # In the gaps of a bush or of hair, what is nearly clear is all that there is to go by.
    is_clear = layering.under_rim & ~hidden & (layering.matte.opacity(size) < 255 - DENSEST)
    known |= is_clear & ~dilate(known, CLEANED)
    wanted = (hidden | layering.under_rim) & ~known
    holes = Holes(wanted, known, doubtful & ~hidden & ~known, _levels(inverse_depth, back.sky))
    return _two_coats(rgb, holes, again, painter, fill.effort.painted_size)


def paint_pages(
    fill: Disocclusion, rgb: np.ndarray, background: np.ndarray, painter: Painter, again: np.ndarray
) -> list[np.ndarray]:
    """uint8 RGB for each of the sheets. Their sizes depend on the photo's and the quality alone."""
    grid, sky = fill.grid, fill.surface.sky
    spare = JPEG_BLOCK * grid.inner[0] // background.shape[1] + 1
    curtain = cv2.copyTo(background, resize_nearest(dilate(fill.extent, spare), size_of(background)).view(np.uint8))

    size = scale_size(grid.size, background.shape[1] // 2 / grid.size[0])
    photo = rgb.copy()
    paste_where(photo, background, fill.layering.taken)
    margin = painter.paint(_padded(photo, fill, size), _holes(fill.margin, sky), fill.effort.painted_size // 2)
    deepest = resize_linear(background, grid.inner)
    deepest = _two_coats(deepest, _holes(fill.backstop, sky), again, painter, fill.effort.painted_size // 3)
    return [curtain, margin, _padded(deepest, fill, size)]


def _holes(hidden: Hidden, sky: float) -> Holes:
    wanted, known = hidden.is_invented, ~hidden.is_invented & (hidden.inverse_depth > 0)
    return Holes(wanted, known, np.zeros_like(wanted), _levels(hidden.inverse_depth, sky))


def _two_coats(picture: np.ndarray, holes: Holes, again: np.ndarray, painter: Painter, longest: int) -> np.ndarray:
    """The mask `again` is then painted from the first coat, and not from the photo beside it, which has misled once."""
    picture, again = painter.paint(picture, holes, longest), resize_nearest(again, size_of(holes.wanted))
    if not again.any():
        return picture
    known = (holes.known | holes.wanted) & ~dilate(again, math.ceil(MISLEADING * max(again.shape)))
    return painter.paint(picture, Holes(holes.wanted & again, known, np.zeros_like(again), holes.depth), longest)


def _padded(picture: np.ndarray, fill: Disocclusion, size: tuple[int, int]) -> np.ndarray:
    """In its place on a page of this size, which covers the padded grid."""
    scale = np.divide(size, fill.grid.size)
    picture = resize_linear(picture, fit_size(size_of(picture), max(size)))
    zoom = scale * fill.grid.inner / size_of(picture)
    placing = np.column_stack([np.diag(zoom), scale * fill.grid.margin + (zoom - 1) / 2])
    return cv2.warpAffine(picture, placing, size, borderMode=cv2.BORDER_REPLICATE)


def _levels(inverse_depth: np.ndarray, sky: float) -> np.ndarray:
    return damped_log(inverse_depth) - np.float32(SKY_STEP) * ~(inverse_depth > sky * 1.01)
