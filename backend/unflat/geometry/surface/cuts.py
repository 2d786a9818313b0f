"""Finds occlusion edges, and makes a depth map's edges sharp enough to cut along.

Inverse depth is here measured in multiples of the subject's, with 0 where there is no surface. Planes are linear in
it, and a sideways camera move shifts each pixel in proportion to it.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import DAMPING, dilate, erode, nearest_fill

WEAK_SHARE = 0.5  # a cut, once begun, goes on while the step is this share of a full jump
SHORTEST_CUT = 4  # full jumps, in pixels
NEAR_SHARE = 0.4  # a pixel this far up a ramp belongs to the near side


@dataclass(frozen=True)
class Cuts:
    """The borders between pixels along which the surface is open. A surface's end at the photo's edge is one."""

    vertical: np.ndarray  # bool (h, w + 1): on the left of each pixel
    horizontal: np.ndarray  # bool (h + 1, w): above each pixel

    def __or__(self, other: "Cuts") -> "Cuts":
        return Cuts(self.vertical | other.vertical, self.horizontal | other.horizontal)

    def beside(self) -> np.ndarray:
        """bool (h, w): the pixels that touch a cut."""
        return self.vertical[:, :-1] | self.vertical[:, 1:] | self.horizontal[:-1] | self.horizontal[1:]

    def near_side(self, inverse_depth: np.ndarray) -> np.ndarray:
        """bool (h, w): the pixels that have something farther across a cut."""
        near = np.zeros(inverse_depth.shape, bool)
        for cuts, values, marks in ((self.horizontal, inverse_depth, near), (self.vertical.T, inverse_depth.T, near.T)):
            marks[:-1] |= cuts[1:-1] & (values[:-1] > values[1:])
            marks[1:] |= cuts[1:-1] & (values[1:] > values[:-1])
        return near

    def meeting(self) -> np.ndarray:
        """uint8 (h + 1, w + 1): how many cuts meet at each pixel corner."""
        count = np.zeros((self.horizontal.shape[0], self.vertical.shape[1]), np.uint8)
        count[:-1] += self.vertical
        count[1:] += self.vertical
        count[:, :-1] += self.horizontal
        count[:, 1:] += self.horizontal
        return count

    def drawn(self) -> np.ndarray:
        """uint8 (2h + 1, 2w + 1): 1 along the cuts. The pixels themselves lie at odd rows and columns."""
        picture = np.zeros((2 * self.horizontal.shape[0] - 1, 2 * self.vertical.shape[1] - 1), np.uint8)
        picture[1::2, ::2], picture[::2, 1::2], picture[::2, ::2] = self.vertical, self.horizontal, self.meeting() > 0
        return picture

    def pieces(self) -> np.ndarray:
        """int32 (h, w): a number for each piece that the cuts set free."""
        return cv2.connectedComponents(1 - self.drawn(), connectivity=4)[1][1::2, 1::2]


def damped_log(inverse_depth: np.ndarray) -> np.ndarray:
    """Log inverse depth, a scale on which equal steps matter equally. It flattens out for distant things."""
    return np.log(inverse_depth + np.float32(DAMPING))


def find_cuts(
    inverse_depth: np.ndarray, jump: float, parts: np.ndarray | None = None, whole: np.ndarray | None = None
) -> Cuts:
    """Cuts where the log inverse depth steps by `jump`, round the empty places, and between the numbered `parts`.

    Steps inside the mask `whole` are not cut.
    """
    solid = inverse_depth > 0
    cuts = traced_cuts(damped_log(inverse_depth), solid, np.float32(jump), SHORTEST_CUT * jump, whole)
    return cuts if parts is None else cuts | borders_of(parts * solid)


def traced_cuts(
    heights: np.ndarray,
    solid: np.ndarray,
    jumps: np.ndarray | np.float32,
    least: float,
    whole: np.ndarray | None = None,
) -> Cuts:
    """By hysteresis. The `jumps` may differ from pixel to pixel, and those of one cut add up to at `least` this."""
    is_open, jumps = solid if whole is None else solid & ~whole, np.broadcast_to(jumps, solid.shape)
    across = _excess(np.diff(heights, axis=1) * (is_open[:, 1:] & is_open[:, :-1]), 1, 3)
    down = _excess(np.diff(heights, axis=0) * (is_open[1:] & is_open[:-1]), 0, 3)
    borders = borders_of(solid)
    weak = borders | Cuts(
        np.pad(across > WEAK_SHARE * jumps[:, 1:], ((0, 0), (1, 1))),
        np.pad(down > WEAK_SHARE * jumps[1:], ((1, 1), (0, 0))),
    )
    count, lines = cv2.connectedComponents(weak.drawn(), connectivity=4)
    vertical_line, horizontal_line = lines[1::2, ::2], lines[::2, 1::2]
    sums = np.zeros(count)
    for line, steps, jump in ((vertical_line[:, 1:-1], across, jumps[:, 1:]), (horizontal_line[1:-1], down, jumps[1:])):
        is_strong = steps > jump
        sums += np.bincount(line[is_strong], steps[is_strong], count)
    kept = sums >= least
    kept[vertical_line[borders.vertical]] = kept[horizontal_line[borders.horizontal]] = True
    weak.vertical[weak.vertical] = kept[vertical_line[weak.vertical]]
    weak.horizontal[weak.horizontal] = kept[horizontal_line[weak.horizontal]]

    joined = weak.meeting() > 1  # loose ends a pixel long are noise
    return Cuts(weak.vertical & joined[:-1] & joined[1:], weak.horizontal & joined[:, :-1] & joined[:, 1:])


def borders_of(regions: np.ndarray) -> Cuts:
    padded = np.pad(regions, 1)
    return Cuts(padded[1:-1, 1:] != padded[1:-1, :-1], padded[1:, 1:-1] != padded[:-1, 1:-1])


def _excess(steps: np.ndarray, axis: int, widest: int) -> np.ndarray:
    """How much steeper each step is than a slope that lasts `widest` pixels, such as a floor at a grazing angle."""
    if steps.size == 0:
        return steps
    window = np.ones((widest, 1) if axis == 0 else (1, widest), np.uint8)
    rising, falling = (cv2.morphologyEx(np.maximum(part, 0), cv2.MORPH_TOPHAT, window) for part in (steps, -steps))
    return rising + falling


def on_ramps(inverse_depth: np.ndarray, jump: float, widest: int) -> np.ndarray:
    """bool (h, w): pixels that fly between two surfaces, on a ramp narrower than `widest` pixels."""
    log_inverse_depth = damped_log(inverse_depth)
    flying = np.zeros(log_inverse_depth.shape, bool)
    for axis in (0, 1):
        steps = np.diff(log_inverse_depth, axis=axis)
        steep = np.moveaxis(_excess(steps, axis, widest) > jump / 3, axis, 0)
        rising = np.moveaxis(steps > 0, axis, 0)
        np.moveaxis(flying, axis, 0)[1:-1] |= steep[1:] & steep[:-1] & (rising[1:] == rising[:-1])
    return flying


def sharpened(inverse_depth: np.ndarray, jump: float, widest: int) -> np.ndarray:
    """Every flying pixel joins the surface at the top or at the foot of its ramp."""
    flying = on_ramps(inverse_depth, jump, widest)
    if not flying.any():
        return inverse_depth
    top, foot = np.where(flying, np.float32(0), inverse_depth), np.where(flying, np.float32(np.inf), inverse_depth)
    ramps = flying.view(np.uint8)
    for _ in range(widest - 2):  # each end creeps along the ramp alone, and so never leaps a thin thing
        top, foot = cv2.copyTo(dilate(top, 1), ramps, top), cv2.copyTo(erode(foot, 1), ramps, foot)
    own, top, foot = inverse_depth[flying], top[flying], foot[flying]
    top, foot = np.maximum(top, own), np.minimum(foot, own)
    rise = damped_log(top) - damped_log(foot)
    side = np.where(damped_log(own) - damped_log(foot) > NEAR_SHARE * rise, top, foot)
    result = inverse_depth.copy()
    result[flying] = np.where(rise > jump, side, own)
    return result


def without_crumbs(inverse_depth: np.ndarray, cuts: Cuts, smallest: int) -> np.ndarray:
    """Loose pieces of fewer than `smallest` pixels become part of what surrounds them."""
    pieces = cuts.pieces()
    small = (np.bincount(pieces.ravel()) < smallest).take(pieces)
    # A slanted wire is a chain of small pieces that touch at their corners.
    _, chains, stats, _ = cv2.connectedComponentsWithStats(small.view(np.uint8), connectivity=8)
    return nearest_fill(inverse_depth, ~small | (stats[:, cv2.CC_STAT_AREA] >= 2 * smallest)[chains])
