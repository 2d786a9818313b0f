"""Surface nets (Gibson 1998): a closed, manifold mesh of even quads round the positive part of a field."""

from itertools import product

import numpy as np

CORNERS = list(product((0, 1), repeat=3))  # of a cell; opposite ones are equally far from the two ends
BARELY_INSIDE = 0.2  # cells
TAUBIN_STEPS = (0.55, -0.57) * 4  # smooth, and do not shrink


def surface_net(field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """float (n, 3) vertices in the field's indices, and int (m, 4) quads, anticlockwise from outside.

    The field is about a distance in cells, and is negative all over its border.
    """
    is_inside = _well_composed(field > 0)
    field = np.where(is_inside & (field <= 0), np.float32(BARELY_INSIDE), field)
    steps = np.eye(3, dtype=int)
    cells, crossings = [], []
    for axis, along in enumerate(steps):
        starts = np.argwhere(np.diff(is_inside, axis=axis))
        here, there = field[tuple(starts.T)], field[tuple((starts + along).T)]
        crossings.append(starts + along * (here / (here - there))[:, None])
        first, second = steps[axis - 2], steps[axis - 1]
        around = starts[:, None] - np.array([first + second, second, 0 * first, first])
        cells.append(np.where(here[:, None, None] > 0, around, around[:, ::-1]))
    names = np.ravel_multi_index(tuple(np.concatenate(cells).reshape(-1, 3).T), field.shape)
    quads = np.unique(names, return_inverse=True)[1].reshape(-1, 4)
    vertices = sums_at(quads.ravel(), np.concatenate(crossings).repeat(4, axis=0)) / np.bincount(quads.ravel())[:, None]
    start, end = edges_of(quads)
    for step in TAUBIN_STEPS:
        vertices += step * (sums_at(start, vertices.take(end, axis=0)) / np.bincount(start)[:, None] - vertices)
    return vertices, quads


def edges_of(quads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their starts and ends. In a closed mesh, each edge is there once in either direction."""
    return quads.ravel(), np.roll(quads, -1, axis=1).ravel()


def sums_at(indices: np.ndarray, rows: np.ndarray, count: int = 0) -> np.ndarray:
    return np.column_stack([np.bincount(indices, column, count) for column in rows.T])


def _well_composed(is_inside: np.ndarray) -> np.ndarray:
    """Filled wherever two voxels, full or empty, meet only at an edge or a corner (Latecki 1997)."""
    is_inside = is_inside.copy()
    while True:
        count, sizes = np.count_nonzero(is_inside), np.subtract(is_inside.shape, 1)
        corners = [is_inside[tuple(map(slice, corner, corner + sizes))] for corner in CORNERS]
        for axis in range(3):
            a, b, c, d = (each for each, corner in zip(corners, CORNERS, strict=True) if not corner[axis])
            _fill((a == d) & (b == c) & (a != b), [a, b, c, d])
        full = sum(each.view(np.uint8) for each in corners)
        for one, opposite in zip(corners[:4], corners[:3:-1], strict=True):
            _fill((one & opposite & (full == 2)) | (~(one | opposite) & (full == 6)), corners)
        if np.count_nonzero(is_inside) == count:
            return is_inside


def _fill(where: np.ndarray, views: list[np.ndarray]) -> None:
    if where.any():
        for view in views:
            view |= where
