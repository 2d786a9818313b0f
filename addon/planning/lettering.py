"""Where text fits behind a subject all through a shot, by trying every size and place. Spaces are depth_grid.py's.

The text lies in a plane that faces the photo's camera. Places in that plane are the photo's tangents.
"""

from dataclasses import dataclass

import numpy as np

from .depth_grid import GRID, DepthGrid, dilated, unproject
from .framing import OUTWARDS, clamped
from .moves import Shot

SAFE = 0.79  # of the frame's sides; title-safe is 0.8
MOST_HIDDEN = 0.3  # of any letter
OVERLAP_WORTH = 0.6  # added where a letter is hidden by that much, since only overlap makes a title read as behind
OFF_AIM_COST = 0.4  # the share of its worth that it loses for each frame's size between it and its aim
LINE_HEIGHT = 0.3  # of the frame's height, the largest size of the font
LEAST_SIZE, LEAST_SHARE = 0.1, 0.7  # of the frame's shorter side or, if that is less, of the largest size that fits
SIZES, PLACES, NUDGES = 10, 15, 7  # the last two along each axis: all over the frame, then round the best place
FINENESS = 3  # of the map of what is hidden, in cells along one of the grid's
CELLS = FINENESS * GRID
SHADES = (1.0, 0.08)  # sRGB: white, and nearly black
CLEAR_CONTRAST = 0.45  # between the text's shade and the photo's; more reads no better


@dataclass(frozen=True)
class Setting:
    """One way to set the text, in a font of size 1."""

    style: tuple[float, float]  # the gap between words, and the width at which lines wrap or 0
    ink: np.ndarray  # (letters, samples, 2), spread evenly over each letter
    bounds: np.ndarray  # (2, 2), its lower left and upper right corner
    worth: float  # beside other settings of the same size


@dataclass(frozen=True)
class Placement:
    setting: Setting
    size: float
    origin: np.ndarray  # (2,)
    shade: float
    worth: float


def place(
    grid: DepthGrid,
    shot: Shot,
    settings: list[Setting],
    depth: float,
    aim: np.ndarray,
    nearer: np.ndarray,
    brightness: np.ndarray,
) -> Placement | None:
    """As large, as clear and as near to `aim` as it can be behind the (n, 3) `nearer` points. None if too small."""
    safe, is_hidden = _safe_area(grid, shot, depth), _hidden(grid, shot, depth, nearer)
    clarities = {shade: np.minimum(np.abs(brightness - shade) / CLEAR_CONTRAST, 1) for shade in SHADES}
    room = np.ptp(safe, axis=0)
    largest = [min(*(room / np.ptp(each.bounds, axis=0)), LINE_HEIGHT * room[1] / SAFE) for each in settings]
    least = min(LEAST_SIZE * room.min() / SAFE, LEAST_SHARE * max(largest))

    def best_in(area: np.ndarray, steps: int, setting: Setting, size: float) -> Placement:
        across, upwards = np.linspace(area[0], area[1], steps).T
        origins = np.stack(np.meshgrid(across, upwards), axis=-1).reshape(-1, 2)
        columns, rows = _cells(grid, origins[:, None, None] + size * setting.ink)
        hidden = is_hidden[rows, columns].mean(axis=2).max(axis=1) / MOST_HIDDEN
        off_aim = np.linalg.norm((origins + size * setting.bounds.mean(axis=0) - aim) / room, axis=1)
        worth = size * setting.worth * np.exp(-OFF_AIM_COST * off_aim) * (1 + OVERLAP_WORTH * hidden) * (hidden <= 1)
        under = rows // FINENESS, columns // FINENESS
        worths = np.array([worth * clarity[under].mean(axis=(1, 2)) ** 2 for clarity in clarities.values()])
        shade, spot = np.unravel_index(worths.argmax(), worths.shape)
        return Placement(setting, size, origins[spot], SHADES[shade], worths.max())

    best = None
    for setting, most in zip(settings, largest, strict=True):
        for size in np.geomspace(most, least, SIZES).tolist() if most >= least else ():
            if best and size * setting.worth * (1 + OVERLAP_WORTH) <= best.worth:
                break
            area = safe - size * setting.bounds
            coarse = best_in(area, PLACES, setting, size).origin
            found = best_in(clamped(coarse + OUTWARDS * np.ptp(area, axis=0) / PLACES, *area), NUDGES, setting, size)
            best = found if found.worth > (best.worth if best else 0) else best
    return best


def _safe_area(grid: DepthGrid, shot: Shot, depth: float) -> np.ndarray:
    """(2, 2), inside the title-safe area of every frame. The photo's own, if the frames have nothing in common."""
    corners = shot.centre + SAFE * shot.half_tangents * np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])
    rays = [unproject((corners + pose.offset) / pose.zoom) @ pose.rotation.T for pose in shot.poses]
    met = np.array([_meet(pose.position, each, depth) for pose, each in zip(shot.poses, rays, strict=True)])
    low = np.array([met[:, [0, 2], 0].max(), met[:, [0, 1], 1].max()])
    high = np.array([met[:, [1, 3], 0].min(), met[:, [2, 3], 1].min()])
    return np.array([low, high]) if (low < high).all() else grid.centre + OUTWARDS * SAFE * grid.half_tangents


def _hidden(grid: DepthGrid, shot: Shot, depth: float, nearer: np.ndarray) -> np.ndarray:
    """bool (CELLS, CELLS): where anything stands before the plane in any frame."""
    is_hidden = np.zeros((CELLS, CELLS), bool)
    for pose in shot.poses[::2]:
        ahead = nearer[nearer[:, 2] < pose.position[2]]
        columns, rows = _cells(grid, _meet(pose.position, ahead - pose.position, depth))
        is_hidden[rows, columns] = True
    return dilated(is_hidden)  # an outline lies up to a cell past its last ray


def _meet(position: np.ndarray, rays: np.ndarray, depth: float) -> np.ndarray:
    """(n, 2), where the (n, 3) rays from this position meet the plane."""
    return (position[:2] + rays[:, :2] * (-depth - position[2]) / rays[:, 2:]) / depth


def _cells(grid: DepthGrid, places: np.ndarray) -> np.ndarray:
    """int (2, ...), columns and rows."""
    shares = ((places - grid.centre) / grid.half_tangents * (1, -1) + 1) / 2
    return np.moveaxis((shares * CELLS).clip(0, CELLS - 1).astype(int), -1, 0)
