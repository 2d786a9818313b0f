"""Which texels of a texture are on any face, so that the rest of a photo need not leave with a part of it."""

import numpy as np

LONGEST_SIDE = 2048  # of the grid on which it is measured
MARGIN_CELLS = 3  # kept round each face, for texture filtering


def covered(uv: np.ndarray, width: int, height: int) -> np.ndarray:
    """bool (height, width), rows from the top down, from triangles (n, 3, 2) with v up."""
    shrink = min(1, LONGEST_SIDE / max(width, height))
    columns, rows = max(1, round(width * shrink)), max(1, round(height * shrink))
    corners = np.stack([uv[..., 0] * columns, (1 - uv[..., 1]) * rows], axis=-1).astype(float)
    mask = _rasterise(corners, columns, rows)
    x, y = corners.reshape(-1, 2).astype(int).T
    mask[y.clip(0, rows - 1), x.clip(0, columns - 1)] = True  # for faces too small to hold a cell's centre
    return dilate(mask)[np.arange(height) * rows // height][:, np.arange(width) * columns // width]


def dilate(mask: np.ndarray) -> np.ndarray:
    for _ in range(MARGIN_CELLS):
        padded = np.pad(mask, 1)
        across = padded[:, :-2] | padded[:, 1:-1] | padded[:, 2:]
        mask = across[:-2] | across[1:-1] | across[2:]
    return mask


def blank(rgba: np.ndarray, keep: np.ndarray, has_alpha: bool) -> None:
    """Paints all else over in the mean colour of what is kept, which is what shows least in a mipmap."""
    rgba[~keep, :3] = rgba[keep, :3].mean(axis=0) if keep.any() else 0
    if has_alpha:
        rgba[~keep, 3] = 0


def _rasterise(triangles: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """By winding number: each edge adds 1 or -1 where it crosses a row, and a running sum fills in between."""
    first, second = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    facing = np.sign(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0])
    starts, ends = triangles.reshape(-1, 2), np.roll(triangles, -1, axis=1).reshape(-1, 2)
    winding = np.repeat(facing, 3) * np.sign(ends[:, 1] - starts[:, 1])
    top, bottom = np.sort(np.ceil(np.stack([starts[:, 1], ends[:, 1]]) - 0.5).clip(0, rows).astype(int), axis=0)
    counts = bottom - top
    edge = np.repeat(np.arange(len(starts)), counts)
    row = np.arange(len(edge)) - np.repeat(np.cumsum(counts) - counts - top, counts)
    along = (row + 0.5 - starts[edge, 1]) / (ends - starts)[edge, 1]
    column = np.ceil(starts[edge, 0] + along * (ends - starts)[edge, 0] - 0.5).clip(0, columns).astype(int)
    crossings = np.bincount(row * (columns + 1) + column, winding[edge], rows * (columns + 1))
    return np.cumsum(crossings.reshape(rows, -1), axis=1)[:, :-1] != 0
