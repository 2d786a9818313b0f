"""Finds the outlines of a depth map, and the near and the far side of each. No network runs.

Stored coverage means something only beside the sides that it was made for. Raise VERSION when they change.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from unflat_models.imaging import DIRECTIONS, damping_of, dilate, erode, hysteresis
from unflat_models.matting.rim import Rim

VERSION = 2
SKY_STEP = 0.25  # from the farthest possible land to the sky
WEAK_STEP, STRONG_STEP = 0.03, 0.06  # in damped log inverse depth; an outline begins strong and may go on weak
FEWEST_STRONG = 4  # pixels of an outline
LEAST_STEEPNESS = 0.2  # the share of its step that an outline takes within three pixels
LEAST_SHARE_OF_NEIGHBOUR, NEIGHBOURHOOD_RAMPS = 0.35, 5
RAMP = 0.004  # of the long side: how far an estimate's step may spread to either side
STRAND_REACH = 0.05  # of the long side: how far strands are looked for
FULL_REACH_STEP = 0.25  # a smaller step has a narrower rim, or slopes would drown it
LEAST_REACH_SHARE = 0.3
ON_ITS_SIDE = 0.9  # the share of the step from which a pixel's own depth is trusted
DETOUR_COST = 0.002  # a pixel; of two samples that are as near, the closer one stands for the side


@dataclass(frozen=True)
class Sides:
    """Maps of the depth's size. Off the rim, `rough` and `steepness` are 0."""

    rim: np.ndarray  # bool
    near_at: np.ndarray  # int32, as in Rim
    far_at: np.ndarray
    rough: np.ndarray  # float32: the depth, unthresholded, from -1 on the far side to 1 on the near side
    steepness: np.ndarray  # float32: the share of the step that the depth takes across this pixel
    before_sky: np.ndarray  # bool: the far side is sky

    def with_coverage(self, coverage: np.ndarray) -> Rim:
        return Rim(coverage, self.rim, self.near_at, self.far_at)


def sides_of_depth(inverse_depth: np.ndarray, sky: np.ndarray, size_factor: float = 1.0) -> Sides:
    """Widths are shares of a photo's long side, and a panorama's map is `size_factor` times that."""
    land = np.log1p(inverse_depth / damping_of(inverse_depth, sky))
    return _sides(land - sky * (land + SKY_STEP), sky > 0.5, max(sky.shape) / size_factor)


def sides_of_mask(mask: np.ndarray) -> Sides:
    """An object's mask, 0..1, stands for the near side."""
    return _sides(mask.astype(np.float32), np.zeros(mask.shape, bool), max(mask.shape))


def _sides(heights: np.ndarray, is_sky: np.ndarray, long_side: float) -> Sides:
    """Every pixel near an outline takes its sides from the closest point of it: a Voronoi partition."""
    ramp = max(round(RAMP * long_side), 2)
    rise = dilate(heights, 1) - erode(heights, 1)
    outlines = _outlines(heights, rise, ramp)
    near_at = np.arange(heights.size, dtype=np.int32).reshape(heights.shape)
    rough, steepness = np.zeros((2, *heights.shape), np.float32)
    sides = Sides(np.zeros_like(outlines), near_at, near_at.copy(), rough, steepness, np.zeros_like(outlines))
    if not outlines.any():
        return sides
    tops, feet = _tops_and_feet(heights, outlines, ramp)
    steps = heights.take(tops) - heights.take(feet)
    reaches = max(STRAND_REACH * long_side, 2 * ramp) * (steps / FULL_REACH_STEP).clip(LEAST_REACH_SHARE, 1)

    distance, labels = cv2.distanceTransformWithLabels(
        (~outlines).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    pixels = np.flatnonzero(distance <= reaches.take(labels - 1))
    closest = labels.take(pixels) - 1
    top, foot, step = tops[closest], feet[closest], np.maximum(steps[closest], WEAK_STEP)
    share = ((heights.take(pixels) - heights.take(foot)) / step).clip(0, 1)
    trusted = np.where(distance.take(pixels) > ramp, 0.5, ON_ITS_SIDE)
    sides.rim.put(pixels, True)
    sides.near_at.put(pixels, np.where(share >= trusted, pixels, top))
    sides.far_at.put(pixels, np.where(1 - share > trusted, pixels, foot))
    sides.rough.put(pixels, 2 * share - 1)
    sides.steepness.put(pixels, np.minimum(rise.take(pixels) / step, 1))
    sides.before_sky.put(pixels, is_sky.take(foot))
    return sides


def _outlines(heights: np.ndarray, rise: np.ndarray, ramp: int) -> np.ndarray:
    """bool: the first near pixel of each step, by morphological gradients and hysteresis."""
    top, foot = dilate(heights, ramp), erode(heights, ramp)
    # A step is what is left of the rise once the steeper of the slopes beside it is taken away.
    step = top - foot - 2 * np.maximum(dilate(top, ramp) - top, foot - erode(foot, ramp))
    is_near = 2 * heights > top + foot
    weak = is_near & ~erode(is_near, 1) & (step > WEAK_STEP) & (rise > LEAST_STEEPNESS * (top - foot))
    # A small step close to a large one would take the rim that the large one's strands need.
    weak &= top - foot > LEAST_SHARE_OF_NEIGHBOUR * dilate(step * weak, NEIGHBOURHOOD_RAMPS * ramp)
    return hysteresis(weak, weak & (step > STRONG_STEP), FEWEST_STRONG)


def _tops_and_feet(heights: np.ndarray, outlines: np.ndarray, ramp: int) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel of the outlines, the flat indices of the nearest and the farthest sample around it."""
    offsets = np.concatenate([[(0, 0)], *(DIRECTIONS * length for length in (1, (ramp + 2) // 2, ramp + 1))])
    rows, columns = np.nonzero(outlines)
    height, width = heights.shape
    samples = (rows + offsets[:, :1]).clip(0, height - 1) * width + (columns + offsets[:, 1:]).clip(0, width - 1)
    values, detours = heights.take(samples), DETOUR_COST * np.hypot(*offsets.T)[:, None]
    each = np.arange(len(rows))
    return samples[(values - detours).argmax(axis=0), each], samples[(values + detours).argmin(axis=0), each]
