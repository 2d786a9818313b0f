"""A photo's Gaussian splats. Its meshes stay, hidden, and stand in for them in moves, clicks and exports."""

import zlib

import bpy
import numpy as np

from ..blender import meshes, transforms
from . import edits, photos, placement, roles

CHECKSUM = "unflat_splats"  # custom property of the point cloud's object: of its splats as they were built
STANDS_IN = "unflat_stands_in"  # custom property of a part that is hidden for that reason
COLUMNS = 14  # of the backend's PLY: position, colour, opacity, scale and rotation
RADIANCE, HARMONIC = "radiance:base", 0.28209479  # an attribute; and what its colours are divided by


def cloud_of(photo: bpy.types.Collection) -> bpy.types.Object | None:
    cloud = photo.unflat.cloud
    return cloud if cloud and cloud.users_collection and cloud.type == "POINTCLOUD" else None


def is_abandoned(photo: bpy.types.Collection) -> bool:
    """Whether all that showed of it was deleted, which leaves the meshes that its splats had hidden."""
    is_deleted = cloud_of(photo) is None and photos.part(photo, roles.ROOT) is None
    return is_deleted and {STANDS_IN in thing for _, thing in photos.members(photo)} == {True}


def shown_as(photo: bpy.types.Collection, thing: bpy.types.Object) -> bpy.types.Object:
    """The object whose visibility counts for this one."""
    return (STANDS_IN in thing and cloud_of(photo)) or thing


def edited(photo: bpy.types.Collection) -> list[bpy.types.Object]:
    cloud = cloud_of(photo)
    return [cloud] if cloud and cloud[CHECKSUM] != _checksum(cloud.data) else []


def build(photo: bpy.types.Collection, ply: bytes) -> None:
    """With no file, the photo goes back to showing its meshes."""
    if ply:
        bpy.context.view_layer.update()  # or it would not know the new parts yet
    for part in filter(None, (record.object for record in photo.unflat.parts)):
        stands_in = bool(ply) and part.type == "MESH" and bool(part.users_collection)
        if stands_in or part.pop(STANDS_IN, False):
            part.hide_render = stands_in
            if part.name in bpy.context.view_layer.objects:
                part.hide_set(stands_in)
        if stands_in:
            part[STANDS_IN] = True
    cloud, needs_placing = cloud_of(photo), cloud_of(photo) is None or edited(photo)
    if cloud and not ply:
        bpy.data.batch_remove([cloud.data if cloud.data.users == 1 else cloud])
    if not ply:
        return
    if cloud is None:
        name = f"{photo.name} Splats"
        cloud = photo.unflat.cloud = bpy.data.objects.new(name, bpy.data.pointclouds.new(name))
        cloud.parent = photos.part(photo, roles.ROOT)
        photo.objects.link(cloud)
    if needs_placing:
        transforms.put(cloud, placement.built_to_world(photo))
    if any(thing.data == cloud.data for thing in photos.objects_of_others(photo)):
        cloud.data = cloud.data.copy()
    _fill(cloud.data, ply, photo.unflat.units_per_metre)
    cloud[CHECKSUM] = _checksum(cloud.data)


def _fill(data: bpy.types.ID, ply: bytes, units_per_metre: float) -> None:
    """As Blender's own importer would."""
    rows = np.frombuffer(ply, "<f4", offset=ply.index(b"end_header\n") + len(b"end_header\n")).reshape(-1, COLUMNS)
    positions, colours, logits, scales, rotations = np.split(rows, [3, 6, 7, 10], axis=1)
    data.type = "GAUSSIAN_SPLAT"
    data.resize(len(rows))
    for name, kind, field, values in (
        ("position", "FLOAT_VECTOR", "vector", positions * units_per_metre),
        (edits.BUILT_POSITION, "FLOAT_VECTOR", "vector", positions * units_per_metre),
        (RADIANCE, "FLOAT4", "vector", np.hstack([colours, 1 / (1 + np.exp(-logits))])),
        ("scale", "FLOAT_VECTOR", "vector", np.exp(scales) * units_per_metre),
        ("rotation", "QUATERNION", "value", rotations),
    ):
        attribute = data.attributes.get(name) or data.attributes.new(name, kind, "POINT")
        attribute.data.foreach_set(field, values.ravel())
    data.update_tag()


def repaint(data: bpy.types.ID, colours: np.ndarray, is_cleared: np.ndarray) -> None:
    """With float (n, 3), sRGB. Those that are cleared keep no colour, size or place."""
    for name in {RADIANCE, "scale", "position", edits.BUILT_POSITION} & set(data.attributes.keys()):
        values = meshes.read(data, name, "vector", 4 if name == RADIANCE else 3)
        if name == RADIANCE:
            values[:, :3] = (colours - 0.5) / HARMONIC
        values[is_cleared] = 0
        data.attributes[name].data.foreach_set("vector", values.ravel())
    data.update_tag()


def _checksum(data: bpy.types.ID) -> str:
    return f"{zlib.crc32(meshes.positions_of(data).tobytes()):08x}"
