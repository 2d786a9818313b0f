"""Renders the scene to a video in a second Blender, so that this one stays usable and none of its settings change."""

import shutil
import signal
import sys
from dataclasses import asdict
from itertools import count
from pathlib import Path

import bpy

from .. import connection
from ..backend import scratch
from ..backend.jobs import JobError, Status, Steps, as_part
from ..backend.process import Process
from ..background.launching import BLEND, report, second_blender
from ..shots import camera
from . import formats
from .output import Output

MAX_SIDE_PIXELS = 8192  # beyond this, players refuse H.264
RENDER_SHARE = 0.95  # of the progress bar, where the backend then converts the video
KILLED = -9


def frame_size(render: bpy.types.RenderSettings, short_side: int, eyes: int = 1) -> tuple[int, int]:
    """The scene's shape at this size, with both sides even, as H.264 demands."""
    sides = (render.resolution_x, render.resolution_y)
    scale = min(short_side / min(sides), MAX_SIDE_PIXELS / (eyes * max(sides)))
    width, height = (2 * max(2, round(side * scale / 2)) for side in sides)
    return width, height


def render(
    scene: bpy.types.Scene, target: Path, short_side: int, stereo: str | None = None, *, replace: bool = True
) -> Steps[None]:
    """Uses the scene's camera and frame range, and the target's suffix. The target appears only once it is whole."""
    if scene.camera is None:
        raise JobError("The scene has no camera. Add a camera move first")
    formats.check_target(target, replace)
    suffix, layout = target.suffix.lower(), formats.eye_layout(scene.render, stereo)
    is_still, packing = suffix in formats.STILLS, formats.packing_of(layout)
    if is_still and not layout:
        raise JobError(f"Unflat writes no {suffix} videos, only stereo stills. Choose a kind of Stereo, or an .mp4")
    needs_no_backend = is_still or (suffix == formats.MP4 and not connection.is_set_up())
    backend = None if needs_no_backend else connection.backend()
    display = formats.display_of(scene).display_device if suffix in formats.TAGGED else "sRGB"
    is_lossless = backend is not None and not (suffix == formats.MP4 and _is_blenders_mp4_right(display, packing))
    eyes = 2 if layout.get("display_mode") in formats.PACKINGS and not layout["use_squeezed_frame"] else 1
    size, region = frame_size(scene.render, short_side, eyes), camera.render_region(scene)
    output = Output(scene.name, size, formats.LOSSLESS if is_lossless else suffix, display, layout, region)
    frames = 1 if is_still else len(range(scene.frame_start, scene.frame_end + 1, scene.frame_step))
    with scratch.writing(target), scratch.private_folder(bpy.app.tempdir) as folder:
        scratch.check_writable(target.parent)
        _save_copy(folder / BLEND)
        yield from as_part(_render_frames(folder, output, frames, _has_gpu()), 0, RENDER_SHARE if backend else 1)
        scratch.refuse_if_full(folder)
        [rendered] = folder.glob("video*")  # Blender adds the frames to the name
        with scratch.scratch_folder(target.parent) as beside:
            draft = beside / f"video{suffix}"
            if backend is None:
                shutil.move(rendered, draft)
            else:
                yield Status(f"Writing {target.name}", RENDER_SHARE)
                options = f"--display={display}", f"--packing={packing}", "--exit-with-stdin"
                yield from backend.run_command("transcode", str(rendered), str(draft), *options)
            _publish(draft, target, replace)


def _is_blenders_mp4_right(display: str, packing: str) -> bool:
    """Then the backend need not encode it. Blender 4.2's is untagged BT.601, and none has H.264's stereo flag."""
    return bpy.app.version >= (4, 5) and display == "sRGB" and not packing


def _publish(draft: Path, target: Path, replace: bool) -> None:
    """If a player has opened the old video meanwhile, the new one is too dear to throw away."""
    try:
        formats.check_target(target, replace)
    except JobError as error:
        others = (target.with_stem(f"{target.stem} {number}") for number in count(2))
        kept = draft.rename(next(other for other in others if not other.exists()))
        raise JobError(f"{error}. The new video is {kept.name}") from error
    draft.replace(target)


def _has_gpu() -> bool:
    """Without a window Blender cannot be asked. Only Linux runs it with no graphics card, and lists the cards."""
    if bpy.app.background:
        return sys.platform != "linux" or any(Path("/dev/dri").glob("renderD*"))
    import gpu

    return gpu.platform.device_type_get() != "SOFTWARE"


def _render_frames(folder: Path, output: Output, frames: int, has_gpu: bool) -> Steps[None]:
    with second_blender("video.output", folder, {"output": asdict(output), "has_gpu": has_gpu}) as process:
        while process.exit_code is None:
            done = len(report(folder, "frames"))
            yield Status(f"Rendering frame {min(done + 1, frames)} of {frames}", done / frames)
    if has_gpu and _has_eevee_crashed(process, folder):  # there was no card after all, as on a render node
        yield from _render_frames(folder, output, frames, has_gpu=False)
    elif process.exit_code != 0 or len(report(folder, "frames")) < frames:
        raise JobError(f"The video could not be rendered: {_cause(process, folder)}")


def _has_eevee_crashed(process: Process, folder: Path) -> bool:
    has_said_nothing = not report(folder, "frames") and not report(folder, "error")
    return process.exit_code not in (0, KILLED) and has_said_nothing and "EEVEE" in report(folder, "engine")


def _cause(process: Process, folder: Path) -> str:
    """Never just the last line that Blender printed, which is mostly about its progress."""
    if error := report(folder, "error").strip():
        return error.splitlines()[0].removeprefix("Error: ")
    code, done = process.exit_code or 0, len(report(folder, "frames"))
    if code == KILLED:
        return "the system ended Blender, most likely for lack of memory"
    if _has_eevee_crashed(process, folder):
        return "Blender crashed as EEVEE started, most likely in the graphics driver. Set the render engine to Cycles"
    errors = [line.strip() for line in process.output().splitlines() if "error" in line.lower()]
    if errors and code >= 0:
        return errors[-1].rpartition("Error:")[2].strip()
    ending = f"crashed ({signal.strsignal(-code)})" if code < 0 else f"ended with status {code}"
    return f"Blender {ending} after {done} frames. The log in Unflat's preferences has the details"


def _save_copy(path: Path) -> None:
    for image in bpy.data.images:
        if image.is_dirty and image.users and image.type in {"IMAGE", "UV_TEST"}:
            if image.source != "GENERATED" and image.packed_file is None:
                raise JobError(f"Save your changes to the image '{image.name}' first, or the video would lack them")
            image.pack()
    preferences = bpy.context.preferences
    preview, was_dirty = preferences.filepaths.file_preview_type, preferences.is_dirty
    preferences.filepaths.file_preview_type = "NONE"  # a thumbnail would cost a render of its own
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=False, relative_remap=True)
    except RuntimeError as error:
        raise JobError(f"The scene could not be copied for rendering: {str(error).strip()}") from error
    finally:
        preferences.filepaths.file_preview_type, preferences.is_dirty = preview, was_dirty
