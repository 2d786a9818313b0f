"""Still lifes, table tops and flower beds, with everything at its true size."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from unflat_models.training.rng import Rng
from unflat_models.training.scenes.modelling import materials, procedural
from unflat_models.training.scenes.modelling.scene import Pose, Scene
from unflat_models.training.scenes.photography.cameras import Setting, Viewpoint, framing, heading
from unflat_models.training.scenes.photography.sky import add_sky
from unflat_models.training.scenes.settings.room import Room
from unflat_models.training.scenes.things import plants, thin
from unflat_models.training.scenes.things.furniture import Furnisher
from unflat_models.training.scenes.things.props import NOT_FIXTURES, Props

OPEN_WORK = "bicycle|bike$|scooter|yamaha|chair|stool|plant|ficus|guitar|ladder|clothes horse|racket|stroller|basket"


def studio(scene: Scene) -> np.ndarray:
    """A plain sweep that curves from floor to wall behind the origin. Returns the sky."""
    rng = scene.rng
    bend = np.linspace(0, math.pi / 2, 12)
    behind, radius = rng.uniform(0.6, 1.5), rng.uniform(0.2, 0.8)
    profile = [
        (-30, 0),
        *zip(behind + radius * np.sin(bend), radius * (1 - np.cos(bend)), strict=True),
        (behind + radius, 12),
    ]
    grid = np.array([[(x, y, z) for x in (-30, 30)] for y, z in profile])
    colour = rng.pick([rng.grey(0.85, 0.95), rng.grey(0.02, 0.9), rng.colour()])
    scene.instance(procedural.sheet(scene, grid, scene.paint(colour, rng.uniform(0.4, 1))), Pose())
    scene.lamp("AREA", (rng.uniform(-3, 3), -3, 3), 150, 2, (0, 1, -0.8))
    return add_sky(scene, brightness=0.4)


def _viewpoints(rng: Rng, scale: float, steepest: float, height: float) -> Callable[[], Viewpoint]:
    """Along +Y, at an arrangement about `scale` metres wide on the origin."""

    def viewpoint() -> Viewpoint:
        target = np.array([scale * rng.normal(0, 0.12), 0, height * rng.uniform(0.3, 0.7)])
        direction = heading(rng.normal(math.pi / 2, 0.3), -rng.uniform(0, rng.pick([20, 20, steepest])))
        blur = rng.log_uniform(0.004, 0.025) * rng.chance(0.15)
        return framing(rng, target, scale * rng.uniform(0.6, 1.25), direction, rng.log_uniform(18, 70), blur)

    return viewpoint


def still_life(scene: Scene) -> Setting:
    """Things crowded on a table or a floor before a wall, or a few on a sweep."""
    rng = scene.rng
    if rng.chance(0.15):
        return _product(scene)
    furnisher, scale = Furnisher(scene, 1.5), rng.pick([rng.uniform(0.7, 1.4), rng.uniform(1.8, 3.8)])
    sky, is_on_floor = add_sky(scene, brightness=0.15), scale > 1.5
    _backdrop(furnisher, scale, drop=0 if is_on_floor else 0.75)
    large = scene.assets.find(NOT_FIXTURES, "^(?!Doors|Char)", (0.16 * scale, 0.45 * scale))
    open_work = scene.assets.find(OPEN_WORK, longest=(0.2 * scale, 0.65 * scale))
    for number in range(rng.randint(40, 110)):
        x, y = scale * rng.uniform(-1, 1, 2) * (0.6, 0.33) * (1 if number else 0.3)
        pose = Pose(x, y, 0, rng.normal(0, 0.8))
        size = min(scale * rng.uniform(0.15, 0.4), 0.7)
        if number < 6:
            furnisher.model(rng.pick(open_work if number < 2 and open_work else large), pose)
        elif rng.chance(0.04):
            tip = pose.point(*scale * rng.normal((0, 0, 0.4), 0.12))
            thin.wire(
                scene,
                pose.position,
                tip,
                rng.pick([0, 0.2 * scale]),
                scale * rng.log_uniform(0.005, 0.02),
                scene.paint(furnisher.props.colour()),
            )
        elif scene.claim(pose, (0.45 * size + 0.06, 0.45 * size + 0.06, size)):
            plinth = scale * rng.uniform(0.03, 0.25) * (y > 0 and rng.chance(0.6))
            if plinth:
                scene.shape(pose, (0.9 * size, 0.7 * size, plinth), furnisher.props.covers)
            furnisher.props.any(pose.at(z=plinth), size)
    scene.flush()
    return Setting(_viewpoints(rng, scale, 55, 0.35 * scale), sky)


def _backdrop(furnisher: Furnisher, scale: float, drop: float) -> None:
    scene, rng = furnisher.scene, furnisher.rng
    scene.shape(Pose(z=-drop - 0.1), (60, 60, 0.1), materials.floor(scene))
    if drop:
        scene.shape(Pose(z=-0.04), (1.7 * scale, scale, 0.04), furnisher.boards[0])
        if rng.chance(0.4):
            procedural.throw(scene, Pose(), 1.7 * scale, scale, 0.3, 0.012, furnisher.props.cloths[0])
    wall = Pose(0, 0.2 + scale * rng.uniform(0.4, 0.7) + drop * rng.pick([0, 0, 2]), -drop, rng.normal(0, 0.25))
    plaster = materials.wall(scene) if rng.chance(0.8) else materials.printed(scene, 1.5 * scale)
    scene.shape(wall.at(y=0.1), (40, 0.1, 12), plaster)
    scene.shape(wall.at(rng.pick([-1, 1]) * (1 + scale * rng.uniform(0.7, 2))), (0.1, 4, 12), plaster)
    for side in (-1, 1):
        place = np.array([side * rng.uniform(0.3, 2), -rng.uniform(1, 3), rng.uniform(1, 3)]) * max(scale / 2, 1)
        scene.lamp("AREA", place, rng.log_uniform(25, 120) * max(scale / 2, 1) ** 2, rng.log_uniform(0.2, 2), -place)
    for x in np.arange(-1.2, 1.3, 0.6) * scale:
        pose, wide, high = wall.at(x, -0.15), scale * rng.uniform(0.4, 0.58), drop + scale * rng.uniform(0.3, 0.9)
        kind = rng.pick(["shelves", "shelves", "drape", "poster", "poster", "ladder", "", ""])
        if kind == "shelves":
            furnisher.shelves(pose, (wide, 0.3, min(high, 2.3)))
        elif kind == "drape":
            procedural.drape(scene, pose, 1.5 * wide, 2 * high, rng.pick(furnisher.props.cloths))
        elif kind == "poster":
            lift = drop * rng.random()
            scene.shape(
                pose.at(z=lift, yaw=rng.normal(0, 0.2)), (wide, 0.03, high - lift), furnisher.props.covers, tilt=0.1
            )
        elif kind:
            thin.ladder(scene, pose.at(y=-0.2), 2, 0.35, furnisher.metal)


def _product(scene: Scene) -> Setting:
    rng, sky = scene.rng, studio(scene)
    model = rng.pick(scene.assets.find(NOT_FIXTURES, "^(?!Doors|Char)", (0.1, 1)))
    scene.model(model, Pose(yaw=rng.normal(0, 0.7)))
    scale, props = 2 * max(model.size), Props(scene)
    for _ in range(rng.randint(0, 4)):
        props.any(Pose(yaw=rng.angle()).at(scale * rng.uniform(0.35, 0.6)), scale / 3)
    scene.flush()
    return Setting(_viewpoints(rng, scale, 70, model.size[2]), sky)


def table_top(scene: Scene) -> Setting:
    """Cups, dishes and other small things from 15 cm to a metre away, with a room behind them."""
    rng = scene.rng
    room = Room(
        scene, (rng.uniform(3.5, 5), rng.uniform(4, 5.5), 2.7), 1, rng.pick(["Kitchen", "Kitchen", "Office", "Bedroom"])
    )
    props, top, size = room.props, Pose(0, 0, 0.75, rng.angle()), (rng.uniform(1, 1.8), rng.uniform(0.7, 1), 0.04)
    scene.claim(top.at(z=-0.75), (2, 2, 0.75), force=True)
    surface = rng.pick(
        [
            materials.photographed(scene, f"{materials.WOODS}|{materials.STONES}", 0.5, 0.35),
            *room.furnisher.boards[:1],
            props.cloths[0],
        ]
    )
    scene.shape(top.at(z=-0.04), size, surface)
    scene.shape(top.at(z=-0.75), (0.12, 0.12, 0.71), props.metal, "cylinder")
    places = [top.at(x * size[0], y * size[1], yaw=rng.angle()) for x in (-0.3, 0, 0.3) for y in (-0.22, 0.22)]
    subjects = [
        (place, rng.pick([_cup_and_saucer, _dish, _small_model, _small_model])(props, place)) for place in places
    ]
    props.scatter(top, size[0], 0.1, rng.uniform(0, 2), 0.25)
    room.storage(rng.randint(3, 7))
    setting = room.finish(rng.randint(2, 8), rng.randint(1, 6))

    def viewpoint() -> Viewpoint:
        place, across = rng.pick(subjects)
        direction = heading(rng.angle(), -rng.uniform(5, rng.pick([35, 85])))
        target = place.position + across * rng.normal((0, 0, 0.2), (0.12, 0.12, 0))
        blur = rng.log_uniform(0.003, 0.025) * rng.chance(0.5)
        return framing(rng, target, across * rng.log_uniform(1.3, 4), direction, rng.uniform(28, 72), blur)

    return replace(setting, viewpoint=viewpoint)


def _cup_and_saucer(props: Props, place: Pose) -> float:
    """Like the two below, returns its size."""
    scene, rng, tint = props.scene, props.rng, props.colour()
    saucer, wide, high = rng.uniform(0.12, 0.16), rng.uniform(0.065, 0.095), rng.uniform(0.05, 0.085)
    scene.shape(place, (saucer, saucer, 0.018), props.glaze, "bowl", tint=tint)
    scene.shape(place.at(z=0.003), (wide, wide, high), props.glaze, "cup", tint=tint)
    scene.shape(place.at(z=0.7 * high), (0.89 * wide, 0.89 * wide, 0.001), props.glaze, "cylinder", tint=rng.timber())
    handle = [
        place.point(0.45 * wide + 0.028 * math.sin(turn), 0, high * (0.6 + 0.25 * math.cos(turn)))
        for turn in np.linspace(0, 3.3, 9)
    ]
    thin.polyline(scene, np.array(handle), 0.008, scene.paint(tint, 0.15))
    spoon = rng.pick(scene.assets.find("^(spoon|fork)$"))
    scene.model(spoon, place.at(0, -0.4 * saucer, 0.014, math.pi / 2), 0.65)
    return saucer


def _dish(props: Props, place: Pose) -> float:
    """A plate or a bowl of fruit or other food."""
    scene, rng = props.scene, props.rng
    wide, piece, tint = rng.uniform(0.16, 0.28), rng.log_uniform(0.02, 0.075), rng.colour((0.95, 1.3), 1, 0.6)
    scene.shape(place, (wide, wide, wide * rng.uniform(0.08, 0.35)), props.glaze, "bowl", tint=props.colour())
    kind = rng.pick(["ball", "ball", "pad"])
    for _ in range(int(0.5 * (wide / piece) ** 2)):
        out = rng.random() ** 0.5
        spot = place.at(yaw=rng.angle()).at(0.28 * wide * out, 0, 0.015 + 0.2 * wide * (1 - out) * rng.random())
        scene.shape(
            spot,
            tuple(piece * rng.uniform(0.8, 1.1, 3)),
            props.matt,
            kind,
            rng.normal(0, 0.3),
            tuple(tint * rng.normal(1, 0.06, 3)),
        )
    return wide


def _small_model(props: Props, place: Pose) -> float:
    model = props.rng.pick([model for model in props.models if max(model.size) < 0.4])
    props.scene.model(model, place)
    return max(model.size)


def flower_bed(scene: Scene) -> Setting:
    rng, sky = scene.rng, add_sky(scene)
    scene.shape(Pose(z=-0.1), (400, 400, 0.1), materials.ground(scene, "grass|dirt|forest", 1.2))
    kinds = [
        plants.flowers(scene),
        plants.flowers(scene),
        plants.flowers(scene),
        plants.house_plant(scene),
        plants.tuft(scene),
    ]
    height, bush, plant = rng.uniform(0.3, 0.7), plants.bush(scene), plants.tree_planter(scene)
    for _ in range(rng.randint(30, 300)):
        scene.instance(
            rng.pick(kinds),
            Pose(rng.normal(0, 1), rng.normal(0.9, 0.9), 0, rng.angle()),
            height * rng.uniform(0.5, 1.2),
        )
    for _ in range(rng.randint(5, 30)):
        scene.instance(bush, Pose(rng.normal(0, 5), rng.uniform(3.5, 12), 0, rng.angle()), rng.uniform(0.8, 2.2))
        plant(Pose(rng.normal(0, 25), rng.uniform(10, 60)), rng.uniform(5, 14))
    if rng.chance(0.5):
        thin.railing(
            scene,
            Pose(0, rng.uniform(0.5, 3), 0, rng.normal(0, 0.5)),
            12,
            rng.uniform(0.7, 1.4),
            materials.board(scene),
        )
    scene.flush()

    def viewpoint() -> Viewpoint:
        target = np.array([rng.normal(0, 0.5), rng.normal(0, 0.3), 0.85 * height])
        direction = heading(rng.normal(math.pi / 2, 0.4), -rng.uniform(2, 55))
        blur = rng.log_uniform(0.004, 0.025) * rng.chance(0.5)
        return framing(rng, target, rng.log_uniform(0.35, 2.2), direction, rng.uniform(25, 70), blur)

    return Setting(viewpoint, sky)
