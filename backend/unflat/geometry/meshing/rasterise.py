"""A scanline rasteriser, which lists the pixels under many triangles at once."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Fragments:
    """The pixels whose centres the triangles cover, triangle after triangle."""

    pixels: np.ndarray  # int32 (n,), flat indices
    values: np.ndarray  # float32 (n,), interpolated between the corners
    triangles: np.ndarray  # int (m,), those that cover any pixel
    offsets: np.ndarray  # int (m,), where the pixels of each begin


def rasterise(xy: np.ndarray, values: np.ndarray, shape: tuple[int, ...]) -> Fragments:
    """`xy` is (triangles, 3, 2), in pixels from the top left corner; `values` is (triangles, 3)."""
    height, width = shape
    downwards = (np.argsort(xy[..., 1], axis=1) + 3 * np.arange(len(xy))[:, None]).T
    x0, x1, x2 = (xy[..., 0].ravel()[downwards] - 0.5).astype(np.float32)
    y0, y1, y2 = (xy[..., 1].ravel()[downwards] - 0.5).astype(np.float32)
    v0, v1, v2 = values.ravel()[downwards]
    area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
    area[area == 0] = np.inf
    per_x = ((v1 - v0) * (y2 - y0) - (v2 - v0) * (y1 - y0)) / area
    per_y = ((v2 - v0) * (x1 - x0) - (v1 - v0) * (x2 - x0)) / area
    lean_long, lean_upper, lean_lower = (
        run / np.maximum(fall, 1e-6) for run, fall in ((x2 - x0, y2 - y0), (x1 - x0, y1 - y0), (x2 - x1, y2 - y1))
    )

    top, bottom = (np.clip(np.ceil(y), 0, height).astype(np.int32) for y in (y0, y2))
    owner = np.repeat(np.arange(len(xy)), bottom - top)
    row = _counting(top, bottom - top)
    below_top, below_middle = (row.astype(np.float32) - y[owner] for y in (y0, y1))
    on_long = x0[owner] + below_top * lean_long[owner]
    # Every edge is followed from its upper end, so that its two triangles round alike and leave no pixel out.
    on_upper, on_lower = x0[owner] + below_top * lean_upper[owner], x1[owner] + below_middle * lean_lower[owner]
    on_short = np.where(below_middle < 0, on_upper, on_lower)
    left = np.clip(np.ceil(np.minimum(on_long, on_short)), 0, width).astype(np.int32)
    lengths = np.clip(np.ceil(np.maximum(on_long, on_short)), 0, width).astype(np.int32) - left

    at_left = v0[owner] + per_x[owner] * (left.astype(np.float32) - x0[owner]) + per_y[owner] * below_top
    along = _counting(np.zeros_like(left), lengths)
    covered = np.bincount(owner, lengths, len(xy)).astype(np.int64)
    triangles = np.flatnonzero(covered)
    return Fragments(
        np.repeat(row * width + left, lengths) + along,
        np.repeat(at_left, lengths) + np.repeat(per_x[owner], lengths) * along.astype(np.float32),
        triangles,
        (np.cumsum(covered) - covered)[triangles],
    )


def _counting(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges that begin at `starts`, joined."""
    ends = np.cumsum(counts, dtype=np.int32)
    return np.arange(counts.sum(), dtype=np.int32) + np.repeat(starts - (ends - counts), counts)
