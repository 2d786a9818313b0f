"""Pictures to and from the files that layers carry."""

import io
from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np
from PIL import Image

SMALL_PIXELS = 4_000_000  # up to here pixels may be seen one by one, so they are kept with more care


@dataclass(frozen=True)
class Texture:
    data: bytes  # an upright sRGB file without metadata
    format: Literal["jpeg", "png"]
    has_alpha: bool = False
    alpha: np.ndarray | None = field(default=None, compare=False, repr=False)  # uint8 (h, w), which saves decoding it


def encoded(picture: np.ndarray | Image.Image, lossless: bool = False) -> Texture:
    """From uint8 RGB or RGBA. Only a small picture or one with alpha is ever a PNG."""
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture.copy()
    file = io.BytesIO()
    has_alpha, is_small = image.mode == "RGBA", image.width * image.height <= SMALL_PIXELS
    image.info = {}  # or Pillow would write some of the source's metadata again
    if has_alpha:  # mostly empty, which OpenCV's run-length coding packs as well as Pillow in a third of the time
        bgra = cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGBA2BGRA)
        return Texture(png_bytes(bgra), "png", has_alpha, cv2.extractChannel(bgra, 3))
    if lossless and is_small:
        image.save(file, "PNG", compress_level=2)
        return Texture(file.getvalue(), "png")
    image.save(file, "JPEG", quality=95 if is_small else 92, subsampling="4:4:4" if is_small else "4:2:0")
    return Texture(file.getvalue(), "jpeg")


def png_bytes(levels: np.ndarray) -> bytes:
    """Of uint8 or uint16 grey, BGR or BGRA."""
    return cv2.imencode(".png", levels)[1].tobytes()


def decoded(texture: Texture, mode: Literal["RGB", "RGBA"] = "RGB") -> np.ndarray:
    """uint8 (h, w, channels)."""
    return np.asarray(Image.open(io.BytesIO(texture.data)).convert(mode))
