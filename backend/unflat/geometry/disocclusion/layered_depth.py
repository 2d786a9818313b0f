"""A layered depth image: each surface is continued behind its occluders and past the frame by a wavefront."""

from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode

from unflat.geometry.camera import gentler_slope
from unflat.geometry.surface.cuts import DISTANT, damped_log, find_cuts

# What a pixel hands on to its neighbours.
FIELDS = 10
INVERSE_DEPTH, SLOPE_X, SLOPE_Y, TRAVELLED = range(4)
ORIENTATION, FEATURES = slice(4, 6), slice(6, 10)

STEPS = np.array([(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)], np.float32)  # x, y
STEP_LENGTHS = np.hypot(*STEPS.T)[:, None]
STEP_ORIENTATIONS = np.array([(1, 0)] * 2 + [(-1, 0)] * 2 + [(0, 1), (0, -1), (0, -1), (0, 1)], np.float32)

SLOPE_MEMORY = 0.985  # per pixel: a slope is trusted less the farther it is carried
ANISOTROPY = 3.0
SIDEWAYS_SPEED = 3  # floors, shelves and horizons go on sideways, so that direction is given a start
SPARE_REACH = 3  # pixels
OUTSIDE = 1e4  # the inverse depth of the frame, which hides all that lies past it


@dataclass(frozen=True)
class HiddenLayer:
    inverse_depth: np.ndarray  # float32 (h, w), 0 where the layer has nothing
    features: np.ndarray  # float32 (h, w, 4): a first guess at colour and texture energy
    orientation: np.ndarray  # float32 (h, w, 2)
    travelled: np.ndarray  # float32 (h, w), pixels from where the photo shows the surface


@dataclass(frozen=True)
class VisibleLayer:
    """What the photo shows, on a coarse grid with a margin round the frame."""

    nearest: np.ndarray  # float32 (h, w): each pixel's greatest inverse depth; OUTSIDE, or 0 if transparent
    farthest: np.ndarray  # the least
    features: np.ndarray  # uint8 (h, w, 4): colour and texture energy
    pure: np.ndarray  # bool (h, w): the pixels that surely have their own surface's colour
    under_rim: np.ndarray  # bool (h, w): the pixels that the first hidden layer must show in the surface's place


def hidden_layers(
    visible: VisibleLayer, parallax: np.ndarray, jump: float, count: int, sky: float, land: float
) -> list[HiddenLayer]:
    """Each layer lies behind the cuts of those before it, and overlaps what it continues by a pixel.

    `parallax` (h, w) is how many pixels a surface must go on for each unit of inverse depth before it. `sky` is the
    sky's inverse depth, and `land` the least of anything else.
    """
    state = np.zeros((visible.nearest.shape[0] + 2, visible.nearest.shape[1] + 2, FIELDS), np.float32)
    shown = state[1:-1, 1:-1]  # the wavefront stops at the empty rim
    shown[..., INVERSE_DEPTH], shown[..., FEATURES] = visible.nearest, visible.features
    shown[..., ORIENTATION] = _orientation(visible, jump)
    for field, axis in ((SLOPE_X, 1), (SLOPE_Y, 0)):
        shown[..., field] = _steady_slope(visible.nearest, axis) * (visible.nearest > sky)
    wavefront = _Wavefront(visible, parallax, jump, sky, land)
    layers = []
    for index in range(count):
        reached = wavefront.advance(state, np.pad(visible.under_rim & (index == 0), 1))[1:-1, 1:-1]
        if not reached.any():
            break
        features, orientation, travelled = (shown[..., field].copy() for field in (FEATURES, ORIENTATION, TRAVELLED))
        layers.append(HiddenLayer(shown[..., INVERSE_DEPTH] * reached, features, orientation, travelled))
    return layers


def _steady_slope(inverse_depth: np.ndarray, axis: int) -> np.ndarray:
    """The slope where it is the same all around, as on a floor or a wall, and 0 where it is not."""
    slope = cv2.medianBlur(gentler_slope(inverse_depth, axis), 5)
    mean, mean_square = cv2.blur(slope, (9, 9)), cv2.blur(slope * slope, (9, 9))
    return slope * np.minimum(mean * mean / (np.abs(mean_square) + 1e-12), 1) ** 2


def _orientation(visible: VisibleLayer, jump: float) -> np.ndarray:
    """The structure tensor's line direction, at twice its angle so that opposites agree; as long as it is coherent."""
    depth = damped_log(visible.nearest)
    within_surface = dilate(depth, 1) - erode(depth, 1) < jump  # an outline is no line of the surface behind it
    grey = cv2.cvtColor(visible.features, cv2.COLOR_RGBA2GRAY)
    x, y = (cv2.Sobel(grey, cv2.CV_32F, *order) * within_surface for order in ((1, 0), (0, 1)))
    xx, yy, xy = (cv2.blur(product, (7, 7)) for product in (x * x, y * y, x * y))
    noise = 100
    return np.stack([yy - xx, -2 * xy], axis=-1) / (xx + yy + noise)[..., None]


class _Wavefront:
    def __init__(self, visible: VisibleLayer, parallax: np.ndarray, jump: float, sky: float, land: float) -> None:
        self._jump, self._sky, self._land = jump, sky, land
        self._visible, self._parallax = np.pad(visible.nearest, 1).ravel(), np.pad(parallax, 1).ravel()
        # Part of a coarse pixel may show something far, and nothing hidden may come before that.
        self._ceiling = np.pad(visible.farthest * np.float32(1 + jump), 1).ravel()
        self._offsets = (STEPS[:, :1] + STEPS[:, 1:] * (visible.nearest.shape[1] + 2)).astype(np.int64)

    def advance(self, state: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Writes the next layer over `state`, ring by ring from the far side of each cut. Returns where it did."""
        inverse_depth, cells = state[..., INVERSE_DEPTH].copy(), state.reshape(-1, FIELDS)
        limit = np.minimum((inverse_depth.ravel() + DISTANT) / (1 + self._jump / 4) - DISTANT, self._ceiling)
        front = np.union1d(self._seeds(inverse_depth, cells[:, TRAVELLED], limit), np.flatnonzero(given))
        reached = np.zeros(len(cells), bool)
        reached[front] = True
        closed = reached | (limit <= 0)
        ticket = np.empty(len(cells), np.int64)
        waiting, turn = front[:0], 0
        while len(front) or len(waiting):
            turn += 1
            ring, waiting = (front + self._offsets[:2]).ravel(), np.append(waiting, front + self._offsets[2:4])
            if turn % SIDEWAYS_SPEED == 0:
                ring, waiting = np.append(ring, waiting), waiting[:0]
            ring = ring[~closed[ring]]
            ticket[ring] = np.arange(len(ring))
            ring = ring[ticket[ring] == np.arange(len(ring))]  # each pixel once
            front, values = self._inherit(ring, cells, reached, limit[ring])
            cells[front], reached[front], closed[front] = values, True, True
        return reached.reshape(inverse_depth.shape)

    def _seeds(self, inverse_depth: np.ndarray, travelled: np.ndarray, limit: np.ndarray) -> np.ndarray:
        """The pixels on the far side of a cut whose surface still has to go on."""
        at_cut = find_cuts(inverse_depth, self._jump).beside() | (inverse_depth == self._sky)
        pixels = np.flatnonzero(at_cut & (inverse_depth > 0) & (inverse_depth < OUTSIDE))
        own, others = inverse_depth.ravel()[pixels], pixels + self._offsets[:4]
        is_step = damped_log(inverse_depth.ravel()[others]) - damped_log(own) > self._jump / 2
        is_step |= (own == self._sky) & (inverse_depth.ravel()[others] > own)
        goes_on = (own < limit[others]) & (travelled[pixels] + SPARE_REACH < self._reach(others, own))
        return pixels[(is_step & goes_on).any(axis=0)]

    def _reach(self, pixels: np.ndarray, inverse_depth: np.ndarray) -> np.ndarray:
        return self._parallax[pixels] * (self._visible[pixels] - inverse_depth) + SPARE_REACH

    def _inherit(
        self, ring: np.ndarray, cells: np.ndarray, reached: np.ndarray, limit: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The pixels of the ring that a surface reaches, and their state: a mean of that surface's neighbours."""
        neighbours = ring + self._offsets
        offers = cells.take(neighbours, axis=0)  # (neighbours, pixels, FIELDS)
        along_x, along_y = offers[..., SLOPE_X] * STEPS[:, :1], offers[..., SLOPE_Y] * STEPS[:, 1:]
        inverse_depth = offers[..., INVERSE_DEPTH] - along_x - along_y
        is_land = offers[..., INVERSE_DEPTH] > self._sky
        inverse_depth = np.where(is_land, np.maximum(inverse_depth, self._land), self._sky)
        travelled = offers[..., TRAVELLED] + STEP_LENGTHS
        fits = reached[neighbours] & (inverse_depth < limit) & (travelled < self._reach(ring, inverse_depth))

        winner = np.where(fits, travelled, np.inf).argmin(axis=0), np.arange(len(ring))  # the shortest way
        chosen = inverse_depth[winner]
        agree = fits & (is_land == is_land[winner])
        agree &= np.abs(inverse_depth - chosen) < 2 * self._jump * (chosen + DISTANT)
        # A neighbour counts for more where its lines point this way, and so they go on (coherence transport).
        cosine, sine = np.moveaxis(offers[..., ORIENTATION], -1, 0)
        alignment = cosine * STEP_ORIENTATIONS[:, :1] + sine * STEP_ORIENTATIONS[:, 1:]
        weights = agree * np.exp(ANISOTROPY * alignment)
        weights /= np.maximum(weights.sum(axis=0), 1e-20)
        values = np.einsum("np,npc->pc", weights, offers)
        mean = (inverse_depth * agree).sum(axis=0) / np.maximum(agree.sum(axis=0), 1)
        values[:, INVERSE_DEPTH] = np.where(is_land[winner], mean, self._sky)
        values[:, SLOPE_X : SLOPE_Y + 1] *= SLOPE_MEMORY
        values[:, TRAVELLED] = travelled[winner]
        return ring[fits[winner]], values[fits[winner]]
