"""An uncut sheet behind all land, so that no chink between the layers opens onto nothing, or onto the sky."""

import math

import numpy as np
from unflat_models.imaging import dilate, fit_size, nearest_fill, size_of

from unflat.geometry.disocclusion.layered_depth import OUTSIDE, VisibleLayer
from unflat.geometry.meshing.sheet import Sheet
from unflat.geometry.surface.cuts import damped_log

SETBACK = 0.05  # of its distance
SKY_CLEARANCE = 4  # pixels that it keeps from the sky, or its square cells would come out from behind the land
CELLS = 32  # along the longer side


def deepest_surface(visible: VisibleLayer, layers: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The inverse depth of the last thing on each ray, and the mask of the occluders' middles, which no layer reaches.

    There the layers around go on, or the backstop would be a copy of the occluder.
    """
    deepest, reached = visible.farthest, np.zeros(visible.farthest.shape, bool)
    for layer in layers:
        deepest, reached = np.where(layer > 0, layer, deepest), reached | (layer > 0)
    shown = damped_log(visible.farthest)
    is_behind = reached & (visible.farthest < OUTSIDE) & (shown - damped_log(deepest) > visible.jump)
    nearby = nearest_fill(np.where(is_behind, deepest, OUTSIDE), reached)
    is_unreached = ~reached & (nearby > visible.sky) & (shown - damped_log(nearby) > visible.jump)
    deepest = np.where(is_unreached, nearby, deepest)
    return nearest_fill(deepest, deepest < OUTSIDE), is_unreached


def backstop_sheet(deepest: np.ndarray, sky: float, budget: int) -> Sheet:
    """Behind this inverse depth map, wherever that is not sky. It leaves half of the `budget` for a skirt."""
    columns, rows = fit_size(size_of(deepest), max(min(CELLS, math.isqrt(budget // 4)), 1))
    cells = np.where(dilate(deepest <= sky, SKY_CLEARANCE), np.float32(0), deepest)
    for axis, count in enumerate((rows, columns)):
        cells = np.minimum.reduceat(cells, np.arange(count) * cells.shape[axis] // count, axis)
    on_land = cells > sky
    around = np.pad(np.where(on_land, cells, np.inf), 1, mode="edge")
    corners = np.minimum.reduce([around[:-1, :-1], around[1:, :-1], around[:-1, 1:], around[1:, 1:]])
    return grid_sheet(corners / np.float32(1 + SETBACK)).only(np.repeat(on_land.ravel(), 2))


def grid_sheet(corners: np.ndarray) -> Sheet:
    """Two faces for each cell, row by row, from the inverse depth at the cells' corners."""
    rows, columns = corners.shape
    uv = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1).reshape(-1, 2)
    top_left = np.arange(corners.size).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    faces = (top_left + np.array([0, columns, 1, 1, columns, columns + 1])).reshape(-1, 3)
    return Sheet(uv, corners.ravel(), faces, np.zeros(len(faces), np.uint8))
