"""Cuts picked objects out of a scene. Their masks draw their outlines, so they come free even where they touch a floor.

The scene is layered as if they were not there. Each object is a sheet of its own, with a rim all round.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, nearest_fill, resize_linear, resize_nearest, size_of
from unflat_models.matting.rim import Rim

from unflat.geometry.meshing.mesher import Meshing, mesh_sheet
from unflat.geometry.meshing.sheet import Sheet
from unflat.geometry.objects.depth import halo_pixels, own_depth, without_halo
from unflat.geometry.placement import Placement
from unflat.geometry.rims.layering import MARGIN, Layering, Matte
from unflat.geometry.rims.sides import DENSEST, FAINTEST, HALF
from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.steps import is_step

FEWEST_FACES = 8  # that can be meshed


@dataclass(frozen=True)
class Cutout:
    """Maps have the surface's size."""

    number: int
    coverage: np.ndarray  # uint8, of any size
    inverse_depth: np.ndarray  # its own, carried past its outline
    body: np.ndarray  # bool: mostly the object
    opaque: np.ndarray  # bool: nothing shows through
    extent: np.ndarray  # bool: all that its sheet covers
    rim: np.ndarray  # bool: where that is see-through

    def sheet(self, budget: int, meshing: Meshing) -> Sheet:
        """In one piece however its depth steps. Part 1 is the rim."""
        left, top, width, height = cv2.boundingRect(self.extent.view(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        extent, rim = self.extent[box].copy(), self.rim[box].astype(np.uint8)
        sheet = mesh_sheet(self.inverse_depth[box] * extent, budget, meshing, rim, extent)
        return replace(sheet, uv=(sheet.uv * (width, height) + (left, top)) / size_of(self.extent))

    def matte(self, is_shown: np.ndarray) -> Matte:
        """Of as much of its rim as nothing nearer hides."""
        return Matte(self.rim & is_shown, self.body, np.ones_like(self.body), self.coverage)


def cutouts_of(coverages: Mapping[int, np.ndarray], placed: Placement, surface: Surface, is_soft: bool) -> list[Cutout]:
    """The nearest first. One of which nothing is visible is left out."""
    size, is_shown = size_of(surface.inverse_depth), surface.inverse_depth > 0
    as_placed = resize_nearest(placed.inverse_depth * placed.solid, size) * np.float32(placed.subject_distance)
    cutouts = []
    for number, coverage in coverages.items():
        body = (resize_linear(coverage, size) > HALF) & is_shown
        if not body.any():
            continue
        own = np.maximum(own_depth(as_placed, 0, body, surface.fixed), np.float32(surface.farthest_land))
        if is_soft:
            cutouts.append(soft_cutout(number, coverage, own))
        else:  # it takes the mixed pixels, which would otherwise stay behind as a ghost
            extent = dilate(body, 1) & is_shown
            cutouts.append(Cutout(number, coverage, own, body, extent, extent, np.zeros_like(body)))
    return sorted(cutouts, key=lambda cutout: -float(np.median(cutout.inverse_depth[cutout.body])))


def soft_cutout(number: int, coverage: np.ndarray, inverse_depth: np.ndarray) -> Cutout:
    small = resize_linear(coverage, size_of(inverse_depth))
    opaque, extent = small > DENSEST, dilate(small > FAINTEST, MARGIN)
    return Cutout(number, coverage, inverse_depth, small > HALF, opaque, extent, extent & ~erode(opaque, MARGIN))


def vacated(surface: Surface, cutouts: Sequence[Cutout]) -> Surface:
    """With their surroundings in their place, so that no outline is found round them."""
    inverse_depth, taken = surface.inverse_depth, np.zeros(surface.inverse_depth.shape, bool)
    for cutout in cutouts:
        inverse_depth = without_halo(inverse_depth, cutout.body, cutout.inverse_depth, surface.jump)
        taken |= cutout.body
    inverse_depth = surface.tidied(inverse_depth).inverse_depth
    is_kept = ~taken & (inverse_depth > 0)
    if not taken.any() or not is_kept.any():
        return surface
    return replace(surface, inverse_depth=np.where(taken, nearest_fill(inverse_depth, is_kept), inverse_depth))


def away_from(rim: Rim | None, masks: Sequence[np.ndarray]) -> Rim | None:
    """Without the outlines that have a side in or beside one of these masks."""
    if rim is None or not masks:
        return rim
    taken = np.logical_or.reduce([resize_nearest(mask, size_of(rim.mask)) for mask in masks])
    taken = dilate(taken, halo_pixels(taken) // 2)
    return replace(rim, mask=rim.mask & ~(taken | taken.take(rim.near_at) | taken.take(rim.far_at)))


def with_holes(layering: Layering, cutouts: Sequence[Cutout]) -> Layering:
    """The vacated scene, open where they stand. Their rims look onto the Fill."""
    if not cutouts:
        return layering
    front, back = layering.front.inverse_depth, layering.back.inverse_depth
    holes, hidden, bodies = np.zeros((3, *front.shape), bool)
    for cutout in reversed(cutouts):
        is_in_front = is_step(front, cutout.inverse_depth, layering.front.jump)
        hole = cutout.body | (cutout.extent & ~is_in_front)
        back = np.where(hole & ~hidden, np.minimum(back, cutout.inverse_depth), back)
        back = np.where(hole & cutout.opaque, cutout.inverse_depth, back)
        holes, hidden = holes | hole, hidden | (hole & cutout.opaque)
        bodies |= cutout.body
    matte, is_soft = layering.matte, any(cutout.rim.any() for cutout in cutouts)
    return Layering(
        replace(layering.front, inverse_depth=front * ~holes),
        replace(layering.back, inverse_depth=back),
        replace(matte, rim=matte.rim & ~holes, is_near=matte.is_near & ~holes),
        under_rim=(layering.under_rim | holes) & ~hidden & is_soft,
        is_covered=layering.is_covered | (dilate(bodies, 1) & holes),
        taken=hidden,
    )


def face_budgets(cutouts: Sequence[Cutout], budget: int, weight: float = 1) -> list[int]:
    """By their sizes across, against the whole picture's. The rest is the surface's."""
    widths = [weight * math.sqrt(cutout.extent.mean()) for cutout in cutouts]
    return [max(int(budget * width / (1 + sum(widths))), FEWEST_FACES) for width in widths]
