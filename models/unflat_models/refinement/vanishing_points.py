"""The lens and the axes of a built place, whose edges meet at right angles only through the right lens.

Both are fitted at once to the picture's line segments, as a Manhattan world (Coughlan and Yuille 1999). The estimate's
lens and up vector are the prior, so a picture without such lines keeps them.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from unflat_models.estimate import Estimate, half_width
from unflat_models.refinement.segments import find_segments

SHORTEST, MOST_SEGMENTS = 25, 200
END_SPREAD, LEAST_SPREAD = 0.0006, 0.002  # of a segment's end, in longer sides, and of its direction, in radians
LENS_SPREAD, UP_SPREAD = 0.12, 0.03  # of the estimate: in the logarithm of its width, and in radians
SQUARE_SHARE = 0.6  # of the segments, which are expected to run along an axis
INDEPENDENCE = 0.3  # what a segment counts for, since an edge breaks into several
HEADINGS = np.radians(np.arange(0, 90, 3))
STARTS = 2  # the best of them, from which a fit is made
SLACKS = (0.04, 0.03, 0.02, 0.012, 0.007, 0.004, 0.002, 0, 0)  # radians that a segment may also miss by, in each step
DAMPING = 30  # keeps a step short where the segments leave the turn open
LEAST_LEVEL_LENGTH, LEAST_LEVEL_SHARE = 0.15, 0.05  # of the longer side and of all segments, in a built place


@dataclass(frozen=True)
class Fit:
    axes: np.ndarray  # (3, 3): rows in camera axes, the upright one last
    widening: float  # the logarithm of the lens's width over the estimate's


class Lines:
    """A picture's segments, on a plane at distance 1 behind the estimate's lens."""

    def __init__(self, rgb: np.ndarray, estimate: Estimate) -> None:
        size, segments = np.array(rgb.shape[1::-1]), find_segments(rgb, SHORTEST)[-MOST_SEGMENTS:]
        ends = ((segments + 0.5) / size - estimate.principal_point) * size * (1, -1)
        along = ends[:, 1] - ends[:, 0]
        self._middles = ends.mean(axis=1) * 2 * half_width(estimate.fov_x_degrees) / size[0]
        self._across = along[:, ::-1] * (-1, 1) / np.linalg.norm(along, axis=1, keepdims=True)
        self._lengths = np.linalg.norm(along, axis=1) / size.max()
        self._spreads, self._up = np.hypot(END_SPREAD / self._lengths, LEAST_SPREAD), estimate.up

    def fit(self) -> Fit | None:
        """None if the place is not built. Stems and legs stand upright too, so only level lines show that."""
        rotations = level_rotations(self._up)
        scores = self._evidence(Fit(rotations, 0), SLACKS[0])
        peaks = np.flatnonzero((scores >= np.roll(scores, 1)) & (scores >= np.roll(scores, -1)))
        fits = (self._refined(Fit(rotations[peak], 0)) for peak in peaks[np.argsort(-scores[peaks])][:STARTS])
        best = max(fits, key=lambda fit: self._evidence(fit, 0) - np.square(self._prior_misses(fit)).sum() / 2)
        level_length = self._memberships(best, 0)[:2].sum(axis=0) @ self._lengths
        return best if level_length > max(LEAST_LEVEL_LENGTH, LEAST_LEVEL_SHARE * self._lengths.sum()) else None

    def _refined(self, fit: Fit) -> Fit:
        """Expectation-maximisation, with one Gauss-Newton step for each slack."""
        nudge = 1e-4
        for slack in SLACKS:
            weights = np.sqrt(INDEPENDENCE * self._memberships(fit, slack)) / np.hypot(self._spreads, slack)
            trials = [fit, *(_moved(fit, step) for step in nudge * np.eye(4))]
            misses = np.array([np.append(weights * self._misses(each), self._prior_misses(each)) for each in trials])
            jacobian = (misses[1:] - misses[0]) / nudge
            fit = _moved(fit, np.linalg.solve(jacobian @ jacobian.T + DAMPING * np.eye(4), -jacobian @ misses[0]))
        return fit

    def _misses(self, fit: Fit) -> np.ndarray:
        """(..., 3, n): the sine by which each segment misses each vanishing point."""
        towards = fit.axes[..., None, :2] + fit.axes[..., None, 2:] * self._middles * math.exp(fit.widening)
        return np.sum(towards * self._across, axis=-1) / (np.linalg.norm(towards, axis=-1) + 1e-9)

    def _prior_misses(self, fit: Fit) -> np.ndarray:
        up = self._up * (1, 1, math.exp(fit.widening))  # the horizon stays where it is in the picture
        return np.append((fit.axes[2] - up / np.linalg.norm(up)) / UP_SPREAD, fit.widening / LENS_SPREAD)

    def _odds(self, fit: Fit, slack: float) -> np.ndarray:
        """(..., 3, n): that a segment runs along an axis, and not any way at all."""
        spreads = np.hypot(self._spreads, slack)
        densities = np.exp(-0.5 * np.square(self._misses(fit) / spreads)) / (math.sqrt(math.tau) * spreads)
        return SQUARE_SHARE / 3 * densities / ((1 - SQUARE_SHARE) / math.pi)

    def _memberships(self, fit: Fit, slack: float) -> np.ndarray:
        odds = self._odds(fit, slack)
        return odds / (1 + odds.sum(axis=0))

    def _evidence(self, fit: Fit, slack: float) -> np.ndarray:
        return INDEPENDENCE * np.log1p(self._odds(fit, slack).sum(axis=-2)).sum(axis=-1)


def with_lens_from_lines(rgb: np.ndarray, estimate: Estimate) -> Estimate:
    if (fit := Lines(rgb, estimate).fit()) is None:
        return estimate
    width = math.exp(fit.widening) * half_width(estimate.fov_x_degrees)
    return estimate.through_lens(math.degrees(2 * math.atan(width)))


def with_axes(estimate: Estimate, rgb: np.ndarray) -> Estimate:
    """They point to the vanishing points, and so are square only if the estimate has the lens that fits them."""
    if (fit := Lines(rgb, estimate).fit()) is None:
        return estimate
    return replace(estimate, axes=fit.axes * (1, 1, math.exp(fit.widening)))


def level_rotations(up: np.ndarray) -> np.ndarray:
    """(HEADINGS, 3, 3): rows of axes, of which the last is up."""
    level = np.linalg.svd(up[None])[2][1:]  # two directions at right angles to it
    first = np.column_stack([np.cos(HEADINGS), np.sin(HEADINGS)]) @ level
    return np.stack([first, np.cross(up, first), np.broadcast_to(up, first.shape)], axis=1)


def _moved(fit: Fit, step: np.ndarray) -> Fit:
    """By a rotation vector and a widening."""
    return Fit(fit.axes @ cv2.Rodrigues(step[:3])[0].T, fit.widening + step[3])
