"""What a photo's camera takes in."""

import math

NEAR_CLIP = 0.05  # of the distance to the nearest thing
FAR_CLIP = 4.0  # times the distance to the farthest


def frame_of(width: int, height: int, fov_x_degrees: float) -> tuple[float, float]:
    """The picture's width and height at distance 1."""
    across = 2 * math.tan(math.radians(fov_x_degrees) / 2)
    return across, across * height / width
