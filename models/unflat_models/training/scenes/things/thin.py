"""Thin things: railings, fences, wires, lattices, ladders, tripods and racks."""

import math
from itertools import pairwise

import numpy as np

from unflat_models.training.scenes.modelling.scene import Material, Point, Pose, Scene

PIXEL_ANGLE = 0.0022  # radians; what is thinner than a pixel is rendered as a row of dots


def visible(thickness: float, place: Point) -> float:
    """A thickness that still shows from the origin, where outdoor cameras stand."""
    return max(thickness, PIXEL_ANGLE * float(np.linalg.norm(place)))


def polyline(scene: Scene, points: np.ndarray, thickness: float, material: Material) -> None:
    for start, end in pairwise(points):
        scene.rod(start, end, thickness, material)


def wire(
    scene: Scene, start: np.ndarray, end: np.ndarray, sag: float, thickness: float, material: Material
) -> np.ndarray:
    """A parabola that hangs `sag` metres below its chord. Returns its points."""
    share = np.linspace(0, 1, 13)[:, None]
    points = start + (end - start) * share - 4 * sag * share * (1 - share) * np.array([0, 0, 1])
    polyline(scene, points, thickness, material)
    return points


def fence(scene: Scene, middles: list[Pose], length: float, height: float, material: Material) -> None:
    """Panels of one style: bars, pickets, rails, crosses or wire mesh. Each runs along its pose's x."""
    rng = scene.rng
    style = rng.pick(["bars", "bars", "pickets", "rails", "rails", "crosses", "mesh"])
    post, bar = rng.uniform(0.04, 0.12), rng.log_uniform(0.016, 0.04)
    gap = rng.uniform(0.11, 0.22)
    rails = np.linspace(1, 0, rng.randint(2, 5), endpoint=False) if style == "rails" else (0.12, 0.95)
    for middle in middles:
        start = middle.at(-length / 2)
        scene.shape(start, (post, post, height + 0.05), material)
        for share in rails:
            scene.shape(middle.at(z=share * height - bar), (length, bar + 0.01, 1.6 * bar), material)
        if style in ("bars", "pickets"):
            wide = bar if style == "bars" else 0.55 * gap
            for x in np.arange(gap, length, gap):
                scene.shape(start.at(x, z=0.1), (wide, bar, 0.88 * height), material)
        elif style != "rails":
            step = length if style == "crosses" else length / round(length / 0.25)
            lean = length if style == "crosses" else 3 * step
            for x in np.arange(0, length - 0.01, step):
                for low, high in ((x, x + lean), (x + lean, x)):
                    ends = start.point(low, z=0.1 * height), start.point(high, z=0.93 * height)
                    scene.rod(*ends, bar if style == "crosses" else 0.012, material)


def railing(scene: Scene, middle: Pose, length: float, height: float, material: Material) -> None:
    panels = max(1, round(length / 2))
    middles = [middle.at((panel + 0.5) * length / panels - length / 2) for panel in range(panels)]
    fence(scene, middles, length / panels, height, material)


def lattice(
    scene: Scene, start: np.ndarray, end: np.ndarray, widths: tuple[float, float], thickness: float, material: Material
) -> None:
    """A square truss with crossed braces, which may taper: a mast, a pylon, a jib or a girder."""
    along = (end - start) / np.linalg.norm(end - start)
    first = np.cross(along, (0, 1, 0) if abs(along[2]) > 0.9 else (0, 0, 1))
    first /= np.linalg.norm(first)
    corners = np.array([a * first + b * np.cross(along, first) for a, b in ((1, 1), (1, -1), (-1, -1), (-1, 1))]) / 2
    bays = int(np.clip(np.linalg.norm(end - start) / np.mean(widths), 2, 24))
    rings = [start + (end - start) * at + corners * np.interp(at, (0, 1), widths) for at in np.linspace(0, 1, bays + 1)]
    for low, high in pairwise(rings):
        for corner in range(4):
            scene.rod(low[corner], high[corner], 1.5 * thickness, material)
            scene.rod(low[corner], high[corner - 1], thickness, material)
            scene.rod(high[corner], high[corner - 1], thickness, material)


def ladder(scene: Scene, foot: Pose, height: float, lean: float, material: Material) -> None:
    for side in (-0.22, 0.22):
        scene.rod(foot.point(side), foot.point(side, lean, height), 0.04, material)
    for share in np.arange(0.25, height, 0.28) / height:
        scene.rod(
            foot.point(-0.22, lean * share, height * share),
            foot.point(0.22, lean * share, height * share),
            0.03,
            material,
        )


def stand(scene: Scene, foot: Pose, height: float, material: Material) -> None:
    """A tripod, a music stand or a coat stand."""
    rng = scene.rng
    hub, spread = height * rng.pick([0.2, 0.8]), 0.25 * height
    thickness = height * rng.uniform(0.012, 0.022)
    scene.rod(foot.point(z=hub), foot.point(z=height), thickness, material)
    for leg in range(3):
        scene.rod(foot.at(yaw=leg * math.tau / 3).point(spread), foot.point(z=hub), thickness, material)
    if rng.chance(0.4):
        for hook in range(6):
            scene.rod(foot.point(z=0.85 * height), foot.at(yaw=hook).point(0.2, z=height), 0.6 * thickness, material)
    else:
        size = height * rng.uniform(0.07, 0.25, 3)
        scene.shape(foot.at(z=height), tuple(size), material, rng.pick(["box", "cone", "dome"]), rng.uniform(0, 1))


def pot_rack(scene: Scene, ceiling: Pose, drop: float, material: Material) -> None:
    """A grid on chains, hung with pans and ladles."""
    rng = scene.rng
    grid, width, depth = ceiling.at(z=-drop), rng.uniform(0.6, 1.4), rng.uniform(0.3, 0.6)
    for y in np.linspace(-depth / 2, depth / 2, 4):
        scene.rod(grid.point(-width / 2, y), grid.point(width / 2, y), 0.018, material)
    for x in (-width / 2, width / 2):
        scene.rod(grid.point(x, -depth / 2), grid.point(x, depth / 2), 0.025, material)
        for y in (-depth / 2, depth / 2):
            scene.rod(grid.point(x, y), ceiling.point(0.7 * x), 0.012, material)
    pans = [material, scene.paint((0.8, 0.5, 0.35), 0.3, metal=True), scene.paint(rng.grey(0.05, 0.8), 0.35)]
    for _ in range(rng.randint(5, 14)):
        hook = grid.at(rng.uniform(-0.5, 0.5) * width, rng.pick([-0.5, 0.5]) * depth, yaw=rng.normal(0, 0.7))
        handle, across, pan = rng.uniform(0.18, 0.32), rng.uniform(0.07, 0.3), rng.pick(pans)
        scene.rod(hook.position, hook.point(z=-handle), 0.018, pan)
        deep = across * rng.uniform(0.15, 0.6)
        scene.shape(hook.at(y=-deep, z=-handle - across / 2), (across, across, deep), pan, "bucket", math.pi / 2)
