"""Makes the README's parallax clip with the add-on's own command.

    python scripts/readme_media.py [-- BLENDER [ITS ARGUMENTS]]

Given a command that starts a real Blender, it makes the screenshot of the panel instead. Both go to docs/media/.
"""

import argparse
import os
import runpy
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

import gui_run
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
MEDIA = ROOT / "docs" / "media"
BACKEND = shutil.which("unflat", path=sysconfig.get_path("scripts")) or "unflat"
CLIP_OPTIONS = "--move sway --shape square --seconds 2.5 --size 400"  # as the README gives them
MOST_BYTES = 2_000_000


def make_clip(profile: Path) -> Path:
    """Runs `blender -c unflat video` in the bpy module."""
    os.environ.update(BLENDER_USER_RESOURCES=str(profile), UNFLAT_EXECUTABLE=BACKEND)  # read as bpy is imported
    import bpy

    archive = runpy.run_path(str(ROOT / "build_addon.py"))["build"](profile, with_backend=False)
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    bpy.context.preferences.system.use_online_access = True  # the built-in model may have to be fetched
    target = MEDIA / "parallax.webp"
    words = ["video", str(MEDIA / "astronaut.jpg"), "-o", str(target), "--overwrite", *CLIP_OPTIONS.split()]
    if sys.modules["bl_ext.user_default.unflat.ui.command_line"].main(words) != 0:
        sys.exit("The clip was not made")
    return target


def make_screenshot(blender: list[str]) -> Path:
    folder = ROOT / "build" / "panel"
    if gui_run.play(blender, folder, "panel", backend=BACKEND) != 0:
        sys.exit("Blender did not get as far as the screenshot")
    target = MEDIA / "panel.webp"
    Image.open(folder / "screenshots" / "panel.png").save(target, quality=88)
    return target


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("blender", nargs="*", help="the command that starts Blender")
    blender = parser.parse_args().blender
    MEDIA.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        target = make_screenshot(blender) if blender else make_clip(Path(profile))
    size = target.stat().st_size
    print(f"{target}: {size:,} bytes, of at most {MOST_BYTES:,}", flush=True)
    return int(size > MOST_BYTES)


if __name__ == "__main__":
    os._exit(main())  # the bpy wheel can hang while Python shuts down
