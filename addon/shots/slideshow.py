"""The scene's photos as shots, one after another.

Markers cut from camera to camera, which is all that the viewport plays. Dissolves and bars exist only in two
dimensions, so for those each shot also gets a strip in the video sequencer.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import bpy

from .. import staging
from ..backend.jobs import JobError
from ..blender import editors, keyframes
from ..photo import photos, replaced
from . import camera, shapes, strips

VARIED_MOVES = ("PUSH_IN", "ORBIT", "PULL_OUT", "SLIDE", "DOLLY_ZOOM", "CRANE")  # forward and sideways take turns
MARKER_PREFIX = "Slide: "


@dataclass(frozen=True)
class Slide:
    photo: bpy.types.Collection
    first: int
    end: int  # the next one's first frame


def add(scene: bpy.types.Scene, settings: Mapping[str, Any], dissolve_seconds: float) -> list[str]:
    """Replaces an earlier slideshow. Every shot takes these settings and keeps its others. Returns notes."""
    shown = [photo for photo in photos.photos_in(scene) if photos.why_locked(photo) is None and _is_shown(photo)]
    if not shown:
        raise JobError("Import some photos first")
    slides, notes, first = [], [], scene.frame_start
    for photo, varied in zip(shown, cycle(VARIED_MOVES)):
        camera.configure(photo, {**({} if camera.current(photo) else {"preset": varied}), **settings})
        if camera.current(photo) is None or camera.is_untouched(photo):
            notes += [f"{photo.name}: {note}" for note in camera.key_move(photo, first)]
            count = camera.frame_count(photo, scene)
        else:
            count = keyframes.start_at(camera.current(photo), first)
        slides.append(Slide(photo, first, first + count))
        first += count

    remove(scene)
    shapes.fit_render(scene, shapes.shape_of(shown[0]), None)
    replaced.assign(scene, {"camera": camera.current(shown[0])})
    for slide in slides:
        marker = scene.timeline_markers.new(MARKER_PREFIX + slide.photo.name, frame=slide.first)
        marker.camera = camera.current(slide.photo)
    scene.frame_current = scene.frame_start
    camera.set_range(scene, scene.frame_start, first - 1)
    overlap = round(dissolve_seconds * scene.render.fps / scene.render.fps_base) if len(slides) > 1 else 0
    if overlap or any(shapes.region(photo) for photo in shown):
        _add_strips(scene, slides, min(overlap, *(slide.end - slide.first - 1 for slide in slides)))
    _watch(shown)
    return notes


def exists(scene: bpy.types.Scene) -> bool:
    return bool(_markers(scene) or strips.slides(scene))


def remove(scene: bpy.types.Scene) -> None:
    """The shots stay."""
    for marker in _markers(scene):
        scene.timeline_markers.remove(marker)
    stages = strips.rendered_scenes(scene)[1:]
    for strip in strips.slides(scene):
        strips.of(scene).remove(strip)
    in_use = {strip.scene for other in bpy.data.scenes for strip in strips.slides(other)}  # by a copy of the scene
    for stage in set(stages) - in_use:
        bpy.data.scenes.remove(stage)


def _markers(scene: bpy.types.Scene) -> list[bpy.types.TimelineMarker]:
    return [marker for marker in scene.timeline_markers if marker.name.startswith(MARKER_PREFIX)]


def _is_shown(photo: bpy.types.Collection) -> bool:
    return not photo.hide_render and any(part.visible_get() and not part.hide_render for part in photos.geometry(photo))


def _add_strips(scene: bpy.types.Scene, slides: list[Slide], overlap: int) -> None:
    """On two channels above the artist's strips. Each strip of the upper one fades in and out over the lower."""
    stage = _new_stage(scene)
    scene.sequence_editor_create()
    lowest = 1 + max((strip.channel for strip in strips.of(scene)), default=0)
    lead, tail = overlap // 2, overlap - overlap // 2
    for index, slide in enumerate(slides):
        is_first, is_last, is_upper = index == 0, index == len(slides) - 1, index % 2
        strip = strips.of(scene).new_scene(slide.photo.name, stage, lowest + 2, stage.frame_start)
        strip.scene_camera = camera.current(slide.photo)
        strip.frame_final_start = slide.first - (0 if is_first else lead)
        strip.frame_final_end = slide.end + (0 if is_last else tail)
        strip.channel, strip.blend_type = lowest + is_upper, "CROSS"
        _crop_to(strip, shapes.region(slide.photo), stage.render)
        if is_upper and overlap:
            fades = {slide.first - lead - 1: 0, slide.first + tail: 1}
            fades |= {} if is_last else {slide.end - lead - 1: 1, slide.end + tail: 0}
            for frame, opacity in fades.items():
                strip.blend_alpha = opacity
                strip.keyframe_insert("blend_alpha", frame=frame)
    replaced.assign(scene, {"render.use_sequencer": True})


def _new_stage(scene: bpy.types.Scene) -> bpy.types.Scene:
    """A scene cannot have a strip of itself. This one is empty, and shows the other's objects as its background."""
    stage = scene.copy()
    stage.name, stage[strips.STAGE] = f"{scene.name} Slides", True
    stage.sequence_editor_clear()
    stage.animation_data_clear()
    stage.timeline_markers.clear()
    for members in (stage.collection.children, stage.collection.objects):
        for member in list(members):
            members.unlink(member)
    stage.background_set = scene
    return stage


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
