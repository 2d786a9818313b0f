"""The lens and the pitch that a photo's tags state, where they can be believed."""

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
# Nikon's and Olympus's fisheyes are named by their numbers alone.
FISHEYE_NAME = re.compile(r"fish[- ]?eye|\b10\.5 ?mm f/2\.8|\b8(\.0)?-15(\.0)? ?mm|\bM\.8mm F1\.8", re.IGNORECASE)
XMP_VALUE = rb"""\s*(?:=\s*["']|>)\s*"""
XMP_LENS = re.compile(rb"\b(?:aux:Lens|exifEX:LensModel)" + XMP_VALUE + rb"""([^"'<]*)""")
STRAIGHTENED = re.compile(rb"crs:LensProfileEnable" + XMP_VALUE + rb"1")
KEPT_BENT = re.compile(rb"crs:LensProfileDistortionScale" + XMP_VALUE + rb"0")
# DJI's and Autel's, Parrot's, and Skydio's. The aircraft's own pitch has other names.
XMP_PITCH = re.compile(
    rb"(?::GimbalPitchDegree|:CameraPitchDegree|:CameraOrientationNED[\s>](?:(?!OrientationNED).){0,400}?:Pitch)"
    + XMP_VALUE
    + rb"([-+]?\d{1,3}(?:\.\d*)?)",
    re.DOTALL,
)
CAMERA_ELEVATION = 0x9405
STEEP = -60  # degrees; any part of such a picture looks down more steeply than the model would guess

# Long sides of real sensors, in mm. An editor that shrinks a picture often rewrites its size but not the pixel pitch,
# which then implies a sensor that nobody makes.
FOUR_THIRDS_SENSORS = ((3.5, 9.0), (12.5, 13.5), (17.0, 19.0), (43.0, 54.5))
OTHER_SENSORS = ((12.8, 13.5), (17.0, 19.0), (20.5, 24.5), (26.5, 29.5), (35.0, 37.0), (43.0, 45.5))


def stated_fov(tags: Mapping[int, Any], xmp: bytes, width: int, height: int) -> float | None:
    """Degrees across the upright picture, or None if the tags are missing, absurd or no longer true of it."""
    if _was_cropped(tags, xmp, width, height) or _was_zoomed(tags) or _names_fisheye(tags, xmp):
        return None
    equivalent = _positive(tags, Tag.FocalLengthIn35mmFilm)
    if equivalent and SHORTEST_RECTILINEAR_MM <= equivalent <= LONGEST_FOCAL:
        return fov_from_focal(equivalent, width, height)
    focal, sensor = _positive(tags, Tag.FocalLength), _sensor_long_side(tags)
    if not focal or not sensor or not SHORTEST_RECTILINEAR_MM <= focal * 36 / sensor <= LONGEST_FOCAL:
        return None
    return math.degrees(2 * math.atan(sensor * width / max(width, height) / 2 / focal))


def equivalent_mm(tags: Mapping[int, Any]) -> float | None:
    """The focal length on a full-frame camera, whatever the kind of lens."""
    focal, sensor = _positive(tags, Tag.FocalLength), _sensor_long_side(tags)
    return _positive(tags, Tag.FocalLengthIn35mmFilm) or (focal * 36 / sensor if focal and sensor else None)


def is_fisheye(tags: Mapping[int, Any], xmp: bytes) -> bool:
    """Lightroom and Camera Raw straighten one by its profile."""
    return _names_fisheye(tags, xmp) and not (STRAIGHTENED.search(xmp) and not KEPT_BENT.search(xmp))


def stated_pitch(tags: Mapping[int, Any], xmp: bytes, width: int, height: int) -> float | None:
    """Degrees above the horizon. Some drones write 0 wherever they look."""
    found = XMP_PITCH.search(xmp)
    pitch = float(found[1]) if found else _number(tags, CAMERA_ELEVATION)
    if not pitch or not -100 <= pitch <= 90 or (pitch > STEEP and _was_cropped(tags, xmp, width, height)):
        return None
    return max(pitch, -90)


def _names_fisheye(tags: Mapping[int, Any], xmp: bytes) -> bool:
    return bool(FISHEYE_NAME.search(f"{tags.get(Tag.LensModel)} {XMP_LENS.findall(xmp)}"))


def _number(tags: Mapping[int, Any], tag: int) -> float | None:
    try:
        return float(tags[tag])
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None


def _positive(tags: Mapping[int, Any], tag: int) -> float | None:
    value = _number(tags, tag)
    return value if value and 0 < value < math.inf else None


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
