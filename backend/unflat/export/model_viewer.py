"""`<model-viewer>` ignores a GLB's camera, but its attributes can put its own in the same place."""

import math

import numpy as np

from unflat.export.axes import TO_Y_UP
from unflat.geometry.scene import Scene

ORBIT_DEGREES = 4


def attributes(scene: Scene) -> str:
    """Its camera cannot roll, so the model is turned until the photo's camera looks along -z."""
    camera, distance = scene.camera.view, scene.subject_distance
    turn = (TO_Y_UP @ camera.to_world[:3, :3]).T
    roll, yaw = math.atan2(turn[1, 0], turn[1, 1]), math.atan2(turn[0, 2], turn[2, 2])
    pitch = math.atan2(-turn[1, 2], math.hypot(turn[1, 0], turn[1, 1]))
    x, y, z = -camera.from_world(np.zeros(3)) - (0, 0, distance)
    fov = f"{math.degrees(camera.fov_y_radians):.3f}deg"
    # It widens any field of view but the least, until the model's bounds fit.
    return (
        f'orientation="{roll:.5f}rad {pitch:.5f}rad {yaw:.5f}rad" camera-target="{x:.5f}m {y:.5f}m {z:.5f}m" '
        f'camera-orbit="0deg 90deg {distance:.5f}m" '
        f'min-camera-orbit="-{ORBIT_DEGREES}deg {90 - ORBIT_DEGREES}deg {distance:.5f}m" '
        f'max-camera-orbit="{ORBIT_DEGREES}deg {90 + ORBIT_DEGREES}deg {distance:.5f}m" '
        f'min-field-of-view="{fov}" max-field-of-view="1deg" tone-mapping="none" camera-controls disable-pan'
    )
