"""Finished layers as Gaussian splats, on grids in the camera's picture.

Each peel of the layers has two grids. Its coarse splats lie a little behind, and leave no hole. Fine ones go in front
of them along outlines, and then wherever they mend the most error, until the budget is spent. Splats are round: every
viewer then sorts them alike, and Cycles traces them many times as fast as flat ones that lie in the ground.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from unflat_models.base import Progress
from unflat_models.imaging import dilate, erode, max_pool, min_pool, resize_area, resize_nearest, size_of

from unflat.geometry.camera import Camera, PanoramaCamera, gentler_slope
from unflat.geometry.peeling import Peel, Peeler
from unflat.geometry.scene import EDGE_MARGIN, Role, Scene, Splats
from unflat.photo.window import Window

CELL = 3  # pixels of a peel, across one of its coarse splats
PIXELS_PER_SPLAT = 0.72  # of the finest grid, for each splat of the budget
MOST_ENLARGED = 4  # pixels of that grid for one of the photo's
HIDDEN_PEELS = 4  # their pixels are as large as the coarse cells in front
HIDDEN_WEIGHT = 0.3  # of their error
SPREAD = 0.72  # the deviation, in cells, of a splat that must close its surface
COARSE_SPREAD = 0.9
BACKED_SPREAD = 0.5  # of one that has a coarse one behind it
OVERHANG = 1.0  # times its squared deviation: how far what shows of a splat lies towards its farther neighbours
LEVEL = 0.05  # the slope below which the order of neighbours depends on the viewer
SHARPENING = 1.8
SETBACK = 2  # cells
SLIP = 8  # cells by which setting a splat back may displace it, in the widest move
MOST_COPIES = 16  # behind a splat: one for each cell by which the widest move draws a steep surface apart
DARK = 80  # in 255: a darker splat gets a copy too, since the least light that leaks through it would show
UNSEEN_ERROR = 4.0  # squared levels in 255
MARGIN = 0.7 * EDGE_MARGIN  # a move uses half of it
FAINTEST = 3  # alpha in 255
GAP, OUTLINE = 0.002, 0.05  # of the distance: a lesser step is within one surface, and a greater one parts two
# The turns of a cube map's cameras, as rotation vectors in quarter turns.
CUBE = ((0, 0, 0), (0, 1, 0), (0, 2, 0), (0, 3, 0), (1, 0, 0), (3, 0, 0))


@dataclass(frozen=True)
class _Level:
    camera: Camera
    rgba: np.ndarray  # uint8 (h, w, 4), one for each cell
    inverse_depth: np.ndarray
    worth: np.ndarray  # the error that a splat mends: inf where nothing coarser is behind it, 0 where none belongs
    step: np.ndarray  # down to the inverse depth of its farthest neighbour on the same surface
    copies: np.ndarray  # uint8, that go behind it along that step
    spread: float = SPREAD


def splats_of(scene: Scene, budget: int, progress: Progress) -> Splats:
    progress("Making splats", 0)
    groups = [[each for each in scene.layers if (each.role is Role.WISPS) == is_rim] for is_rim in (False, True)]
    peelers = [Peeler(layers) for layers in groups if layers]
    pixels = min(PIXELS_PER_SPLAT * budget, MOST_ENLARGED * math.prod(scene.camera.size))
    while True:
        peels = (each for camera in _cameras(scene, pixels) for peeler in peelers for each in _peels(peeler, camera))
        levels = [level for peel, weight in peels for level in _levels(peel, weight, scene.covered_move)]
        worth = np.concatenate([level.worth[level.worth > UNSEEN_ERROR] for level in levels])
        copies = sum(int(level.copies.sum()) for level in levels)
        if (needed := np.isinf(worth).sum() + copies) <= budget:
            break
        pixels *= 0.7 * budget / needed  # a scene that is all outlines
    progress("Making splats", 0.8)
    dropped = len(worth) + copies - budget
    least = np.partition(worth, dropped - 1)[dropped - 1] if dropped > 0 else UNSEEN_ERROR
    parts = [vars(_splats(level, level.worth > least)).values() for level in levels]
    return Splats(*(np.concatenate(arrays, dtype=np.float32) for arrays in zip(*parts, strict=True)))


def _cameras(scene: Scene, pixels: float) -> Iterator[Camera]:
    """The photo's with its margin, or a cube map's. Their sides are whole numbers of the coarse cells."""
    camera, block = scene.camera, CELL**2
    if isinstance(camera, PanoramaCamera):
        side = block * math.ceil(math.sqrt(pixels * 360 / camera.panorama.degrees / len(CUBE)) / block)
        for turn in CUBE:
            to_world = camera.to_world.copy()
            to_world[:3, :3] = to_world[:3, :3] @ cv2.Rodrigues(np.array(turn) * math.pi / 2)[0]
            yield Camera(side, side, 90 + 360 / side, to_world)  # they overlap by a few pixels
        return
    size = np.array(camera.size) * math.sqrt(pixels / math.prod(camera.size))
    whole = block * np.ceil((size + 2 * MARGIN * size.max()) / block)
    across, down = (whole / size - 1) / 2
    yield camera.through(Window(-across, -down, 1 + across, 1 + down), int(whole[0]))


def _coarser(camera: Camera) -> Camera:
    return replace(camera, width=camera.width // CELL, height=camera.height // CELL)


def _peels(peeler: Peeler, camera: Camera) -> Iterator[tuple[Peel, float]]:
    """With the weight of each one's error."""
    front = peeler.peel(camera)
    yield front, 1
    behind = min_pool(front.inverse_depth, CELL)
    limit = erode(np.where(behind > 0, behind, behind.max()), 2)  # or they could come before the coarse splats in front
    beside = dilate(behind, 1)  # where a surface goes on out of sight, its two peels overlap
    behind = np.where(beside * (1 - OUTLINE) > behind, beside, behind)
    for _ in range(HIDDEN_PEELS):
        hidden = peeler.peel(_coarser(camera), behind * (1 - GAP))
        if not hidden.inverse_depth.any():
            return
        limit *= 1 - 2 * SETBACK / (hidden.camera.focal * hidden.camera.width)
        yield replace(hidden, inverse_depth=np.minimum(hidden.inverse_depth, limit)), HIDDEN_WEIGHT
        behind = hidden.inverse_depth


def _levels(peel: Peel, weight: float, covered_move: float) -> tuple[_Level, _Level]:
    camera, reach = _coarser(peel.camera), peel.reach(covered_move)
    focal, opaque = camera.focal * camera.width, peel.inverse_depth * (peel.rgba[..., 3] == 255)
    farthest, nearest = erode(min_pool(opaque, CELL), 1), dilate(max_pool(opaque, CELL), 1)
    is_backed = (farthest > 0) & ((nearest - farthest) * (reach * focal) < SLIP)
    colours, setback = resize_area(peel.rgba, camera.size), np.float32(1 - SETBACK / focal)
    worth, move = np.where(is_backed, np.float32("inf"), 0), reach * (weight == 1)
    step = np.maximum(farthest - erode(np.where(is_backed, farthest, nearest.max()), 1), 0)
    coarse = replace(_level(camera, colours, farthest * setback, worth, step, move), spread=COARSE_SPREAD)

    error = cv2.absdiff(peel.rgba, cv2.resize(colours, peel.camera.size))
    squares = cv2.transform(cv2.multiply(error, error, dtype=cv2.CV_32F), np.full((1, 4), weight / 3))
    worth = np.where(resize_nearest(is_backed, peel.camera.size), cv2.blur(squares, (3, 3)), np.float32("inf"))
    worth[peel.rgba[..., 3] < FAINTEST] = 0
    sharp = cv2.addWeighted(peel.rgba, 1 + SHARPENING, cv2.GaussianBlur(peel.rgba, (3, 3), 0.6), -SHARPENING, 0)
    beside = erode(peel.inverse_depth, 1)
    is_one_surface = beside > dilate(peel.inverse_depth, 1) * (1 - OUTLINE)
    shown = cv2.copyTo(sharp, is_one_surface.view(np.uint8), peel.rgba.copy())  # or a move would uncover a halo
    step = np.minimum(peel.inverse_depth - beside, dilate(peel.steepness, 1)) * (beside > 0)
    return coarse, _level(peel.camera, shown, peel.inverse_depth, worth, step, move)


def _level(
    camera: Camera, rgba: np.ndarray, inverse_depth: np.ndarray, worth: np.ndarray, step: np.ndarray, move: float
) -> _Level:
    """With copies of the splats that must close the surface. With no `move`, as out of sight, there are none."""
    closes, copies = np.isinf(worth) & (rgba[..., 3] == 255) & (move > 0), np.zeros(worth.shape, np.uint8)
    gaps = step[closes] * (move * camera.focal * camera.width)
    copies[closes] = np.minimum(gaps + (rgba[closes, :3].max(axis=1) < DARK), MOST_COPIES)
    return _Level(camera, rgba, inverse_depth, worth, step, copies)


def _splats(level: _Level, chosen: np.ndarray) -> Splats:
    camera, depth = level.camera, 1 / level.inverse_depth[chosen]
    cells = np.argwhere(chosen)[:, ::-1] + np.float32(0.5)
    spread = np.where(np.isinf(level.worth[chosen]), np.float32(level.spread), np.float32(BACKED_SPREAD))
    rgba = level.rgba[chosen].astype(np.float32) / 255
    density = -np.log(1.001 - rgba[:, 3]) / (math.tau * spread**2)  # at which overlapping splats add up to that alpha
    rgba[:, 3] = np.where(rgba[:, 3] < 1, density / (1 + density / 4), 1)

    # Nearer splats hide one side of each, which would shift the picture.
    slopes = np.column_stack([gentler_slope(level.inverse_depth, axis)[chosen] for axis in (1, 0)])
    rays = camera.rays(cells / camera.size)
    nearer = slopes * (depth * camera.focal * camera.width)[:, None] - rays[:, :2] * (1, -1) / (rays**2).sum(1)[:, None]
    cells += nearer * (OVERHANG * spread**2 * rgba[:, 3] / (np.hypot(*nearer.T) + LEVEL))[:, None]

    counts = level.copies[chosen].astype(int) + 1
    own = np.arange(len(counts)).repeat(counts)
    share = (np.arange(len(own)) - (counts.cumsum() - counts)[own]) / counts[own]
    depth = 1 / np.maximum(1 / depth[own] - share * level.step[chosen][own], 0.1 / depth[own])
    deviations = spread[own] * camera.pixel_footprint(depth, camera.width)
    return Splats(camera.world_points(cells[own] / size_of(chosen), depth), deviations, rgba[own])
