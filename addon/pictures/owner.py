"""The owner of all that is made from a photo's picture. Nothing may go on holding what was taken out of that.

The arrays (the estimate, and each pick's coverage) come back with the picture, and are stored only here. An image is
stamped with its source (made.py) and can be found again (inventory.py), so the outdated ones are renewed or dropped.
"""

import bpy

from ..backend.picks import REMOVE, Pick
from ..backend.results import SceneResult
from ..blender import images
from ..photo import materials, photos, picks, roles, sharing
from ..photo.options import QUALITIES
from . import canvases, charts, inventory, made, retouching, settling, strokes, textures
from .inventory import Purpose
from .mending import Change


def store_import(photo: bpy.types.Collection, result: SceneResult) -> None:
    photo.unflat.picture = result.picture.data
    _store_estimate(photo, result)


def store_rebuild(
    photo: bpy.types.Collection, result: SceneResult, painting: str, wanted: list[Pick] | None, is_renewed: bool
) -> None:
    """`wanted` are the picks that were asked for, if they changed. `is_renewed` says that depth was estimated anew."""
    settings = photo.unflat
    _note_what_is_there(photo)
    is_overtaken = is_renewed and canvases.corrections(photo, {})  # the artist has begun to paint on the old estimate
    if textures.is_behind(photo, painting) and not is_overtaken:
        settings.picture, settings.estimate, settings.retouched = result.picture.data, result.estimate, b""
        _follow_picture(photo, painting)
    settings.clean_plate = result.clean_plate  # without its metadata and its border now
    if is_renewed and not is_overtaken:
        _store_estimate(photo, result)
    elif settings.shell and not is_renewed:  # a draft's has gained the room's axes
        settings.estimate = result.estimate
    if any(pick.use == REMOVE for pick in wanted or ()):
        _store_removal(photo, result)
    if result.picks or wanted is not None:
        picks.store(photo, result.picks)


def store_painting(photo: bpy.types.Collection, painting: str) -> Change:
    """Without the backend."""
    _note_what_is_there(photo)
    changed = retouching.take_up(photo, textures.image_to_show(photo))
    _follow_picture(photo, painting)
    return Change(photo, changed)


def _note_what_is_there(photo: bpy.types.Collection) -> None:
    """Where its meshes and strokes lie in the picture, which the build may change."""
    for role, thing in inventory.things(photo):
        is_unmarked = thing.type == "MESH" and charts.TO_SIGHT not in thing.data and thing.data.library is None
        if is_unmarked and role in photo.unflat.parts:  # an earlier release built it
            charts.stamp(photo, thing.data, *(photo.unflat.parts[each].built_matrix for each in (role, roles.CAMERA)))
    remember_pages(photo)
    for use in reversed(inventory.uses(photo)):  # a part's own faces come last, and count
        is_painted = use.purpose is Purpose.TEXTURE and made.is_painted(use.image) and use.image.library is None
        if is_painted and len((chart := use.chart()).uv):
            charts.store(use.image, chart, strokes.of(use.image))


def _follow_picture(photo: bpy.types.Collection, painting: str) -> None:
    """An eraser leaves the colours where they were, and a border has those of the edge before it was painted."""
    settings, image = photo.unflat, textures.image_to_show(photo)
    settings.built_painting = painting
    canvases.renew_backdrop(photo)
    if image is None or photos.ORIGINAL_IMAGE not in image or image.packed_file is None or not made.is_painted(image):
        return
    pixels = images.floats_of(image)
    is_unseen = pixels[..., 3] == 0
    if is_unseen.any() and textures.painting_of(photo) == painting:
        pixels[is_unseen, :3] = images.floats_in(settings.picture, image.size[:])[is_unseen, :3]
        images.set_floats(image, pixels)
        settings.built_painting = textures.painting_of(photo)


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
    if old is not None:
        settling.replace_picture(photo, old, new)
    settings.spare_picture = None if textures.picture_image(photo) else new
    name = old and old.name
    made.release(photo, old, new, is_superseded=True)  # the new one has its strokes
    if name and name not in bpy.data.images:
        new.name = name
    canvases.redraw(photo, result)


def remember_pages(photo: bpy.types.Collection) -> None:
    """Of its new images, and of those that a file brings."""
    remade = [use.image for use in inventory.uses(photo) if use.purpose in settling.REMADE]
    for image in remade + [node.image for world in bpy.data.worlds for node in materials.matched_light_nodes(world)]:
        made.remember_page(image)


def keep_painting() -> None:
    """Saving a .blend drops strokes on a packed image unless it is packed again."""
    for photo in photos.every_photo():
        remember_pages(photo)
    for image in bpy.data.images:
        if photos.ORIGINAL_IMAGE in image:
            images.keep_strokes(image)
