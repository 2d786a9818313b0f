"""Measures shots with the add-on in the bpy module, and prints Markdown tables.

python -m benchmarks.shots speed PHOTO...    a 1080p frame's processor time, and its likeness to a full render
python -m benchmarks.shots atmosphere PHOTO...    the same time with haze, and with dust
python -m benchmarks.shots framing FOLDER...    each holds an image.jpg and its matte, alpha.png
python -m benchmarks.shots orbits PHOTO...    the default Orbit's parallax; both its ends are written to orbits/
"""

import argparse
import importlib
import os
import tempfile
import time
from pathlib import Path
from types import ModuleType

import numpy as np
from PIL import Image

import build_addon
from benchmarks.timing import UNFLAT

PROFILE = tempfile.TemporaryDirectory(prefix="unflat-benchmarks-")
os.environ.update(BLENDER_USER_RESOURCES=PROFILE.name, UNFLAT_EXECUTABLE=UNFLAT)  # read as bpy is imported

import bpy  # noqa: E402
from bpy_extras.object_utils import world_to_camera_view  # noqa: E402
from mathutils import Vector  # noqa: E402

PLAIN_SAMPLES, FULL_SAMPLES = 12, 64
PATCH = 0.2  # of the frame's sides: the middle, for which the full render is made
TOP_INSET = 0.004  # of the photo's height, so that the ray meets the subject and not what is just above it
PRESETS = ("PUSH_IN", "PULL_OUT", "SLIDE", "CRANE", "ORBIT", "DOLLY_ZOOM", "LOOP", "SWAY")
SHAPES = ("PHOTO", "WIDE", "TALL", "SQUARE", "PORTRAIT")
HOLE_PERCENT = 8  # the size at which frames are searched for holes
JUDGED_SIDE = 1300  # pixels
PROBES, EXTREME = 48, 0.05  # rays along each side of a photo, and the share of them that are its nearest or farthest


def addon(name: str) -> ModuleType:
    return importlib.import_module(f"bl_ext.user_default.unflat.{name}")


def open_photo(path: Path) -> bpy.types.Scene:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.unflat.import_photo(filepath=str(path.resolve()))
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.use_denoising, scene.render.use_persistent_data = "CYCLES", False, True
    scene.render.dither_intensity, scene.render.filepath = 0, f"{PROFILE.name}/frame.png"
    scene.render.image_settings.compression = 0
    return scene


def render(scene: bpy.types.Scene, frame: int) -> tuple[np.ndarray, float]:
    scene.update_tag()
    scene.frame_set(frame)
    start = time.process_time()
    bpy.ops.render.render(write_still=True)
    seconds = time.process_time() - start
    with Image.open(scene.render.filepath) as picture:
        return np.asarray(picture.convert("RGBA"), float), seconds


def render_patch(scene: bpy.types.Scene) -> np.ndarray:
    settings = scene.render
    settings.border_min_x = settings.border_min_y = 0.5 - PATCH / 2
    settings.border_max_x = settings.border_max_y = 0.5 + PATCH / 2
    settings.use_border = settings.use_crop_to_border = True
    patch, _ = render(scene, 1)
    settings.use_border = False
    return patch[..., :3]


def speed(path: Path) -> str:
    scene = open_photo(path)
    bpy.ops.unflat.add_camera_move(preset="ORBIT", shape="WIDE")
    scene.cycles.samples = FULL_SAMPLES
    full = render_patch(scene)
    scene.cycles.samples = PLAIN_SAMPLES
    _, plain_seconds = render(scene, 2)
    addon("video.sampling").economise(scene, has_gpu=False)
    decibels = 10 * np.log10(255**2 / np.mean((render_patch(scene) - full) ** 2))
    _, seconds = render(scene, 2)
    return f"| {path.name} | {plain_seconds:.1f} | {seconds:.1f} | {decibels:.1f} |"


def atmosphere(path: Path) -> str:
    times = []
    for options in (None, {}, {"use_dust": True}):
        scene = open_photo(path)
        bpy.ops.unflat.add_camera_move(preset="ORBIT", shape="WIDE")
        if options is not None:
            bpy.ops.unflat.add_atmosphere(**options)
        addon("video.sampling").economise(scene, has_gpu=False)
        render(scene, 1)  # which loads the scene
        times.append(render(scene, 2)[1])
    return f"| {path.name} | {times[0]:.1f} | {times[1] / times[0]:.2f} | {times[2] / times[0]:.2f} |"


def point_at(scene: bpy.types.Scene, across: float, down: float) -> Vector | None:
    """What the scene's camera shows there."""
    corner, camera = scene.camera.data.view_frame(scene=scene)[0], scene.camera.matrix_world
    ray = camera.to_3x3() @ Vector(((2 * across - 1) * corner.x, (1 - 2 * down) * corner.y, corner.z))
    is_hit, point, *_ = scene.ray_cast(bpy.context.evaluated_depsgraph_get(), camera.translation, ray)
    return point if is_hit else None


def true_top(scene: bpy.types.Scene, matte: np.ndarray) -> Vector | None:
    """Where the scene is at the matte's highest point."""
    row = int(matte.any(axis=1).argmax())
    columns = np.flatnonzero(matte[row])
    return point_at(scene, columns[len(columns) // 2] / matte.shape[1], row / matte.shape[0] + TOP_INSET)


def framing(folder: Path) -> str:
    with Image.open(folder / "alpha.png") as alpha:
        matte = np.asarray(alpha.convert("L")) > 127
    if matte[0].any():
        return f"| {folder.name} | cut off by the photo | | |"
    scene = open_photo(folder / "image.jpg")
    top, rooms, holes = true_top(scene, matte), [], 0
    scene.render.film_transparent, scene.cycles.samples = True, 1
    for shape in SHAPES:
        for preset in PRESETS:
            bpy.ops.unflat.add_camera_move(preset=preset, shape=shape)
            scene.render.resolution_percentage = HOLE_PERCENT
            for frame in (scene.frame_start, scene.frame_end):
                holes += int((render(scene, frame)[0][..., 3] < 128).any())
                place = world_to_camera_view(scene, scene.camera, top)
                rooms.append(min(place.x, 1 - place.x, place.y, 1 - place.y))
    return f"| {folder.name} | {sum(room > 0 for room in rooms)} of {len(rooms)} | {min(rooms):.1%} | {holes} |"


def seen_from_camera(scene: bpy.types.Scene, points: np.ndarray) -> np.ndarray:
    """(n, 3): both tangents, and the depth."""
    to_camera = np.array(scene.camera.matrix_world.inverted())
    x, y, z = to_camera[:3, :3] @ points.T + to_camera[:3, 3:]
    return np.column_stack([x / -z, y / -z, -z])


def orbit(path: Path) -> str:
    """Parallax is how far the nearest and the farthest twentieth shift against each other."""
    scene, places = open_photo(path), (np.arange(PROBES) + 0.5) / PROBES
    points = np.array([point for across in places for down in places if (point := point_at(scene, across, down))])
    points, extreme = points[seen_from_camera(scene, points)[:, 2].argsort()], round(EXTREME * len(points))
    corner = scene.camera.data.view_frame(scene=scene)[0]
    bpy.ops.unflat.add_camera_move(preset="ORBIT", shape="PHOTO")
    settings, ends = scene.render, []
    size = np.array([settings.resolution_x, settings.resolution_y])
    settings.resolution_x, settings.resolution_y = (size * JUDGED_SIDE // size.max()).tolist()
    addon("video.sampling").economise(scene, has_gpu=False)
    for frame in (scene.frame_start, scene.frame_end):
        settings.filepath = str(Path("orbits", f"{path.stem} {frame}.png").resolve())
        render(scene, frame)
        ends.append(seen_from_camera(scene, points)[:, :2])
    shifts = (ends[1] - ends[0]) * abs(corner.z / corner.x) / 2
    parallax = np.linalg.norm(shifts[:extreme].mean(axis=0) - shifts[-extreme:].mean(axis=0))
    return f"| {path.name} | {parallax:.1%} |"


MEASURES = {
    "speed": (speed, f"| Photo | {PLAIN_SAMPLES} samples, s | Render Video's, s | dB to {FULL_SAMPLES} samples |"),
    "atmosphere": (atmosphere, "| Photo | Plain, s | With haze, times that | With dust too |"),
    "framing": (framing, "| Photo | End frames that hold its top | Least room | End frames with a hole |"),
    "orbits": (orbit, "| Photo | Parallax, of its width |"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("paths", type=Path, nargs="+")
    arguments = parser.parse_args()
    archive = build_addon.build(Path(PROFILE.name), with_backend=False)
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    measure, heading = MEASURES[arguments.measure]
    rows = [measure(path) for path in arguments.paths]
    print(heading, "|---" * (heading.count("|") - 1) + "|", *rows, sep="\n", flush=True)


if __name__ == "__main__":
    main()
    PROFILE.cleanup()
    os._exit(0)  # the bpy wheel can hang while Python shuts down
