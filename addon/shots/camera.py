"""A photo's shot camera: made, keyed and made again from the photo's shot settings."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix

from .. import staging
from ..backend.jobs import JobError
from ..blender import keyframes, transforms
from ..photo import panoramas, photos, placement, replaced, roles, turns
from ..planning import panning, subject
from ..planning.depth_grid import DepthGrid
from ..planning.moves import MOVES, Shot, Traced
from ..planning.planning import Request, plan, reframed
from . import atmosphere, heading, keys, lens, raycast, shapes, strips, titles, tracing

DEFAULT_BLUR = 0.012  # the widest circle of confusion at Blur 1, as a share of the frame's longer side
CROWDED = "The subject is larger than this shot can hold. Another frame, or Whole Photo, would keep more of it"
PUSH_GAIN = 0.5  # what Push 1 adds to the strength of a move that is a push already

is_live = True  # whether a changed setting makes the shot again


def current(photo: bpy.types.Collection) -> bpy.types.Object | None:
    camera = photo.unflat_shot.camera
    return camera if camera is not None and camera.users_collection else None


def is_untouched(photo: bpy.types.Collection) -> bool:
    """Whether the photo has a shot camera whose path is still ours to replace. The artist may have keyed its lens."""
    return current(photo) is not None and keyframes.PATH in keys.ours(photo)


def is_in_slideshow(photo: bpy.types.Collection, scene: bpy.types.Scene) -> bool:
    """Whether a marker gives the shot its turn, so that the scene's frame range and shape are not the shot's own."""
    camera = current(photo)
    return camera is not None and any(marker.camera == camera for marker in scene.timeline_markers)


def configure(photo: bpy.types.Collection, values: Mapping[str, Any]) -> bool:
    """Changes shot settings without making the shot again for each. Returns whether it has to be framed again."""
    global is_live
    settings = photo.unflat_shot
    _check_move(photo, values.get("preset", settings.preset))
    before = settings.shape, settings.use_fit
    is_live = False
    try:
        for name, value in values.items():
            setattr(settings, name, value)
    finally:
        is_live = True
    return before != (settings.shape, settings.use_fit)


def refresh(photo: bpy.types.Collection, releases: Collection[str] | None = None) -> None:
    """Fits the shot to changed settings or geometry. `releases` are lens values that a setting takes back."""
    if (camera := current(photo)) is not None:
        keys.follow_reverse(photo)
        _fit(photo, raycast.depth_grid(photo), releases, keyframes.span(camera), keyframes.first_frame(camera))
    elif photo.unflat_shot.haze is not None or titles.following(photo):
        _refit_the_rest(photo, raycast.depth_grid(photo))


def retime(photo: bpy.types.Collection, first_frame: int) -> None:
    """Makes every key of the shot fit its Seconds, from this frame on."""
    keys.retime(photo, keyframes.span(current(photo)), _span(photo, first_frame))
    photo.unflat_shot.keyed_frames = frame_count(photo, bpy.context.scene)


def move_keys(photo: bpy.types.Collection, first_frame: int) -> None:
    first, last = keyframes.span(current(photo))
    keys.retime(photo, (first, last), (first_frame, first_frame + last - first))


def make(photo: bpy.types.Collection, is_reshaped: bool = False) -> list[str]:
    """Keys the move and points the scene at it. Returns notes for the artist."""
    scene, earlier = bpy.context.scene, current(photo)
    first_frame = keyframes.first_frame(earlier) if is_in_slideshow(photo, scene) else scene.frame_start
    notes = key_move(photo, first_frame, is_reshaped)
    if earlier is not None:
        strips.replace_camera(scene, earlier, current(photo))
    show(photo)
    return notes


def key_move(photo: bpy.types.Collection, first_frame: int, is_reshaped: bool) -> list[str]:
    """On a new camera, unless the last one is untouched."""
    turns.give(bpy.context.scene, photo)
    grid, earlier = raycast.depth_grid(photo), current(photo)
    old_span = _span(photo, first_frame) if earlier is None else keyframes.span(earlier)
    if not is_untouched(photo):
        _new_camera(photo)
    keys.follow_reverse(photo)
    return _fit(photo, grid, lens.FRAMING if is_reshaped else (), old_span, first_frame)


def show(photo: bpy.types.Collection) -> None:
    """Points the scene and the viewport at the shot."""
    scene, camera = bpy.context.scene, current(photo)
    replaced.assign(scene, {"camera": camera})
    if is_in_slideshow(photo, scene):
        scene.frame_set(keyframes.first_frame(camera))
    else:
        fit_scene(photo, scene)
    staging.look_through(bpy.context, photo, camera)


def fit_scene(photo: bpy.types.Collection, scene: bpy.types.Scene, is_retimed: bool = False) -> None:
    """An edited shot's frame range is the artist's to set, but for a change of its Seconds."""
    shapes.fit_render(scene, shapes.shape_of(photo), shapes.region(photo))
    if is_retimed or is_untouched(photo):
        first = keyframes.first_frame(current(photo))
        set_range(scene, first, first + frame_count(photo, scene) - 1)


def set_range(scene: bpy.types.Scene, first: int, last: int) -> None:
    replaced.assign(scene, {"frame_start": first, "frame_end": last, "use_preview_range": False})
    scene.frame_set(min(max(scene.frame_current, first), last))


def frame_count(photo: bpy.types.Collection, scene: bpy.types.Scene) -> int:
    return max(2, round(photo.unflat_shot.seconds * scene.render.fps / scene.render.fps_base))


def played_seconds(photo: bpy.types.Collection, scene: bpy.types.Scene) -> float:
    """In whole frames."""
    return frame_count(photo, scene) * scene.render.fps_base / scene.render.fps


def render_region(scene: bpy.types.Scene) -> shapes.Region | None:
    """That of the shot which the scene shows, if it has bars. A slideshow's strips bring their own."""
    shown = [photo for photo in photos.photos_in(scene) if current(photo) == scene.camera]
    return shapes.region(shown[0]) if shown and not is_in_slideshow(shown[0], scene) else None


def _new_camera(photo: bpy.types.Collection) -> None:
    name = f"{photo.name} Shot"
    camera = photo.unflat_shot.camera = bpy.data.objects.new(name, bpy.data.cameras.new(name))
    camera.data.passepartout_alpha = 1
    camera.parent = photos.part(photo, roles.ROOT)
    to_parent = transforms.world_matrix(camera.parent).inverted_safe()
    camera.matrix_parent_inverse = to_parent @ placement.built_to_world(photo)
    photo.objects.link(camera)
    photo.unflat_shot.lens_record = ""
    keys.record(photo, set())


def _span(photo: bpy.types.Collection, first_frame: int) -> keyframes.Span:
    """A loop's last key repeats its first, one frame after the end, so that no picture shows twice."""
    is_loop = MOVES[photo.unflat_shot.preset].is_loop
    return first_frame, first_frame + frame_count(photo, bpy.context.scene) - 1 + is_loop


def _fit(
    photo: bpy.types.Collection,
    grid: DepthGrid,
    releases: Collection[str] | None,
    old_span: keyframes.Span,
    first_frame: int,
) -> list[str]:
    """Of a path of the artist's it fits only what `releases` names. Returns notes."""
    camera, request, notes = photo.unflat_shot.camera, _request(photo, grid), []
    keyframes.unshare([camera, camera.data])
    if releases is not None:
        lens.release(photo, releases)
    if is_untouched(photo):
        notes += _animate(photo, grid, request, old_span, first_frame)
    elif releases == lens.DEPTH_OF_FIELD:
        values = lens.values_for(photo, grid, _traced(photo, grid, request), request.blur)
        lens.apply(photo, {path: values[path] for path in releases if path in values}, old_span, tracing.KEYS)
    if releases == lens.FRAMING and (not is_untouched(photo) or keys.artists(photo) & set(releases)):
        _reframe(photo, grid, request)
    shapes.show_bars(photo, camera.data)
    return notes + _refit_the_rest(photo, grid)


def _refit_the_rest(photo: bpy.types.Collection, grid: DepthGrid) -> list[str]:
    atmosphere.refit(photo, grid, played_seconds(photo, bpy.context.scene))
    return titles.refit(photo, current(photo), grid)


def _request(photo: bpy.types.Collection, grid: DepthGrid) -> Request:
    settings, move = photo.unflat_shot, MOVES[photo.unflat_shot.preset]
    return Request(
        move=replace(move, easing=settings.easing, is_reversed=settings.use_reverse, push=settings.push),
        aspect=shapes.region_aspect(photo),
        strength=settings.strength * (1 + PUSH_GAIN * settings.push * move.pushes),
        blur=DEFAULT_BLUR * settings.blur if settings.use_blur else 0.0,
        pivot=grid.point_at(*heading.in_view(photo, settings.pivot)) if settings.use_pivot else None,
        shows_whole=settings.use_fit,
    )


def _animate(
    photo: bpy.types.Collection, grid: DepthGrid, request: Request, old_span: keyframes.Span, first_frame: int
) -> list[str]:
    settings, shot, span = photo.unflat_shot, _planned(photo, grid, request), _span(photo, first_frame)
    count = frame_count(photo, bpy.context.scene)
    is_as_long = count == settings.keyed_frames  # then a loop's extra key is no reason to stretch the artist's
    keys.retime(photo, old_span, (first_frame, first_frame + old_span[1] - old_span[0]) if is_as_long else span)
    settings.keyed_frames = count
    lens.apply(photo, lens.values_for(photo, grid, shot, request.blur), span, shot.move.keys)
    with keys.changing(photo):
        _key_transform(photo, settings.camera, shot, span)
    return [] if shot.is_roomy else [CROWDED]


def _traced(photo: bpy.types.Collection, grid: DepthGrid, request: Request) -> Traced:
    return tracing.trace(photo, current(photo), subject.find_subject(grid, request.pivot).centre)


def _reframe(photo: bpy.types.Collection, grid: DepthGrid, request: Request) -> None:
    old = _traced(photo, grid, request)
    if panoramas.is_panorama(photo):
        new = replace(old, half_tangents=_planned(photo, grid, request).half_tangents)
    else:
        new = reframed(grid, subject.find_subject(grid, request.pivot), request, old)
    lens.reframe(photo, old, new)


def _planned(photo: bpy.types.Collection, grid: DepthGrid, request: Request) -> Shot:
    _check_move(photo, photo.unflat_shot.preset)
    if not panoramas.is_panorama(photo):
        return plan(grid, subject.find_subject(grid, request.pivot), request)
    shot = panning.plan(grid, request, panoramas.is_sphere(photo))
    if not request.move.turns:
        return shot
    return replace(
        shot, turn=panning.turn_for(photo.unflat_shot.seconds, request.strength, heading.room_to_turn(photo))
    )


def _check_move(photo: bpy.types.Collection, preset: str) -> None:
    if MOVES[preset].turns and not panoramas.is_panorama(photo):
        raise JobError(f"Look Around needs a panorama, and {photo.name} is an ordinary photo")


def _key_transform(photo: bpy.types.Collection, camera: bpy.types.Object, shot: Shot, span: keyframes.Span) -> None:
    """In the space in which the photo was built."""
    built = heading.view_matrix(photo)
    rest = built.to_euler()

    def location(time: float) -> np.ndarray:
        return np.array(built) @ np.append(shot.pose(time).position, 1)

    def rotation(time: float) -> np.ndarray:
        near = Euler((rest.x, rest.y, rest.z - shot.turned(time)))  # or a long turn would wrap round
        return np.array((built.to_3x3() @ Matrix(shot.pose(time).rotation.tolist())).to_euler("XYZ", near))

    camera.rotation_mode = "XYZ"
    keyframes.remove(camera, ("location", "rotation_euler"))
    keyframes.fit_bezier(camera, "location", location, span, shot.move.keys)
    keyframes.fit_bezier(camera, "rotation_euler", rotation, span, shot.move.keys)
