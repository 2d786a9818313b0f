"""A photo's pixels at any size, each decoded as cheaply as its format allows, and only once."""

import copy
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import cv2
import numpy as np
from PIL import Image
from unflat_models.base import UnflatError
from unflat_models.imaging import Size, fit_size, resize_photo
from unflat_models.projection import Panorama

from unflat.photo import transparency
from unflat.photo.colour import Conversion, eight_bit
from unflat.photo.decoding import decoding, open_image
from unflat.photo.jpeg import without_metadata
from unflat.photo.panorama_tags import PanoramaTags
from unflat.photo.window import WHOLE, Window
from unflat.textures import Texture, encoded

T = TypeVar("T")
Box = tuple[float, float, float, float]

MAX_TEXTURE_SIDE = 8192
WORKING_SIDE = 1024  # one reduced decoding serves every size up to this
REDUCTION_SLACK = 0.97  # a quarter of a phone's 4000 pixels is as good as 1024
LARGE_JPEG_BYTES = 8_000_000
FINE_QUANTIZATION = 8  # mean step of the brightness table: about 9 at our own quality, and 3 at a camera's finest
LOSSLESS_FORMATS = ("PNG", "TIFF", "BMP", "TGA", "GIF", "PSD", "PPM")

UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SIDEWAYS = (5, 6, 7, 8)


class Photo:
    """Upright and in sRGB. Its arrays are shared and read-only. Threads may use it at once."""

    def __init__(
        self, name: str, data: bytes, image: Image.Image, orientation: int, to_srgb: Conversion | None
    ) -> None:
        self.name = name
        self.width, self.height = image.size[::-1] if orientation in SIDEWAYS else image.size
        self.fov_x_degrees: float | None = None  # as its EXIF states
        self.fov_of_part: Callable[[int, int], float | None] = lambda width, height: None  # if it describes only that
        self.pitch_degrees: float | None = None  # upwards, as a drone states
        self.panorama_tags = PanoramaTags()
        self.panorama: Panorama | None = None  # once it is known to be one
        self.data = data
        self._image = image
        self._is_jpeg = image.format in ("JPEG", "MPO")
        self._uprighting = UPRIGHTING.get(orientation)
        self._to_srgb = to_srgb
        self._made: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def has_alpha(self) -> bool:
        """Whether any pixel is transparent."""
        return not self._is_jpeg and self._decoded(1)[0].has_transparency_data

    def rgb(self, longest: int | None = None) -> np.ndarray:
        """uint8 (h, w, 3). Transparent pixels have the colour of the nearest visible one."""
        return self._arrays(longest)[0]

    def alpha(self, longest: int | None = None) -> np.ndarray | None:
        """uint8 (h, w)"""
        return self._arrays(longest)[1] if self.has_alpha else None

    def with_pixels(self, rgb: np.ndarray) -> "Photo":
        """A retouched copy, from upright uint8 RGB or RGBA in sRGB. Its texture is lossless if this one's is."""
        image = Image.fromarray(rgb)
        image.format = "PNG" if self._image.format in LOSSLESS_FORMATS else None
        return Photo(self.name, b"", image, orientation=1, to_srgb=None)

    def cropped(self, window: Window, stretch: bool = False) -> "Photo":
        """A part is opaque, and has the lens that the EXIF states if that describes a picture of this shape.

        `stretch` gives it this photo's size.
        """
        if window == WHOLE:
            return self
        rgb = window.crop(self.rgb())
        part = self.with_pixels(cv2.resize(rgb, self.size, interpolation=cv2.INTER_CUBIC) if stretch else rgb)
        part.fov_x_degrees, part.fov_of_part = self.fov_of_part(*part.size), self.fov_of_part
        part.pitch_degrees = self.pitch_degrees
        return part

    def as_panorama(self, panorama: Panorama) -> "Photo":
        """It shares what has been decoded."""
        marked = copy.copy(self)
        marked.panorama = panorama
        return marked

    def turned_upright(self, stored: Image.Image) -> Image.Image:
        """A picture that lies as this one does in its file."""
        return stored if self._uprighting is None else stored.transpose(self._uprighting)

    def texture(self) -> Texture:
        return self._once("texture", self._make_texture)

    def _make_texture(self) -> Texture:
        is_as_shown = self._image.mode == "RGB" and self._uprighting is None and self._to_srgb is None
        fits = max(self.width, self.height) <= MAX_TEXTURE_SIDE
        stripped = without_metadata(self.data) if self._is_jpeg and is_as_shown and fits else None
        if stripped and not (len(stripped) > LARGE_JPEG_BYTES and self._is_barely_compressed()):
            return Texture(stripped, "jpeg")
        colours, alpha = self._upright(MAX_TEXTURE_SIDE)
        picture = colours if alpha is None else Image.merge("RGBA", (*colours.split(), alpha))
        return encoded(picture, lossless=self._image.format in LOSSLESS_FORMATS)

    def _is_barely_compressed(self) -> bool:
        """Never true of our own textures, so a stored picture loses nothing more when it is sent back."""
        tables = getattr(self._image, "quantization", {})
        return np.mean(tables.get(0, FINE_QUANTIZATION)) < FINE_QUANTIZATION

    def _arrays(self, longest: int | None) -> tuple[np.ndarray, np.ndarray | None]:
        longest = longest or max(self.width, self.height)

        def make() -> tuple[np.ndarray, np.ndarray | None]:
            colours, alpha = self._upright(longest)
            return np.asarray(colours), None if alpha is None else np.asarray(alpha)

        return self._once(fit_size(self.size, longest), make)

    def _upright(self, longest: int) -> tuple[Image.Image, Image.Image | None]:
        """Colours and alpha. Shrinking comes first, since it makes every other step cheap."""
        size = fit_size(self._image.size, longest)
        image, filled = self._decoded(self._reduction_for(max(size)))
        if (0, 0, *size) != filled:
            image = _resized(image, size, filled)
        image = self.turned_upright(image)
        alpha = image.getchannel("A") if image.has_transparency_data else None
        if alpha is not None:
            image = transparency.bled(image, alpha)
        if self._to_srgb:
            return self._to_srgb(image), alpha
        return image if image.mode == "RGB" else image.convert("RGB"), alpha

    def _reduction_for(self, longest: int) -> int:
        """Depends on the size alone, so that no result depends on what was asked for before."""
        room = max(self.width, self.height) / (max(longest, WORKING_SIDE) * REDUCTION_SLACK)
        return max(factor for factor in (1, 2, 4, 8) if factor == 1 or factor <= room)

    def _decoded(self, reduction: int) -> tuple[Image.Image, Box]:
        """As stored, and the box that the picture fills: reducing rounds its size up."""

        def decode() -> tuple[Image.Image, Box]:
            if reduction > 1 and not self._is_jpeg:
                larger, (_, _, width, height) = self._decoded(reduction // 2)
                return larger.reduce(2), (0, 0, width / 2, height / 2)
            with decoding(self.name):
                image = open_image(self.data, self.name) if self._is_jpeg else self._image
                drafted = reduction > 1 and image.draft(None, (image.width // reduction, image.height // reduction))
                image.load()
                return self._with_real_alpha(eight_bit(image)), drafted[1] if drafted else (0, 0, *image.size)

        return self._once(reduction, decode)

    def _with_real_alpha(self, image: Image.Image) -> Image.Image:
        if not image.has_transparency_data:
            return image
        alpha = image.getchannel("A")
        # Screenshots as BMP, and TGAs that declare no alpha, leave the fourth byte of each pixel at zero.
        may_be_padding = self._image.format == "BMP" or (self._image.format == "TGA" and not self.data[17] & 0x0F)
        if not transparency.is_invisible(alpha):
            return transparency.as_cut_out_or_opaque(image)
        if may_be_padding:
            return image.convert(image.mode.removesuffix("A"))
        raise UnflatError(f"{self.name} is fully transparent.")

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._made:
                self._made[key] = make()
            return self._made[key]


def _resized(image: Image.Image, size: Size, filled: Box) -> Image.Image:
    """OpenCV is several times as fast, but knows neither a part of a pixel nor alpha."""
    if image.mode == "RGB" and filled == (0, 0, *image.size):
        return Image.fromarray(resize_photo(np.asarray(image), size))
    return image.resize(size, Image.Resampling.BICUBIC, filled, reducing_gap=2)
