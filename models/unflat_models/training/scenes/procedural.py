"""Procedural meshes: trees, grass, hair, rocks and sheets of cloth or land."""

import math
from typing import Any

import numpy as np
from mathutils import Matrix

from unflat_models.training.scenes import textures
from unflat_models.training.scenes.scene import Material, Pose, Scene
from unflat_models.training.scenes.shapes import grid_faces


def _unit(vectors: np.ndarray) -> np.ndarray:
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
    steps = _unit(_unit(along)[:, None] + bends) * rng.uniform(0.5, 1, (len(roots), 1, 1)) * length / joints
    spine = roots[:, None] + np.cumsum(steps, axis=1) - steps
    across = (
        _unit(np.cross(along, rng.normal(size=along.shape)))[:, None] * np.linspace(width, width / 4, joints)[:, None]
    )
    ribbons = np.stack([spine - across / 2, spine + across / 2], axis=2)
    return scene.mesh(ribbons, grid_faces(ribbons), material)


def foliage(scene: Scene, metres: float = 0.6) -> Material:
    return scene.textured(textures.mottled(scene.rng, scene.rng.leaf(), 0.35), metres, roughness=0.7)


def tree(scene: Scene) -> list[Any]:
    """The meshes of a tree one metre high: broad, conical, bare or a palm."""
    rng = scene.rng
    bark = scene.paint(rng.colour((0.05, 0.12), 0.5, 0.15), 1)
    kind = rng.pick(["broad"] * 4 + ["cone", "cone", "bare", "palm"])
    trunk = strands(scene, np.zeros((8, 3)), np.tile([0.0, 0, 1], (8, 1)), 1.2, rng.uniform(0.02, 0.05), 0, 0.004, bark)
    if kind == "palm":
        fronds = strands(
            scene,
            np.tile([0, 0, 0.85], (90, 1)),
            rng.normal(size=(90, 3)) + (0, 0, 0.8),
            0.35,
            0.025,
            0.25,
            0.03,
            foliage(scene),
        )
        return [trunk, fronds]
    start, radius = rng.uniform(0.12, 0.4), rng.uniform(0.2, 0.45)
    boughs = 400 if kind == "bare" else 45
    heights = rng.uniform(start, 0.95, boughs)
    outward = _unit(rng.normal(size=(boughs, 3)) * (1, 1, 0))
    roots = heights[:, None] * np.array([0, 0, 1])
    wood = strands(scene, roots * 0.75, outward + (0, 0, 0.9), radius * 1.3, 0.005, 0, 0.2, bark)
    if kind == "bare":
        return [trunk, wood]
    share = (heights - start) / (1 - start)
    reach = 0.6 * (1 - share) if kind == "cone" else np.sin(math.pi * share**0.8) * rng.uniform(0.4, 1, boughs)
    clumps = roots + outward * radius * reach[:, None]
    centres = clumps[rng.integers(boughs, size=4000)] + rng.normal(size=(4000, 3)) * rng.uniform(0.025, 0.05)
    leaves = centres[:, None] + rng.normal(size=(4000, 3, 3)) * rng.uniform(0.008, 0.018)
    return [trunk, wood, scene.mesh(leaves, np.arange(12000).reshape(-1, 3), foliage(scene, 3))]


def plant(scene: Scene, meshes: list[Any], pose: Pose, height: float) -> None:
    for mesh in meshes:
        scene.put(mesh, pose.matrix @ Matrix.Scale(height, 4))


def tuft(scene: Scene) -> list[Any]:
    """A patch of grass or stems one metre high."""
    rng, blades = scene.rng, scene.rng.randint(60, 500)
    roots = rng.normal(size=(blades, 3)) * (0.6, 0.6, 0)
    along = rng.normal(size=(blades, 3)) * 0.2 + (0, 0, 1)
    meshes = [
        strands(scene, roots, along, 1.2, rng.log_uniform(0.01, 0.06), rng.uniform(0, 0.15), 0.08, foliage(scene))
    ]
    if rng.chance(0.4):
        heads = np.repeat(roots[:40] + along[:40] * 0.8, 12, axis=0)
        petals = scene.paint(rng.colour(darkest=0.7))
        meshes.append(strands(scene, heads, rng.normal(size=heads.shape), 0.11, 0.05, 0, 0.1, petals))
    return meshes


def lump(scene: Scene, material: Material, roughness: float) -> list[Any]:
    """A rock, cushion or bag about one metre across."""
    around, down = np.meshgrid(np.linspace(0, 2 * math.pi, 33), np.linspace(math.pi, 0, 33))
    ball = np.dstack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)])
    bumps = np.pad(textures.fractal_noise(scene.rng, 32, scene.rng.uniform(1.6, 2.6)), (0, 1), "wrap") * np.sin(down)
    shape = ball * (0.5 + roughness * bumps)[..., None] * scene.rng.uniform(0.55, 1.1, 3)
    return [sheet(scene, shape + (0, 0, 0.2), material)]


def drape(scene: Scene, pose: Pose, width: float, height: float, material: Material) -> None:
    """Hanging cloth with folds."""
    x, z = np.meshgrid(np.linspace(-width / 2, width / 2, 64), np.linspace(0, height, 8))
    folds = textures.fractal_noise(scene.rng, 64, 1.1)[:8] * 0.012 + 0.03 * np.sin(x * scene.rng.uniform(15, 45))
    scene.put(sheet(scene, np.dstack([x, folds, z]), material), pose.matrix)
