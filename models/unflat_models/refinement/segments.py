"""The straight edges of a picture. Each segment is (2, 2): both ends' x and y, in the picture's pixels."""

from functools import lru_cache

import cv2
import numpy as np

from unflat_models.imaging import Size, fit_size, resize_linear, size_of

SURVEY_SIZE = 1024  # the long side at which edges are found, at most; lengths below are pixels at this size
NARROWEST = 8
SHORTEST, SHORTEST_LINK = 50, 10
WIDEST_GAP = 60
MOST_SEEDS = 150
OFF_LINE = 1.5  # by which a link's ends may miss the chain's line
ANCHORS = 8  # places along an edge, pairs of which give its candidate lines
ON_THE_LINE = 0.04  # of the damped inverse depth
DRIFT = 0.02  # more, for each pixel that they lie past the chain


def find_segments(rgb: np.ndarray, shortest: int = SHORTEST) -> np.ndarray:
    """(n, 2, 2), the longest last. By LSD (von Gioi et al. 2012)."""
    segments, scale = _surveyed(rgb)
    return (segments[_lengths(segments) >= shortest] + 0.5) / scale - 0.5


def find_chains(rgb: np.ndarray, where: np.ndarray) -> np.ndarray:
    """(n, 2, 2), the longest last: lines of one or more segments, of which one lies mostly in the mask `where`.

    A pole's edge breaks wherever its background changes.
    """
    segments, scale = _surveyed(rgb)
    places = np.linspace(segments[:, 0], segments[:, 1], 5)[1:-1] / scale
    x, y = places.astype(int).clip(0, np.subtract(size_of(where), 1)).T
    is_seed = (where[y, x].mean(axis=1) > 0.5) & (_lengths(segments) >= SHORTEST / 3)
    is_free, chains = np.ones(len(segments), bool), []
    for seed in np.flatnonzero(is_seed)[::-1][:MOST_SEEDS]:
        if is_free[seed]:
            is_free[seed] = False
            chain = _grown(segments[seed], segments, is_free)
            if _lengths(chain) > SHORTEST / 2 + SHORTEST_LINK:
                chains.append(chain)
    found = np.array(chains).reshape(-1, 2, 2)
    return (found[np.argsort(_lengths(found))] + 0.5) / scale - 0.5


def fitted_lines(edges: np.ndarray, weights: np.ndarray, damping: float) -> np.ndarray:
    """(n, 2): the ends of the line that each row of inverse depths mostly follows.

    RANSAC over fixed candidates, then least squares on all of a wave about the best, and not only its crests.
    """
    along = np.linspace(0, 1, edges.shape[1])
    anchors = np.linspace(0, len(along) - 1, ANCHORS + 2)[1:-1].astype(int)
    first, second = (anchors[each] for each in np.triu_indices(ANCHORS))
    slopes = (edges[:, second] - edges[:, first]) / np.maximum(along[second] - along[first], along[1])
    lines = edges[:, first, None] + slopes[..., None] * (along - along[first, None])
    nearer = (edges[:, None] - lines) / (ON_THE_LINE * (np.maximum(lines, edges[:, None]) + damping))
    # Melting only ever takes an edge back, so an outlier before the line costs more.
    best = np.einsum("nck,nk->nc", np.minimum(nearer**2, 1 + (nearer > 0)), weights).argmin(axis=1)
    each = np.arange(len(edges))
    trusted = np.where(np.abs(nearer[each, best]) < 2, edges, lines[each, best])
    return np.polyfit(along, trusted.T, 1).T @ np.array([(0, 1), (1, 1)])


def _grown(chain: np.ndarray, segments: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """Takes in one free segment after another that continues it, and marks each as taken."""
    while True:
        length = _lengths(chain)
        x, y = (chain[1] - chain[0]) / length
        along, aside = ((segments - chain[0]) @ axis for axis in (np.array([x, y]), np.array([-y, x])))
        past = np.maximum(-along, along - length)
        is_on_line = np.abs(aside) < OFF_LINE + DRIFT * past.clip(0, length)
        is_link = is_free & is_on_line[:, 0] & is_on_line[:, 1] & (np.minimum(*past.T) < WIDEST_GAP)
        if not is_link.any():
            return chain
        is_free &= ~is_link
        ends, places = np.vstack([chain, *segments[is_link]]), np.r_[0, length, along[is_link].ravel()]
        chain = ends[[places.argmin(), places.argmax()]]


def _surveyed(rgb: np.ndarray) -> tuple[np.ndarray, float]:
    grey = resize_linear(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), fit_size(size_of(rgb), SURVEY_SIZE))
    return _detected(grey.tobytes(), size_of(grey)), SURVEY_SIZE / max(rgb.shape[:2])


@lru_cache(maxsize=1)  # the lens and the depth both ask
def _detected(grey: bytes, size: Size) -> np.ndarray:
    picture = np.frombuffer(grey, np.uint8).reshape(size[::-1])
    found = cv2.createLineSegmentDetector().detect(picture)[0] if min(size) >= NARROWEST else None
    segments = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2)
    segments = (segments + 0.5) * SURVEY_SIZE / max(size) - 0.5  # an enlarged picture's edges would be stairs
    segments = segments[_lengths(segments) >= SHORTEST_LINK]
    return segments[np.argsort(_lengths(segments))]


def _lengths(segments: np.ndarray) -> np.ndarray:
    return np.linalg.norm(segments[..., 1, :] - segments[..., 0, :], axis=-1)
