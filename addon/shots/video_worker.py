"""Runs in the second Blender that video.py starts. All that it reads and writes lies beside the open .blend."""

import json
import os
import sys
import threading
import traceback
from pathlib import Path

import bpy

UNLIT_SAMPLES = 12  # enough for smooth outlines
UNLIT_BLURRED_SAMPLES = 48


def exit_with_parent() -> None:
    # On Windows, loading a library can hang while a thread waits on standard input itself, so wait on a copy.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        try:
            os.read(pipe, 1)
        finally:
            os._exit(1)

    # This process ends with the script, so unlike the add-on it can afford a thread.
    threading.Thread(target=watch, daemon=True).start()


def choose_mp4(render: bpy.types.RenderSettings, size: list[int]) -> None:
    render.resolution_x, render.resolution_y = size
    render.resolution_percentage = 100
    render.use_border = False
    if hasattr(render.image_settings, "media_type"):  # Blender 5
        render.image_settings.media_type = "VIDEO"
    render.image_settings.file_format = "FFMPEG"
    render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"
    render.ffmpeg.constant_rate_factor = "HIGH"
    render.ffmpeg.use_autosplit = render.ffmpeg.use_lossless_output = False
    render.image_settings.color_mode, render.image_settings.color_depth = "RGB", "8"
    render.use_file_extension = True
    render.filepath = "//video.mp4"


def cap_samples(scene: bpy.types.Scene) -> None:
    is_blurred = scene.camera.type == "CAMERA" and scene.camera.data.dof.use_dof
    samples = UNLIT_BLURRED_SAMPLES if is_blurred else UNLIT_SAMPLES
    scene.eevee.taa_render_samples = min(scene.eevee.taa_render_samples, samples)
    if scene.render.engine == "CYCLES":
        scene.cycles.samples = min(scene.cycles.samples, samples)
        scene.cycles.use_denoising = False
        scene.render.use_persistent_data = True


def main() -> None:
    exit_with_parent()
    if not bpy.data.filepath:
        bpy.ops.wm.open_mainfile(filepath=sys.argv[-1], use_scripts=False)
    folder = Path(bpy.data.filepath).parent
    job = json.loads((folder / "job.json").read_text("utf-8"))
    scene = bpy.data.scenes[job["scene"]]
    choose_mp4(scene.render, job["size"])
    if job["unlit"]:
        cap_samples(scene)
    with (folder / "frames").open("wb", buffering=0) as counter:
        bpy.app.handlers.render_post.append(lambda *_: counter.write(b"."))
        bpy.ops.render.render(animation=True, scene=scene.name)


if __name__ == "__main__":
    # Blender can hang or crash while it shuts down, and nothing here is worth saving.
    try:
        main()
    except Exception:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)
    os._exit(0)
