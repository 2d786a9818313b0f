"""Whole people: one to look at closely, or a few light ones for the rooms and streets."""

from collections.abc import Sequence

import numpy as np

from unflat_models.training.scenes.figures import accessories, face, hair
from unflat_models.training.scenes.figures.body import Body, random_body
from unflat_models.training.scenes.figures.clothes import Tailor, cloth
from unflat_models.training.scenes.figures.figure import Figure
from unflat_models.training.scenes.figures.poses import Stance
from unflat_models.training.scenes.figures.surfaces import apply, joined, lathe, placing, rotation
from unflat_models.training.scenes.modelling.scene import Pose, Scene

MOST_PASSERS_BY = 4  # more than these are copies
HEAD_MIDDLE, HEAD_HEIGHT = (0, -0.08, 0.735), 0.235  # on the template
HAT = placing((0, -0.056, hair.HAT_BAND), (0.088, 0.112, 0.088), rotation((-0.15, 0, 0)))


def person(scene: Scene, stance: Stance, fine: bool = True, stool: bool = True) -> Figure:
    """Without `fine`, for seeing from a few metres or more, at a fraction of the cost."""
    rng = scene.rng
    body = random_body(rng, stance)
    figure = Figure(scene, apply(body.head, HEAD_MIDDLE), HEAD_HEIGHT * float(np.linalg.norm(body.head[:3, 2])))
    hairdo = hair.random_hairdo(rng, body)
    skin, outfit = Tailor(figure, body, fine).dress(face.bare_skin(body))
    face.add_skin(figure, skin.subdivided() if fine else skin, hairdo)
    face.add_features(figure, body, skin, hairdo, fine)
    skull = skin.where((skin["template"][:, 2] > 0.58) & (skin["masks"][:, 3] < 0.1))
    hair.add_hair(figure, body, skin, joined([outfit, skull]), hairdo, fine)
    if hairdo.hat:
        accessories.add_hat(figure, body.head @ HAT, rng.pick(accessories.HATS[:-1]))
    if fine and rng.chance(0.25):
        accessories.add_glasses(figure, body.head @ placing((0, -0.161, 0.728), 0.032))
    if rng.chance(0.25):
        _add_held_thing(figure, body)
    if stance == "sitting" and stool:
        x, y, z = body.joint("pelvis")
        seat = [(0.2, 0), (0.03, 0.03), (0.03, z - 0.17), (0.22, z - 0.16), (0.22, z - 0.11), (0, z - 0.11)]
        figure.add(lathe(seat), 0.9, cloth(scene, 0.5), placing((x, y, 0)))
    return figure


def _add_held_thing(figure: Figure, body: Body) -> None:
    """A cup, a bottle, a book or a bag."""
    rng = figure.scene.rng
    radius, height = rng.log_uniform(0.03, 0.2), rng.uniform(0.1, 0.3)
    thing = lathe([(0, -1), (0.95, -1), (1, -0.95), (1, 0.25), (0.95, 0.3), (0, 0.3)], 4 if radius > 0.06 else 16)
    hand = body.joint(f"{rng.pick('lr')}-finger-3-2")
    matrix = placing(hand, (radius, min(radius, 0.05), height / 1.3), rotation(rng.normal(0, (0.15, 0.15, 1))))
    figure.add(thing.carrying(uv=thing.points[:, ::2] / 2), 0.95, cloth(figure.scene, 0.3), matrix)


def add_people(scene: Scene, poses: Sequence[Pose], seated: bool = False) -> None:
    """A light person on each pose. Seated ones need a seat about 0.45 m high there."""
    stances: list[Stance] = ["sitting"] if seated else ["standing", "walking"]
    count = min(len(poses), MOST_PASSERS_BY)
    figures = [person(scene, scene.rng.pick(stances), fine=False, stool=False) for _ in range(count)]
    for number, pose in enumerate(poses):
        figures[number % count].put(pose, scene.rng.normal(1, 0.02))
