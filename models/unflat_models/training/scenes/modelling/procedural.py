"""Procedural meshes: strands, rocks, and sheets of cloth or land."""

import math
from typing import Any

import numpy as np

from unflat_models.training.scenes.modelling import textures
from unflat_models.training.scenes.modelling.scene import Material, Pose, Scene
from unflat_models.training.scenes.modelling.shapes import grid_faces


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def sheet(scene: Scene, grid: np.ndarray, material: Material) -> Any:
    return scene.mesh(grid, grid_faces(grid), material, smooth=True)


def strands(
    scene: Scene,
    roots: np.ndarray,
    along: np.ndarray,
    length: float,
    width: float,
    droop: float,
    curl: float,
    material: Material,
) -> Any:
    """Tapering ribbons from (n, 3) roots: hair, grass, fronds and twigs."""
    rng, joints = scene.rng, 5
    bends = np.cumsum(curl * rng.normal(size=(len(roots), joints, 3)) - (0, 0, droop), axis=1)
    steps = unit(unit(along)[:, None] + bends) * rng.uniform(0.5, 1, (len(roots), 1, 1)) * length / joints
    spine = roots[:, None] + np.cumsum(steps, axis=1) - steps
    across = (
        unit(np.cross(along, rng.normal(size=along.shape)))[:, None] * np.linspace(width, width / 4, joints)[:, None]
    )
    ribbons = np.stack([spine - across / 2, spine + across / 2], axis=2)
    return scene.mesh(ribbons, grid_faces(ribbons), material)


def lump(scene: Scene, material: Material, roughness: float) -> Any:
    """A rock, cushion or bag about one metre across."""
    around, down = np.meshgrid(np.linspace(0, 2 * math.pi, 33), np.linspace(math.pi, 0, 33))
    ball = np.dstack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)])
    bumps = np.pad(textures.fractal_noise(scene.rng, 32, scene.rng.uniform(1.6, 2.6)), (0, 1), "wrap") * np.sin(down)
    shape = ball * (0.5 + roughness * bumps)[..., None] * scene.rng.uniform(0.55, 1.1, 3)
    return sheet(scene, shape + (0, 0, 0.2), material)


def drape(scene: Scene, pose: Pose, width: float, height: float, material: Material) -> None:
    """Hanging cloth with folds."""
    x, z = np.meshgrid(np.linspace(-width / 2, width / 2, 64), np.linspace(0, height, 8))
    folds = textures.fractal_noise(scene.rng, 64, 1.1)[:8] * 0.012 + 0.03 * np.sin(x * scene.rng.uniform(15, 45))
    scene.put(sheet(scene, np.dstack([x, folds, z]), material), pose.matrix)


def throw(scene: Scene, pose: Pose, width: float, depth: float, hem: float, creases: float, material: Material) -> None:
    """Cloth that lies on a table or a bed at the pose's height, and hangs over its edges."""
    x, y = np.meshgrid(*(np.linspace(-side / 2 - hem, side / 2 + hem, 64) for side in (width, depth)))
    on_x, on_y = np.clip(x, -width / 2, width / 2), np.clip(y, -depth / 2, depth / 2)
    over = np.hypot(x - on_x, y - on_y)
    ridges = np.abs(textures.fractal_noise(scene.rng, 64, 2.3))
    flare = (0.03 + over * 0.1 * (1 + np.sin(18 * (x + y)))) / np.maximum(over, 0.03)
    heights = 0.004 + creases * ridges - np.maximum(over - 0.03, 0)
    grid = np.dstack([on_x + (x - on_x) * flare, on_y + (y - on_y) * flare, heights])
    scene.put(sheet(scene, grid, material), pose.matrix)
