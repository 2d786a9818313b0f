"""From a panorama to an Estimate: the model sees overlapping views, and their joined depth is sharpened in others."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from unflat_models import estimator, loaded
from unflat_models.base import Progress, Quality, silent
from unflat_models.budgets import BUDGETS
from unflat_models.estimate import Estimate
from unflat_models.imaging import Size, fit_size, nearest_fill, resize_linear, size_of
from unflat_models.panorama.joining import Sightings, joined
from unflat_models.panorama.planes import straightened
from unflat_models.panorama.sky import agreed_sky
from unflat_models.panorama.views import View, sharpening_views, survey_views
from unflat_models.projection import Fisheye, Panorama
from unflat_models.refinement.upsample import continue_under_sky
from unflat_models.store.catalogue import AUTO

if TYPE_CHECKING:
    from unflat_models.runtime.devices import Device
    from unflat_models.store.catalogue import Located

Refine = Callable[[np.ndarray, Estimate], Estimate]

BLOCK = 16  # an estimate's width is a multiple of this, so that a sixteenth of it is whole pixels
SURVEY_SIDE = 512  # of the views that the model sees
COARSE_SIDE = 384  # of the joined map, for each photo's worth of it
COARSE_VIEW_SIDE = 256
DETAIL = 1.5  # the picture's size over the estimate's; a view has more pixels for each degree towards its corners
AXIS = np.array([0, 1, 0], np.float32)
LEAST_TILT = math.radians(3)  # cameras and stitchers level their spheres better than the model can


def input_size(panorama: Panorama, quality: Quality) -> int:
    """The longest side worth passing in."""
    return round(DETAIL * panorama.size_factor * estimator.input_size(quality))


def estimate_size(size: Size, longest: int) -> Size:
    width, height = fit_size(size, longest)
    whole = max(round(width / BLOCK), 1) * BLOCK
    return whole, max(round(height * whole / width), 1)


def estimate(
    rgb: np.ndarray,
    panorama: Panorama,
    *,
    model: str = AUTO,
    quality: Quality = Quality.STANDARD,
    device: str = AUTO,
    progress: Progress = silent,
) -> Estimate:
    """Inverse distance along each ray, sky and up, for uint8 (h, w, 3)."""

    def work(located: "Located", place: "Device", quality: Quality) -> Estimate:
        from unflat_models.sources.builtin import Builtin

        source = loaded.source(located, place)
        look = partial(source.glance if isinstance(source, Builtin) else source, quality=quality)
        coarse = coarse_estimate(rgb, panorama, look, progress)
        refine = partial(loaded.refiner(located, place).refine, quality=quality)
        size = estimate_size(size_of(rgb), round(input_size(panorama, quality) / DETAIL))
        if BUDGETS[quality].is_hurried:  # no network sharpens a draft, so the projection does not matter
            return replace(refine(resize_linear(rgb, size), coarse), model=located.name)
        return replace(
            sharpened(rgb, coarse, size, refine, estimator.input_size(quality), progress), model=located.name
        )

    return estimator.with_model(work, model, quality, device, progress)


def coarse_estimate(
    rgb: np.ndarray, panorama: Panorama, source: Callable[[np.ndarray], Estimate], progress: Progress = silent
) -> Estimate:
    views, estimates = survey_views(panorama), []
    picture = resize_linear(rgb, fit_size(size_of(rgb), round(4 * SURVEY_SIDE * max(panorama.degrees, 90) / 360)))
    for done, view in enumerate(views):
        progress("Estimating depth", done / len(views))
        seen = view.take(picture, panorama, view.size_within(SURVEY_SIDE), cv2.INTER_CUBIC)
        estimates.append(source(seen).through_lens(view.fov_x))
    up = _up(panorama, views, estimates)
    size = fit_size(size_of(rgb), round(COARSE_SIDE * panorama.size_factor))
    sightings = Sightings.of(views, estimates, panorama, size, up)
    sky = agreed_sky(sightings.joined_sky, picture, panorama, up)
    inverse_depth = np.exp(straightened(joined(sightings, up), sky, panorama, up))
    return replace(estimates[0], inverse_depth=inverse_depth, sky=sky, up=up).of_panorama(panorama)


def sharpened(
    rgb: np.ndarray, coarse: Estimate, size: Size, refine: Refine, side: int, progress: Progress = silent
) -> Estimate:
    """At this size. Every view keeps the large shapes of the one coarse map, so they agree where they meet."""
    panorama = coarse.panorama
    assert panorama is not None
    views, rays, log_inverse_depth = sharpening_views(panorama), panorama.pixel_rays(size), continue_under_sky(coarse)
    depth_sum, sky_sum, land_weights, weights = np.zeros((4, size[1], size[0]), np.float32)
    for done, view in enumerate(views):
        progress("Sharpening depth", done / len(views))
        small = view.size_within(COARSE_VIEW_SIDE)
        seen, sky = (view.take(each, panorama, small, cv2.INTER_LINEAR) for each in (log_inverse_depth, coarse.sky))
        inverse_depth = np.exp(seen) * np.linalg.norm(view.rays(small), axis=-1)
        own = replace(coarse, inverse_depth=inverse_depth, sky=sky, fov_x_degrees=view.fov_x, panorama=None)
        if not own.is_sky.all():
            own = refine(view.take(rgb, panorama, view.size_within(side), cv2.INTER_CUBIC), own)
        footprint = view.meet(rays)
        sky = footprint.read(own.sky)
        land_weight = footprint.weight * np.maximum(1 - sky, 1e-3)
        depth_sum += land_weight * footprint.read_depth(continue_under_sky(own))
        sky_sum += footprint.weight * sky
        land_weights += land_weight
        weights += footprint.weight
    sky = (sky_sum / weights).clip(0, 1)
    return replace(
        coarse, inverse_depth=nearest_fill(np.exp(depth_sum / land_weights), sky <= 0.5), sky=sky, is_coarse=False
    )


def _up(panorama: Panorama, views: list[View], estimates: list[Estimate]) -> np.ndarray:
    """The mean of what the level views say. Round a whole turn, the model's own leanings cancel.

    A sweep is taken to be level, and a fisheye to be held as freely as any camera.
    """
    least = min(abs(view.pitch) for view in views)
    ups = [each.up @ view.axes for view, each in zip(views, estimates, strict=True) if abs(view.pitch) == least]
    mean = np.mean(ups, axis=0) / np.linalg.norm(np.mean(ups, axis=0))
    is_tilted = isinstance(panorama, Fisheye) or (panorama.is_ring and mean @ AXIS <= math.cos(LEAST_TILT))
    return mean.astype(np.float32) if is_tilted else AXIS
