"""Shapes as even clouds of points, from which a view's nearest and farthest depth take a millisecond."""

import numpy as np

from unflat_models.training.scenes.figures.surfaces import Surface, length

SHAPE_FILE = "shape.npy"
CELLS = 96  # along a shape's longest side; each that the surface passes through keeps one point
TRIES_A_CELL = 3
MOST_TRIES = 400_000
R2 = np.array([0.7548777, 0.5698403])  # the steps of Roberts' sequence, which covers a square evenly


def cloud_of(surface: Surface) -> np.ndarray:
    """float16 (n, 3), centred, with a longest side of 1."""
    used = surface.points[surface.faces.ravel()]
    low, high = used.min(axis=0), used.max(axis=0)
    surface = surface.moved(((surface.points - (low + high) / 2) / (high - low).max()).astype(np.float32))
    areas = length(surface.face_areas).cumsum(dtype=float)
    count = min(int(TRIES_A_CELL * CELLS**2 * areas[-1]) + 1, MOST_TRIES)
    faces = surface.faces[np.searchsorted(areas, (np.arange(count) + 0.5) * areas[-1] / count)]
    shares = (np.arange(count)[:, None] * R2 % 1).astype(np.float32)
    shares = np.where(shares[:, :1] + shares[:, 1:] > 1, 1 - shares, shares)
    first, second, third = (surface.points.take(corner, axis=0) for corner in faces.T)
    points = first + shares[:, :1] * (second - first) + shares[:, 1:] * (third - first)
    kept = np.full((CELLS + 1,) * 3, -1, np.int32)
    kept[tuple(((points + 0.5) * CELLS).astype(int).T)] = np.arange(count)
    return points[kept[kept >= 0]].astype(np.float16)
