"""Running the model on a photo, and making an Analysis of its estimate or of the user's own metres."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from unflat_models import estimator
from unflat_models.base import Progress, Quality
from unflat_models.estimate import Estimate
from unflat_models.imaging import erode, fit_size, nearest_fill, resize_nearest, size_of
from unflat_models.panorama import stages
from unflat_models.projection import FISHEYE, Panorama

from unflat.analysis import MAX_ESTIMATE_SIDE, Analysis, chosen_fov
from unflat.analysis.lens_check import believed_lens
from unflat.options import Options, Projection
from unflat.photo import Photo
from unflat.photo.window import Window

LARGEST_PANORAMA = 3 * MAX_ESTIMATE_SIDE // 2
CUT_OUT_BACKDROP = 200  # the grey that a network sees behind a cut-out
CUT_OUT_RIM = 2  # pixels inside its outline where a network mixes it with that backdrop
LEAST_GROUND = 0.0005  # share of the picture
LEVEL = np.array([0, 1, 0], np.float32)
SMALLEST_SKY_PHOTO = 128  # pixels on the long side; a smaller picture is an icon or a swatch
SKY_HUES = (95, 120)  # OpenCV's, in half degrees
LEAST_SKY_SATURATION, LEAST_SKY_VALUE = 25, 80  # of 255

log = logging.getLogger(__name__)


def draft_estimate(photo: Photo, options: Options, progress: Progress) -> Estimate:
    """To hold other things against."""
    return run(photo, network_input(photo, Quality.DRAFT), replace(options, quality=Quality.DRAFT), progress)


def ssi_maps(photo: Photo, options: Options, progress: Progress) -> tuple[Analysis, np.ndarray, np.ndarray]:
    """The analysis as far as the whole-picture pass goes, and the low-resolution and the boosted map."""
    rgb = network_input(photo, options.quality)
    coarse, low, boosted = estimator.ssi_maps(
        rgb, model=options.model, quality=options.quality, device=options.device, progress=progress
    )
    return from_model(photo, coarse, options), low, boosted


def network_input(photo: Photo, quality: Quality) -> np.ndarray:
    side = stages.input_size(photo.panorama, quality) if photo.panorama else estimator.input_size(quality)
    rgb, alpha = photo.rgb(side), photo.alpha(side)
    if alpha is None:
        return rgb.copy()  # torch wants arrays that it could write to
    cover = alpha[..., None] / np.float32(255)
    return np.rint(rgb * cover + CUT_OUT_BACKDROP * (1 - cover)).astype(np.uint8)


def is_all_sky(photo: Photo, estimate: Estimate) -> bool:
    is_ground = ~estimate.is_sky
    if (alpha := _alpha_like(photo, is_ground)) is not None:
        is_ground = is_ground[alpha > 0]
    return not is_ground.size or is_ground.mean() < LEAST_GROUND


def _looks_like_blue_sky(photo: Photo) -> bool:
    """Models also take walls, paper, fog and abstract art for sky, so their word alone refuses no picture."""
    hsv = cv2.cvtColor(photo.rgb(SMALLEST_SKY_PHOTO), cv2.COLOR_RGB2HSV)
    hue, saturation, value = np.moveaxis(hsv, 2, 0)
    is_blue = (SKY_HUES[0] <= hue) & (hue <= SKY_HUES[1]) & (saturation >= LEAST_SKY_SATURATION)
    return max(hsv.shape) == SMALLEST_SKY_PHOTO and (is_blue & (value >= LEAST_SKY_VALUE)).mean() > 0.5


def run(photo: Photo, rgb: np.ndarray, options: Options, progress: Progress, **inputs: Any) -> Estimate:
    """The model, on this input for the photo."""
    settings = {"model": options.model, "quality": options.quality, "device": options.device, **inputs}
    if photo.panorama:
        return stages.estimate(rgb, photo.panorama, progress=progress, **settings)
    return estimator.estimate(rgb, progress=progress, **settings)


def from_model(photo: Photo, estimate: Estimate, options: Options) -> Analysis:
    if (alpha := _alpha_like(photo, estimate.sky)) is not None:
        estimate = _without_backdrop(estimate, alpha > 127)
    # The sky is stored in 256 levels. Rounding it now makes a rebuild give the very same scene.
    estimate = replace(estimate, sky=np.rint(estimate.sky * 255).astype(np.float32) / 255)
    if is_all_sky(photo, estimate) and not _looks_like_blue_sky(photo):
        log.warning("The model finds nothing but sky in %s, so it is taken as a flat picture.", photo.name)
        flat = np.full_like(estimate.inverse_depth, np.median(estimate.inverse_depth))
        estimate = replace(estimate, inverse_depth=flat, sky=np.zeros_like(estimate.sky), up=LEVEL)
    if photo.panorama:
        return _of_panorama(photo, photo.panorama, estimate, options)
    fov, fov_from = believed_lens(photo, estimate, is_overruled=bool(options.fov or options.focal))
    return Analysis(estimate, photo.width, photo.height, fov, fov_from)


def _without_backdrop(estimate: Estimate, is_solid: np.ndarray) -> Estimate:
    """The cut-out's own depth, carried out past its outline, so that its rim is not pulled back to the backdrop."""
    inside = erode(is_solid, CUT_OUT_RIM)
    if not inside.any():
        return estimate
    sky = nearest_fill(estimate.sky, inside)
    if estimate.is_sky[inside].mean() > 0.5 and not estimate.panorama:
        sky = np.zeros_like(sky)  # nobody cuts out the sky alone
    return replace(estimate, inverse_depth=nearest_fill(estimate.inverse_depth, inside), sky=sky)


def from_metres(
    photo: Photo, window: Window, metres: np.ndarray, options: Options, own: Callable[[], Estimate]
) -> Analysis:
    chosen = photo.panorama.degrees if photo.panorama else chosen_fov(options, window, photo.size)
    if not chosen:
        fov, fov_from = believed_lens(photo, own(), is_overruled=False)
    else:
        fov, fov_from = (photo.fov_x_degrees, "exif") if photo.fov_x_degrees else (chosen, "user")
    metres = resize_nearest(metres, fit_size(photo.size, min(MAX_ESTIMATE_SIDE, max(metres.shape))))
    is_sky = np.isinf(metres)
    farthest = metres[~is_sky].max(initial=np.finfo(np.float32).eps)
    inverse_depth = 1 / np.where(is_sky, farthest, metres)
    estimate = Estimate(inverse_depth, is_sky.astype(np.float32), fov, LEVEL, model="depth file", measured=True)
    if photo.panorama:
        return _of_panorama(photo, photo.panorama, estimate, options)
    return Analysis(estimate, photo.width, photo.height, fov, fov_from)


def _of_panorama(photo: Photo, panorama: Panorama, estimate: Estimate, options: Options) -> Analysis:
    size = stages.estimate_size(size_of(estimate.sky), LARGEST_PANORAMA)
    inverse_depth, sky = resize_nearest(estimate.inverse_depth, size), resize_nearest(estimate.sky, size)
    estimate = replace(estimate, inverse_depth=inverse_depth, sky=sky).of_panorama(panorama)
    is_chosen = options.fov or options.focal or options.projection != Projection.AUTO
    is_stated = (
        not is_chosen if panorama.projection == FISHEYE else photo.panorama_tags.panorama(photo.size) == panorama
    )
    found_from = "exif" if is_stated else "user" if is_chosen else "model"
    return Analysis(estimate, photo.width, photo.height, panorama.degrees, found_from)


def _alpha_like(photo: Photo, image: np.ndarray) -> np.ndarray | None:
    alpha = photo.alpha(max(image.shape))
    return None if alpha is None else resize_nearest(alpha, size_of(image))
