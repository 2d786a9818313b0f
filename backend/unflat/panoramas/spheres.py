"""Tells a whole turn from an ordinary picture by its pixels: its ends join, and a sphere's poles converge."""

import cv2
import numpy as np
from unflat_models.imaging import resize_area

from unflat.photo.tiling import repeats

SURVEY, RING_SURVEY = (512, 256), (1024, 256)
ASIDE = (6, 12, 25, 50)  # columns from the join, at which the picture has moved on
JOIN_SHARE = 0.45  # the step across the join, at most, over the difference between such columns on its two sides
DETAIL = 31  # rows: what changes more slowly down a column is a backdrop's shading
CORRELATION = 0.5  # of the details of the two ends, at least
LEAST_DETAIL, LEAST_CHANGE = 1.0, 2.0  # levels in 255; a border or a plain backdrop joins and converges too
CAP, STRIDE = 12, 4  # pixels: the rows round a pole, and the distance over which their change is measured
STRETCH = 0.7  # their change along a row over that down a column, at most. In a photo the two are alike.
BAR, FLAT = 3, 0.6  # rows, and levels in 255
ALIKE = 0.35  # of their variation, the most that two eyes' thumbnails differ


def looks_like_sphere(rgb: np.ndarray) -> bool:
    survey = resize_area(rgb, SURVEY).astype(np.float32)
    return _ends_join(survey) and _poles_converge(survey) and not _has_bars(survey)


def looks_like_ring(rgb: np.ndarray) -> bool:
    survey = resize_area(rgb, RING_SURVEY).astype(np.float32)
    return _ends_join(survey) and not repeats(rgb, axis=0)


def are_two_eyes(first: np.ndarray, second: np.ndarray) -> bool:
    small = [resize_area(eye, (32, 16)).astype(np.float32) for eye in (first, second)]
    return _difference(*small) < ALIKE * _difference(small[0], small[0].mean(axis=1, keepdims=True))


def _ends_join(survey: np.ndarray) -> bool:
    """Whether the same details run into both ends, which match far better than columns a little way in."""
    smooth = cv2.blur(survey, (1, 5))
    ends = np.ascontiguousarray(smooth[:, [0, -1]])
    first, last = (ends - cv2.blur(ends, (1, DETAIL))).swapaxes(0, 1).reshape(2, -1)
    if min(first.std(), last.std()) < LEAST_DETAIL or np.corrcoef(first, last)[0, 1] < CORRELATION:
        return False
    change = max(_difference(smooth[:, aside], smooth[:, -1 - aside]) for aside in ASIDE)
    return change > LEAST_CHANGE and _difference(ends[:, 0], ends[:, 1]) < JOIN_SHARE * change


def _poles_converge(survey: np.ndarray) -> bool:
    """Round a pole, a few degrees are drawn out over the whole width."""
    caps = (cv2.blur(cap, (3, 1)) for cap in (survey[:CAP], survey[-CAP:]))
    changes = (
        (_difference(cap[:, STRIDE:], cap[:, :-STRIDE]), _difference(cap[STRIDE:], cap[:-STRIDE])) for cap in caps
    )
    return all(along < STRETCH * (down + 1) for along, down in changes)


def _has_bars(survey: np.ndarray) -> bool:
    """Of one flat colour, above and below."""
    edges = np.concatenate([survey[:BAR], survey[-BAR:]])
    return _difference(edges, edges.mean(axis=(0, 1))) < FLAT


def _difference(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.abs(one - other).mean())
