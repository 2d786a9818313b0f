"""The depth that a phone saves inside its photo: Apple's portraits, and Google's GDepth and Dynamic Depth."""

import base64
import re

import numpy as np
from PIL import Image, ImageSequence
from unflat_models.base import UnflatError

from unflat.photo import Photo
from unflat.photo.camera_depth import CameraDepth
from unflat.photo.decoding import decoding, open_image

EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
EXTENSION_HEADER = 40  # bytes: a digest, the whole length, and this piece's offset
DEPTH_ITEMS = ("android/depthmap", "Depth")
UNIFORM_DISPARITY = 1  # a HEIF depth representation type


def embedded_depth(photo: Photo) -> CameraDepth | None:
    """A broken map is passed over, as broken tags are."""
    try:
        with decoding(photo.name):
            if not photo.data.startswith(b"\xff\xd8"):
                return _from_heif(photo)
            return _from_google(photo) or _from_apple_jpeg(photo)
    except UnflatError:
        return None


def _from_heif(photo: Photo) -> CameraDepth | None:
    if photo.data[4:8] != b"ftyp":
        return None
    for image in open_image(photo.data, photo.name).info.get("depth_images", ()):
        stated, levels = image.info["metadata"], _unit_levels(image.to_pillow())
        if stated.get("representation_type") == UNIFORM_DISPARITY and stated.get("d_min", 0) > 0:
            return CameraDepth(stated["d_min"] + levels * (stated["d_max"] - stated["d_min"]), has_true_zero=True)
        return CameraDepth(levels, has_true_zero=False)
    return None


def _from_apple_jpeg(photo: Photo) -> CameraDepth | None:
    """A portrait that was shared as a JPEG has its disparity as a further picture."""
    if b"depthData:" not in photo.data:
        return None
    for image in ImageSequence.Iterator(open_image(photo.data, photo.name)):
        if image.mode == "L" and b"depthData:" in image.info.get("xmp", b""):
            return CameraDepth(_unit_levels(photo.turned_upright(image)), has_true_zero=False)
    return None


def _from_google(photo: Photo) -> CameraDepth | None:
    xmp = _xmp(photo)
    if encoded := _values(xmp, "GDepth:Data"):
        prefix, picture = "GDepth", base64.b64decode(encoded[0])
    elif item := _container_item(photo.data, xmp):
        prefix, picture = "DepthMap", item
    else:
        return None
    levels = _unit_levels(photo.turned_upright(open_image(picture, photo.name)))
    near, far = (float(_values(xmp, f"{prefix}:{end}")[0]) for end in ("Near", "Far"))
    if not 0 < near < far:
        return None
    if _values(xmp, f"{prefix}:Format") == ["RangeLinear"]:
        return CameraDepth(1 / (near + levels * (far - near)), has_true_zero=True)
    return CameraDepth(1 / near + levels * (1 / far - 1 / near), has_true_zero=True)


def _xmp(photo: Photo) -> str:
    """The main packet, and the extended one that is cut into further segments."""
    image = open_image(photo.data, photo.name)
    segments = (content for _, content in getattr(image, "applist", ()) if content.startswith(EXTENDED_XMP))
    pieces = sorted(segment.removeprefix(EXTENDED_XMP) for segment in segments)
    return b"".join([image.info.get("xmp", b""), *(piece[EXTENSION_HEADER:] for piece in pieces)]).decode("latin-1")


def _values(xmp: str, name: str) -> list[str]:
    """Of a property, be it an attribute or an element."""
    return [
        attribute or element
        for attribute, element in re.findall(rf"""\s{name}\s*=\s*["']([^"']*)|<{name}>([^<]*)""", xmp)
    ]


def _container_item(data: bytes, xmp: str) -> bytes | None:
    """Dynamic Depth appends its pictures to the file, in the order of a directory."""
    directories = (part for part in xmp.split("Container:Directory")[1::2] if any(item in part for item in DEPTH_ITEMS))
    wanted = (*_values(xmp, "DepthMap:DepthURI"), *DEPTH_ITEMS)
    end = len(data)
    for entry in reversed(next(directories, "").split("<rdf:li")[1:]):
        start = end - int((_values(entry, "Item:Length") or ["0"])[0])
        if set(_values(entry, "Item:(?:DataURI|Semantic)")) & set(wanted):
            return data[start:end]
        end = start
    return None


def _unit_levels(image: Image.Image) -> np.ndarray:
    is_deep = image.mode.startswith("I")
    return np.asarray(image if is_deep else image.convert("L"), np.float32) / (65535 if is_deep else 255)
