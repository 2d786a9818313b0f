"""Makes the estimates of overlapping views agree with each other and with a level floor and ceiling, and blends them.

A view's inverse distance w along the ray d becomes exp(s) * (w + p . d). These are all the changes that keep its
planes flat. The four numbers of every view are found together, by Gauss-Newton steps on a robust error in log depth.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from unflat_models.estimate import Estimate
from unflat_models.imaging import Size, resize_nearest
from unflat_models.panorama.views import View
from unflat_models.projection import Panorama
from unflat_models.refinement.upsample import continue_under_sky

STEPS, STEPS_BEFORE_LEVELS = 10, 4
SURVEY_STRIDE = 4  # pixels of the joined map between the rays at which the views are compared
DISAGREEMENT = 0.07  # in log depth: where two views differ by this much, a ray counts half
TILT_COST, SCALE_COST = 0.004, 1e-4  # against a disagreement as large over one steradian
# Photos seldom look steeply down, and hardly ever up, so a model knows such views less well.
PITCHES, TRUST = (-60, -30, 30, 60), (0.1, 1, 1, 0.03)
LEAST_KEPT = 0.3  # of its inverse distance, however a view is tilted
LEVEL_WEIGHT = 1.0  # of the floor or the ceiling, against the middle of a view
LEVEL_FACING, LEAST_RISE = 0.85, 0.15  # the cosine of its normal, and the sine of the angle to it, at least
LEVEL_PERCENTILE = 70  # of the level surfaces' distances below or above the camera: beds and lamps are nearer
LEAST_LEVEL = 0.1  # steradians


@dataclass(frozen=True)
class Sightings:
    """What each view says along each of a panorama's rays. Maps are float32 (views, h, w)."""

    rays: np.ndarray  # (h, w, 3)
    areas: np.ndarray  # (h, w), steradians
    inverse_distance: np.ndarray
    sky: np.ndarray
    weights: np.ndarray
    facing_up: np.ndarray  # the cosine between the surface's normal and the vertical

    @classmethod
    def of(
        cls, views: list[View], estimates: list[Estimate], panorama: Panorama, size: Size, up: np.ndarray
    ) -> "Sightings":
        rays, maps = panorama.pixel_rays(size), []
        for view, estimate in zip(views, estimates, strict=True):
            footprint, log_inverse_depth = view.meet(rays), continue_under_sky(estimate)
            inverse_distance = np.exp(footprint.read(log_inverse_depth)) * footprint.cosine
            facing_up = footprint.read(_facing(view, np.exp(log_inverse_depth), up))
            weight = footprint.weight * np.float32(np.interp(view.pitch, PITCHES, TRUST))
            maps.append((inverse_distance, footprint.read(estimate.sky), weight, facing_up))
        return cls(rays, panorama.pixel_areas(size), *(np.stack(each) for each in zip(*maps, strict=True)))

    @property
    def joined_sky(self) -> np.ndarray:
        return np.average(self.sky, axis=0, weights=self.weights)

    @property
    def land_weights(self) -> np.ndarray:
        return self.weights * np.maximum(1 - 2 * self.sky, 1e-3)


def joined(sightings: Sightings, up: np.ndarray) -> np.ndarray:
    """float32 (h, w): log inverse distance."""
    adjustment = _Adjustment(sightings, up)
    for step in range(STEPS):
        if step == STEPS_BEFORE_LEVELS:
            adjustment.find_levels()
        adjustment.step()
    adjusted = adjustment.applied_to(sightings.inverse_distance, sightings.rays)
    return np.average(adjusted, axis=0, weights=sightings.land_weights).astype(np.float32)


class _Adjustment:
    """Its arrays are (views, rays). The floor and the ceiling take part as two more views, which can only be scaled."""

    def __init__(self, sightings: Sightings, up: np.ndarray) -> None:
        some = np.s_[..., ::SURVEY_STRIDE, ::SURVEY_STRIDE]
        count = len(sightings.sky)
        self.rays = sightings.rays[::SURVEY_STRIDE, ::SURVEY_STRIDE].reshape(-1, 3).astype(np.float64)
        self.areas = (sightings.areas * (sightings.joined_sky < 0.5))[some].ravel() * SURVEY_STRIDE**2
        self.seen = sightings.inverse_distance[some].reshape(count, -1)
        self.weights = sightings.land_weights[some].reshape(count, -1) * self.areas + 1e-20
        self.typical = np.exp(np.average(np.log(self.seen), axis=1, weights=self.weights))  # the unit of a tilt
        self.changes = np.zeros((count, 4))  # s, then p
        rise = self.rays @ up * np.array([[-1], [1]])  # towards the floor, and towards the ceiling
        facing_up = np.average(sightings.facing_up[some].reshape(count, -1), axis=0, weights=self.weights)
        self.is_level = (facing_up * np.array([[1], [-1]]) > LEVEL_FACING) & (rise > LEAST_RISE)
        self.levels = np.log(np.maximum(rise, LEAST_RISE))  # their log inverse distances, once they are found
        self.level_weights = np.zeros_like(self.levels)
        self.trust = np.ones_like(self.weights)

    def applied_to(self, inverse_distance: np.ndarray, rays: np.ndarray) -> np.ndarray:
        """The log of each view's map, once changed."""
        tilts = (self.changes[:, 1:] * self.typical[:, None]).astype(np.float32)
        tilted = inverse_distance + np.moveaxis(rays @ tilts.T, -1, 0)
        scales = self.changes[:, 0].reshape(-1, *[1] * (rays.ndim - 1))
        return np.log(np.maximum(tilted, LEAST_KEPT * inverse_distance)) + scales.astype(np.float32)

    def find_levels(self) -> None:
        agreed = np.average(self.applied_to(self.seen, self.rays), axis=0, weights=self.weights)
        for index, is_level in enumerate(self.is_level):
            areas, log_heights = self.areas[is_level], (self.levels[index] - agreed)[is_level]
            if areas.sum() >= LEAST_LEVEL:
                order = np.argsort(log_heights)
                rank = np.searchsorted(np.cumsum(areas[order]), LEVEL_PERCENTILE / 100 * areas.sum())
                self.levels[index] -= log_heights[order[rank]]
                self.level_weights[index] = LEVEL_WEIGHT * self.areas * is_level

    def step(self) -> None:
        """The agreed depth of each ray is eliminated from the normal equations: a Schur complement."""
        values, weights = self.applied_to(self.seen, self.rays), self.weights * self.trust
        slopes = np.ones((*values.shape, 4))
        slopes[..., 1:] = self.rays * (self.typical[:, None] * np.exp(self.changes[:, :1] - values))[..., None]
        agreed = np.average(values, axis=0, weights=weights)
        values = np.vstack([values, self.levels])
        weights = np.vstack([weights, self.level_weights * _cauchy(self.levels - agreed) ** 2])
        slopes = np.concatenate([slopes, np.broadcast_to([1.0, 0, 0, 0], (*self.levels.shape, 4))])

        errors, count = values - np.average(values, axis=0, weights=weights), len(values)
        weighted = slopes * weights[..., None]
        flat = weighted.transpose(1, 0, 2).reshape(-1, 4 * count)
        normal = -flat.T @ (flat / weights.sum(axis=0)[:, None])
        for index in range(count):
            normal[4 * index : 4 * index + 4, 4 * index : 4 * index + 4] += weighted[index].T @ slopes[index]
        # A view keeps its own size as far as it has land to judge it by. The mean of those sizes is the real size.
        costs = np.full((count, 4), TILT_COST)
        costs[:, 0] = SCALE_COST * np.append(self.weights.sum(axis=1), (0, 0)) + 1e-12
        gradient = np.einsum("vrk,vr->vk", weighted, errors) + costs * np.vstack([self.changes, np.zeros((2, 4))])
        change = np.linalg.solve(normal + np.diag(costs.ravel()), -gradient.ravel()).reshape(count, 4)
        self.changes += change[:-2]
        self.levels += change[-2:, :1]
        values = self.applied_to(self.seen, self.rays)
        self.trust = _cauchy(2 * (values - np.average(values, axis=0, weights=weights[:-2])))


def _cauchy(errors: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.square(errors / DISAGREEMENT))


def _facing(view: View, inverse_depth: np.ndarray, up: np.ndarray, side: int = 48) -> np.ndarray:
    """A small map of the cosine between a view's normals and `up`."""
    small = cv2.blur(resize_nearest(inverse_depth, (side, side)), (3, 3))
    points = view.rays((side, side)) / small[..., None]
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    return (normals @ up / np.maximum(np.linalg.norm(normals, axis=-1), 1e-20)).astype(np.float32)
