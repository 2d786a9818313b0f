"""What is nearly a room's floor, wall or ceiling is drawn onto it."""

import numpy as np
from unflat_models.imaging import erode, fit_size, pixel_centres, resize_linear, resize_nearest, size_of
from unflat_models.room import Room

from unflat.geometry.camera import Camera
from unflat.geometry.rooms.survey import SURVEY_SIZE, bareness
from unflat.geometry.surface.solve import Targets

TRUST = 3  # little enough for a skirting board or a door frame to keep some of its relief


def wall_targets(room: Room, camera: Camera, inverse_depth: np.ndarray) -> Targets:
    """The room has the depth's unit. The targets fade into the depth's own, away from the planes."""
    size = size_of(inverse_depth)
    small = resize_nearest(inverse_depth, fit_size(size, round(2 * SURVEY_SIZE * camera.size_factor)))
    share, planes, _ = bareness(room, camera.rays(pixel_centres(size_of(small), size)), small, camera.normals(small))
    share = erode(share, 1)
    gain = resize_linear(1 + share * (planes / small - 1), size)
    return inverse_depth * gain, resize_linear(TRUST * share, size)
