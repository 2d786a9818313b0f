"""The finished scene, as plain arrays. World axes are Blender's: Z up, metres, the camera looking towards +Y."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from unflat.geometry.camera import Camera
from unflat.textures import Texture

# Wisps are the see-through rim of hair, fur and twigs. They belong with the Surface or the Subject.
LayerName = Literal["Surface", "Wisps", "Subject", "Subject Wisps", "Fill", "Sky"]

COVERED_MOVE = 0.1  # of the subject's distance: a camera this far from the photo's sees no hole behind a cut
FRAME_MARGIN = 0.08  # of the photo's longer side: Fill and Sky go on this far past each edge of the frame


@dataclass(frozen=True)
class Layer:
    name: LayerName
    vertices: np.ndarray  # float32 (n, 3), world
    faces: np.ndarray  # int32 (m, 3), anticlockwise as the camera sees them
    uv: np.ndarray  # float32 (n, 2), v up, as in Blender
    texture: Texture


@dataclass(frozen=True)
class Points:
    positions: np.ndarray  # float32 (n, 3), world
    colours: np.ndarray  # uint8 (n, 3), sRGB
    normals: np.ndarray  # float32 (n, 3), unit length
    radii: np.ndarray  # float32 (n,), at which the points just cover the photo


@dataclass(frozen=True)
class Scene:
    camera: Camera
    layers: tuple[Layer, ...] = ()
    points: Points | None = None
    subject_distance: float = 1.0  # metres along the view axis
    margin: float = 0.0  # FRAME_MARGIN, or 0 where nothing goes on past the frame
