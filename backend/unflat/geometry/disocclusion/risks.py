"""How much a move to each side would draw the eye to what is invented."""

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, greatest_channel, resize_area, size_of

from unflat.geometry.scene import COVERED_MOVE
from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.steps import is_step

BUSY = 40  # levels of 255: with this much contrast round it, a wrong guess is half as plain to see as it can be
NEIGHBOURHOOD = 3  # pixels


def risks_of(surface: Surface, background: np.ndarray, focal: float) -> tuple[float, ...]:
    """For a move to the left, down, to the right and up: the share of the picture that `COVERED_MOVE` uncovers.

    A place counts for less where the `background` is plain, and far from the middle.
    """
    own = surface.inverse_depth
    width, height = size_of(own)
    rgb = resize_area(background, (width, height))
    contrast = greatest_channel(cv2.subtract(dilate(rgb, NEIGHBOURHOOD), erode(rgb, NEIGHBOURHOOD))).astype(np.float32)
    centrality = np.sqrt(np.outer(np.hanning(height), np.hanning(width)))
    weight = contrast / (contrast + BUSY) * centrality * COVERED_MOVE * focal / height
    padded = np.pad(own, 1, mode="edge")
    neighbours = padded[1:-1, :-2], padded[2:, 1:-1], padded[1:-1, 2:], padded[:-2, 1:-1]
    steps = ((own - beside) * (is_step(own, beside, surface.jump) & (beside > 0)) for beside in neighbours)
    return tuple(float(np.vdot(step, weight)) for step in steps)
