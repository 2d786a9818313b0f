"""What a scene builder hands to the renderer: where to look from, and the air and sky to look through."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from unflat_models.training.rng import Rng

ASPECTS = (4 / 3,) * 5 + (3 / 2, 3 / 2, 16 / 9, 1, 3 / 4, 2 / 3)


@dataclass(frozen=True)
class Viewpoint:
    position: np.ndarray
    target: np.ndarray
    fov_degrees: float  # of the long side
    aspect: float  # width over height
    blur: float = 0  # of what is infinitely far, when the target is in focus, as a share of the long side
    clearance: float = 0  # metres: it is dropped if a tenth of its view is nearer, or much nearer than the target


@dataclass(frozen=True)
class Setting:
    viewpoint: Callable[[], Viewpoint]  # a new random one at every call
    sky: np.ndarray  # linear float strip; see Assets.sky_strip
    visibility: float = math.inf  # metres through the haze
    night: bool = False
    cloud_base: float = math.inf  # the height above which land fades into cloud


def heading(yaw: float, pitch_degrees: float) -> np.ndarray:
    """The unit vector at a yaw from +X, and a pitch above the horizon."""
    pitch = math.radians(pitch_degrees)
    return np.array([math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), math.sin(pitch)])


def everyday_fov(rng: Rng) -> float:
    return float(np.clip(rng.normal(63, 9), 35, 100)) if rng.chance(0.72) else rng.uniform(28, 120)


def framing(rng: Rng, target: np.ndarray, span: float, direction: np.ndarray, fov: float, blur: float = 0) -> Viewpoint:
    """A view along `direction` in which `span` metres at the target fill the long side."""
    distance = span / 2 / math.tan(math.radians(fov) / 2)
    return Viewpoint(target - distance * direction, target, fov, rng.pick(ASPECTS), blur)


def looking(rng: Rng, eye: np.ndarray, yaw: float, pitch_degrees: float, fov: float, clearance: float) -> Viewpoint:
    return Viewpoint(eye, eye + heading(yaw, pitch_degrees), fov, rng.pick(ASPECTS), clearance=clearance)
