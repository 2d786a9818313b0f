"""Measures a photo's objects as they stand in the scene now, edits and modifiers included."""

from collections.abc import Collection

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..backend.jobs import JobError
from ..blender import affine, images, meshes
from ..photo import optics, panoramas, photos, placement, roles
from ..pictures import textures
from ..planning.depth_grid import GRID, DepthGrid, dilated, edges_of, grid_tangents, unproject
from . import heading

MAX_POINTS = 200_000
UNFILLED_MOVE = 0.05  # of the middle depth, where nothing was filled in and so any move opens gaps
USABLE_MARGIN = 0.04  # of the photo's longer side, past each edge. The Fill goes on a little farther.
PICTURE_SIDE = 256
UNPICKED = (roles.SURFACE, roles.WISPS, roles.DISPLACED)


def camera_to_world(photo: bpy.types.Collection) -> Matrix:
    """From the photo's camera to the world, as it was built: the artist may have moved or deleted that camera."""
    return placement.built_to_world(photo) @ heading.view_matrix(photo)


def depth_grid(photo: bpy.types.Collection) -> DepthGrid:
    bpy.context.view_layer.update()
    whole, (left, top, right, bottom) = np.array(optics.extent_of(photo)) / 2, photo.unflat.window
    tangents, centre = whole * (right - left, bottom - top), whole * (left + right - 1, 1 - top - bottom)
    directions = unproject(grid_tangents(tangents) + centre)
    present = {role for role, _ in photos.members(photo)}
    picked_depth = _depths(photo, present - {*UNPICKED, *roles.BACKGROUND, roles.POINTS}, directions)
    depth = np.fmin(picked_depth, _depths(photo, UNPICKED, directions))
    if (cloud := photos.part(photo, roles.POINTS)) is not None:
        depth = np.fmin(depth, _point_depths(cloud, camera_to_world(photo), tangents, centre))
    if np.isnan(depth).all() and panoramas.is_panorama(photo):
        raise JobError("There is nothing but sky in that direction. Look at something nearer")
    if np.isnan(depth).all():
        raise JobError("Nothing of this photo is in front of its camera. Unhide its objects or move them back")
    is_picked = picked_depth == depth
    # The Fill shows through the gaps in rims.
    depth[np.isnan(depth)] = _depths(photo, [roles.FILL], directions[np.isnan(depth)])
    is_empty = np.isnan(depth)
    depth[is_empty] = _depths(photo, [roles.SKY], directions[is_empty])

    up = np.array(heading.view_matrix(photo).to_3x3().normalized()[2])
    covered_move = photo.unflat.covered_move or UNFILLED_MOVE * float(np.median(depth[~is_empty]))
    outer_edges = _outer_edges(photo, tangents) if np.array_equal(tangents, whole) else None
    risks = np.array(photo.unflat.risks)
    return DepthGrid(tangents, up, depth, is_empty, covered_move, is_picked, outer_edges, centre, whole, risks)


def points_before(photo: bpy.types.Collection, grid: DepthGrid, depth: float, fineness: int) -> np.ndarray:
    """(n, 3), all that is nearer than this, on a finer grid. New rays are cast only along its outline."""
    directions = unproject(grid_tangents(grid.half_tangents, fineness * GRID) + grid.centre)
    is_near, block = grid.depth < depth, np.ones((fineness, fineness), bool)
    is_outline, depths = np.kron(dilated(is_near) & dilated(~is_near), block), np.kron(grid.depth, block)
    if photos.part(photo, roles.POINTS) is None:
        shown = {role for role, _ in photos.members(photo)} - set(roles.BACKGROUND)
        depths[is_outline] = _depths(photo, shown, directions[is_outline])
    return (directions * depths[..., None])[depths < depth]


def colours(photo: bpy.types.Collection, grid: DepthGrid) -> np.ndarray:
    """(GRID, GRID, 3), the picture's sRGB values there."""
    if panoramas.is_panorama(photo):
        rays = unproject(grid.tangents).reshape(-1, 3) @ np.array(heading.view_matrix(photo).to_3x3()).T
        places = panoramas.in_picture(photo, rays).reshape(grid.tangents.shape)
    else:
        places = 0.5 + grid.tangents / optics.extent_of(photo) * (1, -1)
    columns, rows = np.moveaxis((places * PICTURE_SIDE).clip(0, PICTURE_SIDE - 1).astype(int), -1, 0)
    file = textures.picture_file(photo, textures.painting_of(photo))
    return images.floats_in(file, (PICTURE_SIDE, PICTURE_SIDE))[rows, columns, :3]


def _outer_edges(photo: bpy.types.Collection, tangents: np.ndarray) -> np.ndarray | None:
    directions = edges_of(unproject(grid_tangents(tangents + 2 * USABLE_MARGIN * tangents.max())))
    depth = _depths(photo, photos.parts(photo).keys() - {roles.SHELL}, directions)
    return directions * depth[..., None] if np.isfinite(depth).all() else None


def _depths(photo: bpy.types.Collection, wanted: Collection[str], directions: np.ndarray) -> np.ndarray:
    """(...), where each of the (..., 3) rays first meets an object with one of these roles, or nan."""
    graph, to_world = bpy.context.evaluated_depsgraph_get(), camera_to_world(photo)
    depths = np.full(directions.shape[:-1], np.nan)
    for role, member in photos.members(photo):
        if role in wanted and role != roles.POINTS and member.type == "MESH":
            hits = _hit_depths(member.evaluated_get(graph), to_world, directions.reshape(-1, 3))
            depths = np.fmin(depths, hits.reshape(depths.shape))
    return depths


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


def _point_depths(cloud: bpy.types.Object, to_world: Matrix, tangents: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The nearest point in each cell of the grid, since rays cannot hit points."""
    positions = meshes.positions_of(cloud.data)
    if len(positions) > MAX_POINTS:
        positions = positions[np.random.default_rng(0).integers(len(positions), size=MAX_POINTS)]
    points = affine.transformed(positions, to_world.inverted_safe() @ cloud.matrix_world)
    points = points[points[:, 2] < 0]
    picture = ((points[:, :2] / -points[:, 2:] - centre) / tangents * (1, -1) + 1) / 2
    in_view = (np.abs(picture - 0.5) < 0.5 + USABLE_MARGIN).all(axis=1)  # a panorama's lie all round
    points, picture = points[in_view], picture[in_view]
    columns, rows = np.clip(picture * GRID, 0, GRID - 1).astype(int).T
    depths = np.full(GRID * GRID, np.nan)
    np.fmin.at(depths, rows * GRID + columns, -points[:, 2])
    return depths.reshape(GRID, GRID)
