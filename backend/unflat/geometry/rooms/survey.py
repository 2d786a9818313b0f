"""A small copy of a depth map, as points and planes. Floors and walls are large."""

from dataclasses import dataclass, replace

import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.imaging import fit_size, pixel_centres, resize_nearest, size_of
from unflat_models.room import Room

from unflat.geometry.camera import Camera

SURVEY_SIZE = 128  # pixels along a photo's longer side
ON_PLANE, ASKEW = 0.08, 0.35  # in log distance, and a sine: with either, a pixel half counts as on a plane


@dataclass(frozen=True)
class Survey:
    """Rows of the pixels that are land. A plane's inverse depth is the dot product of its vector with the ray."""

    rays: np.ndarray  # (n, 3)
    planes: np.ndarray  # (n, 3): that which each pixel lies on
    is_land: np.ndarray  # bool (h, w): where they are

    @classmethod
    def of(cls, estimate: Estimate, camera: Camera) -> "Survey":
        size = fit_size(size_of(estimate.sky), round(SURVEY_SIZE * camera.size_factor))
        inverse_depth = resize_nearest(estimate.inverse_depth, size)
        is_land = resize_nearest(estimate.sky, size) <= 0.5
        rays = camera.rays(pixel_centres(size, size_of(estimate.sky)))[is_land]
        normals = camera.normals(inverse_depth)[is_land]
        return cls(rays, normals * (inverse_depth[is_land] / dot(normals, rays))[:, None], is_land)

    @property
    def inverse_depth(self) -> np.ndarray:
        return dot(self.planes, self.rays)

    @property
    def points(self) -> np.ndarray:
        return self.rays / self.inverse_depth[:, None]

    @property
    def normals(self) -> np.ndarray:
        """Of unit length, facing the camera."""
        return -self.planes / np.sqrt(dot(self.planes, self.planes))[:, None]

    def along(self, axes: np.ndarray) -> "Survey":
        """In other axes, which are the rows of this rotation."""
        rays, planes = (np.einsum("ij,nj->ni", axes.astype(np.float32), each) for each in (self.rays, self.planes))
        return replace(self, rays=rays, planes=planes)


def bareness(room: Room, rays: np.ndarray, inverse_depth: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, ...]:
    """From 0 to 1, how surely each pixel shows the room itself; and the room's inverse depth there."""
    planes, faces = room.cast(rays)
    cosines = dot(normals, (room.normals @ room.axes).astype(np.float32)[faces]).clip(0, 1)
    misses = np.square(np.log(planes.clip(1e-9) / inverse_depth) / ON_PLANE) + (1 - cosines**2) / ASKEW**2
    return 1 / (1 + misses**2), planes


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Along the last axis. Not `@`, which waits for all of OpenBLAS's threads."""
    return np.einsum("...i,...i", first, second)


def agreement(misses: np.ndarray, tolerance: float) -> np.ndarray:
    return np.exp(-0.5 * np.square(misses / tolerance))
