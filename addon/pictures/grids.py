"""Arrays that lie over a picture. A size is a width and a height, and a place is across and down from 0 to 1."""

import io
from typing import Any

import numpy as np

LONGEST_SIDE = 1024  # of a grid that need not have every pixel


def small(size: tuple[int, ...]) -> tuple[int, int]:
    shrink = min(1, LONGEST_SIDE / max(size))
    return max(1, round(size[0] * shrink)), max(1, round(size[1] * shrink))


def at(grid: np.ndarray, places: np.ndarray) -> np.ndarray:
    size = np.array(grid.shape[1::-1])
    columns, rows = (places * size).clip(0, size - 1).astype(int).T
    return grid[rows, columns]


def scaled(grid: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    rows, columns = ((2 * np.arange(size[1 - axis]) + 1) * grid.shape[axis] // (2 * size[1 - axis]) for axis in (0, 1))
    return grid[rows][:, columns]


def reduced(mask: np.ndarray) -> np.ndarray:
    """A small one, which misses no pixel."""
    for axis, side in enumerate(small(mask.shape)):
        mask = np.logical_or.reduceat(mask, np.arange(side) * mask.shape[axis] // side, axis)
    return mask


def inside(grid: np.ndarray, window: tuple[float, ...]) -> np.ndarray:
    left, top, right, bottom = np.rint(np.multiply(window, grid.shape[1::-1] * 2)).astype(int)
    return grid[top:bottom, left:right]


def box_sum(values: np.ndarray, radius: int) -> np.ndarray:
    """Over the square round each value."""
    side = 2 * radius + 1
    sums = np.pad(values, (radius + 1, radius)).cumsum(axis=0, dtype=float).cumsum(axis=1)
    return sums[side:, side:] - sums[:-side, side:] - sums[side:, :-side] + sums[:-side, :-side]


def grown(mask: np.ndarray, radius: int) -> np.ndarray:
    return box_sum(mask, radius) > 0


def archived(arrays: dict[str, Any]) -> bytes:
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    return archive.getvalue()
