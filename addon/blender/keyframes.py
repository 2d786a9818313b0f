"""Writing a few ordinary Bézier keys that trace a curve, and telling afterwards whether anyone changed them."""

import zlib
from collections.abc import Callable, Collection
from typing import Any

import bpy
import numpy as np

GROUP = "Shot"
PATH = "path"  # stands for all that is keyed on a camera's object, beside the paths from its data
STEADY = 0.002  # a value that changes by less than this share of itself needs no keys
TIME_STEP = 2e-3  # of the move's time, for central differences; large enough for Blender's single precision

Span = tuple[int, int]  # the frames of the first and the last key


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
    return [curve for holder in _holders(animation) for curve in holder.fcurves]


def _holders(animation: bpy.types.AnimData | bpy.types.NlaStrip | None) -> list[Any]:
    if animation is None or animation.action is None:
        return []
    if not hasattr(animation, "action_slot"):  # before Blender 4.4
        return [animation.action]
    strips = [strip for layer in animation.action.layers for strip in layer.strips]
    bags = [strip.channelbag(animation.action_slot) for strip in strips if animation.action_slot is not None]
    return [bag for bag in bags if bag is not None]


def unshare(owners: Collection[bpy.types.ID]) -> None:
    """Gives them a copy of each action that anything else plays too."""
    animations = [owner.animation_data for owner in owners if curves(owner)]
    for action in {animation.action for animation in animations}:
        players = [animation for animation in animations if animation.action == action]
        if action.library is not None or action.users - action.use_fake_user > len(players):
            copy = action.copy()
            for animation in players:
                animation.action = copy


def remove(owner: bpy.types.ID, paths: Collection[str]) -> None:
    for holder in _holders(owner.animation_data):
        for curve in [curve for curve in holder.fcurves if curve.data_path in paths]:
            holder.fcurves.remove(curve)


def drop_if_empty(owner: bpy.types.ID) -> None:
    """Not between removing keys and setting new ones: Undo crashes on a new action at the address of an old one."""
    if owner.animation_data is not None and not animated_paths(owner):
        action = owner.animation_data.action
        owner.animation_data_clear()
        if action is not None and action.users == 0:
            bpy.data.actions.remove(action)


def first_frame(camera: bpy.types.Object) -> int:
    return round(min((curve.range()[0] for curve in curves(camera)), default=bpy.context.scene.frame_start))


def last_frame(camera: bpy.types.Object) -> int:
    return round(max((curve.range()[1] for curve in curves(camera)), default=bpy.context.scene.frame_end))


def span(camera: bpy.types.Object) -> Span:
    return first_frame(camera), last_frame(camera)


def retime(owners: Collection[bpy.types.ID], old: Span, new: Span) -> None:
    """Keys are not snapped to frames, so that going back undoes it. A `new` that runs backwards reverses them."""
    if old == new:
        return
    owners = [owner for owner in owners if owner.library is None and hasattr(owner, "animation_data")]
    unshare(owners)
    scale = (new[1] - new[0]) / (old[1] - old[0]) if old[1] != old[0] else 1
    for curve in {curve for owner in owners for curve in curves(owner)}:
        if scale < 0:
            _swap_sides(curve)
        map_keys(curve, 0, scale, new[0] - scale * old[0])


def map_keys(curve: bpy.types.FCurve, axis: int, scale: float, offset: float) -> None:
    """Along time (0) or value (1)."""
    for name in ("co", "handle_left", "handle_right"):
        for key in curve.keyframe_points:
            getattr(key, name)[axis] = scale * getattr(key, name)[axis] + offset
    curve.update()
    curve.id_data.update_tag()


def _swap_sides(curve: bpy.types.FCurve) -> None:
    """A key's interpolation is that of the stretch after it."""
    keys = list(curve.keyframe_points)
    before = [key.interpolation for key in keys[-1:] + keys[:-1]]
    for key, interpolation in zip(keys, before, strict=True):
        key.handle_left_type, key.handle_right_type = key.handle_right_type, key.handle_left_type
        key.handle_left, key.handle_right = key.handle_right.copy(), key.handle_left.copy()
        key.interpolation = interpolation


def varies(value_at: Callable[[float], float]) -> bool:
    values = np.array([value_at(time) for time in np.linspace(0, 1, 9)])
    return bool(np.ptp(values) > STEADY * np.abs(values).max())


def fit_bezier(owner: bpy.types.ID, path: str, value_at: Callable[[float], Any], ends: Span, count: int) -> None:
    """Keys a property as a cubic Hermite spline through value_at, whose time runs from 0 to 1 between the ends."""
    frames = sorted({round(frame) for frame in np.linspace(*ends, count)})
    length = frames[-1] - frames[0]
    times = (np.array(frames) - frames[0]) / length
    values = np.array([np.atleast_1d(value_at(time)) for time in times])
    changes = np.array([np.atleast_1d(value_at(time + TIME_STEP) - value_at(time - TIME_STEP)) for time in times])
    slopes = changes / (2 * TIME_STEP * length)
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
    """Changes with every change to a camera's animation. Shots of 0.1.0 and 0.2.0 hold it."""
    return checksum([camera.data.users, *_facts(camera), *_facts(camera.data)])


def checksums(camera: bpy.types.Object) -> dict[str, str]:
    """The same in parts: for PATH, and for each keyed path from its data."""
    parts = {curve.data_path: checksum(_curve_facts(curve)) for curve in curves(camera.data)}
    return parts | {PATH: checksum([camera.data.users, *_facts(camera)])}


def _facts(owner: bpy.types.ID) -> list[object]:
    animation = owner.animation_data
    counts = [] if animation is None else [len(animation.nla_tracks), len(animation.drivers)]
    return [*counts, *(fact for curve in curves(owner) for fact in _curve_facts(curve))]


def _curve_facts(curve: bpy.types.FCurve) -> list[object]:
    facts: list[object] = [curve.data_path, curve.array_index, curve.extrapolation, curve.mute, len(curve.modifiers)]
    for key in curve.keyframe_points:
        facts += [key.interpolation, *key.co, *key.handle_left, *key.handle_right]
    return facts


def checksum(facts: list[object]) -> str:
    return f"{zlib.crc32(repr(facts).encode()):08x}"
