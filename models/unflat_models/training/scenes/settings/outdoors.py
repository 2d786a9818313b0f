"""Landscapes, waterfronts, and towns seen from a height."""

import math
from collections.abc import Callable

import numpy as np

from unflat_models.training.rng import Rng
from unflat_models.training.scenes.assets import game_files
from unflat_models.training.scenes.figures.people import add_people
from unflat_models.training.scenes.modelling import materials, procedural, textures
from unflat_models.training.scenes.modelling.scene import Pose, Scene
from unflat_models.training.scenes.photography.cameras import Setting, Viewpoint, everyday_fov, looking
from unflat_models.training.scenes.photography.sky import add_sky
from unflat_models.training.scenes.settings.terrain import Terrain
from unflat_models.training.scenes.things import landmarks, plants, thin
from unflat_models.training.scenes.things.buildings import Builder
from unflat_models.training.scenes.things.monuments import game_monument
from unflat_models.training.scenes.things.roadside import Roadside

COVERS = ("grass",) * 5 + ("field", "forest", "dirt", "sand", "snow", "rock")


def _viewpoints(
    rng: Rng, floor: Callable[[float, float], float], roam: float, raised: float
) -> Callable[[], Viewpoint]:
    """Looking about +Y from near the origin: standing or, with the chance `raised`, from up to 150 m higher."""

    def viewpoint() -> Viewpoint:
        x, y = rng.uniform(-roam, roam), rng.uniform(-4, 1)
        above = rng.log_uniform(4, 150) if rng.chance(raised) else rng.uniform(0.9, 2)
        fov = everyday_fov(rng) if rng.chance(0.78) else rng.uniform(15, 40)
        pitch = rng.normal(0.03, 0.1) * fov if above < 4 else -abs(rng.normal(0, 0.22)) * fov
        eye = np.array([x, y, floor(x, y) + above])
        return looking(rng, eye, rng.normal(math.pi / 2, 0.42), max(pitch, -75), fov, clearance=1)

    return viewpoint


def _overgrow(land: Terrain, nearest_tree: float) -> None:
    """Trees, far woods, bushes and rocks."""
    scene, rng = land.scene, land.rng
    plant, grove, bush = plants.tree_planter(scene), plants.grove(scene), plants.bush(scene)
    for pose in land.scatter(rng.pick([3, 15, 80, 250]), nearest_tree, 25 * nearest_tree):
        plant(pose.at(z=-0.3), rng.uniform(6, 20))
    for pose in land.scatter(rng.pick([0, 120, 450]), max(3.5 * nearest_tree, 130), 2500 + 3 * nearest_tree):
        scene.instance(grove, pose.at(z=-2), rng.uniform(12, 24))
    for pose in land.scatter(rng.pick([0, 20, 120]), 6 + 0.3 * nearest_tree, 150 + nearest_tree):
        scene.instance(bush, pose, rng.log_uniform(0.5, 2.5))
    rock = procedural.lump(scene, materials.ground(scene, "cliff|rock", 2.5), 0.1)
    for pose in land.scatter(rng.pick([0, 15, 80]), 4, 150):
        scene.instance(rock, pose, rng.log_uniform(0.05, 0.4) * math.hypot(pose.x, pose.y) ** 0.6)


def _weather(rng: Rng, viewpoint: Callable[[], Viewpoint], sky: np.ndarray, night: bool, peaks: float) -> Setting:
    visibility = rng.log_uniform(5000, 50000) if rng.chance(0.85) else rng.log_uniform(600, 5000)
    cloud_base = peaks * rng.uniform(0.9, 1.8) if peaks > 150 and rng.chance(0.35) else math.inf
    return Setting(viewpoint, sky, visibility, night, cloud_base)


def landscape(scene: Scene) -> Setting:
    """A plain, a wood or a park, or the view from a hill."""
    rng = scene.rng
    night, summit = rng.chance(0.03), rng.pick([0, rng.log_uniform(20, 450)])
    sky, builder = add_sky(scene, night), Builder(scene, night)
    peaks, brow = rng.pick([15, 150, 350, 550, 700]), rng.uniform(1.2, 2.5) * summit + 1

    def level(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return 2 + summit * np.exp(-np.maximum(np.hypot(x, y) - 8, 0) / brow)

    land = Terrain(scene, level, rng.log_uniform(0.2, 12), peaks, rng.log_uniform(700, 3000), rng.pick(COVERS))
    _overgrow(land, rng.log_uniform(7, 120))
    for mesh, height in ((plants.tuft(scene), rng.log_uniform(0.15, 0.8)), (plants.flowers(scene), 0.5)):
        for pose in land.scatter(rng.pick([0, 0, 60, 300]), 1.5, 25):
            scene.instance(mesh, pose, height * rng.uniform(0.6, 1.3))
    for pose in land.scatter(rng.pick([0, 0, 3, 30]), 120, 900):
        builder.block(pose, rng.uniform(8, 20), 9, rng.randint(1, 3))
    for pose in land.scatter(rng.pick([0, 0, 1]), 25, 90):
        builder.house(pose.at(z=-0.5), rng.uniform(7, 18), 9, rng.randint(1, 3))
    _add_landmark(land, builder)
    add_people(scene, land.scatter(rng.pick([0, 0, 0, 1, 3]), 5, 30))
    if rng.chance(0.35):
        line = Pose(rng.normal(0, 3), rng.uniform(3, 10), 0, rng.uniform(-1.5, 1.5))
        panels = [line.at(x) for x in np.arange(-40.0, 40, 2)]
        panels = [panel.at(z=land.height(panel.x, panel.y) - 0.1) for panel in panels]
        thin.fence(scene, panels, 2, rng.uniform(1, 1.6), materials.board(scene))
    scene.flush()
    return _weather(rng, _viewpoints(rng, land.height, 3, 0.2), sky, night, peaks + summit if peaks > 150 else 0)


def _add_landmark(land: Terrain, builder: Builder) -> None:
    scene, rng = land.scene, land.rng
    distance = rng.log_uniform(45, 400)
    place = Pose(rng.normal(0, 0.2) * distance, distance, 0, rng.pick([0, rng.angle()]))
    kind = rng.pick(["monument", "monument", "monument", "mast", "pylons", "", ""])
    line = [place.at(yaw=rng.angle()) if kind == "mast" else place]
    line += [place.at(15, y) for y in (-400, -200, 200, 400)]
    feet = [foot.at(z=max(land.height(foot.x, foot.y), 0)) for foot in line]
    width = min(distance * rng.uniform(0.25, 0.6), 90)
    actors = game_files("art/actors/structures/")
    if kind == "monument" and actors and rng.chance(0.6):
        game_monument(scene, rng.pick(actors), feet[0], width)
    elif kind == "monument":
        landmarks.monument(scene, feet[0], width, builder)
    elif kind == "mast":
        landmarks.mast(scene, feet[0], builder)
    elif kind:
        landmarks.pylons(scene, [*feet[1:3], feet[0], *feet[3:]], builder.metal)


def waterfront(scene: Scene) -> Setting:
    """A shore, quay or jetty, with boats, a bridge, and a town or woods across the water."""
    rng = scene.rng
    night, across, slant = rng.chance(0.1), rng.log_uniform(70, 2200), rng.uniform(-0.5, 0.5)
    sky, builder = add_sky(scene, night), Builder(scene, night)
    shore, peaks = rng.uniform(3, 18), rng.pick([0, 60, 250, 500])

    def level(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        far_bank = y + slant * x + 0.12 * across * np.sin(4 * x / across) - across
        return np.clip(np.maximum((shore - y - slant * x) / 4, far_bank / 8), -3, 1.5)

    land = Terrain(scene, level, rng.log_uniform(0.1, 6), peaks, 2 * across + 900, rng.pick(COVERS))
    _overgrow(land, 0.3 * across)
    for pose in land.scatter(rng.pick([0, 60, 400]), across, 1.6 * across + 150):
        floors = int(rng.log_uniform(2, 5 + across / 18))
        builder.block(Pose(pose.x, pose.y, pose.z, -slant), rng.uniform(10, 22 + floors / 2), 15 + floors / 3, floors)
    for pose in land.scatter(rng.randint(0, 5), across, 1.4 * across):
        landmarks.mast(scene, pose, builder)
    has_bridge = across > 200 and rng.chance(0.7)
    if has_bridge:
        middle = Pose(
            rng.normal(0, 0.1) * across, across * rng.uniform(0.5, 0.8), 0, rng.pick([-1, 1]) * rng.uniform(0.1, 1)
        )
        landmarks.bridge(scene, middle, across * rng.uniform(0.3, 0.6))
    for pose in land.scatter(rng.pick([0, 4] if has_bridge else [3, 10, 35]), 14, 220, afloat=True):
        if scene.claim(pose, (8, 3, 2)):
            landmarks.boat(scene, pose, rng.uniform(5, 12), builder)
    has_deck = rng.chance(0.7)
    if has_deck:
        _deck(scene, builder, shore)
    scene.flush()
    return _weather(
        rng, _viewpoints(rng, lambda x, y: 1.9 if has_deck else land.height(x, y), 0.8, 0.22), sky, night, peaks
    )


def _deck(scene: Scene, builder: Builder, shore: float) -> None:
    """A jetty that leads out over the water, or a promenade along it."""
    rng, is_jetty = scene.rng, scene.rng.chance(0.45)
    length, width = (shore + rng.log_uniform(8, 70), rng.uniform(2, 4)) if is_jetty else (120, 2 * shore + 4)
    middle = Pose(0, length / 2 - 6, 1.9, math.pi / 2) if is_jetty else Pose(0, 0, 1.9, rng.uniform(-0.7, 0.7))
    boards = textures.tiles(rng, rng.timber() if is_jetty else rng.grey(0.4, 0.7), 16, 1 if is_jetty else 16)
    thick = 0.2 if is_jetty else 3
    scene.shape(middle.at(z=-thick), (length, width, thick), scene.textured(boards, 3))
    edges = [middle.at(y=side * (width / 2 - 0.1)) for side in ((-1, 1) if is_jetty else (1,))]
    panels = [edge.at(x) for edge in edges for x in np.arange(1 - length / 2, length / 2, 2)]
    if rng.chance(0.7):
        thin.fence(scene, panels, 2, 1.05, builder.metal)
    add_people(scene, [Pose(rng.normal(0, 0.4), rng.uniform(3, shore + 1), 1.9, rng.angle())] * rng.chance(0.35))
    pile = rng.uniform(2.8, 4.5)
    for panel in panels[::2] if is_jetty else ():
        scene.shape(panel.at(z=-3), (0.22, 0.22, pile), builder.metal, "cylinder")
    if rng.chance(0.6):
        roadside = Roadside(scene, builder)
        roadside.lamps(panels[:: rng.randint(5, 9)])
        for panel in panels[::4] if not is_jetty else ():
            roadside.anything(panel.at(y=-1.2), 2)


def town(scene: Scene) -> Setting:
    """Blocks of houses or towers, from a roof or from the air."""
    rng = scene.rng
    night, tallest = rng.chance(0.12), rng.pick([3, 6, 14, 50])
    sky, builder = add_sky(scene, night), Builder(scene, night)
    land = Terrain(scene, lambda x, y: 1 + 0 * x, 0, rng.pick([0, 100, 350]), 3500, "grass")
    roadside, plant, grove = Roadside(scene, builder), plants.tree_planter(scene), plants.grove(scene)
    grid, pitch = Pose(0, 0, 1, rng.angle()), rng.uniform(42, 60)
    scene.shape(grid, (3000, 3000, 0.05), scene.textured(textures.asphalt(rng), 14, 0.9))
    for column in range(-24, 25):
        for row in range(-24, 25):
            block = grid.at((column + 0.5) * pitch, (row + 0.5) * pitch, 0.05)
            distance = math.hypot(block.x, block.y)
            if distance > 24 * pitch or (distance > 200 and block.y < 0.3 * distance):
                continue
            scene.shape(block, (pitch - 10, pitch - 10, 0.12), builder.plaster, tint=rng.grey(0.45, 0.6))
            if rng.chance(0.13):
                scene.instance(grove, block, 12)
                continue
            for face in (block.at(yaw=turn * math.pi / 2) for turn in range(4)):
                side, floors = pitch / 2 - 8, 1 + int((tallest - 1) * rng.random() ** 3 + rng.random())
                front = face.at(side / 2, -side)
                if distance < 70 and floors < 9:
                    builder.house(front, side, side * rng.uniform(0.6, 0.95), floors)
                else:
                    builder.block(front, side * rng.uniform(0.8, 1), side * rng.uniform(0.6, 0.95), floors)
                if distance < 160:
                    plant(face.at(rng.uniform(-side, side), 6.5 - pitch / 2), rng.uniform(6, 12))
                    roadside.car(face.at(rng.uniform(-side, side), 3 - pitch / 2, yaw=math.pi / 2))
    _add_landmark(land, builder)
    scene.flush()

    def viewpoint() -> Viewpoint:
        eye, fov = grid.point(rng.uniform(-30, 30), 0, rng.log_uniform(12, 80 + 5 * tallest)), everyday_fov(rng)
        return looking(rng, eye, rng.normal(math.pi / 2, 0.35), -min(abs(rng.normal(8, 22)), 80), fov, clearance=8)

    return _weather(rng, viewpoint, sky, night, 0)
