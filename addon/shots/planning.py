"""How far a move can go in a given scene, and the crop that it needs. Spaces are those of depth_grid.py."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .depth_grid import DepthGrid
from .moves import Move, Shot

# What a move may do at strength 1. The first limit that it reaches sets its size.
MAX_PARALLAX = 0.14  # of the photo's longer side, between near and far things, over the whole move
MAX_ZOOM = 1.2  # zooming in is what keeps the photo's edges out of the frame
MAX_AMPLITUDE = 0.25  # of the pivot's distance

ZOOM_CEILING = 3.0  # at any strength
AMPLITUDE_CEILING = 0.8
ZOOM_SAFETY = 1.01  # covers rounded frame sizes and the curves between keys
CROP_SLACK = 0.15  # of the photo's half size, left free beside an off-centre crop for the camera to move in
STEEPEST_UP = 0.5  # in a view steeper than 60°, the picture's own up serves better than the world's
TIMES = np.linspace(0, 1, 17)
BORDER_STEPS = np.linspace(0, 1, 8, endpoint=False)[:, None, None]


def plan(grid: DepthGrid, move: Move, pivot: np.ndarray, aspect: float, strength: float, blur: float = 0.0) -> Shot:
    """aspect is the frame's width over its height; blur is the widest circle of confusion, as a share of it."""
    half_width = min(grid.half_tangents[0], grid.half_tangents[1] * aspect)
    half_tangents = np.array([half_width, half_width / aspect])
    room = np.maximum(0, grid.half_tangents * (1 - CROP_SLACK) - half_tangents)
    centre = np.clip(pivot[:2] / -pivot[2], -room, room)
    up = grid.up if grid.up[1] > STEEPEST_UP else np.array([0.0, 1.0, 0.0])
    still = Shot(move, pivot, up, centre, half_tangents)

    usual = _bisect_amplitude(still, MAX_AMPLITUDE, lambda shot: _is_within_limits(grid, shot))
    wanted = min(usual * strength, AMPLITUDE_CEILING)
    amplitude = _bisect_amplitude(still, wanted, lambda shot: _crop_zoom(grid, shot) <= ZOOM_CEILING)
    shot = replace(still, amplitude=amplitude)
    return replace(shot, half_tangents=half_tangents / (_crop_zoom(grid, shot) * (ZOOM_SAFETY + 2 * blur)))


def _bisect_amplitude(still: Shot, most: float, is_allowed: Callable[[Shot], bool]) -> float:
    """Bisects by ratio, since a far pivot behind a near foreground allows only a tiny share of its distance."""
    if most == 0 or is_allowed(replace(still, amplitude=most)):
        return most
    low, high = most * 1e-5, most
    for _ in range(10):
        middle = float(np.sqrt(low * high))
        low, high = (middle, high) if is_allowed(replace(still, amplitude=middle)) else (low, middle)
    return low


def _is_within_limits(grid: DepthGrid, shot: Shot) -> bool:
    near, far = grid.near_and_far
    positions = np.array([shot.pose(time).position for time in TIMES])
    # Moving along the axis is a sideways move too, for all but the frame's centre; its edges' middles stand for it.
    edges = shot.centre + shot.half_tangents * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
    sideways = positions[:, None, :2] + positions[:, None, 2:] * edges  # (times, edges, 2)
    parallax = np.ptp(sideways, axis=0).max() * (1 / near - 1 / far) / (2 * grid.half_tangents.max())
    is_covered = np.linalg.norm(sideways, axis=-1).max() <= grid.covered_move
    return bool(parallax <= MAX_PARALLAX and is_covered and _crop_zoom(grid, shot) <= MAX_ZOOM)


def _crop_zoom(grid: DepthGrid, shot: Shot) -> float:
    """The least zoom about the frame's centre that keeps the photo's border outside the frame all through the move."""
    nearest = 1.0
    for time in TIMES:
        pose = shot.pose(time)
        border = pose.to_camera(grid.border)
        depth = np.where(border[:, 2:] < 0, -border[:, 2:], np.nan)
        # The lens is shifted by a share of the frame, so the centre stays put on screen as the pose zooms.
        on_screen = (border[:, :2] / depth * pose.zoom - shot.centre) / shot.half_tangents
        line = on_screen[:-1] + BORDER_STEPS * np.diff(on_screen, axis=0)
        nearest = np.nanmin(np.abs(line).max(axis=-1), initial=nearest)
    return 1 / max(float(nearest), 1e-6)
