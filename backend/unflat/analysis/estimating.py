"""From a photo, and the user's own depth if there is one, to its Analysis."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import cv2
import numpy as np
from unflat_models import estimator
from unflat_models.base import Progress, Quality
from unflat_models.estimate import Estimate
from unflat_models.imaging import erode, fit_size, nearest_fill, resize_nearest, size_of
from unflat_models.panorama import stages

from unflat.analysis import MAX_ESTIMATE_SIDE, Analysis, chosen_fov, panoramas
from unflat.analysis.guidance import guided
from unflat.analysis.lens_check import believed_lens
from unflat.depth_maps.embedded import embedded_depth
from unflat.depth_maps.interpreting import UserDepth, interpret
from unflat.depth_maps.reading import DepthFile, has_shape
from unflat.framing.captions import find_captions, with_captions, without_captions
from unflat.framing.window import Window
from unflat.options import Options
from unflat.photo import Photo

CUT_OUT_BACKDROP = 200  # the grey that a network sees behind a cut-out
CUT_OUT_RIM = 2  # pixels inside its outline where a network mixes it with that backdrop
LEAST_GROUND = 0.0005  # share of the picture
LEVEL = np.array([0, 1, 0], np.float32)
SMALLEST_SKY_PHOTO = 128  # pixels on the long side; a smaller picture is an icon or a swatch
SKY_HUES = (95, 120)  # OpenCV's, in half degrees
LEAST_SKY_SATURATION, LEAST_SKY_VALUE = 25, 80  # of 255

log = logging.getLogger(__name__)


def analyse(
    photo: Photo, window: Window, options: Options, depth_file: DepthFile | None, progress: Progress
) -> tuple[Analysis, np.ndarray | None]:
    """Of a photo that fills this window of its file. Also the user's own metres, if any, at their full size."""
    if depth_file is None:
        return _from_model(photo, _estimated(photo, options, progress), options), None
    own = cache(partial(draft_estimate, photo, options, progress))
    rgb = _network_input(photo, options.quality)
    depth = interpret(depth_file, options.depth_kind, rgb, own)
    if depth.in_metres and photo.panorama:
        measured = _measured(photo, depth, photo.panorama.degrees, own).estimate
        return panoramas.analysis_of(photo, measured, options), depth.values
    if depth.in_metres:
        return _measured(photo, depth, chosen_fov(options, window, photo.size), own), depth.values
    if photo.panorama:
        return _from_model(photo, panoramas.from_disparity(depth.values, own()), options), None
    return _from_model(photo, _run(rgb, options, progress, disparity=depth.values), options), None


def is_renewable(photo: Photo, analysis: Analysis) -> bool:
    """Whether the picture is all that the estimate came from. Depth from a file is not stored, and would be lost."""
    estimate = analysis.estimate
    return not (estimate.measured or estimate.model == estimator.DISPARITY_MODEL or embedded_depth(photo))


def renewed(photo: Photo, stored: Analysis, options: Options, progress: Progress) -> Analysis:
    """With a new estimate. What the photo's file said of its lens stays, as a stored picture no longer says it."""
    if not is_renewable(photo, stored):
        return stored
    fresh = _from_model(photo, _estimated(photo, options, progress), options)
    fov = fresh.fov_x_degrees if stored.fov_from == "model" else stored.fov_x_degrees
    return replace(stored, estimate=fresh.estimate, fov_x_degrees=fov, coverage=None)


def draft_estimate(photo: Photo, options: Options, progress: Progress) -> Estimate:
    """To hold other things against."""
    rgb, draft = _network_input(photo, Quality.DRAFT), replace(options, quality=Quality.DRAFT)
    return panoramas.estimated(rgb, photo.panorama, draft, progress) if photo.panorama else _run(rgb, draft, progress)


def ssi_maps(photo: Photo, options: Options, progress: Progress) -> tuple[Analysis, np.ndarray, np.ndarray]:
    """The analysis as far as the whole-picture pass goes, and the low-resolution and the boosted map."""
    rgb = _network_input(photo, options.quality)
    coarse, low, boosted = estimator.ssi_maps(
        rgb, model=options.model, quality=options.quality, device=options.device, progress=progress
    )
    return _from_model(photo, coarse, options), low, boosted


def _network_input(photo: Photo, quality: Quality) -> np.ndarray:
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


def _estimated(photo: Photo, options: Options, progress: Progress) -> Estimate:
    rgb = _network_input(photo, options.quality)
    if photo.panorama:
        return panoramas.estimated(rgb, photo.panorama, options, progress)
    captions, embedded = find_captions(rgb), embedded_depth(photo)
    guide = None
    if embedded and has_shape(embedded.disparity.shape, photo.size):  # an editor may have cropped the photo alone
        guide = partial(guided, depth=embedded, rgb=rgb, name=photo.name)
    return with_captions(_run(without_captions(rgb, captions), options, progress, guide=guide), captions)


def _run(rgb: np.ndarray, options: Options, progress: Progress, **inputs: Any) -> Estimate:
    return estimator.estimate(
        rgb, model=options.model, quality=options.quality, device=options.device, progress=progress, **inputs
    )


def _from_model(photo: Photo, estimate: Estimate, options: Options) -> Analysis:
    if (alpha := _alpha_like(photo, estimate.sky)) is not None:
        estimate = _without_backdrop(estimate, alpha > 127)
    # The sky is stored in 256 levels. Rounding it now makes a rebuild give the very same scene.
    estimate = replace(estimate, sky=np.rint(estimate.sky * 255).astype(np.float32) / 255)
    if is_all_sky(photo, estimate) and not _looks_like_blue_sky(photo):
        log.warning("The model finds nothing but sky in %s, so it is taken as a flat picture.", photo.name)
        flat = np.full_like(estimate.inverse_depth, np.median(estimate.inverse_depth))
        estimate = replace(estimate, inverse_depth=flat, sky=np.zeros_like(estimate.sky), up=LEVEL)
    if photo.panorama:
        return panoramas.analysis_of(photo, estimate, options)
    fov, fov_from = believed_lens(photo, estimate, is_overruled=bool(options.fov or options.focal))
    return Analysis(estimate, photo.width, photo.height, fov, fov_from)


def _without_backdrop(estimate: Estimate, is_solid: np.ndarray) -> Estimate:
    """The cut-out's own depth, carried out past its outline, so that its rim is not pulled back to the backdrop."""
    inside = erode(is_solid, CUT_OUT_RIM)
    if not inside.any():
        return estimate
    sky = nearest_fill(estimate.sky, inside)
    if estimate.is_sky[inside].mean() > 0.5:
        sky = np.zeros_like(sky)  # nobody cuts out the sky alone
    return replace(estimate, inverse_depth=nearest_fill(estimate.inverse_depth, inside), sky=sky)


def _measured(photo: Photo, depth: UserDepth, chosen: float | None, own: Callable[[], Estimate]) -> Analysis:
    if not chosen:
        fov, fov_from = believed_lens(photo, own(), is_overruled=False)
    else:
        fov, fov_from = (photo.fov_x_degrees, "exif") if photo.fov_x_degrees else (chosen, "user")
    metres = resize_nearest(depth.values, fit_size(photo.size, min(MAX_ESTIMATE_SIDE, max(depth.values.shape))))
    is_sky = np.isinf(metres)
    farthest = metres[~is_sky].max(initial=np.finfo(np.float32).eps)
    inverse_depth = 1 / np.where(is_sky, farthest, metres)
    estimate = Estimate(inverse_depth, is_sky.astype(np.float32), fov, LEVEL, model="depth file", measured=True)
    return Analysis(estimate, photo.width, photo.height, fov, fov_from)


def _alpha_like(photo: Photo, image: np.ndarray) -> np.ndarray | None:
    alpha = photo.alpha(max(image.shape))
    return None if alpha is None else resize_nearest(alpha, size_of(image))
