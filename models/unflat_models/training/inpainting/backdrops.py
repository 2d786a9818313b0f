"""What is to be painted: crops of photographs, which count as one plane, and of renders, which have their depth."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from unflat_models.base import UnflatError
from unflat_models.imaging import damping_of, fit_size, resize_area, scale_size, size_of
from unflat_models.training.augment import augment
from unflat_models.training.inpainting.patterns import patterned
from unflat_models.training.matting.library import read_picture
from unflat_models.training.rng import Rng
from unflat_models.training.samples import ViewSampler
from unflat_models.training.views import read_view

PHOTO_FILES = "photos/*/*.[jJpP][pPnN][gG]"  # each folder in photos/ is drawn from equally often
VIEW_SHARE = 0.25
PATTERN_SHARE = 0.22  # of the rest
PLAIN_SHARE = 0.1  # of all textures become a wall or a sky, which shows the least tint
LONGEST_KEPT = 2400  # pixels
SEEN_SIDE = 1500  # the longer side at which a picture is seen, at most
MOST_ZOOM, ZOOM_RANGE = 2.2, 2.6  # the second is from the least zoom of one picture to its most
AS_SHOT_SHARE = 0.5  # of the photographs get no blur, noise or compression beside their own


class Backdrop(NamedTuple):
    rgb: np.ndarray  # uint8 (side, side, 3)
    depth: np.ndarray  # float32, damped log inverse depth with a mean of 0


class Backdrops:
    def __init__(self, folders: list[Path], sampler: ViewSampler) -> None:
        self.sampler = sampler
        sets: dict[Path, list[Path]] = {}
        for path in sorted(path for folder in folders for path in folder.rglob(PHOTO_FILES)):
            sets.setdefault(path.parent, []).append(path)
        self.photo_sets = list(sets.values())

    def draw(self, rng: Rng, side: int) -> Backdrop:
        if not self.photo_sets or rng.chance(VIEW_SHARE):
            return self._from_view(rng, side)
        rgb = self.texture(rng, side)
        if rng.chance(PATTERN_SHARE):
            rgb = patterned(rgb, self.texture(rng, side), rng)
        return Backdrop(rgb, plane(rng, side))

    def texture(self, rng: Rng, side: int) -> np.ndarray:
        if not self.photo_sets:
            return self._from_view(rng, side).rgb
        photo = _photo(rng.pick(rng.pick(self.photo_sets)))
        (rgb,) = _crops(rng, side, photo)
        if rng.chance(PLAIN_SHARE):
            colour = np.full_like(rgb, 255 * np.array(rng.colour(darkest=0.03)))
            rgb = cv2.addWeighted(cv2.blur(rgb, (side // 2,) * 2), share := rng.random() ** 2, colour, 1 - share, 0)
        return augment(rgb, rng, blur=rng.pick([0.5, 1, 4]), art_share=0.08) if not rng.chance(AS_SHOT_SHARE) else rgb

    def _from_view(self, rng: Rng, side: int) -> Backdrop:
        view = read_view(self.sampler.draw(rng))
        inverse_depth = np.divide(1, view.depth, out=np.zeros_like(view.depth), where=view.depth > 0)
        depth = np.log(inverse_depth + damping_of(inverse_depth, inverse_depth == 0) + 1e-6)
        rgb, depth = _crops(rng, side, view.rgb, depth)
        return Backdrop(augment(rgb, rng, blur=rng.pick([0.6, 1, 3]), art_share=0.08), depth - depth.mean())


def plane(rng: Rng, side: int) -> np.ndarray:
    """float32 (side, side): mostly facing the camera, and else at a slant."""
    places = np.linspace(-0.5, 0.5, side, dtype=np.float32)
    across, down = (rng.normal(0, 0.15, 2) * rng.chance(0.5)).tolist()
    return across * places + down * places[:, None]


@cache
def _photo(path: Path) -> np.ndarray:
    rgb = np.asarray(read_picture(path, "RGB", LONGEST_KEPT))
    if min(size_of(rgb)) < 32:
        raise UnflatError(f"{path} is too small to train on.")
    return resize_area(rgb, fit_size(size_of(rgb), LONGEST_KEPT))


def _crops(rng: Rng, side: int, rgb: np.ndarray, *depths: np.ndarray) -> list[np.ndarray]:
    """The same square of each, at a size at which users' photos are painted."""
    width, height = size_of(rgb)
    most = min(SEEN_SIDE / max(width, height), MOST_ZOOM)
    zoom = max(rng.log_uniform(most / ZOOM_RANGE, most), side / min(width, height))
    (taken, _), flip = scale_size((side, side), 1 / zoom), rng.pick([1, -1])
    left, top = rng.randint(0, width - taken), rng.randint(0, height - taken)
    square = np.s_[top : top + taken, left : left + taken]
    smooth = cv2.INTER_AREA if zoom < 1 else rng.pick([cv2.INTER_CUBIC, cv2.INTER_LANCZOS4])
    methods = [smooth] + [cv2.INTER_NEAREST_EXACT] * len(depths)
    return [
        cv2.resize(each[square][:, ::flip], (side, side), interpolation=method)
        for each, method in zip((rgb, *depths), methods, strict=True)
    ]
