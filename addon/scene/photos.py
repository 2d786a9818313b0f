"""Finding photos and their objects. A photo is a collection whose `unflat` settings have a format version."""

from collections.abc import Iterable

import bpy

from ..backend.jobs import JobError
from . import roles

FORMAT_VERSION = 1  # of everything that a photo keeps in a .blend
ORIGINAL_IMAGE = "unflat_original"  # custom property of our images: a checksum of the packed file as we made it


def part(photo: bpy.types.Collection, role: str) -> bpy.types.Object | None:
    """The object that plays this role, under any name and in any collection, unless it was deleted."""
    record = photo.unflat.parts.get(role)
    if record is None or record.object is None or not record.object.users_collection:
        return None
    return record.object


def parts(photo: bpy.types.Collection, wanted: Iterable[str] = roles.GEOMETRY) -> dict[str, bpy.types.Object]:
    return {role: found for role in wanted if (found := part(photo, role)) is not None}


def geometry(photo: bpy.types.Collection) -> list[bpy.types.Object]:
    return list(parts(photo).values())


def photos_in(scene: bpy.types.Scene) -> list[bpy.types.Collection]:
    collections = scene.collection.children_recursive
    return [collection for collection in collections if collection.unflat.format_version and geometry(collection)]


def active_photo(context: bpy.types.Context) -> bpy.types.Collection | None:
    """The photo of the active object, else that of the scene's camera, else the last one."""
    photos = photos_in(context.scene)
    for candidate in (context.view_layer.objects.active, context.scene.camera):
        for photo in photos if candidate is not None else ():
            if photo in candidate.users_collection or any(record.object == candidate for record in photo.unflat.parts):
                return photo
    return photos[-1] if photos else None


def find_again(session_uid: int) -> bpy.types.Collection:
    """A photo after a wait. References do not survive an undo, but a session_uid does."""
    for scene in bpy.data.scenes:
        for photo in photos_in(scene):
            if photo.session_uid == session_uid:
                return photo
    raise JobError("The photo was removed from the scene, so nothing was changed")


def why_locked(photo: bpy.types.Collection) -> str | None:
    """Why this photo can be rendered but not adjusted, if that is so."""
    if photo.unflat.format_version > FORMAT_VERSION:
        return "A newer Unflat made this photo. Update the add-on to adjust it"
    if photo.library is not None or photo.override_library is not None:
        return "This photo is linked from another file. Adjust it there"
    return None
