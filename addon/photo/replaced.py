"""The record of which of a scene's settings Unflat has replaced, so that one button can put them back.

A setting is named by its path from the scene, such as "render.resolution_x". A path that starts with "viewport." leads
from the 3D Viewport instead.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import bpy

from . import photos

CAMERA, WORLD = POINTERS = "camera", "world"  # the settings that are no plain values
VIEWPORT = "viewport."


def assign(scene: bpy.types.Scene, values: Mapping[str, Any], viewport: bpy.types.Space | None = None) -> None:
    """Sets each path, and remembers the artist's latest value for those that change."""
    # All are read first, since one may change another: a view transform its look, a first frame the last.
    before = {path: _read(scene, viewport, path) for path in values}
    for path, value in values.items():
        if _read(scene, viewport, path) != value:
            setattr(*_locate(scene, viewport, path), value)
    for path, old in before.items():
        if (new := _read(scene, viewport, path)) != old:
            _record(scene, path, old, new)


def restore(scene: bpy.types.Scene, viewport: bpy.types.Space | None = None) -> None:
    """Puts back all but what the artist has set since."""
    records = [record for record in scene.unflat_replaced if _is_still_ours(scene, viewport, record)]
    for record in records * 2:  # twice, since one may change or rule out another
        with suppress(TypeError, ValueError):  # a choice that this Blender lacks
            setattr(*_locate(scene, viewport, record.name), _original(scene, record))
    scene.unflat_replaced.clear()


def _record(scene: bpy.types.Scene, path: str, old: Any, new: Any) -> None:
    record = scene.unflat_replaced.get(path)
    is_artists = record is None or not _is_ours(scene, record, old)
    if record is None:
        record = scene.unflat_replaced.add()
        record.name = path
    if path in POINTERS:
        setattr(record, path, old if is_artists else getattr(record, path))
        record.assigned = new.name if new else ""
    else:
        record.original = json.dumps(old) if is_artists else record.original
        record.assigned = json.dumps(new)


def _is_ours(scene: bpy.types.Scene, record: bpy.types.PropertyGroup, value: Any) -> bool:
    if record.name == CAMERA:
        return value is None or any(photos.owns(photo, value) for photo in photos.photos_in(scene))
    if record.name == WORLD:
        return value is None or value.name == record.assigned
    return json.dumps(value, default=repr) == record.assigned


def _is_still_ours(scene: bpy.types.Scene, viewport: bpy.types.Space | None, record: bpy.types.PropertyGroup) -> bool:
    try:
        return _is_ours(scene, record, _read(scene, viewport, record.name))
    except (AttributeError, ValueError):  # there is no viewport, or no such setting in this Blender
        return False


def _original(scene: bpy.types.Scene, record: bpy.types.PropertyGroup) -> Any:
    if record.name == CAMERA:
        return record.camera if record.camera is not None and scene in record.camera.users_scene else None
    return record.world if record.name == WORLD else json.loads(record.original)


def _locate(scene: bpy.types.Scene, viewport: bpy.types.Space | None, path: str) -> tuple[Any, str]:
    owner: Any = viewport if path.startswith(VIEWPORT) else scene
    inner, _, name = path.removeprefix(VIEWPORT).rpartition(".")
    return (owner.path_resolve(inner) if inner else owner), name


def _read(scene: bpy.types.Scene, viewport: bpy.types.Space | None, path: str) -> Any:
    return getattr(*_locate(scene, viewport, path))
