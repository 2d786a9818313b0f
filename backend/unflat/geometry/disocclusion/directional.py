"""A smooth first guess at a hole: inverse-distance (Shepard) interpolation along rays cast in fixed directions.

A ray counts for more where it runs along a line of the picture, so that lines go on into the hole.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import erode, masked_blur, nearest_fill

# Directions as x and y. Each is also cast backwards.
HALF_TURN = [(1, 0), (4, 1), (2, 1), (1, 1), (1, 2), (1, 4), (0, 1), (-1, 4), (-1, 2), (-1, 1), (-2, 1), (-4, 1)]
RIM = 4  # the longest step: an empty rim this wide stops every ray before it wraps into the next row
BLURS = (3, 7, 15)  # from farther away, a ray sees a wider mean of what it hits
MIXED_DEPTH = 0.4  # jumps
BLUR_SPREAD = 0.7  # that width, for each pixel of distance
# A ray's weight is the exponential of the sum of these pulls.
FALLOFF = 2.0  # the power of distance
SIDEWAYS_PULL = 0.5  # floors, shelves and horizons go on sideways
LINE_PULL = 6.0
LINE_LENGTH = 60.0  # pixels at which a line's pull has halved
LINE_NOISE = 200.0  # of the structure tensor's trace: fainter lines count for little
LINE_WINDOW = 5
DEPTH_PULL = 1.2  # against a hit, for each jump by which it lies nearer or farther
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
    rim = ((RIM, RIM), (RIM, RIM))
    features, known, depth = np.pad(features, (*rim, (0, 0))), np.pad(known, rim), np.pad(depth, rim)
    pixels = np.flatnonzero(np.pad(wanted, rim))
    hits = _cast_rays(known, pixels)

    cosine, sine = _line_directions(features, known)
    along_line = cosine.take(hits.index) * hits.cosine + sine.take(hits.index) * hits.sine
    along_line /= 1 + hits.distance / LINE_LENGTH
    depth_apart = np.abs(np.where(known, depth, np.inf).take(hits.index) - depth.take(pixels))
    depth_apart /= looseness[wanted]
    score = LINE_PULL * along_line + SIDEWAYS_PULL * hits.cosine - DEPTH_PULL * depth_apart
    score -= FALLOFF * np.log(hits.distance)
    score[-1] += NEAREST_PULL
    weights = np.exp(score - score.max(axis=0))
    weights /= weights.sum(axis=0)

    width = BLUR_SPREAD * hits.distance * (1 - np.maximum(along_line, 0)) ** 2
    blur = np.minimum(np.log2(1 + width), len(BLURS)).astype(np.int32)
    blurred = _blurred_within_surfaces(features, known, depth, np.pad(looseness, rim))
    seen = blurred.view(np.uint32).take(hits.index + blur * known.size).view(np.uint8).reshape(*weights.shape, 4)
    guess = np.matmul(weights.T[:, None], seen.transpose(1, 0, 2).astype(np.float32))[:, 0]
    features.reshape(-1, 4)[pixels] = guess + 0.5
    to_known = np.zeros((*known.shape, 2), np.float32)
    to_known.reshape(-1, 2)[pixels] = hits.to_nearest
    return features[RIM:-RIM, RIM:-RIM], to_known[RIM:-RIM, RIM:-RIM]


def _blurred_within_surfaces(
    features: np.ndarray, known: np.ndarray, depth: np.ndarray, looseness: np.ndarray
) -> np.ndarray:
    """uint8 (blurs, h, w, 4). A blur that would take in another surface stays as narrow as the one before."""
    weight = known.astype(np.float32)
    blurred = [features]
    for side in BLURS:
        mean_depth = cv2.blur(depth * weight, (side, side)) / np.maximum(cv2.blur(weight, (side, side)), 1e-6)
        is_mixed = np.abs(mean_depth - depth) > MIXED_DEPTH * looseness
        blurred.append(cv2.copyTo(blurred[-1], is_mixed.view(np.uint8), masked_blur(features, known, side)))
    return np.stack(blurred)


def _cast_rays(known: np.ndarray, pixels: np.ndarray) -> _Hits:
    """The last ray leads to the nearest known pixel, so that every pixel has a hit. The others may end on the rim."""
    height, width = known.shape
    index = np.arange(known.size, dtype=np.int32)
    stops = np.pad(known[RIM:-RIM, RIM:-RIM], RIM, constant_values=True).ravel()
    before, after = np.where(stops, index, 0), np.where(stops, index, known.size - 1)[::-1]
    pixels = pixels.astype(np.int32)
    found, pixels_per_index = [], []
    for x, y in HALF_TURN:
        step = y * width + x
        found.append(_scan(np.maximum, before, step).take(pixels))
        found.append(_scan(np.minimum, after, step).take(known.size - 1 - pixels))
        pixels_per_index += 2 * [np.hypot(x, y) / step]
    distance = np.abs(np.array(found) - pixels).astype(np.float32) * np.array(pixels_per_index, np.float32)[:, None]

    nearest = nearest_fill(index.reshape(height, width), known).take(pixels)
    to_nearest = np.column_stack([nearest % width - pixels % width, nearest // width - pixels // width])
    distance = np.vstack([distance, np.hypot(*to_nearest.T, dtype=np.float32)])
    angles = np.repeat([2 * np.arctan2(y, x) for x, y in HALF_TURN], 2)
    cosine, sine = (np.append(part(angles), 0).astype(np.float32)[:, None] for part in (np.cos, np.sin))
    return _Hits(np.array([*found, nearest]), distance, cosine, sine, to_nearest)


def _scan(extreme: np.ufunc, values: np.ndarray, step: int) -> np.ndarray:
    """The running extreme over every `step`th value: in rows of that length, a direction is a column."""
    rows = np.concatenate([values, values[: -len(values) % step]]).reshape(-1, step)
    return extreme.accumulate(rows, axis=0).ravel()


def _line_directions(features: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the structure tensor: the cosine and sine of twice the angle of the lines, times their coherence."""
    grey, inside = cv2.cvtColor(features, cv2.COLOR_RGBA2GRAY), erode(known, 1)  # a hole's edge is no line
    x, y = (cv2.Sobel(grey, cv2.CV_32F, *order) * inside for order in ((1, 0), (0, 1)))
    xx, yy, xy = (cv2.blur(product, (LINE_WINDOW, LINE_WINDOW)) for product in (x * x, y * y, x * y))
    trace = xx + yy + LINE_NOISE
    return (yy - xx) / trace, -2 * xy / trace
