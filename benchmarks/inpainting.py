"""Paints behind a blob and a pole in photographs that took no part in training, and prints a Markdown table.

python -m benchmarks.inpainting [--model FOLDER] [--keep FOLDER] PHOTO...

Only what a default move would uncover is scored: the 40 px behind one side of each. Grain is the strength of the finest
detail, as a share of the true one. Neither figure tells a real texture from a false one, so look at the kept pictures.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from unflat.photo import open_photo
from unflat_models.imaging import erode
from unflat_models.inpainting.holes import Holes
from unflat_models.painter import Painter
from unflat_models.store.stage_files import SHIPPED

SIZE = 896
SHIFT = 40


def occluder(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    rows, columns = np.indices(shape[:2])
    offsets = (columns - 0.6 * shape[1] + 1j * (rows - shape[0] / 2)) / min(shape[:2])
    radius = 0.25 + sum(0.1 / wave * np.sin(wave * np.angle(offsets) + rng.uniform(0, 7)) for wave in (2, 3, 5, 8))
    pole = np.abs(columns - 0.15 * shape[1] - rng.uniform(-0.1, 0.1) * rows) < rng.uniform(4, 12)
    return (np.abs(offsets) < radius) | pole


def scores(painted: np.ndarray, truth: np.ndarray, uncovered: np.ndarray) -> tuple[float, float]:
    grains = [np.abs(cv2.Laplacian(each, cv2.CV_32F))[erode(uncovered, 1)].mean() for each in (painted, truth)]
    return cv2.PSNR(painted[uncovered], truth[uncovered]), 100 * grains[0] / grains[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", nargs="+", type=Path)
    parser.add_argument("--model", type=Path, default=SHIPPED)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    painter = Painter(arguments.model)
    ways = {
        "Network": lambda picture, hole: painter.paint(picture, Holes.on_a_plane(hole), SIZE),
        "Blend": lambda picture, hole: painter.paint(picture, Holes.on_a_plane(hole), 0),
    }
    rows: dict[str, list[tuple[float, float]]] = {name: [] for name in ways}
    for number, path in enumerate(arguments.photos):
        truth = open_photo(path).rgb(SIZE)
        hole = occluder(truth.shape, np.random.default_rng(number))
        moved = np.roll(hole, SHIFT, axis=1)
        for name, paint in ways.items():
            painted = paint(truth * ~hole[..., None], hole)
            rows[name].append(scores(painted, truth, hole & ~moved))
            if arguments.keep:
                Image.fromarray(painted * ~moved[..., None]).save(arguments.keep / f"{path.stem} {name}.png")
    print("| Painted by | PSNR, dB | Grain, % |\n|---|---|---|")
    for name, found in rows.items():
        print("| {} | {:.1f} | {:.0f} |".format(name, *np.mean(found, axis=0)))


if __name__ == "__main__":
    main()
