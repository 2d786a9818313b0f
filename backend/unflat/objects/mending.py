"""The artist's corrections to what was picked: sky or not, flat, nearer or farther."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from unflat_models.base import UnflatError
from unflat_models.estimate import Estimate
from unflat_models.imaging import dilate, erode, pixel_centres, size_of

from unflat.geometry.camera import Camera
from unflat.geometry.objects.depth import halo_pixels, own_depth, without_halo
from unflat.geometry.placement import ALL_SKY
from unflat.geometry.surface.clean import ESTIMATED_JUMP
from unflat.objects.picks import Use
from unflat.objects.tracing import Traced

SKY = 2.0**-13  # as an inverse depth, where the land's is about 1
PLANE_ROUNDS = 12
PLANE_THICKNESS = 0.01  # of the distance: a point farther off the plane than this counts for less and less
MOST_TILT = 4  # the ratio by which a plane's ends may differ in distance from its middle


def mended(estimate: Estimate, traced: Sequence[Traced], camera: Camera) -> Estimate:
    """The estimate has been through its lens, which would bend a plane. A later pick overrules an earlier one."""
    for each in traced:
        mask = each.mask(size_of(estimate.sky))
        if each.settings.is_mend and mask.any():
            inverse_depth, unit = as_one_map(estimate, mask)
            fixed = estimate.is_fixed
            changed = np.where(fixed & ~mask, inverse_depth, _mended(inverse_depth, each, mask, fixed, camera))
            estimate = from_one_map(estimate, changed, unit)
            if each.settings.use != Use.OBJECT:
                estimate = replace(estimate, fixed=fixed | mask)
    return estimate


def as_one_map(estimate: Estimate, mask: np.ndarray) -> tuple[np.ndarray, np.float32]:
    """Inverse depth of about 1 in the mask, with the sky in it, and its unit."""
    is_land = ~estimate.is_sky
    if not is_land.any():
        raise UnflatError(ALL_SKY)
    unit = np.median(estimate.inverse_depth[mask & is_land if (mask & is_land).any() else is_land])
    return np.where(is_land, np.maximum(estimate.inverse_depth / unit, 2 * SKY), np.float32(SKY)), unit


def without_its_halo(inverse_depth: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return without_halo(inverse_depth, mask, own_depth(inverse_depth, SKY, mask), ESTIMATED_JUMP)


def from_one_map(estimate: Estimate, inverse_depth: np.ndarray, unit: np.float32) -> Estimate:
    """What has not changed stays exactly as it was."""
    is_sky = inverse_depth <= SKY
    is_same = np.isclose(inverse_depth * unit, estimate.inverse_depth, rtol=1e-5, atol=0)
    return replace(
        estimate,
        inverse_depth=np.where(is_sky | is_same, estimate.inverse_depth, inverse_depth * unit).astype(np.float32),
        sky=np.where(is_sky == estimate.is_sky, estimate.sky, is_sky).astype(np.float32),
    )


def _mended(
    inverse_depth: np.ndarray, traced: Traced, mask: np.ndarray, fixed: np.ndarray, camera: Camera
) -> np.ndarray:
    settings, own = traced.settings, own_depth(inverse_depth, SKY, mask, fixed)
    if settings.use == Use.LAND:
        return np.where(mask & (inverse_depth <= SKY), own, inverse_depth)
    if settings.use == Use.SKY:
        # What lies between it and the sky that was found already would be left hanging as a thread.
        is_sky, reach = mask | (inverse_depth <= SKY), halo_pixels(mask) // 3
        return np.where(mask | (erode(dilate(is_sky, reach), reach) & dilate(mask, 2 * reach)), SKY, inverse_depth)
    inverse_depth = without_halo(inverse_depth, mask, own, ESTIMATED_JUMP)
    if settings.is_flat:
        own = _plane_through_outline(np.where(inverse_depth > SKY, inverse_depth, own), mask, camera)
    return np.where(mask, own / np.float32(settings.distance), inverse_depth)


def _plane_through_outline(inverse_depth: np.ndarray, mask: np.ndarray, camera: Camera) -> np.ndarray:
    """By iteratively reweighted least squares. A mirror's edge is right even where its middle is not."""
    rays = camera.rays(pixel_centres(size_of(mask)))
    edge = halo_pixels(mask) // 3  # where the depth may be the neighbour's
    core = erode(mask, edge) if erode(mask, edge).any() else mask
    outline = core & ~erode(np.pad(core, 1), 2)[1:-1, 1:-1]
    samples, values = rays[outline].astype(np.float64), inverse_depth[outline]
    weights = np.ones(len(values))
    for _ in range(PLANE_ROUNDS):
        plane = np.linalg.lstsq(samples * weights[:, None], values * weights, rcond=None)[0]
        weights = np.maximum(np.abs(samples @ plane / values - 1), PLANE_THICKNESS) ** -0.5
    middle = np.median(values)
    return np.clip(rays @ plane, middle / MOST_TILT, middle * MOST_TILT).astype(np.float32)
