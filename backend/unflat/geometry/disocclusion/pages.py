"""Paints the Fill's pages by depth peeling: a hidden layer is inpainted in the picture that those before it leave."""

import math

import cv2
import numpy as np
from unflat_models.base import Progress
from unflat_models.imaging import (
    DAMPING,
    Size,
    dilate,
    erode,
    masked_blur,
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
from unflat.geometry.disocclusion.reflection import reflect_margin
from unflat.geometry.surface.cuts import damped_log
from unflat.geometry.surface.steps import is_step
from unflat.photo import Photo

BLEED = 2  # pixels of a layer's map by which its page is painted past it, for loose outlines and texture filters
OVERSHOOT = 1  # pixel of a layer's map by which its mesh may pass a cut
JPEG_BLOCK = 16  # texels: the blank part of a page would ring this far into the rest
SAFE_DISTANCE = 0.004  # of the longer side: how far a hard outline in estimated depth may miss the photo's
OUTLINE_STEP = 6  # jumps: the pixels beside such a step are copied nowhere
COVERED_STEP = 0.75  # jumps
SKY_BLUR = 9  # pixels of a layer's map
SKYLINE_REACH = 0.06  # of the longer side
SKY_STEP = 3.5  # jumps
LEVEL_STEP = 3  # jumps: the first layer may be set back this far
LOOSEST = 4  # how many times as uneven as a measured surface an estimated one may be
MIXED_STEP = 2  # jumps: a pixel this far behind something close by may have some of its colour


def paint_pages(disocclusion: Disocclusion, background: Photo, progress: Progress) -> list[np.ndarray]:
    """uint8 RGB for each of its sheets. `background` is the photo with the near sides taken out of the rims."""
    grid, zooms = disocclusion.grid, disocclusion.zooms
    # A page stays even if nothing needs it, so that a painted texture fits the next rebuild too.
    pages = [np.zeros((*scale_size(grid.size, zoom)[::-1], 3), np.uint8) for zoom in zooms]
    shown = grid.page(background, zooms[0])
    peeling = _Peeling(disocclusion, shown)
    if disocclusion.layers:
        peeling.reflect()
    in_margin = max_pool(grid.is_margin, disocclusion.pooling)  # skirts show it
    for index, layer in enumerate(disocclusion.layers):
        progress("Filling hidden places", index / len(zooms))
        if layer.any():
            peeling.uncover(index, size_of(pages[index]))
            spare = math.ceil(JPEG_BLOCK / zooms[index] / disocclusion.pooling)
            _paste(pages[index], peeling.picture, dilate((layer > 0) | in_margin, max(spare, BLEED)))
        if index == 0:
            _paste(grid.cropped(pages[0]), grid.cropped(shown), _stands_in(disocclusion, layer))
            peeling.shrink(disocclusion.pooling)
        elif layer.any():  # where it lies level with the first, either may end up in front
            inner = grid.cropped(pages[index])
            seen = disocclusion.under_rim & _is_level(disocclusion, layer)
            _paste(inner, resize_linear(grid.cropped(shown), size_of(inner)), seen)
    return [peeling.backstop_page(), *pages]


def _care(disocclusion: Disocclusion, index: int) -> Care:
    """Little is ever seen of the deeper layers. A grid with the photo's own pixels is seen pixel by pixel."""
    if index or max(disocclusion.grid.inner) <= COARSEST:
        return QUICK
    return FINE if disocclusion.zooms[0] == 1 else USUAL


def _stands_in(disocclusion: Disocclusion, layer: np.ndarray) -> np.ndarray:
    """Where the first layer may be seen in the surface's place: through a rim, and wherever it is not behind it."""
    surface = disocclusion.surface
    # Beside a step, the mesh may well put a pixel on the farther side.
    farther = erode(np.where(layer > 0, layer, OUTSIDE), 1) * (layer > 0)
    own = _over_surface(disocclusion, damped_log(farther))
    is_level = damped_log(surface.inverse_depth) < own + surface.jump / 2
    return disocclusion.under_rim | (is_level & ~disocclusion.subject)


def _is_level(disocclusion: Disocclusion, layer: np.ndarray) -> np.ndarray:
    """At the surface's size: where a layer lies only a little behind it."""
    surface, own = disocclusion.surface, _over_surface(disocclusion, layer)
    return (own > 0) & ~is_step(surface.inverse_depth, own, LEVEL_STEP * surface.jump)


def _over_surface(disocclusion: Disocclusion, layer: np.ndarray) -> np.ndarray:
    """A layer's map without its margin, at the surface's size."""
    grid = disocclusion.grid
    return resize_nearest(grid.cropped(resize_nearest(layer, grid.size)), size_of(disocclusion.surface.inverse_depth))


def _sources(disocclusion: Disocclusion) -> tuple[np.ndarray, np.ndarray]:
    """The inverse depth that each pixel of the grid counts as, and whether it may be copied at all."""
    surface, nearest, farthest = disocclusion.surface, disocclusion.nearest, disocclusion.farthest
    is_shown = (nearest > 0) & (nearest < OUTSIDE)
    is_hard = surface.under_rim is None
    safe_distance = math.ceil(SAFE_DISTANCE * max(disocclusion.grid.inner)) if surface.stray and is_hard else 0
    close_by = dilate(nearest * is_shown, safe_distance)
    at_outline = is_step(close_by, erode(farthest, int(is_hard)), OUTLINE_STEP * surface.jump)
    at_skyline = (farthest == surface.sky) & (nearest > surface.sky)  # the step may be too small to tell by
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
        self._is_reflected = np.zeros_like(self._sources)
        self._through_rim = ~disocclusion.grid.greatest(~disocclusion.under_rim, True)

    def reflect(self) -> None:
        """Paints as much of the first layer's margin as the photo's edge can lend its colours to."""
        disocclusion, size = self._disocclusion, size_of(self._sources)
        surface, grid = disocclusion.surface, disocclusion.grid
        page, is_shown = grid.page(disocclusion.photo, disocclusion.zooms[0]), disocclusion.with_rims < OUTSIDE
        at_edge = reflect_margin(page, disocclusion.with_rims * is_shown, grid, surface.jump)
        layer = np.maximum(resize_nearest(disocclusion.layers[0], size), np.float32(surface.sky))
        # Beside an outline the layer may be a farther surface's. Farther out, its slope has led it away.
        is_foreign = is_step(at_edge, grid.continued(layer), LEVEL_STEP * surface.jump)
        is_painted = grid.is_margin & (at_edge > 0) & ~is_foreign
        _paste(self.picture, page, is_painted)
        self._inverse_depth = np.where(is_painted, layer, self._inverse_depth)
        self._is_reflected = is_painted

    def uncover(self, index: int, size: Size) -> None:
        """Paints a hidden layer into the picture, which takes this size."""
        disocclusion, grid = self._disocclusion, self._disocclusion.grid
        self.picture = resize_linear(self.picture, size)
        self._uncover_sky(disocclusion.hidden_skies[index] & (disocclusion.layers[index] == 0))
        depths, is_edge = self._depths(index)
        sources = self._sources & (depths.shown != disocclusion.surface.sky)  # or plain land would turn into sky
        wanted = resize_nearest(dilate(disocclusion.layers[index] > 0, BLEED), size_of(self._sources))
        is_covered = is_step(depths.shown, depths.hidden, COVERED_STEP * depths.jump)
        hole = wanted & (is_covered | ~sources | ~depths.agree)
        if index == 0:
            hole &= ~self._is_reflected
        self.picture = inpaint(self.picture, hole, sources, depths, _care(disocclusion, index))
        self._inverse_depth = np.where(hole, depths.hidden, self._inverse_depth)
        is_painted = hole | self._is_reflected if index == 0 else hole
        self._sources = np.where(is_painted, ~dilate(is_edge, 1), self._sources)
        if disocclusion.clean_plate is not None and disocclusion.retouched is not None:
            plate = grid.page(disocclusion.clean_plate, size[0] // grid.size[0])
            paste_where(grid.cropped(self.picture), grid.cropped(plate), disocclusion.retouched)

    def _uncover_sky(self, hidden_sky: np.ndarray) -> None:
        """Gives these pixels the sky's broad colour, for the land beside them to fade into."""
        sky, size = self._disocclusion.surface.sky, size_of(self._sources)
        is_open = self._inverse_depth == sky
        clear = erode(resize_nearest(is_open & self._sources, size_of(hidden_sky)), 1)
        without_specks = dilate(erode(hidden_sky, BLEED), BLEED)  # which would show as blocks
        hidden = resize_nearest(without_specks, size) & ~is_open
        if clear.any() and hidden.any():
            colour = nearest_fill(masked_blur(resize_linear(self.picture, size_of(clear)), clear, SKY_BLUR), clear)
            self.picture = self.picture.copy()
            _paste(self.picture, cv2.resize(cv2.blur(colour, (SKY_BLUR, SKY_BLUR)), size_of(self.picture)), hidden)
            self._inverse_depth = np.where(hidden, np.float32(sky), self._inverse_depth)
            self._sources = self._sources | hidden

    def _depths(self, index: int) -> tuple[Depths, np.ndarray]:
        """What guides the inpainting of a layer, and the mask of the edges between its surfaces."""
        surface, layer, size = self._disocclusion.surface, self._disocclusion.layers[index], size_of(self._sources)
        land = resize_nearest(nearest_fill(layer, layer > 0), size)
        # Where two hidden surfaces meet, their colours mix. That must happen on the nearer, or it would stay behind.
        behind = erode(land, math.ceil(OVERSHOOT * len(land) / len(layer)))
        is_edge = is_step(land, behind, MIXED_STEP * surface.jump)
        # The sky counts as only a little behind the land, so that lines and patches can cross the skyline.
        sky = np.maximum((land + DAMPING) * math.exp(-SKY_STEP * surface.jump) - DAMPING, 1e-4)
        is_sky = self._disocclusion.hidden_skies[index]
        by_skyline = resize_nearest(dilate(is_sky & (layer > 0), round(SKYLINE_REACH * max(layer.shape))), size)
        shown = np.where(by_skyline & (self._inverse_depth == surface.sky), sky, self._inverse_depth)
        hidden = np.where(resize_nearest(is_sky, size), sky, np.where(is_edge, behind, land))
        if index == 0:  # what is seen through a rim lies on this layer, whatever its depth, and must be joined
            shown = np.where(self._through_rim & (resize_nearest(layer, size) > 0), hidden, shown)
        return Depths(shown, hidden, surface.jump, LOOSEST if surface.stray else 1), is_edge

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
