"""Hats and glasses, for people and for pets."""

import numpy as np

from unflat_models.training.scenes.figures.clothes import cloth
from unflat_models.training.scenes.figures.figure import Figure, finish
from unflat_models.training.scenes.figures.surfaces import Surface, apply, arc, joined, lathe, ramp, waves

HATS = ("brimmed", "brimmed", "cap", "cap", "woolly", "party")


def add_hat(figure: Figure, matrix: np.ndarray, kind: str) -> None:
    """`matrix` places the hat's band, which is a unit circle about Z."""
    hat = _hat(figure, kind)
    uv = np.column_stack([hat.points[:, 0], hat.points[:, 2] + 0.3 * hat.points[:, 1]]) / 2
    figure.add(hat.carrying(uv=uv), 0.95, cloth(figure.scene, 0 if kind == "party" else 0.4), matrix)


def _hat(figure: Figure, kind: str) -> Surface:
    rng, dome = figure.scene.rng, arc(0, 90, 9)
    if kind == "party":
        return lathe([(0.65, 0.5), (0.63, 0.55), (0.02, rng.uniform(2, 2.8))])
    if kind == "woolly":
        high = rng.uniform(1.1, 1.6)
        hat = lathe([(1, -0.2), (1.1, -0.18), (1.1, 0.2), *(dome[2:] * (1.05, high))], 48)
        hat = hat.moved(hat.points * (1 + 0.02 * waves(rng, hat.points, 0.5))[:, None])
        return joined([hat, lathe(arc(-90, 90, 8) * 0.3 + (0, high + 0.2))]) if rng.chance(0.4) else hat
    if kind == "cap":
        peak = lathe([(1.8, -0.1), (1.4, -0.03), (1, 0)])
        forward = ramp(-peak.points[:, 1] / np.hypot(*peak.points[:, :2].T), 0.3, 0.9)[:, None] ** 0.6
        band = np.tile(peak.points[-29:], (3, 1))
        return joined([peak.moved(band + forward * (peak.points - band)), lathe(dome * (1, 1.05))])
    brim, high, roll = rng.uniform(1.3, 2.3), rng.uniform(1.05, 1.5), rng.uniform(-0.25, 0.2)
    crown = np.abs(dome) ** rng.uniform(0.35, 1) * (1, high)
    hat = lathe([(brim, roll), ((brim + 1) / 2, 0.3 * roll), (1.03, 0), *crown], 36)
    return hat.moved(hat.points + rng.uniform(0, 0.1) * hat.points[:, :1] ** 2 * (0, 0, 1))


def add_glasses(figure: Figure, matrix: np.ndarray) -> None:
    """`matrix` places a pair whose lenses are at x = ±1 and whose arms run back along Y."""
    rng = figure.scene.rng
    circle = arc(0, 360, 21)
    outline = np.sign(circle) * np.abs(circle) ** rng.uniform(0.5, 1) * (0.78, rng.uniform(0.45, 0.75))
    rim = np.column_stack([1 + outline[:, 0], 0.12 * (1 + outline[:, 0]) ** 2 / 2, outline[:, 1]])
    arm = np.linspace((1.78, 0.2, 0.2), (2.45, 3.3, 0.1), 21) + np.sin(np.linspace(0, np.pi, 21))[:, None] * (0.3, 0, 0)
    half = np.stack([rim, arm, np.linspace((0, -0.05, 0.25), (0.25, 0, 0.2), 21)])
    wires = apply(matrix, np.concatenate([half, half * (-1, 1, 1)]))
    colour = rng.grey(0.03, 0.3) if rng.chance(0.7) else rng.colour()
    figure.add_strands(wires, np.linalg.norm(matrix[:3, 0]) * rng.uniform(0.05, 0.16), colour, taper=1)
    if rng.chance(0.35):
        fan = np.column_stack([np.zeros(18, int), np.arange(1, 19), np.arange(2, 20)])
        lenses = joined([Surface(rim[:20], fan), Surface(rim[:20] * (-1, 1, 1), fan)])
        figure.add(lenses, rng.grey(0.02, 0.12), finish(figure.scene, 0.1), matrix)
