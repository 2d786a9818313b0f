"""Finds an estimate's room, and makes its depth square."""

from dataclasses import replace

import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.imaging import pixel_centres, size_of
from unflat_models.room import Room

from unflat.geometry.camera import Camera
from unflat.geometry.rooms import axes as directions
from unflat.geometry.rooms.faces import faces_of
from unflat.geometry.rooms.plan import Wall, find_level, find_walls
from unflat.geometry.rooms.survey import Survey, bareness, dot

USUAL_CAMERA_HEIGHT, USUAL_HEADROOM = 1.4, 1.2  # metres, where no floor or no ceiling is seen
OUTLIERS = 1  # per cent of the points
MOST_SKY = 0.05  # of a picture indoors
FARTHEST_GROUND = 20  # times the camera's height
MOST_SHEAR = 0.5  # of the inverse depth: far land is not sent past the horizon
LEAST_SQUARE, LEAST_BARE = 0.26, 0.1  # shares of the land: that is square to the axes, and that shows the room itself


def with_room(estimate: Estimate, camera: Camera) -> Estimate:
    """For an estimate that has been through its lens. One of no room or street is returned as it is."""
    survey = Survey.of(estimate, camera)
    if not (estimate.axes is not None or estimate.measured or estimate.panorama) or not survey.is_land.any():
        return estimate
    axes, squared = directions.axes_of(estimate, survey), estimate
    if not estimate.measured:
        squared = _sheared(estimate, camera, directions.find_shear(survey.along(axes)) @ axes)
        survey = Survey.of(squared, camera)
    if directions.square_share(survey.along(axes)) < LEAST_SQUARE:
        return estimate
    room = _room(survey.along(axes), axes, bool(estimate.panorama and estimate.panorama.is_ring))
    is_shown = bareness(room, survey.rays, survey.inverse_depth, survey.normals)[0].mean() > LEAST_BARE
    return replace(squared, room=room) if is_shown else estimate


def _sheared(estimate: Estimate, camera: Camera, shear: np.ndarray) -> Estimate:
    change = dot(camera.rays(pixel_centres(size_of(estimate.sky))), shear.astype(np.float32))
    limit = MOST_SHEAR * estimate.inverse_depth
    return replace(estimate, inverse_depth=estimate.inverse_depth + change.clip(-limit, limit))


def _room(survey: Survey, axes: np.ndarray, is_ring: bool) -> Room:
    points, walls = survey.points, find_walls(survey, is_ring)
    below, above = find_level(survey, -1), find_level(survey, 1)
    lowest, highest = np.percentile(points[:, 2], (OUTLIERS, 100 - OUTLIERS))
    floor = -below if below else min(lowest, -USUAL_CAMERA_HEIGHT)
    is_indoors = bool(walls) and (above is not None or 1 - survey.is_land.mean() < MOST_SKY)
    ceiling = (above or max(1.1 * highest, USUAL_HEADROOM)) if is_indoors else None
    unwalled = points[_is_unwalled(points, walls), :2].clip(FARTHEST_GROUND * floor, -FARTHEST_GROUND * floor)
    seen = np.percentile(unwalled, (OUTLIERS, 100 - OUTLIERS), axis=0) if len(unwalled) else unwalled
    return Room(axes, *faces_of(walls, seen, floor, ceiling, is_ring), is_floor_seen=below is not None)


def _is_unwalled(points: np.ndarray, walls: list[Wall]) -> np.ndarray:
    bearings = np.arctan2(points[:, :1], points[:, 1:2])
    first, last = np.reshape([wall.bearings for wall in walls], (-1, 2)).T
    return ((bearings < first) | (last < bearings)).all(axis=1)
