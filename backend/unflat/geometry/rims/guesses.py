"""Each side's colour along the rims, guessed from its pure pixels close by (as in blur fusion, Forte 2021)."""

from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import Size, dilate, erode, nearest_fill, resize_linear, resize_nearest, size_of

from unflat.geometry.rims.layering import Layering
from unflat.geometry.rims.sides import FAINTEST
from unflat.geometry.surface.steps import is_step

PURITY = np.linspace(0, 1, 256, dtype=np.float32) ** 16  # by coverage: how much a pixel says of the near colour
TAIL = 2  # pixels past the last coverage that blur, glare or a camera's sharpening may still have tinted
TAIL_WEIGHT = 0.1  # of those pixels, in the background's mean
TAIL_TINT = 20  # of 255
COARSER_WEIGHT = 0.03  # of each level of the pyramid, against the one below
JUNCTION = 10  # pixels within which two outlines meet
JUNCTION_STEP = 4  # jumps
OTHER_SIDE_WEIGHT = np.float32(1e-3)
MIRRORED_DEVIATIONS = 3  # the most that mirrored texture departs from the mean


@dataclass(frozen=True)
class Guess:
    """uint8 (n, channels), for some pixels of the rims."""

    shown: np.ndarray
    coverage: np.ndarray
    near: np.ndarray
    far: np.ndarray
    far_deviation: np.ndarray  # the mean, of its texture
    tint: np.ndarray  # the most by which the near side may have changed the background


def guessed(rgb: np.ndarray, layering: Layering) -> tuple[np.ndarray, Guess]:
    """The flat indices of the picture's pixels in the rims and just past them, and the guess for each."""
    size, zone = size_of(rgb), layering.zone
    coverage = layering.opacity(size)
    small, small_coverage = resize_linear(rgb, size_of(zone)), resize_linear(coverage, size_of(zone)) * zone
    is_touched = small_coverage > FAINTEST
    is_clear = zone & ~dilate(is_touched, 1)
    in_tail = dilate(is_touched, TAIL)
    clearness = is_clear * np.where(in_tail, np.float32(TAIL_WEIGHT), np.float32(1))
    tint = np.where(is_clear, in_tail * np.uint8(TAIL_TINT), np.uint8(255))

    near = _local_mean(small, cv2.LUT(small_coverage, PURITY))
    far = _far_colours(small, clearness, layering)
    smooth_far = cv2.blur(far, (5, 5))
    detail = cv2.transform(cv2.absdiff(small, smooth_far), np.full((1, 3), 1 / 3))
    deviation = _local_mean(detail, clearness, finest=2)

    pixels = np.flatnonzero(resize_nearest(dilate(layering.rim, 1), size))
    near, far, deviation, tint = (_at(resize_linear(each, size), pixels) for each in (near, far, deviation, tint))
    coverage = _at(coverage, pixels)
    # Where little of the background shows, its mean would be a blurred strip once uncovered.
    mirrored, is_found = _mirrored(pixels, size, is_clear)
    most = np.float32(MIRRORED_DEVIATIONS) * deviation
    texture = _at(rgb, mirrored).astype(np.float32) - _at(resize_linear(smooth_far, size), mirrored)
    texture = np.clip(texture, -most, most)
    far = cv2.convertScaleAbs(far + texture * (is_found[:, None] * np.minimum(coverage / np.float32(160), 1)))
    return pixels, Guess(_at(rgb, pixels), coverage, near, far, deviation, tint)


def _far_colours(small: np.ndarray, clearness: np.ndarray, layering: Layering) -> np.ndarray:
    """Where two outlines meet, the surface between them is the background of one and must not tint the other's."""
    back = layering.back
    is_between = is_step(back.inverse_depth, erode(back.inverse_depth, JUNCTION), JUNCTION_STEP * back.jump)
    deepest = _local_mean(small, clearness * np.maximum(~is_between, OTHER_SIDE_WEIGHT))
    between = _local_mean(small, clearness * np.maximum(is_between, OTHER_SIDE_WEIGHT), finest=1)
    shows_back = is_step(layering.front.inverse_depth, back.inverse_depth, back.jump) | ~layering.is_near
    return cv2.copyTo(between, (is_between & shows_back).view(np.uint8), deepest)


def _mirrored(pixels: np.ndarray, size: Size, is_clear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flat indices reflected through the closest pixel of a coarser mask, and whether they land in that mask."""
    height, width = is_clear.shape
    closest = nearest_fill(np.arange(is_clear.size, dtype=np.int32).reshape(height, width), is_clear)
    rows, columns = np.divmod(pixels.astype(np.int32), size[0])
    row, column = rows * height // size[1], columns * width // size[0]
    closest_row, closest_column = np.divmod(closest[row, column], width)
    rows = np.clip(rows + 2 * (closest_row - row) * size[1] // height, 0, size[1] - 1)
    columns = np.clip(columns + 2 * (closest_column - column) * size[0] // width, 0, size[0] - 1)
    return rows * size[0] + columns, is_clear[rows * height // size[1], columns * width // size[0]]


def _local_mean(picture: np.ndarray, weight: np.ndarray, finest: int = 0) -> np.ndarray:
    """uint8: the weighted mean round each pixel, over as small a window as holds some weight."""
    levels = [cv2.merge([*(cv2.multiply(channel, weight, dtype=cv2.CV_32F) for channel in cv2.split(picture)), weight])]
    while min(levels[-1].shape[:2]) > 2 or len(levels) <= finest:
        levels.append(cv2.pyrDown(levels[-1]))
    total = levels.pop()
    while len(levels) > finest:
        level = levels.pop()
        total = cv2.scaleAdd(cv2.resize(total, size_of(level)), COARSER_WEIGHT, cv2.blur(level, (3, 3)))
    *sums, count = cv2.split(total)
    count += 1e-30
    return resize_linear(cv2.merge([cv2.divide(each, count, dtype=cv2.CV_8U) for each in sums]), size_of(weight))


def _at(picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """(n, channels), at flat pixel indices."""
    return picture.reshape(picture.shape[0] * picture.shape[1], -1).take(pixels, axis=0)
