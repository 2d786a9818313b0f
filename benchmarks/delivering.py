"""Holds the web page and splats to Blender's renders, and prints Markdown tables.

python -m benchmarks.delivering page PHOTO...    needs chromium and chromedriver
python -m benchmarks.delivering splats PHOTO...    needs bpy 5.3; UNFLAT_EXECUTABLE can name the backend

Pictures have the photo's shape. Renders are from Cycles, with its default pixel filter.
"""

import argparse
import os
import runpy
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import build_addon
from benchmarks.shots import PROFILE, addon, bpy, open_photo, render
from benchmarks.timing import ROOT

PAGE_SIDE, SPLAT_SIDE = 720, 1080  # the shorter one
PAGE_SAMPLES, SPLAT_SAMPLES = 16, 12  # the latter as in Render Video
MOUSE = (1, 0.3)  # across and down the window: past the end of the camera's range
HOLE = 128  # alpha


def decibels(one: np.ndarray, other: np.ndarray) -> str:
    return f"{10 * np.log10(255**2 / np.mean((one[..., :3].astype(float) - other[..., :3]) ** 2)):.1f}"


def set_size(scene: bpy.types.Scene, shorter_side: int) -> tuple[int, int]:
    settings = scene.render
    size = np.array([settings.resolution_x, settings.resolution_y])
    settings.resolution_x, settings.resolution_y = np.rint(size * shorter_side / size.min()).astype(int).tolist()
    settings.resolution_percentage = 100
    return settings.resolution_x, settings.resolution_y


def page(path: Path) -> tuple[list[str], dict[str, np.ndarray]]:
    scene, file = open_photo(path), Path(PROFILE.name, "page.html")
    megapixels = scene.render.resolution_x * scene.render.resolution_y / 1e6
    bpy.ops.unflat.export(filepath=str(file))
    browser = runpy.run_path(str(ROOT / "tests/browser.py"))["Browser"]()
    browser.open(file, set_size(scene, PAGE_SIDE))
    seen = {"rest": browser.picture()}
    browser.mouse(*MOUSE)
    pose = browser.settled()
    seen["moved"] = browser.picture()
    browser.driver.quit()
    scene.cycles.samples = PAGE_SAMPLES
    seen["rest-blender"], _ = render(scene, 1)
    runpy.run_path(str(ROOT / "tests/page_camera.py"))["look_as_the_page"](scene.camera, pose)
    seen["moved-blender"], _ = render(scene, 1)
    likeness = [decibels(seen[name], seen[f"{name}-blender"]) for name in ("rest", "moved")]
    return [f"{megapixels:.1f}", f"{file.stat().st_size / 1e6:.1f}", *likeness], seen


def splats(path: Path) -> tuple[list[str], dict[str, np.ndarray]]:
    scene = open_photo(path)
    photo, size = addon("photo.photos").active_photo(bpy.context), set_size(scene, SPLAT_SIDE)
    own_camera, seen = scene.camera, {}
    scene.render.film_transparent, scene.cycles.samples = True, SPLAT_SAMPLES
    bpy.ops.unflat.add_camera_move(preset="ORBIT", shape="PHOTO")
    set_size(scene, SPLAT_SIDE)
    seen["orbit-mesh"], _ = render(scene, scene.frame_end)
    photo.unflat.mode = "SPLATS"
    bpy.ops.unflat.rebuild()
    set_size(scene, SPLAT_SIDE)
    seen["orbit"], seconds = render(scene, scene.frame_end)
    scene.camera = own_camera
    seen["rest"], _ = render(scene, 1)
    with Image.open(path) as picture:
        wanted = np.asarray(ImageOps.exif_transpose(picture).convert("RGB").resize(size, Image.Resampling.LANCZOS))
    count, holes = len(addon("photo.splats").cloud_of(photo).data.points), (seen["orbit"][..., 3] < HOLE).sum()
    likeness = [decibels(seen["rest"], wanted), decibels(seen["orbit"], seen["orbit-mesh"])]
    return [f"{count / 1e6:.1f}", *likeness, str(holes), f"{seconds:.0f}"], seen


MEASURES = {
    "page": (page, ["Megapixels", "Page, MB", "At rest, dB", "Moved, dB"]),
    "splats": (splats, ["Millions", "To the photo, dB", "Orbit's end to the mesh, dB", "Hole pixels", "A frame, s"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the pictures that are compared")
    arguments = parser.parse_args()
    archive = build_addon.build(Path(PROFILE.name), with_backend=False)
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    measure, headings = MEASURES[arguments.measure]
    rows = [["Photo", *headings], ["---"] * (len(headings) + 1)]
    for path in arguments.paths:
        figures, pictures = measure(path)
        rows.append([path.name, *figures])
        for name, picture in pictures.items() if arguments.keep else ():
            Image.fromarray(picture.astype(np.uint8)).save(arguments.keep / f"{path.stem}-{name}.png")
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n", flush=True)
    addon("connection").shutdown()


if __name__ == "__main__":
    main()
    PROFILE.cleanup()
    os._exit(0)  # the bpy wheel can hang while Python shuts down
