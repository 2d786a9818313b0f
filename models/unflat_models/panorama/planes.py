"""Makes a panorama's floor and ceiling level and its walls straight and upright, where they nearly are.

No view holds a whole wall, so the joined map has slow waves that no view could take out.
"""

import math

import cv2
import numpy as np

from unflat_models.imaging import fit_size, resize_linear, size_of
from unflat_models.projection import Fisheye, Panorama

SURVEY_SIZE = 256
MOST_PLANES, TRIALS, REFITS = 14, 48, 3
LEVEL, UPRIGHT = math.cos(math.radians(25)), math.sin(math.radians(20))  # of a normal's vertical part
THICKNESS = 0.12  # in log depth: what lies this far from a plane has no part in it
FACING = math.cos(math.radians(35))  # the most that a normal may differ from its plane's
LEAST_AREA = 0.06  # steradians
SPREAD = 1.5  # pixels of the survey over which the correction is smoothed, so that fine relief stays
UNSUPPORTED = 0.05  # where planes have less weight than this, the correction fades
POLE_DEGREES = 8


def straightened(log_inverse_depth: np.ndarray, sky: np.ndarray, panorama: Panorama, up: np.ndarray) -> np.ndarray:
    """Finds planes by sequential RANSAC, with evenly spaced samples, and moves what lies near them onto them."""
    size = fit_size(size_of(sky), SURVEY_SIZE)
    survey = _Survey(resize_linear(log_inverse_depth, size), resize_linear(sky, size), panorama, up)
    correction, weights = np.zeros((2, size[0] * size[1]), np.float32)
    for _ in range(MOST_PLANES):
        plane = survey.largest_plane()
        if plane is None:
            break
        errors, support = survey.fit(plane)
        is_better = support > weights
        correction[is_better], weights[is_better] = errors[is_better], support[is_better]
        survey.areas = survey.areas * (support == 0)
    correction, weights = (
        _smoothed(each.reshape(size[::-1]), panorama, size_of(sky)) for each in (correction * weights, weights)
    )
    return log_inverse_depth + correction / np.maximum(weights, UNSUPPORTED)


class _Survey:
    """A plane is the vector whose dot product with a ray is the inverse distance along that ray."""

    def __init__(self, log_inverse_depth: np.ndarray, sky: np.ndarray, panorama: Panorama, up: np.ndarray) -> None:
        inverse_depth, size = np.exp(log_inverse_depth), size_of(sky)
        along_v, along_u = np.gradient(inverse_depth)
        self.away = -panorama.normals(inverse_depth, along_u, along_v).reshape(-1, 3)
        self.rays, self.inverse_depth = panorama.pixel_rays(size).reshape(-1, 3), inverse_depth.ravel()
        self.areas = (panorama.pixel_areas(size) * (sky < 0.5)).ravel()
        self.up = up
        self.rise = np.abs(self.away @ up)

    def fit(self, plane: np.ndarray, among: np.ndarray | slice = np.s_[:]) -> tuple[np.ndarray, np.ndarray]:
        """For each ray, the step in log inverse depth onto the plane, and Tukey's weight for its lying on it."""
        errors = np.log(np.maximum(self.rays[among] @ plane / self.inverse_depth[among], 1e-3))
        facing = (self.away[among] @ plane / np.linalg.norm(plane) - FACING) / (1 - FACING)
        return errors, np.square(np.maximum(1 - np.square(errors / THICKNESS), 0)) * (2 * facing).clip(0, 1)

    def largest_plane(self) -> np.ndarray | None:
        areas = self.areas * ((self.rise > LEVEL) | (self.rise < UPRIGHT))
        if areas.sum() < LEAST_AREA:
            return None
        seeds = np.searchsorted(np.cumsum(areas), (np.arange(TRIALS) + 0.5) / TRIALS * areas.sum())
        left = np.flatnonzero(self.areas)
        some = left[:: max(len(left) // 3000, 1)]
        planes = [self._grown(seed, some) for seed in seeds.clip(max=len(areas) - 1)]
        best = max(planes, key=lambda plane: self.fit(plane, some)[1] @ self.areas[some])
        return best if self.fit(best)[1] @ self.areas >= LEAST_AREA else None

    def _grown(self, seed: int, among: np.ndarray) -> np.ndarray:
        """The level or the upright plane through this pixel, refitted to what lies near it."""
        vertical = np.outer(self.up, self.up)
        allowed = vertical if self.rise[seed] > LEVEL else np.eye(3) - vertical
        normal = allowed @ self.away[seed]
        plane = normal * self.inverse_depth[seed] / max(normal @ self.rays[seed], 1e-3)
        scaled = self.rays[among] @ allowed / self.inverse_depth[among, None]
        for _ in range(REFITS):
            weighted = scaled * (self.fit(plane, among)[1] * self.areas[among])[:, None]
            normal_matrix = weighted.T @ scaled
            damping = 1e-4 * np.trace(normal_matrix) + 1e-20
            plane = np.linalg.solve(normal_matrix + damping * np.eye(3), weighted.sum(axis=0) + damping * plane)
        return plane.astype(np.float32)


def _smoothed(values: np.ndarray, panorama: Panorama, size: tuple[int, int]) -> np.ndarray:
    """At this size, with no step at the join and one value at each pole."""
    height, width = values.shape
    mode = cv2.BORDER_WRAP if panorama.is_ring else cv2.BORDER_REPLICATE
    tripled = cv2.GaussianBlur(cv2.copyMakeBorder(values, 0, 0, width, width, mode), (0, 0), SPREAD)
    from_pole = 90 - np.abs(np.degrees(panorama.latitude((np.arange(height, dtype=np.float32) + 0.5) / height)))
    own = 1 if isinstance(panorama, Fisheye) else np.minimum(from_pole / POLE_DEGREES, 1)[:, None]
    tripled = own * tripled + (1 - own) * tripled.mean(axis=1, keepdims=True)
    return cv2.resize(tripled, (3 * size[0], size[1]))[:, size[0] : 2 * size[0]]
