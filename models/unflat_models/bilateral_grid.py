"""The bilateral grid (Chen et al. 2007): means over what is close in both place and level, such as log depth."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from unflat_models.imaging import Size, fit_size

Shape = tuple[int, int, int]  # levels, rows, columns
Cells = tuple[np.ndarray, np.ndarray, np.ndarray]  # the same, as indices
Blur = Callable[[np.ndarray], np.ndarray]  # of sums and weights, (2, *Shape); it leaves no weight at 0


def grid_shape(picture: Size, longest: int, levels: int) -> Shape:
    columns, rows = fit_size(picture, longest)
    return levels, rows, columns


def cells_at(shape: Shape, picture: Size, levels: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> Cells:
    return levels, rows * shape[1] // picture[1], columns * shape[2] // picture[0]


def means(shape: Shape, cells: Cells, values: np.ndarray, weights: np.ndarray, blur: Blur) -> np.ndarray:
    """Splats each value into its cell, and gives every cell the weighted mean of those that the blur brings to it."""
    flat = np.ravel_multi_index(cells, shape).ravel()
    sums = np.array([np.bincount(flat, each.ravel(), np.prod(shape)) for each in (values * weights, weights)])
    total, weight = blur(sums.reshape(2, *shape))
    return total / weight


def gaussian_blur(level_window: float, windows: Sequence[tuple[float, float]]) -> Blur:
    """A deviation in levels, and one or more across the picture: each a share of its long side, with a weight."""

    def blur(sums: np.ndarray) -> np.ndarray:
        _, levels, rows, columns = sums.shape
        sums = (_gaussian(levels, level_window) @ sums.reshape(2, levels, -1)).reshape(sums.shape)
        blurred = np.zeros_like(sums)
        for window, share in windows:
            down, across = (_gaussian(side, window * max(rows, columns)) for side in (rows, columns))
            blurred += share * (down @ sums @ across)
        return blurred

    return blur


def smoothed(
    values: np.ndarray, weights: np.ndarray, levels: np.ndarray, fine_levels: np.ndarray, longest: int, blur: Blur
) -> np.ndarray:
    """A map (h, w), smoothed within each level and carried to the size of `fine_levels`. Levels are float32, from 0."""
    height, width = values.shape
    shape = grid_shape((width, height), longest, int(max(levels.max(), fine_levels.max())) + 2)
    cells = cells_at(shape, (width, height), np.rint(levels).astype(int), *np.ogrid[:height, :width])
    return _sliced(means(shape, cells, values, weights, blur).astype(np.float32), fine_levels)


def _gaussian(count: int, deviation: float) -> np.ndarray:
    """The (count, count) matrix that blurs an axis. None of it is 0, so that every cell has a mean."""
    distances = np.arange(count) - np.arange(count)[:, None]
    return np.exp(-0.5 * (distances / deviation) ** 2) / deviation + 1e-9


def _sliced(grid: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Trilinear samples of the grid, at each pixel's place and level."""
    (_, rows, columns), (height, width) = grid.shape, levels.shape
    axes = [
        ((np.arange(fine, dtype=np.float32) + 0.5) * (coarse / fine) - 0.5).clip(0, coarse - 1)
        for fine, coarse in ((width, columns), (height, rows))
    ]
    x, y = np.meshgrid(*axes)
    level, stacked = np.floor(levels), grid.reshape(-1, columns)
    below, above = (cv2.remap(stacked, x, y + rows * (level + up), cv2.INTER_LINEAR) for up in (0, 1))
    return below + (above - below) * (levels - level)
