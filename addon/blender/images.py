"""Images that live inside the .blend. Arrays here have their rows from the top down, as the backend's do."""

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import bpy
import numpy as np

from ..backend.jobs import JobError
from . import srgb, working_space

LARGEST_FILE_BYTES = 1 << 30  # the backend takes no more
PNG_START = b"\x89PNG"
JPEG_START = b"\xff\xd8"
RADIANCE_START = b"#?RADIANCE"


def suffix_of(data: bytes) -> str | None:
    return ".png" if data.startswith(PNG_START) else ".jpg" if data.startswith(JPEG_START) else None


def packed(name: str, data: bytes, suffix: str | None = None) -> bpy.types.Image:
    image = bpy.data.images.new(name, 1, 1, alpha=True)
    # Where File > External Data > Unpack will put it. The checksum keeps two photos of one name apart.
    image.filepath_raw = f"//textures/{bpy.path.clean_name(name)}_{checksum(data)}{suffix or suffix_of(data)}"
    image.pack(data=data, data_len=len(data))
    image.source = "FILE"
    if data.startswith(RADIANCE_START):
        with suppress(TypeError):  # a studio's own OpenColorIO config may call it otherwise
            image.colorspace_settings.name = "Linear Rec.709"
    return image


def repaint(image: bpy.types.Image, values: np.ndarray) -> None:
    height, width = values.shape[:2]
    pixels = np.ones((height, width, 4), np.float32)
    pixels[..., :3] = values.reshape(height, width, -1)
    set_floats(image, pixels)


def rgba_of(image: bpy.types.Image) -> np.ndarray:
    """uint8 (h, w, 4), as an 8-bit file would hold it."""
    pixels = floats_of(image)
    if image.is_float and not image.colorspace_settings.is_data:
        pixels[..., :3] = srgb.to_srgb(working_space.to_linear_srgb(pixels[..., :3]))
    return as_bytes(pixels)


def as_bytes(pixels: np.ndarray) -> np.ndarray:
    """uint8, from floats, which are spoiled."""
    pixels *= 255
    return np.rint(pixels.clip(0, 255, out=pixels), out=pixels).astype(np.uint8, order="C")


def set_rgba(image: bpy.types.Image, rgba: np.ndarray) -> None:
    image.pixels.foreach_set(np.divide(rgba[::-1], 255, dtype=np.float32).ravel())


def set_floats(image: bpy.types.Image, pixels: np.ndarray) -> None:
    """From float (h, w, 4), and packed."""
    image.pixels.foreach_set(np.ascontiguousarray(pixels[::-1], np.float32).ravel())
    image.pack()


def pixels_of(image: bpy.types.Image) -> np.ndarray:
    """float32 (h, w, 3), as stored: a photo's values are sRGB."""
    return floats_of(image)[..., :3]


def floats_of(image: bpy.types.Image) -> np.ndarray:
    """float32 (h, w, 4)"""
    width, height = image.size
    if not width:
        raise JobError(f"Blender cannot read the image “{image.name}”")
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    return pixels.reshape(height, width, -1)[::-1]


@contextmanager
def scratch(content: bytes | np.ndarray) -> Iterator[bpy.types.Image]:
    """A passing image of a file, or of uint8 (h, w, 4)."""
    if isinstance(content, bytes):
        image = packed("Scratch", content)
    else:
        height, width = content.shape[:2]
        image = bpy.data.images.new("Scratch", width, height, alpha=bool((content[..., 3] < 255).any()))
        set_rgba(image, content)
    try:
        yield image
    finally:
        bpy.data.images.remove(image)


def floats_in(file: bytes, size: tuple[int, ...] | None = None, space: str | None = None) -> np.ndarray:
    """float32 (h, w, 4), at this size and in this colour space."""
    with scratch(file) as image:
        if space:
            image.colorspace_settings.name = space
        if size and size != image.size[:]:
            image.scale(*size)
        return floats_of(image)


def with_floats(file: bytes, pixels: np.ndarray) -> bytes:
    """A PNG file with as many channels as that one."""
    with scratch(file) as image:
        set_floats(image, pixels)
        return image.packed_file.data


def encoded(rgba: np.ndarray) -> bytes:
    """A PNG file."""
    with scratch(rgba) as image:
        image.pack()
        return image.packed_file.data


def keep_strokes(image: bpy.types.Image) -> None:
    if image.is_dirty and image.packed_file is not None:
        image.pack()


def have_same_aspect(first: Sequence[int], second: Sequence[int]) -> bool:
    return min(*first, *second) > 0 and math.isclose(first[0] * second[1], first[1] * second[0], rel_tol=0.01)


def file_bytes(image: bpy.types.Image) -> bytes:
    """The image as a file, with any painting that is not saved yet. The image itself is left as it is."""
    if image.is_dirty or image.source == "GENERATED":
        return encoded(_in_srgb(image))
    if image.packed_file is not None:
        return image.packed_file.data
    return read_file(Path(bpy.path.abspath(image.filepath, library=image.library)))


def _in_srgb(image: bpy.types.Image) -> np.ndarray:
    """uint8 (h, w, 4). Blender converts only floats from their colour space, so other pixels go by way of those."""
    space = image.colorspace_settings
    if image.is_float or space.is_data or space.name == "sRGB":
        return rgba_of(image)
    floats = bpy.data.images.new("Scratch", *image.size, float_buffer=True, is_data=True)
    try:
        repaint(floats, pixels_of(image))
        floats.colorspace_settings.name = space.name
        return np.dstack([rgba_of(floats)[..., :3], rgba_of(image)[..., 3]])
    finally:
        bpy.data.images.remove(floats)


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise JobError(f"{path.name} is over {LARGEST_FILE_BYTES >> 30} GiB, which is too large for a photo")
        if not path.is_file():
            raise JobError(f"{path} is not a picture file")
        return path.read_bytes()
    except OSError as error:
        raise JobError(f"Cannot read {path}: {error.strerror}") from error


def checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"
