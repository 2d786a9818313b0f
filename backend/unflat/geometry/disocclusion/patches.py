"""Paints a hidden surface with patches of what the photo shows of that same surface.

A PatchMatch search on a lattice of half-overlapping patches, from coarse to fine. It runs on a small picture; the
patches that it finds are then cut from a sharp one. All pictures here are uint8 (h, w, 4), a pixel to a machine word.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from unflat_models.imaging import nearest_fill, resize_linear, resize_nearest, scale_size, size_of

from unflat.geometry.disocclusion.doubt import local_mean

PATCH = 8
STRIDE = PATCH // 2
UNUSABLE = 20.0  # the level of a pixel that belongs to no surface

GUESS_WEIGHT = 160  # out of 255, for a pixel that the photo does not show
NEARER_COST, FARTHER_COST = 2_000, 300  # per unit of level by which a source strays from the patch's surface
DISTANCE_COST = 0.15  # per pixel between a patch and its source
FAIR_MISMATCH = 100  # a patch that fits worse gives way to its neighbours, and in the end to the smooth guess
FREE_MISMATCH = 1500  # more is allowed where patches have full freedom
FREE_TONE = 0.7  # how much of their own tone they keep there
GUESS_SHARE = 0.1  # the smooth guess's weight, beside 1 for patches that fit
TONE_WINDOW = 5  # in half-size pixels


@dataclass(frozen=True)
class Canvas:
    """Its sides are multiples of STRIDE at every size that is searched."""

    looks: np.ndarray  # uint8 (h, w, 4): colour and busyness
    level: np.ndarray  # float32 (h, w)

    def shrunk(self, factor: int) -> "Canvas":
        size = scale_size(size_of(self.level), 1 / factor)
        return Canvas(resize_linear(self.looks, size), resize_nearest(self.level, size))


def painted(
    photo: Canvas, guess: Canvas, sharp: np.ndarray, freedom: np.ndarray, jump: float, sizes: int
) -> np.ndarray:
    """The hidden surface in the manner of `sharp`, which is the photo's canvas at a whole multiple of its size.

    `guess` has the hidden surface's level and a smooth first idea of its looks, whose broad tones are kept. Where
    `freedom` (h, w) nears 1, patches overrule that idea: a wide smooth area would be seen as a smear.
    """
    random = np.random.default_rng(0)
    search = _Search(photo.shrunk(2 ** (sizes - 1)), guess.shrunk(2 ** (sizes - 1)), jump, random)
    search.start_nearby()
    search.improve(search.guess.looks, radii=(32, 16, 16, 8, 8, 4, 2))
    for power in reversed(range(sizes - 1)):
        coarser, search = search, _Search(photo.shrunk(2**power), guess.shrunk(2**power), jump, random)
        search.start_from(coarser)
        search.improve(coarser.pasted(search.photo.looks, search.guess.looks, freedom), radii=(24, 6, 2, 1))
    picture = search.pasted(sharp, guess.looks, freedom)

    half = guess.shrunk(2)
    drift = half.looks.astype(np.float32) - resize_linear(picture, size_of(half.level))
    drift = local_mean(drift, (half.level < UNUSABLE).astype(np.float32), (TONE_WINDOW,))
    drift *= 1 - FREE_TONE * resize_linear(freedom, size_of(half.level))[..., None]
    mid_grey = 128
    correction = cv2.resize(cv2.convertScaleAbs(np.maximum(drift + mid_grey, 0)), size_of(picture))
    return cv2.addWeighted(picture, 1, correction, 1, -mid_grey)


def _words(picture: np.ndarray) -> np.ndarray:
    return picture.view(np.uint32)[..., 0]


def _cut(grid: np.ndarray, corners: np.ndarray, side: int = PATCH) -> np.ndarray:
    """(n, side, side), from top left corners given as (2, n) rows and columns."""
    return sliding_window_view(grid, (side, side))[corners[0], corners[1]]


def _put(grid: np.ndarray, corners: np.ndarray, patches: np.ndarray) -> None:
    sliding_window_view(grid, patches.shape[1:], writeable=True)[corners[0], corners[1]] = patches


def _fading(length: int, phase: int, zoom: int) -> np.ndarray:
    """Along a row of patches that starts `phase` strides in: 1 at their middles, and 0 where they meet."""
    return np.sin((np.arange(length, dtype=np.float32) + 0.5 - phase * STRIDE * zoom) * (np.pi / (PATCH * zoom))) ** 2


class _Search:
    def __init__(self, photo: Canvas, guess: Canvas, jump: float, random: np.random.Generator) -> None:
        self.photo, self.guess, self._random = photo, guess, random
        self._slack = 2 * jump
        self._last_corner = np.array(photo.level.shape)[:, None] - PATCH
        square = np.ones((PATCH, PATCH), np.uint8)
        self._nearest = cv2.dilate(photo.level, square, anchor=(0, 0))
        self._farthest = cv2.erode(photo.level, square, anchor=(0, 0))

        centres = guess.level[STRIDE:-1:STRIDE, STRIDE:-1:STRIDE]
        self._cells = np.array(np.nonzero(centres < UNUSABLE))
        self._corners = self._cells * STRIDE
        self._level = centres[centres < UNUSABLE]
        self._offsets = np.zeros((2, centres.shape[0] + 2, centres.shape[1] + 2), np.int64)  # with a rim
        self._source = self._corners.copy()
        self._mismatch = np.zeros(len(self._level), np.float32)

        # A patch is matched on the pixels of its own surface: the photo's where it shows them, else the guess.
        hidden, middle = _cut(guess.level, self._corners), self._level[:, None, None]
        self._own = np.abs(hidden - middle) < self._slack
        self._surface = np.where(self._own, hidden, middle)
        self._shown = np.abs(_cut(photo.level, self._corners) - self._surface) < jump / 2
        weights = np.maximum(self._shown * np.uint8(255), self._own * np.uint8(GUESS_WEIGHT))
        self._weights = np.repeat(weights.reshape(-1, PATCH * PATCH), 4, axis=1)
        self._total_weight = np.square(weights / np.float32(255)).sum(axis=(1, 2)) * 4

    def start_nearby(self) -> None:
        """Deep in a wide gap, no random step would reach the photo."""
        places = np.moveaxis(np.indices(self._nearest.shape), 0, -1)
        nearest_whole = nearest_fill(places, self._nearest < UNUSABLE)[tuple(self._corners)].T
        self._source = np.clip(nearest_whole, 0, self._last_corner)

    def start_from(self, coarser: "_Search") -> None:
        rows, columns = np.minimum(self._cells // 2 + 1, np.array(coarser._offsets.shape[1:])[:, None] - 2)
        self._source = np.clip(self._corners + 2 * coarser._offsets[:, rows, columns], 0, self._last_corner)

    def improve(self, looks: np.ndarray, radii: tuple[int, ...]) -> None:
        """Tries a random source within each radius, then the neighbours' sources, against the present looks."""
        if not len(self._level):
            return
        shown, guessed = (_cut(_words(picture), self._corners) for picture in (self.photo.looks, looks))
        target = np.where(self._shown, shown, guessed).reshape(len(shown), -1).view(np.uint8)
        best = np.full(len(target), np.inf)

        def consider(source: np.ndarray) -> None:
            source = np.clip(source, 0, self._last_corner)
            patches = _cut(_words(self.photo.looks), source).reshape(len(target), -1).view(np.uint8)
            apart = cv2.multiply(cv2.absdiff(patches, target), self._weights, scale=1 / 255).astype(np.float32)
            mismatch = np.einsum("ij,ij->i", apart, apart) / self._total_weight
            cost = mismatch + self._foreignness(source)
            better = cost < best
            best[better], self._mismatch[better], self._source[:, better] = (
                cost[better],
                mismatch[better],
                source[:, better],
            )
            self._offsets[:, rows, columns] = self._source - self._corners

        rows, columns = self._cells + 1
        for radius in (0, *radii):
            consider(self._source + self._random.integers(-radius, radius + 1, self._source.shape))
        for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0)):
            consider(self._corners + self._offsets[:, rows + down, columns + right])

    def _foreignness(self, source: np.ndarray) -> np.ndarray:
        nearer = np.maximum(self._nearest[source[0], source[1]] - self._level - self._slack, 0)
        farther = np.maximum(self._level - self._farthest[source[0], source[1]] - self._slack, 0)
        return NEARER_COST * nearer + FARTHER_COST * farther + DISTANCE_COST * np.hypot(*(source - self._corners))

    def pasted(self, picture: np.ndarray, fallback: np.ndarray, freedom: np.ndarray) -> np.ndarray:
        """The patches, cut from `picture` at any multiple of the size and blended. `fallback` shows where none fits."""
        zoom = picture.shape[1] // self.photo.level.shape[1]
        # Whatever patch was chosen, no pixel of a nearer thing gets into the fill.
        usable = self._own & (_cut(self.photo.level, self._source) < self._surface + self._slack)
        free = resize_nearest(freedom, size_of(self.photo.level))[tuple(self._corners + STRIDE)]
        fair = FAIR_MISMATCH + free * FREE_MISMATCH
        whole = (usable.sum(axis=(1, 2)) / self._own.sum(axis=(1, 2))) ** 4  # a torn patch would show its edges
        weights = usable * (whole / (1 + np.square(self._mismatch / fair)))[:, None, None]
        result = resize_linear(fallback, size_of(picture))
        weight_so_far = np.full(picture.shape[:2], GUESS_SHARE, np.float32)
        sheet = np.zeros_like(picture)
        for row, column in ((0, 0), (0, 1), (1, 0), (1, 1)):  # four sets of patches, each without overlaps
            chosen = (self._cells[0] % 2 == row) & (self._cells[1] % 2 == column)
            coarse = np.zeros(self.photo.level.shape, np.float32)
            _put(coarse, self._corners[:, chosen], weights[chosen])
            patches = _cut(_words(picture), self._source[:, chosen] * zoom, PATCH * zoom)
            _put(_words(sheet), self._corners[:, chosen] * zoom, patches)
            weight = resize_nearest(coarse, size_of(picture))
            weight *= _fading(len(weight), row, zoom)[:, None]
            weight *= _fading(weight.shape[1], column, zoom)
            result = cv2.blendLinear(result, sheet, weight_so_far, weight)
            weight_so_far += weight
        return result
