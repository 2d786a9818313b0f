"""The stages after the whole-picture pass: the high-resolution SSI pass, then the SI network."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch

from unflat_models.base import Quality
from unflat_models.budgets import BUDGETS
from unflat_models.estimate import Estimate
from unflat_models.imaging import Size, min_max_normalise, resize_nearest, resize_photo, size_of
from unflat_models.networks import si
from unflat_models.networks.dinov2 import normalise
from unflat_models.refinement.boost import boost
from unflat_models.refinement.high_resolution import HighResolutionPass
from unflat_models.refinement.plumb_lines import Plumb
from unflat_models.refinement.poles import with_whole_poles
from unflat_models.refinement.sky import anchored, chance_from
from unflat_models.refinement.upsample import along_outlines, continue_under_sky
from unflat_models.refinement.wires import with_whole_wires
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import as_pixels, to_numpy
from unflat_models.store.network_files import read_network
from unflat_models.store.stage_files import SHIPPED, Stage, stage_file

SI_SIZE = 1024  # a smaller photo is enlarged to it
INVERSE_TEMPERATURE = 4.0  # sharpens the SI network's choice of surface, so that few pixels are left between two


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

    def load(self) -> None:
        _ = self.network.config.high_input and self.high_resolution

    def refine(self, rgb: np.ndarray, coarse: Estimate, quality: Quality) -> Estimate:
        """The estimate at rgb's size, with its large shapes kept and the picture's outlines put in."""
        refined = replace(coarse, is_coarse=False)
        if BUDGETS[quality].is_hurried:
            return along_outlines(replace(refined, inverse_depth=np.exp(continue_under_sky(coarse))), rgb)
        picture = resize_photo(rgb, _si_size(rgb))
        low, high = coarse, np.zeros((1, 1), np.float32)
        if self.network.config.high_input:
            low, high = self._boosted(picture, coarse, quality)
        sharp, sky = self.sharpen(picture, low, high, flip_average=BUDGETS[quality].is_thorough)
        # Picking pixels keeps outlines sharp, but would leave ripples on slopes.
        nearest, linear = resize_nearest(sharp, size_of(rgb)), cv2.resize(sharp, size_of(rgb))
        log_inverse_depth = np.where(np.abs(linear - nearest) < si.TYPICAL_STEP / 4, linear, nearest)
        sky = resize_nearest(sky, size_of(rgb))
        plumb = Plumb(size_of(rgb), coarse.fov_x_degrees, coarse.up)
        inverse_depth, sky = with_whole_poles(rgb, np.exp(log_inverse_depth), sky, plumb)
        inverse_depth, sky = with_whole_wires(rgb, inverse_depth, sky)
        return replace(refined, inverse_depth=inverse_depth, sky=sky)

    def ssi_maps(self, rgb: np.ndarray, coarse: Estimate, quality: Quality) -> tuple[Estimate, np.ndarray, np.ndarray]:
        """The coarse estimate, its disparity in 0..1 with 0 for sky, and the same once boosted."""
        boosted, _ = self._boosted(rgb, coarse, quality)
        return coarse, _disparity(coarse, size_of(rgb)), _disparity(boosted, size_of(rgb))

    def _boosted(self, rgb: np.ndarray, coarse: Estimate, quality: Quality) -> tuple[Estimate, np.ndarray]:
        """The low estimate for the SI network, and the high-resolution disparity."""
        detail = self.high_resolution(rgb, quality)
        disparity = to_numpy(detail.disparity[0, 0])
        if detail.log_inverse_depth is None or detail.sky is None or not coarse.is_coarse:
            return coarse, disparity
        log_inverse_depth, sky = to_numpy(detail.log_inverse_depth[0, 0]), to_numpy(detail.sky[0, 0])
        return boost(coarse, replace(coarse, inverse_depth=np.exp(log_inverse_depth), sky=chance_from(sky))), disparity

    @torch.inference_mode()
    def sharpen(
        self, rgb: np.ndarray, low: Estimate, high: np.ndarray, flip_average: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Log inverse depth and sky."""
        maps = np.stack([cv2.resize(each, size_of(rgb)) for each in (continue_under_sky(low), high, low.sky)])
        inputs = torch.from_numpy(maps).to(self.device.torch)[:, None, None]
        choices = si.choices_around(inputs[0])
        conditions = si.conditioning(choices, *inputs)
        pixels = normalise(as_pixels(rgb).to(self.device.torch))
        with self.device.autocast():
            predicted = self.network(pixels, conditions)
            if flip_average:
                pairs = zip(predicted, self.network(pixels.flip(3), conditions.flip(3)), strict=True)
                predicted = si.Sharpened(*((one + flipped.flip(3)) / 2 for one, flipped in pairs))
        sharp = to_numpy((inputs[0] + predicted.change(choices, INVERSE_TEMPERATURE))[0, 0])
        sky = to_numpy(predicted.sky.sigmoid()[0, 0])
        return _without_ripples(sharp), anchored(sky, maps[2], si.REACHES[-1])


def _without_ripples(log_inverse_depth: np.ndarray) -> np.ndarray:
    """Neighbours that choose differently leave ripples. A wide median takes them out, but would erase thin things."""
    narrow, wide = (cv2.medianBlur(log_inverse_depth, side) for side in (3, 5))
    return np.where(cv2.absdiff(narrow, wide) < si.TYPICAL_STEP, wide, narrow)


def _disparity(estimate: Estimate, size: Size) -> np.ndarray:
    disparity = np.exp(cv2.resize(continue_under_sky(estimate), size)) * (1 - cv2.resize(estimate.sky, size))
    return min_max_normalise(disparity)


def _si_size(rgb: np.ndarray) -> Size:
    factor = max(SI_SIZE / max(rgb.shape[:2]), 1)
    width, height = (max(2, round(side * factor / si.STRIDE)) * si.STRIDE for side in size_of(rgb))
    return width, height
