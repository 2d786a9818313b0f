"""A layered depth image: each surface is continued behind its occluders and past the photo's edge by a wavefront."""

from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import DAMPING, dilate, erode

from unflat.geometry.camera import gentler_slope
from unflat.geometry.scene import COVERED_MOVE
from unflat.geometry.surface.cuts import damped_log, find_cuts

# What a pixel hands on to its neighbours. REMAINING is how much farther a moved camera could see its surface.
INVERSE_DEPTH, SLOPE_X, SLOPE_Y, TRAVELLED, REMAINING = range(5)
STEPS = np.array([(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)], np.float32)  # x, y
STEP_LENGTHS = np.hypot(*STEPS.T)[:, None]

REACH = 1.4 * COVERED_MOVE  # a move forwards or a turn uncovers more than one sideways
LEAST_STEP = 0.6  # jumps by which a layer lies behind what hides it
SMALL_THING = 0.08  # of the longer side: the side of a square as large
SLOPE_RADIUS = 7  # pixels
SURE_STEP = 3  # jumps
LEAST_SURE_SHARE = 0.15  # of the window
SLOPE_MEMORY = 0.99  # per pixel: a slope is trusted less the farther it is carried
SIDEWAYS_SPEED = 4  # floors, shelves and horizons go on sideways, so that direction is given a start
OVERLAP = 2  # pixels: a layer's edge has its neighbour's colours, and must lie well under what it continues
SPARE_REACH = 2  # pixels
HIDDEN_CUT = 2  # jumps: a hidden layer is stretched over a lesser step
OUTSIDE = np.float32(1e4)  # the inverse depth of the photo's edge, which hides all that lies past it


@dataclass(frozen=True)
class VisibleLayer:
    """What the photo shows, on a coarse grid. Maps are (h, w), in inverse depth; 0 where nothing may be put."""

    nearest: np.ndarray  # of all that a pixel covers; OUTSIDE past the photo's edge and where a thing is taken out
    farthest: np.ndarray
    under_rim: np.ndarray  # bool: the pixels that the first hidden layer must show in the surface's place
    fill_whole: np.ndarray  # bool: where the first hidden layer goes on however far that takes
    jump: float
    sky: float
    farthest_land: float


def hidden_layers(visible: VisibleLayer, parallax: float, count: int) -> list[np.ndarray]:
    """Inverse depth maps, 0 where empty. Each lies behind the cuts of those before it, and overlaps what it continues.

    `parallax` is how many pixels a surface must go on behind a cut, for each unit of inverse depth in that cut's step.
    """
    wavefront = _Wavefront(visible, parallax)
    layers = [wavefront.first_layer(visible)]
    while len(layers) < count and layers[-1].any():
        layers.append(wavefront.next_layer())
    return [layer for layer in layers if layer.any()]


def steady_slopes(inverse_depth: np.ndarray, jump: float) -> list[np.ndarray]:
    """Across and down: the slope where it is the same all around, as on a floor or a wall, and 0 where it is not.

    Depth is least sure beside an outline, so the far side takes its slope from a little way off.
    """
    depth = damped_log(inverse_depth)
    is_sure = (dilate(depth, 2) - depth < SURE_STEP * jump) & (
        depth - erode(depth, SLOPE_RADIUS) < 2 * SURE_STEP * jump
    )
    weight, window = is_sure.astype(np.float32), (2 * SLOPE_RADIUS + 1,) * 2
    share = np.maximum(cv2.blur(weight, window), LEAST_SURE_SHARE)
    slopes = []
    for axis in (1, 0):
        slope = gentler_slope(inverse_depth, axis) * weight
        mean, mean_square = cv2.blur(slope, window) / share, cv2.blur(slope * slope, window) / share
        slopes.append(mean * np.minimum(mean * mean / (np.abs(mean_square) + 1e-12), 1) ** 2)
    return slopes


def _likely_extent(visible: VisibleLayer) -> np.ndarray:
    """Pixels. A small thing with an outline of its own is taken to hide no more of itself than it shows."""
    depth = np.where(visible.nearest < OUTSIDE, visible.farthest, OUTSIDE)
    cuts = find_cuts(depth, HIDDEN_CUT * visible.jump)
    pieces = cuts.pieces()
    area = np.bincount(pieces.ravel())
    has_outline = np.bincount(pieces[cuts.near_side(depth)], minlength=len(area)) > 0
    is_small = has_outline & (area < (SMALL_THING * max(depth.shape)) ** 2)
    return np.where(is_small, np.sqrt(area), OUTSIDE).astype(np.float32)[pieces]


def _shared_pixels(visible: VisibleLayer) -> np.ndarray:
    """Those that show their farthest surface beside or through a nearer one, and a little more of that surface."""
    farthest = damped_log(visible.farthest)
    shown = (visible.nearest < OUTSIDE) & (visible.farthest > 0)
    shared = shown & (visible.under_rim | (damped_log(visible.nearest) - farthest > visible.jump))
    adjacent, close_by = (dilate(np.where(shared, farthest, -OUTSIDE), radius) for radius in (1, OVERLAP))
    return shown & ((farthest < adjacent + visible.jump) | (np.abs(farthest - close_by) < visible.jump))


class _Wavefront:
    """Its maps are flat, and have an empty rim at which it stops."""

    def __init__(self, visible: VisibleLayer, parallax: float) -> None:
        self._parallax, self._jump, self._sky, self._land = parallax, visible.jump, visible.sky, visible.farthest_land
        shown = np.where(visible.nearest < OUTSIDE, visible.farthest, OUTSIDE)
        slopes = [slope * (shown > visible.sky) for slope in steady_slopes(shown, visible.jump)]
        state = np.stack([shown, *slopes, np.zeros_like(shown), np.full_like(shown, OUTSIDE)])
        self._shape = shown.shape[0] + 2, shown.shape[1] + 2
        self._state = np.pad(state, ((0, 0), (1, 1), (1, 1))).reshape(len(state), -1)
        self._ceiling = _flat(visible.farthest * np.float32(1 + visible.jump))
        self._offsets = (STEPS[:, :1] + STEPS[:, 1:] * self._shape[1]).astype(np.int64)

    def first_layer(self, visible: VisibleLayer) -> np.ndarray:
        seeds = self._far_sides(self._jump) | _flat(_shared_pixels(visible))
        is_free = _flat(visible.fill_whole)
        self._state[REMAINING] = _flat(_likely_extent(visible))
        layer = self._advance(seeds, _flat(visible.nearest * (visible.nearest < OUTSIDE)), is_free)
        self._state[REMAINING, is_free] = OUTSIDE  # there the layer is in plain view
        return layer

    def next_layer(self) -> np.ndarray:
        seeds = self._far_sides(HIDDEN_CUT * self._jump) & (self._state[REMAINING] > SPARE_REACH)
        return self._advance(seeds, self._state[INVERSE_DEPTH], np.zeros_like(seeds))

    def _far_sides(self, jump: float) -> np.ndarray:
        """The pixels that have something nearer across a cut."""
        depth = self._state[INVERSE_DEPTH].reshape(self._shape)
        at_cut = find_cuts(depth, jump).beside() | (depth == self._sky)
        ahead = dilate(depth, 1)
        is_step = (ahead + DAMPING > (depth + DAMPING) * (1 + jump / 2)) | ((depth == self._sky) & (ahead > depth))
        return (at_cut & is_step & (depth > 0) & (depth < OUTSIDE)).ravel()

    def _advance(self, seeds: np.ndarray, occluders: np.ndarray, is_free: np.ndarray) -> np.ndarray:
        """Peels off a layer, ring by ring from its seeds, and writes it over the state."""
        depth, remaining = self._state[INVERSE_DEPTH], self._state[REMAINING]
        limit = np.minimum((depth + DAMPING) / (1 + LEAST_STEP * self._jump) - DAMPING, self._ceiling)
        front, reached, is_open = np.flatnonzero(seeds), seeds.copy(), ~seeds & (limit > 0)
        step = dilate(occluders.reshape(self._shape), 2).take(front) - depth[front]
        remaining[front] = np.minimum(remaining[front], self._parallax * np.maximum(step, 0) + SPARE_REACH)

        ticket = np.empty(len(seeds), np.int64)
        waiting, turn = front[:0], 0
        while len(front) or len(waiting):
            turn += 1
            ring, waiting = (front + self._offsets[:2]).ravel(), np.append(waiting, front + self._offsets[2:4])
            if turn % SIDEWAYS_SPEED == 0:
                ring, waiting = np.append(ring, waiting), waiting[:0]
            ring = ring[is_open[ring]]
            ticket[ring] = order = np.arange(len(ring))
            ring = ring[ticket[ring] == order]  # each pixel once
            front = self._inherit(ring, reached, limit[ring], is_free[ring])
            reached[front], is_open[front] = True, False
        return (depth * reached).reshape(self._shape)[1:-1, 1:-1].copy()

    def _inherit(self, ring: np.ndarray, reached: np.ndarray, limit: np.ndarray, is_free: np.ndarray) -> np.ndarray:
        """Gives the ring's pixels the mean state of the surface that has come the shortest way. Returns which."""
        neighbours = ring + self._offsets
        offers = self._state.take(neighbours, axis=1)  # (fields, neighbours, pixels)
        inverse_depth, slope_x, slope_y, travelled, remaining = offers
        is_land = inverse_depth > self._sky
        inverse_depth -= slope_x * STEPS[:, :1] + slope_y * STEPS[:, 1:]
        np.maximum(inverse_depth, self._land, out=inverse_depth, where=is_land)
        travelled += STEP_LENGTHS
        remaining -= STEP_LENGTHS
        fits = reached[neighbours] & (inverse_depth < limit) & ((remaining > 0) | is_free)

        winner = np.where(fits, travelled, np.inf).argmin(axis=0), np.arange(len(ring))
        chosen = inverse_depth[winner]
        agree = fits & (is_land == is_land[winner])
        agree &= np.abs(inverse_depth - chosen) < HIDDEN_CUT * self._jump * (chosen + DAMPING)
        weights = agree.astype(np.float32)
        offers *= weights
        values = offers.sum(axis=1) / np.maximum(weights.sum(axis=0), 1)
        values[INVERSE_DEPTH, ~is_land[winner]] = self._sky
        values[SLOPE_X : SLOPE_Y + 1] *= SLOPE_MEMORY
        values[TRAVELLED], values[REMAINING] = travelled[winner], remaining.max(axis=0)
        taken = fits[winner]
        self._state[:, ring[taken]] = values[:, taken]
        return ring[taken]


def _flat(grid: np.ndarray) -> np.ndarray:
    return np.pad(grid, 1).ravel()
