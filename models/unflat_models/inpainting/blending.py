"""A smooth fill of a picture's holes, in which each surface keeps its own colours."""

import cv2
import numpy as np

from unflat_models.imaging import resize_area, resize_linear, resize_nearest, size_of

CELL = 4  # pixels
DEPTH_BIN = 0.1  # in damped log inverse depth
STEP = 2 * DEPTH_BIN
BROAD, CLOSE = 0.25, 0.06  # the weight of each level of a pyramid, against the one below
LEAST_SAY = 28  # of a pixel in the colour of another depth, as a power of e; denormal numbers would be slow
FARTHER_TAIL = 2.5  # a farther one's falls only by this power, as a hole may have a depth that nothing near it has
SEAM_FADE = 3e-6  # the weight at which the seam's correction has halved, some 16 px into a hole


def surface_blend(picture: np.ndarray, known: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """float32 (h, w, 3): the known pixels, running smoothly into the rest of their own surfaces.

    Broad colours come from a push-pull fill in each slice of a bilateral grid, and a second one closes the seam.
    `depth` is that of each pixel's surface, also in the holes.
    """
    weighted = cv2.copyTo(cv2.merge([picture.astype(np.float32), np.ones_like(depth)]), known.view(np.uint8))
    cells = (-(-known.shape[1] // CELL), -(-known.shape[0] // CELL))
    sums, wanted = resize_area(weighted, cells), resize_nearest(depth, cells)
    shown = resize_area(depth * known, cells) / np.maximum(sums[..., 3], 1e-6)
    if known.any():  # a floor may go on nearer than any of it is shown
        wanted = wanted.clip(shown[sums[..., 3] > 0].min(), shown[sums[..., 3] > 0].max())
    total = np.zeros_like(sums)
    for level in np.arange(wanted.min(), wanted.max() + DEPTH_BIN, DEPTH_BIN, dtype=np.float32):
        slab = _spread(_kinship(shown - level, has_tail=True) * sums, BROAD)
        total += _kinship(2 * (wanted - level), has_tail=False) * slab
    broad = resize_linear(_means(total, 1e-36), size_of(known))
    is_step = cv2.morphologyEx(wanted, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > STEP
    is_seam = known & ~resize_nearest(is_step, size_of(known))  # by a step, the broad colours are of both its sides
    seam = cv2.subtract(weighted, cv2.merge([broad, np.zeros_like(depth)]), mask=is_seam.view(np.uint8))
    return cv2.copyTo(picture.astype(np.float32), known.view(np.uint8), broad + _means(_spread(seam, CLOSE), SEAM_FADE))


def _kinship(nearer: np.ndarray, has_tail: bool) -> np.ndarray:
    apart = np.square(nearer / np.float32(DEPTH_BIN))
    if has_tail:
        apart = np.where(nearer < 0, np.minimum(apart, FARTHER_TAIL * np.log1p(apart)), apart)
    return cv2.merge([np.exp(-np.minimum(apart, LEAST_SAY))] * 4)


def _spread(sums: np.ndarray, coarser_weight: float) -> np.ndarray:
    width, height = size_of(sums)
    if width * height == 1:
        return sums
    coarser = _spread(cv2.pyrDown(sums), coarser_weight)
    return cv2.scaleAdd(cv2.pyrUp(coarser, dstsize=(width, height)), coarser_weight, sums)


def _means(sums: np.ndarray, weight_of_zero: float) -> np.ndarray:
    *colours, weight = cv2.split(sums)
    return cv2.divide(cv2.merge(colours), cv2.merge([weight + np.float32(weight_of_zero)] * 3))
