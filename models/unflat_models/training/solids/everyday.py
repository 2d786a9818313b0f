"""Everyday shapes that need no assets: boxes, vessels, fruit, tools and toys. Z is up."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from unflat_models.training.rng import Rng
from unflat_models.training.scenes.figures.surfaces import (
    UP,
    Surface,
    aiming,
    apply,
    arc,
    joined,
    lathe,
    placing,
    rotation,
    unit,
    waves,
)


def everyday_shape(rng: Rng) -> Surface:
    makers: list[Callable[[Rng], Surface]] = [_box, _box, _can, _bottle, _pot, _cup, _fruit, _tool, _tool, _toy, _toy]
    return rng.pick(makers)(rng)


def _placed(surface: Surface, matrix: np.ndarray) -> Surface:
    return surface.moved(apply(matrix, surface.points))


def _squared_off(values: np.ndarray, power: float) -> np.ndarray:
    return np.sign(values) * np.abs(values.round(6)) ** power


def _superellipsoid(around: float, upright: float) -> Surface:
    """Of radius 1. An exponent of 1 is round, and one near 0 is square."""
    return _turned(_squared_off(arc(-90, 90, 20), upright), around)


def _turned(profile: np.ndarray, exponent: float = 1) -> Surface:
    surface = lathe(profile, 36)
    radius = np.hypot(*surface.points.T[:2])[:, None]
    ring = _squared_off(surface.points[:, :2] / np.maximum(radius, 1e-9), exponent)
    return surface.moved(np.hstack([radius * ring, surface.points[:, 2:]]))


def _box(rng: Rng) -> Surface:
    exponent = rng.pick([0.02, 0.02, 0.06, 0.2])
    sides = (1, rng.log_uniform(0.2, 1), rng.log_uniform(0.25, 2))
    return _placed(_superellipsoid(rng.pick([exponent, exponent, 0.3]), exponent), placing((0, 0, 0), sides))


def _can(rng: Rng) -> Surface:
    height, taper = rng.log_uniform(0.6, 5), rng.pick([1, 1, 1, rng.uniform(0.6, 1.3)])
    return _turned(np.array([(0, 0), (1, 0), (taper, height), (0, height)]))


def _bottle(rng: Rng) -> Surface:
    neck, shoulder = rng.uniform(0.2, 0.7), rng.uniform(0.45, 0.8)
    heights = np.linspace(0, 1, 28)
    knots = [0, shoulder / 2, shoulder, rng.uniform(shoulder + 0.05, 0.95), 1]
    radii = np.interp(heights, knots, [*rng.normal(1, 0.07, 3), neck, neck * rng.uniform(0.6, 1.1)])
    profile = np.column_stack([radii, heights * rng.uniform(2.5, 7)])
    is_flask = rng.chance(0.4)
    bottle = _turned(np.vstack([(0, 0), profile, profile[-1] * (0, 1)]), rng.uniform(0.5, 1) if is_flask else 1)
    x, y, z = bottle.points.T
    return bottle.moved(np.column_stack([x, y.clip(-1, 1) * (rng.uniform(0.45, 0.8) if is_flask else 1), z]))


def _pot(rng: Rng) -> Surface:
    """A vase, a jug or a kettle."""
    heights, tall = np.linspace(0, 1, 24), rng.log_uniform(1, 3.5)
    radii = np.polyval(np.polyfit([0, 0.35, 0.7, 1], rng.uniform((0.4, 0.9, 0.5, 0.2), (1, 1, 1, 0.8)), 3), heights)
    profile = np.column_stack([radii.clip(0.1), tall * heights])
    parts = [_turned(np.vstack([(0, 0), profile, (0, tall * rng.uniform(0.9, 1.15))]))]
    if rng.chance(0.5):
        parts.append(_handle(rng, radii[13], tall))
    if rng.chance(0.3):
        parts.append(_limb(np.array([-0.7, 0, 0.3 * tall]), np.array([-1.6, 0, tall]), rng.uniform(0.12, 0.25)))
    if rng.chance(0.3):
        parts.append(_placed(_superellipsoid(1, 1), placing((0, 0, 1.12 * tall), 0.17)))
    return joined(parts)


def _cup(rng: Rng) -> Surface:
    """Or a bowl, perhaps full or on a saucer."""
    heights, tall = np.linspace(0, 1, 12), rng.log_uniform(0.5, 3)
    radii = 1 - rng.pick([0, 0.2, 0.4, 0.6]) * (1 - heights) ** rng.uniform(1, 3)
    outside = np.column_stack([radii, tall * heights])
    inside = (outside * (0.92, 1))[rng.pick([1, 1, 9]) :][::-1]
    parts = [_turned(np.vstack([(0, 0), outside, inside, inside[-1] * (0, 1)]))]
    if tall > 1 and rng.chance(0.7):
        parts.append(_handle(rng, radii[6], tall))
    if rng.chance(0.15):
        parts.append(_turned(np.array([(0, -0.1), (1, -0.1), (1.8, 0.2), (1, 0), (0, 0)])))
    return joined(parts)


def _handle(rng: Rng, radius: float, tall: float) -> Surface:
    ring = lathe(arc(-180, 180, 9) * rng.uniform(0.12, 0.25) + (1, 0), 16, gap=1.3)
    turn = np.array([(0, 1, 0), (0, 0, 1), (1, 0, 0)])
    return _placed(ring, placing((radius, 0, 0.55 * tall), (0.3 * tall, rng.uniform(0.4, 0.7), 0.6), turn))


def _fruit(rng: Rng) -> Surface:
    """Or a ball, a stone or a loaf."""
    ball = _superellipsoid(1, rng.pick([1, 1, rng.uniform(0.7, 1.1)]))
    if rng.chance(0.3):
        return ball
    points = ball.points * (1 + rng.log_uniform(0.01, 0.12) * waves(rng, ball.points, 1.5))[:, None]
    points[:, :2] *= 1 + rng.normal(0, 0.15) * points[:, 2:]
    return ball.moved(points * np.exp(rng.normal(0, rng.pick([0.05, 0.3]), 3)))


def _limb(start: np.ndarray, end: np.ndarray, radius: float, around: float = 1, upright: float = 0.7) -> Surface:
    half = float(np.linalg.norm(end - start)) / 2 + radius / 2
    matrix = placing((start + end) / 2, (radius, radius, half), aiming(UP, end - start))
    return _placed(_superellipsoid(around, upright), matrix)


def _tool(rng: Rng) -> Surface:
    """A chain of bars in one plane, lying or standing. With small turns it is a banana."""
    joint, heading, turn, parts = np.zeros(3), 0.0, rng.pick([0.4, math.pi / 2]), []
    for _ in range(rng.randint(1, 4)):
        along = np.array([math.cos(heading), math.sin(heading), 0]) * rng.uniform(0.4, 1)
        start = joint - along * rng.uniform(0, 0.6) * (turn > 1)
        radius = rng.log_uniform(0.06, 0.3) if turn > 1 else 0.2
        parts.append(_limb(start, joint + along, radius, rng.pick([1, 1, 0.3]), rng.uniform(0.1, 0.8)))
        joint, heading = joint + along, heading + turn * rng.normal(1, 0.15)
    stance = rotation((math.pi / 2 * rng.chance(0.35), 0, 0))
    return _placed(joined(parts), placing((0, 0, 0), (1, 1, rng.uniform(0.6, 1.1)), stance))


def _toy(rng: Rng) -> Surface:
    """A plump body with a head and pairs of limbs."""
    body = np.array([1, rng.uniform(0.9, 1.8), rng.uniform(0.8, 1.5)])
    head, skull = body * unit((0, -rng.random(), rng.uniform(0.1, 1))) * rng.uniform(1, 1.4), rng.uniform(0.45, 0.95)
    parts = [
        _placed(_superellipsoid(*rng.uniform(0.7, 1, 2)), placing((0, 0, 0), body)),
        _limb(head, head + (0, -skull * rng.uniform(0.7, 1.4), -0.1), 0.9 * skull, upright=1),
    ]
    sole, leg = -body[2] - rng.uniform(0, 1), rng.uniform(0.25, 0.45)
    hips = rng.pick([(0,), (-0.5, 0.5)] * 2)
    limbs: list[tuple[ArrayLike, ArrayLike, float]]
    limbs = [((0.5, y * body[1], 0), (0.55, 1.1 * y * body[1], sole), leg) for y in hips]
    ear = head + skull * np.array([0.5, 0, 0.5])
    limbs.append((ear, ear + unit(rng.uniform((0, -0.3, 0), 1)) * rng.log_uniform(0.3, 1.5), rng.uniform(0.1, 0.25)))
    if rng.chance(0.3):
        limbs.append(((0.7, 0, 0.4), rng.normal((1.5, -0.4, 0), 0.4), 0.8 * leg))
    for start, end, radius in limbs:
        parts += [_limb(np.multiply(start, side), np.multiply(end, side), radius) for side in (1, (-1, 1, 1))]
    return joined(parts)
