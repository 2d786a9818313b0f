"""Where the floor, the ceiling and the walls are. Each is a plane that much lies on, and next to nothing behind.

Planes are tried at distances that are even in the logarithm. The walls are the best path through the bearings from left
to right, by the Viterbi algorithm: it goes along a wall, turns a corner, or jumps to one that is farther or nearer.
"""

import math
from dataclasses import dataclass
from itertools import groupby

import cv2
import numpy as np

from unflat.geometry.rooms.survey import Survey, agreement, dot

STEP, STEPS = 0.02, 256  # in log distance, and how many, with the scene's median in the middle
THICKNESS = 0.06  # in log distance: how far an estimated plane wavers
BEHIND = 0.16  # the same, from which on a point is behind it
FACING = 0.3  # the sine by which a normal may miss a plane's
FURNITURE_DEPTH, FURNITURE_GAIN = 0.15, 0.25  # things stand along walls: how far before one, and what that counts
BEHIND_COST = 2.5  # of a pixel behind a plane, where one on it gains 1
LOW_WEIGHT = 0.45  # of a pixel below the camera, where most furniture is
LEAST_LEVEL_SHARE = 0.004  # of the picture, for a floor or a ceiling to be seen
BEARINGS, MEAN_SHIFTS = 96, 3
# Shares of the picture: for a room's corner, a corner that juts out, a jump, and walls all the way across.
CORNER_COST, JUTTING_COST, JUMP_COST, WALL_COST = 0.003, 0.03, 0.06, 0.005
LEAST_SLANT = 0.03  # the cosine between a bearing and the way to a wall
OUTWARDS = np.array([(0, 1, 0), (1, 0, 0), (0, -1, 0), (-1, 0, 0)], float)  # clockwise from ahead
OPEN = 4 * STEPS  # the path's state where there is no wall


@dataclass(frozen=True)
class Wall:
    outwards: np.ndarray  # (3,), along an axis
    distance: float
    bearings: tuple[float, float]  # radians clockwise from Y, between which it is seen
    is_cut_off: tuple[bool, bool]  # whether the picture's edge ends it there
    top: float  # the height above the camera up to which it is seen

    @property
    def axis(self) -> int:
        return int(self.outwards[1] != 0)

    def met_at(self, bearing: float) -> np.ndarray:
        """(2,) in the plan."""
        direction = np.array([math.sin(bearing), math.cos(bearing)]).round(12)  # or a ring would not close
        place = direction * self.distance / max(direction @ self.outwards[:2], LEAST_SLANT)
        place[self.axis] = self.distance * self.outwards[self.axis]
        return place


def find_level(survey: Survey, side: int) -> float | None:
    """How far above (1) or below (-1) the camera a ceiling or a floor is, if one is seen."""
    outwards, columns = np.array([0, 0, side], np.float32), np.zeros(len(survey.rays), int)
    evidence = _Evidence(survey, np.ones(len(columns)), columns)
    scores = evidence.scores(outwards, furniture_gain=0)[0]
    return evidence.refined(outwards, int(scores.argmax()))[0] if scores.max() > LEAST_LEVEL_SHARE else None


def find_walls(survey: Survey, is_ring: bool) -> list[Wall]:
    bearings = np.arctan2(survey.rays[:, 0], survey.rays[:, 1])
    left, right = (-math.pi, math.pi) if is_ring else (bearings.min(), bearings.max())
    edges = np.linspace(left, right, BEARINGS + 1)
    columns = np.searchsorted(edges[1:-1], bearings)
    evidence = _Evidence(survey, np.where(survey.rays[:, 2] < 0, LOW_WEIGHT, 1), columns)
    scores = np.stack([evidence.scores(outwards, FURNITURE_GAIN, BEARINGS) for outwards in OUTWARDS], axis=1)
    slants = np.cos((edges[:-1, None] + edges[1:, None]) / 2 - np.arange(4) * math.pi / 2)
    scores = np.where(slants[..., None] > LEAST_SLANT, scores - WALL_COST / BEARINGS, -np.inf)
    if is_ring:  # the middle of three turns ends as it begins
        path = _best_path(np.tile(scores, (3, 1, 1)), np.tile(slants, (3, 1)))[BEARINGS:-BEARINGS]
    else:
        path = _best_path(scores, slants)
    walls: list[Wall] = []
    for state, run in groupby(range(BEARINGS), path.__getitem__):
        if state != OPEN:
            seen, outwards = list(run), OUTWARDS[state // STEPS]
            is_in_line = np.abs(path - state) <= BEHIND / STEP / 2  # as to either side of a pillar
            distance, top = evidence.refined(outwards, round(path[is_in_line].mean()) % STEPS, is_in_line[columns])
            earlier = (wall.distance for wall in walls if wall.outwards @ outwards > 0)
            distance = next((each for each in earlier if abs(math.log(each / distance)) < THICKNESS), distance)
            is_cut_off = seen[0] == 0, seen[-1] == BEARINGS - 1
            walls.append(Wall(outwards, distance, (edges[seen[0]], edges[seen[-1] + 1]), is_cut_off, top))
    return walls


class _Evidence:
    def __init__(self, survey: Survey, weights: np.ndarray, columns: np.ndarray) -> None:
        self._points, self._normals, self._columns = survey.points, survey.normals, columns
        self._weights = weights / survey.is_land.size
        self._nearest = math.exp(-STEP * STEPS / 2) / float(np.median(survey.inverse_depth))

    def scores(self, outwards: np.ndarray, furniture_gain: float, columns: int = 1) -> np.ndarray:
        """(columns, STEPS): what a plane at each distance gains in each column."""
        steps, facing = self._seen_towards(outwards)
        cells = self._columns * STEPS + np.rint(steps).astype(int)
        on, anywhere = (
            np.bincount(cells, weights, columns * STEPS).reshape(columns, STEPS)
            for weights in (self._weights * facing, self._weights)
        )
        beyond = STEP * np.arange(-STEPS // 8, STEPS // 8 + 1)[None]
        gain = agreement(beyond, THICKNESS) + furniture_gain * agreement(beyond + FURNITURE_DEPTH, FURNITURE_DEPTH)
        behind = anywhere.sum(axis=1, keepdims=True) - anywhere.cumsum(axis=1)
        behind = behind[:, np.minimum(np.arange(STEPS) + round(BEHIND / STEP), STEPS - 1)]
        return cv2.filter2D(on, -1, gain, borderType=cv2.BORDER_CONSTANT) - BEHIND_COST * behind

    def refined(self, outwards: np.ndarray, step: float, where: np.ndarray | bool = True) -> tuple[float, float]:
        """A plane's distance from the points on it, and the height of the highest of them."""
        steps, facing = self._seen_towards(outwards)
        for _ in range(MEAN_SHIFTS):
            weights = agreement(STEP * (steps - step), THICKNESS) * facing * where
            step += np.sum(weights * (steps - step)) / (weights.sum() + 1)
        return self._nearest * math.exp(STEP * step), float(self._points[weights > 0.5, 2].max(initial=0))

    def _seen_towards(self, outwards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's distance that way, in steps, and how nearly it faces back."""
        steps = np.log(np.maximum(dot(self._points, outwards) / self._nearest, 1)) / STEP
        cosines = (-dot(self._normals, outwards)).clip(0, 1)
        return np.minimum(steps, STEPS - 1), agreement(np.sqrt(1 - cosines**2), FACING) * (steps > 0)


def _best_path(scores: np.ndarray, slants: np.ndarray) -> np.ndarray:
    """For scores (bearings, 4, STEPS), the state at each bearing: a side times STEPS plus a step, or OPEN."""
    totals, states, origins = np.zeros(OPEN + 1), np.arange(OPEN + 1), []
    for score, slant in zip(scores, slants, strict=True):
        first = int(np.argmax(np.minimum(slant, np.roll(slant, -1))))  # the two sides that this bearing can meet
        second = (first + 1) % 4
        shift = round(math.log(max(slant[second], LEAST_SLANT) / max(slant[first], LEAST_SLANT)) / STEP)
        steps = np.arange(max(-shift, 0), min(STEPS - shift, STEPS))
        round_corner = states.copy()
        round_corner[first * STEPS + steps] = second * STEPS + steps + shift
        round_corner[second * STEPS + steps + shift] = first * STEPS + steps
        choices = np.stack([states, round_corner, np.full_like(states, totals.argmax())])
        offers = totals[choices] - np.array([[0], [CORNER_COST], [JUMP_COST]])
        offers[1, first * STEPS + steps] -= JUTTING_COST - CORNER_COST
        origins.append(choices[offers.argmax(axis=0), states])
        totals = offers.max(axis=0) + np.append(score, 0)
    path = [int(totals.argmax())]
    for origin in origins[:0:-1]:
        path.append(origin[path[-1]])
    return np.array(path[::-1])
