"""The lens that a photo's tags state, where they can be believed."""

import math
import re
from collections.abc import Mapping
from typing import Any

from PIL.ExifTags import Base as Tag

from unflat.lens import LONGEST_FOCAL, fov_from_focal

SHORTEST_RECTILINEAR_MM = 9  # a shorter equivalent is a fisheye, which no pinhole camera fits
WIDEST_SHAPE = 2.5  # a longer picture is a crop or a sweep
SAME_SHAPE = 0.015
CROP_THAT_MATTERS = 0.95  # share of a side that is left
DIGITAL_ZOOM = (1.1, 30)  # some phones write 100 for no zoom
MM_PER_UNIT = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}

# Long sides of real sensors, in mm. An editor that shrinks a picture often rewrites its size but not the pixel pitch,
# which then implies a sensor that nobody makes.
FOUR_THIRDS_SENSORS = ((3.5, 9.0), (12.5, 13.5), (17.0, 19.0), (43.0, 54.5))
OTHER_SENSORS = ((12.8, 13.5), (17.0, 19.0), (20.5, 24.5), (26.5, 29.5), (35.0, 37.0), (43.0, 45.5))


def stated_fov(tags: Mapping[int, Any], xmp: bytes, width: int, height: int) -> float | None:
    """Degrees across the upright picture, or None if the tags are missing, absurd or no longer true of it."""
    if _was_cropped(tags, xmp, width, height) or _was_zoomed(tags):
        return None
    equivalent = _positive(tags, Tag.FocalLengthIn35mmFilm)
    if equivalent and SHORTEST_RECTILINEAR_MM <= equivalent <= LONGEST_FOCAL:
        return fov_from_focal(equivalent, width, height)
    focal, sensor = _positive(tags, Tag.FocalLength), _sensor_long_side(tags)
    if not focal or not sensor or not SHORTEST_RECTILINEAR_MM <= focal * 36 / sensor <= LONGEST_FOCAL:
        return None
    return math.degrees(2 * math.atan(sensor * width / max(width, height) / 2 / focal))


def _positive(tags: Mapping[int, Any], tag: int) -> float | None:
    try:
        value = float(tags[tag])
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
    return value if 0 < value < math.inf else None


def _size_as_shot(tags: Mapping[int, Any]) -> tuple[float, float] | None:
    """Long side, short side."""
    width, height = _positive(tags, Tag.ExifImageWidth), _positive(tags, Tag.ExifImageHeight)
    return (max(width, height), min(width, height)) if width and height else None


def _was_cropped(tags: Mapping[int, Any], xmp: bytes, width: int, height: int) -> bool:
    shape = max(width, height) / min(width, height)
    rounding = 1 / min(width, height)
    shot = _size_as_shot(tags)
    if shape > WIDEST_SHAPE or (shot and abs(shape * shot[1] / shot[0] - 1) > SAME_SHAPE + rounding):
        return True
    # Lightroom and Camera Raw record their crop, which may have kept the shape.
    found = re.findall(rb'crs:Crop(Left|Right|Top|Bottom)(?:="|>)(\d+(?:\.\d+)?)', xmp)
    edges = {b"Left": 0.0, b"Right": 1.0, b"Top": 0.0, b"Bottom": 1.0} | {side: float(at) for side, at in found}
    return min(edges[b"Right"] - edges[b"Left"], edges[b"Bottom"] - edges[b"Top"]) < CROP_THAT_MATTERS


def _was_zoomed(tags: Mapping[int, Any]) -> bool:
    """Apple counts digital zoom into the equivalent. Other makers differ from model to model."""
    zoom = _positive(tags, Tag.DigitalZoomRatio) or 1
    return DIGITAL_ZOOM[0] < zoom <= DIGITAL_ZOOM[1] and tags.get(Tag.Make) != "Apple"


def _sensor_long_side(tags: Mapping[int, Any]) -> float | None:
    shot, resolution = _size_as_shot(tags), _positive(tags, Tag.FocalPlaneXResolution)
    unit = MM_PER_UNIT.get(int(_positive(tags, Tag.FocalPlaneResolutionUnit) or 2))
    if not shot or not resolution or not unit:
        return None
    long_side = shot[0] / resolution * unit
    made: tuple[tuple[float, float], ...] = OTHER_SENSORS
    if abs(shot[0] / shot[1] * 3 / 4 - 1) < SAME_SHAPE:
        made = FOUR_THIRDS_SENSORS
    elif abs(shot[0] / shot[1] * 9 / 16 - 1) < SAME_SHAPE:  # any camera can cut this shape from its sensor
        made = FOUR_THIRDS_SENSORS + OTHER_SENSORS
    return long_side if any(least <= long_side <= most for least, most in made) else None
