"""Plays an artist's first session in a real Blender window, from a clean profile, and times every freeze.

    python scripts/gui_run.py [--python PYTHON | --backend UNFLAT] -- BLENDER [ITS ARGUMENTS]

It goes through set-up, which downloads the backend and its models, an import, a cancelled import, a rebuild under a
Grab, a camera move to a video, an export and restoring the scene. It fails if a step does, or if Blender stands still
for over 0.3 s while the backend works. The screenshots, the video and the logs are left in the output folder.
"""

import argparse
import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import ImageGrab

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = ROOT / "samples" / "otter.jpg"
STORIES = ("first_session", "own_things", "objects", "revisions")
SESSION = Path(__file__).with_name("gui_session.py")
SCREENSHOT_REQUEST = "SCREENSHOT "


def play(
    blender: list[str], folder: Path, story: str, python: str = "", backend: str = "", photo: Path = SAMPLE
) -> int:
    """Runs a story of gui_session.py. Given a backend, set-up has nothing to install."""
    for name in ("profile", "home", "screenshots"):
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).mkdir(parents=True)
    archive = runpy.run_path(str(ROOT / "build_addon.py"))["build"](folder, with_backend=not backend)
    order = {"story": story, "zip": str(archive), "folder": str(folder), "python": python, "photo": str(photo)}
    environment = {
        **os.environ,
        "BLENDER_USER_RESOURCES": str(folder / "profile"),
        "UNFLAT_HOME": str(folder / "home"),
        "UNFLAT_EXECUTABLE": backend,
        "UNFLAT_GUI_ORDER": json.dumps(order),
    }
    no_splash = "import bpy; bpy.context.preferences.view.show_splash = False; bpy.ops.wm.save_userpref()"
    subprocess.run([*blender, "--background", "--python-expr", no_splash], env=environment, check=True)

    command = [*blender, "--enable-event-simulate", "--python", str(SESSION)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, errors="replace") as session:
        for line in session.stdout or ():
            if line.startswith(SCREENSHOT_REQUEST):  # Blender's own are black on a virtual screen
                ImageGrab.grab().save(line.removeprefix(SCREENSHOT_REQUEST).strip())
            else:
                print(line, end="", flush=True)
    return session.returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", default="", help="for the preference Use This Python")
    parser.add_argument("--backend", default="", help="an installed unflat program, to skip set-up")
    parser.add_argument("--story", choices=STORIES, default=STORIES[0])
    parser.add_argument("--photo", type=Path, default=SAMPLE, help="with its subject just left of the middle")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "gui")
    parser.add_argument("blender", nargs="+", help="the command that starts Blender")
    options = parser.parse_args()
    folder, photo = options.output.resolve(), options.photo.resolve()
    return play(options.blender, folder, options.story, options.python, options.backend, photo)


if __name__ == "__main__":
    sys.exit(main())
