"""An edge that is straight in the photo is all but surely straight in space, where inverse depth is linear along it.

An estimate wavers along such edges, and lets stretches of a thin thing melt into its background. A camera move shows
the one as a wave and the other as a break.
"""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from unflat_models.imaging import damping_of, dilate, erode
from unflat_models.refinement.plumb_lines import Plumb
from unflat_models.refinement.segments import SURVEY_SIZE, find_chains, find_segments

# Pixels at SURVEY_SIZE:
BESIDE = 3.5  # an edge belongs to the nearest surface within this distance
REACH = 18  # how far to either side, and past its ends, an edge draws its surface along
TRIM = 5  # off each end, where a segment meets other things
RIPPLE = 8  # what is finer than this is noise at the edge, and is not passed on to its surface
# Differences in inverse depth, as shares of the damped one:
STRAIGHT_ENOUGH = 0.004
ON_THE_LINE = 0.04
POST_WAVER = 0.06
SAME_SURFACE = 0.1
# Shares of an edge that must lie on its line already:
LEAST_SUPPORT, LEAST_THIN_SUPPORT = 0.45, 0.15
THIN_WEIGHT = 3  # of a place where a thin thing stands out; it knows its depth better than one that has melted
NEARER_COST = 2  # of an outlier before the line, against one behind it: melting only ever takes an edge back
POST_SUPPORT = 0.9  # a thin thing that looks upright is taken to be, unless this much of it is on another line
POST_QUANTILE = 0.65  # of the inverse depths along it; over a half, since melting only takes it back
FEWEST_SAMPLES = 4
LEVEL_CANDIDATES = 16
SAME_COLOUR = 45  # levels in 255
ANCHORS = np.array(list(combinations(np.linspace(0.04, 0.96, 9), 2)))  # pairs of places that candidate lines join


@dataclass(frozen=True)
class Strip:
    """The pixels around a segment: one row of `pixels` for each step along it, with the edge in the middle."""

    pixels: np.ndarray  # int (steps, 2 * reach + 1), flat indices
    aside: np.ndarray  # of the same shape: distances from the edge, in pixels at SURVEY_SIZE
    past_end: np.ndarray  # (steps,): distances beyond the nearer end


def straightened(
    rgb: np.ndarray, inverse_depth: np.ndarray, sky: np.ndarray, plumb: Plumb
) -> tuple[np.ndarray, np.ndarray]:
    """Inverse depth and sky, of rgb's size."""
    is_sky = sky > 0.5
    depth, damping = inverse_depth * ~is_sky, float(damping_of(inverse_depth, sky))
    colours = rgb.reshape(-1, 3)
    for start, end in find_segments(rgb):
        _straighten(depth.reshape(-1), colours, _strip(start, end, depth.shape), damping, plumb)
    for start, end in find_chains(rgb, _beside_thin_things(depth, damping)):  # others are often in line by chance
        _straighten(depth.reshape(-1), colours, _strip(start, end, depth.shape), damping, plumb, must_be_thin=True)
    return np.where(depth > 0, depth, inverse_depth), np.where(is_sky & (depth > 0), np.float32(0), sky)


def _beside_thin_things(depth: np.ndarray, damping: float) -> np.ndarray:
    unit = max(depth.shape) / SURVEY_SIZE
    behind = dilate(erode(depth, round(REACH * unit / 2)), round(REACH * unit / 2))
    return dilate(depth - behind > SAME_SURFACE * (depth + damping), round(BESIDE * unit))


def _strip(start: np.ndarray, end: np.ndarray, shape: tuple[int, ...]) -> Strip:
    """Steps along the axis that the segment mostly follows, so that it meets each pixel once."""
    unit, extent = max(shape) / SURVEY_SIZE, shape[::-1]
    major = int(abs(end[1] - start[1]) > abs(end[0] - start[0]))
    minor, (first, last), reach = 1 - major, sorted((start[major], end[major])), max(round(REACH * unit), 1)
    slope = (end[minor] - start[minor]) / (end[major] - start[major])
    along = np.arange(max(round(first) - reach, 0), min(round(last) + reach + 1, extent[major]))[:, None]
    edge = start[minor] + slope * (along - start[major])
    across = (np.rint(edge).astype(int) + np.arange(-reach, reach + 1)).clip(0, extent[minor] - 1)
    x, y = (across, along) if major else (along, across)
    past_end = (np.maximum(first - along, along - last) + TRIM * unit).clip(min=0)[:, 0]
    return Strip(y * shape[1] + x, np.abs(across - edge) / np.hypot(1, slope) / unit, past_end / unit)


def _straighten(
    depth: np.ndarray, colours: np.ndarray, strip: Strip, damping: float, plumb: Plumb, must_be_thin: bool = False
) -> None:
    """In place, on flat inverse depth that is 0 for sky."""
    values, within = depth.take(strip.pixels), strip.past_end < 1
    edge = (values * (strip.aside <= BESIDE)).max(axis=1)[within]
    if len(edge) < FEWEST_SAMPLES or np.ptp(edge) < STRAIGHT_ENOUGH * damping:
        return
    flanks = np.maximum(values[within, 0], values[within, -1])
    stands_out = edge - flanks > SAME_SURFACE * (edge + damping)
    stands_out &= stands_out.mean() > LEAST_THIN_SUPPORT
    if must_be_thin and stands_out.mean() < LEAST_SUPPORT:
        return
    edge_pixels = strip.pixels[within, values.shape[1] // 2]
    line, is_support = _line_and_support(edge, edge_pixels, stands_out, damping, plumb)
    misses = _misses(edge, line, damping)
    is_thin = (stands_out & is_support).mean() > LEAST_THIN_SUPPORT
    if misses.max() < STRAIGHT_ENOUGH or line.min() <= 0 or not (is_thin or is_support.mean() > LEAST_SUPPORT):
        return
    shift = (line - edge) * np.where(is_thin & stands_out & (line > edge), 1, _fade(misses - ON_THE_LINE, SAME_SURFACE))
    moved = _drawn_along(values, strip, line - shift, shift, damping)
    if is_thin:
        is_its_own, section = _thin_body(values[within], colours[strip.pixels[within]], edge, is_support, damping)
        straight = line[:, None] + section * (line[:, None] + damping)
        is_hidden = ~stands_out[:, None] & (values[within] > straight + SAME_SURFACE * (straight + damping))
        moved[within] = np.where(is_its_own & ~is_hidden, straight, moved[within])
    depth.put(strip.pixels, moved)


def _line_and_support(
    edge: np.ndarray, edge_pixels: np.ndarray, stands_out: np.ndarray, damping: float, plumb: Plumb
) -> tuple[np.ndarray, np.ndarray]:
    """The straight edge's inverse depth, and the places that vouch for it."""
    line = _fit_line(edge, np.where(stands_out, THIN_WEIGHT, 1), damping)
    misses = _misses(edge, line, damping)
    is_support = (misses < ON_THE_LINE) & (edge > 0)
    if stands_out.mean() <= LEAST_SUPPORT:
        return line, is_support
    post = plumb.inverse_depth(edge_pixels)
    if post is not None and (misses < POST_WAVER).mean() < POST_SUPPORT:
        return post * np.quantile((edge / post)[stands_out], POST_QUANTILE), stands_out
    if is_support.mean() < LEAST_SUPPORT:  # all there, but at no one depth
        return _least_squares(edge, stands_out), stands_out
    return line, is_support


def _misses(edge: np.ndarray, line: np.ndarray, damping: float) -> np.ndarray:
    return np.abs(line - edge) / (np.abs(line) + damping)


def _fit_line(edge: np.ndarray, weights: np.ndarray, damping: float) -> np.ndarray:
    """RANSAC over fixed candidates, then least squares if its inliers lie far enough apart to tell a slope."""
    along = np.linspace(0, 1, len(edge))
    first, second = edge[(ANCHORS * len(edge)).astype(int)].T[..., None]
    sloping = first + (second - first) * (along - ANCHORS[:, :1]) / np.diff(ANCHORS)
    level = edge[:: max(len(edge) // LEVEL_CANDIDATES, 1), None].repeat(len(edge), axis=1)
    lines = np.concatenate([level, sloping])
    nearer = (edge - lines) / (ON_THE_LINE * (np.maximum(lines, edge) + damping))
    best = (np.minimum(nearer**2, np.where(nearer > 0, NEARER_COST, 1)) @ weights).argmin()
    is_inlier = np.abs(nearer[best]) < SAME_SURFACE / ON_THE_LINE  # all of a wave, and not only its crests
    if is_inlier.sum() < FEWEST_SAMPLES or np.ptp(along[is_inlier]) < LEAST_SUPPORT:
        return lines[best]
    return _least_squares(edge, is_inlier)


def _least_squares(edge: np.ndarray, counts: np.ndarray) -> np.ndarray:
    along = np.arange(len(edge))
    return np.polyval(np.polyfit(along[counts], edge[counts], 1), along)


def _drawn_along(values: np.ndarray, strip: Strip, edge: np.ndarray, shift: np.ndarray, damping: float) -> np.ndarray:
    """The edge's own surface follows its shift, less and less with distance. Past the ends it follows as they do."""
    places, pixels_a_unit = np.arange(len(values)), values.shape[1] / (2 * REACH)
    edge, shift = (np.interp(places, places[strip.past_end < 1], each)[:, None] for each in (edge, shift))
    shift = cv2.GaussianBlur(shift, (1, 0), 0, sigmaY=RIPPLE * pixels_a_unit)
    differences = np.abs(values - edge) / (edge + damping)
    kinship = _fade(differences - SAME_SURFACE / 2, SAME_SURFACE)
    closeness = _fade(strip.aside - BESIDE, REACH - BESIDE) * _fade(2 * strip.past_end - REACH, REACH + TRIM)[:, None]
    return np.maximum(values + shift * kinship * closeness, values / 2) * (values > 0)


def _thin_body(
    values: np.ndarray, colours: np.ndarray, edge: np.ndarray, is_support: np.ndarray, damping: float
) -> tuple[np.ndarray, np.ndarray]:
    """A thin thing's pixels, also those that have melted into its background or the sky, and its cross-section."""
    offsets = (values - edge[:, None]) / (edge[:, None] + damping)
    section = np.median(offsets[is_support], axis=0)
    columns, middle = np.flatnonzero(np.abs(section) < SAME_SURFACE / 2), len(section) // 2
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)
    body = min(runs, key=lambda run: np.abs(run - middle).min(initial=len(section)))
    is_body = np.isin(np.arange(len(section)), body)
    is_body &= not (is_body[0] or is_body[-1])  # or it is no thin thing after all
    is_alike = np.abs(colours - np.median(colours[is_support], axis=0)).max(axis=2) < SAME_COLOUR
    is_there = is_support[:, None] & (np.abs(offsets) < 2 * SAME_SURFACE)
    return is_body & (is_alike | is_there), section


def _fade(distance: np.ndarray, reach: float) -> np.ndarray:
    return 0.5 + 0.5 * np.cos(np.pi * (distance / reach).clip(0, 1))
