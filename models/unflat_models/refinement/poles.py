"""Poles, masts and ropes. An estimate lets stretches of them melt into their background, where a move snaps them.

The photo shows each as a straight ridge of colour, and inverse depth is linear along a straight thing.
"""

import cv2
import numpy as np

from unflat_models.imaging import damping_of, dilate, erode, greatest_channel
from unflat_models.refinement.plumb_lines import Plumb
from unflat_models.refinement.segments import ON_THE_LINE, SURVEY_SIZE, find_chains, fitted_lines

WIDEST = 16  # pixels at SURVEY_SIZE
STANDING_OUT = 0.1  # of the damped inverse depth
LEAST_FOUND = 0.15  # the share of its length that stands out in the estimate
LEAST_CONTRAST = 10  # levels of 255


def with_whole_poles(
    rgb: np.ndarray, inverse_depth: np.ndarray, sky: np.ndarray, plumb: Plumb
) -> tuple[np.ndarray, np.ndarray]:
    """Inverse depth and sky, of rgb's size."""
    is_sky, reach = sky > 0.5, max(round(WIDEST * max(sky.shape) / SURVEY_SIZE), 4)
    estimated, damping = inverse_depth * ~is_sky, float(damping_of(inverse_depth, sky))
    is_thin = estimated - dilate(erode(estimated, reach // 2), reach // 2) > STANDING_OUT * (estimated + damping)
    depth, colours = estimated.copy(), rgb.reshape(-1, 3)
    for start, end in find_chains(rgb, dilate(is_thin, reach // 4)):
        strip = _strip(start, end, depth.shape, reach)
        body = _ridge(colours.take(strip, axis=0), is_thin.take(strip).mean(axis=0))
        if not body.any():
            continue
        pixels = strip[:, dilate(body[None], reach // 4)[0]]
        own, stands_out = estimated.take(strip[:, body]).max(axis=1), is_thin.take(strip[:, body]).any(axis=1)
        line = _line(own, stands_out, strip[:, reach], damping, plumb)
        if line is not None:
            line = np.broadcast_to(line[:, None], pixels.shape)
            is_hidden = estimated.take(pixels) > line + np.where(is_thin.take(pixels), 2 * STANDING_OUT * line, 0)
            is_moved = (is_thin.take(pixels) | np.isin(pixels, strip[:, body])) & ~is_hidden
            depth.put(pixels[is_moved], line[is_moved])
    return np.where(depth > 0, depth, inverse_depth), np.where(is_sky & (depth > 0), np.float32(0), sky)


def _strip(start: np.ndarray, end: np.ndarray, shape: tuple[int, ...], reach: int) -> np.ndarray:
    """Flat indices (steps, 2 * reach + 1). It steps along the nearer axis, and so meets each pixel once."""
    major = int(abs(end[1] - start[1]) > abs(end[0] - start[0]))
    minor, (first, last), extent = 1 - major, sorted((start[major], end[major])), shape[::-1]
    along = np.arange(max(round(first), 0), min(round(last) + 1, extent[major]))[:, None]
    edge = start[minor] + (end[minor] - start[minor]) / (end[major] - start[major]) * (along - start[major])
    across = (np.rint(edge).astype(int) + np.arange(-reach, reach + 1)).clip(0, extent[minor] - 1)
    x, y = (across, along) if major else (along, across)
    return y * shape[1] + x


def _ridge(colours: np.ndarray, found: np.ndarray) -> np.ndarray:
    """bool: the columns beside a strip's middle that are mostly lighter, or mostly darker, than both their sides.

    The gap between two poles is a ridge too, so the one that the estimate has `found` more of counts.
    """
    middle = colours.shape[1] // 2
    hats = (
        cv2.morphologyEx(colours, each, np.ones((1, middle + 1))) for each in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
    )
    profiles = np.array([np.median(greatest_channel(hat), axis=0) for hat in hats])
    beside = profiles * (np.abs(np.arange(profiles.shape[1]) - middle) <= 2)
    polarity, peak = np.unravel_index((beside * found).argmax(), beside.shape)
    is_ridge = profiles[polarity] > max(beside[polarity, peak] / 2, LEAST_CONTRAST)
    runs = np.cumsum(~is_ridge)
    return is_ridge & is_ridge[peak] & (runs == runs[peak])


def _line(
    own: np.ndarray, stands_out: np.ndarray, pixels: np.ndarray, damping: float, plumb: Plumb
) -> np.ndarray | None:
    """Its true inverse depth. None if it is no pole, or is whole as it is."""
    if stands_out.mean() < LEAST_FOUND:
        return None
    # Where it has melted it says little, and where it has half melted it is too far.
    weights = 1 + 4 * stands_out * np.square(own / own[stands_out].max())
    first, last = fitted_lines(own[None], weights[None], damping)[0]
    line = np.linspace(first, last, len(own))
    is_on_line = np.abs(own - line) < 2 * ON_THE_LINE * (own + damping)
    if is_on_line.all():
        return None
    post = plumb.inverse_depth(pixels)
    if post is not None and stands_out.mean() > 0.5 and is_on_line.mean() < 1 - LEAST_FOUND:
        return post * np.quantile((own / post)[stands_out], 2 / 3)
    return line if line.min() > 0 and (is_on_line & stands_out).mean() > LEAST_FOUND else None
