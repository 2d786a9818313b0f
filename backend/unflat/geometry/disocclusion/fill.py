"""The Fill's three sheets, which `pages.py` paints.

The curtain goes on behind each cut, the margin past the photo's edge, and the backstop behind both. Where two hidden
surfaces meet, one is stretched into the other: a cut there would be a guess with a hard edge.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, max_pool, resize_linear, resize_nearest, size_of

from unflat.geometry.camera import Camera, gentler_slope
from unflat.geometry.disocclusion.continuation import TAKEN, continued
from unflat.geometry.disocclusion.grid import PaddedGrid
from unflat.geometry.disocclusion.skirt import with_skirt
from unflat.geometry.effort import Effort
from unflat.geometry.meshing.mesher import Meshing, mesh_sheet
from unflat.geometry.meshing.outlines import Tolerance
from unflat.geometry.meshing.sheet import NO_SHEET, Sheet
from unflat.geometry.rims.layering import Layering
from unflat.geometry.scene import COVERED_MOVE
from unflat.geometry.surface.cuts import find_cuts
from unflat.geometry.surface.steps import is_step

REACH = 1.4 * COVERED_MOVE  # a move forwards or a turn uncovers more than one sideways
SETBACK, BACKSTOP_SETBACK = 0.004, 0.02  # of their distance: how far sheets lie behind what they overlap
TOLERANCE = Tolerance(outline=0.6, depth=0.01, uv_error=0.2, span=16)
OVERLAP = 2  # pixels to either side of a hidden step, over which it is stretched
KEPT = 3  # pixels of a cut's far side that the curtain shows too, and is painted from
FEWEST_FACES = 10  # worth spending on a sheet


@dataclass(frozen=True)
class Hidden:
    """A sheet's surface, before its steps are stretched."""

    inverse_depth: np.ndarray  # float32 (h, w)
    is_invented: np.ndarray  # bool (h, w): the picture before it does not show this


class Disocclusion:
    """Its maps are coarser than the layering's. `opaque` is bool, of any size, for a photo with transparency."""

    def __init__(self, layering: Layering, camera: Camera, effort: Effort, opaque: np.ndarray | None) -> None:
        self.layering, self.effort = layering, effort
        self._pooling = math.ceil(max(layering.back.inverse_depth.shape) / effort.hidden_size)
        shown = self._pooled(layering.back.inverse_depth)
        self._is_cut_out = opaque is not None
        if opaque is not None:  # nothing may show through or beside the outline that the photo's own alpha draws
            shown = shown * erode(resize_linear(opaque * np.uint8(255), size_of(shown)) == 255, 2)
        self.surface = surface = replace(layering.back, inverse_depth=shown)
        self.grid = PaddedGrid(size_of(shown))
        self._parallax = REACH * camera.focal * self.grid.inner[0]

        taken = self._pooled(layering.taken) & (shown > 0)
        first = continued(surface, self._parallax, taken)
        over_far_sides = self._over_far_sides()
        kept, self._overlap = (
            is_step(dilate(over_far_sides, width), shown, surface.jump / 2) & ~taken for width in (KEPT, KEPT + 1)
        )
        self._band = first.is_uncovered & ~self._overlap
        # Painted a little past the band, so that no nearer colour gets onto its edge and stays behind.
        is_invented = dilate(self._band, OVERLAP) & ~kept & (taken | (first.inverse_depth < shown))
        self.curtain = Hidden(np.where(is_invented, first.inverse_depth, shown), is_invented)

        peeled = np.where(first.is_passed & ~kept, first.inverse_depth, self.curtain.inverse_depth)
        second = continued(replace(surface, inverse_depth=peeled), self._parallax, np.zeros_like(taken))
        deepest = erode(np.where(second.is_uncovered, second.inverse_depth, peeled), OVERLAP)
        self.backstop = Hidden(deepest, dilate(is_step(self.curtain.inverse_depth, deepest, 2 * surface.jump), KEPT))

        is_far = layering.under_rim & ~layering.matte.is_near
        front = self._pooled(np.where(is_far, layering.back.inverse_depth, layering.front.inverse_depth))
        self.margin = Hidden(self._past_edge(np.where(front > 0, front, peeled)), self.grid.beyond())

    @property
    def extent(self) -> np.ndarray:
        """bool: all that the curtain may cover."""
        return (self._band | self._overlap) & (self.surface.inverse_depth > 0)

    @property
    def clear_sky(self) -> np.ndarray:
        """bool: the sky, shown or hidden, but for where the curtain's skyline may be painted."""
        is_sky = self.curtain.inverse_depth <= self.surface.sky
        clear = erode(is_sky, 2 * OVERLAP)
        return clear if clear.any() else is_sky

    def sheets(self, budget: int) -> list[Sheet]:
        """The curtain over the photo, and the margin and the backstop over the padded grid. Any may be empty."""
        sky, jump = self.surface.sky, 2 * self.surface.jump
        deepest = self._past_edge(self.backstop.inverse_depth)
        deepest = cv2.blur(deepest, (2 * OVERLAP + 1,) * 2) * erode(deepest > sky, OVERLAP)
        backstop = self._padded_sheet(deepest[::2, ::2] / (1 + BACKSTOP_SETBACK), budget // 4, np.inf)
        land = self.margin.inverse_depth * (self.margin.inverse_depth > sky) * (not self._is_cut_out)
        margin = self._padded_sheet(land * self.grid.beyond(1) / (1 + SETBACK), budget // 4, jump)
        left = budget - len(backstop.faces) - len(margin.faces)
        return [self._sheet(self._stretched_curtain() / (1 + SETBACK), left, jump), margin, backstop]

    def _sheet(self, inverse_depth: np.ndarray, budget: int, jump: float) -> Sheet:
        meshing = Meshing(jump, TOLERANCE, self.effort.rounds // 2)
        return mesh_sheet(inverse_depth, budget, meshing) if budget >= FEWEST_FACES else NO_SHEET

    def _padded_sheet(self, inverse_depth: np.ndarray, budget: int, jump: float) -> Sheet:
        sheet = self._sheet(inverse_depth, max(budget * 3 // 4, min(budget, FEWEST_FACES)), jump)
        return with_skirt(sheet, inverse_depth, self.grid, self._parallax, budget)

    def _pooled(self, grid: np.ndarray) -> np.ndarray:
        """A pixel goes with the nearest surface in it: what travels with a thing shows less than what stays behind."""
        whole = tuple(self._pooling * max(round(side / self._pooling), 1) for side in size_of(grid))
        return max_pool(resize_nearest(grid, (whole[0], whole[1])), self._pooling)

    def _over_far_sides(self) -> np.ndarray:
        """The inverse depth of the rims, and of the near side of each cut. Elsewhere 0."""
        layering, shown, jump = self.layering, self.surface.inverse_depth, self.surface.jump
        front = layering.front.inverse_depth
        over_rims = self._pooled(np.where(front > 0, front, TAKEN) * (layering.under_rim | layering.taken))
        return np.maximum(over_rims, shown * find_cuts(shown, jump).near_side(shown))

    def _stretched_curtain(self) -> np.ndarray:
        """Hidden sky is left to the Sky, but for the slope that leads down to it."""
        sharp, sky = self.curtain.inverse_depth, self.surface.sky
        weight = self.curtain.is_invented.astype(np.float32)
        sums = (cv2.GaussianBlur(each, (0, 0), OVERLAP) for each in (sharp * weight, weight))
        smooth = np.minimum(next(sums) / np.maximum(next(sums), np.finfo(np.float32).tiny), self.surface.inverse_depth)
        sharp = np.where(self._band, sharp, self.surface.inverse_depth)
        is_land = sharp > sky
        is_slope = self._band & dilate(is_land & self._band, 2 * OVERLAP)
        return np.where(self._band, np.maximum(smooth, sky), sharp) * (self.extent & is_land | is_slope)

    def _past_edge(self, inverse_depth: np.ndarray) -> np.ndarray:
        """Over the padded grid. Floors and side walls go on coming nearer."""
        grid = self.grid
        padded = grid.padded(inverse_depth)
        gain = np.zeros_like(padded)
        for axis, side in enumerate(inverse_depth.shape):
            places = np.arange(side + 2 * grid.margin, dtype=np.float32) - grid.margin
            slope = cv2.blur(gentler_slope(inverse_depth, axis), (grid.margin,) * 2)
            gain += grid.padded(slope) * np.expand_dims(places - places.clip(0, side - 1), 1 - axis)
        return padded + gain.clip(0, padded) * (padded > self.surface.sky)
