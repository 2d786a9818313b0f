"""A fisheye's picture: whether a file is one, where its circle lies, and how wide an angle it takes in."""

import logging
import math
from typing import NamedTuple

import cv2
import numpy as np
from unflat_models.base import UnflatError
from unflat_models.imaging import Size, size_of
from unflat_models.projection import NARROWEST, WIDEST_FISHEYE, Fisheye

from unflat.lens import FULL_FRAME_DIAGONAL_MM
from unflat.options import Options, Projection
from unflat.photo import Photo
from unflat.photo.exif_lens import SHORTEST_RECTILINEAR_MM
from unflat.photo.window import WHOLE, Window

USUAL_MM = 16
HEMISPHERE = 180.0  # degrees: across the least circle, and the greatest diagonal, that fisheyes are made with
WIDEST_CIRCLE = 220  # degrees; the focal lengths that such cameras state are rough
SURVEY_SIDE = 384
DARK = 24  # levels in 255
RIM = 0.97  # of the circle's radius; farther out the picture is dim and fringed
ROUND = 0.85  # its radius over the reach of all that is lit, at least: the corners of a night photo are dark too
OFF_CENTRE = 0.1  # of the shorter side, at most

log = logging.getLogger(__name__)


class Circle(NamedTuple):
    """In pixels of the file."""

    x: float
    y: float
    radius: float

    def window(self, size: Size) -> Window:
        """Just round it. Where it reaches both edges of the file, it is taken to lie midway between them."""
        (left, right), (top, bottom) = (self._span(middle, side) for middle, side in zip(self, size, strict=False))
        return Window.of((left, top, right, bottom), size)

    def _span(self, middle: float, side: int) -> tuple[int, int]:
        reach = min(self.radius, middle, side - middle)
        return (0, side) if 2 * self.radius > RIM * side else (round(middle - reach), round(middle + reach))


def is_fisheye(photo: Photo, options: Options) -> bool:
    """Some phones give their true focal length as the equivalent, so a short one needs its circle too."""
    if options.projection != Projection.AUTO:
        return options.projection == Projection.FISHEYE
    tags = photo.panorama_tags
    if tags.panorama(photo.size):  # it was stitched from such photos
        return False
    return tags.is_fisheye or bool(tags.focal_mm and tags.focal_mm < SHORTEST_RECTILINEAR_MM and _circle(photo))


def fisheye_picture(photo: Photo, options: Options) -> tuple[Photo, Window]:
    """With the part of the file that holds it."""
    circle = _circle(photo)
    picture, window = _inside(photo, circle)
    degrees = options.fov or picture.width * _degrees_a_pixel(photo, circle, options.focal)
    fisheye = Fisheye.across(degrees, picture.size)
    if not fisheye.is_sound:
        angles = f"{degrees:.0f}° across and {2 * fisheye.top:.0f}° high"
        raise UnflatError(f"{photo.name} would be {angles}, but a fisheye takes in {NARROWEST}° to {WIDEST_FISHEYE}°.")
    if options.projection == Projection.AUTO:
        advice = "If its lines are straight, choose the Perspective projection (--projection perspective)."
        log.warning("%s is from a fisheye lens, and is taken to be %.0f° across. %s", photo.name, degrees, advice)
    return picture.as_panorama(fisheye), window


def within_circle(photo: Photo) -> tuple[Photo, Window]:
    return _inside(photo, _circle(photo))


def _degrees_a_pixel(photo: Photo, circle: Circle | None, chosen_mm: float | None) -> float:
    mm_a_pixel = FULL_FRAME_DIAGONAL_MM / math.hypot(*photo.size)
    focal = chosen_mm or photo.panorama_tags.focal_mm
    if circle:
        by_focal = math.degrees(mm_a_pixel / focal) if focal else 0
        return float(np.clip(2 * circle.radius * by_focal, HEMISPHERE, WIDEST_CIRCLE)) / (2 * circle.radius)
    # Most that fill the frame are equisolid. We match that at the ends of the longer side.
    long_side = max(photo.size)
    degrees = math.degrees(4 * math.asin(min(long_side * mm_a_pixel / 4 / (focal or USUAL_MM), 1)))
    return min(degrees / long_side, math.inf if chosen_mm else HEMISPHERE / math.hypot(*photo.size))


def _circle(photo: Photo) -> Circle | None:
    """None if the picture fills its frame, or has been cut out already."""
    if photo.has_alpha:
        return None
    is_lit = cv2.medianBlur(photo.rgb(SURVEY_SIDE).max(axis=2), 3) > DARK
    outlines, _ = cv2.findContours(is_lit.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines or is_lit[[0, 0, -1, -1], [0, -1, 0, -1]].sum() > 1:  # one corner may hold a date
        return None
    (x, y), reach = cv2.minEnclosingCircle(max(outlines, key=cv2.contourArea))
    width, height = size_of(is_lit)
    rings = np.hypot(*np.meshgrid(np.arange(width) - x, np.arange(height) - y)).astype(int).ravel()
    radius = 1 + int(np.flatnonzero(np.bincount(rings, is_lit.ravel() - 0.5) > 0).max(initial=0))  # the last half lit
    is_central = math.dist((x, y), (width / 2, height / 2)) < OFF_CENTRE * min(width, height)
    is_seen = max(ROUND * reach, min(width, height) / 4) < radius < RIM * math.hypot(width, height) / 2
    scale = photo.width / width
    return Circle((x + 0.5) * scale, (y + 0.5) * scale, radius * scale) if is_central and is_seen else None


def _inside(photo: Photo, circle: Circle | None) -> tuple[Photo, Window]:
    """Nothing is built of the dark outside the circle, which becomes transparent."""
    if circle is None:
        return photo, WHOLE
    window = circle.window(photo.size)
    left, top, _, _ = window.box(photo.size)
    alpha = np.zeros(window.size_in(photo.size)[::-1], np.uint8)
    cv2.circle(alpha, (round(circle.x - left), round(circle.y - top)), round(RIM * circle.radius), (255,), cv2.FILLED)
    return photo.with_pixels(np.dstack([window.crop(photo.rgb()), alpha])), window
