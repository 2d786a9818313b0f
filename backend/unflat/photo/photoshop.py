"""The flattened picture that a Photoshop document keeps beside its layers."""

import numpy as np
from PIL import Image

HEADER_BYTES = 26
EXIF_RESOURCE = 1058


def composite(document: Image.Image, data: bytes) -> Image.Image:
    """Pillow takes any fourth channel for transparency, but it may be a saved selection."""
    image = document.convert("RGB") if document.mode == "RGBA" else document.copy()
    if document.mode == "RGBA" and _is_transparent(data):
        pixels = np.array(document)
        alpha = pixels[..., 3:].clip(1) / np.float32(255)
        pixels[..., :3] = np.rint(255 - (255 - pixels[..., :3]) / alpha).clip(0, 255)  # it was flattened onto white
        image = Image.fromarray(pixels)
    resources = {number: content for number, _, content in getattr(document, "resources", ())}
    image.format, image.info = document.format, document.info | {"exif": resources.get(EXIF_RESOURCE, b"")}
    return image


def _is_transparent(data: bytes) -> bool:
    """A negative number of layers says so."""
    at = HEADER_BYTES
    for _ in ("colour mode data", "image resources"):
        at += 4 + int.from_bytes(data[at : at + 4])
    has_layers = int.from_bytes(data[at : at + 4]) > 0 and int.from_bytes(data[at + 4 : at + 8]) > 0
    return has_layers and int.from_bytes(data[at + 8 : at + 10], signed=True) < 0
