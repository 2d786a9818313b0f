"""Measures picking against true masks, and prints a Markdown table.

python -m benchmarks.objects [--quality draft] FOLDER...    each holds an image.jpg and one object's mask, alpha.png

The first click is the point deepest inside the object, and each later one the point deepest inside what is still wrong.
Holes are filled in both masks before they are compared, since true masks seldom have the gaps in a wheel.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from unflat import pipeline
from unflat.objects.picks import Pick, PickSettings
from unflat.options import Options
from unflat.photo import open_photo
from unflat.pipeline.analysing import analyse
from unflat.pipeline.layouts import Inputs, lay_out
from unflat_models.base import Quality, silent
from unflat_models.imaging import resize_nearest, size_of

CLICKS = 3
GOOD = 0.8  # intersection over union


def next_click(found: np.ndarray, truth: np.ndarray) -> tuple[float, float, bool]:
    errors = np.stack([np.pad(truth & ~found, 1), np.pad(found & ~truth, 1)]).view(np.uint8)
    depths = np.stack([cv2.distanceTransform(error, cv2.DIST_L2, 5)[1:-1, 1:-1] for error in errors])
    is_surplus, row, column = np.unravel_index(depths.argmax(), depths.shape)
    return (column + 0.5) / truth.shape[1], (row + 0.5) / truth.shape[0], not is_surplus


def filled(mask: np.ndarray) -> np.ndarray:
    outlines, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), outlines, -1, 1, cv2.FILLED) > 0


def measure(folder: Path, options: Options) -> list[tuple[float, float]]:
    """For each click: the overlap of the mask that is shown, and the processor's seconds."""
    truth = cv2.imread(str(folder / "alpha.png"), cv2.IMREAD_GRAYSCALE) > 127
    first = Inputs(open_photo(folder / "image.jpg"), options)
    analysis, clicks, found, rows = analyse(lay_out(first, silent), first, silent), (), np.zeros_like(truth), []
    for _ in range(CLICKS):
        clicks += (next_click(found, truth),)
        inputs = replace(first, stored=analysis, picks=[Pick(PickSettings(1, clicks=clicks))])
        start = time.process_time()
        found = resize_nearest(pipeline.rough_mask(inputs, silent), size_of(truth))
        seconds = time.process_time() - start
        shown = filled(found)
        rows.append(((shown & filled(truth)).sum() / (shown | filled(truth)).sum(), seconds))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--quality", type=Quality, default=Quality.STANDARD)
    arguments = parser.parse_args()
    options = Options(model="builtin", quality=arguments.quality)
    results = np.array([measure(folder, options) for folder in arguments.folders])
    print("| Clicks | Mean IoU | Objects over 80 | Processor time, median |\n|---|---|---|---|")
    for count, (overlaps, seconds) in enumerate(results.transpose(1, 2, 0), 1):
        print(
            f"| {count} | {100 * overlaps.mean():.1f} | {(overlaps > GOOD).mean():.0%} | {np.median(seconds):.2f} s |"
        )


if __name__ == "__main__":
    main()
