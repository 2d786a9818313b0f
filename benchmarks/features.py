"""Times each feature through the add-on and through Python, and prints a Markdown table.

python -m benchmarks.features [--megapixels 0.3 12]

Each time is that of a second run, with the networks loaded. A freeze is the longest stretch in which the add-on does
not hand control back to Blender. The command line and HTTP add only their start and their transfer, which
`python -m benchmarks` times.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import unflat
from PIL import Image
from PIL.ExifTags import Base as Tag

from benchmarks.inputs import write_photo
from benchmarks.timing import UNFLAT

FOLDER = Path(tempfile.mkdtemp(prefix="unflat-features-"))
os.environ.update(BLENDER_USER_RESOURCES=str(FOLDER), UNFLAT_EXECUTABLE=UNFLAT)

import bpy  # noqa: E402

import build_addon  # noqa: E402

ADDON = "bl_ext.user_default.unflat"
SUBJECT = (0.45, 0.5)
TURNED_RIGHT = 6  # an EXIF orientation
MANY = 4

Feature = tuple[str, Callable[[], object]]


def with_freeze(work: Callable[[], object]) -> tuple[float, float]:
    """Its seconds, and the longest of them between two of the pauses that a waiting job makes."""
    marks, sleep = [time.perf_counter()], time.sleep

    def pause(seconds: float) -> None:
        marks.append(time.perf_counter())
        sleep(seconds)
        marks.append(time.perf_counter())

    time.sleep = pause  # type: ignore[assignment]
    try:
        work()
    finally:
        time.sleep = sleep
    marks.append(time.perf_counter())
    return marks[-1] - marks[0], max(end - start for start, end in zip(marks[::2], marks[1::2], strict=True))


def turned_copy(photo: Path) -> Path:
    tags = Image.Exif()
    tags[Tag.Orientation] = TURNED_RIGHT
    with Image.open(photo) as upright:
        upright.transpose(Image.Transpose.ROTATE_90).save(photo.with_stem("turned"), quality=90, exif=tags)
    return photo.with_stem("turned")


def in_python(photo: Path) -> Iterator[Feature]:
    common: dict[str, Any] = {"model": "builtin", "overwrite": True}
    mesh, depth = partial(unflat.mesh, output=FOLDER / "out.glb", **common), FOLDER / "depth.exr"
    yield "Mesh, `draft`", partial(mesh, photo, quality="draft")
    yield "Mesh, `draft`, a turned photo", partial(mesh, turned_copy(photo), quality="draft")
    yield "Mesh", partial(mesh, photo)
    yield "Mesh, `best`", partial(mesh, photo, quality="best")
    yield "Points", partial(unflat.points, photo, FOLDER / "out.ply", **common)
    yield "Web page", partial(mesh, photo, output=FOLDER / "out.html")
    yield "Splats", partial(unflat.splats, photo, FOLDER / "splats.ply", **common)
    yield "Depth map", partial(unflat.depth, photo, depth, **common)
    yield "Mesh from a depth map", partial(mesh, photo, depth=depth)
    yield "Mesh with a picked object", partial(mesh, photo, subject=SUBJECT)


def grade(material: bpy.types.Material) -> None:
    tree = material.node_tree
    colour = next(node for node in tree.nodes if node.type == "TEX_IMAGE").outputs["Color"]
    gamma = tree.nodes.new("ShaderNodeGamma")
    gamma.inputs["Gamma"].default_value = 1.2
    for link in list(colour.links):
        tree.links.new(gamma.outputs[0], link.to_socket)
    tree.links.new(colour, gamma.inputs["Color"])


def in_blender(photo: Path) -> Iterator[Feature]:
    operators = bpy.ops.unflat
    bpy.ops.wm.read_homefile(use_empty=True)
    many = {"directory": str(photo.parent), "files": [{"name": photo.name}] * MANY}
    yield f"Import of {MANY} photos, `draft`", partial(operators.import_photo, quality="DRAFT", **many)
    yield "Slideshow", operators.add_slideshow
    bpy.ops.wm.read_homefile(use_empty=True)
    yield "Import", partial(operators.import_photo, filepath=str(photo))
    yield "Rebuild", operators.rebuild
    yield "Camera move", partial(operators.add_camera_move, preset="ORBIT")
    for suffix in ("glb", "fbx", "usdz", "obj", "ply", "stl", "html"):
        yield f"Export, {suffix.upper()}", partial(operators.export, filepath=str(FOLDER / f"export.{suffix}"))
    yield "Export, Splats", partial(operators.export, filepath=str(FOLDER / "splats.ply"), file_format="SPLATS")
    for material in [each for each in bpy.data.materials if "Surface" in each.name]:
        grade(material)
    yield "Export, GLB with a grade", partial(operators.export, filepath=str(FOLDER / "graded.glb"))
    yield "Match Light", operators.match_light
    yield "Pick Object", partial(operators.split_subject, point=SUBJECT)
    yield "Export Layers", partial(operators.export_layers, directory=str(FOLDER))
    yield "Relief", operators.add_relief


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megapixels", type=float, nargs="+", default=(0.3, 12))
    parser.add_argument("--only", default="", help="a part of the features' names; an import always runs")
    arguments = parser.parse_args()
    archive = build_addon.build(FOLDER, with_backend=False)
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    bpy.context.preferences.addons[ADDON].preferences.model = "builtin"
    sys.modules[f"{ADDON}.export.operators"].UNFLAT_OT_export.in_background = lambda self: True  # as in a window
    rows = ["| Megapixels | Interface | Feature | Seconds | Longest freeze |", "|---|---|---|---|---|"]
    for size in arguments.megapixels:
        write_photo(photo := FOLDER / "photo.jpg", size)
        for interface, features in (("Python", in_python), ("add-on", in_blender)):
            for name, work in features(photo):
                if arguments.only in name or name == "Import":
                    work()
                    seconds, freeze = with_freeze(work)
                    shown = f"{freeze:.2f}" if interface == "add-on" else ""
                    rows.append(f"| {size:g} | {interface} | {name} | {seconds:.2f} | {shown} |")
    print(*rows, sep="\n", flush=True)
    sys.modules[f"{ADDON}.connection"].shutdown()


if __name__ == "__main__":
    try:
        main()
    finally:
        shutil.rmtree(FOLDER, ignore_errors=True)
    os._exit(0)  # the bpy wheel can hang while Python shuts down
