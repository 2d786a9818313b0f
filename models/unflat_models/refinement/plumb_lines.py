"""A post stands upright, so one distance gives the depth of all of it."""

import math
from dataclasses import dataclass

import numpy as np

from unflat_models.estimate import half_width
from unflat_models.imaging import Size

MOST_LEAN = math.sin(math.radians(4))  # the up vector is itself an estimate


@dataclass(frozen=True)
class Plumb:
    size: Size
    fov_x_degrees: float
    up: np.ndarray  # (3,), unit length, in camera axes

    def inverse_depth(self, pixels: np.ndarray) -> np.ndarray | None:
        """But for a factor, of a post through these flat indices. None if they do not line up as a post does."""
        width, height = self.size
        rows, columns = np.divmod(pixels, width)
        focal = width / 2 / half_width(self.fov_x_degrees)
        rays = np.column_stack([columns - width / 2, height / 2 - rows, np.full(len(pixels), -focal)]) / focal
        across = np.cross(rays[0], rays[-1])
        if abs(across @ self.up) >= MOST_LEAN * np.linalg.norm(across):
            return None
        return np.linalg.norm(np.cross(rays, self.up), axis=1)
