"""A seeded source of the random choices that scenes and augmentations make."""

import colorsys
import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Colour = tuple[float, float, float]  # sRGB, 0..1
T = TypeVar("T")


def linear(srgb: np.ndarray | Colour) -> np.ndarray:
    return np.asarray(srgb, np.float32) ** 2.2


class Rng(np.random.Generator):
    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, options: Sequence[T]) -> T:
        return options[self.integers(len(options))]

    def randint(self, lowest: int, highest: int) -> int:
        return int(self.integers(lowest, highest + 1))

    def log_uniform(self, low: float, high: float) -> float:
        """Uniform in the logarithm, as sizes are."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def angle(self) -> float:
        return self.uniform(0, 2 * math.pi)

    def colour(self, hue: tuple[float, float] = (0, 1), saturation: float = 0.9, darkest: float = 0.12) -> Colour:
        return colorsys.hsv_to_rgb(self.uniform(*hue) % 1, saturation * self.random(), self.uniform(darkest, 0.95))

    def pale(self) -> Colour:
        """Mostly the off-whites of walls."""
        if self.chance(0.75):
            return self.colour((0.05, 0.17), 0.2, 0.75)
        return self.colour(saturation=0.55, darkest=0.4)

    def timber(self) -> Colour:
        return colorsys.hsv_to_rgb(self.uniform(0.05, 0.11), self.uniform(0.25, 0.7), self.uniform(0.3, 0.9))

    def grey(self, darkest: float = 0.1, lightest: float = 0.9) -> Colour:
        level = self.uniform(darkest, lightest)
        return (level, level, level)

    def leaf(self) -> Colour:
        hue = self.uniform(0.17, 0.36) if self.chance(0.85) else self.uniform(0.02, 0.15)
        return colorsys.hsv_to_rgb(hue, self.uniform(0.4, 0.85), self.uniform(0.25, 0.65))
