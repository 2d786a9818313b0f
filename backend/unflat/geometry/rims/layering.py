"""Parts the surface into a near and a far layer along its outlines, and says how much of each pixel the near covers."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from unflat_models.imaging import DAMPING, Size, dilate, erode, hysteresis, resize_linear, resize_nearest

from unflat.geometry.rims.sides import DENSEST, FAINTEST, HALF, SideDepths
from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.cuts import find_cuts, without_crumbs
from unflat.geometry.surface.steps import grown, is_step, smoothed

MARGIN = 2  # pixels by which a rim goes on past its mixed ones
TIPS = 10  # the same where it is fur or blur, whose faintest part the coverage misses
FURRY_SHARE = 0.15  # of the pixels within that distance are then mixed
BRIDGE = 1  # pixels: one rim spans gaps twice this wide, which saves meshing every strand
SAME_SURFACE = 1.5  # jumps
SMALLEST_ISLAND = 12  # pixels


@dataclass(frozen=True)
class Matte:
    """All but the coverage are bool, of the surface's size."""

    rim: np.ndarray  # where the front is see-through
    is_near: np.ndarray  # in and beside the rim: more of the pixel is the rim's own surface than is not
    has_coverage: np.ndarray  # the coverage here is that of the rim's own surface
    coverage: np.ndarray

    def opacity(self, size: Size) -> np.ndarray:
        """uint8. An outline that has no coverage is only smoothed."""
        hard = cv2.GaussianBlur(self.is_near * np.uint8(255), (3, 3), 0.5)
        has_coverage = resize_nearest(self.has_coverage, size).view(np.uint8)
        return cv2.copyTo(resize_linear(self.coverage, size), has_coverage, resize_linear(hard, size))


@dataclass(frozen=True)
class Layering:
    front: Surface  # what is meshed: the near sides grown over their rims
    back: Surface  # what the Fill continues: the near sides shrunk to what is opaque
    matte: Matte
    under_rim: np.ndarray  # bool: where the back is seen through a rim, and so is part of the Fill
    is_covered: np.ndarray  # bool: where too little of it is seen there to go by
    taken: np.ndarray  # bool: what the Fill goes on behind wholly, such as a picked object

    @property
    def cut_jump(self) -> float:
        """The step at which the mesh opens by itself. Where there are rims, a lesser one is better stretched."""
        return self.front.jump * (2 if self.under_rim.any() else 1)


def hard_layering(surface: Surface, sides: SideDepths) -> Layering:
    """No rims: the near sides take the mixed pixels, which would otherwise stay behind as a ghost."""
    radius = 2 if surface.stray and not sides.is_sure.any() else 1
    hard = sides.parted_at(HALF)
    edges = find_cuts(hard, surface.jump).near_side(hard)
    surface = replace(surface, inverse_depth=grown(hard, edges, surface.jump, radius) * (hard > 0))
    nowhere = np.zeros_like(sides.is_sure)
    return Layering(surface, surface, Matte(nowhere, nowhere, nowhere, sides.coverage), nowhere, nowhere, nowhere)


def soft_layering(surface: Surface, sides: SideDepths) -> Layering:
    jump = surface.jump
    touched, hard, opaque = (sides.parted_at(coverage) for coverage in (FAINTEST, HALF, DENSEST))
    if surface.stray:  # what either the depth or the coverage gives to the near side is taken out of the background
        touched = np.maximum(touched, surface.inverse_depth)
    cuts = find_cuts(touched, jump)
    touched = without_crumbs(touched, cuts, SMALLEST_ISLAND)
    edges = cuts.near_side(touched)
    spare = 1 if surface.stray else 0  # an estimate's outline is less sure, and more ragged
    front = grown(touched, edges, jump, MARGIN + spare, BRIDGE + spare)
    is_furry = cv2.blur((touched > opaque) * np.uint8(255), (2 * TIPS + 1,) * 2) > FURRY_SHARE * 255
    front = np.maximum(front, grown(touched, edges & is_furry, 4 * jump, TIPS))
    back = np.minimum(opaque, front)
    # Specks of doubt inside a solid thing nowhere show more of the background than of it.
    under_rim = hysteresis(is_step(front, back, jump), is_step(front, hard, jump), 4)
    front = np.where(is_step(front, back, jump), front, np.minimum(front, hard))  # nothing opaque is lifted

    # The depth that parts a rim's own surface from what is behind it, carried a little way to both sides.
    middle = np.where(under_rim, (front + back) / 2, np.float32(0))
    for _ in range(3):
        middle = np.where(middle > 0, middle, dilate(middle, 2))
    is_near = (middle > 0) & (np.where(under_rim, hard, front) > middle)
    if surface.stray:  # on a shallow step the depth wavers, and what it drops would stay behind as a speck
        dropped = erode(dilate(is_near, MARGIN), MARGIN) & ~is_near & sides.is_covered
        front = np.where(dropped, dilate(front * is_near, MARGIN), front)
        is_near |= dropped
    rim = under_rim | (dilate(under_rim, MARGIN) & is_near)
    has_coverage = sides.is_sure & (sides.near > middle) & (sides.far < middle)

    unsteady = rim | is_near if surface.stray else under_rim
    front = smoothed(front, unsteady & (front > surface.sky), SAME_SURFACE * jump * (front + DAMPING))
    return Layering(
        replace(surface, inverse_depth=front),
        replace(surface, inverse_depth=np.where(under_rim, back, front)),
        Matte(rim, is_near, has_coverage, sides.coverage),
        under_rim,
        dilate(is_near, 1) & rim | under_rim & (surface.inverse_depth > middle),
        np.zeros_like(rim),
    )
