"""A phone's own depth corrects the estimate's large shapes. It is too blurred and noisy to give the outlines."""

import logging
from dataclasses import replace

import numpy as np
from unflat_models.alignment import FARTHEST_OVER_OWN, fit_line
from unflat_models.bilateral_grid import gaussian_blur, smoothed
from unflat_models.estimate import Estimate
from unflat_models.imaging import DAMPING, fit_size, resize_linear, size_of

from unflat.depth_maps.evidence import Evidence
from unflat.photo.camera_depth import CameraDepth

GRID_SIDE = 96
BLUR = 0.06  # of the longer side
SLICES = 10
LEAST_AGREEMENT = 0.75  # rank correlation; a noisier map does more harm than good
RANGE_TRUSTED = 2.0  # a stated range is believed within this factor of our own, in log depth

log = logging.getLogger(__name__)


def guided(estimate: Estimate, depth: CameraDepth, rgb: np.ndarray, name: str) -> Estimate:
    """Unchanged unless the two agree on what is in front."""
    evidence = Evidence(depth.disparity, estimate, rgb)
    is_agreed = evidence.is_strong and evidence.agreement >= LEAST_AGREEMENT and evidence.is_comparable
    if not is_agreed or estimate.is_sky.all():
        return estimate
    log.warning("%s carries the camera's own depth, which guides the estimate.", name)
    size = fit_size(size_of(estimate.sky), GRID_SIDE)
    own, is_solid = resize_linear(estimate.inverse_depth, size), resize_linear(estimate.sky, size) <= 0.5
    wanted = _inverse_depth(resize_linear(depth.disparity, size), depth.has_true_zero, own, is_solid)
    floor = DAMPING * np.median(own[is_solid])  # a small baseline says little of far things
    change = np.log((wanted + floor) / (own + floor))
    correction = _smoothed(change, np.log(own), is_solid, np.log(estimate.inverse_depth))
    return replace(estimate, inverse_depth=estimate.inverse_depth * np.exp(correction))


def _inverse_depth(disparity: np.ndarray, has_true_zero: bool, own: np.ndarray, is_solid: np.ndarray) -> np.ndarray:
    """At the estimate's size in metres: phones know theirs only roughly."""
    if has_true_zero:
        stated, estimated = (np.log(each[is_solid]).std() for each in (disparity, own))
        if estimated / RANGE_TRUSTED < stated < estimated * RANGE_TRUSTED:
            return disparity * np.median((own / disparity)[is_solid])
    scale, shift = fit_line(disparity[is_solid], own[is_solid])
    return np.maximum(scale * disparity + shift, own[is_solid].min() / FARTHEST_OVER_OWN)


def _smoothed(change: np.ndarray, guide: np.ndarray, is_solid: np.ndarray, fine_guide: np.ndarray) -> np.ndarray:
    """Each surface, told by the estimate's log depth, gets the mean change of its own surroundings."""
    farthest, span = guide[is_solid].min(), np.ptp(guide[is_solid]) + 1e-3
    levels, fine_levels = (((each - farthest) / span).clip(0, 1) * (SLICES - 1) for each in (guide, fine_guide))
    return smoothed(change, is_solid, levels, fine_levels, GRID_SIDE, gaussian_blur(1, [(BLUR, 1)]))
