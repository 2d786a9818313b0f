"""Takes a picked thing and its shadow out of the picture and the depth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from unflat_models.base import UnflatError
from unflat_models.estimate import Estimate
from unflat_models.imaging import dilate, erode, fit_size, nearest_fill, resize_linear, resize_nearest, size_of
from unflat_models.painter import Painter

from unflat.geometry.disocclusion.removal import removed
from unflat.geometry.disocclusion.shadows import shadow_of
from unflat.geometry.disocclusion.support import Support
from unflat.geometry.rims.sides import FAINTEST
from unflat.objects import plates
from unflat.objects.mending import SKY, as_one_map, from_one_map, without_its_halo
from unflat.objects.picks import Use
from unflat.objects.tracing import Traced, apart
from unflat.photo import Photo

GLOW = 0.004  # of the longer side: past its outline, blur and sharpening still tell of a thing
SKY_HALO = 0.03  # the same, for the depth that a model gives the sky, and for how sure it is of the sky
SURVEY_SIZE = 512  # pixels along the longer side, at which its shadow is looked for
LEAST_LEFT = 0.05  # of the picture, to paint the hole from


@dataclass(frozen=True)
class Removal:
    photo: Photo
    estimate: Estimate
    plate: Photo | None
    kept: tuple[Traced, ...]
    hole: np.ndarray  # bool, of the estimate's size


def without(
    photo: Photo, estimate: Estimate, plate: Photo | None, gone: Traced, kept: Sequence[Traced], painter: Painter
) -> Removal:
    """The `kept` objects lend the hole nothing, and lose nothing to it. A plate fills as much of it as it can."""
    size = size_of(estimate.sky)
    as_object = replace(gone, settings=replace(gone.settings, use=Use.OBJECT))
    gone = replace(gone, coverage=apart([*kept, as_object])[gone.settings.number])
    thing, others = gone.mask(size), np.zeros(size[::-1], bool)
    for each in (each for each in kept if each.settings.use == Use.OBJECT):
        others |= each.mask(size)
    inverse_depth, unit = as_one_map(estimate, thing)
    inverse_depth = without_its_halo(inverse_depth, thing)
    land = inverse_depth * (inverse_depth > SKY)

    glow = math.ceil(GLOW * max(size))
    hole = dilate(resize_linear(gone.coverage, size) > FAINTEST, glow)
    shadow, neighbours = _shadow_and_neighbours(photo, land, thing)
    hole = erode(dilate(hole | shadow, glow), glow)  # a speck that the mask has missed would spread
    hole &= thing | ~others
    if hole.mean() > 1 - LEAST_LEFT or not land[~hole].any():
        raise UnflatError("That is nearly the whole photo, so there is nothing to put in its place.")
    rgb, land = removed(photo.rgb(), land, hole, (others | neighbours) & ~hole, painter)
    if plate is not None:
        rgb = plates.pasted(rgb, plate, hole & plates.shows_behind(plate, photo, thing))
        plate = plates.following(plate, photo.with_pixels(rgb), hole)
    if (alpha := photo.alpha()) is not None:
        rgb = np.dstack([rgb, nearest_fill(alpha, ~resize_nearest(hole, size_of(alpha)))])
    estimate = _with_even_sky(from_one_map(estimate, np.maximum(land, SKY), unit), hole)
    return Removal(photo.with_pixels(rgb), estimate, plate, tuple(_without_outline(each, hole) for each in kept), hole)


def _shadow_and_neighbours(photo: Photo, inverse_depth: np.ndarray, thing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks like `thing`. A neighbour ends where it is seen to: carried on into the hole, it would be a smear."""
    size = fit_size(size_of(thing), SURVEY_SIZE)
    small = resize_nearest(thing, size)
    support = Support.of(small, resize_nearest(inverse_depth, size))
    shadow = shadow_of(small, resize_linear(photo.rgb(max(size)), size), support)
    return resize_nearest(shadow, size_of(thing)), resize_nearest(support.neighbours, size_of(thing))


def carried_over(original: Estimate, before: Estimate, removal: Removal) -> Estimate:
    """The unpainted estimate, changed wherever the painted one was."""
    after = removal.estimate
    is_changed = removal.hole | (before.inverse_depth != after.inverse_depth) | (before.sky != after.sky)
    return replace(
        original,
        inverse_depth=np.where(is_changed, after.inverse_depth, original.inverse_depth),
        sky=np.where(is_changed, after.sky, original.sky),
    )


def _with_even_sky(estimate: Estimate, hole: np.ndarray) -> Estimate:
    """No scene shows the depth under the sky, or the doubt about it. Both are stored, and had the thing's outline."""
    near, is_sky = dilate(hole, math.ceil(SKY_HALO * max(hole.shape))), estimate.is_sky
    inverse_depth, sky = estimate.inverse_depth, estimate.sky

    def carried_in(values: np.ndarray, where: np.ndarray, known: np.ndarray, otherwise: float) -> np.ndarray:
        return np.where(where, nearest_fill(values, known) if known.any() else np.float32(otherwise), values)

    inverse_depth = carried_in(inverse_depth, is_sky & near, is_sky & ~near, inverse_depth.min())
    sky = carried_in(sky, is_sky & near, is_sky & ~near, 1)
    sky = carried_in(sky, ~is_sky & near, ~is_sky & ~near, 0)
    return replace(estimate, inverse_depth=inverse_depth, sky=sky)


def _without_outline(kept: Traced, hole: np.ndarray) -> Traced:
    """A head's coverage has the outline of its hat."""
    around = nearest_fill(kept.coverage, ~resize_nearest(hole, size_of(kept.coverage)))
    return replace(kept, coverage=np.minimum(kept.coverage, around))
