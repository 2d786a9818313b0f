"""A photo's Gaussian splats. Its meshes stay, hidden, and stand in for them in moves, clicks and exports."""

import zlib

import bpy
import numpy as np

from ..blender import meshes, transforms
from . import photos, placement, roles

CHECKSUM = "unflat_splats"  # custom property of the point cloud's object: of its splats as they were built
STANDS_IN = "unflat_stands_in"  # custom property of a part that is hidden for that reason
COLUMNS = 14  # of the backend's PLY: position, colour, opacity, scale and rotation


def cloud_of(photo: bpy.types.Collection) -> bpy.types.Object | None:
    return next((thing for thing in photos.contents(photo) if thing.type == "POINTCLOUD" and CHECKSUM in thing), None)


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
        bpy.data.pointclouds.remove(cloud.data)
    if not ply:
        return
    if cloud is None:
        cloud = bpy.data.objects.new(f"{photo.name} Splats", bpy.data.pointclouds.new(f"{photo.name} Splats"))
        cloud.parent = photos.part(photo, roles.ROOT)
        photo.objects.link(cloud)
    if needs_placing:
        transforms.put(cloud, placement.built_to_world(photo))
    if cloud.data.users > 1:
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
        ("radiance:base", "FLOAT4", "vector", np.hstack([colours, 1 / (1 + np.exp(-logits))])),
        ("scale", "FLOAT_VECTOR", "vector", np.exp(scales) * units_per_metre),
        ("rotation", "QUATERNION", "value", rotations),
    ):
        attribute = data.attributes.get(name) or data.attributes.new(name, kind, "POINT")
        attribute.data.foreach_set(field, values.ravel())
    data.update_tag()


def _checksum(data: bpy.types.ID) -> str:
    return f"{zlib.crc32(meshes.positions_of(data).tobytes()):08x}"
