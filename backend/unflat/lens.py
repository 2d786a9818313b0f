"""Focal lengths and fields of view. A 35 mm equivalent is by the diagonal, so it holds for any shape of picture."""

import math

from unflat_models.base import UnflatError

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
NARROWEST_FOV, WIDEST_FOV = 0.5, 160.0  # degrees
SHORTEST_FOCAL, LONGEST_FOCAL = 4.0, 2000.0  # millimetres; inside those angles for an ordinary shape of picture


def fov_from_focal(focal_mm: float, width: int, height: int) -> float:
    """Degrees across the width."""
    focal_pixels = focal_mm * math.hypot(width, height) / FULL_FRAME_DIAGONAL_MM
    return math.degrees(2 * math.atan(width / 2 / focal_pixels))


def focal_from_fov(fov_x_degrees: float, width: int, height: int) -> float:
    focal_pixels = width / 2 / math.tan(math.radians(fov_x_degrees) / 2)
    return focal_pixels * FULL_FRAME_DIAGONAL_MM / math.hypot(width, height)


def check_lens(fov: float | None, focal: float | None, widest: float = WIDEST_FOV) -> None:
    if fov is not None and focal is not None:
        raise UnflatError("Give the field of view or the focal length, not both.")
    if fov is not None and not NARROWEST_FOV <= fov <= widest:
        raise UnflatError(f"The field of view (fov) must be {NARROWEST_FOV:g} to {widest:g} degrees, not {fov:g}.")
    if focal is not None and not SHORTEST_FOCAL <= focal <= LONGEST_FOCAL:
        raise UnflatError(f"The focal length must be {SHORTEST_FOCAL:g} to {LONGEST_FOCAL:g} mm, not {focal:g}.")
