"""Plans a move in a panorama. It has no edge to keep out of sight, so the view stays as the artist chose it."""

import math

import numpy as np

from .depth_grid import DepthGrid
from .moves import Shot
from .planning import AMPLITUDE_CEILING, Request

PIVOT_PERCENTILE = 30  # of the depths in the middle of the view
NEAR_TRAVEL = 0.15  # of the distance to the nearest things in view, at most
PUSH_TRAVEL = 1.4  # a move along the view uncovers less than one across it
TURN_RATE = math.radians(30)  # each second
EDGE_ROOM = 0.9  # of a sweep's view that a frame takes, which leaves the rest for the move


def plan(grid: DepthGrid, request: Request, is_sphere: bool) -> Shot:
    pivot = _pivot(grid) if request.pivot is None else request.pivot
    travel = min(grid.covered_move, NEAR_TRAVEL * grid.near_and_far[0]) * (PUSH_TRAVEL if request.move.pushes else 1)
    amplitude = min(request.strength * travel / -pivot[2], AMPLITUDE_CEILING)
    shape = np.array([request.aspect, 1])
    largest = np.full(2, grid.half_tangents.max()) if is_sphere else EDGE_ROOM * grid.half_tangents
    return Shot(request.move, pivot, grid.up, amplitude, half_tangents=shape * (largest / shape).min())


def turn_for(seconds: float, strength: float, room: tuple[float, float]) -> float:
    """Radians to the right: at most once round, and in a sweep towards its farther end."""
    (left, right), wanted = room, min(TURN_RATE * seconds * strength, math.tau)
    return min(wanted, right) if right >= min(wanted, left - 1e-3) else -min(wanted, left)


def _pivot(grid: DepthGrid) -> np.ndarray:
    is_central = grid.is_solid & (np.abs(grid.tangents) < grid.half_tangents / 2).all(axis=-1)
    depths = grid.depth[is_central if is_central.any() else grid.is_solid]
    return np.array([0, 0, -np.percentile(depths, PIVOT_PERCENTILE)])
