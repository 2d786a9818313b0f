"""Gives an enlarged painting the grain that the picture has round its holes."""

from functools import cache

import cv2
import numpy as np

from unflat_models.imaging import erode, fit_size, resize_area, resize_nearest, size_of
from unflat_models.inpainting.blending import surface_blend
from unflat_models.inpainting.holes import Holes

STRENGTH_SIZE = 256  # the longer side of the map of its strength
LEVEL = 16  # steps of that map, and of the noise, to one level of 255
NOISE_SIDE = 509  # a prime, so that its repeats line up with nothing


def enlarged_with_grain(painted: np.ndarray, picture: np.ndarray, holes: Holes) -> np.ndarray:
    """`painted` and `holes` are of a smaller copy of the picture. Both pictures are uint8 RGB."""
    size = size_of(picture)
    enlarged = cv2.resize(painted, size, interpolation=cv2.INTER_CUBIC)
    trusted = cv2.copyTo(picture, resize_nearest(holes.known, size).view(np.uint8), enlarged.copy())
    grey = cv2.cvtColor(trusted, cv2.COLOR_RGB2GRAY)
    lost = cv2.convertScaleAbs(cv2.absdiff(grey, _without_finest(grey, size_of(painted))), alpha=LEVEL)
    cells = holes.resized(fit_size(size_of(painted), STRENGTH_SIZE))
    known = erode(cells.known, 1)  # beside a hole, the painting's edge would count as grain
    strength = np.where(known, resize_area(lost, size_of(known)), np.uint8(255))
    strength = erode(strength, 1)  # an edge is no grain
    strength = surface_blend(cv2.merge([strength] * 3), known, cells.depth)[..., 0]
    noise = _noise(round(size[0] / painted.shape[1], 1))
    noise = np.tile(noise, (-(-size[1] // NOISE_SIDE), -(-size[0] // NOISE_SIDE)))[: size[1], : size[0]]
    grain = cv2.multiply(noise, cv2.resize(cv2.convertScaleAbs(strength), size), scale=LEVEL**-2, dtype=cv2.CV_8S)
    return cv2.add(enlarged, cv2.merge([grain] * 3), dtype=cv2.CV_8U)


def _without_finest(grey: np.ndarray, smaller: tuple[int, int]) -> np.ndarray:
    return cv2.resize(resize_area(grey, smaller), size_of(grey), interpolation=cv2.INTER_CUBIC)


@cache
def _noise(enlargement: float) -> np.ndarray:
    """int8, with a mean size of LEVEL: what such an enlargement loses of a camera's noise."""
    white = np.random.default_rng(0).standard_normal((NOISE_SIDE, NOISE_SIDE), np.float32)
    noise = cv2.GaussianBlur(white, (0, 0), 0.25 * enlargement)
    noise = noise - cv2.GaussianBlur(noise, (0, 0), 0.6 * enlargement)
    return np.rint(LEVEL * noise / np.abs(noise).mean()).clip(-127, 127).astype(np.int8)
