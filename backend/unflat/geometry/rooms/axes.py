"""The three directions that a built place is square to, and the change of depth that makes its planes agree."""

import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.refinement.vanishing_points import level_rotations

from unflat.geometry.rooms.survey import Survey, agreement, dot

# The sine by which a normal may miss its axis, in each step of a fit.
NORMAL_TOLERANCES = (0.25, 0.15, 0.1)
SQUARE = 0.2  # the same, for a normal to count as square
SAMPLED = 4  # one pixel in so many is enough for a direction
UP_WEIGHT, KNOWN_WEIGHT = 0.02, 100  # of the estimate's up vector, as a share of the picture
SHEAR_RIDGE = 0.1  # the same, of leaving the depth as it is


def axes_of(estimate: Estimate, survey: Survey) -> np.ndarray:
    """(3, 3), as a Room has them. A lens other than the estimate's own leaves its axes out of square."""
    is_up_known = estimate.is_up_known or bool(estimate.panorama and not estimate.measured)
    if estimate.axes is None or is_up_known:
        return _facing_ahead(_of_normals(survey, estimate.up, KNOWN_WEIGHT if is_up_known else UP_WEIGHT))
    return _facing_ahead(_nearest_rotation(estimate.axes))


def square_share(survey: Survey) -> float:
    return float(np.mean(_misses(survey.normals) < SQUARE))


def _of_normals(survey: Survey, up: np.ndarray, up_weight: float) -> np.ndarray:
    """The best heading about the up vector, and then the whole rotation by reweighting."""
    normals, rotations = survey.normals[::SAMPLED], level_rotations(up)
    support = agreement(_misses(np.einsum("rij,nj->rni", rotations, normals)), NORMAL_TOLERANCES[1]).mean(axis=1)
    axes = rotations[support.argmax()]
    for tolerance in NORMAL_TOLERANCES:
        along = np.einsum("ij,nj->ni", axes, normals)
        votes = np.rint(along) * agreement(_misses(along), tolerance)[:, None]
        pull = np.einsum("ni,nj->ij", votes, normals) / len(normals) + up_weight * np.outer((0, 0, 1), up)
        axes = _nearest_rotation(pull + 1e-6 * axes)
    return axes


def _nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    """Orthogonal Procrustes."""
    left, _, right = np.linalg.svd(matrix)
    return left @ right


def find_shear(survey: Survey) -> np.ndarray:
    """(3,): the vector to add to every plane so that the most of them are square to the survey's axes.

    It keeps all that is flat flat, and it is what a single picture tells least: how far corners open and walls lean.
    """
    planes, rays = survey.planes[::SAMPLED], survey.rays[::SAMPLED]
    growth = (rays / dot(planes, rays)[:, None]).mean(axis=0)  # of inverse depth: the scene is to keep its size
    shear = np.zeros(3)
    for tolerance in NORMAL_TOLERANCES:
        sheared = planes * (1 - growth @ shear) + shear
        squares = dot(sheared, sheared)
        normals = sheared / np.sqrt(squares)[:, None]
        weights = (np.rint(normals) == 0) * (agreement(_misses(normals), tolerance) / squares)[:, None]
        jacobian = np.eye(3) - planes[..., None] * growth
        ridge = SHEAR_RIDGE * np.sum(1 / squares) * np.eye(3)
        weighted = (weights[..., None] * jacobian).reshape(-1, 3)
        shear = np.linalg.solve(weighted.T @ jacobian.reshape(-1, 3) + ridge, -weighted.T @ planes.ravel())
    return shear / (1 - growth @ shear)


def _misses(normals: np.ndarray) -> np.ndarray:
    """The sine of each one's angle to the nearest axis."""
    x, y, z = np.moveaxis(np.square(normals), -1, 0)
    return np.sqrt((1 - np.maximum(np.maximum(x, y), z)).clip(min=0))


def _facing_ahead(axes: np.ndarray) -> np.ndarray:
    level = np.concatenate([axes[:2], -axes[:2]])
    right = level[level[:, 0].argmax()]
    return np.array([right, np.cross(axes[2], right), axes[2]])
