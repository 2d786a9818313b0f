"""A shot camera's lens, focus and stereo rig. A value that the artist has set on the camera stays.

The photo keeps a record in JSON: each value as it was last `written`, and those that are the `artists`.
"""

import json
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..blender import keyframes
from ..photo import migrations, optics, photos
from ..planning.depth_grid import DepthGrid
from ..planning.moves import EASINGS, Shot
from . import heading, keys, raycast, shapes

FRAMING = ("lens", "sensor_fit", "sensor_width", "shift_x", "shift_y")
DEPTH_OF_FIELD = ("dof.use_dof", "dof.aperture_fstop", "dof.focus_distance")
PATHS = (
    *FRAMING,
    *DEPTH_OF_FIELD,
    "clip_start",
    "clip_end",
    "stereo.interocular_distance",
    "stereo.convergence_distance",
)
SENSOR_MM = 36.0
PULL_KEYS = 9  # for a focus pull, which is even in blur and so far from even in distance
DEPTH_BUDGET = 0.025  # the disparity between the nearest and the farthest things, as a share of the frame's width
WIDEST_BASELINE = 1 / 12  # of the pivot's distance; more would make a shallow scene look like a model

Values = dict[str, Any]  # by path from the camera's data: a value, or a function of the move's time


def values_for(photo: bpy.types.Collection, grid: DepthGrid, shot: Shot, blur: float) -> Values:
    scale = raycast.camera_to_world(photo).median_scale  # Blender measures these distances in the world's units
    width = 2 * shot.half_tangents[0] / shapes.region_shares(photo)[0]
    near, far = grid.near_and_far
    baseline = min(DEPTH_BUDGET * width / max(1 / near - 1 / far, 1e-12), WIDEST_BASELINE * -shot.pivot[2])

    def distance_to(point: np.ndarray) -> Callable[[float], float]:
        return lambda time: -shot.pose(0 if shot.move.turns else time).to_camera(point)[2] * scale

    values = {
        "sensor_fit": "HORIZONTAL",
        "sensor_width": SENSOR_MM,
        "lens": lambda time: SENSOR_MM / width * shot.pose(time).zoom,
        "shift_x": shot.centre[0] / width,
        "shift_y": shot.centre[1] / width,
        "clip_start": optics.NEAR_CLIP * np.nanmin(grid.depth) * scale,
        "clip_end": optics.FAR_CLIP * _farthest(photo, grid) * scale,
        "display_size": 0.1 * -shot.pivot[2],
        "stereo.interocular_distance": min(baseline, grid.covered_move) * scale,
        "stereo.convergence_distance": distance_to(shot.pivot),
        "stereo.pivot": "CENTER",
        "dof.use_dof": blur > 0,
    }
    if blur > 0:
        points = [grid.point_at(*heading.in_view(photo, each)) if each else shot.pivot for each in _foci(photo)]
        aperture = min(_aperture(grid, shot, -point[2], blur) for point in points)
        values["dof.focus_distance"] = partial(_pulled, distance_to(points[0]), distance_to(points[-1]))
        values["dof.aperture_fstop"] = SENSOR_MM / width / 1000 / (aperture * scale)
    return values


def _foci(photo: bpy.types.Collection) -> list[tuple[float, float] | None]:
    """In the picture, at the first frame and at the last. None is the pivot."""
    settings = photo.unflat_shot
    start = tuple(settings.focus) if settings.has_picked_focus else None
    return [start, tuple(settings.focus_end) if settings.use_focus_end else start]


def _pulled(start: Callable[[float], float], end: Callable[[float], float], time: float) -> float:
    """In dioptres, as a lens's ring turns."""
    share = EASINGS["SMOOTH"](time)
    return 1 / ((1 - share) / start(time) + share / end(time))


def apply(photo: bpy.types.Collection, values: Values, span: keyframes.Span, key_count: int) -> None:
    """What changes over the move gets keys. What the artist has keyed is left alone."""
    data, is_first, keyed = photo.unflat_shot.camera.data, migrations.is_first_shot(photo), keys.artists(photo)
    artists = _unkeyed(data, (*FRAMING, *DEPTH_OF_FIELD)) if is_first else _artists(photo)
    with keys.changing(photo):
        keyframes.remove(data, {*values, *DEPTH_OF_FIELD} - keyed)
        for path in values.keys() - keyed:
            value = artists.get(path, values[path])
            if path == "lens" and path in artists:  # a dolly zoom goes through the artist's lens
                value = partial(_zoomed, values[path], artists[path])
            if callable(value) and keyframes.varies(value):
                is_pull = path == "dof.focus_distance" and photo.unflat_shot.use_focus_end
                keyframes.fit_bezier(data, path, value, span, PULL_KEYS if is_pull else key_count)
            else:
                owner, _, name = path.rpartition(".")
                setattr(data.path_resolve(owner) if owner else data, name, value(0.5) if callable(value) else value)
    if not is_first:
        _record(photo, artists)


def reframe(photo: bpy.types.Collection, old: Shot, new: Shot) -> None:
    """From one frame to another on the same path. A keyed lens keeps its numbers, and the sensor changes instead."""
    data, zoom = photo.unflat_shot.camera.data, float(old.half_tangents[0] / new.half_tangents[0])
    shifts = (new.centre - old.centre) * shapes.region_shares(photo)[0] / (2 * new.half_tangents[0])
    curves = {curve.data_path: curve for curve in keyframes.curves(data)}
    changes = {"sensor_width": (1 / zoom, 0)} if "lens" in keyframes.animated_paths(data) else {"lens": (zoom, 0)}
    with keys.changing(photo):
        for path, (scale, offset) in (changes | {"shift_x": (zoom, shifts[0]), "shift_y": (zoom, shifts[1])}).items():
            setattr(data, path, scale * getattr(data, path) + offset)
            if path in curves:
                keyframes.map_keys(curves[path], 1, scale, offset)
    data.sensor_fit = "HORIZONTAL"


def release(photo: bpy.types.Collection, paths: Collection[str]) -> None:
    """Lets the shot's settings decide these values again. Without a record it starts one, with none of the artist's."""
    if photo.unflat_shot.camera is not None:
        artists = _artists(photo) if photo.unflat_shot.lens_record else {}
        _record(photo, {path: value for path, value in artists.items() if path not in paths})


def _record(photo: bpy.types.Collection, artists: Values) -> None:
    written = _unkeyed(photo.unflat_shot.camera.data, PATHS)
    photo.unflat_shot.lens_record = json.dumps({"written": written, "artists": artists})


def _artists(photo: bpy.types.Collection) -> Values:
    now = _unkeyed(photo.unflat_shot.camera.data, PATHS)
    try:
        record = json.loads(photo.unflat_shot.lens_record)
        earlier = {path: record["artists"][path] for path in PATHS if path in record["artists"]}
        return earlier | {path: value for path, value in now.items() if value != record["written"].get(path, value)}
    except (ValueError, TypeError, KeyError, AttributeError):  # a damaged record
        return now


def _unkeyed(data: bpy.types.Camera, paths: Collection[str]) -> Values:
    keyed = keyframes.animated_paths(data)
    return {path: data.path_resolve(path) for path in paths if path not in keyed}


def _zoomed(planned: Callable[[float], float], middle: float, time: float) -> float:
    return middle * planned(time) / planned(0.5)


def _farthest(photo: bpy.types.Collection, grid: DepthGrid) -> float:
    """Also of the hidden layers, which come into sight as the camera moves."""
    to_camera = raycast.camera_to_world(photo).inverted_safe()
    corners = [part.matrix_world @ Vector(corner) for part in photos.geometry(photo) for corner in part.bound_box]
    return max(np.nanmax(grid.depth), *((to_camera @ corner).length for corner in corners))


def _aperture(grid: DepthGrid, shot: Shot, focus_depth: float, blur: float) -> float:
    """The diameter that gives the same blur on a table top and in a valley, which one f-stop would not."""
    defocus = max(abs(1 / depth - 1 / focus_depth) for depth in grid.near_and_far)
    return blur * 2 * shot.half_tangents.max() / max(defocus, 0.5 / focus_depth)
