"""Renders the scene to an MP4 in a second Blender, so that this one stays usable and none of its settings change."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import bpy
from mathutils import Vector

from .. import connection
from ..backend.files import disk_errors_explained
from ..backend.jobs import JobError, Status, Steps
from ..backend.process import Process
from ..scene import photos

WORKER = Path(__file__).with_name("video_worker.py")
MAX_SIDE_PIXELS = 8192  # beyond this, players refuse H.264
NOT_RENDERED = {"CAMERA", "EMPTY", "LIGHT", "ARMATURE", "SPEAKER"}


def frame_size(render: bpy.types.RenderSettings, short_side: int) -> tuple[int, int]:
    """The scene's shape at this size, with both sides even, as H.264 demands."""
    sides = (render.resolution_x, render.resolution_y)
    scale = min(short_side / min(sides), MAX_SIDE_PIXELS / max(sides))
    width, height = (2 * max(2, round(side * scale / 2)) for side in sides)
    return width, height


def render(scene: bpy.types.Scene, target: Path, short_side: int) -> Steps[None]:
    """Uses the scene's camera, frame range and engine. The target appears only once it is whole."""
    if scene.camera is None:
        raise JobError("The scene has no camera. Add a camera move first")
    frames = len(range(scene.frame_start, scene.frame_end + 1, scene.frame_step))
    with (
        disk_errors_explained(),
        tempfile.TemporaryDirectory(dir=bpy.app.tempdir, ignore_cleanup_errors=True) as scratch,
    ):
        folder, draft = Path(scratch), target.with_name(f"{target.name}.part")
        draft.touch()  # to hear of a folder that cannot be written now, not after the render
        try:
            job = {"scene": scene.name, "size": frame_size(scene.render, short_side), "unlit": _is_unlit(scene)}
            (folder / "job.json").write_text(json.dumps(job), "utf-8")
            _save_copy(folder / "scene.blend")
            yield from _run_worker(folder, frames)
            shutil.move(folder / "video.mp4", draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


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
        counter = folder / "frames"
        while process.exit_code is None:
            done = counter.stat().st_size if counter.exists() else 0
            yield Status(f"Rendering frame {min(done + 1, frames)} of {frames}", done / frames)
        if process.exit_code != 0 or not (folder / "video.mp4").exists():
            raise JobError(f"The video could not be rendered: {_cause(process)}")
    finally:
        process.kill()


def _cause(process: Process) -> str:
    errors = [line for line in process.output().splitlines() if "Error" in line]
    return errors[-1].rpartition("Error:")[2].strip() if errors else process.last_line()


def _is_unlit(scene: bpy.types.Scene) -> bool:
    """Whether only unlit photos show. They have no noise to sample away."""
    unlit = [photo for photo in photos.photos_in(scene) if photo.unflat.look == "UNLIT"]
    parts = {record.object for photo in unlit for record in photo.unflat.parts}
    return all(thing in parts or _is_out_of_sight(thing, scene.camera) for thing in scene.objects)


def _is_out_of_sight(thing: bpy.types.Object, camera: bpy.types.Object) -> bool:
    if thing.hide_render or (thing.type in NOT_RENDERED and not thing.is_instancer):
        return True
    to_camera = camera.matrix_world.inverted_safe() @ thing.matrix_world
    is_behind = all((to_camera @ Vector(corner)).z > 0 for corner in thing.bound_box)  # as the default cube is
    return is_behind and not (thing.animation_data or thing.parent or thing.modifiers or thing.is_instancer)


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
