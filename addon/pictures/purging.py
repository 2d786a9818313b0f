"""Letting go of a deleted photo. Blender saves whatever has a user, even if that user is itself deleted."""

from collections import defaultdict
from collections.abc import Iterable

import bpy

from ..photo import edits, materials, photos, splats
from . import inventory

VIEWERS = (bpy.types.Camera, bpy.types.Scene)  # these only show an image


def delete(unwanted: list[bpy.types.Collection]) -> None:
    """Each photo, with all that was built for it."""
    _unlink(unwanted)
    _forget(unwanted)
    bpy.data.batch_remove(unwanted)


def drop_deleted() -> None:
    """The photos of which no scene has anything, and what is left of those whose collection is gone."""
    unlocked = [photo for photo in photos.every_photo() if photos.why_locked(photo) is None]
    _unlink(filter(splats.is_abandoned, unlocked))
    needed = _needed()
    gone = [photo for photo in unlocked if _is_gone(photo, needed)]
    owned = {thing for photo in photos.every_photo() if photo not in gone for _, thing in inventory.things(photo)}
    _forget(gone, [thing for thing in set(bpy.data.objects) - needed - owned if _was_built(thing)])


def drop_outdated_orphans() -> None:
    """Our images that nothing needs, and that came from a picture which no photo has any more."""
    sources = {photos.source_of(photo) for photo in photos.every_photo()}
    orphans = [image for image in set(bpy.data.images) - _needed() if _is_ours(image) and image.users]
    # One of an earlier release has no stamp, and may be any photo's.
    bpy.data.batch_remove([image for image in orphans if not sources or {image.get(photos.SOURCE)} - {None, *sources}])


def _unlink(unwanted: Iterable[bpy.types.Collection]) -> None:
    for photo in unwanted:
        for part in filter(None, [photo.unflat.cloud, *(record.object for record in photo.unflat.parts)]):
            for collection in part.users_collection:
                collection.objects.unlink(part)


def _is_gone(photo: bpy.types.Collection, needed: set[bpy.types.ID]) -> bool:
    holders = {collection for _, thing in photos.members(photo) for collection in thing.users_collection}
    return photo not in needed or not any(each in needed or each.is_embedded_data for each in holders)


def _forget(gone: list[bpy.types.Collection], objects: Iterable[bpy.types.Object] = ()) -> None:
    """Leaves ordinary collections, and removes all that only they and these objects used."""
    released = _reached([*gone, *objects])
    for photo in gone:
        for item in photo.unflat.bl_rna.properties:
            if item.type == "COLLECTION":
                getattr(photo.unflat, item.identifier).clear()
            elif not item.is_readonly:
                photo.unflat.property_unset(item.identifier)
    if released:
        unneeded = released - _needed()
        spared = _reached(block for block in unneeded if isinstance(block, bpy.types.Object) and not _is_ours(block))
        bpy.data.batch_remove([block for block in unneeded if _is_ours(block) and _goes(block, spared)])


def _goes(block: bpy.types.ID, spared: set[bpy.types.ID]) -> bool:
    """The artist's objects in a deleted collection are Blender's to drop, with the data that they have."""
    return block not in spared or isinstance(block, (bpy.types.Image, bpy.types.Object))


def _is_ours(block: bpy.types.ID) -> bool:
    """Of those that a photo used."""
    if isinstance(block, bpy.types.Image):
        return photos.ORIGINAL_IMAGE in block
    if isinstance(block, bpy.types.Object):
        return _was_built(block) or not block.users_collection
    if isinstance(block, bpy.types.Material):
        return materials.is_ours(block)
    return block.id_type in {"MESH", "POINTCLOUD", "CAMERA", "NODETREE", "WORLD"}


def _was_built(thing: bpy.types.Object) -> bool:
    return photos.ROLE in thing or (thing.type in {"MESH", "POINTCLOUD"} and edits.has_built_positions(thing.data))


def _needed() -> set[bpy.types.ID]:
    """By a scene, or because the artist has protected it or linked it from another file."""
    blocks = bpy.data.user_map()
    return _reached(each for each in blocks if isinstance(each, bpy.types.Scene) or each.use_fake_user or each.library)


def _reached(starts: Iterable[bpy.types.ID]) -> set[bpy.types.ID]:
    used = defaultdict(set)
    for block, users in bpy.data.user_map().items():
        for user in (user for user in users if not _only_mentions(user, block)):
            used[user].add(block)
    for scene in bpy.data.scenes:
        used[scene] |= {*scene.collection.objects, *scene.collection.children}
    found = newest = set(starts)
    while newest:
        newest = {block for user in newest for block in used[user]} - found
        found = found | newest
    return found


def _only_mentions(user: bpy.types.ID, block: bpy.types.ID) -> bool:
    """From Blender 5.2, a scene counts as the user of what was unlinked from it until it is next evaluated."""
    if isinstance(block, bpy.types.Image):
        return isinstance(user, VIEWERS)
    return isinstance(user, bpy.types.Scene) and isinstance(block, (bpy.types.Object, bpy.types.Collection))
