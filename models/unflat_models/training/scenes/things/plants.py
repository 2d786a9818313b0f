"""Plants, each one mesh that is one metre high, with a face for every leaf."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from unflat_models.training.rng import Colour, Rng
from unflat_models.training.scenes.modelling.procedural import unit
from unflat_models.training.scenes.modelling.scene import WHITE, Pose, Scene

TREES = "acacia|pine$|coconut|cypress|sycamore|poplar|palm|beech"
UP = np.array([0.0, 0, 1])
Part = tuple[np.ndarray, np.ndarray]  # (n, 4, 3) quads, and (n, 3) sRGB colours


def _mesh(scene: Scene, *parts: Part) -> Any:
    quads, colours = (np.concatenate(each) for each in zip(*parts, strict=True))
    faces = np.arange(4 * len(quads)).reshape(-1, 4)
    return scene.mesh(quads, faces, scene.paint(WHITE, 0.6), tints=np.repeat(colours, 4, axis=0))


def _shades(rng: Rng, colour: Colour, count: int, spread: float = 0.13) -> np.ndarray:
    return np.array(colour) * rng.normal(1, spread, (count, 1)) * rng.normal(1, spread / 4, (count, 3))


def _leaves(rng: Rng, centres: np.ndarray, length: float, colour: Colour, slimness: float = 0.55) -> Part:
    along = unit(rng.normal(size=centres.shape) * (1, 1, 0.6)) * length * rng.uniform(0.3, 0.6, (len(centres), 1))
    across = np.cross(along, unit(rng.normal(size=centres.shape) + UP)) * slimness
    quads = np.stack([centres - along, centres + across, centres + along, centres - across], axis=1)
    return quads, _shades(rng, colour, len(centres))


def _curves(rng: Rng, roots: np.ndarray, reach: np.ndarray, droop: float, wobble: float, joints: int = 6) -> np.ndarray:
    """(n, joints, 3) paths that set out from each root by its reach."""
    share = np.linspace(0, 1, joints)[:, None]
    wander = np.cumsum(rng.normal(0, wobble, (len(roots), joints, 3)), axis=1) * share - droop * UP * share**2
    return roots[:, None] + reach[:, None] * share + wander * np.linalg.norm(reach, axis=1)[:, None, None]


def _limbs(rng: Rng, paths: np.ndarray, radius: float, colour: Colour, sides: int = 3, taper: float = 0.35) -> Part:
    along = unit(paths[:, -1] - paths[:, 0])
    first = unit(np.cross(along, (0.9, 0.3, 0.1)))
    angles = np.linspace(0, math.tau, sides + 1)[:, None]
    ring = first[:, None] * np.cos(angles) + np.cross(along, first)[:, None] * np.sin(angles)
    radii = radius * np.linspace(1, taper, paths.shape[1])[:, None, None]
    return _strips(rng, paths[:, :, None] + ring[:, None] * radii, colour)


def _blades(rng: Rng, paths: np.ndarray, width: float, colour: Colour) -> Part:
    across = unit(np.cross(paths[:, -1] - paths[:, 0], UP + rng.normal(0, 0.3, (len(paths), 3))))
    outline = width / 2 * np.sin(np.linspace(0.35, 3.05, paths.shape[1]))[:, None] * across[:, None]
    return _strips(rng, np.stack([paths - outline, paths + outline], axis=2), colour)


def _strips(rng: Rng, grids: np.ndarray, colour: Colour) -> Part:
    quads = np.stack([grids[:, :-1, :-1], grids[:, :-1, 1:], grids[:, 1:, 1:], grids[:, 1:, :-1]], axis=3)
    colours = np.repeat(_shades(rng, colour, len(grids), 0.1), quads.shape[1] * quads.shape[2], axis=0)
    return quads.reshape(-1, 4, 3), colours


def _offshoots(rng: Rng, paths: np.ndarray, count: int, length: float) -> np.ndarray:
    parents = paths[rng.integers(len(paths), size=count)]
    roots = parents[np.arange(count), rng.integers(1, paths.shape[1], size=count)]
    reach = unit(unit(parents[:, -1] - parents[:, 0]) + rng.normal(0, 0.7, (count, 3))) * length
    return _curves(rng, roots, reach * rng.uniform(0.5, 1.2, (count, 1)), 0, 0.07, 3)


def _near(rng: Rng, paths: np.ndarray, count: int, spread: float) -> np.ndarray:
    points = paths[:, 1:].reshape(-1, 3)
    return points[rng.integers(len(points), size=count)] + rng.normal(0, spread, (count, 3))


def tree(scene: Scene, kind: str, leaves: int = 14000) -> Any:
    """A "broad", "conifer" or "bare" tree: a trunk, boughs, branches and twigs. Fewer leaves are larger."""
    rng = scene.rng
    bark = rng.pick([(0.3, 0.25, 0.2), (0.42, 0.36, 0.3), rng.grey(0.2, 0.6)])
    is_conifer = kind == "conifer"
    trunk = _curves(
        rng, np.zeros((1, 3)), UP[None] * (1 if is_conifer else 0.75), 0, 0.004 if is_conifer else 0.015, 16
    )
    count = 130 if is_conifer else 26
    roots = trunk[0, rng.integers(rng.randint(2, 6), 16, size=count)]
    outward = unit(rng.normal(size=(count, 3)) * (1, 1, 0))
    if is_conifer:
        reach = outward * rng.uniform(0.2, 0.3) * (1.04 - roots[:, 2:])
    else:
        reach = (outward * (1.2 - roots[:, 2:]) + UP * rng.uniform(0, 1, (count, 1))) * rng.uniform(0.16, 0.32)
    boughs = _curves(rng, roots, reach, 0.3 * is_conifer, 0.04)
    branches = _offshoots(rng, boughs, 220, 0.02 if is_conifer else 0.11)
    wood = [_limbs(rng, trunk, rng.uniform(0.013, 0.028), bark, 8, 0.2), _limbs(rng, boughs, 0.006, bark)]
    wood.append(_limbs(rng, branches, 0.002, bark))
    if kind == "bare":
        return _mesh(scene, *wood, _limbs(rng, _offshoots(rng, branches, 900, 0.06), 0.001, bark))
    centres = _near(rng, boughs if is_conifer else branches, leaves, 0.012 if is_conifer else 0.02)
    colour = (0.2, rng.uniform(0.28, 0.38), 0.17) if is_conifer else rng.leaf()
    return _mesh(scene, *wood, _leaves(rng, centres, 3.6 / math.sqrt(leaves), colour, 0.35 if is_conifer else 0.6))


def grove(scene: Scene) -> Any:
    """Twenty coarse trees, for woods far away."""
    rng = scene.rng
    is_conifer, colour = rng.chance(0.4), rng.leaf()
    parts = []
    for _ in range(20):
        up = rng.random((350, 1))
        radius = 0.24 * (1 - up) if is_conifer else 0.42 * np.sqrt(up * (1 - up) * 4)
        crown = unit(rng.normal(size=(350, 3)) * (1, 1, 0)) * radius * rng.uniform(0.6, 1, (350, 1)) + up * UP
        shade = tuple(_shades(rng, (0.19, 0.31, 0.17) if is_conifer else colour, 1)[0])
        parts.append(_leaves(rng, crown * rng.uniform(0.6, 1.1) + rng.normal(0, 1, 3) * (1, 1, 0), 0.2, shade))
    return _mesh(scene, *parts)


def bush(scene: Scene, clipped: bool = False) -> Any:
    """Loose and sometimes in flower or, clipped, two metres of hedge."""
    rng = scene.rng
    if clipped:
        centres = rng.uniform((-1, -0.25, 0), (1, 0.25, 1), (9000, 3)) + rng.normal(0, 0.03, (9000, 3))
        return _mesh(scene, _leaves(rng, centres, 0.085, rng.leaf()))
    stems = _curves(rng, np.zeros((60, 3)), unit(rng.normal(size=(60, 3)) * (1, 1, 0.5) + UP) * 0.9, 0.1, 0.05)
    parts = [_limbs(rng, stems, 0.007, (0.3, 0.25, 0.18))]
    parts.append(_leaves(rng, _near(rng, stems, rng.randint(1500, 7000), 0.06), rng.uniform(0.06, 0.12), rng.leaf()))
    if rng.chance(0.25):
        blossoms = np.repeat(_near(rng, stems[:, -2:], 90, 0.08), 8, axis=0)
        parts.append(_leaves(rng, blossoms, 0.08, rng.colour((0.75, 1.17), darkest=0.8)))
    return _mesh(scene, *parts)


def tuft(scene: Scene) -> Any:
    """A patch of grass or reeds."""
    rng, count = scene.rng, scene.rng.randint(150, 700)
    reach = (rng.normal(0, 0.2, (count, 3)) + UP) * rng.uniform(0.4, 1.1, (count, 1))
    paths = _curves(rng, rng.normal(size=(count, 3)) * (0.8, 0.8, 0), reach, rng.uniform(0, 0.3), 0.05, 4)
    return _mesh(scene, _blades(rng, paths, rng.log_uniform(0.015, 0.06), rng.leaf()))


def flowers(scene: Scene) -> Any:
    """A bunch of stems, each with a ring of petals."""
    rng, count, petals = scene.rng, scene.rng.randint(4, 16), scene.rng.randint(6, 18)
    reach = (rng.normal(0, 0.2, (count, 3)) + UP) * rng.uniform(0.65, 1, (count, 1))
    stems, green = _curves(rng, np.zeros((count, 3)), reach, 0, 0.025), rng.leaf()
    angles = np.tile(np.arange(petals) * math.tau / petals, count)
    faces = np.repeat(unit(reach + rng.normal(0, 0.5, reach.shape)), petals, axis=0)
    outward = unit(np.cross(faces, np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)))
    radius, heads = rng.uniform(0.05, 0.12), np.repeat(stems[:, -1], petals, axis=0)
    corolla = _curves(rng, heads, unit(outward + faces * rng.uniform(0, 1.5)) * radius, 0.1, 0.02, 5)
    return _mesh(
        scene,
        _limbs(rng, stems, 0.006, green, taper=0.7),
        _blades(rng, _offshoots(rng, stems[:, :4], 4 * count, 0.2), 0.05, green),
        _blades(rng, corolla, radius * 5 / petals, rng.colour((0.6, 1.17), 1, 0.8)),
        _leaves(rng, heads + 0.01 * faces, 0.4 * radius, (0.8, 0.65, 0.1), 1),
    )


def house_plant(scene: Scene) -> Any:
    """Arching blades on canes, broad leaves on stalks, or a small tree."""
    rng = scene.rng
    if rng.chance(0.25):
        return tree(scene, "broad", 2200)
    is_spiky, green = rng.chance(0.5), (0.2, rng.uniform(0.3, 0.5), 0.15)
    count = rng.randint(1, 4) if is_spiky else rng.randint(12, 45)
    reach = (rng.normal(0, 0.08 if is_spiky else 0.22, (count, 3)) + UP) * rng.uniform(0.25, 0.85, (count, 1))
    stalks = _curves(rng, np.zeros((count, 3)), reach, 0, 0.02)
    tips = np.repeat(stalks[:, -1], 45 if is_spiky else 2, axis=0)
    outward = unit(rng.normal(size=tips.shape) + 0.7 * UP) * (0.36 if is_spiky else 0.19)
    blades = _blades(rng, _curves(rng, tips, outward, 0.45, 0.02, 7), 0.022 if is_spiky else 0.1, green)
    return _mesh(scene, _limbs(rng, stalks, 0.014 if is_spiky else 0.004, (0.35, 0.36, 0.2), 5, 0.8), blades)


def tree_planter(scene: Scene) -> Callable[[Pose, float], None]:
    """A function that plants one of a few kinds of tree, at a height."""
    rng = scene.rng
    kinds = rng.pick([["broad", "broad"]] * 4 + [["broad", "conifer"]] * 3 + [["conifer"], ["bare", "conifer"]])
    grown = [tree(scene, kind) for kind in kinds]
    bought, share_bought = rng.pick(scene.assets.find(TREES, "Exterior")), rng.pick([0, 0, 0.2, 0.6])

    def plant(pose: Pose, height: float) -> None:
        pose = pose.at(yaw=rng.angle())
        if rng.chance(share_bought):
            scene.model(bought, pose, height / bought.size[2])
        else:
            scene.instance(rng.pick(grown), pose, height)

    return plant
