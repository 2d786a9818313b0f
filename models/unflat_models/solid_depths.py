"""Runs the network that gives an object its back."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch

from unflat_models.imaging import dilate, nearest_fill, pixel_centres
from unflat_models.networks.solid import DEPTH_GAIN, SIDE, SolidNetwork
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import to_numpy
from unflat_models.store.network_files import read_network


class Front(NamedTuple):
    """What is seen of an object, in a square crop. Maps are (SIDE, SIDE), and vectors are in camera axes."""

    mask: np.ndarray  # bool
    depth: np.ndarray  # with a median of 0
    is_beyond: np.ndarray  # bool: past the photo's edge, where the object may go on
    up: np.ndarray  # (3,)
    middle: np.ndarray  # (2,): x and y of the crop's middle, at a depth of 1
    span: float  # the crop's width there

    def cues(self) -> np.ndarray:
        """float32 (CUES, SIDE, SIDE)."""
        depth = nearest_fill(self.depth.astype(np.float32), self.mask)
        across, down = np.moveaxis(pixel_centres((SIDE, SIDE)) - 0.5, -1, 0)
        x, y = self.middle[0] + self.span * across, self.middle[1] - self.span * down
        rise = x * self.up[0] + y * self.up[1] - self.up[2]  # of each ray
        height = rise * np.exp(self.span * depth) / self.span
        inset = cv2.distanceTransform(self.mask.view(np.uint8), cv2.DIST_L2, 3) / SIDE
        slopes = [np.arcsinh(SIDE * slope) / 2 for slope in np.gradient(depth)]
        own = [DEPTH_GAIN * depth, *slopes, 3 * (height - height[self.mask].min()), 3 * np.sqrt(inset), 1]
        roll, span = np.full_like(x, self.up[0]), np.full_like(x, self.span)
        view = [2 * rise, 3 * roll, 3 * x, 3 * y, 2 * across, 2 * down, span]
        is_cut = self.is_beyond & dilate(self.mask, 3)
        return np.stack([*(each * self.mask for each in own), *view, is_cut], dtype=np.float32)


class SolidPass:
    def __init__(self, device: Device, file: Path) -> None:
        self.device = device
        self.network = device.place(read_network(file, SolidNetwork))

    @torch.inference_mode()
    def __call__(self, front: Front) -> np.ndarray:
        """float32 (2, SIDE, SIDE): the depths of the front and the back, as the mean with its mirror image's."""
        maps = (np.ascontiguousarray(each[:, ::-1]) for each in (front.mask, front.depth, front.is_beyond))
        mirrored = Front._make([*maps, front.up * (-1, 1, 1), front.middle * (-1, 1), front.span])
        cues = torch.from_numpy(np.stack([front.cues(), mirrored.cues()])).to(self.device.torch)
        with self.device.autocast():
            plain, flipped = to_numpy(self.network(cues))
        return (plain + flipped[..., ::-1]) / 2
