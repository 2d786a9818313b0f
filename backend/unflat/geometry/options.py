"""What a user can choose about a scene."""

import math
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from typing import Annotated

from unflat_models.base import Quality, UnflatError

from unflat.flags import Flag, placement_flag
from unflat.geometry.strokes import MOST_DABS, MOST_STROKES, RADIUS_RANGE, Stroke

FACE_RANGE = (100, 5_000_000)
POINT_RANGE = (1, 20_000_000)
SPLAT_RANGE = (1000, 10_000_000)
STRENGTH_RANGE = (0.0, 10.0)
THICKNESS_RANGE = (0.1, 3.0)
LENGTH_RANGE = (0.001, 100_000.0)
SAME_POINT = 1e-4  # in picture coordinates: a pixel of the largest photos


@dataclass(frozen=True)
class SceneOptions:
    """Picture coordinates run from 0 to 1, u to the right and v down."""

    quality: Annotated[Quality, Flag("draft is fastest; best has the finest outlines.", panel="Depth")] = (
        Quality.STANDARD
    )
    faces: Annotated[int, Flag("The most triangles, over all layers.", "N", commands=("mesh",))] = 150_000
    points: Annotated[int, Flag("The most points.", "N", commands=("points",))] = 1_000_000
    splats: Annotated[int, Flag("The most splats.", "N", commands=("splats",))] = 3_000_000
    # 0 is flat, at the subject's distance.
    depth_strength: Annotated[float, placement_flag("Below 1 flattens the scene; above 1 deepens it.", "FACTOR")] = 1.0
    level: Annotated[bool, placement_flag("Stand the scene upright, with its floor at height 0.")] = True
    shell: Annotated[
        bool, Flag("Add the empty room's floor, walls and ceiling, and turn the scene to them.", commands=("mesh",))
    ] = False
    camera_height: Annotated[float | None, placement_flag("Set the size by the camera's height.", "METRES")] = None
    known_distance: Annotated[
        tuple[float, float, float, float, float] | None,
        placement_flag("Set the size by two points, each 0 to 1 from the top left.", "U V U V METRES"),
    ] = None
    relief_width_mm: float = 100.0
    strokes: tuple[Stroke, ...] = ()

    def __post_init__(self) -> None:
        _require_count("The face budget", self.faces, FACE_RANGE)
        _require_count("The point budget", self.points, POINT_RANGE)
        _require_count("The splat budget", self.splats, SPLAT_RANGE)
        require_within("The depth strength", self.depth_strength, STRENGTH_RANGE)
        require_within("The relief's width in millimetres", self.relief_width_mm, (1, 10_000))
        _check_strokes(self.strokes)
        if self.camera_height is not None:
            require_within("The camera's height in metres", self.camera_height, LENGTH_RANGE)
        if self.known_distance is not None:
            require_length("The known distance", self.known_distance, "u1, v1, u2, v2, metres")
            *ends, metres = self.known_distance
            require_in_picture("Each end of the known distance", tuple(ends))
            require_within("The known distance in metres", metres, LENGTH_RANGE)
            if math.dist(ends[:2], ends[2:]) < SAME_POINT:
                raise UnflatError("The two ends of the known distance are the same point.")
            if self.camera_height is not None:
                raise UnflatError("The camera's height and a known distance both set the size: give only one.")


def _check_strokes(strokes: tuple[Stroke, ...]) -> None:
    require_within("The number of strokes", len(strokes), (0, MOST_STROKES))
    for stroke in strokes:
        require_within("A stroke's radius", stroke.radius, RADIUS_RANGE)
        require_within("The number of a stroke's dabs", len(stroke.shown + stroke.hidden), (1, MOST_DABS))
        require_in_picture("A stroke", tuple(chain(*stroke.shown, *stroke.hidden)))


def require_within(what: str, value: float, limits: tuple[float, float]) -> None:
    low, high = limits
    if not low <= value <= high:
        raise UnflatError(f"{what} must be between {low:,.10g} and {high:,.10g}, not {value}.")


def _require_count(what: str, value: int, limits: tuple[int, int]) -> None:
    if not isinstance(value, Integral):
        raise UnflatError(f"{what} must be an integer, not {value!r}.")
    require_within(what, value, limits)


def require_length(what: str, values: tuple[float, ...], names: str) -> None:
    if len(values) != len(names.split()):
        raise UnflatError(f"{what} must be ({names}), not {values}.")


def require_in_picture(what: str, coordinates: tuple[float, ...]) -> None:
    if not all(0 <= value <= 1 for value in coordinates):
        raise UnflatError(f"{what} must lie in the picture, at coordinates from 0 to 1.")
