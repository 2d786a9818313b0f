"""Between picture coordinates (0..1, v down) and space."""

import numpy as np
from unflat_models.estimate import half_width
from unflat_models.imaging import pixel_centres, size_of

from unflat.geometry.scene import Camera


def in_camera(camera: Camera, uv: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """(..., 3) in camera axes, from picture coordinates (..., 2) and the distance along the view axis."""
    width = 2 * half_width(camera.fov_x_degrees)
    x = (uv[..., 0] - 0.5) * width
    y = (0.5 - uv[..., 1]) * (width * camera.height / camera.width)
    return np.stack([x * depth, y * depth, -depth], axis=-1)


def in_world(camera: Camera, uv: np.ndarray, depth: np.ndarray) -> np.ndarray:
    return (in_camera(camera, uv, depth) @ camera.to_world[:3, :3].T + camera.to_world[:3, 3]).astype(np.float32)


def surface_normals(camera: Camera, inverse_depth: np.ndarray) -> np.ndarray:
    """float32 (h, w, 3) in camera axes, unit length, facing the camera. They hold right up to an outline."""
    along_u, along_v = (gentler_slope(inverse_depth, axis) * inverse_depth.shape[axis] for axis in (1, 0))
    uv = pixel_centres(size_of(inverse_depth))
    width = 2 * half_width(camera.fov_x_degrees)
    # A plane's inverse depth is linear in the picture, and its coefficients are the plane's normal.
    at_centre = inverse_depth - along_u * (uv[..., 0] - 0.5) - along_v * (uv[..., 1] - 0.5)
    normals = np.stack([-along_u / width, along_v / (width * camera.height / camera.width), at_centre], axis=-1)
    return normals / np.sqrt(np.einsum("...i,...i", normals, normals))[..., None]


def gentler_slope(grid: np.ndarray, axis: int) -> np.ndarray:
    """The smaller of the steps to the two neighbours, since the other may cross an outline."""
    if grid.shape[axis] == 1:
        return np.zeros_like(grid)
    steps = np.diff(grid, axis=axis)
    before = np.concatenate([steps.take([0], axis), steps], axis)
    after = np.concatenate([steps, steps.take([-1], axis)], axis)
    return np.where(np.abs(before) < np.abs(after), before, after)
