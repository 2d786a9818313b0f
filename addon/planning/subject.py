"""What a shot is of: which cells of the depth grid are the subject, and where its heads are."""

from dataclasses import dataclass

import numpy as np

from .depth_grid import GRID, DepthGrid, grid_tangents

SKY_FACTOR = 1000  # where nothing is hit counts as this many times the farthest thing
MIN_SALIENCY = 0.03
SALIENCY_CELLS = GRID // 14 * 2 + 1  # the side of a window; anything much smaller is no subject
CENTRE_SPREAD = 0.3

MIN_PROMINENCE = 0.04
PROMINENCE_SHARE = 0.3  # of the seed's, that the rest of the subject has at least
# The step in log depth between neighbouring cells of one thing: more, the more it stands out.
STEPS = (0.12, 0.4)
MAX_DEPTH_RATIO = 2.2  # between any part of the subject and its seed
COMPANION_DEPTH_RATIO = 1.45
COMPANION_AREA = 0.2  # of the subject's

THINNEST_ROWS = 5
EDGE_CELLS = 3
SPARE_ROWS = GRID // 6  # at the top of a subject that the photo already cuts off there
CUT_WIDTH = 0.4  # of the subject's widest row

HEAD_ZONE = 0.4  # the upper share of the subject in which a peak of its outline is a head
HEAD_CELLS = GRID // 24  # how far to each side a peak is the highest
HEAD_HEIGHT = 0.12  # of the subject's; the outline from a peak down to here stands for the head's width


@dataclass(frozen=True)
class Subject:
    """Points in the photo camera's space. Where nothing has its top in the photo, there is only a centre."""

    centre: np.ndarray  # (3,)
    whole: np.ndarray  # (n, 3), its outline
    heads: np.ndarray  # (n, 3), the upper outline of each head
    top: np.ndarray  # (1, 3), its highest point
    is_cut: np.ndarray  # bool (4,), by the photo's left, bottom, right and top edges


def find_subject(grid: DepthGrid, pivot: np.ndarray | None = None) -> Subject:
    """What stands at a picked pivot; else what the artist has split off; else what stands out most."""
    centre, mask = _centre_and_mask(grid, pivot)
    if not mask.any() or _runs_out_at_top(mask):
        nothing = np.empty((0, 3))
        return Subject(centre, nothing, nothing, nothing, np.zeros(4, bool))
    widths = mask.sum(axis=1)
    is_wide_above, is_wide_below = widths[[0, -1]] > CUT_WIDTH * widths.max()  # feet that only touch an edge are whole
    is_cut = np.array([mask[:, :EDGE_CELLS].any(), is_wide_below, mask[:, -EDGE_CELLS:].any(), is_wide_above])
    if is_wide_above and mask[SPARE_ROWS:].any():
        mask = mask & (np.arange(GRID) >= SPARE_ROWS)[:, None]
    outline = mask & ~np.logical_and.reduce(_neighbours(mask))
    heads = outline & _head_zones(mask)
    return Subject(centre, grid.points[outline], grid.points[heads], grid.points[_summit(mask)][None], is_cut)


def _centre_and_mask(grid: DepthGrid, pivot: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    depth = np.where(grid.is_solid, grid.depth, SKY_FACTOR * grid.depth[grid.is_solid].max())
    central, prominence = _prominence(depth)
    if pivot is not None:
        seed = _nearest_cell(grid, pivot, grid.is_solid)
        return pivot, _trimmed(_grown(seed, depth, prominence), depth, central, seed)
    if grid.is_picked is not None and grid.is_picked.any():
        middle = np.median(grid.points[grid.is_picked], axis=0)
        return grid.points[_nearest_cell(grid, middle, grid.is_picked)], grid.is_picked
    saliency = _saliency(grid, depth, central)
    if saliency.max() < MIN_SALIENCY:  # then a central point at a middling depth
        typical = _centre_prior(grid) / (1 + np.abs(np.log(depth / np.median(depth[grid.is_solid]))))
        return grid.points[_peak(typical)], np.zeros_like(grid.is_solid)
    seed = _peak(saliency)
    group = _with_companions(_grown(seed, depth, prominence), depth, prominence, saliency)
    return grid.points[seed], _trimmed(group, depth, central, seed)


def _trimmed(mask: np.ndarray, depth: np.ndarray, central: np.ndarray, seed: tuple[int, int]) -> np.ndarray:
    """The core, and what reaches to the photo's side level with its head and at its distance."""
    core = _core(mask, central, seed)
    if not core.any():
        return core
    rows, is_level = np.flatnonzero(core.any(axis=1)), np.zeros_like(core)
    is_level[max(0, rows[0] - 1) : rows[0] + round(HEAD_ZONE * np.ptp(rows))] = True
    is_alike = np.abs(np.log(depth / np.median(depth[core]))) < np.log(COMPANION_DEPTH_RATIO)
    return core | _opened(mask & is_level & is_alike)


def _core(mask: np.ndarray, central: np.ndarray, seed: tuple[int, int]) -> np.ndarray:
    """Without the table or the wall that the subject touches, which only link its parts."""
    return _opened(mask & (central > max(MIN_PROMINENCE, PROMINENCE_SHARE * central[seed])))


def _opened(mask: np.ndarray) -> np.ndarray:
    """An opening with an upright line takes away flat strips, such as a table's front edge."""
    starts = np.lib.stride_tricks.sliding_window_view(mask, THINNEST_ROWS, axis=0).all(axis=-1)
    return np.logical_or.reduce(
        [np.pad(starts, ((row, THINNEST_ROWS - 1 - row), (0, 0))) for row in range(THINNEST_ROWS)]
    )


def _prominence(depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From 0 to 1. A floor or a side wall is near too, but only an object has something farther on two sides.

    The first array counts left and right. The second also counts above and one side, for what the photo's edge cuts.
    """
    farthest_left = np.maximum.accumulate(depth, axis=1)
    farthest_right = np.maximum.accumulate(depth[:, ::-1], axis=1)[:, ::-1]
    between = np.minimum(farthest_left, farthest_right)
    cornered = np.minimum(np.maximum.accumulate(depth, axis=0), np.maximum(farthest_left, farthest_right))
    return 1 - depth / between, 1 - depth / np.maximum(between, cornered)


def _saliency(grid: DepthGrid, depth: np.ndarray, prominence: np.ndarray) -> np.ndarray:
    """Depth saliency with a centre prior: high for what is large, central and prominent."""
    padded = np.pad(prominence, SALIENCY_CELLS // 2)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (SALIENCY_CELLS, SALIENCY_CELLS))
    # A peak against the sky stands out too, but what is close makes the better pivot.
    closeness = np.sqrt(np.minimum(1, np.median(depth[grid.is_solid]) / depth))
    return np.minimum(prominence, windows.mean(axis=(2, 3))) * _centre_prior(grid) * closeness


def _centre_prior(grid: DepthGrid) -> np.ndarray:
    off_centre = np.linalg.norm(grid_tangents(np.full(2, 0.5)), axis=-1)
    return np.exp(-0.5 * (off_centre / CENTRE_SPREAD) ** 2) * grid.is_solid


def _grown(seed: tuple[int, int], depth: np.ndarray, prominence: np.ndarray) -> np.ndarray:
    """Region growing over prominent cells, up to steps in depth. Empty if the seed itself does not stand out."""
    is_open = prominence > max(MIN_PROMINENCE, PROMINENCE_SHARE * prominence[seed])
    log_depth = np.log(depth)
    is_open &= np.abs(log_depth - log_depth[seed]) < np.log(MAX_DEPTH_RATIO)
    links = is_open & (np.abs(_neighbours(log_depth) - log_depth) < np.interp(prominence, (0.3, 0.9), STEPS))
    mask = np.zeros_like(is_open)
    mask[seed] = is_open[seed]
    while (new := (_neighbours(mask) & links).any(axis=0) & ~mask).any():
        mask |= new
    return mask


def _with_companions(mask: np.ndarray, depth: np.ndarray, prominence: np.ndarray, saliency: np.ndarray) -> np.ndarray:
    """The rest of a group: things of a like size at a like depth."""
    is_alike = np.abs(np.log(depth / np.median(depth[mask]))) < np.log(COMPANION_DEPTH_RATIO)
    left = saliency * (is_alike & ~mask & (prominence > PROMINENCE_SHARE * np.median(prominence[mask])))
    least_area = COMPANION_AREA * mask.sum()
    while np.count_nonzero(left) >= least_area:
        seed = _peak(left)
        other = _grown(seed, depth, prominence) & ~mask
        if other.sum() >= least_area:
            mask = mask | other
        left[other] = left[seed] = 0
    return mask


def _head_zones(mask: np.ndarray) -> np.ndarray:
    """bool (GRID, GRID), boxes round the peaks of the subject's upper outline."""
    rows = np.flatnonzero(mask.any(axis=1))
    height = np.ptp(rows) + 1
    skyline = np.where(mask.any(axis=0), mask.argmax(axis=0), GRID)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(skyline, HEAD_CELLS, "edge"), 2 * HEAD_CELLS + 1)
    is_peak = (skyline == windows.min(axis=1)) & (skyline <= rows[0] + HEAD_ZONE * height)
    zones = np.zeros_like(mask)
    for column in np.flatnonzero(is_peak):
        bottom = skyline[column] + round(HEAD_HEIGHT * height) + 1
        zones[:bottom, max(0, column - 2 * HEAD_CELLS) : column + 2 * HEAD_CELLS + 1] = True
    return zones


def _summit(mask: np.ndarray) -> tuple[int, int]:
    """In the highest row. Of several peaks there, a broad and central one."""
    row = int(mask.any(axis=1).argmax())
    breadth = np.convolve(2 * mask[row] + mask[min(row + 1, GRID - 1)], np.hanning(4 * HEAD_CELLS + 1), "same")
    return row, int(np.argmax(breadth * mask[row] * np.hanning(GRID + 2)[1:-1]))


def _runs_out_at_top(mask: np.ndarray) -> bool:
    """As a tree or a wall does. A hat whose tip is cut off is narrow there, and still has its top in the photo."""
    widths = mask.sum(axis=1)
    return bool(widths[0] > 0.7 * np.median(widths[widths > 0]))


def _neighbours(values: np.ndarray) -> np.ndarray:
    """(4, GRID, GRID): to the left, below, to the right and above. Past the edge, 0."""
    padded = np.pad(values, 1)
    return np.stack([padded[1:-1, :-2], padded[2:, 1:-1], padded[1:-1, 2:], padded[:-2, 1:-1]])


def _peak(values: np.ndarray) -> tuple[int, int]:
    return divmod(int(np.argmax(values)), GRID)


def _nearest_cell(grid: DepthGrid, point: np.ndarray, among: np.ndarray) -> tuple[int, int]:
    distance = np.linalg.norm(grid.tangents - point[:2] / -point[2], axis=-1)
    return _peak(np.where(among, -distance, -np.inf))
