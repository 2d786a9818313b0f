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
from unflat.geometry.rooms.survey import Survey, dot

USUAL_CAMERA_HEIGHT, USUAL_HEADROOM = 1.4, 1.2  # metres, where no floor or no ceiling is seen
OUTLIERS = 1  # per cent of the points
MOST_SKY = 0.01  # of a picture indoors
FARTHEST_GROUND = 30  # times the camera's height
MOST_SHEAR = 0.5  # of the inverse depth: far land is not sent past the horizon


def with_room(estimate: Estimate, camera: Camera, rgb: np.ndarray | None) -> Estimate:
    """For an estimate that has been through its lens. `rgb` is the picture, if its lines are to be gone by."""
    survey = Survey.of(estimate, camera)
    lines = None if rgb is None else directions.lines_of(rgb, camera)
    axes = directions.find_axes(survey, estimate.up, lines)
    if not estimate.measured:
        estimate = _sheared(estimate, camera, directions.find_shear(survey.along(axes)) @ axes)
        survey = Survey.of(estimate, camera)
    is_ring = bool(estimate.panorama and estimate.panorama.is_ring)
    return replace(estimate, room=_room(survey.along(axes), axes, is_ring))


def _sheared(estimate: Estimate, camera: Camera, shear: np.ndarray) -> Estimate:
    size = size_of(estimate.sky)
    change = dot(camera.rays(pixel_centres(size)), shear.astype(np.float32))
    limit = MOST_SHEAR * estimate.inverse_depth
    return replace(estimate, inverse_depth=estimate.inverse_depth + change.clip(-limit, limit))


def _room(survey: Survey, axes: np.ndarray, is_ring: bool) -> Room:
    points, walls = survey.points, find_walls(survey, is_ring)
    below, above = find_level(survey, -1), find_level(survey, 1)
    lowest, highest = np.percentile(points[:, 2], (OUTLIERS, 100 - OUTLIERS))
    floor = -below if below else min(lowest, -USUAL_CAMERA_HEIGHT)
    is_indoors = 1 - survey.is_land.mean() < MOST_SKY and bool(walls)
    ceiling = (above or max(1.1 * highest, USUAL_HEADROOM)) if is_indoors else None
    unwalled = points[_is_unwalled(points, walls), :2].clip(FARTHEST_GROUND * floor, -FARTHEST_GROUND * floor)
    seen = np.percentile(unwalled, (OUTLIERS, 100 - OUTLIERS), axis=0) if len(unwalled) else unwalled
    return Room(axes, *faces_of(walls, seen, floor, ceiling, is_ring), is_floor_seen=below is not None)


def _is_unwalled(points: np.ndarray, walls: list[Wall]) -> np.ndarray:
    bearings = np.arctan2(points[:, 0], points[:, 1])
    return ~np.any(
        [(wall.bearings[0] <= bearings) & (bearings <= wall.bearings[1]) for wall in walls] or False, axis=0
    ) & np.ones(len(points), bool)
