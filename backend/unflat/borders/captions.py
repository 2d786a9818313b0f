"""Lettering laid over a picture. The networks do not see it, and each caption stands whole in front of the scene."""

from dataclasses import replace

import cv2
import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.imaging import dilate, push_pull_fill

INKS = (  # the lowest and highest RGB of white, yellow and black
    ((215, 215, 215), (255, 255, 255)),
    ((215, 185, 0), (255, 255, 120)),
    ((0, 0, 0), (24, 24, 24)),
)
LETTER_HEIGHTS = (0.02, 0.25)  # of the shorter side
LEAST_LETTER = 7  # pixels
LEAST_LETTERS, LEAST_LENGTH = 4, 0.15  # in a line; of the picture's width
# In letter heights:
WIDEST_LETTER, WORD_GAP, BASELINE, THICKEST_STROKE, THICKEST_OUTLINE = 3.0, 1.2, 0.08, 0.45, 0.15
ON_BASELINE = 0.7  # share of the letters; the rest have descenders
STROKE_SPREAD = 0.25  # of their mean
SOLID = 0.8  # share of its convex hull that a window, a lamp or an I fills
CRISP = 60  # levels between the ink and what lies just outside it
NEARLY_ALL = 0.8  # of the way round the letters
ONE_SURFACE = 0.1  # in log depth; lettering with no more than this under it is a sign on a wall
IN_FRONT = 1.15  # times the nearest inverse depth under a caption


def find_captions(rgb: np.ndarray) -> list[np.ndarray]:
    """A bool (h, w) for each level line of letters in one plain ink, with their outlines."""
    captions = []
    for lowest, highest in INKS:
        ink = cv2.inRange(rgb, np.array(lowest), np.array(highest))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
        lines = (line for line in _lines(stats, labels.shape) if _is_lettering(labels, stats[line], line))
        captions += [_with_outline(rgb, labels, stats, line) for line in lines]
    return [caption for caption in captions if caption.any()]


def without_captions(rgb: np.ndarray, captions: list[np.ndarray]) -> np.ndarray:
    if not captions:
        return rgb
    return np.rint(push_pull_fill(rgb, ~dilate(np.logical_or.reduce(captions), 1))).astype(np.uint8)


def with_captions(estimate: Estimate, captions: list[np.ndarray]) -> Estimate:
    """On one upright pane before all that they cover."""
    is_sky, log_depth = estimate.is_sky, np.log(estimate.inverse_depth)
    loose = [
        each for each in captions if is_sky[each].any() or np.ptp(np.percentile(log_depth[each], (2, 98))) > ONE_SURFACE
    ]
    if not loose or is_sky.all():
        return estimate
    letters = np.logical_or.reduce(loose)
    nearest = estimate.inverse_depth[letters & ~is_sky].max(initial=np.median(estimate.inverse_depth[~is_sky]))
    inverse_depth = np.where(letters, np.float32(IN_FRONT * nearest), estimate.inverse_depth)
    return replace(estimate, inverse_depth=inverse_depth, sky=estimate.sky * ~letters)


def _lines(stats: np.ndarray, shape: tuple[int, ...]) -> list[list[int]]:
    """Chains of marks of a letter's size that stand side by side."""
    left, top, width, height, _ = stats.T
    lowest, highest = (share * min(shape) for share in LETTER_HEIGHTS)
    is_letter = (height >= max(lowest, LEAST_LETTER)) & (height <= highest) & (width <= WIDEST_LETTER * height)
    lines: list[list[int]] = []
    for mark in sorted(np.flatnonzero(is_letter), key=lambda mark: left[mark]):
        last = np.array([line[-1] for line in lines], int)
        overlap = np.minimum(top[last] + height[last], top[mark] + height[mark]) - np.maximum(top[last], top[mark])
        taller, gap = np.maximum(height[last], height[mark]), left[mark] - left[last] - width[last]
        follows = np.flatnonzero((overlap >= taller / 2) & (gap <= WORD_GAP * taller) & (gap > -taller / 3))
        if follows.size:
            lines[follows[0]].append(mark)
        else:
            lines.append([mark])
    is_long = [left[line[-1]] + width[line[-1]] - left[line[0]] >= LEAST_LENGTH * shape[1] for line in lines]
    return [line for line, long in zip(lines, is_long, strict=True) if long and len(line) >= LEAST_LETTERS]


def _is_lettering(labels: np.ndarray, boxes: np.ndarray, line: list[int]) -> bool:
    """Letters share a baseline and a stroke width, and most have bays or holes."""
    size, bottoms = np.median(boxes[:, 3]), boxes[:, 1] + boxes[:, 3]
    if (np.abs(bottoms - np.median(bottoms)) <= max(BASELINE * size, 1)).mean() < ON_BASELINE:
        return False
    strokes, solidities = [], []
    for mark, (left, top, width, height, area) in zip(line, boxes, strict=True):
        shape = np.pad(labels[top : top + height, left : left + width] == mark, 1).view(np.uint8)
        strokes.append(2 * cv2.distanceTransform(shape, cv2.DIST_L2, 3).max())
        solidities.append(area / max(cv2.contourArea(cv2.convexHull(cv2.findNonZero(shape))), 1))
    is_one_pen = np.std(strokes) <= STROKE_SPREAD * np.mean(strokes) and np.mean(strokes) <= THICKEST_STROKE * size
    return bool(is_one_pen and np.median(solidities) < SOLID + 4 / size)


def _with_outline(rgb: np.ndarray, labels: np.ndarray, stats: np.ndarray, line: list[int]) -> np.ndarray:
    """Also with its dots and commas. Empty if its edges are not crisp."""
    starts, ends = stats[:, :2], stats[:, :2] + stats[:, 2:4]
    size = int(np.median(stats[line, 3]))
    first, last = np.maximum(starts[line].min(axis=0) - size // 2, 0), ends[line].max(axis=0) + size // 2
    box = np.s_[first[1] : last[1], first[0] : last[0]]
    is_within = (starts >= first).all(axis=1) & (ends <= last).all(axis=1) & (stats[:, 4] >= (size / 10) ** 2)
    is_within[0] = False
    distance = cv2.distanceTransform((~is_within[labels[box]]).view(np.uint8), cv2.DIST_L2, 3)
    grey = cv2.cvtColor(rgb[box], cv2.COLOR_RGB2GRAY)
    ink, *rings = (grey[np.rint(distance) == reach] for reach in range(max(round(THICKEST_OUTLINE * size), 2) + 1))
    caption = np.zeros(labels.shape, bool)
    if rings[1].size and (np.abs(rings[1] - np.median(ink)) >= CRISP).mean() >= NEARLY_ALL:
        opposite = 0 if np.median(ink) > 127 else 255
        outlined = [
            reach for reach, ring in enumerate(rings, 1) if (np.abs(ring - float(opposite)) < CRISP).mean() > NEARLY_ALL
        ]
        caption[box] = distance <= max(outlined, default=0) + 1
    return caption
