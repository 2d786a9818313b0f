"""Between linear sRGB and the working space of the open file, which from Blender 5 may be ACEScg or Rec. 2020.

Float colours in Blender are in the working space. Those of 8-bit images and attributes do not depend on it.
"""

import numpy as np
from mathutils import Color


def _matrix() -> np.ndarray:
    """(3, 3): in its rows, the primaries of sRGB."""
    return np.array([Color(primary).from_rec709_linear_to_scene_linear() for primary in np.eye(3)], np.float32)


def from_linear_srgb(light: np.ndarray) -> np.ndarray:
    """(..., 3)"""
    return light @ _matrix()


def to_linear_srgb(light: np.ndarray) -> np.ndarray:
    """(..., 3)"""
    return light @ np.linalg.inv(_matrix())
