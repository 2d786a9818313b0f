"""Inpainting by PatchMatch (Barnes et al. 2009), on a lattice of half-overlapping patches, from coarse to fine.

The search runs on small feature maps. The patches that it finds are then cut from the sharp picture.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from unflat_models.imaging import nearest_fill, resize_linear, resize_nearest, scale_size, size_of

from unflat.geometry.disocclusion.first_guess import local_mean

PATCH = 8
STRIDE = PATCH // 2
MASKED_DEPTH = np.float32(20)  # so near that the depth cost bars it
GUESS_WEIGHT = 160  # out of 255, for a pixel that the photo does not show
NEARER_COST, FARTHER_COST = 2_000, 300  # per unit of log inverse depth by which a source strays from its target
DISTANCE_COST = 0.15  # per pixel between a patch and its source
FAIR_MISMATCH = 100  # a patch that fits worse gives way to its neighbours, and in the end to the smooth guess
FREE_MISMATCH = 1500  # more is allowed where patches have full freedom
FREE_TONE = 0.7  # how much of their own tone they keep there
GUESS_SHARE = 0.1  # the smooth guess's weight, beside 1 for patches that fit
TONE_WINDOW = 5  # in half-size pixels


@dataclass(frozen=True)
class Guide:
    """What the search compares, on one side: the sources or the hole."""

    features: np.ndarray  # uint8 (h, w, 4): colour and texture energy
    log_inverse_depth: np.ndarray  # float32 (h, w)

    def masked(self, mask: np.ndarray, factor: int) -> "Guide":
        size = scale_size(size_of(mask), 1 / factor)
        depth = np.where(mask, self.log_inverse_depth, MASKED_DEPTH)
        return Guide(resize_linear(self.features, size), resize_nearest(depth, size))


def patchmatch_inpaint(
    picture: np.ndarray,
    hole: np.ndarray,
    sources: np.ndarray,
    shown: Guide,
    guess: Guide,
    freedom: np.ndarray,
    jump: float,
    levels: int,
) -> np.ndarray:
    """uint8 RGB: the `hole`, painted with patches of `picture` from among its `sources` that lie as deep.

    The picture is a whole multiple of the masks' size, whose sides are multiples of STRIDE at all pyramid `levels`.
    The `guess` keeps its broad tones, except where `freedom` (h, w) nears 1: a wide smooth area is seen as a smear.
    """
    rng = np.random.default_rng(0)
    factors = [2**level for level in reversed(range(levels))]
    search, *finer = (_Search(shown.masked(sources, each), guess.masked(hole, each), jump, rng) for each in factors)
    search.start_nearby()
    search.improve(search.target.features, radii=(32, 16, 16, 8, 8, 4, 2))
    for following in finer:
        following.start_from(search)
        following.improve(search.vote(following.source.features, following.target.features, freedom), (24, 6, 2, 1))
        search = following
    inpainted = search.vote(cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA), guess.features, freedom)
    return cv2.cvtColor(_match_tone(inpainted, guess.masked(hole, 2), freedom), cv2.COLOR_RGBA2RGB)


def _match_tone(inpainted: np.ndarray, guess: Guide, freedom: np.ndarray) -> np.ndarray:
    size, mid_grey = size_of(guess.features), 128
    drift = guess.features.astype(np.float32) - resize_linear(inpainted, size)
    drift = local_mean(drift, (guess.log_inverse_depth < MASKED_DEPTH).astype(np.float32), (TONE_WINDOW,))
    drift *= 1 - FREE_TONE * resize_linear(freedom, size)[..., None]
    correction = cv2.resize(cv2.convertScaleAbs(np.maximum(drift + mid_grey, 0)), size_of(inpainted))
    return cv2.addWeighted(inpainted, 1, correction, 1, -mid_grey)


def _words(picture: np.ndarray) -> np.ndarray:
    """Four channels as one machine word, which is the fastest to gather."""
    return picture.view(np.uint32)[..., 0]


def _gather(grid: np.ndarray, corners: np.ndarray, side: int = PATCH) -> np.ndarray:
    """(n, side, side), from top left corners given as (2, n) rows and columns."""
    return sliding_window_view(grid, (side, side))[corners[0], corners[1]]


def _scatter(grid: np.ndarray, corners: np.ndarray, patches: np.ndarray) -> None:
    sliding_window_view(grid, patches.shape[1:], writeable=True)[corners[0], corners[1]] = patches


def _hann(length: int, phase: int, zoom: int) -> np.ndarray:
    """Along a row of patches that starts `phase` strides in: 1 at their middles, and 0 where they meet."""
    return np.sin((np.arange(length, dtype=np.float32) + 0.5 - phase * STRIDE * zoom) * (np.pi / (PATCH * zoom))) ** 2


class _Search:
    """The nearest-neighbour field at one level of the pyramid."""

    def __init__(self, source: Guide, target: Guide, jump: float, rng: np.random.Generator) -> None:
        self.source, self.target, self._rng = source, target, rng
        self._slack = 2 * jump
        self._last_corner = np.array(source.log_inverse_depth.shape)[:, None] - PATCH
        square = np.ones((PATCH, PATCH), np.uint8)
        self._nearest = cv2.dilate(source.log_inverse_depth, square, anchor=(0, 0))
        self._farthest = cv2.erode(source.log_inverse_depth, square, anchor=(0, 0))

        centres = target.log_inverse_depth[STRIDE:-1:STRIDE, STRIDE:-1:STRIDE]
        self._cells = np.array(np.nonzero(centres < MASKED_DEPTH))
        self._corners = self._cells * STRIDE
        self._depth = centres[centres < MASKED_DEPTH]
        self._offsets = np.zeros((2, centres.shape[0] + 2, centres.shape[1] + 2), np.int64)  # with a rim
        self._matches = self._corners.copy()
        self._mismatch = np.zeros(len(self._depth), np.float32)

        # A patch is matched on the pixels of its own surface: the photo's where it shows them, else the guess.
        hidden, middle = _gather(target.log_inverse_depth, self._corners), self._depth[:, None, None]
        self._own = np.abs(hidden - middle) < self._slack
        self._surface = np.where(self._own, hidden, middle)
        self._shown = np.abs(_gather(source.log_inverse_depth, self._corners) - self._surface) < jump / 2
        weights = np.maximum(self._shown * np.uint8(255), self._own * np.uint8(GUESS_WEIGHT))
        self._weights = np.repeat(weights.reshape(-1, PATCH * PATCH), 4, axis=1)
        self._total_weight = np.square(weights / np.float32(255)).sum(axis=(1, 2)) * 4

    def start_nearby(self) -> None:
        """Deep in a wide hole, no random step would reach a source."""
        places = np.moveaxis(np.indices(self._nearest.shape), 0, -1)
        nearest_whole = nearest_fill(places, self._nearest < MASKED_DEPTH)[tuple(self._corners)].T
        self._matches = np.clip(nearest_whole, 0, self._last_corner)

    def start_from(self, coarser: "_Search") -> None:
        rows, columns = np.minimum(self._cells // 2 + 1, np.array(coarser._offsets.shape[1:])[:, None] - 2)
        self._matches = np.clip(self._corners + 2 * coarser._offsets[:, rows, columns], 0, self._last_corner)

    def improve(self, features: np.ndarray, radii: tuple[int, ...]) -> None:
        """Random search within each radius, then propagation from the neighbours, against the hole's `features`."""
        if not len(self._depth):
            return
        shown, guessed = (_gather(_words(each), self._corners) for each in (self.source.features, features))
        wanted = np.where(self._shown, shown, guessed).reshape(len(shown), -1).view(np.uint8)
        best = np.full(len(wanted), np.inf)
        rows, columns = self._cells + 1

        def consider(candidates: np.ndarray) -> None:
            candidates = np.clip(candidates, 0, self._last_corner)
            patches = _gather(_words(self.source.features), candidates).reshape(len(wanted), -1).view(np.uint8)
            apart = cv2.multiply(cv2.absdiff(patches, wanted), self._weights, scale=1 / 255).astype(np.float32)
            mismatch = np.einsum("ij,ij->i", apart, apart) / self._total_weight
            cost = mismatch + self._placement_cost(candidates)
            better = cost < best
            best[better], self._mismatch[better] = cost[better], mismatch[better]
            self._matches[:, better] = candidates[:, better]
            self._offsets[:, rows, columns] = self._matches - self._corners

        for radius in (0, *radii):
            consider(self._matches + self._rng.integers(-radius, radius + 1, self._matches.shape))
        for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0)):
            consider(self._corners + self._offsets[:, rows + down, columns + right])

    def _placement_cost(self, candidates: np.ndarray) -> np.ndarray:
        nearer = np.maximum(self._nearest[tuple(candidates)] - self._depth - self._slack, 0)
        farther = np.maximum(self._depth - self._farthest[tuple(candidates)] - self._slack, 0)
        return NEARER_COST * nearer + FARTHER_COST * farther + DISTANCE_COST * np.hypot(*(candidates - self._corners))

    def vote(self, picture: np.ndarray, fallback: np.ndarray, freedom: np.ndarray) -> np.ndarray:
        """The matches, cut from `picture` at any multiple of the size and blended. `fallback` shows where none fits."""
        depth = self.source.log_inverse_depth
        zoom = picture.shape[1] // depth.shape[1]
        # Whatever patch was chosen, no pixel of a nearer thing gets into the fill.
        usable = self._own & (_gather(depth, self._matches) < self._surface + self._slack)
        free = resize_nearest(freedom, size_of(depth))[tuple(self._corners + STRIDE)]
        fair = FAIR_MISMATCH + free * FREE_MISMATCH
        whole = (usable.sum(axis=(1, 2)) / self._own.sum(axis=(1, 2))) ** 4  # a torn patch would show its edges
        weights = usable * (whole / (1 + np.square(self._mismatch / fair)))[:, None, None]
        result = resize_linear(fallback, size_of(picture))
        weight_so_far = np.full(picture.shape[:2], GUESS_SHARE, np.float32)
        tiles = np.zeros_like(picture)
        for row, column in ((0, 0), (0, 1), (1, 0), (1, 1)):  # four sets of patches, each without overlaps
            chosen = (self._cells[0] % 2 == row) & (self._cells[1] % 2 == column)
            coarse = np.zeros(depth.shape, np.float32)
            _scatter(coarse, self._corners[:, chosen], weights[chosen])
            patches = _gather(_words(picture), self._matches[:, chosen] * zoom, PATCH * zoom)
            _scatter(_words(tiles), self._corners[:, chosen] * zoom, patches)
            weight = resize_nearest(coarse, size_of(picture))
            weight *= _hann(len(weight), row, zoom)[:, None]
            weight *= _hann(weight.shape[1], column, zoom)
            result = cv2.blendLinear(result, tiles, weight_so_far, weight)
            weight_so_far += weight
        return result
