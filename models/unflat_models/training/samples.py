"""Drawing views from data sets, and cutting them to what a network takes."""

import math
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from unflat_models.imaging import Size, resize_nearest
from unflat_models.networks.whole_picture import token_grid
from unflat_models.training.rng import Rng
from unflat_models.training.views import View, find_data_sets, read_view

Batch = dict[str, Tensor]

WORST_MISMATCH = 1.3  # between the aspects, or the sizes, of the views in a batch
TRIES = 30  # for each view of a batch, before any will do
SHAPE_STEP = 1.2  # between the aspects, and the token counts, of batches: a GPU plans anew for each shape


class ViewSampler:
    """Each data set is as likely as any other, whatever its size; or, `by_view`, each view is."""

    def __init__(self, folders: list[Path], by_view: bool = False) -> None:
        self._folders, self._by_view = folders, by_view

    @cached_property
    def sets(self) -> list[list[Path]]:
        """Found when first needed, since the solids' network learns from no frames."""
        sets = list(find_data_sets(self._folders).values())
        return [list(chain(*sets))] if self._by_view else sets

    def draw(self, rng: Rng) -> Path:
        return rng.pick(rng.pick(self.sets))

    def draw_alike(self, rng: Rng, count: int) -> list[View]:
        """Views of about the first one's aspect and size."""
        folders = [self.draw(rng)]
        while len(folders) < count:
            for _ in range(TRIES):
                folder = self.draw(rng)
                if np.abs(_log_shape(folder) - _log_shape(folders[0])).max() < math.log(WORST_MISMATCH):
                    break
            folders.append(folder)
        return [read_view(folder) for folder in folders]


@cache
def _log_shape(folder: Path) -> np.ndarray:
    """Aspect and size, from the picture's header."""
    try:
        with Image.open(next(folder.glob("image.*"))) as picture:
            return np.log([picture.width / picture.height, math.sqrt(picture.width * picture.height)])
    except (OSError, StopIteration):  # read_view names the fault
        return np.zeros(2)


def rounded_grid(aspect: float, tokens: float) -> tuple[int, int]:
    """Rows and columns, from a short list of shapes."""
    aspect, tokens = (SHAPE_STEP ** round(math.log(value, SHAPE_STEP)) for value in (aspect, max(tokens, 16)))
    return token_grid(aspect, round(tokens))


def random_crop(view: View, aspect: float, rng: Rng) -> View:
    """Perhaps flipped, and near the middle, where the principal point is: as if through a slightly longer lens."""
    height, width = view.depth.shape
    high = min(height, width / aspect) * min(1, rng.uniform(0.75, 1.2))
    size = max(int(high * aspect), 1), max(int(high), 1)
    left, top = (int(spare * rng.uniform(0.35, 0.65)) for spare in (width - size[0], height - size[1]))
    return crop(flip(view) if rng.chance(0.5) else view, left, top, *size)


def flip(view: View) -> View:
    up = None if view.up is None else view.up * np.array([-1, 1, 1], np.float32)
    return replace(view, rgb=cv2.flip(view.rgb, 1), depth=cv2.flip(view.depth, 1), up=up)


def crop(view: View, left: int, top: int, width: int, height: int) -> View:
    window = np.s_[top : top + height, left : left + width]
    return replace(view, rgb=np.ascontiguousarray(view.rgb[window]), depth=np.ascontiguousarray(view.depth[window]))


def true_maps(depth: np.ndarray, size: Size) -> dict[str, np.ndarray]:
    """`log_inverse_depth`, `solid` where it holds, and `sky`."""
    sky = np.isinf(depth)
    solid = (depth > 0) & ~sky
    log_inverse_depth = -np.log(np.where(solid, depth, np.float32(1)))
    # Picking alone would roughen slopes, and blending alone would invent depths between surfaces.
    nearest, linear = resize_nearest(log_inverse_depth, size), cv2.resize(log_inverse_depth, size)
    return {
        "log_inverse_depth": np.where(cv2.absdiff(linear, nearest) < 0.02, linear, nearest),
        "solid": resize_nearest(solid, size),
        "sky": resize_nearest(sky, size),
    }


def disparity_of(batch: Batch) -> Tensor:
    """True disparity in 0..1, with 0 for sky."""
    disparity = batch["log_inverse_depth"].exp() * batch["solid"]
    return disparity / disparity.amax(dim=(1, 2, 3), keepdim=True).clamp(min=1e-9)


def collate(samples: list[dict[str, np.ndarray]]) -> Batch:
    """Stacked in their own small types, which travel faster to a GPU."""
    return {name: torch.from_numpy(np.stack([sample[name] for sample in samples])) for name in samples[0]}


def unpack(batch: Batch) -> Batch:
    """In float32: pictures (B, 3, h, w) in 0..1, and maps (B, 1, h, w), with `known` for solid or sky."""
    batch = {name: (values[:, None] if values.dim() == 3 else values).float() for name, values in batch.items()}
    return batch | {"rgb": batch["rgb"].permute(0, 3, 1, 2) / 255, "known": batch["solid"] + batch["sky"]}
