"""Renders the scene to a video in a second Blender, so that this one stays usable and none of its settings change."""

import json
import shutil
import signal
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import bpy

from .. import connection
from ..backend.files import disk_errors_explained, scratch_folder
from ..backend.jobs import JobError, Status, Steps, as_part
from ..backend.process import Process
from . import camera, formats
from .output import Output

WORKER = Path(__file__).with_name("video_worker.py")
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
    if not target.parent.is_dir():
        raise JobError(f"Cannot write {target}: No such file or directory")
    suffix = target.suffix.lower()
    backend = None if suffix == formats.MP4 else connection.backend()
    eyes = 2 if stereo == "SIDE_BY_SIDE" or (stereo is None and scene.render.use_multiview) else 1
    size = frame_size(scene.render, short_side, eyes)
    output = Output(scene.name, size, "video.mkv" if backend else "video.mp4", stereo, camera.render_border(scene))
    frames = len(range(scene.frame_start, scene.frame_end + 1, scene.frame_step))
    with (
        disk_errors_explained(),
        scratch_folder(target.parent) as beside,  # first, to hear now of a folder that cannot be written
        tempfile.TemporaryDirectory(dir=bpy.app.tempdir, ignore_cleanup_errors=True) as scratch,
    ):
        folder, draft = Path(scratch), beside / f"video{suffix}"
        (folder / "job.json").write_text(json.dumps({"output": asdict(output), "has_gpu": _has_gpu()}), "utf-8")
        _save_copy(folder / "scene.blend")
        yield from as_part(_run_worker(folder, frames), 0, RENDER_SHARE if backend else 1)
        [rendered] = folder.glob("video*")  # Blender may add an eye's letter to the name
        if backend is None:
            shutil.move(rendered, draft)
        else:
            yield Status(f"Writing {target.name}", RENDER_SHARE)
            yield from backend.run_command("transcode", str(rendered), str(draft))
        formats.check_target(target, replace)
        draft.replace(target)


def _has_gpu() -> bool:
    """Without a window Blender cannot be asked. Only Linux runs it with no graphics card, and lists the cards."""
    if bpy.app.background:
        return sys.platform != "linux" or any(Path("/dev/dri").glob("renderD*"))
    import gpu

    return gpu.platform.device_type_get() != "SOFTWARE"


def _run_worker(folder: Path, frames: int) -> Steps[None]:
    if bpy.app.binary_path:
        # Scripts in the file may run in the copy only if they were allowed to run here.
        trusts_file = bpy.context.preferences.filepaths.use_scripts_auto_execute and not bpy.app.autoexec_fail
        command = [bpy.app.binary_path, "--background", "--enable-autoexec" if trusts_file else "--disable-autoexec"]
        command += ["--offline-mode", str(folder / "scene.blend"), "--python", str(WORKER)]
    else:  # Blender as a Python module
        command = [sys.executable, "-P", str(WORKER), str(folder / "scene.blend")]
    log_path = connection.log_path()
    scratch = dict.fromkeys(("TMPDIR", "TEMP"), str(folder))  # it will not live to clear up after itself
    process = Process(command, log_path.with_stem(f"{log_path.stem}-video"), scratch)
    try:
        process.give_way()
        while process.exit_code is None:
            done = len(_report(folder, "frames"))
            yield Status(f"Rendering frame {min(done + 1, frames)} of {frames}", done / frames)
        if process.exit_code != 0 or len(_report(folder, "frames")) < frames:
            raise JobError(f"The video could not be rendered: {_cause(process, folder)}")
    finally:
        process.kill()


def _report(folder: Path, name: str) -> str:
    """What the worker has written so far: `frames` gets a dot for each."""
    path = folder / name
    return path.read_text("utf-8") if path.exists() else ""


def _cause(process: Process, folder: Path) -> str:
    """Never just the last line that Blender printed, which is mostly about its progress."""
    if error := _report(folder, "error").strip():
        return error.splitlines()[0].removeprefix("Error: ")
    code, done = process.exit_code or 0, len(_report(folder, "frames"))
    if code == KILLED:
        return "the system ended Blender, most likely for lack of memory"
    if code and not done and "EEVEE" in _report(folder, "engine"):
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
