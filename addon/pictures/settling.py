"""After a build: all that it did not reach, such as pieces and parts out of the scene, follows the picture too."""

import bpy
import numpy as np

from ..blender import images, nodes
from ..photo import materials, photos, roles
from . import charts, inventory, made, mending, strokes, textures
from .inventory import Purpose, Use
from .mending import Change

REMADE = (Purpose.TEXTURE, Purpose.SOLID_VIEW, Purpose.GRID_DEPTH)  # whenever their part is built


def settle(photo: bpy.types.Collection, change: Change | None, earlier_source: str) -> list[str]:
    """Returns notes for the artist."""
    things = inventory.things(photo, earlier_source)
    if change is not None:
        _renew_pictures(photo, change, earlier_source)
    made.stamp_picture(photo, textures.image_to_show(photo))
    # What an earlier release left outdated may be so anywhere.
    _renew_remade(photo, change or Change(photo, np.ones((1, 1), bool)), earlier_source)
    _drop_outdated_pages(photo, earlier_source)
    if earlier_source != photos.source_of(photo):
        for block in (*bpy.data.images, *filter(materials.is_ours, bpy.data.materials)):
            if block.preview is not None and block.asset_data is None:
                block.preview.reload()  # its icon is saved too
    return [] if change is None else _mend_shapes(things, change, earlier_source)


def replace_picture(photo: bpy.types.Collection, old: bpy.types.Image, new: bpy.types.Image) -> None:
    """In the artist's own materials and cameras too, unless it is theirs or another photo shows it."""
    if photos.ORIGINAL_IMAGE in old and not textures.is_shared(photo, old):
        old.user_remap(new)
    for use in inventory.uses(photo):
        if use.image == old:
            use.put(new)


def _renew_pictures(photo: bpy.types.Collection, change: Change, earlier_source: str) -> None:
    """Those besides the one that it was built from, such as the original of a retouched copy."""
    uses = inventory.uses(photo, earlier_source)
    found = {use.image for use in uses if use.purpose is Purpose.PICTURE and photos.ORIGINAL_IMAGE in use.image}
    found |= set(filter(made.is_picture, _made_from(earlier_source)))
    for image in found - {textures.image_to_show(photo)}:
        if not image.is_float and (not made.is_painted(image) or textures.is_shared(photo, image)):
            textures.load_picture(photo)
            replace_picture(photo, image, textures.image_to_show(photo))
            made.discard(image)
        elif image.size[0]:
            mending.patch(image, change)
            image[photos.SOURCE] = photos.source_of(photo)


def _renew_remade(photo: bpy.types.Collection, change: Change, earlier_source: str) -> None:
    remade = [use for use in inventory.uses(photo, earlier_source) if use.purpose in REMADE]
    current = [use for use in reversed(remade) if not made.is_outdated(photo, use.image)]
    fresh = {(use.role, use.purpose, use.is_back): use for use in current}
    stale = [use for use in remade if _is_stale(photo, use) and strokes.STORED not in use.image]
    successors: dict[bpy.types.Image, bpy.types.Image] = {}
    for use in sorted(stale, key=lambda use: not use.is_shown):  # those that still need a shared page come first
        painted = strokes.of(use.image) if made.is_painted(use.image) else None
        if painted is None and made.is_painted(use.image):
            continue  # it is the artist's own, or an earlier release saved it without its page
        if use.is_shown:
            use.put(new := _successor(use, fresh.get((use.role, use.purpose, use.is_back)), painted, change))
            successors.setdefault(use.image, new)
        else:
            use.put(painted and _without_page(photo, use.image))
    for use in remade:
        if use.is_shown:
            use.image.pop(charts.CHART, None)
    held = {use.image for use in inventory.uses(photo, earlier_source)}
    for image in {use.image for use in stale if photos.ORIGINAL_IMAGE in use.image} - held:
        if image in successors and not textures.is_shared(photo, image):
            image.user_remap(successors[image])  # in the artist's own materials
        made.release(photo, image, successors.get(image), is_superseded=True)


def _is_stale(photo: bpy.types.Collection, use: Use) -> bool:
    is_idle = use.purpose is Purpose.SOLID_VIEW and not use.is_shown
    return is_idle or (made.is_outdated(photo, use.image) and photos.ORIGINAL_IMAGE in use.image)


def _successor(use: Use, fresh: Use | None, painted: strokes.Strokes | None, change: Change) -> bpy.types.Image:
    """A piece takes its part's new image if that fits it, with its own strokes."""
    photo, old = change.photo, use.image
    if fresh is None or not _fits(use, fresh, painted):
        new = _mended(use, change)
    elif painted is None:
        return fresh.image
    else:
        new = made.from_file_bytes(photo, old.name, made.unpainted(fresh.image) or b"")
        new.colorspace_settings.name = old.colorspace_settings.name
    if painted is not None:
        strokes.put(painted, new, new)
    return new


def _fits(use: Use, fresh: Use, painted: strokes.Strokes | None) -> bool:
    if painted is not None and (painted.size != fresh.image.size[:] or made.unpainted(fresh.image) is None):
        return False
    return images.have_same_aspect(use.image.size, fresh.image.size) and charts.have_same_layout(
        use.chart(), fresh.chart()
    )


def _mended(use: Use, change: Change) -> bpy.types.Image:
    photo, old = change.photo, use.image
    if use.role in roles.BACKGROUND or use.is_back:
        pixels = mending.projected(use.chart(), old.size[:], change)
    elif use.purpose is Purpose.GRID_DEPTH:
        return made.from_values(photo, old.name, mending.bridged(strokes.page_of(old)[..., 0], change), **made.EXACT)
    else:
        pixels = mending.cleared(strokes.page_of(old), use.chart(), change)
    return made.from_file_bytes(photo, old.name, images.encoded(images.as_bytes(pixels)))


def _without_page(photo: bpy.types.Collection, image: bpy.types.Image) -> bpy.types.Image:
    if textures.is_shared(photo, image):
        images.keep_strokes(image)
        image = image.copy()
    strokes.drop_page(image)
    return image


def _drop_outdated_pages(photo: bpy.types.Collection, earlier_source: str) -> None:
    """Of kept images, and of those that only the artist's own materials still have."""
    uses = inventory.uses(photo, earlier_source)
    for use in uses:
        if use.purpose is Purpose.KEPT and made.is_outdated(photo, use.image):
            use.image.pop(charts.CHART, None)
            use.put(_without_page(photo, use.image))
    held = {use.image for use in uses}
    held |= {node.image for world in bpy.data.worlds for node in materials.environment_nodes(world)}
    for image in set(_made_from(earlier_source)) - held:
        strokes.drop_page(image)


def _made_from(source: str) -> list[bpy.types.Image]:
    """None while a photo still has that picture."""
    if source in map(photos.source_of, photos.every_photo()):
        return []
    return [image for image in bpy.data.images if image.get(photos.SOURCE) == source and image.library is None]


def _mend_shapes(things: list[tuple[str, bpy.types.Object]], change: Change, earlier_source: str) -> list[str]:
    photo, source, notes = change.photo, photos.source_of(change.photo), []
    clouds = [thing for thing in inventory.offshoots(photo, earlier_source) if thing.type == "POINTCLOUD"]
    for role, thing in [*(each for each in things if each[1].type == "MESH"), *(("", cloud) for cloud in clouds)]:
        shape = thing.data
        if shape.library is not None or charts.TO_SIGHT not in shape or shape.get(photos.SOURCE) == source:
            continue
        shape[photos.SOURCE] = source
        if role == roles.POINTS:
            mending.recolour(shape, change)
        is_bare = role in (roles.SKY, roles.SHELL) and len(thing.material_slots) < 2  # or more was joined to it
        is_shaped = not is_bare and not nodes.modifier_with(thing, "Frame Width")
        cut = mending.mend_splats if thing in clouds else mending.cut
        if is_shaped and cut(shape, change) and thing.users_collection:
            notes.append(f"“{thing.name}” had the removed object's shape in it, so that part of it was cut away")
    return notes
