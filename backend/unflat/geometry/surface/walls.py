"""What is nearly a room's floor, wall or ceiling is drawn onto it.

The change is smooth, so that a skirting board or a picture frame goes along and keeps its relief.
"""

import cv2
import numpy as np
from unflat_models.imaging import fit_size, pixel_centres, resize_linear, resize_nearest, size_of
from unflat_models.room import Room

from unflat.geometry.camera import Camera
from unflat.geometry.rooms.survey import SURVEY_SIZE, bareness
from unflat.geometry.surface.solve import Targets

TRUST = 1
SMOOTHNESS = 3  # pixels of the survey
LEAST_SUPPORT = 0.05  # of a neighbourhood: with less of the room in it, the change fades out


def wall_targets(room: Room, camera: Camera, inverse_depth: np.ndarray) -> Targets:
    """The room has the depth's unit. Away from its planes, the targets are the depth itself."""
    size = size_of(inverse_depth)
    small = resize_nearest(inverse_depth, fit_size(size, round(SURVEY_SIZE * camera.size_factor)))
    share, planes = bareness(room, camera.rays(pixel_centres(size_of(small), size)), small, camera.normals(small))
    change, support = (cv2.GaussianBlur(each, (0, 0), SMOOTHNESS) for each in (share * (planes / small - 1), share))
    gain = 1 + change / np.hypot(support, LEAST_SUPPORT)
    return inverse_depth * resize_linear(gain, size), resize_linear(TRUST * support, size)
