"""The one solve for depth: it keeps every slope, closes each step that is not a cut, and meets its targets.

The least-squares problem is split into rows and columns, each of which is tridiagonal, as in the fast global smoother
(Min et al. 2014). A change spreads along a surface and stops at a cut, so a small piece follows a large one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from unflat.geometry.surface.cuts import Cuts

SPREADS = (0.02, 0.012, 0.004)  # of the longer side: how far a change goes, in each round


@dataclass(frozen=True)
class Problem:
    """Maps are (h, w)."""

    cuts: Cuts
    trust: np.ndarray  # float32: how hard each pixel is to move, about 1
    is_thin: np.ndarray  # bool: where the slope is only an estimate's wavering
    long_side: float  # pixels


Targets = tuple[np.ndarray, np.ndarray]  # float32 inverse depths, and the trust in each


def solved(
    inverse_depth: np.ndarray, problem: Problem, targets_for: Callable[[np.ndarray], Targets] | None
) -> np.ndarray:
    """The targets are found once the first round has settled which surface is which."""
    maps = (inverse_depth, problem.trust, problem.is_thin)
    rows, columns = _Columns(*_turned(*maps, problem.cuts.vertical)), _Columns(*maps, problem.cuts.horizontal)
    for number, spread in enumerate(SPREADS):
        if number == 1 and targets_for:
            columns.targets = targets_for(inverse_depth)
            rows.targets = _turned(*columns.targets)
        for each in (rows, columns):
            inverse_depth = each.solved(cv2.transpose(inverse_depth), (spread * problem.long_side) ** 2)
    return inverse_depth.clip(maps[0].min(), maps[0].max())


def _turned(*maps: np.ndarray) -> tuple[Any, ...]:
    return tuple(cv2.transpose(each.view(np.uint8) if each.dtype == bool else each).view(each.dtype) for each in maps)


class _Columns:
    def __init__(self, inverse_depth: np.ndarray, trust: np.ndarray, is_thin: np.ndarray, cuts: np.ndarray) -> None:
        self.targets: Targets | None = None
        self._trust, self._is_linked = trust, ~cuts
        self._is_linked[[0, -1]] = False
        steps = _differences(inverse_depth)
        before, own, after = steps[:-2], steps[1:-1], steps[2:]
        self._slopes = np.zeros_like(steps)
        self._slopes[1:-1] = np.clip(own, np.minimum(before, after), np.maximum(before, after))  # the median of three
        self._slopes[1:-1] *= ~(is_thin[1:] | is_thin[:-1])

    def solved(self, inverse_depth: np.ndarray, stiffness: float) -> np.ndarray:
        links = self._is_linked * np.float32(stiffness)
        forces = np.diff((_differences(inverse_depth) - self._slopes) * links, axis=0)
        diagonal = self._trust + links[:-1] + links[1:]
        if self.targets is not None:
            target, trust = self.targets
            forces += trust * (target - inverse_depth)
            diagonal += trust
        return inverse_depth + _thomas(diagonal, links[1:-1], forces)


def _differences(values: np.ndarray) -> np.ndarray:
    """(h + 1, w): down to each row from the one above, and 0 past the ends."""
    differences = np.zeros((len(values) + 1, values.shape[1]), values.dtype)
    np.subtract(values[1:], values[:-1], out=differences[1:-1])
    return differences


def _thomas(diagonal: np.ndarray, links: np.ndarray, forces: np.ndarray) -> np.ndarray:
    """Solves every column's symmetric tridiagonal system at once, in place. `links` is minus the off-diagonal."""
    ratios = np.empty_like(links)
    for row, link in enumerate(links):
        ratio = np.divide(link, diagonal[row], out=ratios[row])
        diagonal[row + 1] -= ratio * link
        forces[row + 1] += ratio * forces[row]
    forces /= diagonal
    for row in reversed(range(len(links))):
        forces[row] += ratios[row] * forces[row + 1]
    return forces
