"""Opening a picture file with Pillow: the formats, the limits, and one message for each way it can fail."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import pillow_heif

# Imported by name, or Pillow would load its fifty other plug-ins to find them.
from PIL import (  # noqa: F401
    AvifImagePlugin,
    Image,
    PngImagePlugin,
    PsdImagePlugin,
    TgaImagePlugin,
    TiffImagePlugin,
    UnidentifiedImageError,
    WebPImagePlugin,
)
from unflat_models.base import UnflatError

from unflat.photo.formats import unread_format

# TGA has no signature, so it comes last.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "BMP", "GIF", "PSD", "PPM", "TGA")
FORMATS_IN_WORDS = "JPEG, PNG, TIFF, WebP, HEIC, AVIF, EXR, HDR, PSD, GIF, BMP or TGA"
LIGHT_SUFFIXES = (".exr", ".hdr")
MAX_PIXELS = 205_000_000  # the largest "200-megapixel" sensor has 16384 × 12288

_hush = threading.Lock()

Image.preinit()
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # an editing history can pass its limit of 1 MB
pillow_heif.register_heif_opener(thumbnails=False, depth_images=True, aux_images=False)
if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit is below that of real cameras
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def open_image(data: bytes, name: str) -> Image.Image:
    """Reads the header alone."""
    if not data:
        raise UnflatError(f"{name} is empty.")
    with decoding(name):
        try:
            image = Image.open(io.BytesIO(data), formats=FORMATS)
        except UnidentifiedImageError:
            if other := unread_format(data, FORMATS):
                raise UnflatError(
                    f"{name} is {other}, which Unflat does not read. Export a PNG or JPEG from it."
                ) from None
            raise
    check_pixels(image.width * image.height, name)
    return image


def looks_like_picture(path: Path) -> bool:
    """By its suffix, so that a damaged photo is reported and not passed over, or else by its content."""
    if Image.EXTENSION.get(path.suffix.lower()) in FORMATS or path.suffix.lower() in LIGHT_SUFFIXES:
        return True
    try:
        Image.open(path, formats=FORMATS[:-1]).close()
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
    return True


def check_pixels(count: int, name: str) -> None:
    if count > MAX_PIXELS:
        raise _too_large(name)


@contextmanager
def decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (UnflatError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except UnidentifiedImageError:
        raise UnflatError(f"{name} is damaged, or not a picture that Unflat reads ({FORMATS_IN_WORDS}).") from None
    except Exception as error:  # decoders raise every kind of error on a broken file
        raise UnflatError(f"{name} is damaged or cut short ({' '.join(str(error).split())}).") from error


@contextmanager
def hushed() -> Iterator[None]:
    """libtiff and OpenEXR print their own complaints about a damaged file, from C, and have no switch for that."""
    with _hush, Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        standard_error = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)


def _too_large(name: str) -> UnflatError:
    return UnflatError(f"{name} is too large: the limit is {MAX_PIXELS // 1_000_000} megapixels.")
