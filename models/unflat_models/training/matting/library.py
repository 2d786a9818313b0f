"""The cut-outs and the backdrops that the matting network's pictures are made of, held on the device."""

import random
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from unflat_models.base import UnflatError
from unflat_models.imaging import dilate, erode, nearest_fill, resize_linear, scale_size, size_of
from unflat_models.training.matting.drawing import SIDE, draw_cutout
from unflat_models.training.rng import Rng
from unflat_models.training.samples import ViewSampler
from unflat_models.training.views import read_view

CUTOUT_FILES, BACKDROP_FILES = "cutout.png", "backdrops/[!.]*"
RENDERED_SHARE, VIEW_SHARE = 0.35, 0.2  # of the cut-outs; the rest are drawn
BACKDROP_FILE_SHARE = 0.4  # of the backdrops; the rest are views
BACKDROP_SIDES = (640, 1600)  # a file's short side, before a window is cut from it
PLACES = 64  # on each cut-out's outline, for crops to be centred on
PARTING_STEP = 0.15  # in log depth
FEWEST, MOST, STEPS_A_CUTOUT = 4, 1000, 5  # a short run need not wait for a large library
THREADS = 4


class Library(nn.Module):
    cutouts: Tensor  # uint8 (n, 4, SIDE, SIDE), premultiplied
    is_drawn: Tensor  # bool (n,): grey, and to be tinted
    places: Tensor  # (n, PLACES, 2): x and y in -1..1
    backdrops: Tensor  # uint8 (n, 3, SIDE, SIDE)

    def __init__(self, folders: list[Path], sampler: ViewSampler, steps: int) -> None:
        super().__init__()
        cutouts, is_drawn = made_cutouts(folders, sampler, steps)
        backdrops = _made([partial(_backdrop, sampler, _files(folders, BACKDROP_FILES))] * len(cutouts))
        for name, values in {
            "cutouts": np.moveaxis(cutouts, 3, 1),
            "is_drawn": is_drawn,
            "places": np.stack([2 * outline_places(each[..., 3], Rng(0), PLACES) / SIDE - 1 for each in cutouts]),
            "backdrops": np.moveaxis(backdrops, 3, 1),
        }.items():
            self.register_buffer(name, torch.from_numpy(values), persistent=False)


def made_cutouts(folders: list[Path], sampler: ViewSampler, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """uint8 (n, SIDE, SIDE, 4), premultiplied, for a run of this length; and which of them are drawn."""
    count, rendered = min(FEWEST + steps // STEPS_A_CUTOUT, MOST), _files(folders, CUTOUT_FILES)
    makers: list[Callable[[Rng], np.ndarray]] = [partial(_cut_from_view, sampler)] * round(VIEW_SHARE * count)
    random.Random(0).shuffle(rendered)  # a small library still gets every kind
    makers += [partial(_read_cutout, each) for each in islice(cycle(rendered), round(RENDERED_SHARE * count))]
    makers += [draw_cutout] * (count - len(makers))
    return _made(makers), np.array([maker is draw_cutout for maker in makers])


def _files(folders: list[Path], pattern: str) -> list[Path]:
    return sorted(path for folder in folders for path in folder.rglob(pattern))


def _made(makers: Sequence[Callable[[Rng], np.ndarray]]) -> np.ndarray:
    with ThreadPoolExecutor(THREADS) as pool:
        return np.stack(list(pool.map(lambda number: makers[number](Rng(len(makers), number)), range(len(makers)))))


def outline_places(coverage: np.ndarray, rng: Rng, count: int) -> np.ndarray:
    """float32 (count, 2): x and y of pixels at which the coverage passes one half; the middle if there is none."""
    is_near = coverage[::4, ::4] > 127
    places = 4 * np.argwhere(is_near & ~erode(is_near, 1))[:, ::-1]
    return rng.choice(places if len(places) else [np.array(size_of(coverage)) // 2], count).astype(np.float32)


def _window(picture: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """SIDE pixels square, as nearly about this x and y as fits. A smaller picture is enlarged first."""
    zoom = max(SIDE / min(size_of(picture)), 1)
    if zoom > 1:
        picture = cv2.resize(picture, scale_size(size_of(picture), zoom))
    left, top = np.clip(zoom * centre - SIDE / 2, 0, np.array(size_of(picture)) - SIDE).astype(int)
    return picture[top : top + SIDE, left : left + SIDE]


def read_picture(path: Path, mode: str, least_side: int = SIDE) -> Image.Image:
    try:
        image = Image.open(path)
        image.draft(mode, (least_side, least_side))
        return image.convert(mode)
    except OSError as error:
        raise UnflatError(f"{path} cannot be read as a picture: {error}") from None


def _read_cutout(path: Path, rng: Rng) -> np.ndarray:
    cutout = np.asarray(read_picture(path, "RGBA").convert("RGBa"))
    return _window(cutout, outline_places(cutout[..., 3], rng, 1)[0])


def _cut_from_view(sampler: ViewSampler, rng: Rng) -> np.ndarray:
    """All that is nearer than the middle of one of a view's steps in depth."""
    view = read_view(sampler.draw(rng))
    log_depth = np.log(view.depth.clip(1e-3, 1e4))
    nearest, farthest = erode(log_depth, 1), dilate(log_depth, 1)
    partings = (nearest + farthest)[farthest - nearest > PARTING_STEP] / 2
    is_near = log_depth < (rng.choice(partings) if partings.size else np.median(log_depth))
    # The rim's colours hold some of the old background. Thin things are all rim, and keep theirs.
    core = erode(is_near, 1)
    colours = nearest_fill(view.rgb, core | (is_near & ~dilate(core, 1)))
    centre = outline_places(255 * is_near, rng, 1)[0]
    smooth = _window(cv2.GaussianBlur(is_near.astype(np.float32), (0, 0), 0.8), centre)  # takes out the stairs
    coverage = (3 * smooth - 1).clip(0, 1)[..., None]
    return np.rint(np.dstack([_window(colours, centre), np.full_like(smooth, 255)]) * coverage).astype(np.uint8)


def _backdrop(sampler: ViewSampler, files: list[Path], rng: Rng) -> np.ndarray:
    if files and rng.chance(BACKDROP_FILE_SHARE):
        side = rng.randint(*BACKDROP_SIDES)
        rgb = np.asarray(read_picture(rng.pick(files), "RGB", side))
        rgb = resize_linear(rgb, scale_size(size_of(rgb), min(side / min(size_of(rgb)), 1)))
    else:
        rgb = read_view(sampler.draw(rng)).rgb
    return _window(rgb, rng.random(2) * size_of(rgb))
