"""What the photo's camera sees, as a coarse grid of depths.

Points are in that camera's space: x right, y up, looking along -z. Tangents are normalised image coordinates,
(x, y) divided by the depth. Picture coordinates run from 0 to 1, across and down.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

GRID = 64
EDGE_INSET = 0.002  # a ray along the very edge could slip past the mesh
OUTLIER_PERCENT = 3
SKY_FACTOR = 1000  # where nothing is hit counts as this many times the farthest thing
MIN_SALIENCY = 0.03
SUBJECT_CELLS = 9
CENTRE_SPREAD = 0.3


def grid_tangents(half_tangents: np.ndarray) -> np.ndarray:
    """(GRID, GRID, 2), rows from the top down, reaching to the edges of a picture with these half tangents."""
    steps = np.linspace(-1, 1, GRID) * (1 - 2 * EDGE_INSET)
    return np.stack(np.meshgrid(steps, -steps), axis=-1) * half_tangents


def unproject(tangents: np.ndarray) -> np.ndarray:
    """(..., 3), the points at depth 1."""
    return np.concatenate([tangents, np.full_like(tangents[..., :1], -1)], axis=-1)


@dataclass(frozen=True)
class DepthGrid:
    half_tangents: np.ndarray  # (2,), tangents of half the photo's width and height
    up: np.ndarray  # (3,), unit length
    depth: np.ndarray  # (GRID, GRID) at grid_tangents; nan where nothing is
    is_sky: np.ndarray  # bool (GRID, GRID)
    covered_move: float  # the largest sideways move for which the background was filled in behind outlines

    @cached_property
    def points(self) -> np.ndarray:
        return unproject(grid_tangents(self.half_tangents)) * self.depth[..., None]

    @cached_property
    def is_solid(self) -> np.ndarray:
        return np.isfinite(self.depth) & ~self.is_sky

    @cached_property
    def near_and_far(self) -> tuple[float, float]:
        near = np.percentile(self.depth[self.is_solid], OUTLIER_PERCENT)
        return float(near), float(np.nanpercentile(self.depth, 100 - OUTLIER_PERCENT))

    @cached_property
    def border(self) -> np.ndarray:
        """(n, 3), a closed line round the photo's edge; nan where the photo is transparent."""
        points = self.points
        return np.concatenate([points[0], points[:, -1], points[-1, ::-1], points[::-1, 0]])

    def point_at(self, across: float, down: float) -> np.ndarray:
        """What is at these picture coordinates. For sky or nothing, the nearest solid thing lends its depth."""
        tangent = np.array([2 * across - 1, 1 - 2 * down]) * self.half_tangents
        distance = np.linalg.norm(grid_tangents(self.half_tangents) - tangent, axis=-1)
        return unproject(tangent) * self.depth.flat[np.argmin(np.where(self.is_solid, distance, np.inf))]

    @cached_property
    def subject(self) -> np.ndarray:
        """The peak of a depth saliency with a centre prior; failing that, a central point at a middling depth."""
        depth = np.where(self.is_solid, self.depth, SKY_FACTOR * self.depth[self.is_solid].max())
        # A floor or a side wall is near too, but only an object has something farther on both its left and right.
        farthest_left = np.maximum.accumulate(depth, axis=1)
        farthest_right = np.maximum.accumulate(depth[:, ::-1], axis=1)[:, ::-1]
        prominence = 1 - depth / np.minimum(farthest_left, farthest_right)
        off_centre = np.linalg.norm(grid_tangents(np.full(2, 0.5)), axis=-1)
        centrality = np.exp(-0.5 * (off_centre / CENTRE_SPREAD) ** 2) * self.is_solid
        windows = np.lib.stride_tricks.sliding_window_view(
            np.pad(prominence, SUBJECT_CELLS // 2), (SUBJECT_CELLS, SUBJECT_CELLS)
        )
        # A peak against the sky stands out too, but what is close makes the better pivot.
        closeness = np.sqrt(np.minimum(1, np.median(depth[self.is_solid]) / depth))
        saliency = np.minimum(prominence, windows.mean(axis=(2, 3))) * centrality * closeness
        if saliency.max() < MIN_SALIENCY:
            saliency = centrality / (1 + np.abs(np.log(depth / np.median(depth[self.is_solid]))))
        return self.points.reshape(-1, 3)[np.argmax(saliency)]
