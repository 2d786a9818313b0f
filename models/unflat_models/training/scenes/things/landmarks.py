"""Large structures: bridges, towers, cranes, pylons, monuments and boats."""

import math
from itertools import pairwise

import numpy as np

from unflat_models.training.scenes.modelling.scene import Material, Pose, Scene
from unflat_models.training.scenes.modelling.shapes import grid_faces
from unflat_models.training.scenes.things import thin
from unflat_models.training.scenes.things.buildings import Builder


def bridge(scene: Scene, middle: Pose, span: float) -> None:
    """Along the pose's x: suspended, cable-stayed, arched or trussed, with approaches on piers."""
    rng = scene.rng
    steel = scene.paint(rng.pick([rng.grey(0.2, 0.9), (0.65, 0.25, 0.18), rng.colour(saturation=0.4)]), 0.6)
    width, rise = 4 + span * 0.03, span * rng.uniform(0.16, 0.3)
    deck, cable = middle.at(z=span * rng.uniform(0.05, 0.11)), thin.visible(0.1, middle.position) * 0.8
    scene.shape(deck, (5 * span, width, 0.008 * span + 0.3), steel)
    for x in np.arange(-2.5, 2.6, 0.25) * span:
        if abs(x) > 0.95 * span or abs(abs(x) - span / 2) < 1:
            scene.shape(middle.at(x, z=-3), (0.02 * span, 0.8 * width, deck.z + 3), steel)
    style = rng.pick([_suspension, _suspension, _stays, _arch, _truss])
    for side in (-1, 1):
        style(scene, deck.at(y=side * width / 2), span, rise, cable, steel)
    for x in (-span / 2, span / 2) if style in (_suspension, _stays) else ():
        for share in (0.35, 0.68, 0.96):
            scene.shape(deck.at(x, z=share * rise), (0.012 * span, width, 0.014 * span), steel)


def _towers(scene: Scene, deck: Pose, span: float, rise: float, steel: Material) -> list[np.ndarray]:
    for x in (-span / 2, span / 2):
        scene.shape(deck.at(x, z=-deck.z - 3), (0.018 * span, 0.012 * span, deck.z + 3 + rise), steel)
    return [deck.point(x, z=rise) for x in (-span / 2, span / 2)]


def _suspension(scene: Scene, deck: Pose, span: float, rise: float, cable: float, steel: Material) -> None:
    anchors = [deck.point(-span), *_towers(scene, deck, span, rise, steel), deck.point(span)]
    for (start, end), sag in zip(pairwise(anchors), (0.15, 0.9, 0.15), strict=True):
        points = thin.wire(scene, start, end, sag * rise, 1.8 * cable, steel)
        for point in (*points, *(points[1:] + points[:-1]) / 2):
            scene.rod(point, (point[0], point[1], deck.z - 0.1), cable, steel)


def _stays(scene: Scene, deck: Pose, span: float, rise: float, cable: float, steel: Material) -> None:
    for top, x in zip(_towers(scene, deck, span, rise, steel), (-span / 2, span / 2), strict=True):
        for share in np.linspace(-1, 1, 16):
            scene.rod(top - (0, 0, 0.4 * rise * (1 - abs(share))), deck.point(x + 0.48 * span * share), cable, steel)


def _arch(scene: Scene, deck: Pose, span: float, rise: float, cable: float, steel: Material) -> None:
    feet = deck.point(-span / 2, z=-deck.z), deck.point(span / 2, z=-deck.z)
    for point in thin.wire(scene, *feet, -rise, 0.02 * span, steel):
        scene.rod(point, (point[0], point[1], deck.z), 1.5 * cable, steel)


def _truss(scene: Scene, deck: Pose, span: float, rise: float, cable: float, steel: Material) -> None:
    ends = deck.point(-span, z=0.15 * rise), deck.point(span, z=0.15 * rise)
    thin.lattice(scene, *ends, (0.3 * rise, 0.3 * rise), 1.5 * cable, steel)


def mast(scene: Scene, foot: Pose, builder: Builder) -> None:
    """A lattice tower, a crane, a wind turbine or a concrete tower."""
    rng, steel = scene.rng, builder.metal
    height, bar = rng.log_uniform(25, 110), thin.visible(0.15, foot.position)
    top, kind = foot.at(z=height), rng.pick(["lattice", "crane", "turbine", "concrete"])
    if kind == "lattice":
        thin.lattice(scene, foot.point(z=-2), top.position, (0.22 * height, 0.01 * height), bar, steel)
    elif kind == "crane":
        thin.lattice(scene, foot.point(z=-2), top.position, (0.05 * height,) * 2, bar, steel)
        thin.lattice(scene, top.point(-0.25 * height), top.point(0.8 * height), (0.04 * height,) * 2, bar, steel)
        rigging = [
            top.point(-0.2 * height),
            top.point(z=0.15 * height),
            top.point(0.6 * height),
            foot.point(0.6 * height, z=height / 2),
        ]
        thin.polyline(scene, np.array(rigging), bar, steel)
    else:
        scene.shape(foot.at(z=-2), (0.09 * height, 0.09 * height, height + 2), builder.plaster, "cone")
        if kind == "concrete":
            scene.shape(
                top.at(z=-0.1 * height), (0.15 * height, 0.15 * height, 0.1 * height), builder.facades[0], "ball"
            )
            scene.rod(top.position, top.point(z=0.25 * height), 1.5 * bar, steel)
        for angle in rng.angle() + np.arange(3) * math.tau / 3 if kind == "turbine" else ():
            tip = top.point(0.5 * height * math.cos(angle), -2, 0.5 * height * math.sin(angle))
            scene.rod(top.point(y=-2), tip, 0.04 * height, builder.plaster, "cone")


def pylons(scene: Scene, feet: list[Pose], steel: Material) -> None:
    """A power line that runs along each pose's y."""
    arms = [(x, z) for z in (22, 28) for x in (-6, 6)]
    for foot in feet:
        bar = thin.visible(0.12, foot.position)
        thin.lattice(scene, foot.point(z=-2), foot.point(z=34), (7, 0.6), bar, steel)
        for x, z in arms:
            thin.lattice(scene, foot.point(z=z), foot.point(x, z=z), (2, 0.3), bar, steel)
    for first, second in pairwise(feet):
        thickness = 0.6 * thin.visible(0.08, (first.position + second.position) / 2)
        for x, z in arms:
            thin.wire(scene, first.point(x, z=z), second.point(x, z=z), 5, thickness, steel)


def monument(scene: Scene, middle: Pose, width: float, builder: Builder) -> None:
    """A palace, temple or church: steps, a colonnade, and domes or spires."""
    rng = scene.rng
    stone, tint = rng.pick([builder.plaster, *builder.masonry]), rng.pale()
    height, crown = width * rng.uniform(0.2, 0.4), rng.pick(["dome", "dome", "spire"])
    for step in range(4):
        side = width * (1.3 - 0.06 * step)
        scene.shape(middle.at(z=-4), (side, side, 4 + 0.01 * width * (step + 1)), stone, tint=tint)
    scene.shape(middle, (0.88 * width, 0.88 * width, height), rng.pick([stone, builder.facades[0]]), tint=tint)
    scene.shape(middle.at(z=0.85 * height), (1.02 * width, 1.02 * width, 0.2 * height), stone, tint=tint)
    column, columns = rng.pick(["box", "cylinder"]), rng.randint(6, 14)
    for face in (middle.at(yaw=turn * math.pi / 2) for turn in range(4)):
        for x in np.linspace(-0.48, 0.48, columns, endpoint=False) * width:
            scene.shape(face.at(x, -0.48 * width), (0.035 * width, 0.035 * width, height), stone, column, tint=tint)
    corners = [(x, y, 0.13) for x in (-0.42, 0.42) for y in (-0.42, 0.42)] * rng.chance(0.7)
    for x, y, share in [(0, 0, rng.uniform(0.25, 0.45)), *corners]:
        side, drum = share * width, middle.at(x * width, y * width, height)
        scene.shape(drum, (side, side, 0.18 * width), stone, "cylinder" if crown == "dome" else "box", tint=tint)
        cap = (1.05 * side, 1.05 * side, side * (0.65 if crown == "dome" else 2))
        scene.shape(drum.at(z=0.18 * width), cap, builder.plaster, crown, tint=tint)


def boat(scene: Scene, middle: Pose, length: float, builder: Builder) -> None:
    """A hull with a cabin and, on most, masts, rigging and sails. Its bow points along the pose's x."""
    rng, paint = scene.rng, builder.paint
    along, across = np.meshgrid(np.linspace(0, 1, 14), np.linspace(-1, 1, 11))
    beam, freeboard = 0.16 * length * np.sin(0.9 + 2.24 * along) ** 0.7, length * (0.08 + 0.05 * along**2)
    hull = np.dstack(
        [
            (along - 0.5 + 0.08 * along * across**2) * length,
            beam * np.sin(1.57 * across),
            freeboard * (1.4 * across**4 - 0.4),
        ]
    )
    tints = np.where(np.abs(across[..., None]) > 0.9, rng.pale(), rng.pick([rng.pale(), rng.colour()]))
    scene.instance(scene.mesh(hull, grid_faces(hull), paint, True, tints), middle)
    deck = hull[[0, -1]] * (1, 0.97, 0.85)
    scene.instance(scene.mesh(deck, grid_faces(deck), scene.paint(rng.timber())), middle)
    scene.shape(middle.at(-0.05 * length), (0.33 * length, 0.19 * length, 0.15 * length), paint, "pad", tint=rng.pale())
    scene.shape(
        middle.at(-0.05 * length, z=0.105 * length),
        (0.24 * length, 0.192 * length, 0.02 * length),
        builder.glass,
        tint=(0.2, 0.2, 0.2),
    )
    rope = 0.9 * thin.visible(0.015, middle.position)
    thin.polyline(
        scene,
        np.array([middle.point(*point) for point in (*hull[0], *hull[-1, ::-1])]) + (0, 0, 0.5),
        rope,
        builder.metal,
    )
    for x in rng.pick([(), (0.1,), (0.1,), (0.1,), (0.2, -0.2)]):
        foot, height = middle.at(x * length), length * rng.uniform(0.9, 1.35)
        scene.rod(foot.position, foot.point(z=height), max(0.016 * length, 1.5 * rope), paint)
        boom = foot.point(-0.45 * length, 0, 0.22 * length)
        scene.rod(foot.point(z=0.2 * length), boom, 0.025 * length, paint)
        scene.rod(foot.point(0, -0.09 * length, 0.6 * height), foot.point(0, 0.09 * length, 0.6 * height), rope, paint)
        for point in hull[[0, 0, 0, -1, -1], [0, 7, 13, 7, 0]]:
            scene.rod(middle.point(*point), foot.point(z=height * rng.pick([0.6, 1, 1])), rope, builder.metal)
        if rng.chance(0.25):
            sail = np.array([foot.point(z=0.22 * length), boom, foot.point(z=height)])
            scene.instance(scene.mesh(sail, np.array([[0, 1, 2]]), paint), Pose())
