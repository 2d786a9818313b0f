"""Takes a picked thing and its contact shadow out of the picture and the depth."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from unflat_models.base import UnflatError
from unflat_models.estimate import Estimate
from unflat_models.imaging import dilate, nearest_fill, resize_linear, resize_nearest, size_of

from unflat.geometry.disocclusion.removal import removed
from unflat.geometry.disocclusion.shadows import contact_shadow
from unflat.geometry.rims.sides import FAINTEST
from unflat.objects.mending import SKY, as_one_map, from_one_map, without_its_halo
from unflat.objects.picks import Use
from unflat.objects.tracing import Traced
from unflat.photo import Photo

GLOW = 0.004  # of the longer side: past its outline, blur and sharpening still tell of a thing
LEAST_LEFT = 0.05  # of the picture, to paint the hole from


def without(photo: Photo, estimate: Estimate, gone: Traced, kept: Sequence[Traced]) -> tuple[Photo, Estimate]:
    """The `kept` objects lend the hole nothing, and lose nothing to it."""
    size = size_of(estimate.sky)
    thing, others = gone.mask(size), np.zeros(size[::-1], bool)
    for each in (each for each in kept if each.settings.use == Use.OBJECT):
        others |= each.mask(size)
    inverse_depth, unit = as_one_map(estimate, thing)
    inverse_depth = without_its_halo(inverse_depth, thing)
    land = inverse_depth * (inverse_depth > SKY)

    hole = dilate(resize_linear(gone.coverage, size) > FAINTEST, math.ceil(GLOW * max(size)))
    hole = (hole | contact_shadow(resize_linear(photo.rgb(max(size)), size), land, thing)) & (thing | ~others)
    if hole.mean() > 1 - LEAST_LEFT or not land[~hole].any():
        raise UnflatError("That is nearly the whole photo, so there is nothing to put in its place.")
    rgb, land = removed(photo.rgb(), land, hole, others & ~hole)
    if (alpha := photo.alpha()) is not None:
        rgb = np.dstack([rgb, nearest_fill(alpha, ~resize_nearest(hole, size_of(alpha)))])
    return photo.with_pixels(rgb), from_one_map(estimate, np.maximum(land, SKY), unit)


def carried_over(original: Estimate, before: Estimate, after: Estimate) -> Estimate:
    """The unpainted estimate, changed wherever the painted one was."""
    is_changed = (before.inverse_depth != after.inverse_depth) | (before.sky != after.sky)
    return replace(
        original,
        inverse_depth=np.where(is_changed, after.inverse_depth, original.inverse_depth),
        sky=np.where(is_changed, after.sky, original.sky),
    )
