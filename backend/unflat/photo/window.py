"""The part of a file that shows the scene. The scene is built from it alone, and the camera sees the whole picture."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from unflat_models.base import UnflatError
from unflat_models.estimate import half_width
from unflat_models.imaging import Size, resize_nearest, size_of

Box = tuple[int, int, int, int]  # left, top, right and bottom, in pixels


@dataclass(frozen=True)
class Window:
    """In picture coordinates of the whole file."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    @classmethod
    def of(cls, box: Box, size: Size) -> "Window":
        return cls(*(float(edge / side) for edge, side in zip(box, size * 2, strict=True)))

    @property
    def extent(self) -> tuple[float, float]:
        return self.right - self.left, self.bottom - self.top

    def box(self, size: Size) -> Box:
        left, top = min(round(self.left * size[0]), size[0] - 1), min(round(self.top * size[1]), size[1] - 1)
        return left, top, max(round(self.right * size[0]), left + 1), max(round(self.bottom * size[1]), top + 1)

    def size_in(self, size: Size) -> Size:
        left, top, right, bottom = self.box(size)
        return right - left, bottom - top

    def to_inside(self, u: float, v: float) -> tuple[float, float]:
        return (u - self.left) / self.extent[0], (v - self.top) / self.extent[1]

    def place_inside(self, what: str, u: float, v: float) -> tuple[float, float]:
        """Users give places in the whole picture."""
        place = self.to_inside(u, v)
        if not 0 <= min(place) <= max(place) <= 1:
            raise UnflatError(f"{what} lies on the picture's border, which is no part of the scene.")
        return place

    def fov_inside(self, fov_x_degrees: float) -> float:
        return _scaled_fov(fov_x_degrees, self.extent[0])

    def fov_of_whole(self, fov_x_degrees: float) -> float:
        return _scaled_fov(fov_x_degrees, 1 / self.extent[0])

    def crop(self, grid: np.ndarray) -> np.ndarray:
        left, top, right, bottom = self.box(size_of(grid))
        return np.ascontiguousarray(grid[top:bottom, left:right])

    def surround(self, grid: np.ndarray, size: Size, mode: Literal["constant", "edge"] = "constant") -> np.ndarray:
        """The reverse of cropping a grid of this size."""
        left, top, right, bottom = self.box(size)
        margins = [(top, size[1] - bottom), (left, size[0] - right), (0, 0)]
        return np.pad(grid, margins[: grid.ndim], mode)

    def pad(self, grid: np.ndarray) -> np.ndarray:
        """A map of the inside as one of the whole file, with 0 on the border."""
        if self == WHOLE:
            return grid
        size, rows, columns = self._place_of(size_of(grid))
        whole = np.zeros((size[1], size[0], *grid.shape[2:]), grid.dtype)
        whole[rows, columns] = grid
        return whole

    def unpad(self, whole: np.ndarray, inside: Size) -> np.ndarray:
        """The exact reverse of padding a map of this size."""
        size, rows, columns = self._place_of(inside)
        return resize_nearest(whole, size)[rows, columns]

    def _place_of(self, inside: Size) -> tuple[Size, slice, slice]:
        width, height = round(inside[0] / self.extent[0]), round(inside[1] / self.extent[1])
        left, top = min(round(self.left * width), width - inside[0]), min(round(self.top * height), height - inside[1])
        return (width, height), slice(top, top + inside[1]), slice(left, left + inside[0])


WHOLE = Window()


def halves(width: int, height: int) -> list[tuple[Box, Box, str]]:
    across, down = width // 2, height // 2
    return [
        ((0, 0, across, height), (width - across, 0, width, height), "side by side"),
        ((0, 0, width, down), (0, height - down, width, height), "one above the other"),
    ]


def _scaled_fov(degrees: float, factor: float) -> float:
    return degrees if factor == 1 else math.degrees(2 * math.atan(half_width(degrees) * factor))
