"""Finds the thing at a picked point, from the shape of the surface alone."""

import math

import cv2
import numpy as np
from unflat_models.base import UnflatError
from unflat_models.imaging import dilate, erode, fit_size, pixel_at, resize_nearest, size_of

from unflat.geometry.placement import Placement
from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.cuts import find_cuts

DEPTH_RATIOS = (1.04, 1.08, 1.15, 1.25, 1.4, 1.7)  # how deep the thing may be, either side of the picked point
GOOD_ENOUGH = 0.05  # a larger choice wins unless this much less of its border is a true outline
LOOSE_SHARE = 0.25  # of the thing's own area, at most
SUPPORT_SIZE = 256  # pixels
SUPPORT_TILT = math.radians(35)
SUPPORT_SHARE = 0.015  # of the picture, at least


def subject_mask(surface: Surface, placed: Placement, u: float, v: float) -> np.ndarray:
    """bool (h, w). Of several depth ranges round the point, it takes the one best enclosed by outlines."""
    inverse_depth, land = surface.inverse_depth, surface.land
    row, column = pixel_at(size_of(land), u, v)
    if not land[row, column]:
        raise UnflatError("The point picked as the subject lies on the sky or on a transparent part of the photo.")
    cuts = find_cuts(inverse_depth * land, surface.jump)
    walls, on_outline = cuts.drawn(), cuts.beside()
    supports = _supports(surface, placed)
    allowed = land if supports[row, column] else land & ~supports
    relative = inverse_depth / inverse_depth[row, column]

    choices = []
    for ratio in DEPTH_RATIOS:
        maze = walls.copy()
        maze[1::2, 1::2] = ~(allowed & (relative < ratio) & (relative > 1 / ratio))
        maze[::2, ::2] = 1  # or the flood would slip between barred pixels
        reached = 2
        cv2.floodFill(maze, None, (2 * column + 1, 2 * row + 1), (reached,))
        mask = _with_enclosed(maze[1::2, 1::2] == reached, inverse_depth)
        border = mask & ~erode(mask, 1)
        choices.append((np.count_nonzero(border & dilate(on_outline, 1)) / max(np.count_nonzero(border), 1), mask))
    best = max(score for score, _ in choices)
    mask = next(mask for score, mask in reversed(choices) if score >= best - GOOD_ENOUGH)
    return _with_loose_pieces(mask, cuts.pieces(), inverse_depth)


def _with_loose_pieces(mask: np.ndarray, pieces: np.ndarray, inverse_depth: np.ndarray) -> np.ndarray:
    """Adds small pieces that are cut free all round, such as a hand, if they touch the mask and lie about as deep."""
    areas = np.bincount(pieces.ravel())
    typical = np.bincount(pieces.ravel(), inverse_depth.ravel()) / np.maximum(areas, 1)
    touching = np.bincount(pieces[dilate(mask, 2)], minlength=len(areas)) > 0
    as_deep = (typical > inverse_depth[mask].min()) & (typical < inverse_depth[mask].max() * DEPTH_RATIOS[2])
    return mask | (touching & as_deep & (areas < LOOSE_SHARE * mask.sum()))[pieces]


def _supports(surface: Surface, placed: Placement) -> np.ndarray:
    """bool (h, w): floors and table tops, to which things are joined without any cut."""
    coarse = resize_nearest(
        np.maximum(surface.inverse_depth, surface.sky), fit_size(size_of(surface.inverse_depth), SUPPORT_SIZE)
    )
    facing_up = cv2.blur(placed.camera.normals(coarse) @ placed.up.astype(np.float32), (3, 3))
    _, labels, stats, _ = cv2.connectedComponentsWithStats((facing_up > math.cos(SUPPORT_TILT)).view(np.uint8))
    large = (stats[:, cv2.CC_STAT_AREA] > SUPPORT_SHARE * coarse.size)[labels] & (labels > 0)
    return resize_nearest(dilate(large, 1) & (facing_up > 0.4), size_of(surface.inverse_depth))


def _with_enclosed(mask: np.ndarray, inverse_depth: np.ndarray) -> np.ndarray:
    """Adds what the mask encloses, unless that is the background seen through a gap."""
    count, holes = cv2.connectedComponents(np.pad(~mask, 1, constant_values=True).view(np.uint8), connectivity=4)
    outside, holes = holes[0, 0], holes[1:-1, 1:-1]
    typical = np.bincount(holes.ravel(), inverse_depth.ravel(), count) / np.maximum(
        np.bincount(holes.ravel(), None, count), 1
    )
    belongs = typical >= inverse_depth[mask].min()
    belongs[outside] = False
    return mask | belongs[holes]
