"""Letting go of a photo whose objects are all deleted. Its collection would else hold the picture for ever."""

import bpy

from ..photo import materials, photos

VIEWERS = (bpy.types.Screen, bpy.types.WindowManager, bpy.types.Camera, bpy.types.Scene)  # these only show an image


def delete(unwanted: list[bpy.types.Collection]) -> None:
    """Each photo, with all that was built for it."""
    for photo in unwanted:
        for part in filter(None, (record.object for record in photo.unflat.parts)):
            for collection in part.users_collection:
                collection.objects.unlink(part)
        forget(photo)
        bpy.data.collections.remove(photo)


def forget(photo: bpy.types.Collection) -> None:
    """Leaves an ordinary collection, and removes all that only the photo used."""
    users = bpy.data.user_map()
    released = {photo}
    while found := {block for block in users.keys() - released if _goes_with(block, users[block], released)}:
        released |= found
    for item in photo.unflat.bl_rna.properties:
        if item.type == "COLLECTION":
            getattr(photo.unflat, item.identifier).clear()
        elif not item.is_readonly:
            photo.unflat.property_unset(item.identifier)
    bpy.data.batch_remove(released - {photo})


def _goes_with(block: bpy.types.ID, users: set[bpy.types.ID], released: set[bpy.types.ID]) -> bool:
    if block.library is not None or not users & released:
        return False
    if isinstance(block, bpy.types.Image):
        return photos.ORIGINAL_IMAGE in block and all(user in released or isinstance(user, VIEWERS) for user in users)
    if block.use_fake_user or not users <= released:
        return False
    if isinstance(block, bpy.types.Object):
        return not block.users_collection
    if isinstance(block, bpy.types.Material):
        return materials.is_ours(block)
    return isinstance(block, (bpy.types.Mesh, bpy.types.Camera, bpy.types.NodeTree, bpy.types.World))
