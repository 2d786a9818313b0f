"""Wires, rigging and twigs before the sky. The networks find them only in pieces, which a camera move pulls apart.

A clear sky has no thin lines of its own, so each one that leads to land is land.
"""

import cv2
import numpy as np

from unflat_models.imaging import dilate, erode, greatest_channel, masked_blur
from unflat_models.refinement.segments import SURVEY_SIZE

# Lengths are pixels at SURVEY_SIZE.
WIDEST = 5
SURROUNDINGS = 25
LEAST_CONTRAST = 5  # levels of 255
GRAIN_FACTOR = 3  # times the sky's own grain, on top of that
SHORTEST = 10
BUSIEST = 0.4  # the share of the sky around that may be lines; brush strokes are more
DENSEST = 0.3  # the share of the surroundings from which thin land is foliage
ANOTHER_THING = 0.4  # in log depth: a pole this far from a web's plane only crosses it
THIN_WEIGHT = 0.1  # of the depth that the networks gave a wire, against that of the things that it leads to
STIFFNESS = 30  # squared pixels: depths closer together than its root tell no slope


def with_whole_wires(rgb: np.ndarray, inverse_depth: np.ndarray, sky: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inverse depth and sky, of rgb's size. Each web of wires lies on one plane, so that each wire is straight."""
    is_land, unit = sky <= 0.5, max(sky.shape) / SURVEY_SIZE
    if is_land.all() or not is_land.any():
        return inverse_depth, sky
    radius = max(round(WIDEST * unit / 2), 1)
    window = round(SURROUNDINGS * unit) | 1
    is_foliage = is_land & (cv2.blur(is_land * np.uint8(255), (window, window)) > 255 * DENSEST)
    is_thick = dilate(erode(is_land, radius), radius) | is_foliage
    is_new = _lines(rgb, ~is_land, radius, window)
    clear = ~dilate(is_thick, 1)
    is_web = clear & (is_new | is_land)
    count, webs, boxes, _ = cv2.connectedComponentsWithStats(dilate(is_web, 1).view(np.uint8))
    is_long = np.hypot(boxes[:, cv2.CC_STAT_WIDTH], boxes[:, cv2.CC_STAT_HEIGHT]) > SHORTEST * unit
    is_broken = np.bincount(webs[is_new & ~dilate(is_land, 1)], minlength=count) >= SHORTEST * unit / 2
    webs = (np.arange(count, dtype=np.float32) * (is_long & is_broken))[webs]

    near_web = dilate(webs, 2).astype(np.int32)
    known = np.flatnonzero((near_web > 0) & is_land)
    weights = np.where(is_thick.take(known), 1, THIN_WEIGHT)
    is_tied = np.bincount(near_web.take(known), minlength=count) > 0
    wanted = np.flatnonzero(is_tied.take(near_web) & (is_web & (webs > 0) | is_new & ~clear))
    own, planar = inverse_depth.take(wanted), _on_planes(inverse_depth, near_web, known, weights, wanted)
    is_pole = dilate(erode(is_land, 1), 1).take(wanted) & (np.abs(np.log(planar / own)) > ANOTHER_THING)
    inverse_depth, sky = inverse_depth.copy(), sky.copy()
    inverse_depth.put(wanted, np.where(is_pole, own, planar))
    sky.put(wanted, 0)
    return inverse_depth, sky


def _lines(rgb: np.ndarray, is_sky: np.ndarray, radius: int, window: int) -> np.ndarray:
    """bool: the sky's pixels that are lighter or darker than both their sides (a top-hat), and unlike the sky."""
    ridges = greatest_channel(cv2.subtract(erode(dilate(rgb, radius), radius), dilate(erode(rgb, radius), radius)))
    is_plain = erode(is_sky & (ridges < 2 * LEAST_CONTRAST), 1)
    unlike = greatest_channel(cv2.absdiff(rgb, masked_blur(rgb, is_plain, window)))
    grain = masked_blur(unlike, is_plain, window)
    is_line = is_sky & dilate(is_plain, 2 * radius)
    is_line &= np.minimum(ridges, unlike) > LEAST_CONTRAST + GRAIN_FACTOR * grain.astype(np.int16)
    return is_line & (masked_blur(is_line * np.uint8(255), is_sky, window) < 255 * BUSIEST)


def _on_planes(
    inverse_depth: np.ndarray, webs: np.ndarray, known: np.ndarray, weights: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """At the flat `wanted` pixels: each web's least-squares plane through its `known` ones, within their range."""
    count, web, values = int(webs.max()) + 1, webs.take(known), inverse_depth.take(known)
    weights = weights / np.bincount(web, weights, count)[web]

    def mean(each: np.ndarray) -> np.ndarray:
        return np.bincount(web, weights * each, count)

    places = np.array(np.divmod(known, webs.shape[1]))
    centres = np.array([mean(axis) for axis in places])
    places = places - centres[:, web]
    spread = np.array([[mean(one * other) for other in places] for one in places]).T + STIFFNESS * np.eye(2)
    slopes = np.linalg.solve(spread, np.array([mean(axis * values) for axis in places]).T[..., None])[..., 0]
    least, most = np.full(count, np.inf), np.zeros(count)
    np.minimum.at(least, web, values)
    np.maximum.at(most, web, values)

    own = webs.take(wanted)
    offsets = np.array(np.divmod(wanted, webs.shape[1])) - centres[:, own]
    return (mean(values)[own] + (slopes[own] * offsets.T).sum(axis=1)).clip(least[own], most[own])
