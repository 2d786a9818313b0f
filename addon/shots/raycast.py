"""Measures a photo's objects as they stand in the scene now, edits and modifiers included."""

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..backend.jobs import JobError
from ..scene import meshes, photos
from ..scene.displaced import frame_of
from ..scene.surface import transformed
from .depth_grid import GRID, DepthGrid, grid_tangents, unproject

RAY_CAST_ROLES = ("SURFACE", "SUBJECT", "DISPLACED")
MAX_POINTS = 200_000
UNFILLED_MOVE = 0.05  # of the middle depth, where nothing was filled in and so any move opens gaps


def camera_to_world(photo: bpy.types.Collection) -> Matrix:
    """From the photo's camera to the world, as it was built: the artist may have moved or deleted that camera."""
    root = photos.part(photo, "ROOT")
    built = photo.unflat.parts["CAMERA"].built_matrix
    return built.copy() if root is None else root.matrix_world @ built


def half_tangents(photo: bpy.types.Collection) -> np.ndarray:
    return np.array(frame_of(photo.unflat.width, photo.unflat.height, photo.unflat.fov_x_degrees)) / 2


def depth_grid(photo: bpy.types.Collection) -> DepthGrid:
    graph = bpy.context.evaluated_depsgraph_get()
    to_world, tangents = camera_to_world(photo), half_tangents(photo)
    directions = unproject(grid_tangents(tangents)).reshape(-1, 3)

    depth = np.full(GRID * GRID, np.nan)
    for part in photos.parts(photo, RAY_CAST_ROLES).values():
        depth = np.fmin(depth, _hit_depths(part.evaluated_get(graph), to_world, directions))
    if (cloud := photos.part(photo, "POINTS")) is not None:
        depth = np.fmin(depth, _point_depths(cloud, to_world, tangents))
    is_empty = np.isnan(depth)
    if is_empty.all():
        raise JobError("Nothing of this photo is in front of its camera. Unhide its objects or move them back")
    if (sky := photos.part(photo, "SKY")) is not None:
        depth[is_empty] = _hit_depths(sky.evaluated_get(graph), to_world, directions[is_empty])

    up = photo.unflat.parts["CAMERA"].built_matrix.to_3x3().normalized()[2]
    covered_move = photo.unflat.covered_move or UNFILLED_MOVE * float(np.median(depth[~is_empty]))
    return DepthGrid(tangents, np.array(up), depth.reshape(GRID, GRID), is_empty.reshape(GRID, GRID), covered_move)


def _hit_depths(part: bpy.types.Object, to_world: Matrix, directions: np.ndarray) -> np.ndarray:
    """(n,), the depth at which each of the (n, 3) rays meets the object, or nan."""
    depths = np.full(len(directions), np.nan)
    if part.hide_viewport or not part.is_evaluated:  # switched off, so Blender has no mesh to hit
        return depths
    to_object = part.matrix_world.inverted_safe() @ to_world
    to_camera = to_object.inverted_safe()
    origin, turn = to_object.translation, to_object.to_3x3()
    for index, direction in enumerate(directions.tolist()):
        is_hit, location, _, _ = part.ray_cast(origin, turn @ Vector(direction))
        if is_hit:
            depths[index] = -(to_camera @ location).z
    return depths


def _point_depths(cloud: bpy.types.Object, to_world: Matrix, tangents: np.ndarray) -> np.ndarray:
    """The nearest point in each cell of the grid, since rays cannot hit points."""
    positions = meshes.positions_of(cloud.data)
    if len(positions) > MAX_POINTS:
        positions = positions[np.random.default_rng(0).integers(len(positions), size=MAX_POINTS)]
    points = transformed(positions, to_world.inverted_safe() @ cloud.matrix_world)
    points = points[points[:, 2] < 0]
    picture = (points[:, :2] / -points[:, 2:] / tangents * (1, -1) + 1) / 2
    columns, rows = np.clip(picture * GRID, 0, GRID - 1).astype(int).T
    depths = np.full(GRID * GRID, np.nan)
    np.fmin.at(depths, rows * GRID + columns, -points[:, 2])
    return depths
