"""What the second Blender does for a video: it sets the output of its copy of the scene, and renders it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ..shots import strips
from ..shots.shapes import Region
from . import formats, sampling


@dataclass(frozen=True)
class Output:
    scene: str
    size: tuple[int, int]  # for one eye
    file_name: str  # an .mp4, or an .mkv for a lossless video
    stereo: str | None  # one of STEREO_MODES, or None to go by the scene
    region: Region | None  # what lies outside it is black


def _configure(scene: bpy.types.Scene, output: Output) -> None:
    _choose_codec(scene, output.file_name)
    for strip in strips.slides(scene):  # a crop is in pixels
        scale = output.size[0] / strip.scene.render.resolution_x
        for side in ("min_x", "max_x", "min_y", "max_y"):
            setattr(strip.crop, side, round(getattr(strip.crop, side) * scale))
    is_stereo = output.stereo in formats.STEREO_MODES or (output.stereo is None and scene.render.use_multiview)
    if is_stereo:
        _pack_eyes(scene.render, output.stereo)
    for render in (each.render for each in strips.rendered_scenes(scene)):
        render.resolution_x, render.resolution_y = output.size
        render.resolution_percentage = 100
        render.use_border = render.use_crop_to_border = False
        render.use_multiview, render.views_format = is_stereo, "STEREO_3D"
        render.engine = scene.render.engine
    if output.region is not None:
        render = scene.render
        render.use_border = True
        render.border_min_x, render.border_max_x, render.border_min_y, render.border_max_y = output.region


def _choose_codec(scene: bpy.types.Scene, file_name: str) -> None:
    render, ffmpeg, is_mp4 = scene.render, scene.render.ffmpeg, file_name.endswith(".mp4")
    if hasattr(render.image_settings, "media_type"):  # Blender 5
        render.image_settings.media_type = "VIDEO"
    render.image_settings.file_format = "FFMPEG"
    ffmpeg.format, ffmpeg.codec = ("MPEG4", "H264") if is_mp4 else ("MKV", "FFV1")
    ffmpeg.constant_rate_factor = "HIGH"
    ffmpeg.use_autosplit = ffmpeg.use_lossless_output = False
    if ffmpeg.audio_codec != "NONE" or any(strip.type == "SOUND" for strip in strips.of(scene)):
        ffmpeg.audio_codec = "AAC" if is_mp4 else "PCM"
    render.image_settings.color_mode, render.image_settings.color_depth = "RGB", "8"
    render.use_file_extension = True
    render.filepath = f"//{file_name}"


def _pack_eyes(render: bpy.types.RenderSettings, stereo: str | None) -> None:
    """A video holds both eyes, even where the scene would write a file for each."""
    settings, packing = render.image_settings, render.image_settings.stereo_3d_format
    if stereo is not None or settings.views_format == "INDIVIDUAL":
        packing.display_mode = formats.STEREO_MODES[stereo or "SIDE_BY_SIDE"]
        packing.use_squeezed_frame = packing.use_sidebyside_crosseyed = False
    settings.views_format = "STEREO_3D"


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
