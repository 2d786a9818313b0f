"""Places in the frame of the scene's camera, across and down it from 0 to 1."""

import bpy
import numpy as np
from bpy_extras import view3d_utils
from mathutils import Vector


def rays(scene: bpy.types.Scene, places: np.ndarray) -> tuple[Vector, np.ndarray]:
    """Their origin in the world, and (n, 3) directions."""
    top_right, _, bottom_left, top_left = _corners(scene)
    origin = scene.camera.matrix_world.translation
    return origin, places @ np.array([top_right - top_left, bottom_left - top_left]) + np.array(top_left - origin)


def frame_in(region: bpy.types.Region, scene: bpy.types.Scene) -> tuple[Vector, Vector]:
    """In the pixels of a viewport that looks through the camera: its top left corner, and the way across and down."""
    corners = [view3d_utils.location_3d_to_region_2d(region, region.data, corner) for corner in _corners(scene)]
    _, bottom_right, _, top_left = corners
    return top_left, bottom_right - top_left


def _corners(scene: bpy.types.Scene) -> list[Vector]:
    """Clockwise from the top right."""
    camera = scene.camera
    return [camera.matrix_world.normalized() @ corner for corner in camera.data.view_frame(scene=scene)]
