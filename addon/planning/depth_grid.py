"""What the photo's camera sees, as a coarse grid of depths.

Points are in that camera's space: x right, y up, looking along -z. Tangents are normalised image coordinates,
(x, y) divided by the depth. Picture coordinates run from 0 to 1, across and down.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

GRID = 96
EDGE_INSET = 0.002  # a ray along the very edge could slip past the mesh
OUTLIER_PERCENT = 3


def grid_tangents(half_tangents: np.ndarray, side: int = GRID) -> np.ndarray:
    """(side, side, 2), rows from the top down, reaching to the edges of a picture with these half tangents."""
    steps = np.linspace(-1, 1, side) * (1 - 2 * EDGE_INSET)
    return np.stack(np.meshgrid(steps, -steps), axis=-1) * half_tangents


def unproject(tangents: np.ndarray) -> np.ndarray:
    """(..., 3), the points at depth 1."""
    return np.concatenate([tangents, np.full_like(tangents[..., :1], -1)], axis=-1)


def dilated(mask: np.ndarray) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(np.pad(mask, 1), (3, 3)).any(axis=(2, 3))


def edges_of(grid: np.ndarray) -> np.ndarray:
    """(4, GRID, ...), a grid's left, bottom, right and top edges."""
    return np.stack([grid[:, 0], grid[-1], grid[:, -1], grid[0]])


@dataclass(frozen=True)
class DepthGrid:
    half_tangents: np.ndarray  # (2,), tangents of half the photo's width and height, inside any border
    up: np.ndarray  # (3,), unit length
    depth: np.ndarray  # (GRID, GRID) at `tangents`; nan where nothing is
    is_sky: np.ndarray  # bool (GRID, GRID)
    covered_move: float  # the largest sideways move for which the background was filled in behind outlines
    is_picked: np.ndarray | None = None  # bool (GRID, GRID), what the artist has split off
    outer_edges: np.ndarray | None = None  # like `edges`, but out in the filled margin, where there is one
    centre: np.ndarray = field(default_factory=lambda: np.zeros(2))  # (2,), tangents of the photo's middle
    whole_half_tangents: np.ndarray | None = None  # of the file, if the photo has a border round it
    # (4,), how much of the picture the covered move uncovers where it shows: going left, down, right and up.
    risks: np.ndarray = field(default_factory=lambda: np.zeros(4))

    @cached_property
    def tangents(self) -> np.ndarray:
        return grid_tangents(self.half_tangents) + self.centre

    @cached_property
    def points(self) -> np.ndarray:
        return unproject(self.tangents) * self.depth[..., None]

    @cached_property
    def is_solid(self) -> np.ndarray:
        return np.isfinite(self.depth) & ~self.is_sky

    @cached_property
    def near_and_far(self) -> tuple[float, float]:
        near = np.percentile(self.depth[self.is_solid], OUTLIER_PERCENT)
        return float(near), float(np.nanpercentile(self.depth, 100 - OUTLIER_PERCENT))

    @cached_property
    def edges(self) -> np.ndarray:
        """(4, GRID, 3), along the photo's edges; nan where the photo is transparent."""
        return edges_of(self.points)

    def point_at(self, across: float, down: float) -> np.ndarray:
        """What is at these picture coordinates. For sky or nothing, the nearest solid thing lends its depth."""
        whole = self.half_tangents if self.whole_half_tangents is None else self.whole_half_tangents
        tangent = np.array([2 * across - 1, 1 - 2 * down]) * whole
        distance = np.linalg.norm(self.tangents - tangent, axis=-1)
        return unproject(tangent) * self.depth.flat[np.argmin(np.where(self.is_solid, distance, np.inf))]
