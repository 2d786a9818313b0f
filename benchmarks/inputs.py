"""Writes the photos and the random-weight models: python -m benchmarks.inputs FOLDER MEGAPIXELS..."""

import math
import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image, ImageOps
from unflat_models.checks.random_models import authors_depth_anything, moge_config, random_moge
from unflat_models.store import hub

from benchmarks.timing import ROOT

ASPECT = 4 / 3
JPEG_QUALITY = 90
GRAIN = 3  # levels; an enlarged picture alone would pack and decode more easily than a camera's


def write_photo(path: Path, megapixels: float) -> None:
    height = round(math.sqrt(megapixels * 1e6 / ASPECT))
    with Image.open(min((ROOT / "samples").glob("*.jpg"))) as sample:
        rgb = np.asarray(ImageOps.fit(sample, (round(height * ASPECT), height)))
    grain = np.random.default_rng(0).integers(0, 2 * GRAIN + 1, rgb.shape[:2], np.uint8)
    Image.fromarray(cv2.add(rgb, cv2.merge([grain] * 3))).save(path, quality=JPEG_QUALITY)


def write_models(folder: Path) -> None:
    config = moge_config("s")
    (folder / "moge-2-s").mkdir()
    torch.save({"model_config": config, "model": random_moge(config).state_dict()}, folder / "moge-2-s/model.pt")
    model = authors_depth_anything()
    model.save_pretrained(folder / "depth-anything-v2-s")


if __name__ == "__main__":
    for backbone in hub.BACKBONES:
        backbone.fetch()  # so that no timing holds a download
    write_models(Path(sys.argv[1]))
    for size in sys.argv[2:]:
        write_photo(Path(sys.argv[1], f"{size}.jpg"), float(size))
