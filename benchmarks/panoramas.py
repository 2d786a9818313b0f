"""Holds panoramas against photos: the depth of rendered spheres, or the time and memory that one sphere takes.

unflat render FOLDER --first 200000 --scenes 20 --sphere-width 1024
python -m benchmarks.panoramas FOLDER
python -m benchmarks.panoramas SPHERE.jpg
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import unflat
from unflat_models import estimator
from unflat_models.checks.metrics import measure
from unflat_models.imaging import resize_nearest, size_of
from unflat_models.panorama import stages
from unflat_models.projection import Panorama
from unflat_models.training.views import SPHERE_META, read_view

from benchmarks.inputs import GRAIN, write_photo

INDOORS = ("homes", "workplaces", "halls")
SPHERE_SIZE = (8000, 4000)
PHOTO_MEGAPIXELS = 12


def sphere_figures(folder: Path, model: str) -> tuple[float, float, float]:
    """AbsRel with every direction counted alike; and the mean step in log depth across the join, and beside it."""
    view = read_view(folder, SPHERE_META)
    estimate = stages.estimate(np.array(view.rgb), Panorama(), model=model)
    height = len(view.depth)
    rows = (Panorama().v_of(np.arcsin(1 - (2 * np.arange(height) + 1) / height)) * height).astype(int)
    metres = resize_nearest(estimate.metres(), size_of(view.depth))
    round_join = np.roll(estimate.metres(), 2, axis=1)[:, :4]
    steps = np.abs(np.diff(np.log(round_join[np.isfinite(round_join).all(axis=1)]), axis=1)).mean(axis=0)
    return measure(metres[rows], view.depth[rows], view.focal)["absrel"], steps[1], steps[::2].mean()


def view_error(folder: Path, model: str) -> float:
    view = read_view(folder)
    estimate = estimator.estimate(np.array(view.rgb), model=model).through_lens(view.fov_x_degrees)
    return measure(estimate.metres(), view.depth, view.focal)["absrel"]


def accuracy(folder: Path, model: str) -> None:
    rows: dict[str, list[tuple[float, ...]]] = {"Indoors": [], "Outdoors": []}
    for sphere in sorted((folder / "spheres").iterdir()):
        if views := sorted(folder.glob(f"*/{sphere.name}_*")):
            ordinary = float(np.mean([view_error(view, model) for view in views]))
            rows["Indoors" if views[0].parent.name in INDOORS else "Outdoors"].append(
                (ordinary, *sphere_figures(sphere, model))
            )
    print(
        "| Scenes | AbsRel of views, % | Of spheres, % | Ratio | Step at the join, % | Beside it, % |\n"
        + "|---" * 6
        + "|"
    )
    for name, figures in (rows | {"All": rows["Indoors"] + rows["Outdoors"]}).items():
        ordinary, whole, join, beside = np.mean(figures, axis=0)
        print(f"| {name}, {len(figures)} | {ordinary:.1f} | {whole:.1f} | {whole / ordinary:.2f} |", end="")
        print(f" {100 * join:.2f} | {100 * beside:.2f} |")


def cost(sphere: Path, model: str) -> None:
    """Processor seconds from a file to a GLB, warm, and the most memory that this process has held."""
    with tempfile.TemporaryDirectory() as scratch:
        photo, large = Path(scratch, "photo.jpg"), Path(scratch, "sphere.jpg")
        write_photo(photo, PHOTO_MEGAPIXELS)
        picture = cv2.resize(np.asarray(cv2.imread(str(sphere))), SPHERE_SIZE, interpolation=cv2.INTER_CUBIC)
        grain = np.random.default_rng(0).integers(0, 2 * GRAIN + 1, picture.shape[:2], np.uint8)
        cv2.imwrite(str(large), cv2.add(picture, cv2.merge([grain] * 3)))
        del picture, grain
        seconds = []
        for path, projection in ((photo, "auto"), (photo, "auto"), (large, "equirectangular")):
            start = time.process_time()
            unflat.mesh(path, Path(scratch, "out.glb"), overwrite=True, model=model, projection=projection)
            seconds.append(time.process_time() - start)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    _, usual, whole = seconds
    print(f"Photo {usual:.1f} s, sphere {whole:.1f} s: {whole / usual:.1f} times, in {gigabytes:.1f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="a folder of rendered scenes; or one sphere's picture, to time it")
    parser.add_argument("--model", default="builtin")
    arguments = parser.parse_args()
    (accuracy if arguments.source.is_dir() else cost)(arguments.source, arguments.model)
