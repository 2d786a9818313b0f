"""Files that hold two pictures: a stereo pair, or a photo beside its depth."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, resize_area, size_of

from unflat.palettes import levels_of
from unflat.photo import Photo
from unflat.photo.tiling import repeats
from unflat.photo.window import Box, Window, halves

SURVEY_SIDE = 512
SMALLEST_SIDE = 64  # pixels

FEATURES = 600
PATCH = 15  # pixels
DISTINCT = 0.8  # Lowe's ratio test: on bricks and windows the second match is as good as the first
PARALLAX, MISALIGNMENT = 0.15, 0.03  # of one picture's width and height
LEAST_TWINS, LEAST_TWIN_SHARE = 20, 0.12  # of the features
CELLS, LEAST_CELLS = 6, 12  # twins lie in this many of 6 × 6 cells; two like objects fill fewer
ALIKE = 0.9  # mean difference of the halves' thumbnails over their spread, at most
THUMBNAIL = 12

CLOSE_SIDE = 1024  # a small thing's parallax is under a pixel of the survey
PLAIN, PLAIN_SHARE = 8, 0.5  # levels across three pixels, over this share of a picture with a backdrop
FOLLOWED, FOLLOWED_SHARE = 1.0, 0.6  # pixels from its own row, for this share of the corners
RELIEF = (2.0, 0.02)  # its parallax: at least so many times the noise, and at most this share of its size
FINEST_PARALLAX = 0.03  # pixels

VIDEO_SHAPES = (1.7, 1.92)  # from 16:9 to a cinema's frame
USUAL_SHAPES = (1.3, 2.45)  # of one picture, from 4:3 to scope
SQUEEZED = 0.35  # the slant of 1 photo in 25, and of half of those that are squeezed

SEAM_STEP, SEAM_SHARE = 4, 0.55  # levels, along this share of the middle line
SMOOTHER = 0.7  # a map's fine detail over its photo's, at most
LEAST_DEPTH_LEVELS = 24


@dataclass(frozen=True)
class Pair:
    photo: Box
    depth: Box | None  # None for a stereo pair
    arrangement: str  # in words
    is_squeezed: bool  # by the look of it, each half has the shape of the whole file once it is stretched back


def find_pair(photo: Photo) -> Pair | None:
    """A half that looks like depth has still to be held against the estimate."""
    if min(photo.width, photo.height) < SMALLEST_SIDE or photo.has_alpha:
        return None
    rgb = photo.rgb(SURVEY_SIDE)
    for axis, (first, second, arrangement) in enumerate(halves(photo.width, photo.height)):
        left, right = (rgb[top:bottom, left:right] for left, top, right, bottom in halves(*size_of(rgb))[axis][:2])
        are_alike = _are_alike(left, right)
        is_stereo = are_alike and not repeats(left, axis) and _is_stereo(rgb, axis)
        if is_stereo or (are_alike and _is_stereo_on_a_backdrop(photo, first)):
            return Pair(first, None, arrangement, _is_squeezed(photo, left, axis))
        if _has_seam(rgb.swapaxes(0, axis)):
            if _is_depth_of(right, left):
                return Pair(first, second, arrangement, _is_squeezed(photo, left, axis))
            if _is_depth_of(left, right):
                return Pair(second, first, arrangement, _is_squeezed(photo, right, axis))
    return None


def _is_squeezed(photo: Photo, half: np.ndarray, axis: int) -> bool:
    """Televisions and players take both eyes in one ordinary frame. Two upright photos can fill such a frame too."""
    shape = photo.width / photo.height
    if not USUAL_SHAPES[0] <= shape <= USUAL_SHAPES[1]:
        return False
    return axis == 1 or VIDEO_SHAPES[0] <= shape <= VIDEO_SHAPES[1] or _slant(half) > SQUEEZED


def _slant(rgb: np.ndarray) -> float:
    """The mean log slope of its oblique edges. Squeezing makes them steeper."""
    grey = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), 1.2)
    across, down = (np.abs(cv2.Scharr(grey, -1, *order)) + 1e-3 for order in ((1, 0), (0, 1)))
    return float(np.average(np.log(across / down).clip(-2, 2), weights=np.sqrt(across * down)))


def _are_alike(one: np.ndarray, other: np.ndarray) -> bool:
    small = np.array([resize_area(half, (THUMBNAIL,) * 2) for half in (one, other)], float)
    small -= small.mean(axis=(1, 2), keepdims=True)  # two lenses may be exposed differently
    return bool(np.abs(small[0] - small[1]).mean() < ALIKE * small.std())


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


def _is_stereo_on_a_backdrop(photo: Photo, half: Box) -> bool:
    """A lone thing has a little parallax of its own. A pasted copy has none, and a second like thing has much."""
    grey = cv2.cvtColor(photo.rgb(CLOSE_SIDE), cv2.COLOR_RGB2GRAY)
    width, height = Window.of(half, photo.size).size_in(size_of(grey))
    first, second = grey[:height, :width].copy(), grey[-height:, -width:].copy()
    is_plain = (dilate(first, 1) - erode(first, 1) < PLAIN).mean() > PLAIN_SHARE
    corners = cv2.goodFeaturesToTrack(first, FEATURES, qualityLevel=0.02, minDistance=2) if is_plain else None
    if corners is None or len(corners) < LEAST_TWINS:
        return False
    followed, _, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, corners.copy(), winSize=(11, 11), maxLevel=5)
    places, offsets = corners[:, 0], (followed - corners)[:, 0]
    across, down = np.median(offsets, axis=0)
    size = np.ptp(places, axis=0).max()
    is_twin = (np.abs(offsets - (across, down)) < (PARALLAX * size, FOLLOWED)).all(axis=1)
    if is_twin.mean() < FOLLOWED_SHARE or abs(across) > PARALLAX * width or abs(down) > MISALIGNMENT * height:
        return False
    plane = np.column_stack([places, np.ones(len(places))])[is_twin]
    unexplained = offsets[is_twin] - plane @ np.linalg.lstsq(plane, offsets[is_twin], rcond=None)[0]
    parallax, noise = np.median(np.abs(unexplained), axis=0)
    return bool(max(RELIEF[0] * noise, FINEST_PARALLAX) < parallax < RELIEF[1] * size)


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
