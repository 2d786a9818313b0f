"""Near ground and long lenses outrun the painted margin. A skirt of faces goes on past it, and mirrors its picture."""

import numpy as np
from unflat_models.imaging import size_of

from unflat.geometry.disocclusion.grid import PaddedGrid
from unflat.geometry.meshing.sheet import Sheet

ON_EDGE = 1e-6
NEAREST_HEM = 2.0  # as a multiple of the inverse depth at the grid's edge


def with_skirt(sheet: Sheet, inverse_depth: np.ndarray, grid: PaddedGrid, parallax: float, budget: int) -> Sheet:
    """Extrudes the sheet's edges at the grid's border, if it then still has no more faces than `budget`.

    `parallax` is how many of the grid's pixels a surface must go on for each unit of its `inverse_depth`.
    """
    outwards = (sheet.uv > 1 - ON_EDGE).astype(float) - (sheet.uv < ON_EDGE)
    start, end = sheet.faces.ravel(), np.roll(sheet.faces, -1, axis=1).ravel()
    on_border = np.flatnonzero((outwards[start] * outwards[end] > 0).any(axis=1))
    if not len(on_border) or len(sheet.faces) + 2 * len(on_border) > budget:
        return sheet
    start, end = start[on_border], end[on_border]
    waist, (hem_start, hem_end) = _renumbered(np.stack([start, end]), len(sheet.uv))

    own = sheet.inverse_depth[waist]
    # A camera that turns to keep the subject in view moves far things as if they were that near.
    width = np.maximum(parallax * np.maximum(own, 1) - grid.margin / 2, grid.margin)
    hem_uv = sheet.uv[waist] + outwards[waist] * width[:, None] / grid.size
    size = np.array(size_of(inverse_depth))
    columns, rows = np.clip(mirrored_inwards(hem_uv, grid) * size, 0, size - 1).astype(int).T
    inner = inverse_depth[rows, columns]
    slope = (own - inner) * (inner > 0) / grid.margin  # floors and side walls go on coming nearer
    hem = np.clip(own + slope * width, own, NEAREST_HEM * own).astype(np.float32)

    faces = np.concatenate([np.column_stack([end, start, hem_start]), np.column_stack([end, hem_start, hem_end])])
    faces = np.concatenate([sheet.faces, faces])
    uv, parts = np.concatenate([sheet.uv, hem_uv]), np.zeros(len(faces), np.uint8)
    return Sheet(uv, np.concatenate([sheet.inverse_depth, hem]), faces, parts)


def mirrored_inwards(uv: np.ndarray, grid: PaddedGrid) -> np.ndarray:
    """Where on its page each vertex takes its colour: a skirt's hem does so a margin's width inside the grid."""
    margin = np.divide(grid.margin, grid.size)
    return np.where(uv < -ON_EDGE, margin, np.where(uv > 1 + ON_EDGE, 1 - margin, uv))


def _renumbered(vertices: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct vertices, and the array with the numbers that their copies get."""
    distinct = np.unique(vertices)
    return distinct, first + np.searchsorted(distinct, vertices)
