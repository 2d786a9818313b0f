"""Which way a shot looks. In a panorama that is where the artist was looking; in a photo, where its camera does."""

import math

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..photo import optics, panoramas, photos, placement, roles
from ..planning.moves import look_at

STEEPEST = math.radians(75)  # an upright camera cannot look straight up or down
OWN_TURN = math.radians(25)  # a move turns its own camera by less than this
AHEAD = Vector((0, 0, -1))


def view_matrix(photo: bpy.types.Collection) -> Matrix:
    """In the photo's built space: the camera at rest, for which a shot is planned."""
    built = photo.unflat.parts[roles.CAMERA].built_matrix
    if not panoramas.is_panorama(photo):
        return built
    longitude, latitude = _kept_inside(photo, *panoramas.angles_of(photo, _heading(photo)))
    direction = np.array(panoramas.direction_at(photo, longitude, latitude))
    up = np.array(panoramas.direction_at(photo, 0, math.pi / 2) if abs(direction[2]) > 0.99 else (0.0, 0.0, 1.0))
    return Matrix.Translation(built.translation) @ Matrix(look_at(direction, up).tolist()).to_4x4()


def looked_at(photo: bpy.types.Collection, area: bpy.types.Area | None) -> Vector:
    """The direction, in the photo's built space, of this 3D Viewport or of the camera that it looks through."""
    space, camera = area and area.spaces.active, bpy.context.scene.camera
    to_built = placement.built_to_world(photo).to_quaternion().conjugated()
    if space and space.region_3d.view_perspective != "CAMERA":
        return to_built @ space.region_3d.view_rotation @ AHEAD
    camera = space.camera if space and space.use_local_camera else camera
    if camera is None or any(other != photo and photos.owns(other, camera) for other in photos.every_photo()):
        return _heading(photo)
    bpy.context.view_layer.update()
    direction = to_built @ camera.matrix_world.to_quaternion() @ AHEAD
    # Trying one move after another must not creep round.
    is_the_move = camera == photo.unflat_shot.camera and direction.angle(_heading(photo)) < OWN_TURN
    return _heading(photo) if is_the_move else direction


def in_view(photo: bpy.types.Collection, point: panoramas.Point) -> panoramas.Point:
    """Where a point of the picture lies in the shot's view at rest, or the nearest place in that view."""
    if not panoramas.is_panorama(photo):
        return point
    x, y, z = view_matrix(photo).to_3x3().transposed() @ panoramas.ray_at(photo, point)
    (width, height), ahead = optics.extent_of(photo), max(-z, 1e-6)
    return min(max(0.5 + x / ahead / width, 0), 1), min(max(0.5 - y / ahead / height, 0), 1)


def room_to_turn(photo: bpy.types.Collection) -> tuple[float, float]:
    """Radians to the left and to the right before the panorama's end would come into view."""
    longitude, _ = panoramas.angles_of(photo, view_matrix(photo).to_3x3() @ AHEAD)
    return _widest_longitude(photo) + longitude, _widest_longitude(photo) - longitude


def _heading(photo: bpy.types.Collection) -> Vector:
    chosen = Vector(photo.unflat_shot.heading)
    return chosen if chosen.length else photo.unflat.parts[roles.CAMERA].built_matrix.to_3x3() @ AHEAD


def _widest_longitude(photo: bpy.types.Collection) -> float:
    degrees = photo.unflat.panorama_degrees[0]
    return math.inf if degrees == 360 else math.radians(max(degrees - photo.unflat.fov_x_degrees, 0)) / 2


def _kept_inside(photo: bpy.types.Collection, longitude: float, latitude: float) -> tuple[float, float]:
    _, top, bottom = photo.unflat.panorama_degrees
    half_height, widest = math.atan(optics.extent_of(photo)[1] / 2), _widest_longitude(photo)
    has_poles = not panoramas.is_fisheye(photo)
    highest = STEEPEST if top == 90 and has_poles else math.radians(min(top, 90)) - half_height
    lowest = -STEEPEST if bottom == -90 and has_poles else math.radians(max(bottom, -90)) + half_height
    return min(max(longitude, -widest), widest), min(max(latitude, lowest), highest)
