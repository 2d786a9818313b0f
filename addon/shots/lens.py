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
from ..planning.moves import Shot
from . import heading, raycast, shapes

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
        settings = photo.unflat_shot
        focus = grid.point_at(*heading.in_view(photo, settings.focus)) if settings.use_focus else shot.pivot
        values["dof.focus_distance"] = distance_to(focus)
        values["dof.aperture_fstop"] = SENSOR_MM / width / 1000 / (_aperture(grid, shot, -focus[2], blur) * scale)
    return values


def apply(photo: bpy.types.Collection, data: bpy.types.Camera, values: Values, frames: list[int]) -> None:
    """What changes over the move gets keys."""
    is_first = migrations.is_first_shot(photo)
    artists = _unkeyed(data, (*FRAMING, *DEPTH_OF_FIELD)) if is_first else _artists(photo)
    keyframes.clear(data)
    for path, value in (values | artists).items():
        if path == "lens" and path in artists:  # a dolly zoom goes through the artist's lens
            value = partial(_zoomed, values[path], value)
        if callable(value) and keyframes.varies(value):
            keyframes.fit_bezier(data, path, value, frames)
        else:
            owner, _, name = path.rpartition(".")
            setattr(data.path_resolve(owner) if owner else data, name, value(0.5) if callable(value) else value)
    if not is_first:
        _record(photo, artists)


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
    keyed = {curve.data_path for curve in keyframes.curves(data)}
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
