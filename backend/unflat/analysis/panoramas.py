"""Where the analysis of a panorama differs from that of a photo."""

from dataclasses import replace

import numpy as np
from unflat_models.alignment import shaped_like
from unflat_models.base import Progress
from unflat_models.estimate import Estimate
from unflat_models.estimator import DISPARITY_MODEL
from unflat_models.imaging import resize_nearest, size_of
from unflat_models.panorama import stages
from unflat_models.projection import Panorama

from unflat.analysis import MAX_ESTIMATE_SIDE, Analysis
from unflat.options import Options, Projection
from unflat.photo import Photo

LARGEST_ESTIMATE = 3 * MAX_ESTIMATE_SIDE // 2  # at best quality


def estimated(rgb: np.ndarray, panorama: Panorama, options: Options, progress: Progress) -> Estimate:
    return stages.estimate(
        rgb, panorama, model=options.model, quality=options.quality, device=options.device, progress=progress
    )


def from_disparity(disparity: np.ndarray, own: Estimate) -> Estimate:
    """The user's map of unknown scale and shift, given those of our own estimate."""
    return replace(shaped_like(own, disparity), model=DISPARITY_MODEL)


def analysis_of(photo: Photo, estimate: Estimate, options: Options) -> Analysis:
    panorama = photo.panorama
    assert panorama is not None
    size = stages.estimate_size(size_of(estimate.sky), LARGEST_ESTIMATE)
    inverse_depth, sky = resize_nearest(estimate.inverse_depth, size), resize_nearest(estimate.sky, size)
    estimate = replace(estimate, inverse_depth=inverse_depth, sky=sky).of_panorama(panorama)
    is_chosen = options.fov or options.focal or options.projection != Projection.AUTO
    found_from = "exif" if photo.panorama_tags.panorama(photo.size) == panorama else "user" if is_chosen else "model"
    return Analysis(estimate, photo.width, photo.height, panorama.degrees, found_from)
