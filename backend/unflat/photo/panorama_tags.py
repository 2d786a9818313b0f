"""What a file's tags say about its being a panorama: Google's GPano tags, Apple's mark for a sweep, a fisheye."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from PIL.ExifTags import Base as Tag
from unflat_models.imaging import Size
from unflat_models.projection import CYLINDRICAL, EQUIRECTANGULAR, Panorama

from unflat.lens import FULL_FRAME_DIAGONAL_MM
from unflat.photo import exif_lens

PROJECTION = re.compile(rb"ProjectionType\s*(?:=\s*[\"']|>)\s*(equirectangular|cylindrical)", re.IGNORECASE)
CROP = re.compile(rb"\b((?:CroppedArea|FullPano)\w+)Pixels\s*(?:=\s*[\"']|>)\s*(-?\d{1,9})")
SAME_SHAPE = 0.02
SPHERE_SHAPE = 1.9  # a narrower picture with no crop tags was cut out of the sphere, and its mark is stale
WHOLE_TURN = 359  # degrees; stitchers leave out a column or two
WHOLE_HEIGHT = 89.5
APPLE_SWEEP = 6  # CustomRendered
PHONE_FOCAL_MM = 26
SENSOR_LONG_SIDE_MM = 0.8 * FULL_FRAME_DIAGONAL_MM  # of a 4:3 sensor; a phone is held upright for a sweep
SWEEP_KEPT = 0.88  # of that side: an estimate, since a phone trims its sweep by as much as the hand shook


@dataclass(frozen=True)
class PanoramaTags:
    projection: str | None = None  # GPano's
    crop: Mapping[str, int] = field(default_factory=dict)  # GPano's, by their names less "Pixels"
    is_sweep: bool = False
    is_fisheye: bool = False
    focal_mm: float | None = None  # 35 mm equivalent

    @classmethod
    def read(cls, tags: Mapping[int, Any], xmp: bytes) -> "PanoramaTags":
        projection = PROJECTION.search(xmp)
        return cls(
            projection[1].decode().lower() if projection else None,
            {name.decode(): int(value) for name, value in CROP.findall(xmp)},
            tags.get(Tag.Make) == "Apple" and tags.get(Tag.CustomRendered) == APPLE_SWEEP,
            exif_lens.is_fisheye(tags, xmp),
            exif_lens.equivalent_mm(tags),
        )

    def panorama(self, size: Size) -> Panorama | None:
        """What they state for a picture of this size, unless an editor has cropped it since."""
        if self.projection and "FullPanoWidth" in self.crop:
            return self._cropped(self.projection, size)
        if self.projection == EQUIRECTANGULAR and size[0] >= SPHERE_SHAPE * size[1]:
            return equirectangular(size)
        if self.projection == CYLINDRICAL or (self.is_sweep and size[0] > size[1]):
            return sweep(size, self.focal_mm)
        return None

    def _cropped(self, projection: str, size: Size) -> Panorama | None:
        """The picture may have been resized."""
        full_width = self.crop["FullPanoWidth"]
        width = self.crop.get("CroppedAreaImageWidth", size[0])
        height = self.crop.get("CroppedAreaImageHeight", size[1])
        if min(full_width, width, height) <= 0 or abs(size[0] / size[1] * height / width - 1) > SAME_SHAPE:
            return None
        degrees = 360 * width / full_width
        degrees = 360.0 if degrees > WHOLE_TURN else degrees
        full_height = self.crop.get("FullPanoHeight", 0)
        if full_height <= 0:
            full_height = 0 if projection == CYLINDRICAL else round(full_width / 2)
        top = self.crop.get("CroppedAreaTop", (full_height - height) / 2)
        if projection == CYLINDRICAL:  # Google's own count the top from the horizon, and so below zero
            horizon = -top if top < 0 else full_height / 2 - top if full_height else height / 2
            return Panorama.of_square_pixels(CYLINDRICAL, degrees, (width, height), horizon / height)
        edges = [90 - 180 * row / full_height for row in (top, top + height)]
        upper, lower = (math.copysign(90, edge) if abs(edge) > WHOLE_HEIGHT else edge for edge in edges)
        return Panorama(EQUIRECTANGULAR, degrees, upper, lower) if upper > lower else None


def equirectangular(size: Size) -> Panorama:
    """A whole sphere; or, if the picture is longer than that, a whole turn without its poles."""
    if size[0] > 2 * (1 + SAME_SHAPE) * size[1]:
        return Panorama.of_square_pixels(EQUIRECTANGULAR, 360.0, size)
    return Panorama()


def sweep(size: Size, focal_mm: float | None) -> Panorama:
    """The picture's height is what the lens took in, and that gives the angle of each pixel."""
    degrees = math.degrees(SWEEP_KEPT * SENSOR_LONG_SIDE_MM / (focal_mm or PHONE_FOCAL_MM) * size[0] / size[1])
    return Panorama.of_square_pixels(CYLINDRICAL, min(degrees, 360.0), size)
