"""A shot as its camera really plays it, with the artist's keys, constraints and rig."""

import bpy
import numpy as np

from ..blender import keyframes
from ..photo import turns
from ..planning.moves import Move, Pose, Traced
from . import raycast, shapes

SAMPLES = 33
KEYS = 9  # for what follows such a path


def trace(photo: bpy.types.Collection, camera: bpy.types.Object, pivot: np.ndarray) -> Traced:
    scene, data = bpy.context.scene, camera.data
    frame_before, samples = scene.frame_current, []
    for frame in np.linspace(*keyframes.span(camera), SAMPLES):
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        turns.give(scene, photo)  # a slideshow's marker may have passed it on
        bpy.context.view_layer.update()
        in_world = camera.matrix_world.copy()
        samples.append((in_world, data.sensor_width / data.lens, (data.shift_x, data.shift_y)))
    to_photo = raycast.camera_to_world(photo).inverted_safe()
    scene.frame_set(frame_before)

    widest = max(width for _, width, _ in samples)
    centre = widest * np.mean([shift for *_, shift in samples], axis=0)
    poses = []
    for in_world, width, shift in samples:
        matrix = np.array((to_photo @ in_world).normalized())
        poses.append(Pose(matrix[:3, 3], matrix[:3, :3], widest / width, widest * np.array(shift) - centre))
    half_tangents = widest / 2 * np.array([1, 1 / shapes.shape_of(photo)]) * shapes.region_shares(photo)
    still = Move(lambda share: (0, 0, 0), KEYS)
    return Traced(still, pivot, poses[0].rotation[:, 1], centre=centre, half_tangents=half_tangents, samples=poses)
