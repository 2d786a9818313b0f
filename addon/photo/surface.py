"""Where a photo's surface is, in any mode, and which point of the photo a click lands on."""

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..blender import affine, meshes
from ..blender.attributes import RADIUS_ATTRIBUTE
from . import edits, panoramas, photos, roles, splats
from .optics import Hit, extent_of

PICK_TOLERANCE = 1.5  # point radii


def hit(
    photo: bpy.types.Collection,
    depsgraph: bpy.types.Depsgraph,
    origin: Vector,
    direction: Vector,
    with_background: bool = False,
) -> Hit | None:
    """The first of the photo's parts or pieces along a ray in the world. Wisps count: thin things are nothing else."""
    hits = []
    for role, part in photos.members(photo):
        is_passed = role == roles.SHELL or (role in roles.BACKGROUND and not with_background)
        if is_passed or role not in photo.unflat.parts or not splats.shown_as(photo, part).visible_get():
            continue
        to_local = part.matrix_world.inverted_safe()
        ray = to_local @ origin, (to_local.to_3x3() @ direction).normalized()
        local = _nearest_point(part.data, *ray) if role == roles.POINTS else _on_faces(part, depsgraph, *ray)
        if local is not None:
            across, down = places(photo, role, part.data, np.array([local]))[0].clip(0, 1).tolist()
            hits.append(Hit(part.matrix_world @ local, (across, down), role))
    return min(hits, key=lambda found: (found.world - origin).length, default=None)


def _on_faces(
    part: bpy.types.Object, depsgraph: bpy.types.Depsgraph, origin: Vector, direction: Vector
) -> Vector | None:
    is_hit, location, _, _ = part.ray_cast(origin, direction, depsgraph=depsgraph)
    return location if is_hit else None


def _nearest_point(mesh: bpy.types.Mesh, origin: Vector, direction: Vector) -> Vector | None:
    offsets = meshes.positions_of(mesh) - np.array(origin, np.float32)
    along = offsets @ np.array(direction, np.float32)
    beside = np.linalg.norm(np.cross(offsets, np.array(direction, np.float32)), axis=1)
    radii = meshes.read(mesh, RADIUS_ATTRIBUTE, "value", 1).ravel() * edits.applied_transform(mesh).median_scale
    touched = along[(along > 0) & (beside < PICK_TOLERANCE * radii)]
    return origin + direction * float(touched.min()) if touched.size else None


def to_camera(photo: bpy.types.Collection, role: str, mesh: bpy.types.Mesh) -> Matrix:
    """From a part's own space to that of the photo's camera, as both were built."""
    to_built = photo.unflat.parts[role].built_matrix @ edits.applied_transform(mesh).inverted_safe()
    return photo.unflat.parts[roles.CAMERA].built_matrix.inverted() @ to_built


def places(photo: bpy.types.Collection, role: str, mesh: bpy.types.Mesh, local: np.ndarray) -> np.ndarray:
    """(n, 2) across and down the photo. Goes by where things were built, so moving a part changes nothing."""
    seen = affine.transformed(local, to_camera(photo, role, mesh))
    if panoramas.is_panorama(photo):
        return panoramas.in_picture(photo, seen @ np.array(photo.unflat.parts[roles.CAMERA].built_matrix.to_3x3()).T)
    width, height = extent_of(photo)
    return 0.5 + seen[:, :2] / -seen[:, 2:] / (width, -height)


def ray_at(photo: bpy.types.Collection, point: tuple[float, float]) -> Vector:
    """The unit direction, in the photo's built space, in which its camera sees this point of the picture."""
    if panoramas.is_panorama(photo):
        return panoramas.ray_at(photo, point)
    width, height = extent_of(photo)
    in_camera = Vector(((point[0] - 0.5) * width, (0.5 - point[1]) * height, -1))
    return (photo.unflat.parts[roles.CAMERA].built_matrix.to_3x3() @ in_camera).normalized()


def hit_at(photo: bpy.types.Collection, built_to_world: Matrix, point: tuple[float, float]) -> Hit | None:
    origin = built_to_world @ photo.unflat.parts[roles.CAMERA].built_matrix.translation
    return hit(photo, bpy.context.evaluated_depsgraph_get(), origin, built_to_world.to_3x3() @ ray_at(photo, point))
