"""Which way each place of a panorama looks. Its middle column looks along -z, and its axis is y."""

import math
from dataclasses import dataclass, replace

import numpy as np

EQUIRECTANGULAR, CYLINDRICAL, FISHEYE = "equirectangular", "cylindrical", "fisheye"
NARROWEST = 5  # degrees, across and up
TALLEST_CYLINDER = 80  # degrees of latitude
WIDEST_FISHEYE = 250  # degrees
PHOTO_DEGREES = 90  # a part this wide gets as many pixels as a photo does
MOST_PHOTOS = 2  # but a whole turn gets only this many times as many across


@dataclass(frozen=True)
class Panorama:
    """Columns are even in longitude. Rows are even in latitude, or on a cylinder in its tangent."""

    projection: str = EQUIRECTANGULAR
    degrees: float = 360.0  # across
    top: float = 90.0  # the latitudes of its edges, in degrees
    bottom: float = -90.0

    @classmethod
    def of_square_pixels(
        cls, projection: str, degrees: float, size: tuple[int, int], horizon: float = 0.5
    ) -> "Panorama":
        """`horizon` is its place down the picture, from 0 to 1."""
        edges = math.radians(degrees) * size[1] / size[0] * np.array([horizon, horizon - 1])
        top, bottom = np.degrees(np.arctan(edges) if projection == CYLINDRICAL else edges).clip(-90, 90).tolist()
        return cls(projection, degrees, top, bottom)

    @property
    def is_sound(self) -> bool:
        is_known = self.projection == EQUIRECTANGULAR or (
            self.projection == CYLINDRICAL and max(self.top, -self.bottom) <= TALLEST_CYLINDER
        )
        has_size = NARROWEST <= self.degrees <= 360 and self.top - self.bottom >= NARROWEST
        return is_known and has_size and self.top <= 90 and self.bottom >= -90

    @property
    def is_ring(self) -> bool:
        """Whether its ends join."""
        return self.degrees == 360

    @property
    def is_sphere(self) -> bool:
        return self.is_ring and self.top == 90 and self.bottom == -90

    @property
    def size_factor(self) -> float:
        """How many times as long as a photo's its maps and textures are."""
        return min(max(self.degrees / PHOTO_DEGREES, 1), MOST_PHOTOS) * max(self.degrees / 360, 1)

    @property
    def bounds(self) -> "Panorama":
        """The longitudes and latitudes that it takes in."""
        return self

    @property
    def poles(self) -> tuple[float, float]:
        """The v of the rows that are each one point. A cylinder never gets there."""
        north, south = self.v_of(np.radians([90, -90])).tolist()
        return north, south

    def widened(self, share: float) -> "Panorama":
        """With this share of its width added at each end."""
        return replace(self, degrees=self.degrees * (1 + 2 * share))

    def longitude(self, u: np.ndarray) -> np.ndarray:
        """Radians."""
        return (u - 0.5) * math.radians(self.degrees)

    def latitude(self, v: np.ndarray) -> np.ndarray:
        """Radians."""
        top, bottom = self._edges
        height = top + v * (bottom - top)
        return np.arctan(height) if self.projection == CYLINDRICAL else height

    def v_of(self, latitude: np.ndarray) -> np.ndarray:
        top, bottom = self._edges
        return (self._height(latitude) - top) / (bottom - top)

    def rays(self, uv: np.ndarray) -> np.ndarray:
        """(..., 3), of unit length."""
        return direction(self.longitude(uv[..., 0]), self.latitude(uv[..., 1]))

    def pixel_rays(self, size: tuple[int, int]) -> np.ndarray:
        """float32 (h, w, 3), of unit length."""
        u, v = ((np.arange(count, dtype=np.float32) + 0.5) / count for count in size)
        return direction(self.longitude(u)[None], self.latitude(v)[:, None])

    def pixel_areas(self, size: tuple[int, int]) -> np.ndarray:
        """float32 (h, w), in steradians."""
        bands = -np.diff(np.sin(self.latitude(np.linspace(0, 1, size[1] + 1))))
        return np.repeat(bands[:, None] * math.radians(self.degrees) / size[0], size[0], axis=1).astype(np.float32)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Picture coordinates (..., 2)."""
        x, y, z = np.moveaxis(points, -1, 0)
        u = 0.5 + np.arctan2(x, -z) / math.radians(self.degrees)
        return np.stack([u, self.v_of(np.arctan2(y, np.hypot(x, z)))], axis=-1)

    def normals(self, inverse_depth: np.ndarray, along_u: np.ndarray, along_v: np.ndarray) -> np.ndarray:
        """float32 (h, w, 3), of unit length and facing the centre, from a map and its steps from pixel to pixel."""
        height, width = inverse_depth.shape
        rays = self.pixel_rays((width, height))
        level = np.hypot(rays[..., :1], rays[..., 2:])
        east = np.cross(rays, np.array([0, 1, 0], np.float32)) / level
        row_angles = np.diff(self.latitude(np.linspace(0, 1, height + 1, dtype=np.float32)))[:, None]
        eastwards = along_u[..., None] / (level * np.float32(math.radians(self.degrees) / width))
        # On a plane, inverse distance is a dot product with the ray; this is the vector that it is taken with.
        plane = inverse_depth[..., None] * rays + eastwards * east
        plane += (along_v / row_angles)[..., None] * np.cross(east, rays)
        return -plane / np.linalg.norm(plane, axis=-1, keepdims=True)

    @property
    def _edges(self) -> tuple[float, float]:
        top, bottom = self._height(np.radians([self.top, self.bottom])).tolist()
        return top, bottom

    def _height(self, latitude: np.ndarray) -> np.ndarray:
        return np.tan(latitude) if self.projection == CYLINDRICAL else latitude


@dataclass(frozen=True)
class Fisheye(Panorama):
    """Equidistant: a place's distance from the middle of the picture is its angle from the view axis.

    Its `degrees`, `top` and `bottom` are along the middle row and the middle column.
    """

    projection: str = FISHEYE

    @classmethod
    def across(cls, degrees: float, size: tuple[int, int]) -> "Fisheye":
        top = degrees * size[1] / size[0] / 2
        return cls(FISHEYE, degrees, top, -top)

    @property
    def is_sound(self) -> bool:
        has_size = all(NARROWEST <= side <= WIDEST_FISHEYE for side in (self.degrees, 2 * self.top))
        return has_size and self.bottom == -self.top

    @property
    def bounds(self) -> Panorama:
        """Its corners reach farther round than its sides. What lies behind the camera is mostly outside its circle."""
        x, _, z = self.rays(np.array([1.0, 0.0]))
        degrees = max(self.degrees, min(2 * math.degrees(math.atan2(x, -z)), 180))
        return Panorama(EQUIRECTANGULAR, degrees, min(self.top, 90), max(self.bottom, -90))

    @property
    def poles(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def rays(self, uv: np.ndarray) -> np.ndarray:
        x, y = self.longitude(uv[..., 0]), self.latitude(uv[..., 1])
        angle = np.hypot(x, y)
        shrink = np.sinc(angle / math.pi)
        return np.stack([x * shrink, y * shrink, -np.cos(angle)], axis=-1)

    def pixel_rays(self, size: tuple[int, int]) -> np.ndarray:
        u, v = ((np.arange(count, dtype=np.float32) + 0.5) / count for count in size)
        return self.rays(np.stack(np.meshgrid(u, v), axis=-1))

    def pixel_areas(self, size: tuple[int, int]) -> np.ndarray:
        along_v, along_u = np.gradient(self.pixel_rays(size), axis=(0, 1))
        return np.linalg.norm(np.cross(along_u, along_v), axis=-1)

    def project(self, points: np.ndarray) -> np.ndarray:
        x, y, z = np.moveaxis(points, -1, 0)
        aside = np.maximum(np.hypot(x, y), 1e-20)
        stretch = np.arctan2(aside, -z) / aside
        return np.stack([0.5 + x * stretch / math.radians(self.degrees), self.v_of(y * stretch)], axis=-1)

    def normals(self, inverse_depth: np.ndarray, along_u: np.ndarray, along_v: np.ndarray) -> np.ndarray:
        rays = self.pixel_rays((inverse_depth.shape[1], inverse_depth.shape[0]))
        down, right = np.gradient(rays, axis=(0, 1))
        # Cramer's rule, for the vector whose dot products with the ray and its steps are the map and its steps.
        plane = inverse_depth[..., None] * np.cross(right, down)
        plane += along_u[..., None] * np.cross(down, rays) + along_v[..., None] * np.cross(rays, right)
        return -plane / np.linalg.norm(plane, axis=-1, keepdims=True)


def panorama_of(projection: str, degrees: float, top: float, bottom: float) -> Panorama:
    """From its fields, as they are stored."""
    return (Fisheye if projection == FISHEYE else Panorama)(projection, degrees, top, bottom)


def direction(longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """(..., 3), of unit length, from radians."""
    level = np.cos(latitude)
    return np.stack(np.broadcast_arrays(level * np.sin(longitude), np.sin(latitude), -level * np.cos(longitude)), -1)
