"""After Remove: the picture and the depth that the backend has painted take the place of the photo's own."""

import zlib

import bpy

from ..backend.results import SceneResult
from ..photo import materials, photos, sharing
from . import canvases, made, textures


def store(photo: bpy.types.Collection, result: SceneResult) -> None:
    """To all that was made from the old picture this counts as painting, so none of it keeps what was removed."""
    sharing.make_single_user(photo)
    settings, old = photo.unflat, textures.image_to_show(photo)
    settings.picture, settings.estimate = result.picture.data, result.estimate
    settings.built_painting = f"retouched {zlib.crc32(result.picture.data):08x}"
    new = made.from_file_bytes(photo.name, result.picture.data)
    new[textures.RETOUCHED] = settings.built_painting
    _swap_picture(photo, old, new)
    canvases.redraw(photo, result)


def _swap_picture(photo: bpy.types.Collection, old: bpy.types.Image | None, new: bpy.types.Image) -> None:
    things = {record.object for record in photo.unflat.parts} | {thing for _, thing in photos.members(photo)}
    things -= {None}
    holders = [node for thing in things if thing.type == "MESH" for node in materials.texture_nodes_of(thing)]
    holders += [each for thing in things if thing.type == "CAMERA" for each in thing.data.background_images]
    for holder in holders:
        if old is not None and holder.image == old:
            holder.image = new
    photo.unflat.spare_picture = None if new.users else new
    name = old and old.name
    made.release(photo, old, new)
    if name and name not in bpy.data.images:
        new.name = name
