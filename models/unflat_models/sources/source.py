"""Sources: models that look at the whole picture and give the coarse estimate that the later stages refine."""

import math
from dataclasses import replace
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unflat_models.base import Quality
from unflat_models.budgets import BUDGETS
from unflat_models.estimate import Estimate
from unflat_models.networks.depth_anything import DepthAnything
from unflat_models.networks.dinov2 import PATCH
from unflat_models.networks.moge2 import MoGe2, view_plane
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import as_pixels, to_numpy
from unflat_models.sources.pinhole import Pinhole, fit_pinhole, focal_for

CAMERA_SAMPLES = (64, 64)
FEWEST_CAMERA_SAMPLES = 32  # with fewer solid ones, the lens is the guide's
PLAUSIBLE_FOV_DEGREES = (2.0, 150.0)
TRIAL_ZOOM = 1.25  # the other lens with which a point map's response to lenses is measured
LONGEST_ASPECT = 2.5  # longer panoramas are shrunk, so that their cost stays bounded


class Source(Protocol):
    def __call__(self, rgb: np.ndarray, quality: Quality) -> Estimate:
        """A coarse estimate, of any size, for uint8 (h, w, 3)."""


class Guide(Source, Protocol):
    """What the built-in model supplies where another model is silent."""

    def shape_disparity(self, rgb: np.ndarray, disparity: np.ndarray, quality: Quality) -> Estimate: ...


def moge_tokens(network: MoGe2, quality: Quality) -> int:
    share = BUDGETS[quality].moge_token_share
    return int(network.fewest_tokens + share * (network.most_tokens - network.fewest_tokens))


class MoGeSource:
    """MoGe-2 gives depth, sky and lens. The up vector comes from the guide."""

    def __init__(self, name: str, network: MoGe2, device: Device, guide: Source) -> None:
        self.name = name
        self.network = network.prepare(device)
        self.guide = guide

    @torch.inference_mode()
    def __call__(self, rgb: np.ndarray, quality: Quality) -> Estimate:
        height, width = rgb.shape[:2]
        aspect = width / height
        guess = self.guide(rgb, Quality.DRAFT)
        points, solid, metres_per_unit = self.network(as_pixels(rgb), moge_tokens(self.network, quality))
        maps = torch.cat([points, solid[:, None], view_plane(height, width, aspect, points.device)], dim=1)
        samples = to_numpy(functional.interpolate(maps, CAMERA_SAMPLES)[0].flatten(1))
        is_solid = samples[3] > 0.5
        enough = is_solid.sum() >= FEWEST_CAMERA_SAMPLES
        sampled_points, _, plane = np.split(samples[:, is_solid] if enough else samples, [3, 4])

        camera = fit_pinhole(sampled_points, plane)
        if not (enough and PLAUSIBLE_FOV_DEGREES[0] < camera.fov_x_degrees(aspect) < PLAUSIBLE_FOV_DEGREES[1]):
            # An empty sky, or a wall seen head-on, fits every lens.
            camera = fit_pinhole(sampled_points, plane, focal_for(guess.fov_x_degrees, aspect))
        depth = to_numpy((points[0, 2] + camera.shift) * metres_per_unit)
        sky = np.where(depth > 0, 1 - to_numpy(solid[0]), np.float32(1))
        farthest = depth.max(where=sky <= 0.5, initial=0) or np.float32(1)
        fov_x_degrees = camera.fov_x_degrees(aspect)
        return Estimate(
            inverse_depth=1 / np.where(sky <= 0.5, depth, farthest),
            sky=sky,
            fov_x_degrees=fov_x_degrees,
            up=guess.through_lens(fov_x_degrees).up,
            model=self.name,
            lens_response=_lens_response(sampled_points, plane, camera),
        )


def _lens_response(points: np.ndarray, plane: np.ndarray, camera: Pinhole) -> float:
    """MoGe meets a known lens by fitting the shift again. This is what that does to the range of log depth."""
    zoomed = fit_pinhole(points, plane, camera.focal * TRIAL_ZOOM)
    ahead = points[2][points[2] + min(camera.shift, zoomed.shift) > 0]
    if not ahead.size or np.ptp(ahead) == 0:
        return 0.0
    own_range, zoomed_range = (np.log(ahead.astype(np.float64) + lens.shift).std() for lens in (camera, zoomed))
    return float(np.clip(math.log(own_range / zoomed_range, TRIAL_ZOOM), 0, 1))


class DepthAnythingSource:
    """Depth Anything gives disparity of unknown scale and shift. The guide gives that its shape, lens and sky."""

    def __init__(self, name: str, network: DepthAnything, device: Device, guide: Guide) -> None:
        self.name = name
        self.network = device.place(network)
        self.device = device
        self.guide = guide

    @staticmethod
    def pixels(rgb: np.ndarray, quality: Quality) -> Tensor:
        """The network's input: the picture in 0..1 at a size of whole tokens."""
        short, long = sorted(rgb.shape[:2])
        tokens_per_pixel = BUDGETS[quality].depth_anything_tokens / max(short, long / LONGEST_ASPECT)
        size = [max(1, round(side * tokens_per_pixel)) * PATCH for side in rgb.shape[:2]]
        return functional.interpolate(as_pixels(rgb), size, mode="bicubic", antialias=True)

    @torch.inference_mode()
    def disparity(self, rgb: np.ndarray, quality: Quality) -> np.ndarray:
        """float32 at rgb's size; larger is nearer."""
        pixels = self.pixels(rgb, quality).to(self.device.torch)
        with self.device.autocast():
            disparity = self.network(pixels)
        return to_numpy(functional.interpolate(disparity[None], rgb.shape[:2], mode="bilinear")[0, 0])

    def __call__(self, rgb: np.ndarray, quality: Quality) -> Estimate:
        return replace(self.guide.shape_disparity(rgb, self.disparity(rgb, quality), quality), model=self.name)
