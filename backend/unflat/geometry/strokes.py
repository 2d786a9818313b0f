"""A stroke of the Mend brush, in picture coordinates. Light to import."""

from dataclasses import dataclass
from enum import StrEnum

RADIUS_RANGE = (0.0005, 0.25)
MOST_STROKES, MOST_DABS = 500, 2000

Dabs = tuple[tuple[float, float], ...]


class Remedy(StrEnum):
    ATTACH = "attach"  # it belongs to the thing in front
    REPAINT = "repaint"


@dataclass(frozen=True)
class Stroke:
    remedy: Remedy
    radius: float  # as a share of the picture's width
    shown: Dabs = ()  # where it met what the photo shows
    hidden: Dabs = ()  # where it met what was invented behind that
