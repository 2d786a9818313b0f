"""The paper's measures of one depth map against the truth, after fitting one scale and never a shift."""

import cv2
import numpy as np

from unflat_models.imaging import dilate, erode, resize_nearest

DELTA = 1.25
NORMAL_BOUND_DEGREES = 11.25
DENSE_SHARE = 0.7  # of the pixels; with fewer known, normals and edges cannot be judged
ORDINAL_PAIRS = 50_000
ORDINAL_RATIO = 1.03  # nearer than this, two depths count as equal
EDGE_SIZE = 1000  # edges are compared at this long side
EDGE_RATIO = 1.05  # between depths two pixels apart
EDGE_REACH = 2  # pixels within which a found edge counts
BOUNDARY_CUTOFF = 10  # pixels; predicted boundaries farther from any true one are left out of the accuracy
SUPERPIXELS = 1000
D3R_RATIO = 1.1


def measure(predicted: np.ndarray, truth: np.ndarray, focal: float) -> dict[str, float]:
    """Both are float32 (h, w) depths with inf for sky; the truth is 0 where unknown. Shares are percentages."""
    known = np.isfinite(truth) & (truth > 0)
    if not known.any():
        return {}
    solid = np.isfinite(predicted)
    predicted = np.where(solid, predicted, predicted.max(where=solid, initial=1e-3))  # sky counts as farthest
    predicted = predicted / np.median(predicted[known] / truth[known])
    ratio = predicted[known] / truth[known]
    figures = {
        "rmse": np.sqrt(np.mean((predicted[known] - truth[known]) ** 2)),
        "absrel": 100 * np.abs(ratio - 1).mean(),
        "delta1": 100 * (np.maximum(ratio, 1 / ratio) < DELTA).mean(),
        "ordinal": 100 * _misordered(predicted[known], truth[known]),
    }
    if (truth > 0).mean() >= DENSE_SHARE:
        truth = np.where(known, truth, np.float32(0))
        figures |= _normal_errors(predicted, truth, focal) | _edge_errors(predicted, truth) | _d3r(predicted, truth)
    return {name: float(value) for name, value in figures.items()}


def _order(first: np.ndarray, second: np.ndarray, ratio: float) -> np.ndarray:
    return (first > ratio * second).astype(int) - (second > ratio * first)


def _misordered(predicted: np.ndarray, truth: np.ndarray) -> float:
    pairs = np.random.default_rng(0).integers(len(truth), size=(2, ORDINAL_PAIRS))
    seen, real = (_order(depth[pairs[0]], depth[pairs[1]], ORDINAL_RATIO) for depth in (predicted, truth))
    return float((seen != real).mean())


def _normal_errors(predicted: np.ndarray, truth: np.ndarray, focal: float) -> dict[str, float]:
    height, width = truth.shape
    x, y = np.meshgrid((np.arange(width) + 0.5 - width / 2) / focal, (np.arange(height) + 0.5 - height / 2) / focal)
    normals = []
    for depth in (predicted, truth):
        crossed = np.cross(*np.gradient(np.dstack([x * depth, y * depth, depth]), axis=(0, 1)))
        normals.append(crossed / (np.linalg.norm(crossed, axis=-1, keepdims=True) + 1e-30))
    smooth = (erode(truth, 1) > 0) & ~_edges(truth)
    angles = np.degrees(np.arccos((normals[0] * normals[1]).sum(axis=-1)[smooth].clip(-1, 1)))
    if not angles.size:
        return {}
    return {"normal_error": angles.mean(), "normals_within": 100 * (angles < NORMAL_BOUND_DEGREES).mean()}


def _edges(depth: np.ndarray) -> np.ndarray:
    nearest = erode(np.where(depth > 0, depth, np.float32(np.inf)), 1)
    return (depth > 0) & (dilate(depth, 1) / EDGE_RATIO > nearest)


def _edge_errors(predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """The depth boundary errors of Koch et al. 2018, in pixels at EDGE_SIZE, and the F1 score of the same edges."""
    width, height = (max(1, round(side * EDGE_SIZE / max(truth.shape))) for side in truth.shape[::-1])
    found, real = (_edges(resize_nearest(depth, (width, height))) for depth in (predicted * (truth > 0), truth))
    if not real.any():
        return {}
    if not found.any():
        return {"edge_f1": 0}
    to_found, to_real = (cv2.distanceTransform((~edges).astype(np.uint8), cv2.DIST_L2, 5) for edges in (found, real))
    precision, recall = (to_real[found] <= EDGE_REACH).mean(), (to_found[real] <= EDGE_REACH).mean()
    close = to_real[found & (to_real < BOUNDARY_CUTOFF)]
    return {
        "edge_f1": 200 * precision * recall / max(precision + recall, 1e-9),
        "dbe_accuracy": close.mean() if close.size else BOUNDARY_CUTOFF,
        "dbe_completeness": to_found[real].mean(),
    }


def _superpixels(truth: np.ndarray) -> np.ndarray:
    """Labels from 1: compact regions, flooded from a grid of seeds, that stop at the truth's edges."""
    step = max(2, round((truth.size / SUPERPIXELS) ** 0.5))
    seeds = np.zeros(truth.shape, np.int32)
    grid = seeds[step // 2 :: step, step // 2 :: step]
    grid[:] = 1 + np.arange(grid.size).reshape(grid.shape)
    to_seed = cv2.distanceTransform((seeds == 0).astype(np.uint8), cv2.DIST_L2, 3)
    relief = np.dstack([40 * np.log(truth + 1e-3) % 256, to_seed**2 / step, 0 * truth])
    return cv2.watershed(relief.astype(np.uint8), seeds)


def _d3r(predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Among neighbouring superpixels that the truth sets apart, the share that the prediction does not order alike."""
    labels = np.where(truth > 0, _superpixels(truth), 0).clip(0)
    sides = [np.stack([a.ravel(), b.ravel()]) for a, b in ((labels[2:], labels[:-2]), (labels[:, 2:], labels[:, :-2]))]
    pairs = np.hstack(sides)
    first, second = np.unique(np.sort(pairs[:, (pairs[0] != pairs[1]) & pairs.all(axis=0)], axis=0), axis=1)
    counts = np.maximum(np.bincount(labels.ravel()), 1)
    means = (np.bincount(labels.ravel(), depth.ravel()) / counts for depth in (predicted, truth))
    seen, real = means
    true_order = _order(real[first], real[second], D3R_RATIO)
    wrong = _order(seen[first], seen[second], ORDINAL_RATIO) != true_order
    return {"d3r": wrong[true_order != 0].mean()} if true_order.any() else {}
