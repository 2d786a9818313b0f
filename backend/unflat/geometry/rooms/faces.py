"""From the walls as they are seen to a room that goes on where it is hidden.

The walls' lines divide the plan into cells. Each that the camera can see into is floor, and walls stand round those.
"""

import math

import numpy as np

from unflat.geometry.rooms.plan import Wall

CORNER_GAP = math.radians(5)  # two walls whose lines cross within this of where they are seen to meet, meet there
THICKNESS, MARGIN = 0.1, 0.4  # of the camera's height: of a wall, and how far the room goes on past what is seen
SAMPLES = np.linspace(0.04, 0.96, 5)  # across a cell


def faces_of(
    walls: list[Wall], seen: np.ndarray, floor: float, ceiling: float | None, is_ring: bool
) -> tuple[np.ndarray, np.ndarray]:
    """A Room's faces and normals. `seen` (n, 2) are places that its floor is to reach, and heights are the camera's."""
    ends = _ends(walls, is_ring)
    spots = np.concatenate([seen, np.zeros((1, 2)), ends.reshape(-1, 2)])
    bounds = np.array([spots.min(axis=0) + MARGIN * floor, spots.max(axis=0) - MARGIN * floor])
    for number, end in ((0, 0), (-1, 1)) if walls and not is_ring else ():
        if walls[number].is_cut_off[end]:
            along = 1 - walls[number].axis
            ends[number, end, along] = bounds[int(ends[number, end, along] > ends[number, 1 - end, along]), along]
    backs = ends - THICKNESS * floor * np.array([wall.outwards[:2] for wall in walls]).reshape(-1, 1, 2)
    slabs = np.sort(np.concatenate([ends, backs], axis=1), axis=1)[:, [0, -1]]
    lines = [np.unique(np.append(slabs[..., axis], bounds[:, axis])) for axis in (0, 1)]
    (xs, ys), is_floor = _simplified(lines, _seen_into(lines, walls, slabs))

    levels = [(floor, 1)] if ceiling is None else [(floor, 1), (ceiling, -1)]
    faces, normals = [], []
    for i, j in np.argwhere(is_floor):
        cell = np.array([(xs[i], ys[j], floor), (xs[i + 1], ys[j + 1], floor)])
        for height, upwards in levels:
            faces.append(np.column_stack([cell[:, :2], (height, height)]))
            normals.append((0, 0, upwards))
        for axis, side in np.ndindex(2, 2):
            outwards = (2 * side - 1) * np.eye(3, dtype=int)[axis]
            beside = np.add((i, j), outwards[:2])
            is_border = not 0 <= beside[axis] < is_floor.shape[axis]
            if (is_ring and ceiling is not None) if is_border else not is_floor[tuple(beside)]:
                face = cell.copy()
                face[:, axis] = cell[side, axis]
                face[1, 2] = ceiling or _top_beside(face, walls, slabs)
                faces.append(face)
                normals.append(-outwards)
    return np.array(faces), np.array(normals, float)


def _ends(walls: list[Wall], is_ring: bool) -> np.ndarray:
    """(n, 2, 2): each one's left and right end in the plan."""
    ends = np.array([[wall.met_at(bearing) for bearing in wall.bearings] for wall in walls]).reshape(-1, 2, 2)
    for number in range(not is_ring, len(walls)):
        left, right = walls[number - 1], walls[number]
        corner = (left.outwards * left.distance + right.outwards * right.distance)[:2]
        gaps = math.atan2(*corner) - np.array([left.bearings[1], right.bearings[0]])
        if left.axis != right.axis and np.cos(gaps).min() > math.cos(CORNER_GAP):
            ends[number - 1, 1] = ends[number, 0] = corner
    return ends


def _seen_into(lines: list[np.ndarray], walls: list[Wall], slabs: np.ndarray) -> np.ndarray:
    """bool, for each cell."""
    x, y = (each[:-1, None] + np.diff(each)[:, None] * SAMPLES for each in lines)
    places = np.broadcast_arrays(x[:, None, :, None], y[None, :, None, :])
    is_seen = np.ones(places[0].shape, bool)
    for wall, (low, high) in zip(walls, slabs, strict=True):
        across, along = wall.axis, 1 - wall.axis
        past = places[across] * wall.outwards[across] / wall.distance
        is_seen &= (past < 1) | (places[along] < low[along] * past) | (places[along] > high[along] * past)
        is_seen &= (places[0] < low[0]) | (places[0] > high[0]) | (places[1] < low[1]) | (places[1] > high[1])
    return is_seen.any(axis=(2, 3))


def _simplified(lines: list[np.ndarray], is_floor: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """Without the lines that no wall stands on."""
    kept = []
    for axis in (0, 1):
        begins = np.append(True, np.diff(is_floor, axis=axis).any(axis=1 - axis))
        kept.append(lines[axis][np.append(begins, True)])
        is_floor = is_floor.compress(begins, axis)
    return kept, is_floor


def _top_beside(face: np.ndarray, walls: list[Wall], slabs: np.ndarray) -> float:
    middle = face[:, :2].mean(axis=0)
    return walls[np.linalg.norm(middle.clip(slabs[:, 0], slabs[:, 1]) - middle, axis=1).argmin()].top
