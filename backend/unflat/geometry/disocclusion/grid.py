"""The grid, with a margin round the photo, on which all that the photo does not show is made."""

import math

import cv2
import numpy as np
from unflat_models.imaging import Size, max_pool, resize_linear, resize_nearest, scale_size

from unflat.geometry.scene import EDGE_MARGIN
from unflat.photo import Photo

GREATEST_ZOOM = 8


class PaddedGrid:
    """A page of the Fill's texture covers it at a whole multiple of its size, which is called the page's zoom.

    Its size, margin and zooms are a stored format: artists paint on the pages, and keep that through a rebuild.
    """

    def __init__(self, surface_size: Size, longest: int, block: int) -> None:
        """Its sides are multiples of `block`."""
        self._pooling = math.ceil(max(surface_size) / longest)
        self.inner = scale_size(surface_size, 1 / self._pooling)
        self.margin = math.ceil(EDGE_MARGIN * max(self.inner)) + 1
        width, height = (max(math.ceil((side + 2 * self.margin) / block), 2) * block for side in self.inner)
        self.size = width, height
        self.is_margin = self.padded(np.zeros(self.inner[::-1], bool), True)

    def zoom_for(self, photo: Photo, longest: int) -> int:
        """The zoom that makes the photo about this long, or no sharper than it is."""
        photo_zoom = math.ceil(photo.width / self.inner[0] - 0.1)
        return max(min(round(longest / max(self.inner)), photo_zoom, GREATEST_ZOOM), 1)

    def page(self, photo: Photo, zoom: int) -> np.ndarray:
        """uint8 RGB: the photo in its place."""
        size = scale_size(self.inner, zoom)
        return cv2.copyMakeBorder(resize_linear(photo.rgb(max(size)), size), *self.borders(zoom), cv2.BORDER_REPLICATE)

    def greatest(self, fine: np.ndarray, outside: float) -> np.ndarray:
        """A map at the surface's size, max-pooled onto the grid."""
        whole = resize_nearest(fine, scale_size(self.inner, self._pooling))
        return self.padded(max_pool(whole, self._pooling), outside)

    def least(self, fine: np.ndarray, outside: float) -> np.ndarray:
        return -self.greatest(-fine, -outside)

    def to_picture(self, uv: np.ndarray) -> np.ndarray:
        """Picture coordinates (..., 2), from those that run from 0 to 1 over the grid."""
        return (uv * self.size - self.margin) / self.inner

    def padded(self, grid: np.ndarray, value: float) -> np.ndarray:
        top, bottom, left, right = self.borders()
        return np.pad(grid, ((top, bottom), (left, right)), constant_values=value)

    def continued(self, grid: np.ndarray) -> np.ndarray:
        """A map of the grid, in which all of the margin has the value of its innermost ring."""
        top, bottom, left, right = (border - 1 for border in self.borders())
        return np.pad(grid[top:-bottom, left:-right], ((top, bottom), (left, right)), mode="edge")

    def cropped(self, grid: np.ndarray) -> np.ndarray:
        """The photo's own part of a page or a map of any zoom."""
        top, bottom, left, right = self.borders(grid.shape[1] // self.size[0])
        return grid[top:-bottom, left:-right]

    def borders(self, zoom: int = 1) -> tuple[int, int, int, int]:
        """Top, bottom, left and right."""
        right, bottom = (outer - inner - self.margin for outer, inner in zip(self.size, self.inner, strict=True))
        return self.margin * zoom, bottom * zoom, self.margin * zoom, right * zoom
