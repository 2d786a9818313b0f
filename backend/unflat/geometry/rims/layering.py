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
SURROUNDINGS = 6  # pixels on both sides of a rim, from which its colours are guessed
BRIDGE = 1  # pixels: one rim spans gaps twice this wide, which saves meshing every strand
PINHOLE = 2  # pixels: the radius of a hole in the near side that is closed
SAME_SURFACE = 1.5  # jumps
SMALLEST_ISLAND, SMALLEST_GAP = 12, 4  # pixels


@dataclass(frozen=True)
class Layering:
    """All but the coverage have the surface's size."""

    front: Surface  # what is meshed: the near sides grown over their rims
    back: Surface  # what the fill continues: the near sides shrunk to what is opaque
    rim: np.ndarray  # bool: where the front is see-through
    zone: np.ndarray  # bool: the rim and a little of both its sides
    is_near: np.ndarray  # bool, in the zone: more of the pixel is the rim's own surface than is not
    has_coverage: np.ndarray  # bool: the coverage here is that of the rim's own surface
    coverage: np.ndarray

    @property
    def cut_jump(self) -> float:
        """The step at which the mesh opens by itself. Where there are rims, a lesser one is better stretched."""
        return self.front.jump * (1 if self.back.under_rim is None else 2)

    def opacity(self, size: Size) -> np.ndarray:
        """uint8, meaningful in the zone. An outline that has no coverage is only smoothed."""
        hard = cv2.GaussianBlur(self.is_near * np.uint8(255), (3, 3), 0.6)
        has_coverage = resize_nearest(self.has_coverage, size).view(np.uint8)
        return cv2.copyTo(resize_linear(self.coverage, size), has_coverage, resize_linear(hard, size))


def hard_layering(surface: Surface, sides: SideDepths) -> Layering:
    """No rims: the near sides take the mixed pixels, which would otherwise stay behind as a ghost."""
    radius = 2 if surface.stray and not sides.is_sure.any() else 1
    hard = sides.parted_at(HALF)
    edges = find_cuts(hard, surface.jump).near_side(hard)
    surface = replace(surface, inverse_depth=grown(hard, edges, surface.jump, radius) * (hard > 0))
    nowhere = np.zeros_like(sides.is_sure)
    return Layering(surface, surface, nowhere, nowhere, nowhere, nowhere, sides.coverage)


def soft_layering(surface: Surface, sides: SideDepths) -> Layering:
    jump = surface.jump
    touched, hard, opaque = (sides.parted_at(coverage) for coverage in (FAINTEST, HALF, DENSEST))
    cuts = find_cuts(touched, jump)
    touched = without_crumbs(touched, cuts, SMALLEST_ISLAND)
    spare = 1 if surface.stray else 0  # an estimate's outline is less sure, and more ragged
    front = grown(touched, cuts.near_side(touched), jump, MARGIN + spare, BRIDGE + spare)
    back = np.minimum(opaque, front)
    # Specks of doubt inside a solid thing nowhere show more of the background than of it.
    under_rim = hysteresis(is_step(front, back, jump), is_step(front, hard, jump), SMALLEST_GAP)
    front = np.where(is_step(front, back, jump), front, np.minimum(front, hard))  # nothing opaque is lifted

    # The depth that parts a rim's own surface from what is behind it, carried a little way to both sides.
    middle = np.where(under_rim, (front + back) / 2, np.float32(0))
    middle = _carried(middle, SURROUNDINGS)
    zone = middle > 0
    is_near = zone & (np.where(under_rim, hard, front) > middle)
    if surface.stray:  # on a shallow step the depth wavers, and what it drops would stay behind as a speck
        dropped = erode(dilate(is_near, PINHOLE), PINHOLE) & ~is_near & sides.is_covered
        front = np.where(dropped, dilate(front * is_near, PINHOLE), front)
        is_near |= dropped
    rim = under_rim | (dilate(under_rim, MARGIN) & is_near)
    has_coverage = sides.is_sure & (sides.near > middle) & (sides.far < middle)

    unsteady = rim | is_near if surface.stray else under_rim
    front = smoothed(front, unsteady & (front > surface.sky), SAME_SURFACE * jump * (front + DAMPING))
    back = np.where(under_rim, back, front)
    with_rims = np.where(_short_of_edge(is_near, 2 * (MARGIN + spare)), back, front)
    return Layering(
        replace(surface, inverse_depth=front),
        replace(surface, inverse_depth=back, under_rim=under_rim, with_rims=with_rims),
        rim,
        zone,
        is_near,
        has_coverage,
        sides.coverage,
    )


def _short_of_edge(is_near: np.ndarray, rim_width: int) -> np.ndarray:
    """Along the photo's edge, where a rim may touch it though its thing does not. That thing must not go on past it."""
    edge = np.ones_like(is_near)
    edge[1:-1, 1:-1] = False
    return dilate(edge, MARGIN) & ~dilate(edge & is_near, rim_width)


def _carried(values: np.ndarray, distance: int) -> np.ndarray:
    """Zeros take the value of the closest other pixel, within this distance."""
    for _ in range(distance // 2):
        values = np.where(values > 0, values, dilate(values, 2))
    return values
