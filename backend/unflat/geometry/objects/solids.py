"""Closes a picked object. A network gives it a front and a back along each ray, and what lies between is meshed.

All work is in a square crop round it. Depth is a logarithm over the crop's span, which makes a voxel a cube.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from unflat_models import loaded
from unflat_models.base import Progress
from unflat_models.imaging import (
    dilate,
    erode,
    hysteresis,
    nearest_fill,
    pixel_centres,
    resize_area,
    resize_linear,
    size_of,
)
from unflat_models.painter import Painter

from unflat.geometry.camera import Camera
from unflat.geometry.meshing.surface_nets import surface_net
from unflat.geometry.objects.cutting import Cutout, face_budgets
from unflat.geometry.objects.depth import halo_pixels
from unflat.geometry.placement import Placement
from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.steps import is_step

FINE = 384  # pixels across the crop, for its outline
DENSE = 180  # of 255: from this coverage on, a pixel is the solid's and not only its rim's
WIDEST_NOTCH = 0.4  # of the crop
LEAST_PIECE = 0.1  # of the largest's area
FOOT_SHARE = 0.1  # of its back, at least, lies flat on the ground unless that would be seen
MOST_DETAIL, DETAIL_INSET = 0.01, 0.04  # of the crop: what is too fine for the network, away from the outline
BACK_BLUR = 0.01  # of the crop, against the pattern of the network's pixels
FACE_WEIGHT = 3  # its share of the budget, against a sheet of its size
MOST_CELLS, MOST_VOXELS = 192, 4_000_000
DEEPEST_SOLE, PRESSED = 0.25, 0.98  # of its height; and how much of that is pressed away
THINNEST = 1.2  # cells
RIM_CELLS = 2  # how far the rim reaches in, to cover what the mesh rounds off


@dataclass(frozen=True)
class Crop:
    camera: Camera
    corner: np.ndarray  # (2,), in picture coordinates
    extent: np.ndarray

    @property
    def span(self) -> float:
        """Its width at a depth of 1."""
        return float(self.extent[0] / self.camera.focal)

    def of(self, grid: np.ndarray, side: int) -> np.ndarray:
        """Its part of a map of the whole picture, whose edges go on."""
        grid = resize_linear(grid, tuple(np.minimum(size_of(grid), np.ceil(1.5 * side / self.extent)).astype(int)))
        places = self.to_picture(pixel_centres((side, side))) * size_of(grid) - 0.5
        return cv2.remap(grid, places.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]

    def in_picture(self, grid: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """The reverse."""
        places = (pixel_centres(size) - self.corner) / self.extent * len(grid) - 0.5
        return cv2.remap(grid, places.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]

    def to_picture(self, places: np.ndarray) -> np.ndarray:
        return self.corner + places * self.extent

    def is_beyond(self, side: int) -> np.ndarray:
        """bool: past the picture's edge."""
        return (np.abs(self.to_picture(pixel_centres((side, side))) - 0.5) > 0.5).any(axis=2)


@dataclass(frozen=True)
class Solid:
    crop: Crop
    points: np.ndarray  # float (n, 3), in camera axes and subject distances
    quads: np.ndarray  # int (m, 4), anticlockwise from outside
    is_nearer_half: np.ndarray  # bool (n,)
    cell: float  # a quad's side, as a share of the crop's
    core: np.ndarray  # bool, of the surface's size: what its front surely covers
    cutout: Cutout  # with a depth just inside its front

    @property
    def face_count(self) -> int:
        return 2 * len(self.quads)

    def with_rim(self, cutout: Cutout) -> Cutout:
        """A soft rim also takes what the mesh rounds off."""
        return replace(cutout, rim=cutout.rim | (cutout.extent & ~self.core)) if cutout.rim.any() else cutout


def solids_of(
    cutouts: Sequence[Cutout],
    thicknesses: Mapping[int, float],
    surface: Surface,
    placed: Placement,
    faces: int,
    painter: Painter,
    progress: Progress,
) -> dict[int, Solid]:
    """Of those that have a thickness, by number. `surface` still has whatever hides a part of them."""
    chosen, solids = [cutout for cutout in cutouts if cutout.number in thicknesses], {}
    for cutout, share in zip(chosen, face_budgets(chosen, faces, FACE_WEIGHT), strict=True):
        progress("Making it solid", 0)
        crop = _crop_round(cutout.body, placed.camera)
        shown, outline = _outline(cutout, surface, crop)
        front, back = _depths(cutout, crop, shown, outline, placed, thicknesses[cutout.number], painter)
        points, quads, is_nearer_half, cell = _meshed(crop, outline, front, back, placed.up, share)

        size = size_of(cutout.body)
        inside = front + np.minimum(RIM_CELLS * cell, (back - front) / 2)
        cutout = replace(cutout, inverse_depth=np.exp(-crop.span * crop.in_picture(inside, size)))
        core = crop.in_picture(erode(outline & shown, round(RIM_CELLS * cell * FINE)).astype(np.float32), size) > 0.5
        solid = Solid(crop, points, quads, is_nearer_half, cell, core, cutout)
        solids[cutout.number] = replace(solid, cutout=solid.with_rim(cutout))
    return solids


def _depths(
    cutout: Cutout,
    crop: Crop,
    shown: np.ndarray,
    outline: np.ndarray,
    placed: Placement,
    thickness: float,
    painter: Painter,
) -> tuple[np.ndarray, np.ndarray]:
    """float32 (FINE, FINE): of the front and of the back."""
    from unflat_models.networks.solid import SIDE  # these import torch
    from unflat_models.solid_depths import Front

    def enlarged(grid: np.ndarray) -> np.ndarray:
        return cv2.resize(nearest_fill(grid, mask), (FINE, FINE), interpolation=cv2.INTER_CUBIC)

    mask = resize_area(outline.astype(np.float32), (SIDE, SIDE))
    mask = mask >= min(mask.max(), 0.4)
    fine = nearest_fill(-np.log(crop.of(cutout.inverse_depth, FINE)) / crop.span, shown)
    rough = resize_area(fine, (SIDE, SIDE))
    level = np.median(rough[mask])
    rays = crop.camera.rays(crop.to_picture(pixel_centres((FINE, FINE))))
    seen = Front(mask, rough - level, crop.is_beyond(SIDE), placed.up, rays.mean(axis=(0, 1))[:2], crop.span)
    found = loaded.on_device(painter.device, lambda on: loaded.solid(painter.folder, on)(seen))
    front, back = (enlarged(each + level) for each in found)
    rough, back = enlarged(rough), cv2.GaussianBlur(back, (0, 0), BACK_BLUR * FINE)
    depth = np.maximum(back - front, 0)

    heights = rays @ placed.up * np.exp(crop.span * front)
    is_foot = outline & (heights <= np.quantile(heights[outline], FOOT_SHARE))
    front += np.median((rough - front)[is_foot])  # it stays where it meets the floor
    is_given = placed.measured | (crop.of(placed.fixed.astype(np.float32), FINE) > 0.5)
    front += (rough - front) * cv2.GaussianBlur(is_given.astype(np.float32), (0, 0), FINE / SIDE)
    front += depth * (1 - thickness) / 2
    detail = (fine - rough).clip(-MOST_DETAIL, MOST_DETAIL) * (_inset(outline) / (DETAIL_INSET * FINE)).clip(max=1)
    return front + detail, front + thickness * depth


def _crop_round(body: np.ndarray, camera: Camera) -> Crop:
    from unflat_models.networks.solid import FILLED

    left, top, width, height = cv2.boundingRect(body.view(np.uint8))
    low, extent = np.divide((left, top), size_of(body)), np.divide((width, height), size_of(body))
    square = (extent * camera.size).max() / FILLED / np.array(camera.size)
    return Crop(camera, low + (extent - square) / 2, square)


def _outline(cutout: Cutout, surface: Surface, crop: Crop) -> tuple[np.ndarray, np.ndarray]:
    """bool (FINE, FINE): what is seen of it; and that with its notches closed, and without its specks."""
    coverage = cv2.GaussianBlur(crop.of(cutout.coverage, FINE), (0, 0), 1)
    is_in_frame = ~crop.is_beyond(FINE)
    shown = (coverage > DENSE / 255 * coverage.max()) & is_in_frame
    is_nearer = is_step(surface.inverse_depth, cutout.inverse_depth, surface.jump) & ~cutout.body
    is_nearer = hysteresis(is_nearer, is_nearer & ~dilate(cutout.body, halo_pixels(cutout.body)))  # not its own halo
    is_hidden = dilate(crop.of(is_nearer.astype(np.float32), FINE) > 0.5, 3)
    outline = shown | (is_hidden & _closing(shown, round(WIDEST_NOTCH / 2 * FINE)) & is_in_frame)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(outline.view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    return shown, outline & (areas >= LEAST_PIECE * areas[1:].max())[pieces]


def _inset(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)


def _closing(mask: np.ndarray, radius: int) -> np.ndarray:
    grown = _inset(~np.pad(mask, radius + 1)) <= radius
    return (_inset(grown) > radius)[radius + 1 : -radius - 1, radius + 1 : -radius - 1]


def _meshed(
    crop: Crop, outline: np.ndarray, front: np.ndarray, back: np.ndarray, up: np.ndarray, faces: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """As finely as the budget allows."""
    cells = 32
    for is_trial in (True, *[False] * 20):
        points, quads, is_nearer_half = _on_grid(crop, outline, front, back, up, cells)
        if 2 * len(quads) <= faces and not is_trial:
            break
        largest = min(MOST_CELLS, (MOST_VOXELS / max(back.max() - front.min(), 0.01)) ** (1 / 3))
        cells = max(int(min(0.97 * cells * (faces / 2 / len(quads)) ** 0.5, largest)), 1)
    return points, quads, is_nearer_half, 1 / cells


def _on_grid(
    crop: Crop, outline: np.ndarray, front: np.ndarray, back: np.ndarray, up: np.ndarray, cells: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = (cells, cells)
    within = _signed_inset(outline, cells)
    front, back = (resize_linear(each.astype(np.float32), size) for each in (front, back))
    rise = crop.camera.rays(crop.to_picture(pixel_centres(size))) @ up  # of each ray, at a depth of 1
    near, far = (np.exp(crop.span * each) for each in (front, back))
    step = crop.span / cells * float(np.median(near[within > 0]))
    ground = min((rise * near)[within > 0].min() + step / 2, np.quantile((rise * far)[within > 0], FOOT_SHARE))
    is_sunken = (rise * far < ground) & (rise < 0) & (ground < 0)
    back[is_sunken] = np.log(ground / rise[is_sunken]) / crop.span

    first = float(front.min()) - 2 / cells
    front, back = (cells * (each - first) for each in (front, back))
    back = np.maximum(back, dilate(front * (within > 0), 1).clip(front) + THINNEST)  # so that neighbours touch
    within, front, back = np.pad(within, 2, constant_values=-1), np.pad(front, 2, "edge"), np.pad(back, 2, "edge")
    layers = np.arange(back.max() + 3, dtype=np.float32)
    field = np.minimum(np.minimum(layers - front[..., None], back[..., None] - layers), within[..., None])
    vertices, quads = surface_net(field)

    rows, columns = np.rint(vertices[:, :2]).astype(int).T
    is_nearer_half = vertices[:, 2] < (front + back)[rows, columns] / 2
    places = crop.to_picture((vertices[:, 1::-1] - 1.5) / cells)
    points = crop.camera.unproject(places, np.exp(crop.span * (first + vertices[:, 2] / cells)))
    return _with_flat_sole(points, up, ground + step / 3), quads[:, ::-1], is_nearer_half


def _with_flat_sole(points: np.ndarray, up: np.ndarray, level: float) -> np.ndarray:
    """What lies below the level is pressed up to it. Not quite, or two vertices could meet."""
    heights = points @ up
    below = (min(level, heights.min() + DEEPEST_SOLE * np.ptp(heights)) - heights).clip(0)
    return points + up * (PRESSED * below)[:, None]


def _signed_inset(outline: np.ndarray, cells: int) -> np.ndarray:
    """float32 (cells, cells): each one's distance in from the outline. What is thinner than a cell is given one."""
    inset = _inset(outline)
    signed = cv2.resize(np.where(outline, inset - 0.5, 0.5 - _inset(~outline)), (cells, cells)) * (cells / FINE)
    rows, columns = np.array(np.nonzero(outline & (inset > dilate(inset, 1) - 0.9))) * cells // FINE
    signed[rows, columns] = np.maximum(signed[rows, columns], 0.25)
    return signed
