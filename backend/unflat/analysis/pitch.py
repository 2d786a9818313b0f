"""The pitch that a drone states takes the place of the model's guess, and the ground is turned to agree with it."""

import math
from dataclasses import replace

import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.imaging import fit_size, pixel_centres, resize_nearest, size_of

from unflat.geometry.camera import Camera

SURVEY_SIZE, STEPS = 64, 8
THICKNESS = 0.1  # of its distance: what stands this far from the ground counts half
LEAST_GROUND = 0.25  # share of the picture
STEEPEST_GROUND = math.radians(20)  # a wall or a hillside stays as it is
LOST = math.radians(30)  # a model that is this far out has also bent the ground, and that is taken out
HORIZON = 0.1  # of the ground's usual inverse depth: farther off, it is not turned


def pitched(estimate: Estimate, degrees: float) -> Estimate:
    """For an estimate that has been through its lens. A gimbal does not roll."""
    pitch = math.radians(degrees)
    up = np.array([0, math.cos(pitch), -math.sin(pitch)], np.float32)
    turned, size = replace(estimate, up=up, is_up_known=True), size_of(estimate.sky)
    rays = Camera.of(estimate, size).rays(pixel_centres(size))
    level = -np.einsum("...i,i", rays, up)  # the inverse depth of level ground, but for a factor
    is_below = (level > 0) & ~estimate.is_sky
    if estimate.measured or is_below.mean() < LEAST_GROUND:
        return turned
    plane = _fit(rays, estimate.inverse_depth, is_below)
    normal = -plane / np.linalg.norm(plane)
    # The model's ground leans with its own up vector, or with the true one, or between them.
    error = _angle(estimate.up, up)
    if _angle(estimate.up, normal) + _angle(normal, up) - error > 2 * STEEPEST_GROUND:
        return turned
    terms, doubt = np.dstack([rays, np.square(rays[..., 1])]), min(error / LOST, 1)
    ground = doubt * _fit(terms, estimate.inverse_depth, is_below) + (1 - doubt) * np.append(plane, 0)
    seen = np.einsum("...i,i", terms, ground.astype(np.float32))
    usual = np.median(estimate.inverse_depth[is_below])
    seen, level = (np.maximum(each, HORIZON * usual) for each in (seen, level * usual / np.median(level[is_below])))
    # Adding keeps the planes of what stands on the ground; scaling keeps what lies lower in front of the camera.
    change = (level - seen) * np.minimum(estimate.inverse_depth / seen, 1)
    return replace(turned, inverse_depth=(estimate.inverse_depth + change).astype(np.float32))


def _fit(terms: np.ndarray, inverse_depth: np.ndarray, is_below: np.ndarray) -> np.ndarray:
    """How much of each term (h, w, n) makes up the ground's inverse depth, by reweighted least squares."""
    size = fit_size(size_of(is_below), SURVEY_SIZE)
    kept = resize_nearest(is_below, size)
    terms, values = resize_nearest(terms, size)[kept], resize_nearest(inverse_depth, size)[kept]
    weights = np.ones_like(values)
    for _ in range(STEPS):
        ground = np.linalg.lstsq(terms * weights[:, None], values * weights, rcond=None)[0]
        weights = 1 / np.hypot(1, (terms @ ground - values) / (THICKNESS * np.median(values)))
    return ground


def _angle(one: np.ndarray, other: np.ndarray) -> float:
    return math.acos(np.clip(one @ other, -1, 1))
