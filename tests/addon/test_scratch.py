"""However work ends, it leaves no folder behind, and its message names none."""

import errno
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import bpy
import pytest

AT_WORK = """
import importlib, sys, time
from pathlib import Path
import bpy
blend, target, until = sys.argv[1:]
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.unflat")
bpy.ops.wm.open_mainfile(filepath=blend)
addon = lambda name: importlib.import_module(f"bl_ext.user_default.unflat.{name}")
if target.endswith(".glb"):
    photo = addon("photo.photos").active_photo(bpy.context)
    steps = addon("export.exporting").export(bpy.context, photo, Path(target), "GLB", True)
else:
    steps = addon("video.rendering").render(bpy.context.scene, Path(target), 16)
while until not in (next(steps) or addon("backend.jobs").Status("", 0)).step:
    time.sleep(0.02)
print("\\nat work", flush=True)
time.sleep(60)
"""
WRITERS = {
    "take.mp4": lambda path: bpy.ops.unflat.render_video(filepath=path, size="480"),
    "room.glb": lambda path: bpy.ops.unflat.export(filepath=path),
    "relief.stl": lambda path: bpy.ops.unflat.export_relief(filepath=path),
}


@pytest.fixture
def out(scene, import_room, tmp_path):
    import_room(quality="DRAFT")
    scene.render.engine, scene.frame_end = "CYCLES", 1
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.mark.parametrize(("name", "until"), [("take.mp4", "Rendering"), ("take.gif", "Writing"), ("a.glb", "Writing")])
def test_a_blender_that_is_killed_leaves_no_folder(out, tmp_path, name, until):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "room.blend"), copy=True)
    command = [sys.executable, "-c", AT_WORK, tmp_path / "room.blend", out / name, until]
    environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP"), str(tmp_path))
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as blender:
        assert "at work\n" in blender.stdout
        assert list(tmp_path.rglob("scene.blend"))
        blender.kill()
    for _ in range(100):
        if not (left := [name for _, names, _ in os.walk(tmp_path) for name in names if name.startswith(".unflat")]):
            break
        time.sleep(0.1)
    assert not left and not list(out.iterdir())


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_is_told_of_the_artists_file(out, monkeypatch, name):
    def no_space(draft, _):
        raise OSError(errno.ENOSPC, "No space left on device", str(draft))

    monkeypatch.setattr(Path, "replace", no_space)
    with pytest.raises(RuntimeError) as failure:
        WRITERS[name](str(out / name))
    assert str(failure.value).strip() == f"Error: Cannot write {out / name}: No space left on device"
    assert not list(out.iterdir())


def test_a_file_that_a_full_temporary_disk_may_have_cut_short_is_not_delivered(out, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(RuntimeError, match=r"room\.ply: No space left on the disk that holds temporary files"):
        bpy.ops.unflat.export(filepath=str(out / "room.ply"))
    assert not list(out.iterdir())


@pytest.mark.parametrize("draft", ["/home/a b/.unflat-0123abcd/video.mov", r"C:\Users\a b\.unflat-0123abcd\video.mov"])
def test_another_programs_message_names_the_artists_file(addon, draft):
    error = addon("backend.jobs").BackendError
    with pytest.raises(error) as failure, addon("backend.scratch").writing(Path("take.mov")):
        raise error(f"No space left on device: '{draft}'")
    assert str(failure.value) == "No space left on device: 'take.mov'"
