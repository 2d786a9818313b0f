"""From clicks, a mask picture or a mesh to a coverage with a rim."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from unflat_models import object_masks, soft_outlines
from unflat_models.base import Progress, Quality, UnflatError
from unflat_models.budgets import BUDGETS
from unflat_models.estimate import Estimate
from unflat_models.imaging import (
    Size,
    dilate,
    erode,
    fit_size,
    pixel_at,
    resize_area,
    resize_linear,
    resize_nearest,
    size_of,
)
from unflat_models.picking.clicks import Click

from unflat.geometry.meshing.rasterise import rasterise
from unflat.geometry.objects.depth import own_depth
from unflat.geometry.rims.sides import HALF
from unflat.objects.picks import Pick, PickSettings, Use
from unflat.photo import Photo
from unflat.photo.window import Window

MASK_SIZE = object_masks.INPUT_SIZE
COVERAGE_SIZE = BUDGETS[Quality.STANDARD].coverage_size
# How far the outline network may move a mask's edge, in shares of the object's size across. Hair reaches outwards.
MOST_INWARDS, MOST_OUTWARDS = 0.02, 0.06
CLEAR_RATIO = 1.1  # of distances, from which something is clearly behind the object
SAME_THING = 0.7  # intersection over union
STRAND = 0.004  # of the longer side: half the width of what is known only from the photo's own pixels


@dataclass(frozen=True)
class Traced:
    settings: PickSettings
    coverage: np.ndarray  # uint8, of the inside of any border

    def mask(self, size: Size) -> np.ndarray:
        return resize_linear(self.coverage, size) > HALF


@dataclass(frozen=True)
class Tracer:
    photo: Photo  # the window's, as is each pick's picture
    window: Window
    estimate: Estimate
    device: str
    progress: Progress

    def trace_all(self, picks: Sequence[Pick]) -> list[Traced]:
        """A new pick of a thing that was picked before takes its place, which is how an outline is corrected."""
        traced = [Traced(pick.settings, pick.coverage) for pick in picks if pick.coverage is not None]
        for pick in (pick for pick in picks if pick.coverage is None):
            new = Traced(replace(pick.settings, clicks=()), self._coverage(pick))
            same = next((old for old in traced if _overlap(old, new) > SAME_THING), None)
            if same is not None:
                new = replace(new, settings=replace(same.settings, use=new.settings.use))
            traced = [*(old for old in traced if old is not same), new]
        return traced

    def retraced(self, old: Traced, changed: np.ndarray) -> Traced:
        """Where the photo was painted on, hair is there only if it is found again."""
        size = fit_size(self.photo.size, MASK_SIZE)
        reach, mask = math.ceil(STRAND * max(size)), old.mask(size)
        changed = dilate(resize_area(changed.astype(np.float32), size) > 0, reach)
        is_rim = (resize_area(old.coverage, size) > 0) & ~erode(mask, reach)
        if not (changed & is_rim).any():
            return old
        body = np.where(changed, dilate(erode(mask, reach), reach), mask)
        new = resize_linear(self._with_rim(body if body.any() else mask), size_of(old.coverage))
        return replace(old, coverage=np.where(resize_nearest(changed, size_of(new)), new, old.coverage))

    def subject(self, u: float, v: float, others: Sequence[Traced]) -> Traced:
        """The object at one point, which must be on land, numbered after the others."""
        place, alpha = self.window.place_inside("The subject", u, v), self.photo.alpha(MASK_SIZE)
        is_solid = ~self.estimate.is_sky if alpha is None else alpha > 0
        if not is_solid[pixel_at(size_of(is_solid), *place)]:
            raise UnflatError("The point picked as the subject lies on the sky or on a transparent part of the photo.")
        return self.trace_all([Pick(PickSettings(next_number(others), clicks=((u, v, True),)))])[0]

    def rough_mask(self, pick: Pick) -> np.ndarray:
        """bool, no larger than MASK_SIZE."""
        photo, window = self.photo, self.window
        size = fit_size(photo.size, MASK_SIZE)
        if pick.picture is not None:
            return resize_linear(pick.picture.rgb(MASK_SIZE), size)[..., 0] > HALF
        if pick.triangles is not None:
            corners = (pick.triangles - (window.left, window.top)) / window.extent * size
            mask = np.zeros(size[::-1], bool)
            mask.put(rasterise(corners, np.ones(corners.shape[:2], np.float32), mask.shape).pixels, True)
            return mask
        clicks = [Click(*window.place_inside("The click", u, v), adds) for u, v, adds in pick.settings.clicks]
        return object_masks.mask_of_clicks(photo.rgb(MASK_SIZE), self.estimate, clicks, self.device, self.progress)

    def _coverage(self, pick: Pick) -> np.ndarray:
        photo, mask = self.photo, self.rough_mask(pick)
        if (alpha := photo.alpha(MASK_SIZE)) is not None:
            mask = mask & resize_nearest(alpha > 0, size_of(mask))
        if not mask.any() and pick.picture is not None:
            raise UnflatError(f"{pick.picture.name} marks nothing in the photo. The object must be white in it.")
        if not mask.any():
            raise UnflatError("No object was found there. Pick a point well inside it.")
        self.progress("Tracing the outline", 0)
        return self._with_rim(mask)

    def _with_rim(self, mask: np.ndarray) -> np.ndarray:
        if self.photo.has_alpha:  # which draws the outline
            return mask * np.uint8(255)
        coverage = soft_outlines.coverage_of_mask(self.photo.rgb(COVERAGE_SIZE), mask.astype(np.float32), self.device)
        return held_to(coverage, mask, self._behind(mask))

    def _behind(self, mask: np.ndarray) -> np.ndarray:
        """bool: what lies a step behind the part of the object that is closest to it in the picture."""
        inverse_depth = resize_nearest(self.estimate.inverse_depth * ~self.estimate.is_sky, size_of(mask))
        if not inverse_depth.any():
            return ~mask
        return own_depth(inverse_depth, 0, mask) > CLEAR_RATIO * inverse_depth


def next_number(traced: Sequence[Traced]) -> int:
    return 1 + max((each.settings.number for each in traced), default=0)


def held_to(coverage: np.ndarray, mask: np.ndarray, is_behind: np.ndarray) -> np.ndarray:
    """The network draws the edge, but the mask says what belongs: no limb is lost, and no neighbour is gained.

    Strands are found only before what `is_behind`. On the floor, they would be the cracks between its boards.
    """
    across = math.sqrt(np.count_nonzero(mask))
    inwards, outwards = math.ceil(MOST_INWARDS * across), math.ceil(MOST_OUTWARDS * across)
    core = erode(mask, inwards)
    thin = mask & ~dilate(core, 2 * inwards)
    least, most = (
        resize_linear(limit * np.uint8(255), size_of(coverage))
        for limit in (core | thin, dilate(mask, 1) | (dilate(mask, outwards) & dilate(is_behind, inwards)))
    )
    return np.clip(coverage, least, most)


def apart(traced: Sequence[Traced]) -> dict[int, np.ndarray]:
    """The objects' coverages by number. Where two overlap the smaller has it, so that a hat can come off a head."""
    objects = (each for each in traced if each.settings.use == Use.OBJECT)
    coverages, taken = {}, None
    for each in sorted(objects, key=lambda each: each.coverage.mean()):
        size = size_of(each.coverage)
        taken = np.zeros_like(each.coverage) if taken is None else resize_linear(taken, size)
        coverages[each.settings.number] = _without_slivers(np.minimum(each.coverage, 255 - taken), taken)
        taken = np.maximum(taken, each.coverage)
    return dict(sorted(coverages.items()))


def _without_slivers(coverage: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """Two tracings of one edge never quite agree, which leaves the larger object a thread round the smaller."""
    if not taken.any():
        return coverage
    reach = math.ceil(max(coverage.shape) / MASK_SIZE) * 2
    is_solid = dilate(erode(coverage > HALF, reach), 2 * reach)
    return coverage * (is_solid | ~dilate(taken > HALF, 2 * reach))


def as_grey(mask: Photo) -> Photo:
    """White, or opaque in a cut-out, is the object."""
    alpha = mask.alpha()
    grey = cv2.cvtColor(mask.rgb(), cv2.COLOR_RGB2GRAY) if alpha is None else alpha
    return mask.with_pixels(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB))


def _overlap(first: Traced, second: Traced) -> float:
    size = fit_size(size_of(first.coverage), MASK_SIZE)
    one, other = first.mask(size), second.mask(size)
    return np.count_nonzero(one & other) / max(np.count_nonzero(one | other), 1)
