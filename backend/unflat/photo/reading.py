"""What a picture file says of itself, and the files that are refused."""

import struct
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from PIL import Image, ImageSequence
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from unflat_models.base import UnflatError

from unflat.files import read_file
from unflat.photo.colour import conversion_for
from unflat.photo.decoding import check_pixels, decoding, hushed, open_image
from unflat.photo.deep import TIFF_SIGNATURES, decode_deep, is_deep_png, is_deep_tiff, tiff_tags
from unflat.photo.exif_lens import stated_fov, stated_pitch
from unflat.photo.floating import decode_light, is_light
from unflat.photo.jpeg import with_its_end
from unflat.photo.panorama_tags import PanoramaTags
from unflat.photo.photoshop import composite
from unflat.photo.pixels import Photo

SHORTEST_SIDE = 8
LONGEST_SHAPE = 16  # long side over short side
UNCALIBRATED = 0xFFFF
REDUCED_PAGE = 1  # NewSubfileType
PAGES_SEARCHED = 8


def open_photo(path: Path) -> Photo:
    return read_photo(read_file(path), path.name)


def read_photo(data: bytes, name: str) -> Photo:
    """The format is told from the content; `name` is for messages. Pixels are decoded when they are asked for."""
    data, image, tags = _open(data, name)
    with decoding(name):
        flagged_adobe_rgb = tags.get(Tag.InteropIndex) == "R03" and tags.get(Tag.ColorSpace) == UNCALIBRATED
        to_srgb = conversion_for(image, data, flagged_adobe_rgb)
    orientation = 1 if image.format == "TIFF" else tags.get(Tag.Orientation, 1)  # its decoders turn a TIFF
    photo = Photo(name, data, image, orientation, to_srgb)

    xmp = image.info.get("xmp") or b""
    xmp = xmp.encode() if isinstance(xmp, str) else bytes(xmp)
    short_side, long_side = sorted(image.size)
    if short_side < SHORTEST_SIDE:
        raise UnflatError(f"{name} is too small: each side needs at least {SHORTEST_SIDE} pixels.")
    if long_side > LONGEST_SHAPE * short_side:
        raise UnflatError(f"{name} is too narrow: one side may be at most {LONGEST_SHAPE} times the other.")
    photo.panorama_tags = PanoramaTags.read(tags, xmp)
    photo.fov_of_part = partial(stated_fov, tags, xmp)
    photo.fov_x_degrees = photo.fov_of_part(*photo.size)
    photo.pitch_degrees = stated_pitch(tags, xmp, *photo.size)
    return photo


def _open(data: bytes, name: str) -> tuple[bytes, Image.Image, dict[int, Any]]:
    """The file, mended if need be; its picture; its tags."""
    if data.startswith(TIFF_SIGNATURES):
        return data, *_open_tiff(data, name)
    if is_light(data):
        with decoding(name), hushed():
            return data, decode_light(data, name), {}
    image = open_image(data, name)
    with decoding(name):
        if image.format == "JPEG":
            data = with_its_end(data)
        elif image.format == "PNG":
            image.load()  # its tags may follow its pixels
        elif image.format == "PSD":
            image = composite(image, data)
        tags = _tags(image.getexif)
        if image.format == "PNG" and is_deep_png(data, image.info):
            image = decode_deep(data, name, image.info, {})
    return data, image, tags


def _open_tiff(data: bytes, name: str) -> tuple[Image.Image, dict[int, Any]]:
    """Decoded at once, while no other thread has anything to say on the terminal."""
    tags = _tags(lambda: tiff_tags(data))
    if _is_camera_raw(data, tags):
        raise UnflatError(f"{name} is a camera raw file. Export it as a JPEG or TIFF first.")
    info = {"icc_profile": tags.get(Tag.InterColorProfile), "xmp": tags.get(Tag.XMLPacket)}
    with decoding(name), hushed():
        if not is_deep_tiff(tags, info):
            return _full_size_page(open_image(data, name), name), tags
        if Tag.ImageWidth not in tags or Tag.ImageLength not in tags:
            raise ValueError("it does not state its size")
        check_pixels(tags[Tag.ImageWidth] * tags[Tag.ImageLength], name)
        return decode_deep(data, name, info, tags), tags


def _full_size_page(image: Image.Image, name: str) -> Image.Image:
    """Scanners may put a thumbnail first."""
    pages = enumerate(islice(ImageSequence.Iterator(image), PAGES_SEARCHED))
    image.seek(next((number for number, page in pages if page.getexif().get(Tag.NewSubfileType) != REDUCED_PAGE), 0))
    check_pixels(image.width * image.height, name)
    image.load()
    return image


def _tags(read: Callable[[], Image.Exif]) -> dict[int, Any]:
    """As many as can be read: broken tags do not spoil a picture."""
    tags: dict[int, Any] = {}
    try:
        exif = read()
        tags.update(exif)
        tags.update(exif.get_ifd(IFD.Exif))
        tags[Tag.InteropIndex] = exif.get_ifd(IFD.Interop).get(Tag.InteropIndex)
    except (KeyError, OSError, SyntaxError, TypeError, ValueError, struct.error):
        pass
    return tags


def _is_camera_raw(data: bytes, tags: dict[int, Any]) -> bool:
    """Most raw files are TIFFs that open as their small preview."""
    is_preview = tags.get(Tag.NewSubfileType) == REDUCED_PAGE and Tag.SubIFDs in tags
    return is_preview or Tag.DNGVersion in tags or data[8:11] == b"CR\x02"
