"""What hides a backdrop. Each gives its coverage, float32 (side, side)."""

import cv2
import numpy as np

from unflat_models.training.matting.library import outline_places
from unflat_models.training.rng import Rng

SUBPIXEL_BITS = 3
HIDDEN_SHARES = (0.2, 0.6)  # of a crop: less teaches little, and more leaves little to go by
TRIES = 6


def cutout(cutouts: np.ndarray, rng: Rng, side: int) -> np.ndarray:
    """One of uint8 (n, h, w) coverages, turned and scaled about a point of its outline."""
    for _ in range(TRIES):
        whole = cutouts[rng.integers(len(cutouts))]
        centre = outline_places(whole, rng, 1)[0]
        angle = rng.pick([rng.uniform(0, 360), rng.normal(0, 5)])
        placing = cv2.getRotationMatrix2D(centre.tolist(), angle, rng.log_uniform(0.45, 1.6))
        placing[:, 2] = placing[:, 2] + side * rng.uniform(0.3, 0.7, 2) - centre
        coverage = cv2.warpAffine(whole, placing, (side, side)) / np.float32(255)
        if HIDDEN_SHARES[0] < coverage.mean() < HIDDEN_SHARES[1]:
            break
    return coverage


def poles(rng: Rng, side: int) -> np.ndarray:
    """Posts, masts and limbs, most of them nearly upright."""
    stencil, heading = np.zeros((side, side), np.uint8), rng.pick([np.pi / 2, np.pi / 2, 0, rng.angle()])
    while stencil.mean() < 255 * rng.uniform(0.12, 0.4):
        centre = side * (rng.random() + 1j * rng.random())
        _line(stencil, centre, rng.normal(heading, 0.12), rng.log_uniform(4, 56))
    return stencil / np.float32(255)


def lattice(rng: Rng, side: int) -> np.ndarray:
    """Railings, fences and rigging."""
    stencil, spacing = np.zeros((side, side), np.uint8), rng.log_uniform(14, 60)
    for heading in rng.pick([np.pi / 2, rng.angle()]) + rng.uniform(0.7, 1.6) * np.arange(rng.randint(1, 2)):
        width = spacing * rng.uniform(0.08, 0.35)
        for offset in np.arange(-side, side, spacing) + rng.uniform(0, spacing):
            _line(stencil, (1 + 1j) * side / 2 + offset * 1j * np.exp(1j * heading), heading, width)
    return stencil / np.float32(255)


def past_the_edge(rng: Rng, side: int) -> np.ndarray:
    """What lies beyond one edge of a photo, or beyond a corner."""
    coverage = np.zeros((side, side), np.float32)
    coverage[: round(side * rng.uniform(0.15, 0.45))] = 1
    coverage[:, : round(side * rng.uniform(0.1, 0.35)) * rng.chance(0.25)] = 1
    return np.ascontiguousarray(np.rot90(coverage, rng.randint(0, 3)))


def _line(stencil: np.ndarray, centre: complex, heading: float, width: float) -> None:
    ends = (centre + np.array([-2, 2]) * len(stencil) * np.exp(1j * heading)) * 2**SUBPIXEL_BITS
    start, end = ((round(each.real), round(each.imag)) for each in ends)
    cv2.line(stencil, start, end, (255,), max(round(width), 1), cv2.LINE_AA, SUBPIXEL_BITS)
