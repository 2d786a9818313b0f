"""What the second Blender does for a video: it sets the output of its copy of the scene, and renders it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ..shots import strips
from ..shots.shapes import Region
from . import formats, sampling

HDR_DISPLAYS = ("Rec.2100-PQ", "Rec.2100-HLG")  # 8 bits would show bands
JPEG_QUALITY = 95


@dataclass(frozen=True)
class Output:
    scene: str
    size: tuple[int, int]  # for one eye
    suffix: str  # of an MP4, a lossless video or a still
    display: str
    eye_layout: dict[str, str | bool]
    region: Region | None  # what lies outside it is black


def _configure(scene: bpy.types.Scene, output: Output) -> None:
    with suppress(TypeError):  # a studio's own OpenColorIO config may call sRGB otherwise
        formats.display_of(scene).display_device = output.display
    (_choose_still if output.suffix in formats.STILLS else _choose_codec)(scene, output)
    scene.render.use_file_extension, scene.render.filepath = True, "//video"
    for strip in strips.slides(scene):  # a crop is in pixels
        scale = output.size[0] / strip.scene.render.resolution_x
        for side in ("min_x", "max_x", "min_y", "max_y"):
            setattr(strip.crop, side, round(getattr(strip.crop, side) * scale))
    for strip in (strip for strip in strips.of(scene) if strip.type == "TEXT"):  # and so is a font's size
        strip.font_size *= output.size[0] / scene.render.resolution_x
    for name, value in output.eye_layout.items():
        setattr(scene.render.image_settings.stereo_3d_format, name, value)
    scene.render.image_settings.views_format = "STEREO_3D"
    for render in (each.render for each in strips.rendered_scenes(scene)):
        render.resolution_x, render.resolution_y = output.size
        render.resolution_percentage = 100
        render.use_border = render.use_crop_to_border = False
        render.use_multiview, render.views_format = bool(output.eye_layout), "STEREO_3D"
        render.engine = scene.render.engine
    if output.region is not None:
        render = scene.render
        render.use_border = True
        render.border_min_x, render.border_max_x, render.border_min_y, render.border_max_y = output.region


def _choose_still(scene: bpy.types.Scene, output: Output) -> None:
    """Of the current frame."""
    render, settings, frame = scene.render, scene.render.image_settings, scene.frame_current
    scene.frame_start = scene.frame_end = frame
    if hasattr(settings, "media_type"):  # Blender 5
        settings.media_type = "IMAGE"
    settings.file_format, settings.color_mode, settings.color_depth = formats.STILLS[output.suffix], "RGB", "8"
    settings.quality = JPEG_QUALITY
    for name in dir(render) if not render.use_stamp else ():
        if name.startswith("use_stamp_"):  # the file would hold a path, names and the date
            setattr(render, name, False)


def _choose_codec(scene: bpy.types.Scene, output: Output) -> None:
    render, ffmpeg, is_mp4 = scene.render, scene.render.ffmpeg, output.suffix == formats.MP4
    if hasattr(render.image_settings, "media_type"):  # Blender 5
        render.image_settings.media_type = "VIDEO"
    render.image_settings.file_format = "FFMPEG"
    ffmpeg.format, ffmpeg.codec = ("MPEG4", "H264") if is_mp4 else ("MKV", "FFV1")
    ffmpeg.constant_rate_factor = "HIGH"
    ffmpeg.use_autosplit = ffmpeg.use_lossless_output = False
    if ffmpeg.audio_codec != "NONE" or any(strip.type == "SOUND" for strip in strips.of(scene)):
        ffmpeg.audio_codec = "AAC" if is_mp4 else "PCM"
    render.image_settings.color_mode = "RGB"
    render.image_settings.color_depth = "10" if output.display in HDR_DISPLAYS else "8"


def work(folder: Path, job: dict[str, Any]) -> None:
    """The file `frames` gets a dot for each."""
    settings = Output(**job["output"])
    scene = bpy.data.scenes[settings.scene]
    _configure(scene, settings)
    sampling.economise(scene, job["has_gpu"])
    (folder / "engine").write_text(scene.render.engine, "utf-8")
    with (folder / "frames").open("wb", buffering=0) as counter:
        bpy.app.handlers.render_write.append(lambda *_: counter.write(b"."))
        bpy.ops.render.render(animation=True, scene=scene.name)
