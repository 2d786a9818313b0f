"""The Fill: the surfaces behind the cuts and past the photo's edge, as sheets. `pages.py` paints them."""

import math
from dataclasses import replace

import numpy as np
from unflat_models.imaging import (
    dilate,
    erode,
    max_pool,
    min_pool,
    nearest_fill,
    resize_linear,
    resize_nearest,
    size_of,
)

from unflat.geometry.camera import Camera
from unflat.geometry.disocclusion.backstop import backstop_sheet, deepest_surface
from unflat.geometry.disocclusion.clean_plate import retouched
from unflat.geometry.disocclusion.grid import PaddedGrid
from unflat.geometry.disocclusion.layered_depth import HIDDEN_CUT, OUTSIDE, REACH, VisibleLayer, hidden_layers
from unflat.geometry.disocclusion.skirt import with_skirt
from unflat.geometry.effort import Effort
from unflat.geometry.meshing.mesher import Meshing, mesh_sheet
from unflat.geometry.meshing.outlines import Tolerance
from unflat.geometry.meshing.rasterise import rasterise
from unflat.geometry.meshing.sheet import NO_SHEET, Sheet
from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.steps import is_step
from unflat.photo import Photo

SETBACK = 0.004  # of its distance: how far the fill lies behind a surface that it overlaps
TOLERANCE = Tolerance(outline=0.6, depth=0.01, uv_error=0.2, span=16)
FEWEST_FACES = 10  # worth spending on a hidden layer
LAYER_SHARE = 0.6  # of the faces still left, for any layer but the last
SKIRT_SHARE = 0.1  # of a layer's faces
BACKSTOP_SHARE = 0.125
SKYLINE_OVERLAP = 0.02  # of the longer side
RIM_WIDTH = 3  # pixels of a layer's map
RIM_STEP = 3  # jumps
COARSEST = 256  # pixels: a grid no longer than this is not halved


class Disocclusion:
    """All that lies behind a surface. The `subject` mask is filled behind entirely, and lends the fill nothing."""

    def __init__(
        self,
        photo: Photo,
        surface: Surface,
        camera: Camera,
        effort: Effort,
        subject: np.ndarray | None = None,
        clean_plate: Photo | None = None,
    ) -> None:
        self.surface, self.clean_plate, self.photo, self._effort = surface, clean_plate, photo, effort
        self.grid = grid = PaddedGrid(size_of(surface.inverse_depth), effort.hidden_size, effort.page_block)
        self.zooms = [grid.zoom_for(photo, longest) for longest in effort.fill_textures]
        # Hidden depth is smooth, and half the grid is enough for it, unless the grid has the photo's own pixels.
        self.pooling = 2 if max(grid.inner) > COARSEST and self.zooms[0] > 1 else 1
        if camera.size_factor > 1 and max(grid.inner) == max(surface.inverse_depth.shape):
            self.pooling = 1  # a small panorama, of which a camera sees each pixel large
        self._parallax = REACH * camera.focal * grid.inner[0]

        nowhere = np.zeros(surface.inverse_depth.shape, bool)
        self.under_rim = nowhere if surface.under_rim is None else surface.under_rim
        self.subject = nowhere if subject is None else subject & ~self.under_rim
        self.retouched = None if clean_plate is None else retouched(photo, clean_plate, grid.inner)
        self.nearest, self.farthest = self._pooled_depths()

        visible = self._visible_layer()
        layers = hidden_layers(visible, self._parallax / self.pooling, len(self.zooms))
        self.with_rims = self._pooled_rims()
        layers = self._with_rims_past_edge(layers)
        self.layers = [_land_of(layer, layers[:index], visible) for index, layer in enumerate(layers)]
        self.hidden_skies = [layer == surface.sky for layer in layers]
        self.deepest, self.is_unreached = deepest_surface(visible, layers)

    def sheets(self, budget: int) -> list[Sheet]:
        """Over the grid: the backstop, and then one for each page, which may be empty."""
        sheets = [self._backstop(int(BACKSTOP_SHARE * budget))] + [NO_SHEET] * len(self.zooms)
        meshing = Meshing(HIDDEN_CUT * self.surface.jump, TOLERANCE, (self._effort.rounds + 1) // 3)
        for number, layer in enumerate(self.layers, 1):
            left = budget - sum(len(sheet.faces) for sheet in sheets)
            share = left if number == len(self.layers) or left < 10 * FEWEST_FACES else int(LAYER_SHARE * left)
            if share >= FEWEST_FACES:
                set_back = layer / np.float32(1 + SETBACK * number)
                sheet = mesh_sheet(set_back, int(share * (1 - SKIRT_SHARE)), meshing)
                sheets[number] = with_skirt(sheet, set_back, self.grid, self._parallax, share)
        return sheets

    def with_gaps_as_sky(self, sheets: list[Sheet]) -> Surface:
        """Specks of land behind a rim can be too small for any sheet. The Sky is seen there, and must show them."""
        surface, covered = self.surface, np.zeros_like(self.under_rim)
        for sheet in sheets:
            corners = self.grid.to_picture(sheet.uv)[sheet.faces] * size_of(covered)
            covered.put(rasterise(corners, sheet.inverse_depth[sheet.faces], covered.shape).pixels, True)
        is_gap = dilate(self.under_rim, 1) & ~erode(covered, 1)
        return replace(surface, inverse_depth=np.where(is_gap, np.float32(surface.sky), surface.inverse_depth))

    def _backstop(self, budget: int) -> Sheet:
        if self.photo.has_alpha:
            return NO_SHEET
        sheet = backstop_sheet(self.deepest, self.surface.sky, budget)
        return with_skirt(sheet, self.deepest, self.grid, self._parallax, budget)

    def _pooled_depths(self) -> tuple[np.ndarray, np.ndarray]:
        """The greatest and the least inverse depth in each pixel of the grid."""
        grid, inverse_depth = self.grid, self.surface.inverse_depth
        outside = 0.0 if self.photo.has_alpha else float(OUTSIDE)
        nearest, farthest = grid.greatest(inverse_depth, outside), grid.least(inverse_depth, outside)
        if (alpha := self.photo.alpha(max(grid.inner))) is not None:
            # Nothing may show through or beside the outline that the photo's own alpha draws.
            opaque = erode(grid.padded(resize_linear(alpha, grid.inner), 0) == 255, 2)
            nearest, farthest = nearest * opaque, farthest * opaque
        nearest[dilate(grid.greatest(self.subject, False), 1) & (nearest > 0)] = OUTSIDE
        return nearest, farthest

    def _pooled_rims(self) -> np.ndarray:
        """As `nearest`, with the rims; and 0 under that of an object, which has been taken out."""
        surface = self.surface
        if surface.with_rims is None:
            return self.nearest
        is_foreign = self.under_rim & ~is_step(surface.with_rims, surface.inverse_depth, surface.jump)
        pooled = np.maximum(self.nearest, self.grid.greatest(surface.with_rims, 0))
        return pooled * ~self.grid.greatest(is_foreign, False)

    def _with_rims_past_edge(self, layers: list[np.ndarray]) -> list[np.ndarray]:
        """A thing that the photo's edge cuts goes on at its full width, and a thin one, which is all rim, at all."""
        if not layers or self.surface.with_rims is None:
            return layers
        grid, first = self.grid, layers[0]
        at_edge = np.pad(grid.cropped(self.with_rims), np.reshape(grid.borders(), (2, 2)), mode="edge")
        at_edge = max_pool(at_edge * (at_edge < OUTSIDE), self.pooling)
        begins = min_pool(grid.continued(resize_nearest(first, grid.size)), self.pooling)
        is_skyline = (begins <= self.surface.sky) & (at_edge > self.surface.sky)
        is_rim = is_step(at_edge, begins, RIM_STEP * self.surface.jump) | is_skyline
        is_rim &= max_pool(grid.is_margin, self.pooling) & (at_edge > first)
        second = layers[1] if len(layers) > 1 else np.zeros_like(first)
        return [np.where(is_rim, at_edge, first), np.where(is_rim, first, second), *layers[2:]]

    def _visible_layer(self) -> VisibleLayer:
        fill_whole = self.nearest == OUTSIDE
        if self.retouched is not None:
            fill_whole |= self.grid.padded(self.retouched, False)
        return VisibleLayer(
            nearest=max_pool(self.nearest, self.pooling),
            farthest=min_pool(self.farthest, self.pooling),
            under_rim=max_pool(self.grid.greatest(self.under_rim, False), self.pooling),
            fill_whole=max_pool(fill_whole, self.pooling),
            jump=self.surface.jump,
            sky=self.surface.sky,
            farthest_land=self.surface.farthest_land,
        )


def _land_of(layer: np.ndarray, before: list[np.ndarray], visible: VisibleLayer) -> np.ndarray:
    """Hidden sky is left to the Sky, but for a strip along the land: a painted skyline can be soft."""
    is_land = layer > visible.sky
    nearby = nearest_fill(layer, is_land)
    strip = (layer == visible.sky) & dilate(is_land, math.ceil(SKYLINE_OVERLAP * max(layer.shape)))
    cover = np.where(visible.under_rim, dilate(visible.nearest, RIM_WIDTH), visible.farthest)
    for earlier in before:
        cover = np.where(earlier > 0, np.minimum(cover, earlier), cover)
    is_covered = is_step(cover, nearby, 2 * HIDDEN_CUT * visible.jump)
    return nearby * (is_land | (strip & is_covered))
