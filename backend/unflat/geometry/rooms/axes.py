"""The three directions that a built place is square to, and the change of depth that makes its planes agree."""

import numpy as np
from unflat_models.imaging import size_of
from unflat_models.refinement import vanishing_points
from unflat_models.refinement.vanishing_points import Lines, level_rotations

from unflat.geometry.camera import Camera
from unflat.geometry.rooms.survey import Survey, agreement, dot

# The sine by which a normal may miss its axis, in each step of a fit.
NORMAL_TOLERANCES = (0.25, 0.15, 0.1)
SAMPLED = 4  # one pixel in so many is enough for a direction
UP_WEIGHT = 0.02  # of the estimate's up vector, as a share of the picture
SHEAR_RIDGE = 0.02  # the same, of leaving the depth as it is


def lines_of(rgb: np.ndarray, camera: Camera) -> Lines:
    segments, weights = vanishing_points.weighed_segments(rgb)
    return Lines.of(camera.rays((segments + 0.5) / size_of(rgb))[..., :2], weights)


def find_axes(survey: Survey, up: np.ndarray, lines: Lines | None) -> np.ndarray:
    """(3, 3), as a Room has them. Normals find the heading, and any lines then set it exactly."""
    normals, rotations = survey.normals[::SAMPLED], level_rotations(up)
    support = agreement(_misses(np.einsum("rij,nj->rni", rotations, normals)), NORMAL_TOLERANCES[1]).mean(axis=1)
    if lines is not None:
        support += lines.support(rotations, vanishing_points.SEARCH_TOLERANCE) / _total(lines)
    axes = rotations[support.argmax()]
    for tolerance in NORMAL_TOLERANCES:  # orthogonal Procrustes
        along = np.einsum("ij,nj->ni", axes, normals)
        votes = np.rint(along) * agreement(_misses(along), tolerance)[:, None]
        pull = np.einsum("ni,nj->ij", votes, normals) / len(normals) + UP_WEIGHT * np.outer((0, 0, 1), up)
        left, _, right = np.linalg.svd(pull + 1e-6 * axes)
        axes = left @ right
    if lines is not None:
        axes = lines.fitted(axes)
    return _facing_ahead(axes)


def level_line_share(lines: Lines, axes: np.ndarray) -> float:
    """Of the lines, those that run along the level axes. Stems and legs stand upright too, and count for nothing."""
    return float(lines.support(axes[:2], vanishing_points.SCORE_TOLERANCE) / _total(lines))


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


def _total(lines: Lines) -> float:
    return float(lines.weights.sum()) + vanishing_points.UNEXPLAINED_WEIGHT


def _facing_ahead(axes: np.ndarray) -> np.ndarray:
    level = np.concatenate([axes[:2], -axes[:2]])
    right = level[level[:, 0].argmax()]
    return np.array([right, np.cross(axes[2], right), axes[2]])
