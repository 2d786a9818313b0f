"""A grid over the photo and a margin round it."""

import math

import numpy as np
from unflat_models.imaging import Size

from unflat.geometry.scene import EDGE_MARGIN


class PaddedGrid:
    def __init__(self, inner: Size) -> None:
        self.inner = inner
        self.margin = math.ceil(EDGE_MARGIN * max(inner)) + 1
        self.size = inner[0] + 2 * self.margin, inner[1] + 2 * self.margin

    def padded(self, grid: np.ndarray) -> np.ndarray:
        """A map or a picture of the photo, whose edge goes on through the margin."""
        return np.pad(grid, [(self.margin, self.margin)] * 2 + [(0, 0)] * (grid.ndim - 2), mode="edge")

    def beyond(self, inset: int = 0) -> np.ndarray:
        """bool: the margin, and this many pixels of the photo."""
        is_beyond = np.ones(self.size[::-1], bool)
        is_beyond[self.margin + inset : -self.margin - inset, self.margin + inset : -self.margin - inset] = False
        return is_beyond

    def to_picture(self, uv: np.ndarray) -> np.ndarray:
        """Picture coordinates (..., 2), from those that run from 0 to 1 over the grid."""
        return (uv * self.size - self.margin) / self.inner
