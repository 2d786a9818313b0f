"""Meshes that grow: trees, grass, hair, rocks and sheets of cloth or land."""

import math
from typing import Any

import numpy as np
from mathutils import Matrix

from unflat_models.training.scenes import patterns
from unflat_models.training.scenes.stage import Material, Spot, Stage


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _quads(grids: np.ndarray) -> np.ndarray:
    """Faces over (..., rows, columns, 3) grids of points."""
    index = np.arange(grids.size // 3).reshape(grids.shape[:-1])
    corners = [index[..., :-1, :-1], index[..., :-1, 1:], index[..., 1:, 1:], index[..., 1:, :-1]]
    return np.stack(corners, axis=-1).reshape(-1, 4)


def sheet(stage: Stage, grid: np.ndarray, material: Material) -> Any:
    return stage.mesh(grid, _quads(grid), material, smooth=True)


def strands(
    stage: Stage,
    roots: np.ndarray,
    along: np.ndarray,
    length: float,
    width: float,
    droop: float,
    curl: float,
    material: Material,
) -> Any:
    """Tapering ribbons from (n, 3) roots: hair, grass, fronds and twigs."""
    rng, joints = stage.rng, 5
    bends = np.cumsum(curl * rng.normal(size=(len(roots), joints, 3)) - (0, 0, droop), axis=1)
    steps = _unit(_unit(along)[:, None] + bends) * rng.uniform(0.5, 1, (len(roots), 1, 1)) * length / joints
    spine = roots[:, None] + np.cumsum(steps, axis=1) - steps
    across = (
        _unit(np.cross(along, rng.normal(size=along.shape)))[:, None] * np.linspace(width, width / 4, joints)[:, None]
    )
    ribbons = np.stack([spine - across / 2, spine + across / 2], axis=2)
    return stage.mesh(ribbons, _quads(ribbons), material)


def foliage(stage: Stage, metres: float = 0.6) -> Material:
    return stage.textured(patterns.mottled(stage.rng, stage.rng.leaf(), 0.35), metres, roughness=0.7)


def tree(stage: Stage) -> list[Any]:
    """The meshes of a tree one metre high: broad, conical, bare or a palm."""
    rng = stage.rng
    bark = stage.paint(rng.colour((0.05, 0.12), 0.5, 0.15), 1)
    kind = rng.pick(["broad"] * 4 + ["cone", "cone", "bare", "palm"])
    trunk = strands(stage, np.zeros((8, 3)), np.tile([0.0, 0, 1], (8, 1)), 1.2, rng.uniform(0.02, 0.05), 0, 0.004, bark)
    if kind == "palm":
        fronds = strands(
            stage,
            np.tile([0, 0, 0.85], (90, 1)),
            rng.normal(size=(90, 3)) + (0, 0, 0.8),
            0.35,
            0.025,
            0.25,
            0.03,
            foliage(stage),
        )
        return [trunk, fronds]
    start, radius = rng.uniform(0.12, 0.4), rng.uniform(0.2, 0.45)
    boughs = 400 if kind == "bare" else 45
    heights = rng.uniform(start, 0.95, boughs)
    outward = _unit(rng.normal(size=(boughs, 3)) * (1, 1, 0))
    roots = heights[:, None] * np.array([0, 0, 1])
    wood = strands(stage, roots * 0.75, outward + (0, 0, 0.9), radius * 1.3, 0.005, 0, 0.2, bark)
    if kind == "bare":
        return [trunk, wood]
    share = (heights - start) / (1 - start)
    reach = 0.6 * (1 - share) if kind == "cone" else np.sin(math.pi * share**0.8) * rng.uniform(0.4, 1, boughs)
    clumps = roots + outward * radius * reach[:, None]
    centres = clumps[rng.integers(boughs, size=4000)] + rng.normal(size=(4000, 3)) * rng.uniform(0.025, 0.05)
    leaves = centres[:, None] + rng.normal(size=(4000, 3, 3)) * rng.uniform(0.008, 0.018)
    return [trunk, wood, stage.mesh(leaves, np.arange(12000).reshape(-1, 3), foliage(stage, 3))]


def plant(stage: Stage, meshes: list[Any], spot: Spot, height: float) -> None:
    for mesh in meshes:
        stage.put(mesh, spot.matrix @ Matrix.Scale(height, 4))


def tuft(stage: Stage) -> list[Any]:
    """A patch of grass or stems one metre high."""
    rng, blades = stage.rng, stage.rng.randint(60, 500)
    roots = rng.normal(size=(blades, 3)) * (0.6, 0.6, 0)
    along = rng.normal(size=(blades, 3)) * 0.2 + (0, 0, 1)
    meshes = [
        strands(stage, roots, along, 1.2, rng.log_uniform(0.01, 0.06), rng.uniform(0, 0.15), 0.08, foliage(stage))
    ]
    if rng.chance(0.4):
        heads = np.repeat(roots[:40] + along[:40] * 0.8, 12, axis=0)
        petals = stage.paint(rng.colour(darkest=0.7))
        meshes.append(strands(stage, heads, rng.normal(size=heads.shape), 0.11, 0.05, 0, 0.1, petals))
    return meshes


def lump(stage: Stage, material: Material, roughness: float) -> list[Any]:
    """A rock, cushion or bag about one metre across."""
    around, down = np.meshgrid(np.linspace(0, 2 * math.pi, 33), np.linspace(math.pi, 0, 33))
    ball = np.dstack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)])
    bumps = np.pad(patterns.clouds(stage.rng, 32, stage.rng.uniform(1.6, 2.6)), (0, 1), "wrap") * np.sin(down)
    shape = ball * (0.5 + roughness * bumps)[..., None] * stage.rng.uniform(0.55, 1.1, 3)
    return [sheet(stage, shape + (0, 0, 0.2), material)]


def drape(stage: Stage, spot: Spot, width: float, height: float, material: Material) -> None:
    """Hanging cloth with folds."""
    x, z = np.meshgrid(np.linspace(-width / 2, width / 2, 64), np.linspace(0, height, 8))
    folds = patterns.clouds(stage.rng, 64, 1.1)[:8] * 0.012 + 0.03 * np.sin(x * stage.rng.uniform(15, 45))
    stage.put(sheet(stage, np.dstack([x, folds, z]), material), spot.matrix)
