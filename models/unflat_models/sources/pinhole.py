"""The pinhole camera that best explains a map of 3D points whose z lacks an unknown shift."""

import math
from dataclasses import dataclass

import numpy as np

MOST_STEPS = 50
MOST_HALVINGS = 20
SETTLED = 1e-3  # a step that changes the squared error by less than this share is the last, as in MoGe's own fit
NUDGE = 1e-6  # of the shift, to measure the error's slope


@dataclass(frozen=True)
class Pinhole:
    focal: float  # in half-diagonals of the picture
    shift: float  # added to z, it gives depth

    def fov_x_degrees(self, aspect: float) -> float:
        return math.degrees(2 * math.atan2(_half_width(aspect), self.focal))


def focal_for(fov_x_degrees: float, aspect: float) -> float:
    return _half_width(aspect) / math.tan(math.radians(fov_x_degrees) / 2)


def _half_width(aspect: float) -> float:
    return aspect / math.hypot(1, aspect)


@np.errstate(all="ignore")  # points that fit no camera give an absurd one, which the caller rejects
def fit_pinhole(points: np.ndarray, plane: np.ndarray, focal: float | None = None) -> Pinhole:
    """Fit by Gauss-Newton steps: points (3, n) should project to plane (2, n). A given focal is kept."""
    points = points.astype(np.float64)

    def project(shift: float) -> tuple[float, np.ndarray]:
        rays = points[:2] / (points[2] + shift)
        best_focal = focal or float(np.sum(rays * plane) / np.sum(rays * rays))
        return best_focal, (best_focal * rays - plane).ravel()

    shift = 0.0
    found_focal, errors = project(shift)
    for _ in range(MOST_STEPS):
        cost = errors @ errors
        slope = (project(shift + NUDGE)[1] - errors) / NUDGE
        step = -float(slope @ errors / (slope @ slope))
        promised_gain = step**2 * (slope @ slope)
        for _ in range(MOST_HALVINGS):
            next_focal, next_errors = project(shift + step)
            if next_errors @ next_errors < cost:
                break
            step /= 2
        else:
            break
        shift, found_focal, errors = shift + step, next_focal, next_errors
        if max(cost - errors @ errors, promised_gain) <= SETTLED * cost:
            break
    return Pinhole(found_focal, shift)
