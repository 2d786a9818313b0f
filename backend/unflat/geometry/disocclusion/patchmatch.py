"""Finds each patch a source by PatchMatch (Barnes et al. 2009).

Searching and voting take turns from coarse to fine, as in Wexler et al. 2007.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import max_pool

from unflat.geometry.disocclusion.patches import BARRED, PATCH, Patches, Source, Target, sample, square_of_places

HOLE_STEPS = 5  # in the hole's radius, at the coarsest level
MOST_CANDIDATES = 24
FIRST_WEIGHT, GUESS_WEIGHT = 0.1, 0.3  # of a guessed sample, beside 1 for one that the picture shows
MOST_BIAS = 20  # levels of 255 by which a patch's mean colour is brought to that of its new place
BIAS_COST = 0.15  # the share of its square that still counts as a mismatch
ENERGY_COST = 0.2
BASE_COST = 2.0  # so that the factors below still tell between perfect matches
BARRED_COST = 20.0
BARRED_FACTOR = 10.0  # for a patch none of which may be used
FARTHER_FACTOR = 0.1  # for each jump
DISTANCE_FACTOR = (0.02, 0.06)  # for each patch width, across and down
SCALE_FACTOR = 1.0  # for a source twice as near on the same plane
CROWDING_FACTOR = 0.2  # for the log of the patches that share a source, which would be seen to repeat
COHERENCE = 0.9  # a neighbour's match is preferred, so that larger pieces are copied whole

FAIR_MISMATCH = 7.0  # levels of 255, beside the texture's own: a worse patch gives way to the guess
TEXTURE_MISMATCH = 1.2
FEWEST_SAMPLES = 6  # a match on fewer says nothing
LOUDEST_GRAIN = 24  # of energy beyond its new place's: a busier patch lends no grain
ENERGY_GAIN = 32  # energy is this times the root of the mean deviation
FEATHER, COARSE_FEATHER = 1.5, 0.5  # powers of the Hann window: the higher, the less patches blur each other
COARSE_CAUTION = 0.5  # the power of trust on the way: a finer level can still mend a poor match


@dataclass(frozen=True)
class Care:
    """How much work to spend on a hole."""

    ray_step: int  # pixels between those whose first guess is interpolated
    finest_step: int
    rounds: int  # of searching, at each level
    repeats: int  # of voting and searching again at the coarsest level, which settles the structure
    batch: int  # a small lattice tries several candidates at once, up to this many patches in all


def patchmatch(source: Source, target: Target, care: Care) -> "Matches":
    """The finest level's matches. The coarsest has patches that reach from the hole's middle to its edge."""
    rng, steps = np.random.default_rng(0), [care.finest_step]
    radius = np.abs(target.to_shown[::PATCH, ::PATCH]).max()
    while HOLE_STEPS * steps[0] < radius and 4 * PATCH * steps[0] < min(target.hole.shape):
        steps.insert(0, 2 * steps[0])
    matches = Matches(Patches(source, target, steps[0]), rng, care.batch)
    matches.search(_shrunk(target.colour, steps[0]), care.rounds + 1, FIRST_WEIGHT)
    for step in steps[:1] * care.repeats + steps[1:]:
        guess = _shrunk(target.colour, step)
        change = matches.vote(guess, step, COARSE_CAUTION, COARSE_FEATHER)
        change = cv2.copyTo(change, max_pool(~target.shown, step).view(np.uint8))
        if step != matches.patches.step:
            matches = Matches(Patches(source, target, step), rng, care.batch, matches)
        matches.search(cv2.add(guess, change, dtype=cv2.CV_8U), care.rounds, GUESS_WEIGHT)
    return matches


def _shrunk(colour: np.ndarray, step: int) -> np.ndarray:
    return np.ascontiguousarray(cv2.blur(colour, (step, step), anchor=(0, 0))[::step, ::step])


class Matches:
    """The nearest-neighbour field: an offset for each patch."""

    def __init__(
        self, patches: Patches, rng: np.random.Generator, batch: int, coarser: "Matches | None" = None
    ) -> None:
        self.patches, self._rng = patches, rng
        count = len(patches.centres)
        self._mismatch, self._bias = np.zeros(count, np.float32), np.zeros((3, count), np.float32)
        self._crowding = np.zeros(patches.lattice.shape, np.float32)
        self._candidates = int(np.clip(batch // count, 1, MOST_CANDIDATES))
        if coarser is None:  # start just past the hole's nearest edge
            length = np.linalg.norm(patches.to_shown, axis=1, keepdims=True)
            self._offsets = np.rint(patches.to_shown * (1 + 1.5 * patches.stride / np.maximum(length, 1)))
        else:
            self._offsets = coarser._field()[patches.rows // 2 + 1, patches.columns // 2 + 1]

    def search(self, guess: np.ndarray, rounds: int, guess_weight: float) -> None:
        """Random search and propagation, against uint8 RGB with a pixel for each step."""
        patches, every = self.patches, np.arange(len(self._offsets))
        chequerboard = np.indices((PATCH, PATCH)).sum(axis=0).ravel() % 2 == 0  # is enough to judge by
        places = square_of_places(PATCH, patches.step)[:, chequerboard]
        wanted, shown, hole = patches.own(guess, patches.step, places)
        weights, needs = _shares(shown + hole * np.float32(guess_weight)), _shares(shown + hole * np.float32(2))
        rgbd, best = patches.source.rgbd(patches.step), np.full(len(every), np.inf, np.float32)

        def consider(offsets: np.ndarray, factor: float = 1.0) -> None:
            cost, mismatch, bias = self._cost(*patches.copied(rgbd, offsets, places), offsets, wanted, weights, needs)
            winner = cost.argmin(axis=0)
            better = np.flatnonzero(factor * cost[winner, every] < best)
            chosen = winner[better], better
            best[better], self._mismatch[better] = factor * cost[chosen], mismatch[chosen]
            self._offsets[better], self._bias[:, better] = offsets[chosen], bias[:, chosen[0], chosen[1]]

        self._crowding = self._crowding_map()
        consider(self._offsets[None], COHERENCE)
        far = np.linalg.norm(patches.to_shown, axis=1, keepdims=True) + 4 * patches.stride
        for _ in range(rounds):
            consider(self._jittered(patches.to_shown, far / 2))
            consider(self._jittered(0, far * np.array([2, 0], np.float32)))  # floors and horizons go on sideways
            consider(self._neighbours(), COHERENCE)
            consider(self._jittered(self._offsets, 2 * patches.step), COHERENCE)
            consider(self._jittered(self._offsets, 0.6 * patches.step), COHERENCE)

    def vote(self, guess: np.ndarray, spacing: int, caution: float, feather: float) -> np.ndarray:
        """float32 (h, w, 3): what the matches, blended, add to `guess`: uint8 RGB with pixels `spacing` apart."""
        patches = self.patches
        side = 2 * patches.stride // spacing
        places = square_of_places(side, spacing)
        wanted, shown, hole = patches.own(guess, spacing, places)
        change, usable = patches.copied(patches.source.rgbd(spacing), self._offsets, places)
        change -= wanted
        change -= self._bias[..., None]
        change *= (usable & (shown | hole)) * np.outer(self._trust() ** caution, _window(side, feather))
        return cv2.merge([patches.overlap_added(each.reshape(-1, side, side), guess.shape) for each in change])

    def offset_field(self) -> np.ndarray:
        """(h, w, 2): for each pixel, the offset of the patch that it is most central in, or one off the picture."""
        patches, places = self.patches, square_of_places(self.patches.stride, 1)
        x, y = patches.warped(self._offsets, places)
        usable = sample(patches.source.codes, x, y, BARRED) <= patches.nearest_code(self._offsets)[:, None]
        usable &= (patches.at(patches.source.energy, self._offsets) < patches.energy + LOUDEST_GRAIN)[:, None]
        x -= patches.centres[:, :1] + places[0]
        y -= patches.centres[:, 1:] + places[1]
        x[~usable] = -patches.target.hole.shape[1]
        return cv2.merge([patches.tiled(x), patches.tiled(y)])

    def _field(self) -> np.ndarray:
        """The offsets on the lattice, padded by one."""
        field = np.zeros((*np.add(self.patches.lattice.shape, 2), 2), np.float32)
        field[self.patches.rows + 1, self.patches.columns + 1] = self._offsets
        return field

    def _crowding_map(self) -> np.ndarray:
        """float32, on the lattice: the log of how many patches have their source in each cell."""
        rows, columns = self.patches.lattice.shape
        cells = np.rint((self.patches.centres + self._offsets) / self.patches.stride).astype(int)
        flat = np.ravel_multi_index((cells[:, 1], cells[:, 0]), (rows, columns), mode="clip")
        return np.log(np.maximum(np.bincount(flat, minlength=rows * columns), 1), dtype=np.float32).reshape(
            rows, columns
        )

    def _neighbours(self) -> np.ndarray:
        down, right = np.array([(0, 2, 1, 1), (1, 1, 0, 2)])[..., None]
        return self._field()[self.patches.rows + down, self.patches.columns + right]

    def _jittered(self, offsets: np.ndarray | float, radius: np.ndarray | float) -> np.ndarray:
        noise = self._rng.standard_normal((self._candidates, *self._offsets.shape), np.float32)
        return np.rint(offsets + radius * noise, dtype=np.float32)

    def _cost(
        self,
        colours: np.ndarray,
        usable: np.ndarray,
        offsets: np.ndarray,
        wanted: np.ndarray,
        weights: np.ndarray,
        needs: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For offsets (k, n, 2): the cost (k, n), the RMS mismatch once the bias is out, and that bias (3, k, n)."""
        patches, usable = self.patches, usable.astype(np.float32)
        apart = np.subtract(colours, wanted[:, None], out=colours)
        weighted = apart * _shares(weights * usable)
        mean = np.einsum("cknm->ckn", weighted)
        bias = np.clip(mean, -MOST_BIAS, MOST_BIAS)
        variance = (np.einsum("cknm,cknm->kn", weighted, apart) - (bias * (2 * mean - bias)).sum(axis=0)) / 3
        variance = np.maximum(variance, 0)
        cost = BASE_COST + np.sqrt(variance + BIAS_COST * np.square(bias).mean(axis=0))
        cost += ENERGY_COST * np.abs(patches.at(patches.source.energy, offsets) - patches.energy)

        barred = 1 - np.einsum("knm,nm->kn", usable, needs)
        cost += BARRED_COST * barred
        factor = 1 + BARRED_FACTOR * barred
        farther = patches.depth - patches.slack - patches.at(patches.source.depth, offsets)
        factor += FARTHER_FACTOR * np.maximum(farther, 0)
        factor += np.abs(offsets) @ np.array(DISTANCE_FACTOR, np.float32) / (2 * patches.stride)
        factor += SCALE_FACTOR * np.abs(patches.perspective(offsets)[0] - 1)
        cells = (patches.centres + offsets) / patches.stride
        factor += CROWDING_FACTOR * sample(self._crowding, cells[..., 0], cells[..., 1])
        is_judged = np.einsum("knm,nm->kn", usable, np.sign(weights)) >= FEWEST_SAMPLES
        return cost * factor, np.where(is_judged, np.sqrt(variance), np.float32(1e4)), bias

    def _trust(self) -> np.ndarray:
        """0..1 for each match."""
        fair = FAIR_MISMATCH + TEXTURE_MISMATCH * np.square(self.patches.energy / ENERGY_GAIN)
        return 1 / (1 + np.square(np.square(self._mismatch / fair)))


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / np.maximum(np.einsum("...m->...", weights), 1e-6)[..., None]


def _window(side: int, power: float) -> np.ndarray:
    """float32 (side²,). Copies of it half a side apart add up to 1."""
    hann = np.sin((np.arange(side, dtype=np.float32) + 0.5) * (np.pi / side)) ** (2 * power)
    hann /= hann + np.roll(hann, side // 2)
    return np.outer(hann, hann).ravel()
