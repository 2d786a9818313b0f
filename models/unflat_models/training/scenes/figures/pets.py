"""Cats, dogs, rabbits, monkeys and soft toys whose faces bear a close look: ellipsoids, blended and furred.

Sizes are in radii of the skull, until the last step.
"""

from dataclasses import dataclass

import numpy as np

from unflat_models.training.rng import Rng
from unflat_models.training.scenes.figures import accessories
from unflat_models.training.scenes.figures.clothes import cloth
from unflat_models.training.scenes.figures.face import add_eye
from unflat_models.training.scenes.figures.figure import Figure, finish
from unflat_models.training.scenes.figures.fur import add_fur, add_whiskers
from unflat_models.training.scenes.figures.surfaces import (
    UP,
    Surface,
    aiming,
    apply,
    arc,
    joined,
    lathe,
    length,
    mix,
    placing,
    ramp,
    rotation,
    spot,
    unit,
    waves,
)
from unflat_models.training.scenes.modelling.scene import Scene

Limb = tuple[tuple[float, float, float], tuple[float, float, float], float]  # two ends and a radius; mirrored in X
BODIES: dict[str, tuple[Limb, ...]] = {
    "sitting": (
        ((0, 0.2, 0.2), (0, 1, -3.6), 1.1),
        ((0, 0.6, -1.4), (0, 2.3, -4.6), 1.3),
        ((0.6, 0.3, -1.5), (0.55, -0.2, -4.7), 0.42),
        ((0.55, 0.2, -4.4), (0.55, -0.8, -4.4), 0.34),
        ((1.1, 0.6, -3.6), (1, 2.8, -4), 0.8),
        ((0, 2.2, -4.3), (0, 5.2, -4.2), 0.3),
    ),
    "lying": (
        ((0, 0.1, 0.2), (0, 1.2, -2.4), 1.05),
        ((0, 0, -1.5), (0, 5.6, -1.6), 1.25),
        ((0.8, 1.4, -2.1), (0.6, -2, -2.4), 0.42),
        ((1, 3, -1.9), (1, 5.4, -1.9), 0.85),
        ((0, 5, -2), (0, 8, -2.4), 0.3),
    ),
    "standing": (
        ((0, 0, 0.3), (0, 1.4, -2.4), 0.95),
        ((0, 0.2, -1.7), (0, 5.8, -1.6), 1.2),
        ((0.65, 1.3, -1), (0.6, 1.1, -4.8), 0.45),
        ((0.7, 4.6, -0.9), (0.65, 5.3, -4.8), 0.52),
        ((0.6, 1.4, -4.55), (0.6, 0.5, -4.55), 0.3),
        ((0, 5.2, -1.4), (0, 7.2, 0.8), 0.28),
    ),
    "toy": (
        ((0, 0.1, -0.4), (0, 0.1, -3), 1.05),
        ((0.6, 0, -1), (1.8, -0.7, -2.1), 0.42),
        ((0.4, 0.2, -2.5), (1.3, -1.8, -2.5), 0.5),
    ),
}
EARS: dict[str, Limb] = {
    "pointed": ((0.35, 0, 0), (0.85, -0.05, 1.55), 0.42),
    "floppy": ((0.75, 0, 0.75), (1.3, -0.1, -0.9), 0.45),
    "round": ((0.6, 0, 0.45), (1.1, 0, 1.15), 0.4),
    "long": ((0.3, 0.2, 0.4), (0.7, 0.6, 3), 0.42),
}
COATS = (
    (0.08, 0.07, 0.07),
    (0.84, 0.82, 0.77),
    (0.78, 0.55, 0.3),
    (0.8, 0.68, 0.5),
    (0.4, 0.27, 0.17),
    (0.5, 0.48, 0.45),
)
BLEND = 0.07  # the radius of the fillets between ellipsoids
BALL = lathe(arc(-90, 90, 17), 20)


@dataclass(frozen=True)
class Species:
    skull: tuple[float, float]  # the range of its radius in metres
    muzzle: tuple[float, float]  # how far it stands out
    ears: tuple[str, ...]
    eye: float  # its radius
    iris: tuple[float, float, float]
    whiskers: float  # their length in radii of the muzzle
    bodies: tuple[str, ...] = ("sitting", "sitting", "lying", "standing")


CAT = Species((0.042, 0.055), (0.12, 0.25), ("pointed",), 0.22, (0.62, 0.6, 0.25), 4)
DOG = Species((0.05, 0.095), (0.4, 1.1), ("floppy", "floppy", "pointed"), 0.15, (0.25, 0.13, 0.06), 1.2)
RABBIT = Species((0.035, 0.045), (0.25, 0.4), ("long",), 0.18, (0.12, 0.07, 0.05), 3, ("lying", "toy"))
MONKEY = Species((0.05, 0.08), (0.2, 0.4), ("round",), 0.14, (0.5, 0.28, 0.1), 0, ("sitting",))
TOY = Species((0.05, 0.11), (0.2, 0.7), tuple(EARS), 0.1, (0.03, 0.03, 0.03), 0, ("toy",))


def pet(scene: Scene) -> Figure:
    rng = scene.rng
    species = rng.pick([CAT] * 4 + [DOG] * 5 + [RABBIT, MONKEY, TOY, TOY])
    skull, muzzle = rng.uniform(*species.skull), rng.uniform(*species.muzzle)
    nod = placing((0, 0, 0), turn=rotation(rng.normal((-0.1, 0, 0), (0.15, 0.15, 0.3))))
    stretch = placing((0, 0, 0), rng.uniform(0.9, 1.2, 3))
    trunk = [stretch @ part for limb in BODIES[rng.pick(species.bodies)] for part in _ellipsoids(limb)]
    hide = _blended([nod @ part for part in _head(rng, species, muzzle)] + trunk).subdivided()
    to_world = placing((0, 0, -skull * hide.points[:, 2].min()), skull)
    head, place = to_world @ nod, apply(nod.T, hide.points)
    figure = Figure(scene, head[:3, 3], 2.4 * skull)

    looks = unit((rng.uniform(0.38, 0.48), -0.85, 0.17))
    eye = place[length(place - looks).argmin()]
    nose = np.array([0, -0.9 - muzzle, -0.24])
    from_eye = length(np.abs(place * (1, 0, 0)) + place * (0, 1, 1) - eye) / species.eye
    colours = _coat(rng, species, place, nose) * (0.25 + 0.75 * ramp(from_eye, 0.8, 1.2))[:, None]
    fur = rng.log_uniform(0.08, 0.8 if species is DOG else 0.4) * skull * ramp(from_eye, 1, 3.5)
    fur *= (0.15 + 0.85 * ramp(length(place - nose), 0.3, 1.6)) * (1 - 0.6 * ramp(place[:, 2], 0.8, 1.1))
    hide = hide.moved(apply(to_world, hide.points)).carrying(colour=colours, fur=fur[:, None])
    figure.add(hide, colours, finish(scene, 1))
    add_fur(figure, hide, apply(head, nose), rng.log_uniform(0.05, 0.25 if species is CAT else 0.6))
    _add_face(figure, species, head, eye - 0.62 * species.eye * looks, nose)
    if rng.chance(0.2):
        hat = placing((0, 0, 0.75), 0.75, rotation(rng.normal(0, 0.15, 3)))
        accessories.add_hat(figure, head @ hat, rng.pick([*accessories.HATS, "party", "party"]))
    elif rng.chance(0.08):
        accessories.add_glasses(figure, head @ placing((0, eye[1] - 0.25, eye[2]), eye[0]))
    if rng.chance(0.3):  # a collar
        ring = lathe(arc(-180, 180, 9) * (0.08, rng.uniform(0.12, 0.3)) + (1.08, 0))
        figure.add(
            ring, rng.colour(), finish(scene, 0.6), to_world @ placing((0, 0.45, -1.05), 1, rotation((0.4, 0, 0)))
        )
    if species is DOG and rng.chance(0.15):  # a ball or a stick in its mouth
        size = rng.pick([(0.4, 0.4, 0.4), (1.8, 0.13, 0.13)])
        figure.add(
            BALL.carrying(uv=BALL.points[:, :2]), 0.9, cloth(scene, 0), head @ placing(nose + (0, 0.25, -0.5), size)
        )
    return figure


def _ellipsoids(limb: Limb, flatness: tuple[float, float] = (1, 1)) -> list[np.ndarray]:
    """Matrices that place a unit ball."""
    start, end, radius = np.array(limb[0]), np.array(limb[1]), limb[2]
    radii = (radius * flatness[0], radius * flatness[1], float(length(end - start)) / 2)
    sides = [(1, 1, 1), (-1, 1, 1)] if start[0] else [(1, 1, 1)]
    return [placing((start + end) / 2 * side, radii, aiming(UP, (end - start) * side)) for side in sides]


def _head(rng: Rng, species: Species, muzzle: float) -> list[np.ndarray]:
    ears, wide = rng.pick(species.ears), 0.36 + 0.1 * muzzle
    start, end, radius = EARS[ears]
    ear = (start, tuple(end + rng.normal(0, 0.1, 3)), radius)
    gape = rng.uniform(0.1, 0.35) * (species is DOG and rng.chance(0.5))
    return [
        placing((0, 0, 0), (rng.uniform(0.88, 1), 0.92, rng.uniform(0.8, 0.9))),
        *_ellipsoids(((0, 0, -0.25), (0, -0.9 - muzzle, -0.35), wide), (1.1, 0.75)),
        *_ellipsoids(((0.15, -0.3 - muzzle / 2, -0.42), (0.15, -0.86 - muzzle, -0.42), 0.2)),
        *_ellipsoids(((0, -0.1, -0.5), (0, -0.75 - muzzle, -0.62 - gape), 0.7 * wide), (1, 0.5)),
        *_ellipsoids(ear, (0.35, 1) if ears == "floppy" else (1, 0.25)),
    ]


def _blended(ellipsoids: list[np.ndarray]) -> Surface:
    """Their smooth union: each one's outer points, moved along its normals to where the soft minimum is zero."""
    inverses = np.linalg.inv(ellipsoids)
    thinnest = [np.linalg.norm(matrix[:3, :3], axis=0).min() for matrix in ellipsoids]
    balls = joined([BALL.moved(apply(matrix, BALL.points)) for matrix in ellipsoids])

    def distance(points: np.ndarray) -> np.ndarray:
        each = [(length(apply(inverse, points)) - 1) * size for inverse, size in zip(inverses, thinnest, strict=True)]
        return -BLEND * np.logaddexp.reduce(-np.array(each) / BLEND)

    balls = balls.where(distance(balls.points) > -1.8 * BLEND)
    points = balls.points
    for _ in range(2):
        gradient = np.stack([distance(points + 0.01 * axis) for axis in np.eye(3)], axis=1) - distance(points)[:, None]
        points = points - 0.8 * unit(gradient) * distance(points)[:, None]
    return balls.moved(points)


def _coat(rng: Rng, species: Species, place: np.ndarray, nose: np.ndarray) -> np.ndarray:
    base = np.array(rng.colour(darkest=0.5) if species is TOY and rng.chance(0.5) else rng.pick(COATS))
    mirrored = np.abs(place * (1, 0, 0)) + place * (0, 1, 1)
    colours = base * (1 + 0.06 * waves(rng, place, 0.6))[:, None]
    if species is CAT and rng.chance(0.65):  # tabby
        colours = mix(colours, 0.45 * base, ramp(waves(rng, mirrored, (0.25, 0.3, 0.35)), 0.1, 0.9))
    if rng.chance(0.4):
        colours = mix(colours, rng.pick(COATS), ramp(waves(rng, rng.pick([place, mirrored]), 1.8), 0.2, 0.4))
    bib = np.minimum(1.3 * spot(place, nose - (0, 0, 0.25), 0.55) + 1.5 * spot(place, (0, -0.4, -1.9), 0.9), 1)
    colours = mix(colours, COATS[1] if rng.chance(0.7) else rng.pick(COATS), rng.random() * bib)
    if species is MONKEY:
        colours = mix(colours, (0.8, 0.55, 0.5), ramp(spot(place, (0, -1, -0.1), 0.7), 0.3, 0.5))
    inner_ears = spot(place, (0.7, -0.2, 1.1), (0.2, 0.25, 0.35))
    mouth = spot(place, nose + (0, 0.15, -0.36), (0.35, 0.5, 0.05))
    return mix(mix(colours, (0.75, 0.5, 0.48), 0.8 * inner_ears), (0.12, 0.06, 0.06), mouth)


def _add_face(figure: Figure, species: Species, head: np.ndarray, eye: np.ndarray, nose: np.ndarray) -> None:
    rng = figure.scene.rng
    iris = np.array(species.iris) * rng.uniform(0.75, 1.25, 3)
    for side in (-1, 1):
        gaze = aiming(UP, (0.12 * side, -1, 0.05))
        add_eye(figure, head @ placing(eye * (side, 1, 1), species.eye, gaze), iris, 62, (0.05, 0.04, 0.04))
    size = 0.22 if species in (DOG, TOY) else 0.11
    colour = (0.06, 0.05, 0.05) if species is DOG or rng.chance(0.3) else (0.72, 0.42, 0.38)
    tapered = BALL.moved(BALL.points * (1 + 0.35 * BALL.points[:, 2:] * (1, 0, 0)))
    figure.add(tapered, colour, finish(figure.scene, 0.4), head @ placing(nose, (size, 0.7 * size, 0.75 * size)))
    if species is DOG and rng.chance(0.4):
        tongue = placing(nose + (0, 0.2, -0.55), (0.2, 0.4, 0.05), rotation((0.8, 0, 0)))
        figure.add(BALL, (0.8, 0.42, 0.47), finish(figure.scene, 0.3), head @ tongue)
    if species.whiskers:
        add_whiskers(figure, head @ placing(nose + (0, 0.25, -0.17), 0.38), species.whiskers)
