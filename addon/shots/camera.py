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
from ..planning.moves import MOVES, Shot
from ..planning.planning import Request, plan
from . import heading, lens, raycast, shapes, strips

DEFAULT_BLUR = 0.012  # the widest circle of confusion at Blur 1, as a share of the frame's longer side
CROWDED = "The subject is larger than this shot can hold. Another frame, or Whole Photo, would keep more of it"

is_live = True  # whether a changed setting makes the shot again


def current(photo: bpy.types.Collection) -> bpy.types.Object | None:
    camera = photo.unflat_shot.camera
    return camera if camera is not None and camera.users_collection else None


def is_untouched(photo: bpy.types.Collection) -> bool:
    """Whether the photo has a shot camera whose keys are all still ours to replace."""
    camera = current(photo)
    return camera is not None and keyframes.fingerprint(camera) == photo.unflat_shot.fingerprint


def is_in_slideshow(photo: bpy.types.Collection, scene: bpy.types.Scene) -> bool:
    """Whether a marker gives the shot its turn, so that the scene's frame range and shape are not the shot's own."""
    camera = current(photo)
    return camera is not None and any(marker.camera == camera for marker in scene.timeline_markers)


def configure(photo: bpy.types.Collection, values: Mapping[str, Any]) -> None:
    """Changes shot settings without making the shot again for each."""
    global is_live
    settings = photo.unflat_shot
    _check_move(photo, values.get("preset", settings.preset))
    if any(values.get(name, getattr(settings, name)) != getattr(settings, name) for name in ("shape", "use_fit")):
        lens.release(photo, lens.FRAMING)
    is_live = False
    try:
        for name, value in values.items():
            setattr(settings, name, value)
    finally:
        is_live = True


def refresh(photo: bpy.types.Collection, releases: Collection[str] | None = None) -> None:
    """Fits an untouched shot to changed settings or geometry. `releases` are lens values that a setting takes back."""
    camera = current(photo)
    if camera is not None and is_untouched(photo):
        grid = raycast.depth_grid(photo)
        if releases is not None:
            lens.release(photo, releases)
        _animate(photo, camera, grid, keyframes.first_frame(camera))


def make(photo: bpy.types.Collection) -> list[str]:
    """Keys the move and points the scene at it. Returns notes for the artist."""
    scene, earlier = bpy.context.scene, current(photo)
    first_frame = keyframes.first_frame(earlier) if is_in_slideshow(photo, scene) else scene.frame_start
    notes = key_move(photo, first_frame)
    if earlier is not None:
        strips.replace_camera(scene, earlier, current(photo))
    show(photo)
    return notes


def key_move(photo: bpy.types.Collection, first_frame: int) -> list[str]:
    """On a new camera, unless the last one is untouched."""
    turns.give(bpy.context.scene, photo)
    grid = raycast.depth_grid(photo)
    if not is_untouched(photo):
        _new_camera(photo)
    lens.release(photo, ())
    shot = _animate(photo, current(photo), grid, first_frame)
    return [] if shot.is_roomy else [CROWDED]


def show(photo: bpy.types.Collection) -> None:
    """Points the scene and the viewport at the shot."""
    scene, camera = bpy.context.scene, current(photo)
    replaced.assign(scene, {"camera": camera})
    if is_in_slideshow(photo, scene):
        scene.frame_set(keyframes.first_frame(camera))
    else:
        fit_scene(photo, scene)
    staging.look_through(bpy.context, photo, camera)


def fit_scene(photo: bpy.types.Collection, scene: bpy.types.Scene) -> None:
    """An edited shot's frame range is the artist's to set."""
    shapes.fit_render(scene, shapes.shape_of(photo), shapes.region(photo))
    if is_untouched(photo):
        first = keyframes.first_frame(current(photo))
        set_range(scene, first, first + frame_count(photo, scene) - 1)


def set_range(scene: bpy.types.Scene, first: int, last: int) -> None:
    replaced.assign(scene, {"frame_start": first, "frame_end": last, "use_preview_range": False})
    scene.frame_set(min(max(scene.frame_current, first), last))


def frame_count(photo: bpy.types.Collection, scene: bpy.types.Scene) -> int:
    return max(2, round(photo.unflat_shot.seconds * scene.render.fps / scene.render.fps_base))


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


def _animate(photo: bpy.types.Collection, camera: bpy.types.Object, grid: DepthGrid, first_frame: int) -> Shot:
    settings, move = photo.unflat_shot, MOVES[photo.unflat_shot.preset]
    request = Request(
        move=move,
        aspect=shapes.region_aspect(photo),
        strength=settings.strength,
        blur=DEFAULT_BLUR * settings.blur if settings.use_blur else 0.0,
        pivot=grid.point_at(*heading.in_view(photo, settings.pivot)) if settings.use_pivot else None,
        shows_whole=settings.use_fit,
    )
    shot = _planned(photo, grid, request)

    # A loop's last key repeats its first, one frame after the end, so that no picture shows twice.
    last_frame = first_frame + frame_count(photo, bpy.context.scene) - 1 + move.is_loop
    frames = sorted({round(frame) for frame in np.linspace(first_frame, last_frame, move.keys)})
    keyframes.clear(camera)  # before its data gets keys, since from Blender 4.4 on the two share an action
    lens.apply(photo, camera.data, lens.values_for(photo, grid, shot, request.blur), frames)
    _key_transform(photo, camera, shot, frames)
    shapes.show_bars(photo, camera.data)
    settings.fingerprint = keyframes.fingerprint(camera)
    return shot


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


def _key_transform(photo: bpy.types.Collection, camera: bpy.types.Object, shot: Shot, frames: list[int]) -> None:
    """In the space in which the photo was built."""
    built = heading.view_matrix(photo)
    rest = built.to_euler()

    def location(time: float) -> np.ndarray:
        return np.array(built) @ np.append(shot.pose(time).position, 1)

    def rotation(time: float) -> np.ndarray:
        near = Euler((rest.x, rest.y, rest.z - shot.turned(time)))  # or a long turn would wrap round
        return np.array((built.to_3x3() @ Matrix(shot.pose(time).rotation.tolist())).to_euler("XYZ", near))

    camera.rotation_mode = "XYZ"
    keyframes.fit_bezier(camera, "location", location, frames)
    keyframes.fit_bezier(camera, "rotation_euler", rotation, frames)
