"""The matting network's rim, on the cleaned surface."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from unflat_models.imaging import dilate, erode, resize_linear, resize_nearest, size_of
from unflat_models.matting.rim import Rim

from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.steps import is_step

FAINTEST, HALF, DENSEST = 2, 127, 232  # coverage, of 255; past the first and the last it is none, or all
LEAST_MEASURED = 160  # coverage of the last pixel that a measured depth gives to the near side
STRANDED_STEP = 0.5  # in log inverse depth: only before a step this deep are a measured depth's strands missed
SHALLOWEST_STEP = 1.5  # jumps: moving a lesser outline would only dent the surface
LOST_SIDE_REACH = 5  # pixels
LEAP = 2  # pixels over which the coverage may leap where the rims of two outlines meet


@dataclass(frozen=True)
class SideDepths:
    """The two surfaces that meet at the nearest outline. Far from any, both are the pixel's own."""

    surface: Surface
    near: np.ndarray  # float32, inverse depth at the surface's size
    far: np.ndarray
    coverage: np.ndarray  # uint8, of any size: the near side's share of each pixel

    @cached_property
    def is_sure(self) -> np.ndarray:
        """bool: where the coverage parts two surfaces, and not the rims of two outlines on one surface."""
        return is_step(erode(self.near, LEAP), dilate(self.far, LEAP), self.surface.jump / 2)

    @property
    def is_covered(self) -> np.ndarray:
        return self._small_coverage > HALF

    def parted_at(self, coverage: int) -> np.ndarray:
        """Inverse depth in which the near sides have every pixel that they cover by more than this."""
        chosen = np.where(self._small_coverage > coverage, self.near, self.far)
        return np.where(self._may_move, chosen, self.surface.inverse_depth)

    @cached_property
    def _may_move(self) -> np.ndarray:
        """bool: where the coverage outranks the depth. A measured depth lacks nothing but strands."""
        if self.surface.stray:
            return self.is_sure & is_step(self.near, self.far, SHALLOWEST_STEP * self.surface.jump)
        return self.is_sure & _is_deep(self.near, self.far, self.surface)

    @cached_property
    def _small_coverage(self) -> np.ndarray:
        return resize_linear(self.coverage, size_of(self.near))


def side_depths(surface: Surface, rim: Rim | None) -> SideDepths:
    """Without a rim, outlines stay where the depth has them."""
    own = surface.inverse_depth
    if rim is None:
        return SideDepths(surface, own, own, np.zeros(own.shape, np.uint8))
    as_estimated = resize_nearest(own, size_of(rim.mask))
    near, far = (resize_nearest(as_estimated.take(at), size_of(own)) for at in (rim.near_at, rim.far_at))
    # Cleaning may have given the pixel that stands for the near side to the far one.
    close_by = dilate(own, LOST_SIDE_REACH)
    near = np.where(~is_step(near, far, surface.jump) & is_step(close_by, near, 3 * surface.jump), close_by, near)
    is_near = 2 * own > near + far
    near, far = np.where(is_near, own, near), np.where(is_near, far, own)
    has_coverage = resize_nearest(rim.mask, size_of(own)) & (np.minimum(far, own) > 0)  # a cut-out has its own alpha
    if surface.outlines is not None:
        has_coverage &= _crosses(surface.outlines, rim, is_near)
    coverage = rim.coverage
    if not surface.stray:  # a measured depth may lack strands, but what it has is there
        least = np.where(erode(is_near, 1), np.uint8(255), is_near * np.uint8(LEAST_MEASURED))
        most = (dilate(is_near, 1) | _is_deep(near, far, surface)) * np.uint8(255)
        coverage = np.clip(coverage, *(resize_nearest(limit, size_of(coverage)) for limit in (least, most)))
    return SideDepths(surface, np.where(has_coverage, near, own), np.where(has_coverage, far, own), coverage)


def _crosses(outlines: np.ndarray, rim: Rim, is_near: np.ndarray) -> np.ndarray:
    """bool: the pixel that stands for the rim's other side is by an outline. Where a step was closed, it is not."""
    other_side = np.where(resize_nearest(is_near, size_of(rim.mask)), rim.far_at, rim.near_at)
    return resize_nearest(resize_nearest(outlines, size_of(rim.mask)).take(other_side), size_of(outlines))


def _is_deep(near: np.ndarray, far: np.ndarray, surface: Surface) -> np.ndarray:
    return is_step(near, far, STRANDED_STEP) | (far <= surface.sky)
