"""The images that Unflat makes. Each is stamped with its own checksum, and with the picture that it came from."""

import bpy
import numpy as np

from ..blender import images
from ..photo import migrations
from ..photo.photos import ORIGINAL_IMAGE, SOURCE, source_of

Slot = bpy.types.Image | None

UNPAINTED = "unflat_unpainted"  # custom property of a texture: its file before the artist painted on it
PICTURE = "unflat_picture"  # another: it is, or once was, the photo itself
LIGHT = {"float_buffer": True}  # a kind of image: in the working space. Blender converts it if that changes.
EXACT = LIGHT | {"is_data": True}


def from_file_bytes(photo: bpy.types.Collection, name: str, data: bytes, suffix: str | None = None) -> bpy.types.Image:
    image = images.packed(name, data, suffix)
    image[ORIGINAL_IMAGE], image[SOURCE] = images.checksum(data), source_of(photo)
    return image


def from_values(photo: bpy.types.Collection, name: str, values: np.ndarray, **kind: bool) -> bpy.types.Image:
    """From float (h, w) or (h, w, 3). With no `kind` it is an ordinary 8-bit picture."""
    image = bpy.data.images.new(name, *values.shape[1::-1], **kind)
    images.repaint(image, values)
    image[ORIGINAL_IMAGE], image[SOURCE] = images.checksum(image.packed_file.data), source_of(photo)
    return image


def stamp_picture(photo: bpy.types.Collection, picture: bpy.types.Image | None) -> None:
    """It holds nothing now but what the photo was built from, whatever it started as."""
    if picture is not None and ORIGINAL_IMAGE in picture:
        picture[PICTURE], picture[SOURCE] = True, source_of(photo)


def is_picture(image: bpy.types.Image) -> bool:
    return PICTURE in image or (SOURCE in image and image[SOURCE] == image.get(ORIGINAL_IMAGE))


def is_outdated(photo: bpy.types.Collection, image: bpy.types.Image) -> bool:
    """Whether the photo's picture has changed since it was made."""
    if SOURCE not in image:
        return migrations.is_unstamped_image_outdated(photo, image)
    return image[SOURCE] != source_of(photo)


def is_pristine(image: bpy.types.Image) -> bool:
    """Whether it is ours and still as we made it, packed or not."""
    return ORIGINAL_IMAGE in image and not image.is_dirty and started_as(image, images.file_bytes(image))


def is_painted(image: bpy.types.Image) -> bool:
    """Whether it may hold the artist's work: it is not ours, or was changed, or was unpacked to be edited."""
    return image.is_dirty or image.packed_file is None or not started_as(image, image.packed_file.data)


def started_as(image: bpy.types.Image, data: bytes) -> bool:
    """Whether it started as this file."""
    return image.get(ORIGINAL_IMAGE) == images.checksum(data)


def unpainted(image: bpy.types.Image) -> bytes | None:
    """The file that it started as, if that is still known."""
    packed = image.packed_file and image.packed_file.data
    stored = packed if packed and started_as(image, packed) else image.get(UNPAINTED)
    return stored if isinstance(stored, bytes) and started_as(image, stored) else None


def remember_page(image: bpy.types.Image) -> None:
    """Once strokes are packed, which the artist can do at any time, the file under them is gone."""
    if image.library is None and (page := unpainted(image)):
        attach(image, UNPAINTED, page)


def attach(image: bpy.types.Image, name: str, value: object) -> None:
    """As a custom property. Blender cuts bytes short at their first zero if they take the place of others."""
    image.pop(name, None)
    image[name] = value


def discard(image: bpy.types.Image) -> None:
    """Unless it is in use or holds the artist's work."""
    if not image.users and not is_painted(image):
        bpy.data.images.remove(image)


def release(photo: bpy.types.Collection, old: Slot, successor: Slot, is_superseded: bool = False) -> None:
    """Hands its name on if nothing uses it any more. Painting stays with the photo, unless the successor has it."""
    if old is None:
        return
    if is_painted(old) and not is_superseded:
        images.keep_strokes(old)
        photo.unflat.kept_images.add().image = old
    elif not old.users:
        name = old.name
        bpy.data.images.remove(old)
        if successor and successor.users == 1:
            successor.name = name
