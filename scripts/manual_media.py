"""Makes the README's parallax clip with the add-on's own command, or the manual's screenshots.

    python scripts/manual_media.py --photo PHOTO
    python scripts/manual_media.py -- BLENDER [ITS ARGUMENTS]

The README's photo is scikit-image's astronaut.png, which is not distributed here.
Given a command that starts a real Blender, it makes the screenshots instead. All go to docs/media/.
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


def make_clip(photo: Path, profile: Path) -> None:
    """Runs `blender -c unflat video` in the bpy module."""
    os.environ.update(BLENDER_USER_RESOURCES=str(profile), UNFLAT_EXECUTABLE=BACKEND)  # read as bpy is imported
    import bpy

    archive = runpy.run_path(str(ROOT / "build_addon.py"))["build"](profile, with_backend=False)
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    bpy.context.preferences.system.use_online_access = True  # the built-in model may have to be fetched
    target = MEDIA / "parallax.webp"
    words = ["video", str(photo.resolve()), "-o", str(target), "--overwrite", *CLIP_OPTIONS.split()]
    if sys.modules["bl_ext.user_default.unflat.video.command_line"].main(words) != 0:
        sys.exit("The clip was not made")


def make_screenshots(blender: list[str]) -> None:
    folder = ROOT / "build" / "pictures"
    if gui_run.play(blender, folder, "pictures", backend=BACKEND) != 0:
        sys.exit("Blender did not get through the screenshots")
    for screenshot in (folder / "screenshots").iterdir():
        Image.open(screenshot).save(MEDIA / f"{screenshot.stem}.webp", quality=80)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("blender", nargs="*", help="the command that starts Blender")
    parser.add_argument("--photo", type=Path, help="what the clip is made from")
    options = parser.parse_args()
    if not options.blender and not options.photo:
        parser.error("Give --photo for the clip, or a Blender for the screenshots.")
    MEDIA.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        if options.blender:
            make_screenshots(options.blender)
        else:
            make_clip(options.photo, Path(profile))
    size = sum(file.stat().st_size for file in MEDIA.iterdir())
    print(f"{MEDIA}: {size:,} bytes, of at most {MOST_BYTES:,}", flush=True)
    return int(size > MOST_BYTES)


if __name__ == "__main__":
    os._exit(main())  # the bpy wheel can hang while Python shuts down
