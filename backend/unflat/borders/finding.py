"""Letterbox bars, a print's border and a screenshot's page.

A plain backdrop, a night sky and snow are as even in colour. What tells a border from them is that it lies on opposite
sides of the picture, and ends there at sharp, straight edges that run along the file's own. So does the wall round a
window, but a border holds one picture: it neither runs through that, nor has other things on it, unless it is a page.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, size_of

from unflat.borders.scan_edges import WIDEST, scan_edge
from unflat.photo import Photo
from unflat.photo.window import WHOLE, Box, Window

SURVEY_SIDE = 512
SMALLEST_SIDE = 48  # pixels; less is an icon
NESTING = 3  # a print with a black line round it, on a page
PAGE_COLOURS = 3  # a page and its toolbars
EDGE_SHARE = 0.06  # of the file's edge that has a page's colour, at least
LETTERING_RADIUS = 2  # pixels: thinner marks on a border are lettering, dust or compression
KEYLINE, EDGE_BLUR = 6, 4  # pixels
SMALLEST_ON_A_PAGE, SMALLEST_ON_PLAIN = 0.08, 0.25  # share of the file; on a plain ground less is a boxy object
BUSY_PAGE = 0.005  # share of a page that its lettering and buttons take up, at least
# Shares of an edge that are seen. The rest is lost where the picture has its border's colour.
PLAINLY_STRAIGHT, STRAIGHT, HALF_STRAIGHT, GLIMPSED = 0.75, 0.6, 0.4, 0.1
SAME_WIDTH = 0.012  # of the side
NARROW = 0.15  # of the side
FLAT_PICTURE = 0.9  # share of one colour at which the inside is a drawn shape
THICKEST_LETTERING = 8  # pixels, as a radius
OTHER_THINGS = 0.02  # of the picture's area: more than a logo


@dataclass(frozen=True)
class Ground:
    """A kind of border. Colours are compared in levels of 255."""

    tolerance: int
    unevenness: float  # the most that half of it may differ from its colour
    step: float  # the least contrast just inside its edge
    slack: float  # how far its edge may wander, as a share of the longer side


DIGITAL = Ground(tolerance=7, unevenness=2, step=12, slack=0.004)
# A scanned print has grain, lies a little askew, and may have been cut by hand.
PAPER_TOLERANCES, PAPER_PERCENTILE, PAPER_SLACK = (12, 18, 28), 70, 0.02
BOLD = 40  # levels between lettering and its page


@dataclass(frozen=True)
class Edge:
    inset: int  # pixels from the file's edge
    seen: float  # share of its length


def find_window(photo: Photo) -> Window:
    if min(photo.width, photo.height) < SMALLEST_SIDE or photo.has_alpha:
        return WHOLE
    rgb = photo.rgb(SURVEY_SIDE)
    width, height = size_of(rgb)
    insets = np.zeros(4, int)  # left, top, right, bottom
    for _ in range(NESTING):
        left, top, right, bottom = insets
        found = _border(np.ascontiguousarray(rgb[top : height - bottom, left : width - right]))
        if found is None:
            break
        insets += found
    if insets.max() < WIDEST * max(width, height):
        return _inside_scan_edges(photo)
    return Window.of(_sharpened(photo.rgb(), insets * photo.width / width, photo.width / width), photo.size)


def _inside_scan_edges(photo: Photo) -> Window:
    grey = photo.rgb(SURVEY_SIDE)[..., 1]
    left, top, right, bottom = (scan_edge(view) * photo.width // grey.shape[1] for view in _from_each_side(grey))
    return Window.of((left, top, photo.width - right, photo.height - bottom), photo.size)


def _border(rgb: np.ndarray) -> np.ndarray | None:
    """Its four insets."""
    bars = None
    for ground, colours in _grounds(rgb):
        contrast = _least_contrast(rgb, colours)
        for content in _contents(contrast <= ground.tolerance):
            if _holds_a_picture(rgb, contrast, insets := _all_round(content, contrast, ground), ground):
                return insets
            if bars is None and ground is DIGITAL:
                insets = _bars(content, contrast)
                bars = insets if _holds_a_picture(rgb, contrast, insets, ground) else None
    return bars


def _grounds(rgb: np.ndarray) -> Iterator[tuple[Ground, list[np.ndarray]]]:
    """What a border could be made of, going by the file's edge."""
    sides = [rgb[None, :, 0], rgb[None, 0], rgb[None, :, -1], rgb[None, -1]]
    outermost = left_over = np.concatenate(sides, axis=1)
    colours: list[np.ndarray] = []
    while len(colours) < PAGE_COLOURS and left_over.size:
        values, counts = np.unique(left_over[0].astype(np.int32) @ (1 << 16, 1 << 8, 1), return_counts=True)
        colour = (values[counts.argmax()] >> np.array([16, 8, 0])) & 255
        contrast = _contrast(left_over, colour)
        if np.count_nonzero(contrast <= DIGITAL.unevenness) < EDGE_SHARE * outermost.shape[1]:
            break
        colours.append(colour)
        left_over = left_over[contrast > DIGITAL.tolerance][None]
    for colour in colours:
        if np.count_nonzero([(_contrast(side, colour) <= DIGITAL.tolerance).mean() > GLIMPSED for side in sides]) > 1:
            yield DIGITAL, [colour]
    if len(colours) > 1 and _is_lettered(
        _least_contrast(rgb, colours)
    ):  # or stripes of two colours are a clear sky and snow
        yield DIGITAL, colours
    paper = np.median(outermost[0], axis=0)
    grain = np.percentile(_contrast(outermost, paper), PAPER_PERCENTILE)
    for tolerance in PAPER_TOLERANCES:
        if grain <= 0.75 * tolerance:
            yield Ground(tolerance, unevenness=0.6 * tolerance, step=1.5 * tolerance, slack=PAPER_SLACK), [paper]


def _is_lettered(contrast: np.ndarray) -> bool:
    """Whether bold marks stand alone on the ground."""
    things = dilate(erode(contrast > DIGITAL.tolerance, 2 * LETTERING_RADIUS), 4 * LETTERING_RADIUS)
    return bool(((contrast > BOLD) & ~things).mean() >= BUSY_PAGE / 2)


def _least_contrast(rgb: np.ndarray, colours: list[np.ndarray]) -> np.ndarray:
    return np.min([_contrast(rgb, colour) for colour in colours], axis=0)


def _contrast(rgb: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """uint8 (h, w): the largest difference in any channel."""
    tables = np.abs(np.arange(256)[None, :, None] - colour).astype(np.uint8)
    return np.maximum.reduce(cv2.split(cv2.LUT(np.ascontiguousarray(rgb), tables)))


def _contents(is_ground: np.ndarray) -> Iterator[np.ndarray]:
    """The largest thing on the ground; then all things, since a dark picture falls into pieces between black bars."""
    things = dilate(erode(~is_ground, LETTERING_RADIUS), LETTERING_RADIUS)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(things.view(np.uint8))
    if count > 1:
        yield labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    if count > 2:
        yield things


def _from_each_side(grid: np.ndarray) -> list[np.ndarray]:
    """Views in which the left, top, right and bottom side lies at the top."""
    return [grid.T, grid, grid.T[::-1], grid[::-1]]


def _edge(content: np.ndarray, contrast: np.ndarray, ground: Ground, from_end_to_end: bool) -> Edge:
    """The content's top edge, along the content itself or along the whole side."""
    columns = np.flatnonzero(content.any(axis=0))
    first = content.argmax(axis=0)[columns]
    is_sharp = contrast[np.minimum(first + 2, len(content) - 1), columns] >= ground.step
    outermost = np.percentile(first, 5, method="lower")
    on_edge = first[is_sharp & (np.abs(first - outermost) <= max(ground.slack * max(content.shape), 1))]
    if not outermost or not on_edge.size:
        return Edge(int(outermost), 0)
    length = content.shape[1] if from_end_to_end else np.ptp(columns) + 1
    return Edge(int(np.median(on_edge) if ground is DIGITAL else np.percentile(on_edge, 90)), on_edge.size / length)


def _edges(content: np.ndarray, contrast: np.ndarray, ground: Ground, from_end_to_end: bool = False) -> list[Edge]:
    views = zip(_from_each_side(content), _from_each_side(contrast), strict=True)
    return [_edge(*view, ground, from_end_to_end) for view in views]


def _all_round(content: np.ndarray, contrast: np.ndarray, ground: Ground) -> np.ndarray | None:
    edges = _edges(content, contrast, ground)
    insets, seen = np.array([edge.inset for edge in edges]), np.array([edge.seen for edge in edges])
    faintest, others = int(seen.argmin()), np.sort(seen)[1:]
    if seen.min() >= (HALF_STRAIGHT if ground is DIGITAL else STRAIGHT) and seen.mean() >= PLAINLY_STRAIGHT:
        return insets
    # A white sky runs into a white border, which is then taken to be as wide there as beside it.
    beside, length = insets[[faintest - 1, faintest - 3]], content.shape[faintest % 2]
    is_even = np.ptp(beside) <= SAME_WIDTH * length and max(*beside, insets[faintest - 2]) <= NARROW * length
    if is_even and insets[faintest] and others.min() >= (STRAIGHT if ground is DIGITAL else PLAINLY_STRAIGHT):
        is_its_own = seen[faintest] >= HALF_STRAIGHT
        insets[faintest] = insets[faintest] if is_its_own else min(insets[faintest], *beside, insets[faintest - 2])
        return insets
    return None


def _bars(content: np.ndarray, contrast: np.ndarray) -> np.ndarray | None:
    edges = _edges(content, contrast, DIGITAL, from_end_to_end=True)
    for side in (1, 0):
        one, other = edges[side], edges[side + 2]
        fainter, plainer = sorted((one.seen, other.seen))
        is_even = abs(one.inset - other.inset) <= SAME_WIDTH * content.shape[1 - side]
        if fainter >= STRAIGHT or (is_even and fainter >= GLIMPSED and plainer >= HALF_STRAIGHT):
            return np.roll([one.inset, 0, other.inset, 0], side)
    return None


def _holds_a_picture(rgb: np.ndarray, contrast: np.ndarray, insets: np.ndarray | None, ground: Ground) -> bool:
    if insets is None:
        return False
    left, top, right, bottom = insets
    inside = np.s_[top : len(rgb) - bottom, left : rgb.shape[1] - right]
    is_outside = np.ones(contrast.shape, bool)
    is_outside[inside] = False
    border, picture = contrast[is_outside], rgb[inside]
    if min(picture.shape[:2]) < SMALLEST_SIDE / 2 or np.median(border) > ground.unevenness:
        return False
    if (_contrast(picture, np.median(picture[::4, ::4], axis=(0, 1))) <= DIGITAL.tolerance).mean() > FLAT_PICTURE:
        return False
    is_thing = contrast >= ground.step
    if _is_divided(is_thing[inside]) or _is_divided(is_thing[inside].T):
        return False
    others = dilate(erode(is_thing & is_outside, THICKEST_LETTERING), THICKEST_LETTERING)
    if others.sum() > OTHER_THINGS * is_thing[inside].size and not _is_lettered(contrast):
        return False
    is_page = ground is DIGITAL and (border > BOLD).mean() >= BUSY_PAGE
    smallest = SMALLEST_ON_A_PAGE if is_page else SMALLEST_ON_PLAIN
    return bool(1 - is_outside.mean() >= smallest)


def _is_divided(is_thing: np.ndarray) -> bool:
    """Whether the ground runs right down the picture between two straight edges, as a mullion does."""
    shares = erode(is_thing, 1).mean(axis=0)
    is_empty, is_edge = shares < GLIMPSED, shares >= HALF_STRAIGHT
    starts = np.flatnonzero(is_empty[EDGE_BLUR:] & is_edge[:-EDGE_BLUR]) + EDGE_BLUR
    ends = np.flatnonzero(is_empty[:-EDGE_BLUR] & is_edge[EDGE_BLUR:])
    return bool(starts.size and ends.size and starts.min() <= ends.max())


def _sharpened(rgb: np.ndarray, insets: np.ndarray, pixel: float) -> Box:
    """The box at full size: each edge moves to the innermost strong step near it, past any thin keyline."""
    exact = []
    for view, inset in zip(_from_each_side(rgb[..., 1]), insets, strict=True):
        first, last = max(round(inset - 2 * pixel), 1), round(inset + KEYLINE * pixel)
        steps = np.abs(np.diff(view[first - 1 : last + 1].astype(np.int16), axis=0)).mean(axis=1)
        strong = np.flatnonzero(steps >= max(steps.max() / 4, 3 * np.median(steps)))
        surveyed = round(inset + pixel)  # an edge that lies askew has no one step
        exact.append(
            0 if not inset else max(first + int(strong[-1]), round(inset - pixel)) if strong.size else surveyed
        )
    return exact[0], exact[1], rgb.shape[1] - exact[2], len(rgb) - exact[3]
