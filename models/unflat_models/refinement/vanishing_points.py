"""Correcting an estimated lens by vanishing points: built things meet at right angles only through the right one.

Each lens near the estimate is scored by how many of the picture's line segments a Manhattan world explains (Coughlan
and Yuille 1999). The estimate is the prior, so a picture without such lines keeps it.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from unflat_models.estimate import Estimate, half_width
from unflat_models.refinement.segments import find_segments

WIDENINGS = np.linspace(-0.6, 0.6, 17)  # the lenses that are tried: logarithms of their width over the estimate's
PRIOR_SPREAD = 0.2  # in the same unit
EVIDENCE = 40  # log odds for a lens that explains every segment, against one that explains none
FEWEST_SEGMENTS, MOST_SEGMENTS = 6, 200
UNIT_LENGTH, MOST_WEIGHT = 1 / 16, 3  # of the long side: a segment weighs its length in this unit, up to the most
UNEXPLAINED_WEIGHT = 20  # so that a few segments are weak evidence
HEADINGS = np.radians(np.arange(0, 90, 3))
# Radians by which a segment may miss its vanishing point: in the search, in each step of the fit, and in the score.
SEARCH_TOLERANCE, FIT_TOLERANCES, SCORE_TOLERANCE = 0.04, (0.05, 0.03, 0.02, 0.012), 0.01
RIDGE = 0.05  # keeps a step short where the segments leave the turn open


@dataclass(frozen=True)
class Lines:
    """Segments on a picture plane at distance 1, in camera axes."""

    middles: np.ndarray  # (n, 2)
    planes: np.ndarray  # (n, 3): normals of the planes through each segment and the camera
    weights: np.ndarray  # (n,)

    @classmethod
    def of(cls, ends: np.ndarray, weights: np.ndarray) -> "Lines":
        middles, along = ends.mean(axis=1), ends[:, 1] - ends[:, 0]
        across = along[:, ::-1] * (-1, 1) / np.linalg.norm(along, axis=1, keepdims=True)
        return cls(middles, np.column_stack([across, (across * middles).sum(axis=1)]), weights)

    def misses(self, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (..., 3), (..., n) twice: the sine by which a segment misses that vanishing point, and its divisor."""
        towards = directions[..., None, :2] + directions[..., None, 2:] * self.middles
        lengths = np.linalg.norm(towards, axis=-1) + 1e-9
        return directions @ self.planes.T / lengths, lengths

    def support(self, rotations: np.ndarray, tolerance: float) -> np.ndarray:
        """The weight of the segments that run along an axis of each rotation (..., 3, 3)."""
        return _agreement(np.abs(self.misses(rotations)[0]).min(axis=-2), tolerance) @ self.weights

    def fitted(self, rotation: np.ndarray) -> np.ndarray:
        """The nearest rotation whose axes the segments run along, by reweighted Gauss-Newton steps."""
        for tolerance in FIT_TOLERANCES:
            misses, lengths = self.misses(rotation)
            axes = np.abs(misses).argmin(axis=0)
            own = axes, np.arange(len(axes))
            jacobian = np.cross(rotation[axes], self.planes) / lengths[own][:, None]
            weighted = jacobian.T * self.weights * _agreement(misses[own], tolerance)
            turn = np.linalg.solve(weighted @ jacobian + RIDGE * np.eye(3), -weighted @ misses[own])
            rotation = rotation @ cv2.Rodrigues(turn)[0].T
        return rotation


def with_lens_from_lines(rgb: np.ndarray, estimate: Estimate) -> Estimate:
    segments, weights = weighed_segments(rgb)
    if len(segments) < FEWEST_SEGMENTS:
        return estimate
    height, width = rgb.shape[:2]
    ends = (segments + 0.5 - (width / 2, height / 2)) * (1, -1) * half_width(estimate.fov_x_degrees) / (width / 2)
    supports = [
        _manhattan_support(Lines.of(ends * widening, weights), estimate.up * (1, 1, widening))
        for widening in np.exp(WIDENINGS)
    ]
    explained = np.array(supports) / (weights.sum() + UNEXPLAINED_WEIGHT)
    posterior = np.exp(EVIDENCE * explained) * _agreement(WIDENINGS, PRIOR_SPREAD)
    widening = math.exp(np.average(WIDENINGS, weights=posterior))
    return estimate.through_lens(math.degrees(2 * math.atan(widening * half_width(estimate.fov_x_degrees))))


def weighed_segments(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The longest segments (n, 2, 2), and the weight of each."""
    segments = find_segments(rgb)[-MOST_SEGMENTS:]
    lengths = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)
    return segments, np.minimum(lengths / (UNIT_LENGTH * max(rgb.shape[:2])), MOST_WEIGHT)


def _manhattan_support(lines: Lines, up: np.ndarray) -> float:
    """At the best heading about the estimated up vector."""
    rotations = level_rotations(up / np.linalg.norm(up))
    rotation = rotations[lines.support(rotations, SEARCH_TOLERANCE).argmax()]
    return float(lines.support(lines.fitted(rotation), SCORE_TOLERANCE))


def level_rotations(up: np.ndarray) -> np.ndarray:
    """(HEADINGS, 3, 3): rows of axes, of which the last is up."""
    level = np.linalg.svd(up[None])[2][1:]  # two directions at right angles to it
    first = np.column_stack([np.cos(HEADINGS), np.sin(HEADINGS)]) @ level
    return np.stack([first, np.cross(up, first), np.broadcast_to(up, first.shape)], axis=1)


def _agreement(misses: np.ndarray, tolerance: float) -> np.ndarray:
    return np.exp(-0.5 * (misses / tolerance) ** 2)
