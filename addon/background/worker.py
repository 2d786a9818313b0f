"""The script of the second Blender, which launching.py starts. Its files lie beside the open .blend."""

import importlib
import json
import os
import sys
import threading
import traceback
from pathlib import Path

import bpy

ADDON = Path(__file__).parents[1]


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


def work(folder: Path) -> None:
    order = json.loads((folder / "job.json").read_text("utf-8"))
    sys.path.insert(0, str(ADDON.parent))  # the add-on may not be enabled here
    importlib.import_module(f"{ADDON.name}.{order['task']}").work(folder, order["job"])


def main() -> int:
    exit_with_parent()
    blend = Path(bpy.data.filepath or sys.argv[-1])
    try:
        if not bpy.data.filepath:
            bpy.ops.wm.open_mainfile(filepath=str(blend), use_scripts=False)
        work(blend.parent)
    except Exception as error:
        traceback.print_exc()
        sys.stderr.flush()
        (blend.parent / "error").write_text(str(error) or type(error).__name__, "utf-8")
        return 1
    return 0


if __name__ == "__main__":
    os._exit(main())  # Blender can hang or crash while it shuts down, and nothing here is worth saving
