"""Images that live inside the .blend. Arrays here have their rows from the top down, as the backend's do."""

import math
import zlib
from pathlib import Path

import bpy
import numpy as np

from ..backend.jobs import JobError
from .photos import ORIGINAL_IMAGE

LARGEST_FILE_BYTES = 1 << 30  # the backend takes no more
PNG_START = b"\x89PNG"
JPEG_START = b"\xff\xd8"


def suffix_of(data: bytes) -> str | None:
    return ".png" if data.startswith(PNG_START) else ".jpg" if data.startswith(JPEG_START) else None


def from_file_bytes(name: str, data: bytes) -> bpy.types.Image:
    image = bpy.data.images.new(name, 1, 1, alpha=True)
    image[ORIGINAL_IMAGE] = _checksum(data)
    # Where File > External Data > Unpack will put it. The checksum keeps two photos of one name apart.
    image.filepath_raw = f"//textures/{bpy.path.clean_name(name)}_{image[ORIGINAL_IMAGE]}{suffix_of(data)}"
    image.pack(data=data, data_len=len(data))
    image.source = "FILE"
    return image


def from_values(name: str, values: np.ndarray, *, is_float: bool) -> bpy.types.Image:
    """From float (h, w) or (h, w, 3): exact data if `is_float`, else an ordinary 8-bit picture."""
    height, width = values.shape[:2]
    image = bpy.data.images.new(name, width, height, float_buffer=is_float, is_data=is_float)
    pixels = np.ones((height, width, 4), np.float32)
    pixels[..., :3] = values.reshape(height, width, -1)[::-1]
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    image[ORIGINAL_IMAGE] = _checksum(image.packed_file.data)
    return image


def pixels_of(image: bpy.types.Image) -> np.ndarray:
    """float32 (h, w, 3), as stored: a photo's values are sRGB."""
    width, height = image.size
    if not width:
        raise JobError(f"Blender cannot read the image “{image.name}”")
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    return pixels.reshape(height, width, -1)[::-1, :, :3]


def scaled_pixels(data: bytes, width: int, height: int) -> np.ndarray:
    image = from_file_bytes("Unflat scratch", data)
    try:
        image.scale(width, height)
        return pixels_of(image)
    finally:
        bpy.data.images.remove(image)


def is_painted(image: bpy.types.Image) -> bool:
    """Whether it may hold the artist's work: it is not ours, or was changed, or was unpacked to be edited."""
    if image.is_dirty or image.packed_file is None:
        return True
    return image.get(ORIGINAL_IMAGE) != _checksum(image.packed_file.data)


def started_as(image: bpy.types.Image, data: bytes) -> bool:
    """Whether it started as this file."""
    return image.get(ORIGINAL_IMAGE) == _checksum(data)


def have_same_aspect(first: bpy.types.Image, second: bpy.types.Image) -> bool:
    return math.isclose(first.size[0] * second.size[1], first.size[1] * second.size[0], rel_tol=0.01)


def file_bytes(image: bpy.types.Image) -> bytes:
    """The image as a file, with any painting that is not saved yet. The image itself is left as it is."""
    if image.is_dirty or image.source == "GENERATED":
        return _encoded(image)
    if image.packed_file is not None:
        return image.packed_file.data
    return read_file(Path(bpy.path.abspath(image.filepath, library=image.library)))


def _encoded(image: bpy.types.Image) -> bytes:
    width, height = image.size
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    if image.is_float and not image.colorspace_settings.is_data:
        light = pixels.reshape(-1, 4)[:, :3].clip(0, 1)
        pixels.reshape(-1, 4)[:, :3] = np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    copy = bpy.data.images.new("Unflat scratch", width, height, alpha=bool((pixels[3::4] < 1).any()))
    try:
        copy.pixels.foreach_set(pixels)
        copy.pack()
        return copy.packed_file.data
    finally:
        bpy.data.images.remove(copy)


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise JobError(f"{path.name} is over {LARGEST_FILE_BYTES >> 30} GiB, which is too large for a photo")
        if not path.is_file():
            raise JobError(f"{path} is not a picture file")
        return path.read_bytes()
    except OSError as error:
        raise JobError(f"Cannot read {path}: {error.strerror}") from error


def release(old: bpy.types.Image | None, successor: bpy.types.Image) -> None:
    """Hands its name on if nothing uses it any more. Painting is never thrown away."""
    if old is None or old.users:
        return
    if is_painted(old):
        old.use_fake_user = True
        return
    name = old.name
    bpy.data.images.remove(old)
    if successor.users == 1:
        successor.name = name


def _checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"
