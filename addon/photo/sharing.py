"""A copy of a scene or a collection shares data with its original. Each takes its own before it changes any."""

import bpy

from ..blender import images, slots
from . import photos


def make_single_user(photo: bpy.types.Collection) -> None:
    """Of its parts that are out of the scene, and of its materials."""
    others = [other for other in photos.every_photo() if other != photo]
    for other in others:
        _copy_shared_parts(photo, other)
    foreign = photos.objects_of_others(photo)
    own = {record.object for record in photo.unflat.parts} | {thing for _, thing in photos.members(photo)}
    own = {thing for thing in own - foreign - {None} if thing.type == "MESH" and thing.library is None}
    shared = _materials(own) & _materials(foreign)
    copies = {material: material.copy() for material in shared}
    foreign_meshes = {thing.data for thing in foreign}
    meshes = {mesh: mesh.copy() for mesh in {thing.data for thing in own} & foreign_meshes}
    for thing in own:
        thing.data = meshes.get(thing.data, thing.data)
        slots.swap_materials(thing, copies)


def users_of(photo: bpy.types.Collection, mesh: bpy.types.Mesh) -> list[bpy.types.Object]:
    """A part and its linked duplicates, without those of other photos and other files."""
    things = [thing for thing in bpy.data.objects if thing.data == mesh and thing.library is None]
    foreign = photos.objects_of_others(photo)
    return [thing for thing in things if thing not in foreign]


def with_linked_duplicates(photo: bpy.types.Collection, part: bpy.types.Object) -> list[bpy.types.Object]:
    return list(dict.fromkeys([part, *users_of(photo, part.data)])) if part.data.users > 1 else [part]


def own_canvas(photo: bpy.types.Collection, name: str) -> None:
    """`name` is that of the setting that holds it."""
    canvas = getattr(photo.unflat, name)
    if canvas is not None and any(
        getattr(other.unflat, name) == canvas for other in photos.every_photo() if other != photo
    ):
        images.keep_strokes(canvas)
        setattr(photo.unflat, name, canvas.copy())


def _copy_shared_parts(photo: bpy.types.Collection, other: bpy.types.Collection) -> None:
    """Blender copies only what is in the scene, so both photos still hold the same absent parts."""
    role_in_other = {record.object: record.name for record in other.unflat.parts if record.object}
    for record in photo.unflat.parts:
        thing = record.object
        if thing not in role_in_other or photo in thing.users_collection:
            continue
        if not thing.users_collection or other in thing.users_collection:
            record.object = thing.copy()
            record.object.data = thing.data and thing.data.copy()
    own = {record.name: record.object for record in photo.unflat.parts if record.object}
    for thing in own.values():
        if not thing.users_collection and thing.parent in role_in_other:
            inverse = thing.matrix_parent_inverse.copy()
            thing.parent = own.get(role_in_other[thing.parent])
            thing.matrix_parent_inverse = inverse


def _materials(things: set[bpy.types.Object]) -> set[bpy.types.Material]:
    return {material for thing in things for material in slots.materials_of(thing)}
