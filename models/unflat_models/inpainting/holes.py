"""What is to be painted in a picture, and what may be gone by."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from unflat_models.imaging import Size, dilate, nearest_fill, resize_area, resize_nearest, size_of

NEARER_STEP = 0.15  # in damped log inverse depth
NEARBY = 0.04  # of the longer side


@dataclass(frozen=True)
class Holes:
    """Maps of one size, which may be smaller than the picture's. Only known and doubtful pixels are ever read."""

    wanted: np.ndarray  # bool: to be painted
    known: np.ndarray  # bool: it shows its surface and nothing else
    doubtful: np.ndarray  # bool: it shows its surface, perhaps with the fringe of a nearer thing
    depth: np.ndarray  # float32: damped log inverse depth of that surface, and in a hole of the one to be painted

    @classmethod
    def on_a_plane(cls, wanted: np.ndarray) -> "Holes":
        return cls(wanted, ~wanted, np.zeros_like(wanted), np.zeros(wanted.shape, np.float32))

    def without_nearer_things(self) -> "Holes":
        """What stands before every hole near it can only mislead. If that is all there is, it stays."""
        nearest_hole = dilate(nearest_fill(self.depth, self.wanted), math.ceil(NEARBY * max(self.depth.shape)))
        known = self.known & (self.depth < nearest_hole + NEARER_STEP)
        known = known if known.any() else self.known
        return Holes(self.wanted, known, self.doubtful, nearest_fill(self.depth, known | self.wanted))

    def resized(self, size: Size) -> "Holes":
        """A pixel is trusted only as far as all that it covers is."""
        known, seen = (_wholly(mask, size) for mask in (self.known, self.known | self.doubtful))
        return Holes(~_wholly(~self.wanted, size), known, seen & ~known, resize_nearest(self.depth, size))

    def reach(self) -> np.ndarray:
        """float32: each pixel's distance from the closest known one."""
        return cv2.distanceTransform((~self.known).view(np.uint8), cv2.DIST_L2, 3)


def _wholly(mask: np.ndarray, size: Size) -> np.ndarray:
    if size[0] >= size_of(mask)[0] and size[1] >= size_of(mask)[1]:
        return resize_nearest(mask, size)
    return resize_area((~mask).astype(np.float32), size) == 0
