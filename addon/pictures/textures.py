"""A photo's textures through a rebuild. The picture is the artist's to paint on; all others are made from it."""

from contextlib import suppress

import bpy

from ..backend.jobs import JobError
from ..backend.results import Texture
from ..blender import images, nodes, slots
from ..photo import materials, panoramas, photos, roles
from . import charts, made, strokes

RETOUCHED = "unflat_retouched"  # of a picture that something was removed from: the built_painting that it stands for


def with_ours(material: bpy.types.Material) -> list[bpy.types.Node]:
    """Its nodes that have an image of ours."""
    return [node for node in nodes.of_type(material, "TEX_IMAGE") if node.image and photos.ORIGINAL_IMAGE in node.image]


def nodes_of(material: bpy.types.Material) -> list[bpy.types.Node]:
    """Our texture node; or in the artist's own material, those into which they have put our images."""
    return [node] if (node := materials.texture_node(material)) else with_ours(material)


def materials_for(role: str, part: bpy.types.Object) -> list[bpy.types.Material]:
    """Without those that the artist has given it of other parts, as by Join."""
    return [material for material in slots.materials_of(part) if material.get(photos.ROLE, role) == role]


def _shows_picture(holders_role: str, material: bpy.types.Material) -> bool:
    is_made = materials.is_rim(material) or materials.is_back(material)
    return roles.shows_picture(str(material.get(photos.ROLE, holders_role))) and not is_made


def picture_nodes(part: bpy.types.Object) -> list[bpy.types.Node]:
    """Of a part that shows the picture."""
    plain = [material for material in slots.materials_of(part) if _shows_picture(roles.SURFACE, material)]
    found = [(node, materials.texture_node(material)) for material in plain for node in nodes_of(material)]
    return [node for node, own in found if own or made.is_picture(node.image)]


def made_nodes(role: str, material: bpy.types.Material) -> list[bpy.types.Node]:
    """Those whose texture is made from the picture, and is not the picture itself."""
    if _shows_picture(role, material):
        return []
    return [node for node in nodes_of(material) if materials.texture_node(material) or not made.is_picture(node.image)]


def is_shared(photo: bpy.types.Collection, image: bpy.types.Image) -> bool:
    """With another photo, as after a Full Copy."""
    if any(other.unflat.spare_picture == image for other in photos.every_photo() if other != photo):
        return True
    theirs = {material for thing in photos.objects_of_others(photo) for material in slots.materials_of(thing)}
    return any(node.image == image for material in theirs for node in nodes.of_type(material, "TEX_IMAGE"))


def picture_image(photo: bpy.types.Collection) -> bpy.types.Image | None:
    """The image that shows the photo itself, or last did. It may be a retouched copy that the artist has put in."""
    holders = [record.object for record in photo.unflat.parts if roles.shows_picture(record.name) and record.object]
    shown = [holder for holder in holders if holder.users_collection]
    found = [node.image for holder in shown or holders for node in picture_nodes(holder) if node.image]
    found = [image for image in found if photos.ORIGINAL_IMAGE in image or _has_photos_shape(image, photo)]
    return found[0] if len(set(found)) == 1 else max(found, key=made.is_painted, default=None)


def image_to_show(photo: bpy.types.Collection) -> bpy.types.Image | None:
    return picture_image(photo) or photo.unflat.spare_picture


def load_picture(photo: bpy.types.Collection) -> None:
    """For image_to_show: a photo that has only ever been points has no image of itself."""
    if image_to_show(photo) is None:
        photo.unflat.spare_picture = made.from_file_bytes(photo, photo.name, photo.unflat.picture)


def _has_photos_shape(image: bpy.types.Image, photo: bpy.types.Collection) -> bool:
    is_still = image.source in {"FILE", "GENERATED"}
    return is_still and images.have_same_aspect(image.size, panoramas.picture_size(photo))


def painting_of(photo: bpy.types.Collection) -> str:
    """A checksum of the painted picture, or "" for one that is as it was imported."""
    image = image_to_show(photo)
    with suppress(JobError):  # it was unpacked, and its file is gone
        if image is not None:
            is_pristine = made.is_pristine(image)
            return image.get(RETOUCHED, "") if is_pristine else images.checksum(images.rgba_of(image).tobytes())
    return photo.unflat.built_painting


def is_behind(photo: bpy.types.Collection, painting: str) -> bool:
    """Whether the backend has yet to see this painting."""
    return painting != photo.unflat.built_painting or bool(photo.unflat.retouched)


def picture_file(photo: bpy.types.Collection, painting: str) -> bytes:
    """What to build from."""
    image = image_to_show(photo)
    if image is None or painting == photo.unflat.built_painting:
        return photo.unflat.picture
    return images.encoded(images.rgba_of(image)) if painting else images.file_bytes(image)


def show_picture(photo: bpy.types.Collection, part: bpy.types.Object, picture: bpy.types.Image) -> None:
    """For a part that comes back, and still has the picture of its time."""
    for node in picture_nodes(part):
        if (old := node.image) != picture and old is not None and photos.ORIGINAL_IMAGE in old:
            node.image = picture
            made.release(photo, old, picture)


def renew(
    photo: bpy.types.Collection, role: str, name: str, texture: Texture, replace_painted: bool, is_back: bool = False
) -> list[str]:
    """Gives a part its new texture, with the strokes of its old one. Returns notes for the artist."""
    notes, part = [], photo.unflat.parts[role].object
    for material in (each for each in materials_for(role, part) if materials.is_back(each) == is_back):
        for node in made_nodes(role, material):
            old = node.image
            if old is not None and made.started_as(old, texture.data) and strokes.STORED not in old:
                old[photos.SOURCE] = photos.source_of(photo)
                made.attach(old, made.UNPAINTED, texture.data)
                continue
            new = made.from_file_bytes(photo, name, texture.data)
            if old is None:
                node.image = new
            elif not made.is_painted(old):
                _leave_to_pieces(part, material)
                _swap(photo, node, new)
            else:
                notes += _renew_painted(photo, role, material, node, new, replace_painted)
    return [f"{name} has a new texture. {note}" for note in notes]


def _renew_painted(
    photo: bpy.types.Collection,
    role: str,
    material: bpy.types.Material,
    node: bpy.types.Node,
    new: bpy.types.Image,
    replace_painted: bool,
) -> list[str]:
    part, old = photo.unflat.parts[role].object, node.image
    painted, before, now = strokes.of(old), charts.stored(old), charts.of([part], material)
    fits = images.have_same_aspect(old.size, new.size) and charts.have_same_layout(before, now)
    follows_mesh = role in roles.SEE_THROUGH or roles.is_subject(role)  # its alpha is the outline of one build
    if painted is None and fits and not (made.is_outdated(photo, old) or replace_painted or follows_mesh):
        bpy.data.images.remove(new)
        return []
    has_pieces = _leave_to_pieces(part, material)
    if painted is None:
        _swap(photo, node, new)
        return [f"Your painted one is kept as “{old.name}”"]

    is_exact = not len(painted.texels) or (fits and painted.size == new.size[:] and not replace_painted)
    if is_exact and old.packed_file and old.size[:] == new.size[:] and not has_pieces and not is_shared(photo, old):
        strokes.put(painted, old, new)  # the artist may have it open, or use it elsewhere
        bpy.data.images.remove(new)
        return []
    node.image = new
    if len(painted.texels) and not replace_painted:
        strokes.put(painted if is_exact else charts.moved(painted, before, now, new.size[:]), new, new)
    if not (is_exact or has_pieces or is_shared(photo, old)):
        strokes.drop_page(old)
        old.pop(charts.CHART, None)
    made.release(photo, old, new, is_superseded=is_exact)
    return [] if is_exact else [f"Your strokes on the old one are kept as “{old.name}”"]


def _swap(photo: bpy.types.Collection, node: bpy.types.Node, new: bpy.types.Image) -> None:
    """The artist's other uses of an outdated texture take the new one too, but for pieces."""
    old, node.image = node.image, new
    is_stale = old.users and not made.is_painted(old) and made.is_outdated(photo, old) and not is_shared(photo, old)
    ours = (other for material in filter(materials.is_ours, bpy.data.materials) for other in nodes_of(material))
    if is_stale and all(other.image != old for other in ours):
        old.user_remap(new)
    made.release(photo, old, new)


def _leave_to_pieces(part: bpy.types.Object, material: bpy.types.Material) -> bool:
    """Pieces keep their old meshes, and so need the old texture. Returns whether there are any."""
    others = [thing for thing in bpy.data.objects if thing.type == "MESH" and thing.data != part.data]
    if pieces := [thing for thing in others if thing.library is None and material in slots.materials_of(thing)]:
        copies = {material: material.copy()}
        for piece in pieces:
            slots.swap_materials(piece, copies)
    return bool(pieces)
