"""An estimate's rims: from the matting network, or from the coverage that was stored."""

from dataclasses import replace

import numpy as np
from unflat_models import soft_outlines
from unflat_models.base import Progress
from unflat_models.budgets import BUDGETS
from unflat_models.estimate import Estimate
from unflat_models.matting.rim import Rim
from unflat_models.matting.sides import sides_of_depth
from unflat_models.store import catalogue

from unflat.analysis import Analysis
from unflat.options import Options
from unflat.photo import Photo


def find_rim(photo: Photo, analysis: Analysis, options: Options, progress: Progress) -> Rim | None:
    """None for a quality whose outlines stay hard."""
    side = BUDGETS[options.quality].coverage_size
    if not side:
        return None
    estimate = analysis.estimate
    sides = sides_of_depth(estimate.inverse_depth, estimate.sky, estimate.size_factor)
    if analysis.coverage is not None:
        return sides.with_coverage(analysis.coverage)
    progress("Tracing hair and leaves", 0)
    rgb = photo.rgb(round(side * estimate.size_factor))
    folder = catalogue.stages_of(options.model)
    coverage = soft_outlines.coverage(rgb, sides, measured=estimate.measured, folder=folder, device=options.device)
    return sides.with_coverage(coverage)


def unpainted(rim: Rim, original: Estimate, edited: Estimate) -> Rim:
    """Where the artist has painted, that depth stands, whichever side the network saw."""
    is_painted = (edited.inverse_depth != original.inverse_depth) | (edited.is_sky != original.is_sky)
    if not is_painted.any():
        return rim
    own = np.arange(is_painted.size, dtype=np.int32).reshape(is_painted.shape)
    near_at, far_at = (np.where(is_painted, own, side) for side in (rim.near_at, rim.far_at))
    return replace(rim, mask=rim.mask & ~is_painted, near_at=near_at, far_at=far_at)
