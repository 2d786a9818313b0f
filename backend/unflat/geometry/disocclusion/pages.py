"""Paints the Fill's pages by depth peeling: a hidden layer is inpainted in the picture that those before it leave."""

import math

import cv2
import numpy as np
from unflat_models.base import Progress
from unflat_models.imaging import (
    Size,
    dilate,
    erode,
    max_pool,
    min_pool,
    nearest_fill,
    paste_where,
    resize_linear,
    resize_nearest,
    scale_size,
    size_of,
)

from unflat.geometry.disocclusion.fill import COARSEST, Disocclusion
from unflat.geometry.disocclusion.inpainting import FINE, QUICK, USUAL, Depths, inpaint
from unflat.geometry.disocclusion.layered_depth import OUTSIDE
from unflat.geometry.disocclusion.patchmatch import Care
from unflat.geometry.surface.cuts import DISTANT, damped_log
from unflat.geometry.surface.steps import is_step
from unflat.photo import Photo

BLEED = 2  # pixels of a layer's map by which its page is painted past it, for loose outlines and texture filters
JPEG_BLOCK = 16  # texels: the blank part of a page would ring this far into the rest
SAFE_DISTANCE = 0.004  # of the longer side: an estimated outline may miss by this much, so nothing as close is copied
OUTLINE_STEP = 6  # jumps: the pixels beside such a step are copied nowhere
SKYLINE_REACH = 8  # pixels
LOOSEST = 4  # how many times as uneven as a measured surface an estimated one may be
MIXED_STEP = 2  # jumps: a pixel this far behind something close by may have some of its colour


def paint_pages(disocclusion: Disocclusion, background: Photo, progress: Progress) -> list[np.ndarray]:
    """uint8 RGB for each of its sheets. `background` is the photo with the near sides taken out of the rims."""
    grid, zooms = disocclusion.grid, disocclusion.zooms
    # A page stays even if nothing needs it, so that a painted texture fits the next rebuild too.
    pages = [np.zeros((*scale_size(grid.size, zoom)[::-1], 3), np.uint8) for zoom in zooms]
    shown = grid.page(background, zooms[0])
    peeling = _Peeling(disocclusion, shown)
    in_margin = max_pool(grid.padded(np.zeros(grid.inner[::-1], bool), True), disocclusion.pooling)  # skirts show it
    for index, layer in enumerate(disocclusion.layers):
        progress("Filling hidden places", index / len(zooms))
        if layer.any():
            peeling.uncover(layer, size_of(pages[index]), _care(disocclusion, index))
            spare = math.ceil(JPEG_BLOCK / zooms[index] / disocclusion.pooling)
            _paste(pages[index], peeling.picture, dilate((layer > 0) | in_margin, max(spare, BLEED)))
        if index == 0:
            _paste(grid.cropped(pages[0]), grid.cropped(shown), _stands_in(disocclusion, layer))
            peeling.shrink(disocclusion.pooling)
    return [peeling.backstop_page(), *pages]


def _care(disocclusion: Disocclusion, index: int) -> Care:
    """Little is ever seen of the deeper layers. A grid with the photo's own pixels is seen pixel by pixel."""
    if index or max(disocclusion.grid.inner) <= COARSEST:
        return QUICK
    return FINE if disocclusion.zooms[0] == 1 else USUAL


def _stands_in(disocclusion: Disocclusion, layer: np.ndarray) -> np.ndarray:
    """Where the first layer may be seen in the surface's place: through a rim, and wherever it is not behind it."""
    surface, grid = disocclusion.surface, disocclusion.grid
    own = resize_nearest(grid.cropped(damped_log(resize_nearest(layer, grid.size))), size_of(surface.inverse_depth))
    is_level = damped_log(surface.inverse_depth) < own + surface.jump / 2
    return disocclusion.under_rim | (is_level & ~disocclusion.subject)


def _sources(disocclusion: Disocclusion) -> tuple[np.ndarray, np.ndarray]:
    """The inverse depth that each pixel of the grid counts as, and whether it may be copied at all."""
    surface, nearest, farthest = disocclusion.surface, disocclusion.nearest, disocclusion.farthest
    is_shown = (nearest > 0) & (nearest < OUTSIDE)
    safe_distance = math.ceil(SAFE_DISTANCE * max(disocclusion.grid.inner)) if surface.stray else 0
    close_by = dilate(nearest * is_shown, safe_distance)
    at_outline = is_step(close_by, erode(farthest, int(surface.under_rim is None)), OUTLINE_STEP * surface.jump)
    # Far land and the sky are too alike in depth to be told apart by it.
    is_far_land = (nearest > surface.sky) & (
        damped_log(nearest) < math.log(surface.sky + DISTANT) + OUTLINE_STEP * surface.jump
    )
    at_skyline = dilate(farthest == surface.sky, 2) & dilate(is_far_land, SKYLINE_REACH)
    # Behind a lesser step, as in foliage, a pixel counts as the nearer thing whose colour it may have.
    inverse_depth = np.where(is_step(close_by, nearest, MIXED_STEP * surface.jump), close_by, nearest)
    return inverse_depth, is_shown & ~at_outline & ~at_skyline


def _paste(page: np.ndarray, picture: np.ndarray, where: np.ndarray) -> None:
    cv2.copyTo(picture, resize_nearest(where, size_of(page)).view(np.uint8), page)


class _Peeling:
    """The photo on the grid, from which one occluder after another is taken away."""

    def __init__(self, disocclusion: Disocclusion, picture: np.ndarray) -> None:
        self._disocclusion, self.picture = disocclusion, picture
        self._inverse_depth, self._sources = _sources(disocclusion)

    def uncover(self, layer: np.ndarray, size: Size, care: Care) -> None:
        """Paints a hidden layer into the picture, which takes this size."""
        disocclusion, grid, maps_size = self._disocclusion, self._disocclusion.grid, size_of(self._sources)
        hidden = resize_nearest(nearest_fill(layer, layer > 0), maps_size)
        # Where two hidden surfaces meet, their colours mix. That must happen on the nearer, or it would stay behind.
        behind = erode(hidden, 1)
        is_edge = is_step(hidden, behind, MIXED_STEP * disocclusion.surface.jump)
        hidden = np.where(is_edge, behind, hidden)
        depths = Depths(
            self._inverse_depth, hidden, disocclusion.surface.jump, LOOSEST if disocclusion.surface.stray else 1
        )
        hole = resize_nearest(dilate(layer > 0, BLEED), maps_size) & ~(self._sources & depths.agree)
        self.picture = inpaint(resize_linear(self.picture, size), hole, self._sources, depths, care)
        self._inverse_depth = np.where(hole, hidden, self._inverse_depth)
        self._sources = np.where(hole, ~dilate(is_edge, 1), self._sources)
        if disocclusion.clean_plate is not None and disocclusion.retouched is not None:
            plate = grid.page(disocclusion.clean_plate, size[0] // grid.size[0])
            paste_where(grid.cropped(self.picture), grid.cropped(plate), disocclusion.retouched)

    def shrink(self, factor: int) -> None:
        """Makes the maps coarser, and so the layers that follow faster."""
        self._inverse_depth, self._sources = max_pool(self._inverse_depth, factor), min_pool(self._sources, factor)

    def backstop_page(self) -> np.ndarray:
        """The picture as it now is, with the occluders that are left in it smoothed over."""
        size, is_unreached = self._disocclusion.grid.size, self._disocclusion.is_unreached
        picture = resize_linear(self.picture, size)
        known = resize_nearest(self._sources, size_of(is_unreached)) & ~is_unreached
        page = cv2.resize(cv2.blur(nearest_fill(resize_linear(picture, size_of(known)), known), (5, 5)), size)
        _paste(page, picture, known)
        return page
