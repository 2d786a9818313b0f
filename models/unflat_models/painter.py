"""Paints a picture's holes from coarse to fine, with the Fill's network or with a plain blend."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from unflat_models import loaded
from unflat_models.imaging import fit_size, resize_area, resize_nearest, scale_size, size_of
from unflat_models.inpainting.blending import surface_blend
from unflat_models.inpainting.grain import enlarged_with_grain
from unflat_models.inpainting.holes import Holes
from unflat_models.store.catalogue import AUTO
from unflat_models.store.stage_files import SHIPPED

OWN_REACH = 48  # pixels into a hole that the network paints by itself; farther in, it follows a smaller copy
COARSER = 3


@dataclass(frozen=True)
class Painter:
    folder: Path = SHIPPED  # it may hold a network from `unflat train`
    device: str = AUTO

    def paint(self, picture: np.ndarray, holes: Holes, longest: int) -> np.ndarray:
        """A copy of the uint8 RGB picture, painted at a size of at most `longest`. With 0, no network runs."""
        if not holes.wanted.any() or not holes.known.any():
            return picture.copy()
        size = fit_size(size_of(picture), longest or max(holes.wanted.shape))
        small, small_holes = resize_area(picture, size), holes.without_nearer_things().resized(size)
        if not small_holes.known.any():  # what is known is all specks
            return self.paint(picture, holes, 0) if longest else picture.copy()
        painted = self._coarse_to_fine(small, small_holes) if longest else _blended(small, small_holes)
        if size != size_of(picture):
            painted = enlarged_with_grain(painted, picture, small_holes)
        return cv2.copyTo(picture, resize_nearest(~holes.wanted, size_of(picture)).view(np.uint8), painted)

    def _coarse_to_fine(self, picture: np.ndarray, holes: Holes) -> np.ndarray:
        is_coarse = holes.reach() > OWN_REACH
        smaller = holes.resized(scale_size(size_of(picture), 1 / COARSER))
        if (is_coarse & holes.wanted).any() and smaller.known.any():
            guess = self._coarse_to_fine(resize_area(picture, size_of(smaller.known)), smaller)
            guess = cv2.resize(guess, size_of(picture), interpolation=cv2.INTER_CUBIC)
            picture = cv2.copyTo(guess, is_coarse.view(np.uint8), picture.copy())
            is_coarse &= holes.wanted
        else:
            is_coarse[:] = False
        return loaded.on_device(self.device, lambda on: loaded.inpainting(self.folder, on)(picture, holes, is_coarse))


BUILTIN_PAINTER = Painter()


def _blended(picture: np.ndarray, holes: Holes) -> np.ndarray:
    return cv2.convertScaleAbs(surface_blend(picture, holes.known, holes.depth).clip(min=0))
