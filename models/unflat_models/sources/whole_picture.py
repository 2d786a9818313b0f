"""Running one whole-picture network on a photo."""

import math
from pathlib import Path

import numpy as np
import torch

from unflat_models.estimate import Estimate
from unflat_models.imaging import resize_area
from unflat_models.networks.dinov2 import PATCH, TAPS, normalise
from unflat_models.networks.whole_picture import WholePicture, token_grid
from unflat_models.refinement.sky import chance_from
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import as_pixels, to_numpy
from unflat_models.store.backbones import load_stage

FOV_DEGREES = (8.0, 125.0)


class WholePicturePass:
    def __init__(self, device: Device, weights_file: Path) -> None:
        self.device = device
        self.network, self.backbone = load_stage(weights_file, WholePicture, device)

    @torch.inference_mode()
    def __call__(self, rgb: np.ndarray, tokens: int | None = None, flip_average: bool = False) -> Estimate:
        """One pass, by default on as many tokens as in training; `flip_average` adds one over the mirror image."""
        height, width = rgb.shape[:2]
        rows, columns = token_grid(width / height, tokens or self.network.config.tokens)
        small = resize_area(rgb, (PATCH * columns, PATCH * rows))
        pixels = normalise(as_pixels(small).to(self.device.torch))
        pixels = torch.cat([pixels, pixels.flip(3)]) if flip_average else pixels
        with self.device.autocast():
            predicted = self.network(pixels, self.backbone(pixels, TAPS), rows, columns)
        maps, up = to_numpy(torch.cat([predicted.log_inverse_depth, predicted.sky], dim=1)), to_numpy(predicted.up)
        maps[1:], up[1:, 0] = maps[1:, ..., ::-1], -up[1:, 0]
        (relative, sky_logits), up = maps.mean(axis=0), up.mean(axis=0)

        solid = relative[sky_logits <= 0] if (sky_logits <= 0).any() else relative
        centred = np.clip(relative, solid.min(), solid.max()) - solid.mean()
        log_inverse_depth = centred + float(predicted.mean_log_inverse_depth.mean())
        half_width = math.exp(predicted.log_half_diagonal.mean()) * width / math.hypot(width, height)
        return Estimate(
            inverse_depth=np.exp(log_inverse_depth),
            sky=chance_from(sky_logits),
            fov_x_degrees=float(np.clip(math.degrees(2 * math.atan(half_width)), *FOV_DEGREES)),
            up=up / np.linalg.norm(up),
            model="builtin",
            lens_response=float(predicted.lens_response.mean()),
            is_coarse=True,
        )
