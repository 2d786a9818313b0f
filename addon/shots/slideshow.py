"""The scene's photos as shots, one after another.

Markers cut from camera to camera, which is all that the viewport plays. Dissolves and bars exist only in two
dimensions, so for those each shot also gets a strip in the video sequencer.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle, pairwise
from typing import Any

import bpy
import numpy as np

from .. import staging
from ..backend.jobs import JobError
from ..blender import editors, keyframes
from ..photo import photos, replaced, turns
from . import camera, lens, shapes, stages, strips

VARIED_MOVES = ("PUSH_IN", "ORBIT", "PULL_OUT", "SLIDE", "DOLLY_ZOOM", "CRANE")  # forward and sideways take turns


@dataclass(frozen=True)
class Slide:
    name: str
    camera: bpy.types.Object
    photo: bpy.types.Collection | None  # None if the camera is no photo's shot any more
    first: int
    end: int  # the next one's first frame


def add(
    scene: bpy.types.Scene, settings: Mapping[str, Any], dissolve_seconds: float, as_strips: bool = False
) -> list[str]:
    """Replaces an earlier slideshow. Every shot takes these settings and keeps its others. Returns notes."""
    shown = [photo for photo in photos.photos_in(scene) if photos.why_locked(photo) is None and _is_shown(scene, photo)]
    if not shown:
        raise JobError("Import some photos first")
    slides, notes, first = [], [], scene.frame_start
    for photo, varied in zip(shown, cycle(VARIED_MOVES)):
        is_reshaped = camera.configure(photo, {**({} if camera.current(photo) else {"preset": varied}), **settings})
        count = camera.frame_count(photo, scene)
        if camera.current(photo) is None or camera.is_untouched(photo):
            notes += [f"{photo.name}: {note}" for note in camera.key_move(photo, first, is_reshaped)]
        else:
            count = _fit_edited(photo, first, count if "seconds" in settings else None, is_reshaped)
        slides.append(Slide(photo.name, camera.current(photo), photo, first, first + count))
        first += count

    remove(scene)
    shapes.fit_render(scene, shapes.shape_of(shown[0]), None)
    replaced.assign(scene, {"camera": slides[0].camera})
    scene.frame_current = scene.frame_start
    camera.set_range(scene, scene.frame_start, first - 1)
    overlap = round(dissolve_seconds * scene.render.fps / scene.render.fps_base)
    _lay_out(scene, slides, overlap, as_strips)
    _watch(shown)
    return notes


def _fit_edited(photo: bpy.types.Collection, first: int, count: int | None, is_reshaped: bool) -> int:
    """Without a `count` of frames it keeps its length. Returns that."""
    (camera.retime if count else camera.move_keys)(photo, first)
    if is_reshaped:
        turns.give(bpy.context.scene, photo)
        camera.refresh(photo, lens.FRAMING)
    return count or max(2, keyframes.last_frame(camera.current(photo)) - first + 1)


def close_gaps(scene: bpy.types.Scene, retimed: bpy.types.Collection | None = None) -> None:
    """Drops the slides whose photo or camera was deleted, and gives a retimed photo its length. Later ones follow."""
    markers = strips.markers(scene)
    photo_of = {camera.current(photo): photo for photo in photos.photos_in(scene)}
    emptied = {collection.unflat_shot.camera for collection in bpy.data.collections} - photo_of.keys()
    cameras = set(scene.objects) - emptied
    lengths = np.diff([*(marker.frame for marker in markers), scene.frame_end + 1]).clip(1).tolist()
    wanted = {} if retimed is None else {camera.current(retimed): camera.frame_count(retimed, scene)}
    counts = [wanted.get(marker.camera, length) for marker, length in zip(markers, lengths, strict=True)]
    if counts == lengths and all(marker.camera in cameras for marker in markers):
        return
    slides, first = [], markers[0].frame
    for marker, count in zip(markers, counts, strict=True):
        if marker.camera in cameras:
            name = marker.name.removeprefix(strips.MARKER_PREFIX)
            slides.append(Slide(name, marker.camera, photo_of.get(marker.camera), first, first + count))
            _move_keys(slides[-1], first - marker.frame)
            first += count
    in_order = sorted(strips.slides(scene), key=lambda strip: strip.frame_final_start)
    overlap = max([0, *(one.frame_final_end - other.frame_final_start for one, other in pairwise(in_order))])
    remove(scene)
    if slides:
        replaced.assign(scene, {"camera": slides[0].camera, "frame_end": first - 1})
        _lay_out(scene, slides, overlap)


def _move_keys(slide: Slide, frames: int) -> None:
    first, last = keyframes.span(slide.camera)
    if slide.photo is not None:
        camera.move_keys(slide.photo, first + frames)
    else:
        keyframes.retime([slide.camera, slide.camera.data], (first, last), (first + frames, last + frames))


def _lay_out(scene: bpy.types.Scene, slides: list[Slide], overlap: int, as_strips: bool = False) -> None:
    for slide in slides:
        scene.timeline_markers.new(strips.MARKER_PREFIX + slide.name, frame=slide.first).camera = slide.camera
    overlap = min(overlap, *(slide.end - slide.first - 1 for slide in slides)) if len(slides) > 1 else 0
    shown = [slide.photo for slide in slides if slide.photo is not None]
    if as_strips or overlap or any(map(shapes.region, shown)) or any(map(turns.takes_turns, shown)):
        _add_strips(scene, slides, overlap)


def exists(scene: bpy.types.Scene) -> bool:
    return bool(strips.markers(scene) or strips.slides(scene))


def remove(scene: bpy.types.Scene) -> None:
    """The shots stay."""
    for marker in strips.markers(scene):
        scene.timeline_markers.remove(marker)
    shown = strips.rendered_scenes(scene)[1:]
    for strip in strips.slides(scene):
        strips.of(scene).remove(strip)
    in_use = {strip.scene for other in bpy.data.scenes for strip in strips.slides(other)}  # by a copy of the scene
    for stage in set(shown) - in_use:
        bpy.data.scenes.remove(stage)


def _is_shown(scene: bpy.types.Scene, photo: bpy.types.Collection) -> bool:
    """In its turn, if it takes turns."""
    turns.give(scene, photo)
    return not photo.hide_render and any(part.visible_get() and not part.hide_render for part in photos.geometry(photo))


def _add_strips(scene: bpy.types.Scene, slides: list[Slide], overlap: int) -> None:
    """On two channels above the artist's strips. Each strip of the upper one fades in and out over the lower."""
    turn_of = [slide.photo if turns.takes_turns(slide.photo) else None for slide in slides]
    stage_for = {photo: stages.new(scene, photo) for photo in dict.fromkeys(turn_of)}
    scene.sequence_editor_create()
    lowest = strips.free_channel(scene)
    lead, tail = overlap // 2, overlap - overlap // 2
    for index, slide in enumerate(slides):
        is_first, is_last, is_upper = index == 0, index == len(slides) - 1, index % 2
        stage = stage_for[turn_of[index]]
        strip = strips.of(scene).new_scene(slide.name, stage, lowest + 2, stage.frame_start)
        strip.scene_camera = slide.camera
        strip.frame_final_start = slide.first - (0 if is_first else lead)
        strip.frame_final_end = slide.end + (0 if is_last else tail)
        strip.channel, strip.blend_type = lowest + is_upper, "CROSS"
        _crop_to(strip, slide.photo and shapes.region(slide.photo), stage.render)
        if is_upper and overlap:
            fades = {slide.first - lead - 1: 0, slide.first + tail: 1}
            fades |= {} if is_last else {slide.end - lead - 1: 1, slide.end + tail: 0}
            for frame, opacity in fades.items():
                strip.blend_alpha = opacity
                strip.keyframe_insert("blend_alpha", frame=frame)
    replaced.assign(scene, {"render.use_sequencer": True})


def _crop_to(strip: bpy.types.bpy_struct, region: shapes.Region | None, render: bpy.types.RenderSettings) -> None:
    if region is not None:
        strip.crop.min_x = strip.crop.max_x = round(region[0] * render.resolution_x)
        strip.crop.min_y = strip.crop.max_y = round(region[2] * render.resolution_y)


def _watch(shown: list[bpy.types.Collection]) -> None:
    """The viewport follows the markers only through the scene's own camera."""
    for photo in reversed(shown):
        staging.look_through(bpy.context, photo, camera.current(photo))
    if (area := editors.main_viewport(bpy.context)) is not None:
        replaced.assign(bpy.context.scene, {f"{replaced.VIEWPORT}use_local_camera": False}, area.spaces.active)
