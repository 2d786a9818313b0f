"""A smooth first guess at a hole: inverse-distance (Shepard) interpolation along rays cast in fixed directions.

A ray counts for more where it runs along a line of the picture, so that lines go on into the hole.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import erode, masked_blur, nearest_fill

# Directions as x and y. Each is also cast backwards.
HALF_TURN = [(1, 0), (4, 1), (2, 1), (1, 1), (1, 2), (1, 4), (0, 1), (-1, 4), (-1, 2), (-1, 1), (-2, 1), (-4, 1)]
PADDING = 4  # the longest step: empty padding this wide stops every ray before it wraps into the next row
# A pixel whose rays all met another surface casts fewer again, through that surface.
CASTS = (HALF_TURN, HALF_TURN[::3], HALF_TURN[::6])
ASTRAY = 1.5  # jumps between a pixel and what its rays met, from which that is another surface

BLURS = (3, 7, 15)  # from farther away, a ray sees a wider mean of what it hits
BLUR_SPREAD = 1.0  # that width, for each pixel of distance
STREAK_DISTANCE, STREAK_BLUR = 4, 5  # pixels
MIXED_DEPTH = 0.4  # jumps
SHORTEST_LINE, LONGEST_LINE = 8, 120  # pixels at which a line's pull has halved
LINE_NOISE = 1000.0  # of the structure tensor's trace, times its window: fainter lines count for little
LINE_WINDOW, EDGE_WINDOW, STEADY_WINDOW = 5, 9, 17
GLANCING = (0.4, 0.85)  # cosines of twice a line's angle to the edge: it counts fully, and not at all

# A ray's weight is the exponential of the sum of these pulls.
FALLOFF = 1.8  # the power of distance
LINE_PULL = 6.0
SIDEWAYS_PULL = 0.5  # floors, shelves and horizons go on sideways
DEPTH_PULL = 2.0  # against a hit, for each jump by which it lies nearer or farther
NEAREST_PULL = -2.0  # of the one ray that has no direction


@dataclass(frozen=True)
class _Hits:
    """float32 (rays, pixels), but for the index."""

    index: np.ndarray  # flat, of the first known pixel on the ray
    distance: np.ndarray
    cosine: np.ndarray  # of twice the ray's angle, so that opposite directions agree; (rays, 1)
    sine: np.ndarray
    to_nearest: np.ndarray  # (pixels, 2), x and y


def interpolate_along_rays(
    features: np.ndarray, known: np.ndarray, wanted: np.ndarray, depth: np.ndarray, looseness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """uint8 (h, w, 4) `features` with the `wanted` pixels guessed, and their way (h, w, 2) to the nearest `known` one.

    `depth` (h, w) is in jumps, and a difference of `looseness` (h, w) or more tells two surfaces apart.
    """
    padding, inside = ((PADDING, PADDING), (PADDING, PADDING)), np.s_[PADDING:-PADDING, PADDING:-PADDING]
    features = np.pad(features, (*padding, (0, 0)))
    known, wanted, depth, looseness = (np.pad(each, padding) for each in (known, wanted, depth, looseness))
    edge = _Edge(features, known, depth, looseness)
    to_known, astray = np.zeros((*known.shape, 2), np.float32), np.full(known.size, np.inf, np.float32)
    pixels, stops = np.flatnonzero(wanted), known
    for directions in CASTS:
        if not len(pixels) or not stops.any():
            break
        hits = _cast_rays(stops, pixels, directions)
        guess, depth_apart = edge.seen_from(pixels, hits)
        better = depth_apart < astray[pixels]
        chosen = pixels[better]
        features.reshape(-1, 4)[chosen], to_known.reshape(-1, 2)[chosen] = guess[better], hits.to_nearest[better]
        astray[chosen] = depth_apart[better]
        pixels = pixels[astray[pixels] > ASTRAY]
        if len(pixels):
            stops = stops & (depth < np.median(depth.take(pixels)) + looseness)

    # Far from the edge, single rays would show as streaks.
    is_deep = np.hypot(to_known[..., 0], to_known[..., 1]) > STREAK_DISTANCE
    smooth = edge.blurred(features, known | wanted, STREAK_BLUR, otherwise=features)
    return cv2.copyTo(smooth, is_deep.view(np.uint8), features)[inside], to_known[inside]


class _Edge:
    """What rays can see of the known pixels."""

    def __init__(self, features: np.ndarray, known: np.ndarray, depth: np.ndarray, looseness: np.ndarray) -> None:
        self._depth, self._looseness, self._known_depth = depth, looseness, np.where(known, depth, np.float32(1e6))
        grey, inside = cv2.cvtColor(features, cv2.COLOR_RGBA2GRAY), erode(known, 1)  # the hole's edge is no line
        cosine, sine = _line_directions(grey, inside, LINE_WINDOW)
        # A line along the hole's edge is more likely a shadow, a glow or a vignette than something that goes on.
        edge_cosine, edge_sine = _line_directions(known * np.uint8(255), np.ones_like(known), EDGE_WINDOW)
        along_edge = (cosine * edge_cosine + sine * edge_sine) / np.maximum(np.hypot(cosine, sine), 1e-6)
        runs_in = np.clip((GLANCING[1] - along_edge) / (GLANCING[1] - GLANCING[0]), 0, 1)
        self._cosine, self._sine = cosine * runs_in, sine * runs_in
        # A line that has kept its direction for long is likely to go on for long.
        steadiness = np.hypot(*_line_directions(grey, inside, STEADY_WINDOW))
        self._line_length = SHORTEST_LINE + LONGEST_LINE * np.square(np.square(steadiness))
        blurs = [features]
        for side in BLURS:
            blurs.append(self.blurred(features, known, side, otherwise=blurs[-1]))
        self._blurs = np.stack(blurs).view(np.uint32)  # four channels as one word, which is the fastest to gather

    def seen_from(self, pixels: np.ndarray, hits: _Hits) -> tuple[np.ndarray, np.ndarray]:
        """The weighted mean of the hits' features, uint8 (n, 4), and of how far apart in depth they are."""
        along_line = self._cosine.take(hits.index) * hits.cosine + self._sine.take(hits.index) * hits.sine
        along_line /= 1 + hits.distance / self._line_length.take(hits.index)
        apart = np.abs(self._known_depth.take(hits.index) - self._depth.take(pixels)) / self._looseness.take(pixels)
        pull = LINE_PULL * along_line + SIDEWAYS_PULL * hits.cosine - DEPTH_PULL * apart
        pull -= FALLOFF * np.log(hits.distance)
        pull[-1] += NEAREST_PULL
        weights = np.exp(np.maximum(pull - pull.max(axis=0), -30))  # no smaller: denormal numbers are slow
        weights /= weights.sum(axis=0)

        width = BLUR_SPREAD * hits.distance * np.square(1 - np.maximum(along_line, 0))
        blur = np.minimum(np.log2(1 + width), len(BLURS)).astype(np.int32)
        seen = self._blurs.take(hits.index + blur * self._depth.size).view(np.uint8).reshape(*weights.shape, 4)
        means = [np.einsum("rn,rn->n", weights, each.astype(np.float32)) for each in cv2.split(seen)]
        return (np.column_stack(means) + 0.5).astype(np.uint8), np.einsum("rn,rn->n", weights, apart)

    def blurred(self, features: np.ndarray, mask: np.ndarray, side: int, otherwise: np.ndarray) -> np.ndarray:
        """The masked mean in a square, or `otherwise` where that would take in another surface."""
        weight, window = mask.astype(np.float32), (side, side)
        mean_depth = cv2.blur(self._depth * weight, window) / np.maximum(cv2.blur(weight, window), 1e-6)
        is_mixed = np.abs(mean_depth - self._depth) > MIXED_DEPTH * self._looseness
        return cv2.copyTo(otherwise, is_mixed.view(np.uint8), masked_blur(features, mask, side))


def _cast_rays(known: np.ndarray, pixels: np.ndarray, directions: list[tuple[int, int]]) -> _Hits:
    """The last ray leads to the nearest known pixel, so that every pixel has a hit. Others may end on the padding."""
    height, width = known.shape
    index = np.arange(known.size, dtype=np.int32)
    stops = np.pad(known[PADDING:-PADDING, PADDING:-PADDING], PADDING, constant_values=True).ravel()
    before, after = np.where(stops, index, 0), np.where(stops, index, known.size - 1)[::-1]
    pixels = pixels.astype(np.int32)
    found, pixels_per_index = [], []
    for x, y in directions:
        step = y * width + x
        found.append(_scan(np.maximum, before, step).take(pixels))
        found.append(_scan(np.minimum, after, step).take(known.size - 1 - pixels))
        pixels_per_index += 2 * [np.hypot(x, y) / step]
    distance = np.abs(np.array(found) - pixels).astype(np.float32) * np.array(pixels_per_index, np.float32)[:, None]

    nearest = nearest_fill(index.reshape(height, width), known).take(pixels)
    to_nearest = np.column_stack([nearest % width - pixels % width, nearest // width - pixels // width])
    distance = np.vstack([distance, np.hypot(*to_nearest.T, dtype=np.float32)])
    angles = np.repeat([2 * np.arctan2(y, x) for x, y in directions], 2)
    cosine, sine = (np.append(part(angles), 0).astype(np.float32)[:, None] for part in (np.cos, np.sin))
    return _Hits(np.array([*found, nearest]), distance, cosine, sine, to_nearest)


def _scan(extreme: np.ufunc, values: np.ndarray, step: int) -> np.ndarray:
    """The running extreme over every `step`th value: in rows of that length, a direction is a column."""
    rows = np.concatenate([values, values[: -len(values) % step]]).reshape(-1, step)
    return extreme.accumulate(rows, axis=0).ravel()


def _line_directions(grey: np.ndarray, inside: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """From the structure tensor: the cosine and sine of twice the angle of the lines, times their coherence."""
    x, y = (cv2.Sobel(grey, cv2.CV_32F, *order) * inside for order in ((1, 0), (0, 1)))
    xx, yy, xy = (cv2.blur(product, (side, side)) for product in (x * x, y * y, x * y))
    trace = xx + yy + LINE_NOISE / side
    return (yy - xx) / trace, -2 * xy / trace
