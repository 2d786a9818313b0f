"""The camera model: the one place that knows how a place in the picture becomes a ray.

Picture coordinates `uv` run from 0 to 1, v down. Camera axes are x right, y up, looking along -z.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from unflat_models.estimate import Estimate, half_width
from unflat_models.imaging import Size, pixel_centres, size_of
from unflat_models.projection import Panorama

from unflat.photo.window import Window

VIEW_SIZE, VIEW_FOV_DEGREES = (1920, 1080), 80.0  # of the camera that stands in a panorama
VIEW_SHARE = 0.95  # of a narrow panorama's width or height, at most


@dataclass(frozen=True)
class Camera:
    """A pinhole. Another projection overrides `focal`, `rays`, `depth_of`, `project` and `normals`."""

    width: int  # of the upright photo, in pixels
    height: int
    fov_x_degrees: float
    to_world: np.ndarray  # float (4, 4), rigid
    principal_point: tuple[float, float] = (0.5, 0.5)  # where the view axis meets the picture

    @classmethod
    def of(cls, estimate: Estimate, size: Size) -> "Camera":
        """At the origin, for a photo of this size."""
        if estimate.panorama:
            return PanoramaCamera(*size, estimate.fov_x_degrees, np.eye(4), panorama=estimate.panorama)
        return cls(size[0], size[1], estimate.fov_x_degrees, np.eye(4), estimate.principal_point)

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def view(self) -> "Camera":
        """The pinhole camera that a scene is handed over with."""
        return self

    @property
    def size_factor(self) -> float:
        """How many times as long as a photo's its maps are."""
        return 1.0

    @property
    def focal(self) -> float:
        """Picture widths for each radian, at the middle of the picture."""
        return 1 / self._extent[0]

    @property
    def fov_y_radians(self) -> float:
        return 2 * math.atan(half_width(self.fov_x_degrees) / (self.width / self.height))

    def rays(self, uv: np.ndarray) -> np.ndarray:
        """(..., 3) in camera axes: the points at a depth of 1."""
        width, height = self._extent
        x, y = (uv[..., 0] - self.principal_point[0]) * width, (self.principal_point[1] - uv[..., 1]) * height
        return np.stack([x, y, np.full_like(x, -1)], axis=-1)

    def depth_of(self, points: np.ndarray) -> np.ndarray:
        """What a depth map holds for points (..., 3) in camera axes: their distance along the view axis."""
        return -points[..., 2]

    def project(self, points: np.ndarray) -> np.ndarray:
        """Picture coordinates (..., 2) of points in camera axes."""
        width, height = self._extent
        return points[..., :2] / self.depth_of(points)[..., None] / (width, -height) + self.principal_point

    def normals(self, inverse_depth: np.ndarray) -> np.ndarray:
        """float32 (h, w, 3) in camera axes, unit length, facing the camera. They hold right up to an outline."""
        along_u, along_v = (gentler_slope(inverse_depth, axis) * inverse_depth.shape[axis] for axis in (1, 0))
        uv = pixel_centres(size_of(inverse_depth)) - np.array(self.principal_point, np.float32)
        width, height = self._extent
        # A plane's inverse depth is linear in the picture, and its coefficients are the plane's normal.
        at_centre = inverse_depth - along_u * uv[..., 0] - along_v * uv[..., 1]
        normals = np.stack([-along_u / width, along_v / height, at_centre], axis=-1)
        return normals / np.sqrt(np.einsum("...i,...i", normals, normals))[..., None]

    def unproject(self, uv: np.ndarray, depth: np.ndarray) -> np.ndarray:
        """(..., 3) in camera axes."""
        return self.rays(uv) * depth[..., None]

    def world_points(self, uv: np.ndarray, depth: np.ndarray) -> np.ndarray:
        """float32 (..., 3) in world axes."""
        return (self.unproject(uv, depth) @ self.to_world[:3, :3].T + self.to_world[:3, 3]).astype(np.float32)

    def from_world(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) in camera axes."""
        return (points - self.to_world[:3, 3]) @ self.to_world[:3, :3]

    def through(self, window: Window, width: int) -> "Camera":
        """The pinhole that sees this part of the picture, or past its edges, so many pixels wide."""
        height = max(round(width * window.extent[1] * self.height / (window.extent[0] * self.width)), 1)
        fov, axis = window.fov_inside(self.fov_x_degrees), window.to_inside(*self.principal_point)
        return Camera(width, height, fov, self.to_world, axis)

    def pixel_footprint(self, depth: np.ndarray, columns: int) -> np.ndarray:
        """How wide a pixel is at each depth, in a picture of this many columns."""
        return depth / np.float32(self.focal * columns)

    @property
    def _extent(self) -> tuple[float, float]:
        """The picture's width and height at a depth of 1."""
        width = 2 * half_width(self.fov_x_degrees)
        return width, width * self.height / self.width


@dataclass(frozen=True)
class PanoramaCamera(Camera):
    """Its depth is the distance along each ray."""

    panorama: Panorama = field(default_factory=Panorama)

    @property
    def view(self) -> Camera:
        """An ordinary lens at the centre, looking at the picture's middle and seeing nothing past its edges."""
        panorama, (width, height) = self.panorama, VIEW_SIZE
        tallest = half_width(min(VIEW_SHARE * (panorama.top - panorama.bottom), VIEW_FOV_DEGREES))
        fov = min(
            VIEW_FOV_DEGREES, VIEW_SHARE * panorama.degrees, 2 * math.degrees(math.atan(tallest * width / height))
        )
        half_height = math.atan(half_width(fov) * height / width)
        top, bottom = math.radians(panorama.top), math.radians(panorama.bottom)
        pitch = min(max(0, bottom + half_height), top - half_height)
        turn = np.eye(4)
        turn[1:3, 1:3] = (math.cos(pitch), -math.sin(pitch)), (math.sin(pitch), math.cos(pitch))
        return Camera(width, height, fov, self.to_world @ turn)

    @property
    def size_factor(self) -> float:
        return self.panorama.size_factor

    @property
    def focal(self) -> float:
        return 1 / math.radians(self.panorama.degrees)

    def rays(self, uv: np.ndarray) -> np.ndarray:
        return self.panorama.rays(uv)

    def depth_of(self, points: np.ndarray) -> np.ndarray:
        return np.linalg.norm(points, axis=-1)

    def project(self, points: np.ndarray) -> np.ndarray:
        return self.panorama.project(points)

    def normals(self, inverse_depth: np.ndarray) -> np.ndarray:
        return self.panorama.normals(inverse_depth, gentler_slope(inverse_depth, 1), gentler_slope(inverse_depth, 0))


def gentler_slope(grid: np.ndarray, axis: int) -> np.ndarray:
    """The smaller of the steps to the two neighbours, since the other may cross an outline."""
    if grid.shape[axis] == 1:
        return np.zeros_like(grid)
    steps = np.diff(grid, axis=axis)
    before = np.concatenate([steps.take([0], axis), steps], axis)
    after = np.concatenate([steps, steps.take([-1], axis)], axis)
    return np.where(np.abs(before) < np.abs(after), before, after)
