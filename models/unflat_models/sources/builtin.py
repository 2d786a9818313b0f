"""The built-in model as a source of coarse estimates. Draft quality has a smaller network of its own."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from unflat_models.alignment import FARTHEST_OVER_OWN, fit_line
from unflat_models.base import Quality
from unflat_models.estimate import Estimate
from unflat_models.refinement.boost import boost
from unflat_models.refinement.sky import settled
from unflat_models.runtime.devices import Device
from unflat_models.sources.whole_picture import WholePicturePass
from unflat_models.store.stage_files import SHIPPED, whole_picture_file

SECOND_PASS_TOKENS = {Quality.STANDARD: 1700, Quality.BEST: 3000}


class Builtin:
    """Each network loads when first needed."""

    def __init__(self, device: Device, folder: Path = SHIPPED) -> None:
        self.device, self.folder = device, folder
        self._passes: dict[Path, WholePicturePass] = {}

    def pass_for(self, quality: Quality) -> WholePicturePass:
        path = whole_picture_file(quality, self.folder)
        if path not in self._passes:
            self._passes[path] = WholePicturePass(self.device, path)
        return self._passes[path]

    def __call__(self, rgb: np.ndarray, quality: Quality) -> Estimate:
        run = self.pass_for(quality)
        estimate = run(rgb, flip_average=quality != Quality.DRAFT)
        if run.network.config.second_pass and quality in SECOND_PASS_TOKENS:
            estimate = boost(estimate, run(rgb, SECOND_PASS_TOKENS[quality]))
        return replace(estimate, sky=settled(estimate.sky))

    def shape_disparity(self, rgb: np.ndarray, disparity: np.ndarray, quality: Quality) -> Estimate:
        """Give a map of unknown scale and shift, larger nearer, the ones with which it best matches our own depth."""
        own = self.pass_for(quality)(rgb, flip_average=True)
        solid = ~own.is_sky | own.is_sky.all()
        disparity = (disparity - disparity.min()) / (np.ptp(disparity) or 1)
        given = cv2.resize(disparity, own.sky.shape[::-1], interpolation=cv2.INTER_AREA)[solid]
        wanted = own.inverse_depth[solid]
        scale, shift = fit_line(given, wanted)
        inverse_depth = np.maximum(scale * disparity + shift, wanted.min() / FARTHEST_OVER_OWN)
        # What the map shows as near is not sky, whatever it looks like.
        sky = cv2.resize(settled(own.sky), disparity.shape[::-1]) * (disparity <= np.percentile(given, 25))
        return replace(own, inverse_depth=inverse_depth.astype(np.float32), sky=sky, is_coarse=False)
