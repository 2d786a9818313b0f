"""What the Mend brush does to the layers. The photo itself is never changed, so a stroke can be taken back."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from unflat_models.imaging import (
    Size,
    dilate,
    erode,
    greatest_channel,
    nearest_fill,
    paste_where,
    resize_linear,
    size_of,
)

from unflat.geometry.rims.layering import MARGIN, Layering
from unflat.geometry.strokes import Dabs, Remedy, Stroke
from unflat.geometry.surface.cuts import find_cuts
from unflat.geometry.surface.steps import is_step

REACH = 0.15  # of the longer side: how far from its thing a scrap may lie
CLEAR, OPAQUE = 10, 50  # levels of 255 by which a scrap differs from the background

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Mended:
    layering: Layering
    attached: np.ndarray  # bool: new rims, whose coverage waits for the background
    repainted: np.ndarray  # bool: where the Fill gets a second coat

    def over(self, rgb: np.ndarray, background: np.ndarray) -> Layering:
        """With a difference matte for what was attached."""
        if not self.attached.any():
            return self.layering
        matte, difference = self.layering.matte, greatest_channel(cv2.absdiff(rgb, background))
        own = np.interp(np.arange(256), (CLEAR, OPAQUE), (0, 255)).astype(np.uint8)[difference]
        coverage = resize_linear(matte.coverage, size_of(rgb)).copy()
        paste_where(coverage, own, self.attached)
        matte = replace(matte, coverage=coverage, has_coverage=matte.has_coverage | self.attached)
        return replace(self.layering, matte=matte)


def mended(layering: Layering, strokes: Sequence[Stroke]) -> Mended:
    size = size_of(layering.taken)
    attached, repainted = np.zeros((2, *layering.taken.shape), bool)
    for stroke in strokes:
        radius = math.ceil(stroke.radius * size[0])
        repainted |= _brushed(stroke.hidden, radius, size)
        if not stroke.shown:
            continue
        scrap, behind = _scrap(layering, _brushed(stroke.shown, radius, size), radius)
        if stroke.remedy == Remedy.REPAINT:
            layering, attached = _erased(layering, scrap, behind), attached & ~scrap
        elif (near := _thing_before(layering, scrap, behind)) is not None:
            scrap &= is_step(near, behind, layering.front.jump)
            layering, attached = _attached(layering, scrap, behind, near), attached | scrap
        elif stroke is strokes[-1] and not stroke.hidden:
            log.warning("Nothing stands in front close to the last stroke, so it changes nothing.")
    return Mended(layering, attached, repainted)


def _brushed(dabs: Dabs, radius: int, size: Size) -> np.ndarray:
    mask = np.zeros(size[::-1], np.uint8)
    for u, v in dabs:
        cv2.circle(mask, (int(u * size[0]), int(v * size[1])), radius, (1,), cv2.FILLED)
    return mask.view(bool)


def _scrap(layering: Layering, brushed: np.ndarray, radius: int) -> tuple[np.ndarray, np.ndarray]:
    """The brushed pixels, and the inverse depth behind them. A near thing that is wider than the brush is spared."""
    back = layering.back.inverse_depth
    thick = dilate(erode(back, radius), radius)
    is_spared = is_step(thick, erode(back, 2 * radius), 2 * layering.front.jump) & _is_near_a_cut(layering, 2 * radius)
    return brushed & ~dilate(is_spared, MARGIN) & (layering.front.inverse_depth > 0), thick


def _is_near_a_cut(layering: Layering, pixels: int) -> np.ndarray:
    """Or a floor that slopes away would count as a near thing."""
    return dilate(_outlines(layering.back.inverse_depth, layering.front.jump), pixels)


def _outlines(inverse_depth: np.ndarray, jump: float) -> np.ndarray:
    return find_cuts(inverse_depth, jump).near_side(inverse_depth)


def _thing_before(layering: Layering, scrap: np.ndarray, behind: np.ndarray) -> np.ndarray | None:
    """The inverse depth of the closest outline that stands before the scrap, carried over the whole map."""
    if not scrap.any():
        return None
    jump, reach = layering.front.jump, math.ceil(REACH * max(scrap.shape))
    nearest = np.maximum(layering.front.inverse_depth, layering.back.inverse_depth)  # the back has picked objects
    is_before = is_step(nearest, np.median(behind[scrap]), jump)
    outlines = _outlines(nearest, jump) & is_before & dilate(scrap, reach) & ~dilate(scrap, 2 * MARGIN)
    return cv2.GaussianBlur(nearest_fill(nearest, outlines), (0, 0), MARGIN) if outlines.any() else None


def _erased(layering: Layering, scrap: np.ndarray, behind: np.ndarray) -> Layering:
    """A hole, through which the Fill shows."""
    matte = layering.matte
    return Layering(
        replace(layering.front, inverse_depth=layering.front.inverse_depth * ~scrap),
        replace(layering.back, inverse_depth=np.where(scrap, behind, layering.back.inverse_depth)),
        replace(matte, rim=matte.rim & ~scrap, is_near=matte.is_near & ~scrap),
        under_rim=layering.under_rim & ~scrap,
        is_covered=layering.is_covered | scrap,
        taken=layering.taken | scrap,
    )


def _attached(layering: Layering, scrap: np.ndarray, behind: np.ndarray, near: np.ndarray) -> Layering:
    """A rim at the thing's depth, under which all the background is painted."""
    return Layering(
        replace(layering.front, inverse_depth=np.where(scrap, near, layering.front.inverse_depth)),
        replace(layering.back, inverse_depth=np.where(scrap, behind, layering.back.inverse_depth)),
        replace(layering.matte, rim=layering.matte.rim | scrap),
        under_rim=layering.under_rim | scrap,
        is_covered=layering.is_covered | scrap,
        taken=layering.taken,
    )
