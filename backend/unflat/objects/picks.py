"""A pick: a part of the photo, and what is to become of it."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from unflat_models.base import UnflatError

from unflat.geometry.options import THICKNESS_RANGE, require_within
from unflat.photo import Photo

DISTANCE_RANGE = (0.05, 20.0)
MOST_CLICKS = 200


class Use(StrEnum):
    OBJECT = "object"
    SKY = "sky"
    LAND = "land"  # it was taken for sky
    REMOVE = "remove"


@dataclass(frozen=True)
class PickSettings:
    """Places are in the whole file, from 0 to 1 across and down."""

    number: int  # from 1; it names an object's layers
    use: Use = Use.OBJECT
    is_flat: bool = False
    distance: float = 1.0  # times the estimated one
    clicks: tuple[tuple[float, float, bool], ...] = ()  # u, v, and whether it adds to the mask
    is_solid: bool = False
    thickness: float = 1.0  # of a solid, times the estimated one

    def __post_init__(self) -> None:
        if self.number < 1:
            raise UnflatError("Objects are numbered from 1.")
        low, high = DISTANCE_RANGE
        if not low <= self.distance <= high:
            raise UnflatError(f"An object can be moved to between {low:g} and {high:g} times its distance.")
        require_within("The thickness", self.thickness, THICKNESS_RANGE)
        if len(self.clicks) > MOST_CLICKS:
            raise UnflatError(f"An object can be picked with at most {MOST_CLICKS} clicks.")
        if not all(0 <= u <= 1 and 0 <= v <= 1 for u, v, _ in self.clicks):
            raise UnflatError("Each click must lie in the picture, at coordinates from 0 to 1.")
        if self.clicks and not self.clicks[0][2]:
            raise UnflatError("The first click must be on the object.")

    @property
    def is_mend(self) -> bool:
        """Whether it changes the estimate, and so every kind of scene."""
        return self.use != Use.OBJECT or self.is_flat or self.distance != 1


@dataclass(frozen=True)
class Pick:
    """It is known by the first of these that it has, or else by its clicks."""

    settings: PickSettings
    coverage: np.ndarray | None = field(default=None, repr=False)  # uint8, of the inside of any border, as traced
    picture: Photo | None = None  # a mask of the artist's own
    triangles: np.ndarray | None = field(default=None, repr=False)  # (n, 3, 2) places, of a mesh that 0.1.0 split off
