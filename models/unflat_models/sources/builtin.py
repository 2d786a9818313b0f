"""The built-in model as a source of coarse estimates. Draft quality has a smaller network of its own."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from unflat_models.alignment import shaped_like
from unflat_models.base import Quality
from unflat_models.budgets import BUDGETS
from unflat_models.estimate import Estimate
from unflat_models.refinement.boost import boost
from unflat_models.refinement.sky import settled
from unflat_models.runtime.devices import Device
from unflat_models.sources.whole_picture import WholePicturePass
from unflat_models.store.stage_files import SHIPPED, whole_picture_file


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
        run, budget = self.pass_for(quality), BUDGETS[quality]
        estimate = run(rgb, flip_average=not budget.is_hurried)
        if run.network.config.second_pass and budget.second_pass_tokens:
            estimate = boost(estimate, run(rgb, budget.second_pass_tokens))
        return replace(estimate, sky=settled(estimate.sky))

    def glance(self, rgb: np.ndarray, quality: Quality) -> Estimate:
        """In half the time, for one of many overlapping views: they steady each other as a mirror image does."""
        estimate = self.pass_for(quality)(rgb)
        return replace(estimate, sky=settled(estimate.sky))

    def shape_disparity(self, rgb: np.ndarray, disparity: np.ndarray, quality: Quality) -> Estimate:
        """Give a map of unknown scale and shift, larger nearer, the ones with which it best matches our own depth."""
        own = self.pass_for(quality)(rgb, flip_average=True)
        return shaped_like(replace(own, sky=settled(own.sky)), disparity)
