"""The stages after the whole-picture pass: the high-resolution SSI pass, then the SI network."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch

from unflat_models.base import Quality
from unflat_models.estimate import Estimate
from unflat_models.networks import si
from unflat_models.networks.dinov2 import normalise
from unflat_models.networks.high_resolution import RECEPTIVE_FIELD, HighResolution
from unflat_models.refinement.content_size import content_size
from unflat_models.refinement.sky import anchored
from unflat_models.refinement.upsample import along_outlines, continue_under_sky
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import as_pixels, to_numpy
from unflat_models.store.backbones import load_backbone
from unflat_models.store.network_files import read_network
from unflat_models.store.stage_files import SHIPPED, Stage, stage_file

SI_SIZE = 1024  # a smaller photo is enlarged to it
LARGEST_R20 = {Quality.DRAFT: 512, Quality.STANDARD: 1024, Quality.BEST: 1536}  # doubled on a GPU
INVERSE_TEMPERATURE = 2.0  # sharpens the SI network's choice of surface, so that few pixels are left between two
RIPPLE = 5  # pixels; neighbours that choose differently leave ripples, which a median this wide takes out
BOOST_BLUR = 0.015  # of the long side; finer detail than this comes from the high estimate


class HighResolutionPass:
    def __init__(self, device: Device, folder: Path = SHIPPED) -> None:
        self.device = device
        self.decoder = device.place(read_network(stage_file(Stage.HIGH_RESOLUTION, folder), HighResolution))
        self.backbone = device.place(load_backbone(self.decoder.config.backbone))

    @torch.inference_mode()
    def __call__(self, rgb: np.ndarray, largest: int) -> np.ndarray:
        """SSI disparity at rgb's size, estimated at R20 or, if that is more, at the largest size."""
        size = _size_at(rgb, min(content_size(rgb, 20, RECEPTIVE_FIELD), largest))
        pixels = normalise(as_pixels(_resized(rgb, size)).to(self.device.torch))
        with self.device.autocast():
            return cv2.resize(to_numpy(self.decoder(self.backbone(pixels))[0, 0]), rgb.shape[1::-1])


class Refiner:
    """Its networks load when first needed, which in draft quality is never."""

    def __init__(self, device: Device, folder: Path = SHIPPED) -> None:
        self.device, self.folder = device, folder

    @cached_property
    def high_resolution(self) -> HighResolutionPass:
        return HighResolutionPass(self.device, self.folder)

    @cached_property
    def network(self) -> si.SiNetwork:
        return self.device.place(read_network(stage_file(Stage.SI, self.folder), si.SiNetwork))

    def refine(self, rgb: np.ndarray, coarse: Estimate, quality: Quality) -> Estimate:
        """The estimate at rgb's size, with its large shapes kept and the picture's outlines put in."""
        if quality == Quality.DRAFT:
            return along_outlines(replace(coarse, inverse_depth=np.exp(continue_under_sky(coarse))), rgb)
        picture = _resized(rgb, _size_at(rgb, max(SI_SIZE, *rgb.shape[:2])))
        low, sky = low_maps(coarse, picture.shape[1::-1])
        maps = self._sharpen(picture, low, self._high(picture, quality), sky, flip_average=quality == Quality.BEST)
        log_inverse_depth, sky = (
            cv2.resize(values, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT) for values in maps
        )
        # Picking pixels keeps outlines sharp, but would leave ripples on slopes.
        linear = cv2.resize(maps[0], rgb.shape[1::-1])
        log_inverse_depth = np.where(
            np.abs(linear - log_inverse_depth) < si.TYPICAL_STEP / 4, linear, log_inverse_depth
        )
        return replace(coarse, inverse_depth=np.exp(log_inverse_depth), sky=sky)

    def ssi_maps(self, rgb: np.ndarray, coarse: Estimate, quality: Quality) -> tuple[Estimate, np.ndarray, np.ndarray]:
        """The coarse estimate, the same in 0..1 with 0 for sky, and that boosted with the detail of the high one."""
        log_inverse_depth, sky = low_maps(coarse, rgb.shape[1::-1])
        low, high = np.exp(log_inverse_depth - log_inverse_depth.max()) * (1 - sky), self._high(rgb, quality)
        low = (low - low.min()) / (np.ptp(low) or 1)
        low_detail, high_detail = (
            each - cv2.GaussianBlur(each, (0, 0), BOOST_BLUR * max(rgb.shape)) for each in (low, high)
        )
        # Least squares on detail alone, since the high estimate knows nothing of large shapes.
        scale = max(float((low_detail * high_detail).sum() / ((high_detail**2).sum() + 1e-9)), 0)
        return coarse, low, np.clip(low + scale * high_detail - scale * cv2.GaussianBlur(high_detail, (0, 0), 4), 0, 1)

    def _high(self, rgb: np.ndarray, quality: Quality) -> np.ndarray:
        return self.high_resolution(rgb, LARGEST_R20[quality] * (2 if self.device.is_gpu else 1))

    @torch.inference_mode()
    def _sharpen(
        self, rgb: np.ndarray, low: np.ndarray, high: np.ndarray, sky: np.ndarray, flip_average: bool
    ) -> np.ndarray:
        """(2, h, w): log inverse depth and sky."""
        place = self.device.torch
        choices = torch.from_numpy(choices_around(low))[None].to(place)
        conditions = si.conditioning(
            choices, *(torch.from_numpy(each)[None, None].to(place) for each in (low, high, sky))
        )
        pixels = normalise(as_pixels(rgb).to(place))
        with self.device.autocast():
            predicted = self.network(pixels, conditions)
            if flip_average:
                mirrored = self.network(pixels.flip(3), conditions.flip(3))
                predicted = si.Sharpened(
                    *((one + other.flip(3)) / 2 for one, other in zip(predicted, mirrored, strict=True))
                )
        maps = to_numpy(torch.cat([predicted.change(choices, INVERSE_TEMPERATURE), predicted.sky.sigmoid()], dim=1)[0])
        maps[0] = cv2.medianBlur(maps[0] + low, RIPPLE)
        maps[1] = anchored(maps[1], sky, si.REACHES[-1])
        return maps


def low_maps(coarse: Estimate, size: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Log inverse depth and sky, plainly enlarged to (width, height)."""
    return cv2.resize(continue_under_sky(coarse), size), cv2.resize(coarse.sky, size)


def choices_around(low: np.ndarray) -> np.ndarray:
    """(CHOICES, h, w): the steps from the low estimate's log inverse depth to the surfaces that a pixel may join."""
    squares = [np.ones((2 * reach + 1,) * 2, np.uint8) for reach in si.REACHES]
    return np.stack([low, *(extreme(low, square) for square in squares for extreme in (cv2.dilate, cv2.erode))]) - low


def _size_at(rgb: np.ndarray, longest: int) -> tuple[int, ...]:
    return tuple(
        max(2, round(side * longest / max(rgb.shape[:2]) / si.STRIDE)) * si.STRIDE for side in rgb.shape[1::-1]
    )


def _resized(rgb: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if size[0] < 0.8 * rgb.shape[1] else cv2.INTER_CUBIC)
