"""What lies behind each cut: its far side, carried along rows and columns as far as the next cut.

A camera that moves sideways or up uncovers just such runs, each as long as the step that begins it is deep.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import resize_linear, size_of

from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.cuts import damped_log, find_cuts
from unflat.geometry.surface.steps import is_step

COLUMN_WEIGHT = 0.03  # against a row's: floors, shelves and horizons go on sideways
SPARE_REACH = 4  # pixels
STREAK = 11  # pixels: what goes on behind a cut in a strip of under half this width gives way to its neighbours
OUTSIDE = 0.8  # of the inverse depth of a room's bounds
TAKEN = np.float32(1e4)  # the inverse depth of what is taken out, so that it has a cut all round


@dataclass(frozen=True)
class Continued:
    """Maps of the surface's size."""

    inverse_depth: np.ndarray  # the surface's own where nothing is behind it
    is_uncovered: np.ndarray  # bool: a move within the parallax would show it
    is_passed: np.ndarray  # bool: it is behind a thing's side, however far in


def continued(surface: Surface, parallax: float, taken: np.ndarray) -> Continued:
    """`parallax` is in pixels for each unit of inverse depth. What is `taken` out is uncovered wholly."""
    own, jump = surface.inverse_depth, surface.jump
    marked = np.where(taken, TAKEN, own)
    cuts = find_cuts(marked, jump)
    bounds = np.zeros_like(own) if surface.bounds is None else resize_linear(surface.bounds, size_of(own))
    total, weights = np.zeros((2, *own.shape), np.float32)
    is_uncovered, is_passed = taken.copy(), taken.copy()

    def is_behind(inverse_depth: np.ndarray) -> np.ndarray:
        return np.where(taken, ~is_step(inverse_depth, own, jump), is_step(own, inverse_depth, jump / 2))

    for turns, across in enumerate((cuts.vertical, cuts.horizontal) * 2):
        far, step, distance, far_bounds = _runs(marked, bounds, across, turns)
        is_in_reach = distance < parallax * step + SPARE_REACH
        is_row = turns % 2 == 0  # a column goes on past a thing's foot, far over the ground
        is_offered = (far > 0) & (step > 0) & is_behind(far) & (is_in_reach | taken | is_row)
        weight = is_offered * np.float32(1 if is_row else COLUMN_WEIGHT) / np.square(distance)
        total += weight * _in_room(far, far_bounds, bounds, own)
        weights += weight
        is_uncovered |= is_offered & is_in_reach
        is_passed |= is_offered & (far > surface.sky)

    behind = np.divide(total, weights, out=own.copy(), where=weights > 0)
    usual = _median(behind)
    is_streak = (is_step(behind, usual, jump) | is_step(usual, behind, jump)) & (weights > 0) & is_behind(usual)
    behind = np.where(is_streak & (weights < SPARE_REACH**-2), usual, behind)
    return Continued(np.maximum(behind, surface.sky) * (own > 0), is_uncovered, is_passed)


def _in_room(far: np.ndarray, far_bounds: np.ndarray, bounds: np.ndarray, own: np.ndarray) -> np.ndarray:
    """A far side ends on the room's planes, unless it is seen through a door or a window."""
    is_inside = far > OUTSIDE * far_bounds
    return np.maximum(far, np.minimum(bounds * is_inside * far / np.maximum(far, far_bounds).clip(1e-9), own))


def _runs(inverse_depth: np.ndarray, bounds: np.ndarray, cuts: np.ndarray, turns: int) -> list[np.ndarray]:
    """For each pixel, of the last cut on its left once turned: the far side, its step, distance and bounds."""
    begins, values = np.rot90(cuts, turns)[:, :-1].copy(), np.rot90(inverse_depth, turns).ravel()
    begins[:, 0] = True
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=begins.size)
    far = values[starts - 1] * (starts % begins.shape[1] > 0)
    distance = np.arange(1, begins.size + 1, dtype=np.float32) - starts.astype(np.float32).repeat(lengths)
    far_bounds = np.rot90(bounds, turns).flat[starts - 1]
    maps = far.repeat(lengths), (values[starts] - far).repeat(lengths), distance, far_bounds.repeat(lengths)
    return [np.ascontiguousarray(np.rot90(each.reshape(begins.shape), -turns)) for each in maps]


def _median(inverse_depth: np.ndarray) -> np.ndarray:
    """To within one of 256 levels, which is all that OpenCV's wide median takes."""
    levels = cv2.normalize(damped_log(inverse_depth), np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    means = np.bincount(levels.ravel(), inverse_depth.ravel()) / np.maximum(np.bincount(levels.ravel()), 1)
    return means.astype(np.float32).take(cv2.medianBlur(levels, STREAK))
