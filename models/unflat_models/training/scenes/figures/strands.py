"""The shapes of strands, as (strands, joints, 3) points: bent, fallen around a body, gathered into locks, curled."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from unflat_models.training.rng import Rng
from unflat_models.training.scenes.figures.surfaces import dot, length, nearest, unit


def bent(roots: np.ndarray, along: np.ndarray, lengths: ArrayLike, bend: ArrayLike, joints: int = 3) -> np.ndarray:
    """Parabolas that start along one direction, and have turned by `bend` at their tips."""
    share = np.linspace(0, 1, joints)[:, None]
    offsets = unit(along)[:, None] * share + np.broadcast_to(bend, roots.shape)[:, None] * share**2 / 2
    return roots[:, None] + np.reshape(lengths, (-1, 1, 1)) * offsets


def fallen(
    roots: np.ndarray,
    along: np.ndarray,
    lengths: np.ndarray,
    pull: np.ndarray,
    steer: Callable[[np.ndarray, np.ndarray], np.ndarray],
    joints: int,
) -> np.ndarray:
    """Strands that turn towards `pull`, in radians a metre. `steer` takes each joint and the next, and mends that."""
    points, along, step = [roots], unit(along), lengths[:, None] / (joints - 1)
    for _ in range(joints - 1):
        points.append(steer(points[-1], points[-1] + step * unit(along + step * pull)))
        along = unit(points[-1] - points[-2])
    return np.stack(points, axis=1)


def kept_outside(points: np.ndarray, obstacle: dict[str, np.ndarray], margins: np.ndarray) -> np.ndarray:
    """Push points out to a margin above the nearest of a surface's scattered points."""
    closest = nearest(points, obstacle["point"])
    offsets, normals = points - obstacle["point"][closest], obstacle["normal"][closest]
    is_near = length(offsets)[:, None] < margins + 0.04
    return points + is_near * normals * np.maximum(margins - dot(offsets, normals), 0)


def locks(guides: np.ndarray, roots: np.ndarray, clump: float) -> tuple[np.ndarray, np.ndarray]:
    """Strands that follow the guide nearest to their root and close in on it; and the numbers of those guides."""
    guide = nearest(roots, guides[:, 0])
    apart = 1 - clump * np.sqrt(np.linspace(0, 1, guides.shape[1]))[:, None]
    return guides[guide] + (roots - guides[guide, 0])[:, None] * apart, guide


def curled(rng: Rng, strands: np.ndarray, radius: float, turns: float) -> np.ndarray:
    """Helices around the strands."""
    count, joints = strands.shape[:2]
    along = unit(np.gradient(strands, axis=1))
    across = unit(np.cross(along, rng.normal(size=(count, 1, 3))))
    share = np.linspace(0, 1, joints)[:, None]
    angle = math.tau * turns * share * rng.uniform(0.7, 1.2, (count, 1, 1))
    reach = radius * np.minimum(4 * share, 1) * rng.uniform(0.5, 1.3, (count, 1, 1))
    return strands + reach * (np.cos(angle) * across + np.sin(angle) * np.cross(along, across))


def frizzed(rng: Rng, strands: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Let each strand stray along a smooth random walk, by about its `spread` at the tip."""
    joints = strands.shape[1]
    steps = rng.normal(size=strands.shape)
    steps = steps + np.roll(steps, 1, axis=1) + rng.normal(0, 0.4, (len(strands), 1, 3))
    steps[:, 0] = 0
    return strands + np.cumsum(steps, axis=1) * spread[:, None, None] / (2 * math.sqrt(joints))


def shortened(strands: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The first share of each strand, with as many joints as before."""
    joints = strands.shape[1]
    place = shares[:, None] * np.linspace(0, joints - 1.001, joints)
    row, before, rest = np.arange(len(strands))[:, None], place.astype(int), (place % 1)[..., None]
    return strands[row, before] * (1 - rest) + strands[row, before + 1] * rest
