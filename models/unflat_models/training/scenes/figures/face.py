"""Skin, eyes, brows, lashes and teeth."""

import numpy as np
from numpy.typing import ArrayLike

from unflat_models.training.scenes.figures.body import Body
from unflat_models.training.scenes.figures.figure import Figure, finish
from unflat_models.training.scenes.figures.hair import Hairdo
from unflat_models.training.scenes.figures.makehuman import template
from unflat_models.training.scenes.figures.strands import bent
from unflat_models.training.scenes.figures.surfaces import (
    FORWARD,
    UP,
    Surface,
    aiming,
    arc,
    lathe,
    mix,
    placing,
    ramp,
    spot,
    tangent,
    unit,
    waves,
)

PALE, TAN, DARK = (0.84, 0.67, 0.58), (0.7, 0.52, 0.4), (0.33, 0.22, 0.17)
IRISES = ((0.25, 0.14, 0.08), (0.15, 0.09, 0.06), (0.38, 0.26, 0.13), (0.33, 0.43, 0.52), (0.33, 0.38, 0.25))
EYE_WHITE = (0.85, 0.81, 0.78)
FLUSH = np.array([1, 0.8, 0.8])


def bare_skin(body: Body) -> Surface:
    return body.part("body").carrying(masks=template().masks[template().groups["body"][0]])


def add_skin(figure: Figure, skin: Surface, hairdo: Hairdo) -> None:
    rng, place = figure.scene.rng, skin["template"]
    darkness = rng.random() ** 1.6
    tone = np.array([np.interp(darkness, (0, 0.5, 1), channel) for channel in zip(PALE, TAN, DARK, strict=True)])
    lips, ears, lids, mouth = skin["masks"].T
    flush = spot(place, (0.045, -0.135, 0.695), 0.022) + spot(place, (0, -0.165, 0.695), 0.015) + 0.6 * ears
    colours = mix(tone, tone * FLUSH, rng.uniform(0.2, 0.8) * flush + 0.12 * waves(rng, place, 0.03))
    colours *= 1 + rng.uniform(0.005, 0.03) * waves(rng, place, 0.004, 16)[:, None]
    lipstick = rng.colour((0.95, 1.02), 0.9, 0.5) if rng.chance(0.1) else tone * FLUSH**1.6 * rng.uniform(0.8, 0.95)
    colours = mix(colours, lipstick, lips)
    colours = mix(colours, tone * (0.6, 0.52, 0.52), rng.uniform(0.2, 0.8) * lids)
    colours = mix(colours, (0.4, 0.13, 0.13), mouth)
    colours = mix(colours, 0.7 * hairdo.colour, np.maximum(hairdo.shadow(skin), 0.4 * _brows(place)))
    figure.add(skin, colours, finish(figure.scene, rng.uniform(0.38, 0.62)))


def _brows(place: np.ndarray) -> np.ndarray:
    x, y, z = np.abs(place[:, 0]), place[:, 1], place[:, 2]
    line = 0.7505 - 9 * (x - 0.035) ** 2
    return np.exp(-(((z - line) / 0.0028) ** 2)) * ramp(x, 0.007, 0.014) * ramp(x, 0.06, 0.048) * (y < -0.11)


def add_eye(figure: Figure, matrix: np.ndarray, iris: ArrayLike, degrees: float, white: ArrayLike = EYE_WHITE) -> None:
    """A glossy unit ball that looks along its Z, with an iris that reaches so many degrees from there."""
    from_axis = np.array([180, 135, 100, 80, *(degrees * np.array([1.1, 1, 0.85, 0.5, 0.42, 0]))])
    iris = np.asarray(iris)
    rings = np.array([*[white] * 5, 0.4 * iris, iris, 1.15 * iris, (0.02,) * 3, (0.02,) * 3])
    ball = lathe(np.concatenate([arc(90 - angle, 90 - angle, 1) for angle in from_axis]), 16)
    figure.add(ball, rings.repeat(17, axis=0), finish(figure.scene, 0.1), matrix)


def add_features(figure: Figure, body: Body, skin: Surface, hairdo: Hairdo, fine: bool) -> None:
    """Eyes, and if `fine` also teeth, brows and lashes."""
    rng, axes = figure.scene.rng, body.head[:3, :3]
    gaze, iris = aiming(UP, axes @ (FORWARD + rng.normal(0, (0.13, 0, 0.04)))), rng.pick(IRISES)
    for side in "lr":
        socket = body.part(f"helper-{side}-eye").points
        radius = np.linalg.norm(socket - socket.mean(axis=0), axis=1).mean()
        add_eye(figure, placing(socket.mean(axis=0), radius, gaze), iris, 25)
    if not fine:
        return
    for jaw in ("upper", "lower"):
        figure.add(body.part(f"helper-{jaw}-teeth"), (0.85, 0.82, 0.74), finish(figure.scene, 0.3))
    roots = skin.scatter(rng, rng.randint(100, 400), _brows(skin["template"]) ** 2)
    outward = np.sign(roots["template"][:, :1]) * axes[:, 0] + rng.normal(0, 0.3, roots["point"].shape)
    along = tangent(outward + 0.3 * axes[:, 2], roots["normal"]) + 0.3 * roots["normal"]
    figure.add_strands(bent(roots["point"], along, 0.007, -0.3 * roots["normal"]), 0.0004, 0.7 * hairdo.colour)
    for side in "lr":
        lid = body.part(f"helper-{side}-eyelashes-2")
        roots = lid.scatter(rng, 70, ramp(lid["template"][:, 2], 0.735, 0.73))
        along = unit(axes @ FORWARD) + rng.normal(0, 0.2, roots["point"].shape)
        figure.add_strands(bent(roots["point"], along, rng.uniform(0.003, 0.007), axes[:, 2]), 0.0004, (0.06,) * 3)
