"""Turns cuts, which follow the pixels' stairs, into smooth lines with few corners."""

from dataclasses import dataclass

import numpy as np
from unflat_models.imaging import DAMPING

from unflat.geometry.surface.cuts import Cuts

SMOOTHING_PASSES = 3
GREATEST_SHIFT = 0.3  # pixels: two lines are at least 0.7 apart, so smoothing cannot make them cross


@dataclass(frozen=True)
class Outlines:
    """All lines, point by point and end to end. A point where lines meet is listed once for each of them."""

    xy: np.ndarray  # float (n, 2), pixels from the picture's top left corner
    name: np.ndarray  # int (n,), equal for the same point
    sides: np.ndarray  # int (n, 2): flat indices into the map padded by 1, of the pixels left and right of the line
    first: np.ndarray  # int (lines,), where each line starts
    last: np.ndarray  # int (lines,)

    def segments(self, kept: np.ndarray) -> np.ndarray:
        """int (m, 2): the points at the ends of each straight piece."""
        corners = np.flatnonzero(kept)
        pairs = np.column_stack([corners[:-1], corners[1:]])
        return pairs[~np.isin(pairs[:, 0], self.last)]


@dataclass(frozen=True)
class Tolerance:
    outline: float  # pixels between a cut and its straight pieces
    depth: float  # in log inverse depth
    uv_error: float  # pixels by which a texture may slide, since a face interpolates it in space and not in the picture
    span: float = 24  # pixels: the usual longest edge


def trace(cuts: Cuts) -> Outlines:
    """Left and right are meant as in a drawing whose y runs up, which is how the triangulator sees the picture."""
    height, width = cuts.vertical.shape[0], cuts.horizontal.shape[1]
    stride = width + 2  # a pixel corner has the number of the padded map's pixel above and left of it
    down, along = (
        rows * stride + columns for rows, columns in (np.nonzero(cuts.vertical), np.nonzero(cuts.horizontal))
    )
    # Each cut can be walked both ways: step 2i leads along cut i, and step 2i + 1 back.
    start = np.concatenate([np.column_stack([down, down + stride]), np.column_stack([along, along + 1])]).ravel()
    left = np.concatenate(
        [np.column_stack([down + stride, down + stride + 1]), np.column_stack([along + stride + 1, along + 1])]
    ).ravel()

    junction = np.pad(cuts.meeting() != 2, ((0, 0), (0, 1)))
    junction[::height, [0, width]] = True  # the photo keeps its corners
    from_junction = junction.ravel()[start]
    passing = np.flatnonzero(~from_junction)
    pairs = passing[np.argsort(start[passing], kind="stable")].reshape(-1, 2)
    following = np.full(len(start), -1)
    following[pairs ^ 1] = pairs[:, ::-1]
    steps, line_starts = _walk(following.tolist(), np.flatnonzero(from_junction).tolist())

    # A line runs from a corner, through the middle of each of its cuts, to a corner.
    line_ends = np.append(line_starts[1:], len(steps))
    first, last = line_starts + 2 * np.arange(len(line_starts)), line_ends + 2 * np.arange(len(line_starts)) + 1
    steps = np.insert(steps, np.column_stack([line_starts, line_ends]).ravel(), 0)
    steps[first], steps[last] = steps[first + 1], steps[last - 1]
    behind, ahead = start[steps], start[steps ^ 1]
    ahead[first], behind[last] = behind[first], ahead[last]
    xy = np.column_stack([behind % stride + ahead % stride, behind // stride + ahead // stride]) / 2
    name = np.where(behind == ahead, -1 - behind, np.arange(len(steps)))
    movable = (behind != ahead) & (xy > 0).all(axis=1) & (xy < (width, height)).all(axis=1)
    return Outlines(_smoothed(xy, movable), name, np.column_stack([left[steps], left[steps ^ 1]]), first, last)


def _walk(following: list[int], openings: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Every cut once, line after line: first the lines between junctions, then the closed loops."""
    walked = bytearray(len(following) // 2)
    steps: list[int] = []
    line_starts = []
    for step in (*openings, *range(0, len(following), 2)):
        if not walked[step >> 1]:
            line_starts.append(len(steps))
            while step >= 0 and not walked[step >> 1]:
                walked[step >> 1] = True
                steps.append(step)
                step = following[step]
    return np.array(steps), np.array(line_starts)


def _smoothed(xy: np.ndarray, movable: np.ndarray) -> np.ndarray:
    smooth = xy.copy()
    for _ in range(SMOOTHING_PASSES):
        smooth[1:-1] += movable[1:-1, None] * (smooth[:-2] + smooth[2:] - 2 * smooth[1:-1]) / 4
    shift = smooth - xy
    return xy + shift * (GREATEST_SHIFT / np.maximum(np.hypot(*shift.T), GREATEST_SHIFT))[:, None]


def perspective_uv_error(length: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """How far the texture slides at the middle of an edge, given its length and the inverse depth of its ends."""
    return length * np.abs(start - end) / (2 * (start + end) + 1e-12)


def simplified(outlines: Outlines, padded_inverse_depth: np.ndarray, tolerance: Tolerance) -> np.ndarray:
    """bool (n,): the points to keep. This is Douglas-Peucker on all lines at once, minding the depth on both sides."""
    first, last = outlines.first, outlines.last
    kept = np.zeros(len(outlines.xy), bool)
    kept[first] = kept[last] = True
    # Two lines between the same junctions, or the halves of a loop, must not fall onto each other.
    ends = np.sort(np.column_stack([outlines.name[first], outlines.name[last]]), axis=1)
    _, route, lines_on_route = np.unique(ends[:, 0] * (1 << 31) + ends[:, 1], return_inverse=True, return_counts=True)
    doubled = (lines_on_route[route] > 1) | (ends[:, 0] == ends[:, 1])
    for third in (1, 2):
        kept[(first + (last - first) * third // 3)[doubled]] = True

    x, y = outlines.xy.T.astype(np.float32)
    sides = padded_inverse_depth.ravel()[outlines.sides.T]
    begin, end = outlines.segments(kept).T
    while (divisible := end - begin > 1).any():
        begin, end = begin[divisible], end[divisible]
        counts = end - begin - 1
        offsets = np.cumsum(counts) - counts
        a, b = np.repeat(begin, counts), np.repeat(end, counts)
        inner = np.arange(len(a)) + np.repeat(begin + 1 - offsets, counts)

        chord_x, chord_y, from_x, from_y = x[b] - x[a], y[b] - y[a], x[inner] - x[a], y[inner] - y[a]
        length = np.hypot(chord_x, chord_y)
        share = np.clip((from_x * chord_x + from_y * chord_y) / (length * length + 1e-9), 0, 1)
        error = np.hypot(from_x - share * chord_x, from_y - share * chord_y) / tolerance.outline
        sag = length / tolerance.span
        for side in sides:
            at_a, at_b, own = side[a], side[b], side[inner]
            error = np.maximum(error, np.abs(at_a + share * (at_b - at_a) - own) / ((own + DAMPING) * tolerance.depth))
            sag = np.maximum(sag, perspective_uv_error(length, at_a, at_b) / tolerance.uv_error)
        worst_error, worst = greatest_in_runs(np.maximum(error, 4 * share * (1 - share) * sag), inner, offsets)

        split = worst_error > 1
        kept[worst[split]] = True
        begin, end = np.append(begin[split], worst[split]), np.append(worst[split], end[split])
    return kept


def greatest_in_runs(values: np.ndarray, labels: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The greatest of the values (none negative) in each run that starts at an offset, and the label it carries."""
    # Such floats sort as their bits do, so one pass over (value, label) pairs finds both.
    pairs = np.empty((len(values), 2), np.int32)
    pairs[:, 0], pairs[:, 1] = labels, values.astype(np.float32, copy=False).view(np.int32)
    best = np.maximum.reduceat(pairs.view(np.int64).ravel(), offsets).view(np.int32).reshape(-1, 2)
    return best[:, 1].view(np.float32), best[:, 0]
