"""Scenes whose subjects are people or animals, in any of the other settings, and the ways they are photographed."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle

import bpy
import numpy as np
from mathutils import Vector

from unflat_models.training.rng import Rng
from unflat_models.training.scenes.figures.animals import animal, furniture_animal
from unflat_models.training.scenes.figures.figure import Figure
from unflat_models.training.scenes.figures.people import add_people, person
from unflat_models.training.scenes.figures.pets import pet
from unflat_models.training.scenes.figures.poses import Stance
from unflat_models.training.scenes.figures.surfaces import UP, apply, unit
from unflat_models.training.scenes.modelling import materials
from unflat_models.training.scenes.modelling.scene import Pose, Scene
from unflat_models.training.scenes.photography.cameras import Setting, Viewpoint, heading
from unflat_models.training.scenes.photography.sky import add_sky
from unflat_models.training.scenes.settings import close_ups, outdoors, rooms, streets
from unflat_models.training.scenes.things import plants

Builder = Callable[[Scene], Setting]
STANCES: tuple[Stance, ...] = ("standing",) * 6 + ("walking", "sitting", "sitting", "squatting")
ASPECTS = (2 / 3, 3 / 4, 3 / 4, 4 / 5, 1, 4 / 3, 4 / 3, 3 / 2, 3 / 2, 16 / 9)
FARTHEST_CAMERA = 25  # metres
WIDEST_FOV = 85


@dataclass(frozen=True)
class Subject:
    figure: Figure
    pose: Pose  # where it stands; the photographer is towards -Y of this
    turn: float  # of the figure, from facing the photographer
    company: float = 0  # the width of the group around it, in metres


def portrait(scene: Scene) -> Setting:
    """Three people, each in a place of their own."""
    rng = scene.rng
    setting = rng.pick([rooms.home, rooms.home, rooms.workplace, outdoors.waterfront, _garden, *_out_or_plain()])(scene)
    places = _places(scene, setting, 3)
    return _shoot(scene, setting, [Subject(person(scene, rng.pick(STANCES)), at, _turn(rng, 0.4)) for at in places])


def group(scene: Scene) -> Setting:
    """People in a row for the camera, or standing about."""
    rng = scene.rng
    setting = rng.pick([rooms.hall, rooms.workplace, *_out_or_plain()])(scene)
    count, posing = rng.randint(2, 5), rng.chance(0.6)
    gap = rng.uniform(0.45, 0.6) if posing else rng.uniform(0.6, 0.9)
    row = [(gap * (number - count // 2), rng.normal(0, 0.12 if posing else 0.6)) for number in range(count)]
    rows = {place: _within_reach(place, row) for place in _places(scene, setting, 4)}
    place = max(rows, key=lambda place: len(rows[place]))
    behind = [(rng.normal(0, 1.2), rng.uniform(1, 4)) for _ in range(rng.pick([0, 0, 3, 8]))]
    add_people(scene, [at.at(yaw=rng.angle()) for at in _within_reach(place, behind)])
    subjects = [
        Subject(person(scene, "standing"), at, rng.normal(0, 0.25) if posing else rng.angle(), gap * count)
        for at in rows[place] or [place]
    ]
    return _shoot(scene, setting, subjects)


def animals(scene: Scene) -> Setting:
    """Pets anywhere, and larger animals out of doors."""
    rng = scene.rng
    build = rng.pick([rooms.home, outdoors.landscape, *_out_or_plain()])
    setting, subjects = build(scene), []
    for place in _places(scene, setting, 3):
        is_pet = build is rooms.home or rng.chance(0.35 if build is outdoors.landscape else 0.6)
        make = rng.pick([pet, pet, pet, furniture_animal]) if is_pet else animal
        subjects.append(Subject(make(scene), place, rng.normal(0, 0.45 if is_pet else 0.9)))
    return _shoot(scene, setting, subjects)


def _out_or_plain() -> list[Builder]:
    return [streets.street, outdoors.landscape, _garden, _backdrop]


def _turn(rng: Rng, spread: float) -> float:
    return rng.angle() if rng.chance(0.15) else rng.normal(0, spread)


def _in_a_row(sky: np.ndarray) -> Setting:
    """Places 3 m apart along X, seen from -Y."""
    places = cycle((0, -3, 3))

    def viewpoint() -> Viewpoint:
        x = next(places)
        return Viewpoint(np.array([x, -3.0, 1.5]), np.array([x, 0, 1.5]), 60, 1)

    return Setting(viewpoint, sky)


def _backdrop(scene: Scene) -> Setting:
    """A studio's sweep, or a wall close behind."""
    rng = scene.rng
    if rng.chance(0.55):
        return _in_a_row(close_ups.studio(scene))
    scene.shape(Pose(z=-0.1), (60, 60, 0.1), materials.floor(scene))
    cover = rng.pick([materials.wall, materials.wall, materials.fabric])(scene)
    scene.shape(Pose(0, rng.uniform(1.2, 2.5), 0, rng.normal(0, 0.12)), (60, 0.1, 12), cover)
    scene.lamp("AREA", (rng.uniform(-4, 4), -4, 3), rng.log_uniform(100, 500), rng.log_uniform(0.3, 3), (0, 1, -0.5))
    return _in_a_row(add_sky(scene, brightness=0.6))


def _garden(scene: Scene) -> Setting:
    """Bushes and trees from just behind the subjects, or a field under an open sky."""
    rng = scene.rng
    scene.shape(Pose(z=-0.1), (2000, 2000, 0.1), materials.ground(scene, "grass|dirt|sand|snow|pav", rng.uniform(1, 3)))
    plant_tree, nearest = plants.tree_planter(scene), rng.log_uniform(2.2, 25)
    undergrowth = [(plants.bush(scene), 2.2), (rng.pick([plants.tuft, plants.flowers])(scene), 0.8)]
    for _ in range(rng.randint(8, 80)):
        away = nearest * rng.log_uniform(1, 5)
        at = Pose(rng.normal(0, 3 + 0.6 * away), away, 0, rng.angle())
        if rng.chance(0.4):
            plant_tree(at, rng.log_uniform(2.5, 4 + away / 2))
        else:
            mesh, tallest = rng.pick(undergrowth)
            scene.instance(mesh, at, tallest * rng.uniform(0.4, 1))
    return _in_a_row(add_sky(scene))


def _cast(origin: np.ndarray, direction: np.ndarray) -> float:
    """The distance to the first surface."""
    graph = bpy.context.evaluated_depsgraph_get()
    hit, point, *_ = bpy.context.scene.ray_cast(graph, Vector(origin), Vector(direction))
    return float(np.linalg.norm(point - Vector(origin))) if hit else math.inf


def _within_reach(place: Pose, offsets: list[tuple[float, float]]) -> list[Pose]:
    """The poses at these offsets that have no wall or furniture between them and the place."""
    poses = [place.at(x, y) for x, y in offsets]
    ways = [pose.position - place.position for pose in poses]
    return [
        pose
        for pose, way in zip(poses, ways, strict=True)
        if all(_cast(place.point(z=z), way) > np.linalg.norm(way) + 0.3 for z in (0.4, 0.73, 1.4))
    ]


def _places(scene: Scene, setting: Setting, count: int) -> list[Pose]:
    """Free ground ahead of the setting's own viewpoints, facing them. Fewer if there is no room, but at least one."""
    scene.flush()
    found: list[tuple[float, Pose]] = []
    for _ in range(6 * count):
        seen = setting.viewpoint()
        yaw = math.atan2(*(seen.target - seen.position)[1::-1])
        ahead = seen.position + heading(yaw, 0) * min(0.6 * _cast(seen.position, heading(yaw, 0)), 3)
        drop = _cast(ahead, -UP)
        place = Pose(ahead[0], ahead[1], ahead[2] - (drop if drop < math.inf else 1.5), yaw - math.pi / 2)
        room = min(_cast(place.point(z=0.4), heading(turn * math.tau / 5, 0)) for turn in range(5))
        found.append((min(room, 0.8) - (drop > 2.2) - 0.3 * (drop < 1), place))
    places: list[Pose] = []
    for room, place in sorted(found, key=lambda candidate: -candidate[0]):
        is_apart = all(np.linalg.norm(place.position - other.position) > 1.3 for other in places)
        if not places or (room > 0.3 and is_apart):
            places.append(place)
    return places[:count]


def _shoot(scene: Scene, setting: Setting, subjects: list[Subject]) -> Setting:
    """Stand the subjects in the setting, and photograph each in turn from where nothing is in the way."""
    rng, shots = scene.rng, []
    for _ in range(12):
        shots += [_photograph(rng, subject) for subject in subjects]
    for subject in subjects:  # only now, so that they did not stop the rays
        subject.figure.put(subject.pose.at(yaw=subject.turn))
    viewpoints = cycle(shots)
    return replace(setting, viewpoint=lambda: next(viewpoints))


def _photograph(rng: Rng, subject: Subject) -> Viewpoint:
    """From the face alone to the whole figure with room around it."""
    figure, aspect = subject.figure, rng.pick(ASPECTS[5:] if subject.company else ASPECTS)
    whole = float((figure.high - figure.low).max())
    if subject.company:
        tall = max(rng.uniform(0.6, 1.4) * subject.company / aspect, rng.log_uniform(0.7, 2.4))
    else:
        tall = rng.pick(
            [figure.head_size * rng.log_uniform(1.05, 3), rng.log_uniform(2 * figure.head_size, 1.7 * whole)]
        )
    tall /= min(aspect, 1) ** 0.5
    # The head is in the upper part of the picture, until the whole figure fits.
    towards_middle = (figure.low + figure.high) / 2 - figure.head
    aim = figure.head + unit(towards_middle) * min(0.3 * (tall - figure.head_size), np.linalg.norm(towards_middle))
    target = apply(np.array(subject.pose.at(yaw=subject.turn).matrix), aim)
    target += subject.pose.point(x=rng.normal(0, 0.09 * tall * aspect)) - subject.pose.position

    fov, span = rng.log_uniform(18, 75), tall * max(aspect, 1)
    distance = min(span / 2 / math.tan(math.radians(fov) / 2), FARTHEST_CAMERA)
    eye_level = rng.pick([figure.head[2], figure.head[2], rng.uniform(1, 1.7)]) + distance * rng.normal(0.04, 0.12)
    pitch = math.degrees(math.atan2(aim[2] - max(eye_level, 0.12), distance))
    direction = heading(subject.pose.yaw + math.pi / 2 + rng.normal(0, 0.3), max(pitch, -60))
    closest = span / 2 / math.tan(math.radians(WIDEST_FOV) / 2)
    distance = max(min(distance, 0.9 * _cast(target, -direction)), closest)
    fov = 2 * math.degrees(math.atan(span / 2 / distance))
    blur = min(rng.log_uniform(0.002, 0.015) / span, 0.03) * rng.chance(0.6)  # the aperture's radius, over the span
    return Viewpoint(target - distance * direction, target, fov, aspect, blur)
