"""Boards, shelves, horizons and tiles, made from photographs. They teach lines far sooner than clutter does."""

import cv2
import numpy as np

from unflat_models.training.rng import Rng


def patterned(colours: np.ndarray, grain: np.ndarray, rng: Rng) -> np.ndarray:
    """One uint8 square drawn out into lines or repeated, in perspective, with the fine detail of another."""
    side = len(colours)
    places = np.linspace(-0.5, 0.5, side, dtype=np.float32)
    points = (places + 1j * places[:, None]) * np.exp(1j * _heading(rng))
    points = side * points / (1 + (points * rng.normal(0, 0.25) * np.exp(1j * rng.angle())).real)
    along, across = points.real, points.imag * rng.log_uniform(0.35, 1.3)
    if rng.chance(0.7):
        across = across + rng.chance(0.3) * rng.normal(0, 0.3) * np.square(along) / side
        along = along / rng.log_uniform(10, 200)
    else:
        along = along % rng.log_uniform(8, 48)
    if rng.chance(0.4):
        across = across % rng.log_uniform(8, 48)
    x, y = ((each + rng.uniform(0, side)).astype(np.float32) for each in (along, across))
    rgb = cv2.remap(colours, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.5, 0.9))  # a repeat's joint has stairs
    detail = cv2.subtract(grain, cv2.GaussianBlur(grain, (0, 0), rng.uniform(1, 3)), dtype=cv2.CV_32F)
    return cv2.add(rgb, detail.clip(-12, 12) * rng.log_uniform(0.1, 1), dtype=cv2.CV_8U)


def _heading(rng: Rng) -> float:
    """Photos are full of level and upright lines."""
    return rng.pick([rng.normal(0, 0.08), rng.normal(np.pi / 2, 0.08), rng.angle(), rng.angle()])
