"""Each shipped network on one small picture, run as it is for a photo. None is given what another has found."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import cv2
import numpy as np

from unflat_models.base import Quality
from unflat_models.checks.self_test import KnownScene, render_room
from unflat_models.imaging import pixel_centres
from unflat_models.inpainting.blending import surface_blend
from unflat_models.inpainting.holes import Holes
from unflat_models.inpainting.tiles import InpaintingPass
from unflat_models.matting.coverage import MattingPass
from unflat_models.matting.sides import sides_of_depth
from unflat_models.networks import solid
from unflat_models.refinement.high_resolution import HighResolutionPass
from unflat_models.refinement.refine import Refiner
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import to_numpy
from unflat_models.solid_depths import Front, SolidPass
from unflat_models.sources.whole_picture import WholePicturePass
from unflat_models.store.stage_files import SHIPPED, Stage

# Gives what the network adds to its input, since much of a result is right whatever the network does.
Probe = Callable[[Device], np.ndarray]

SIZE = (256, 192)
TOKENS = 108
BLUR = 2.0  # pixels, by which the true depth is made as soft as an estimate


@cache
def _room() -> KnownScene:
    room = render_room(*SIZE)
    soft = cv2.GaussianBlur(room.truth.inverse_depth, (0, 0), BLUR)
    return replace(room, truth=replace(room.truth, inverse_depth=soft))


def _whole_picture(stage: Stage, device: Device) -> np.ndarray:
    estimate = WholePicturePass(device, stage.file_in(SHIPPED))(_room().rgb, TOKENS, flip_average=True)
    return np.log(estimate.inverse_depth)  # its level comes from the camera's head


def _high_resolution(device: Device) -> np.ndarray:
    return to_numpy(HighResolutionPass(device)(_room().rgb, Quality.DRAFT).disparity)


def _si(device: Device) -> np.ndarray:
    rgb, low = _room().rgb, _room().truth
    sharp, _ = Refiner(device).sharpen(rgb, low, low.inverse_depth, flip_average=False)
    return sharp - np.log(low.inverse_depth)


def _matting(device: Device) -> np.ndarray:
    rgb, low = _room().rgb, _room().truth
    sides = sides_of_depth(low.inverse_depth, low.sky)
    coverage = MattingPass(device, Stage.MATTING.file_in(SHIPPED))(rgb, sides)
    return coverage / 255 - (sides.rough > 0)


def _inpainting(device: Device) -> np.ndarray:
    rgb = _room().rgb
    holes = Holes.on_a_plane(np.indices(rgb.shape[:2]).sum(axis=0) % 48 < 16)
    painted = InpaintingPass(device, Stage.INPAINTING.file_in(SHIPPED))(rgb, holes, np.zeros_like(holes.wanted))
    return painted - surface_blend(rgb, holes.known, holes.depth)


def _solid(device: Device) -> np.ndarray:
    radius = np.linalg.norm(pixel_centres((solid.SIDE,) * 2) - 0.5, axis=2)
    disc = radius < solid.FILLED / 2
    dome = Front(disc, radius**2, np.zeros_like(disc), _room().truth.up, np.zeros(2), 0.5)
    return (SolidPass(device, Stage.SOLID.file_in(SHIPPED))(dome) - dome.depth) * disc


PROBES: dict[Stage, Probe] = {
    Stage.DRAFT: partial(_whole_picture, Stage.DRAFT),
    Stage.WHOLE_PICTURE: partial(_whole_picture, Stage.WHOLE_PICTURE),
    Stage.HIGH_RESOLUTION: _high_resolution,
    Stage.SI: _si,
    Stage.MATTING: _matting,
    Stage.INPAINTING: _inpainting,
    Stage.SOLID: _solid,
}
