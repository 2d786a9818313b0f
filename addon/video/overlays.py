"""Music and captions, as strips in the video sequencer."""

from collections.abc import Mapping
from pathlib import Path

import bpy

from ..backend.jobs import JobError
from ..shots import strips

FADE_SECONDS = 1.0  # of music that is longer than the video; at most a quarter of that
CAPTION_SIZE = 0.055  # of the frame's shorter side
SAFE_MARGIN = 0.1  # of the frame
BOX_COLOUR = (0, 0, 0, 0.55)


def add_music(scene: bpy.types.Scene, file: Path) -> None:
    if not file.is_file():
        raise JobError(f"There is no music file {file}")
    scene.sequence_editor_create()
    try:
        strip = strips.of(scene).new_sound("Music", str(file), strips.free_channel(scene), scene.frame_start)
    except RuntimeError:
        strip = None
    if strip is None or strip.frame_final_duration <= 1:  # each version of Blender says so in its own way
        raise JobError(f"{file.name} has no sound that Blender can read")
    if strip.frame_final_end > scene.frame_end + 1:
        fade = min(FADE_SECONDS * scene.render.fps, (scene.frame_end - scene.frame_start) / 4)
        for frame, volume in ((scene.frame_end - fade, 1), (scene.frame_end, 0)):
            strip.volume = volume
            strip.keyframe_insert("volume", frame=frame)


def add_captions(scene: bpy.types.Scene, captions: Mapping[bpy.types.Object, str]) -> None:
    """Over a slideshow's strips, each for its camera's turn."""
    markers, channel = strips.markers(scene), strips.free_channel(scene)
    ends = [*(marker.frame for marker in markers[1:]), scene.frame_end + 1]
    for marker, end in zip(markers, ends, strict=True):
        if not (text := captions[marker.camera]):
            continue
        extent = {"length": end - marker.frame} if bpy.app.version >= (5, 0) else {"frame_end": end}
        strip = strips.of(scene).new_effect("Caption", "TEXT", channel, marker.frame, **extent)
        strip.text, strip.blend_type = text, "ALPHA_OVER"
        strip.font_size = CAPTION_SIZE * min(scene.render.resolution_x, scene.render.resolution_y)
        strip.location, strip.wrap_width = (0.5, SAFE_MARGIN), 1 - 2 * SAFE_MARGIN
        strip.use_box, strip.box_color = True, BOX_COLOUR
        setattr(strip, "anchor_y" if hasattr(strip, "anchor_y") else "align_y", "BOTTOM")  # before Blender 4.4
