"""Starting the second Blender, and hearing from it. All that the two exchange lies in one folder."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from .. import connection
from ..backend.process import Process

WORKER = Path(__file__).with_name("worker.py")
BLEND = "scene.blend"


@contextmanager
def second_blender(task: str, folder: Path, job: Mapping[str, Any], *, factory: bool = False) -> Iterator[Process]:
    """It opens the folder's BLEND, and calls `work(folder, job)` in the add-on's module called `task`.

    With `factory` settings it starts faster, without the artist's add-ons and devices.
    """
    (folder / "job.json").write_text(json.dumps({"task": task, "job": job}), "utf-8")
    if bpy.app.binary_path:
        # Scripts in the file may run in the copy only if they were allowed to run here.
        trusts_file = bpy.context.preferences.filepaths.use_scripts_auto_execute and not bpy.app.autoexec_fail
        command = [bpy.app.binary_path, "--background", "--enable-autoexec" if trusts_file else "--disable-autoexec"]
        command += ["--factory-startup"] * factory + ["--offline-mode", str(folder / BLEND), "--python", str(WORKER)]
    else:  # Blender as a Python module
        command = [sys.executable, "-P", str(WORKER), str(folder / BLEND)]
    log_path = connection.log_path()
    scratch = dict.fromkeys(("TMPDIR", "TEMP"), str(folder))  # it will not live to clear up after itself
    process = Process(command, log_path.with_stem(f"{log_path.stem}-{task.partition('.')[0]}"), scratch)
    try:
        process.give_way()
        yield process
    finally:
        process.kill()


def report(folder: Path, name: str) -> str:
    """What the second Blender has written to this file so far. `error` holds the exception that ended it."""
    path = folder / name
    return path.read_text("utf-8") if path.exists() else ""
