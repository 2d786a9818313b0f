"""What a photo keeps if it is a panorama or from a fisheye, and which way each place of its picture looks.

Its own camera, size and lens are those of an ordinary view from its centre.
"""

import math
from typing import TYPE_CHECKING

import bpy
from mathutils import Matrix, Vector

from ..backend.results import Panorama

if TYPE_CHECKING:  # too slow for enabling the add-on
    from numpy import ndarray

Point = tuple[float, float]  # across and down the picture, each from 0 to 1


def is_panorama(photo: bpy.types.Collection) -> bool:
    return bool(photo.unflat.projection)


def is_sphere(photo: bpy.types.Collection) -> bool:
    return is_panorama(photo) and tuple(photo.unflat.panorama_degrees) == (360, 90, -90)


def is_fisheye(photo: bpy.types.Collection) -> bool:
    return photo.unflat.projection == "fisheye"


def picture_size(photo: bpy.types.Collection) -> tuple[int, int]:
    settings = photo.unflat
    return tuple(settings.panorama_size) if is_panorama(photo) else (settings.width, settings.height)


def record(photo: bpy.types.Collection, panorama: Panorama | None) -> None:
    if panorama is not None:
        settings = photo.unflat
        settings.projection, settings.panorama_size = panorama.projection, (panorama.width, panorama.height)
        settings.panorama_degrees = panorama.degrees, panorama.top, panorama.bottom
        settings.panorama_rotation = Matrix(panorama.to_world).to_quaternion()


def angles_of(photo: bpy.types.Collection, direction: Vector) -> tuple[float, float]:
    """Longitude and latitude in radians, of a direction in the photo's built space."""
    x, y, z = photo.unflat.panorama_rotation.conjugated() @ direction
    return math.atan2(x, -z), math.atan2(y, math.hypot(x, z))


def direction_at(photo: bpy.types.Collection, longitude: float, latitude: float) -> Vector:
    level = math.cos(latitude)
    return photo.unflat.panorama_rotation @ Vector(
        (level * math.sin(longitude), math.sin(latitude), -level * math.cos(longitude))
    )


def in_picture(photo: bpy.types.Collection, directions: "ndarray") -> "ndarray":
    """(n, 2), of (n, 3) directions in the built space."""
    import numpy as np

    x, y, z = (directions @ np.array(photo.unflat.panorama_rotation.to_matrix())).T
    latitudes, (across, top, bottom) = np.arctan2(y, np.hypot(x, z)), _extent(photo)
    if is_fisheye(photo):
        stretch = np.arctan2(np.hypot(x, y), -z) / np.hypot(x, y).clip(1e-20)
        return 0.5 + np.column_stack([x * stretch / across, y * stretch / (bottom - top)])
    heights = np.tan(latitudes) if _is_cylinder(photo) else latitudes
    return np.column_stack([0.5 + np.arctan2(x, -z) / across, (heights - top) / (bottom - top)])


def ray_at(photo: bpy.types.Collection, point: Point) -> Vector:
    across, top, bottom = _extent(photo)
    aside, height = (point[0] - 0.5) * across, top + point[1] * (bottom - top)
    if is_fisheye(photo):
        offset = Vector((aside, height))
        own = Vector((*offset.normalized() * math.sin(offset.length), -math.cos(offset.length)))
        return photo.unflat.panorama_rotation @ own
    return direction_at(photo, aside, math.atan(height) if _is_cylinder(photo) else height)


def _is_cylinder(photo: bpy.types.Collection) -> bool:
    return photo.unflat.projection == "cylindrical"


def _extent(photo: bpy.types.Collection) -> tuple[float, float, float]:
    """Radians across, and its top and bottom edge in the measure that its rows are even in."""
    across, top, bottom = map(math.radians, photo.unflat.panorama_degrees)
    return (across, math.tan(top), math.tan(bottom)) if _is_cylinder(photo) else (across, top, bottom)
