"""Finding photos and their objects. A photo is a collection whose `unflat` settings have a format version."""

import zlib
from collections.abc import Iterable
from itertools import chain

import bpy

from ..backend.jobs import JobError
from . import roles

FORMAT_VERSION = 2  # of everything that a photo keeps in a .blend
ORIGINAL_IMAGE = "unflat_original"  # custom property of our images: a checksum of the packed file as we made it
SOURCE = "unflat_source"  # of those and of meshes: the source_of their photo when they were made
ROLE = "unflat_role"  # custom property of a part and its materials, which Separate and Duplicate hand on to a piece


def part(photo: bpy.types.Collection, role: str) -> bpy.types.Object | None:
    """The object that plays this role, under any name and in any collection, unless it was deleted."""
    record = photo.unflat.parts.get(role)
    if record is None or record.object is None or not record.object.users_collection:
        return None
    return record.object if role in (roles.ROOT, roles.CAMERA) or _has_vertices(record.object) else None


def _has_vertices(thing: bpy.types.Object) -> bool:
    """Not so of a part that was converted, or of an absent one, which Append puts into the scene all the same."""
    return thing.type == "MESH" and (bool(thing.data.vertices) or thing.data.is_editmode)


def parts(photo: bpy.types.Collection, wanted: Iterable[str] | None = None) -> dict[str, bpy.types.Object]:
    """By default, all of its geometry."""
    if wanted is None:
        wanted = (*roles.GEOMETRY, *(record.name for record in photo.unflat.parts if roles.is_subject(record.name)))
    return {role: found for role in wanted if (found := part(photo, role)) is not None}


def geometry(photo: bpy.types.Collection) -> list[bpy.types.Object]:
    return list(parts(photo).values())


def main_role(photo: bpy.types.Collection) -> str | None:
    """Of the part that shows most of the picture."""
    return next(chain(parts(photo, roles.SCENERY), filter(roles.is_subject, parts(photo))), None)


def owns(photo: bpy.types.Collection, thing: bpy.types.Object) -> bool:
    """Whether the object is one of its parts, its shot's camera, or in its collection."""
    is_part = any(record.object == thing for record in photo.unflat.parts)
    return is_part or photo in thing.users_collection or photo.unflat_shot.camera == thing


def contents(photo: bpy.types.Collection) -> list[bpy.types.Object]:
    """Its parts, all else in its collection, and all that hangs on its parts."""
    found = [*parts(photo, [roles.ROOT]).values(), *geometry(photo)]
    children = [child for each in found for child in each.children_recursive if child.users_collection]
    return list(dict.fromkeys([*found, *photo.all_objects, *children]))


def role_of(photo: bpy.types.Collection, thing: bpy.types.Object) -> str | None:
    """Of a mesh that is a part, or a piece that Separate or Duplicate made of one. None for the artist's own."""
    if not _has_vertices(thing):
        return None
    records = [record for record in photo.unflat.parts if record.object and record.object.type == "MESH"]
    own = next((record.name for record in records if record.object == thing), None) or thing.get(ROLE)
    if isinstance(own, str):
        return own
    # A piece that lacks the custom property has its material to tell by.
    used = set(thing.data.materials) - {None}
    return next((record.name for record in records if used & set(record.object.data.materials)), None)


def members(photo: bpy.types.Collection) -> list[tuple[str, bpy.types.Object]]:
    """Its geometry with each object's role: the parts, then the pieces."""
    return [(role, thing) for thing in contents(photo) if (role := role_of(photo, thing))]


def every_photo() -> list[bpy.types.Collection]:
    """In any scene or none, and even with no object left."""
    return [collection for collection in bpy.data.collections if collection.unflat.format_version]


def objects_of_others(photo: bpy.types.Collection) -> set[bpy.types.Object]:
    """Those of all other photos, in the scene or out of it."""
    others = [other for other in every_photo() if other != photo]
    recorded = {record.object for other in others for record in other.unflat.parts if record.object}
    return recorded | {thing for other in others for thing in other.objects}


def has_geometry(photo: bpy.types.Collection) -> bool:
    return bool(geometry(photo) or members(photo))


def photos_in(scene: bpy.types.Scene) -> list[bpy.types.Collection]:
    collections = scene.collection.children_recursive
    return [collection for collection in collections if collection.unflat.format_version and has_geometry(collection)]


def active_photo(context: bpy.types.Context) -> bpy.types.Collection | None:
    """The photo of the active object, else that of the scene's camera, else the last one."""
    photos = photos_in(context.scene)
    for candidate in (context.view_layer.objects.active, context.scene.camera):
        for photo in photos if candidate is not None else ():
            if owns(photo, candidate):
                return photo
    return photos[-1] if photos else None


def find_again(session_uid: int) -> bpy.types.Collection:
    """A photo after a wait. References do not survive an undo, but a session_uid does."""
    for photo in every_photo():
        if photo.session_uid == session_uid and photo.users and has_geometry(photo):
            return photo
    raise JobError("The photo was removed from the scene, so nothing was changed")


def source_of(photo: bpy.types.Collection) -> str:
    """A checksum of the picture that it was last built from. What was made of that without the backend has another."""
    return f"{zlib.crc32(photo.unflat.retouched, zlib.crc32(photo.unflat.picture)):08x}"


def why_locked(photo: bpy.types.Collection) -> str | None:
    """Why this photo can be rendered but not adjusted, if that is so."""
    if photo.unflat.format_version > FORMAT_VERSION:
        return "A newer Unflat made this photo. Update the add-on to adjust it"
    if photo.library is not None or photo.override_library is not None:
        return "This photo is linked from another file. Adjust it there"
    return None
