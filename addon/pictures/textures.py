"""A photo's textures through a rebuild. The picture is the artist's to paint on; all others are made from it."""

from contextlib import suppress

import bpy
import numpy as np

from ..backend.jobs import JobError
from ..backend.results import Texture
from ..blender import images, slots
from ..photo import materials, panoramas, photos, roles
from . import made

RETOUCHED = "unflat_retouched"  # of a picture that something was removed from: the built_painting that it stands for


def picture_nodes(part: bpy.types.Object) -> list[bpy.types.Node]:
    """Of a part that shows the picture."""
    found = (materials.texture_node(each) for each in slots.materials_of(part) if not materials.is_rim(each))
    return [node for node in found if node]


def is_made(role: str, material: bpy.types.Material) -> bool:
    """Whether its texture is made from the picture, and is not the picture itself."""
    return materials.is_rim(material) or not roles.shows_picture(role)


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
    image = picture_image(photo)
    with suppress(JobError):  # it was unpacked, and its file is gone
        if image is not None:
            is_pristine = made.is_pristine(image)
            return image.get(RETOUCHED, "") if is_pristine else images.checksum(images.rgba_of(image).tobytes())
    return photo.unflat.built_painting


def picture_file(photo: bpy.types.Collection, painting: str) -> bytes:
    """What to build from."""
    image = picture_image(photo)
    if image is None or painting == photo.unflat.built_painting:
        return photo.unflat.picture
    return images.encoded(images.rgba_of(image)) if painting else images.file_bytes(image)


def show_picture(photo: bpy.types.Collection, part: bpy.types.Object, picture: bpy.types.Image) -> None:
    """For a part that comes back, and still has the picture of its time."""
    for node in picture_nodes(part):
        if (old := node.image) != picture and old is not None and photos.ORIGINAL_IMAGE in old:
            node.image = picture
            made.release(photo, old, picture)


def renew(photo: bpy.types.Collection, role: str, name: str, texture: Texture, replace_painted: bool) -> list[str]:
    """Gives a part its new texture, unless the old one is painted and still fits. Returns notes for the artist."""
    notes, part = [], photo.unflat.parts[role].object
    for material in slots.materials_of(part):
        if not is_made(role, material) or (node := materials.texture_node(material)) is None:
            continue
        old = node.image
        if old is not None and made.started_as(old, texture.data):
            old[photos.SOURCE] = photos.source_of(photo)
            continue
        new = made.from_file_bytes(photo, name, texture.data)
        is_outdated = old is not None and made.is_outdated(photo, old)
        is_painted = old is not None and made.is_painted(old)
        # A texture of another shape is laid out differently, and painting would land in the wrong places.
        # Asking for a size decodes the image, so it is asked only where it counts.
        fits = (is_painted or is_outdated) and images.have_same_aspect(old.size, new.size)
        follows_mesh = role in roles.SEE_THROUGH or roles.is_subject(role)  # its alpha is the outline of one build
        if is_painted and fits and not (is_outdated or replace_painted or follows_mesh):
            bpy.data.images.remove(new)
            continue
        has_strokes = is_painted and fits and not replace_painted and _carry_strokes(old, new, texture.data)
        if is_painted and not has_strokes:
            notes.append(f"{name} has a new texture. Your painted one is kept as “{old.name}”")
        if not (fits and is_outdated):  # else the pieces too must lose what was painted out
            _leave_to_pieces(part, material)
        node.image = new
        made.release(photo, old, new, is_superseded=has_strokes)
    return notes


def _leave_to_pieces(part: bpy.types.Object, material: bpy.types.Material) -> None:
    """Pieces keep their old meshes, and so need the old texture."""
    others = [thing for thing in bpy.data.objects if thing.type == "MESH" and thing.data != part.data]
    if pieces := [thing for thing in others if thing.library is None and material in slots.materials_of(thing)]:
        copies = {material: material.copy()}
        for piece in pieces:
            slots.swap_materials(piece, copies)


def _carry_strokes(old: bpy.types.Image, new: bpy.types.Image, new_file: bytes) -> bool:
    """False if they cannot be told from what they were painted on."""
    unpainted = made.unpainted(old)
    if unpainted is None or tuple(old.size) != tuple(new.size):
        return False
    with images.scratch(unpainted) as before:
        if tuple(before.size) != tuple(old.size):
            return False
        painted = images.rgba_of(old)
        is_stroke = painted != images.rgba_of(before)
    is_stroke[..., :3] = is_stroke[..., :3].any(axis=2, keepdims=True)  # alpha counts by itself
    images.set_rgba(new, np.where(is_stroke, painted, images.rgba_of(new)))
    new[made.UNPAINTED] = new_file
    new.pack()
    return True
