"""The owner of all that is made from a photo's picture. Nothing may go on holding what was taken out of that.

The arrays (the estimate, and each pick's coverage) come back with the picture, and are stored only here. An image is
stamped with its source (made.py) and can be found again (inventory.py), so the outdated ones are renewed or dropped.
"""

import bpy
import numpy as np

from ..backend.picks import REMOVE, Pick
from ..backend.results import SceneResult
from ..blender import images
from ..photo import materials, migrations, photos, picks, sharing
from ..photo.options import QUALITIES
from . import canvases, inventory, made, purging, textures
from .inventory import Purpose, Use

REMADE = (Purpose.TEXTURE, Purpose.SOLID_VIEW, Purpose.GRID_DEPTH)  # whenever their part is built


def store_import(photo: bpy.types.Collection, result: SceneResult) -> None:
    photo.unflat.picture = result.picture.data
    _store_estimate(photo, result)


def store_rebuild(
    photo: bpy.types.Collection, result: SceneResult, painting: str, wanted: list[Pick] | None, is_renewed: bool
) -> None:
    """`wanted` are the picks that were asked for, if they changed. `is_renewed` says that depth was estimated anew."""
    settings = photo.unflat
    if painting != settings.built_painting:
        settings.picture, settings.built_painting = result.picture.data, painting
        canvases.renew_backdrop(photo)
    settings.clean_plate = result.clean_plate  # without its metadata now
    if is_renewed and not canvases.corrections(photo, {}):  # or the artist has begun to paint meanwhile
        _store_estimate(photo, result)
    if any(pick.use == REMOVE for pick in wanted or ()):
        _store_removal(photo, result)
    if result.picks or wanted is not None:
        picks.store(photo, result.picks)


def _store_estimate(photo: bpy.types.Collection, result: SceneResult) -> None:
    """Any canvas is unpainted, and of the old estimate."""
    settings = photo.unflat
    settings.estimate, settings.depth_canvas, settings.sky_canvas = result.estimate, None, None
    settings.estimated_at = settings.quality if result.is_renewable else QUALITIES[-1][0]
    canvases.store_maps(photo, result.depth_map, result.sky)


def _store_removal(photo: bpy.types.Collection, result: SceneResult) -> None:
    """The picture and the depth that the backend has painted take the place of the photo's own."""
    sharing.make_single_user(photo)
    settings, old = photo.unflat, textures.image_to_show(photo)
    settings.picture, settings.estimate = result.picture.data, result.estimate
    settings.built_painting = f"retouched {photos.source_of(photo)}"
    new = made.from_file_bytes(photo, photo.name, result.picture.data)
    new[textures.RETOUCHED] = settings.built_painting
    for use in inventory.uses(photo):
        if use.image == old:
            use.put(new)
    settings.spare_picture = None if new.users else new
    name = old and old.name
    made.release(photo, old, new, is_superseded=True)  # the new one has its strokes
    if name and name not in bpy.data.images:
        new.name = name
    canvases.redraw(photo, result)


def settle(photo: bpy.types.Collection) -> None:
    """After a build, for what that did not reach: pieces take their part's new image, and absent parts keep none."""
    remade = [use for use in inventory.uses(photo) if use.purpose in REMADE]
    fresh = {(use.role, use.purpose): use.image for use in remade if not made.is_outdated(photo, use.image)}
    stale = [use for use in remade if _is_stale(photo, use) and not made.is_painted(use.image)]
    for use in stale:
        successor = fresh.get((use.role, use.purpose))
        if not use.is_shown:
            use.put(None)
        elif successor is not None and images.have_same_aspect(use.image.size, successor.size):
            use.put(successor)
    for image in {use.image for use in stale}:
        made.discard(image)


def _is_stale(photo: bpy.types.Collection, use: Use) -> bool:
    return made.is_outdated(photo, use.image) or (use.purpose is Purpose.SOLID_VIEW and not use.is_shown)


def keep_painting() -> None:
    """Saving a .blend drops strokes on a packed image unless it is packed again."""
    for use in (use for photo in photos.every_photo() for use in inventory.uses(photo)):
        if use.purpose is Purpose.TEXTURE and use.image.is_dirty and (page := made.unpainted(use.image)):
            use.image[made.UNPAINTED] = page
    for image in bpy.data.images:
        if photos.ORIGINAL_IMAGE in image:
            images.keep_strokes(image)


def before_saving() -> None:
    for photo in photos.every_photo():
        migrations.upgrade(photo)
        if photos.why_locked(photo) is None and not photos.has_geometry(photo):
            purging.forget(photo)
    _fade_orphaned_light()
    keep_painting()


def _fade_orphaned_light() -> None:
    """A matched World whose picture is gone keeps each row's mean, which lights a floor as before."""
    sources = {photos.source_of(photo) for photo in photos.every_photo()}
    for image in {node.image for world in bpy.data.worlds for node in materials.matched_light_nodes(world)}:
        if photos.SOURCE in image and image[photos.SOURCE] not in sources and not made.is_painted(image):
            pixels = images.pixels_of(image)
            images.repaint(image, np.broadcast_to(pixels.mean(axis=1, keepdims=True), pixels.shape))
