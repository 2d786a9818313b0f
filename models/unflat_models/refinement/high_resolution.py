"""Running the high-resolution pass at the size that a picture's content and the quality call for."""

from functools import partial
from pathlib import Path

import numpy as np
import torch

from unflat_models.base import Quality
from unflat_models.budgets import BUDGETS
from unflat_models.imaging import resize_photo
from unflat_models.networks.dinov2 import normalise
from unflat_models.networks.high_resolution import CELL, Detail, HighResolution
from unflat_models.networks.whole_picture import token_grid
from unflat_models.refinement.content_size import content_size
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import as_pixels
from unflat_models.store.backbones import load_stage
from unflat_models.store.stage_files import SHIPPED, Stage, stage_file


class HighResolutionPass:
    def __init__(self, device: Device, folder: Path = SHIPPED) -> None:
        self.device = device
        self.decoder, self.backbone = load_stage(stage_file(Stage.HIGH_RESOLUTION, folder), HighResolution, device)

    @torch.inference_mode()
    def __call__(self, rgb: np.ndarray, quality: Quality) -> Detail:
        """At R20 or, if that is more, at the quality's most tokens."""
        height, width = rgb.shape[:2]
        r20 = content_size(rgb, 20, self.decoder.config.receptive_field)
        tokens_at_r20 = (r20 / CELL) ** 2 * min(width, height) / max(width, height)
        tokens = min(max(tokens_at_r20, 16), BUDGETS[quality].high_resolution_tokens)
        rows, columns = token_grid(width / height, round(tokens))
        pixels = as_pixels(resize_photo(rgb, (CELL * columns, CELL * rows))).to(self.device.torch)
        # Windows go with int8: a GPU needs neither, and the CPU that it is held against must do as it does.
        is_exact = not self.device.has_int8 or BUDGETS[quality].is_thorough or not self.decoder.config.is_transformer
        backbone = self.backbone if is_exact else partial(self.backbone, is_windowed=True)
        with self.device.autocast():
            return self.decoder(normalise(pixels), backbone)
