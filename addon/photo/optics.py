"""What a photo's camera takes in."""

import math
from dataclasses import dataclass

import bpy
from mathutils import Vector

NEAR_CLIP = 0.05  # of the distance to the nearest thing
FAR_CLIP = 4.0  # times the distance to the farthest


@dataclass(frozen=True)
class Hit:
    world: Vector
    picture: tuple[float, float]  # across and down the photo, each from 0 to 1
    role: str


def extent_of(photo: bpy.types.Collection) -> tuple[float, float]:
    """The whole picture's width and height at distance 1."""
    across = 2 * math.tan(math.radians(photo.unflat.fov_x_degrees) / 2)
    return across, across * photo.unflat.height / photo.unflat.width
