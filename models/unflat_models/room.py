"""The floor, walls and ceiling of a scene without its furniture. Outdoors they are the ground and the façades."""

from dataclasses import dataclass, replace

import numpy as np

UP = 2  # the axis
SEAM = 1e-5  # of its distance: by how much a ray may miss a face, so that none slips between two


@dataclass(frozen=True)
class Room:
    """Rectangles that are square to its axes, in metres from the camera."""

    axes: np.ndarray  # (3, 3): the rows are its X, Y and Z in camera axes. Z is up, and Y most nearly ahead.
    faces: np.ndarray  # (n, 2, 3): the lowest and the highest corner of each
    normals: np.ndarray  # (n, 3), inwards
    is_floor_seen: bool  # or its height is a guess

    @property
    def camera_height(self) -> float:
        return -float(self.faces[:, 0, UP].min())

    def scaled(self, factor: float) -> "Room":
        return replace(self, faces=self.faces * factor)

    def bounds(self, rays: np.ndarray) -> np.ndarray:
        """float32: the inverse depth at which rays pass one of the planes that have all the room before them, or 0."""
        offsets = np.einsum("ni,ni->n", self.faces[:, 0], self.normals)
        is_outer = (offsets < 0) & (offsets <= (self.faces @ self.normals.T).min(axis=(0, 1)))
        planes = np.unique(self.normals[is_outer] / offsets[is_outer, None], axis=0) @ self.axes
        return np.einsum("nj,...j->n...", planes, rays).max(axis=0, initial=0).astype(np.float32)

    def cast(self, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For rays (..., 3) in camera axes: the float32 inverse depth and the face that each meets; else 0 and -1."""
        along = np.einsum("ij,...j->i...", self.axes, rays).astype(np.float32, order="C")
        nearest, met = np.zeros_like(along[0]), np.full(rays.shape[:-1], -1)
        for number, ((low, high), normal) in enumerate(zip(self.faces.tolist(), self.normals, strict=True)):
            axis = int(np.abs(normal).argmax())
            if low[axis] * normal[axis] >= 0:
                continue  # it faces away
            inverse_depth = along[axis] / low[axis]
            is_met = inverse_depth > nearest
            for other in {0, 1, 2} - {axis}:
                is_met &= along[other] + SEAM >= low[other] * inverse_depth
                is_met &= along[other] - SEAM <= high[other] * inverse_depth
            nearest[is_met], met[is_met] = inverse_depth[is_met], number
        return nearest, met
