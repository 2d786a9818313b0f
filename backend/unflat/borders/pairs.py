"""Files that hold two pictures: a stereo pair, or a photo beside its depth."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import resize_area, size_of

from unflat.palettes import levels_of
from unflat.photo import Photo
from unflat.photo.window import Box, halves

SURVEY_SIDE = 512
SMALLEST_SIDE = 64  # pixels

FEATURES = 600
PATCH = 15  # pixels
DISTINCT = 0.8  # Lowe's ratio test: on bricks and windows the second match is as good as the first
REPEAT = 0.8  # correlation at which a part of a picture is found again in it
PARALLAX, MISALIGNMENT = 0.15, 0.03  # of one picture's width and height
LEAST_TWINS, LEAST_TWIN_SHARE = 20, 0.12  # of the features
CELLS, LEAST_CELLS = 6, 12  # twins lie in this many of 6 × 6 cells; two like objects fill fewer
ALIKE = 0.9  # mean difference of the halves' thumbnails over their spread, at most
THUMBNAIL = 12

SEAM_STEP, SEAM_SHARE = 4, 0.55  # levels, along this share of the middle line
SMOOTHER = 0.7  # a map's fine detail over its photo's, at most
LEAST_DEPTH_LEVELS = 24


@dataclass(frozen=True)
class Pair:
    photo: Box
    depth: Box | None  # None for a stereo pair
    arrangement: str  # in words


def find_pair(photo: Photo) -> Pair | None:
    """A half that looks like depth has still to be held against the estimate."""
    if min(photo.width, photo.height) < SMALLEST_SIDE or photo.has_alpha:
        return None
    rgb = photo.rgb(SURVEY_SIDE)
    for axis, (first, second, arrangement) in enumerate(halves(photo.width, photo.height)):
        left, right = (rgb[top:bottom, left:right] for left, top, right, bottom in halves(*size_of(rgb))[axis][:2])
        if _are_alike(left, right) and not _repeats(left, axis) and _is_stereo(rgb, axis):
            return Pair(first, None, arrangement)
        if _has_seam(rgb.swapaxes(0, axis)):
            if _is_depth_of(right, left):
                return Pair(first, second, arrangement)
            if _is_depth_of(left, right):
                return Pair(second, first, arrangement)
    return None


def _are_alike(one: np.ndarray, other: np.ndarray) -> bool:
    small = np.array([resize_area(half, (THUMBNAIL,) * 2) for half in (one, other)], float)
    small -= small.mean(axis=(1, 2), keepdims=True)  # two lenses may be exposed differently
    return bool(np.abs(small[0] - small[1]).mean() < ALIKE * small.std())


def _repeats(half: np.ndarray, axis: int) -> bool:
    """A tiled pattern has two like halves too, but it also repeats within each."""
    grey = cv2.cvtColor(half, cv2.COLOR_RGB2GRAY).swapaxes(0, axis)
    changes = np.diff(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1), axis=1)
    part = changes.shape[1] // 4
    return bool(cv2.matchTemplate(changes[:, part // 2 :], changes[:, :part], cv2.TM_CCOEFF_NORMED).max() > REPEAT)


def _is_stereo(rgb: np.ndarray, axis: int) -> bool:
    """Whether ORB features from all over the first half find their one twin at the same place in the second."""
    finder = cv2.ORB.create(FEATURES * 4, nlevels=1, edgeThreshold=PATCH, patchSize=PATCH, fastThreshold=5)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    half = np.array(size_of(grey), float)
    half[axis] /= 2
    places = _spread_out(finder.detect(grey), half)
    for place in places:
        place.angle = 0  # both halves are upright
    places, descriptors = finder.compute(grey, places)
    if len(places) < 2 * LEAST_TWINS:
        return False
    points = np.array([place.pt for place in places]) / half
    in_first = np.flatnonzero(points[:, axis] < 1)
    matches = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(descriptors[in_first], descriptors, k=3)
    twins = []
    for index, nearest in zip(in_first, matches, strict=True):
        best, second = [match for match in nearest if match.trainIdx != index][:2]
        offset = np.abs(points[best.trainIdx] - points[index] - np.eye(2)[axis])
        if best.distance < DISTINCT * second.distance and offset[0] < PARALLAX and offset[1] < MISALIGNMENT:
            twins.append(tuple((points[index] * CELLS).astype(int)))
    return len(twins) >= max(LEAST_TWINS, LEAST_TWIN_SHARE * len(in_first)) and len(set(twins)) >= LEAST_CELLS


def _spread_out(places: Sequence[cv2.KeyPoint], half: np.ndarray) -> Sequence[cv2.KeyPoint]:
    """The strongest of each cell, so that one busy corner does not take them all."""
    cells: dict[tuple[int, ...], list[cv2.KeyPoint]] = {}
    for place in sorted(places, key=lambda place: -place.response):
        cells.setdefault((int(place.pt[0] / half[0] * CELLS), int(place.pt[1] / half[1] * CELLS)), []).append(place)
    return [place for cell in cells.values() for place in cell[: FEATURES // CELLS**2]]


def _has_seam(rgb: np.ndarray) -> bool:
    """Down the very middle."""
    middle = rgb.shape[1] // 2
    before, across, after = (
        cv2.absdiff(rgb[:, x - 1], rgb[:, x + 1]).max(axis=1) for x in middle + np.array([-3, 0, 3])
    )
    return bool((across >= SEAM_STEP + 2.0 * np.maximum(before, after)).mean() >= SEAM_SHARE)


def _is_depth_of(candidate: np.ndarray, photo: np.ndarray) -> bool:
    levels = levels_of(candidate)
    if levels is None or np.ptp(np.percentile(levels, (2, 98))) < LEAST_DEPTH_LEVELS:
        return False
    detail = [_fine_detail(half) for half in (levels, cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))]
    return detail[0] < SMOOTHER * detail[1]


def _fine_detail(grey: np.ndarray) -> float:
    """Grain and texture; the cap keeps outlines from counting for much."""
    return float(np.minimum(np.abs(cv2.Laplacian(grey.astype(np.float32), -1)), 8).mean())
