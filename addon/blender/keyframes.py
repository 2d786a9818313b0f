"""Writing a few ordinary Bézier keys that trace a curve, and telling afterwards whether anyone changed them."""

import zlib
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

GROUP = "Shot"
STEADY = 0.002  # a value that changes by less than this share of itself needs no keys
TIME_STEP = 2e-3  # of the move's time, for central differences; large enough for Blender's single precision


def curves(owner: bpy.types.ID) -> list[bpy.types.FCurve]:
    return _played_by(owner.animation_data)


def animated_paths(owner: bpy.types.ID) -> set[str]:
    """Of all that its keys, NLA strips and drivers set."""
    if (animation := owner.animation_data) is None:
        return set()
    players = [animation, *(strip for track in animation.nla_tracks for strip in track.strips)]
    keyed = [curve for player in players for curve in _played_by(player)]
    return {curve.data_path for curve in (*keyed, *animation.drivers)}


def _played_by(animation: bpy.types.AnimData | bpy.types.NlaStrip | None) -> list[bpy.types.FCurve]:
    if animation is None or animation.action is None:
        return []
    if not hasattr(animation, "action_slot"):  # before Blender 4.4
        return list(animation.action.fcurves)
    strips = [strip for layer in animation.action.layers for strip in layer.strips]
    bags = [strip.channelbag(animation.action_slot) for strip in strips if animation.action_slot is not None]
    return [curve for bag in bags if bag is not None for curve in bag.fcurves]


def clear(owner: bpy.types.ID) -> None:
    action = owner.animation_data.action if owner.animation_data else None
    owner.animation_data_clear()
    if action is not None and action.users == 0:
        bpy.data.actions.remove(action)


def first_frame(camera: bpy.types.Object) -> int:
    return round(min((curve.range()[0] for curve in curves(camera)), default=bpy.context.scene.frame_start))


def last_frame(camera: bpy.types.Object) -> int:
    return round(max((curve.range()[1] for curve in curves(camera)), default=bpy.context.scene.frame_end))


def start_at(camera: bpy.types.Object, frame: int) -> int:
    """Slides all of a camera's keys in time. Returns how many frames they span."""
    shift = frame - first_frame(camera)
    for curve in curves(camera) + curves(camera.data):
        for key in curve.keyframe_points:
            for point in (key.co, key.handle_left, key.handle_right):
                point.x += shift
        curve.update()
    return max(2, last_frame(camera) - first_frame(camera) + 1)


def varies(value_at: Callable[[float], float]) -> bool:
    values = np.array([value_at(time) for time in np.linspace(0, 1, 9)])
    return bool(np.ptp(values) > STEADY * np.abs(values).max())


def fit_bezier(owner: bpy.types.ID, path: str, value_at: Callable[[float], Any], frames: list[int]) -> None:
    """Keys a property as a cubic Hermite spline through value_at, whose time runs from 0 to 1 over the frames."""
    span = frames[-1] - frames[0]
    times = (np.array(frames) - frames[0]) / span
    values = np.array([np.atleast_1d(value_at(time)) for time in times])
    changes = np.array([np.atleast_1d(value_at(time + TIME_STEP) - value_at(time - TIME_STEP)) for time in times])
    slopes = changes / (2 * TIME_STEP * span)
    gaps = np.diff(frames)
    before, after = np.append(gaps[0], gaps) / 3, np.append(gaps, gaps[-1]) / 3

    for frame in frames:
        owner.keyframe_insert(path, frame=frame, group=GROUP)
    for curve in (curve for curve in curves(owner) if curve.data_path == path):
        for index, key in enumerate(curve.keyframe_points):
            frame, value, slope = frames[index], values[index, curve.array_index], slopes[index, curve.array_index]
            key.interpolation = "BEZIER"  # whatever the artist's preferences say
            key.handle_left_type = key.handle_right_type = "FREE"
            key.co = (frame, value)
            key.handle_left = (frame - before[index], value - slope * before[index])
            key.handle_right = (frame + after[index], value + slope * after[index])
            key.handle_left_type = key.handle_right_type = "ALIGNED"
        curve.update()


def fingerprint(camera: bpy.types.Object) -> str:
    """Changes with every change to a camera's animation."""
    facts: list[object] = [camera.data.users]
    for owner in (camera, camera.data):
        if (animation := owner.animation_data) is not None:
            facts += [len(animation.nla_tracks), len(animation.drivers)]
        for curve in curves(owner):
            facts += [curve.data_path, curve.array_index, curve.extrapolation, curve.mute, len(curve.modifiers)]
            for key in curve.keyframe_points:
                facts += [key.interpolation, *key.co, *key.handle_left, *key.handle_right]
    return f"{zlib.crc32(repr(facts).encode()):08x}"
