"""The kinds of neighbourhood that a road runs through, and the lie of the land beside it."""

import math
from dataclasses import dataclass

import numpy as np

from unflat_models.training.rng import Rng

BANK_PROFILE = (0.3, 1, 2, 3, 4.5, 6, 8, 11, 15, 20, 27, 36, 50)  # metres from the kerb


@dataclass(frozen=True)
class District:
    half_width: tuple[float, float]  # of the road
    pavement: tuple[float, float]
    gardens: tuple[float, float]  # between the pavement and the buildings
    built: float  # the share of plots with a building
    floors: tuple[int, int]
    trees: float  # to a metre of each side
    parked: float
    shops: float


OLD_TOWN = District((2.2, 4), (0.6, 2), (0, 0), 1, (2, 4), 0.01, 0.45, 0.3)
DOWNTOWN = District((3.5, 8), (2.5, 6), (0, 1), 0.95, (3, 10), 0.04, 0.5, 0.8)
SUBURB = District((2.8, 5), (1, 2.2), (2, 8), 0.8, (1, 3), 0.16, 0.6, 0)
AVENUE = District((5, 11), (1.5, 4), (6, 22), 0.4, (1, 6), 0.25, 0.15, 0.2)
COUNTRY = District((2.5, 7), (0, 0), (10, 30), 0.06, (1, 2), 0.45, 0.02, 0)
PARK = District((1, 2.5), (0, 0), (10, 30), 0.03, (1, 2), 0.7, 0, 0)
DISTRICTS = (OLD_TOWN, DOWNTOWN, DOWNTOWN, SUBURB, SUBURB, SUBURB, AVENUE, AVENUE, COUNTRY, COUNTRY, PARK)


class Bank:
    """Ground that rises and rolls away from one side of a road."""

    def __init__(self, rng: Rng, is_level: bool) -> None:
        self.top = 0 if is_level else rng.log_uniform(0.2, 7)
        self.foot, self.width = rng.uniform(1, 4), max(self.top, 1) * rng.log_uniform(1.5, 8)
        self.wavelength, self.phase = rng.uniform(30, 140), rng.angle()

    def height(self, along: float, away: float) -> float:
        rise = float(np.clip((away - self.foot) / self.width, 0, 1))
        roll = 1 + 0.6 * math.sin(math.tau * along / self.wavelength + self.phase + away / 15)
        return self.top * rise**2 * (3 - 2 * rise) * roll
