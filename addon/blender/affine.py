"""Affine maps of points, and fitting one between two sets of them. Points are (n, 3) and maps (4, 4)."""

import numpy as np

TOLERANCE = 2e-5  # of a point's distance from the origin: a few roundings of float32
FLATNESS = 1e-3  # points this thin, as a share of their width, say nothing about the third axis
SAMPLE_POINTS = 2000
RANSAC_TRIALS = 40
RANSAC_POINTS = 6
UNMOVED_SHARE = 0.05
INLIER_SHARE = 0.25
CLEAR_GAIN = 5.0  # how much better than no map a loose fit must be


def transformed(points: np.ndarray, matrix: object) -> np.ndarray:
    affine = np.array(matrix, np.float32)
    return points @ affine[:3, :3].T + affine[:3, 3]


def agrees(source: np.ndarray, target: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """bool (n,): where the map takes the source to the target."""
    reach = np.linalg.norm(target, axis=1) + np.linalg.norm(target - matrix[:3, 3], axis=1)
    return _errors(source, target, matrix) <= TOLERANCE * (reach + np.median(reach))


def fit(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The map that moved the points as a whole, whatever was done to some of them besides. By RANSAC."""
    rng, identity = np.random.default_rng(0), np.eye(4)
    sample = rng.permutation(len(source)) if len(source) <= SAMPLE_POINTS else rng.choice(len(source), SAMPLE_POINTS)
    source, target = source[sample].astype(float), target[sample].astype(float)
    if len(source) < 3 or agrees(source, target, identity).mean() >= max(UNMOVED_SHARE, 2 / len(source)):
        return identity
    loose = _least_squares(source, target)
    inliers = agrees(source, target, loose)
    for _ in range(0 if inliers.all() else RANSAC_TRIALS):
        trial = rng.choice(len(source), RANSAC_POINTS)
        inliers = max(inliers, agrees(source, target, _least_squares(source[trial], target[trial])), key=np.sum)
    if inliers.mean() >= INLIER_SHARE:
        return _least_squares(source[inliers], target[inliers])
    # Every point has moved by itself, as after smoothing.
    with_map, without = (np.median(_errors(source, target, matrix)) for matrix in (loose, identity))
    return loose if CLEAR_GAIN * with_map < without else identity


def _errors(source: np.ndarray, target: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.linalg.norm(source @ matrix[:3, :3].T + matrix[:3, 3] - target, axis=1)


def _least_squares(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """For flat points, the normal is taken to turn and scale with their plane."""
    source_centre, target_centre = source.mean(axis=0), target.mean(axis=0)
    _, widths, axes = np.linalg.svd(source - source_centre, full_matrices=False)
    axes[2] = np.cross(axes[0], axes[1])
    rank = 3 if widths[2] > FLATNESS * widths[1] else 2
    moved_axes = np.linalg.lstsq((source - source_centre) @ axes[:rank].T, target - target_centre, rcond=None)[0]
    if rank == 2:
        normal = np.cross(*moved_axes)
        moved_axes = np.vstack([moved_axes, normal / max(np.sqrt(np.linalg.norm(normal)), 1e-12)])
    matrix = np.eye(4)
    matrix[:3, :3] = moved_axes.T @ axes
    matrix[:3, 3] = target_centre - matrix[:3, :3] @ source_centre
    return matrix
