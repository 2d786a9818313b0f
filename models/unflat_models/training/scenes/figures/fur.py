"""Fur and whiskers."""

import numpy as np

from unflat_models.training.scenes.figures import strands
from unflat_models.training.scenes.figures.figure import Figure
from unflat_models.training.scenes.figures.surfaces import UP, Surface, apply, length, tangent, waves

HAIRS = 32_000
HEAD_DENSITY = 7  # times that of the body, since faces are seen close up


def add_fur(figure: Figure, hide: Surface, nose: np.ndarray, shagginess: float) -> None:
    """Hairs that lie away from the nose, in the hide's `colour`, and as long as its `fur` says in metres."""
    rng = figure.scene.rng
    near_head = np.exp(-((length(hide.points - figure.head) / figure.head_size) ** 2))
    density = (1 + HEAD_DENSITY * near_head) * (hide["fur"][:, 0] > 0)
    roots = hide.carrying(density=density[:, None]).scatter(rng, HAIRS, density)
    points, normals = roots["point"], roots["normal"]
    lie = tangent(points - nose - 0.3 * figure.head_size * UP, normals)
    tuft = max(2 * float(np.median(roots["fur"])), 0.15 * figure.head_size)
    tufts = shagginess * np.column_stack([waves(rng, points, tuft) for _ in range(3)])
    along = lie + rng.uniform(0.3, 1) * normals + tufts + rng.normal(0, 0.15, points.shape)
    lengths = roots["fur"][:, 0] * rng.uniform(0.5, 1.1, HAIRS) * np.where(rng.random(HAIRS) < 0.02, 1.7, 1)
    fur = strands.bent(points, along, lengths, 0.5 * (lie - UP) - tufts[:, ::-1], 4 if shagginess > 0.25 else 3)
    spacing = np.sqrt(
        length(hide.face_areas) @ density[hide.faces].mean(axis=1) / HAIRS / (roots["density"][:, 0] + 0.5)
    )
    widths = np.minimum(spacing * rng.uniform(0.12, 0.35, HAIRS), 0.2 * lengths + 1e-5)
    figure.add_strands(fur, widths, roots["colour"] * rng.normal(1, 0.08, (HAIRS, 1)), taper=0.15)
    figure.parts[-1]["soft"] = True


def add_whiskers(figure: Figure, matrix: np.ndarray, reach: float) -> None:
    """`matrix` places a muzzle of unit radius that faces -Y, and `reach` is in those radii."""
    rng, count = figure.scene.rng, 24
    sides = np.where(np.arange(count) % 2, 1, -1)[:, None] * (1, 0, 0) + (0, 1, 1)
    fan = rng.uniform(-0.35, 0.35, (count, 1)) * UP
    roots = sides * (0.7, -0.5, 0) + 0.6 * fan
    along = sides * (1, -0.3, 0.1) + fan + rng.normal(0, 0.1, (count, 3))
    whiskers = strands.bent(roots, along, reach * rng.uniform(0.5, 1, count), (0, 0.2, -0.5), 5)
    colour = (0.95, 0.93, 0.9) if rng.chance(0.8) else (0.1, 0.1, 0.1)
    figure.add_strands(apply(matrix, whiskers), 0.001 * figure.head_size + 0.0003, colour)
