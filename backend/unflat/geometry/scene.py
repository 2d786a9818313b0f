"""The finished scene, as plain arrays. World axes are Blender's: Z up, metres, the camera looking towards +Y."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from unflat.geometry.camera import Camera
from unflat.photo.window import WHOLE, Window
from unflat.textures import Texture

COVERED_MOVE = 0.1  # of the subject's distance: a camera this far from the photo's sees no hole behind a cut
EDGE_MARGIN = 0.08  # of the photo's longer side: Fill and Sky go on this far past each of its edges


class Role(StrEnum):
    SURFACE = "surface"
    SUBJECT = "subject"  # a picked object
    WISPS = "wisps"  # the see-through rims of either
    BACK = "back"  # what closes a solid object
    FILL = "fill"
    SKY = "sky"
    SHELL = "shell"  # the empty room

    @classmethod
    def of_owner(cls, number: int | None) -> "Role":
        return cls.SURFACE if number is None else cls.SUBJECT


def layer_name(role: Role, number: int | None) -> str:
    if number is None:
        return role.capitalize()
    owner = "Subject" if number == 1 else f"Subject {number}"
    return owner if role is Role.SUBJECT else f"{owner} {role.capitalize()}"


@dataclass(frozen=True)
class Layer:
    role: Role
    vertices: np.ndarray  # float32 (n, 3), world
    faces: np.ndarray  # int32 (m, 3), anticlockwise as the camera sees them
    uv: np.ndarray  # float32 (n, 2), v up, as in Blender
    texture: Texture
    picture_uv: np.ndarray | None = None  # float (n, 2), v down: the place in the photo on whose ray each vertex lies
    number: int | None = None  # of the picked object that it belongs to

    @property
    def name(self) -> str:
        return layer_name(self.role, self.number)


@dataclass(frozen=True)
class Points:
    positions: np.ndarray  # float32 (n, 3), world
    colours: np.ndarray  # uint8 (n, 3), sRGB
    normals: np.ndarray  # float32 (n, 3), unit length
    radii: np.ndarray  # float32 (n,), at which the points just cover the photo
    uv: np.ndarray  # float32 (n, 2), each one's place in the photo, v up
    depths: np.ndarray  # float32 (n,), metres along the view axis; in a panorama, along the ray
    objects: np.ndarray  # int32 (n,), the number of the picked object that each belongs to, or 0


@dataclass(frozen=True)
class Splats:
    positions: np.ndarray  # float32 (n, 3), world
    deviations: np.ndarray  # float32 (n,), the same in every direction
    colours: np.ndarray  # float32 (n, 4), sRGB and opacity, from 0 to 1


@dataclass(frozen=True)
class Scene:
    camera: Camera
    layers: tuple[Layer, ...] = ()
    points: Points | None = None
    subject_distance: float = 1.0  # metres along the view axis
    margin: float = 0.0  # EDGE_MARGIN, or 0 where nothing goes on past the photo's edges
    risks: tuple[float, ...] = ()  # of a photo's mesh: see disocclusion/risks.py
    window: Window = WHOLE  # of the camera's picture
    splats: Splats | None = None  # made of the layers
    has_camera: bool = True  # a prop's file has none

    @property
    def covered_move(self) -> float:
        return COVERED_MOVE * self.subject_distance
