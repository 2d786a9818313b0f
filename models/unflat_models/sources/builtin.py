"""The built-in model's whole-picture pass, as a source of coarse estimates."""

import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch

from unflat_models.base import Quality
from unflat_models.estimate import Estimate
from unflat_models.networks.dinov2 import PATCH, normalise
from unflat_models.networks.whole_picture import TAPS, WholePicture, token_grid
from unflat_models.refinement.sky import chance_from, settled
from unflat_models.refinement.upsample import continue_under_sky
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import as_pixels, to_numpy
from unflat_models.store.backbones import load_backbone
from unflat_models.store.network_files import read_network
from unflat_models.store.stage_files import SHIPPED, Stage, stage_file

DETAIL_TOKENS = {Quality.STANDARD: 1700, Quality.BEST: 3000}
DETAIL_BLUR = 0.03  # of the long side; what is finer than this comes from the second pass
SUREST_SKY = 0.995
FOV_DEGREES = (8.0, 125.0)
FARTHEST_OVER_OWN = 3  # how much farther than our own farthest a foreign disparity map may reach
FIT_ROUNDS = 8


class Builtin:
    def __init__(self, device: Device, folder: Path = SHIPPED) -> None:
        self.device = device
        network = read_network(stage_file(Stage.WHOLE_PICTURE, folder), WholePicture)
        self.backbone = device.place(load_backbone(network.config.backbone, network.changes))
        del network.changes
        self.network = device.place(network)

    def __call__(self, rgb: np.ndarray, quality: Quality) -> Estimate:
        predicted = self.predict(rgb, self.network.config.tokens, flip_average=quality != Quality.DRAFT)
        if quality in DETAIL_TOKENS:
            predicted = _with_detail(predicted, self.predict(rgb, DETAIL_TOKENS[quality]))
        return replace(predicted, sky=settled(predicted.sky))

    @torch.inference_mode()
    def predict(self, rgb: np.ndarray, tokens: int, flip_average: bool = False) -> Estimate:
        """One pass at this many tokens; `flip_average` averages it with a pass over the mirror image."""
        height, width = rgb.shape[:2]
        rows, columns = token_grid(width / height, tokens)
        small = cv2.resize(rgb, (PATCH * columns, PATCH * rows), interpolation=cv2.INTER_AREA)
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
        )

    def shape_disparity(self, rgb: np.ndarray, disparity: np.ndarray) -> Estimate:
        """Give a map of unknown scale and shift, larger nearer, the ones with which it best matches our own depth."""
        own = self.predict(rgb, self.network.config.tokens, flip_average=True)
        solid = ~own.is_sky | own.is_sky.all()
        disparity = (disparity - disparity.min()) / (np.ptp(disparity) or 1)
        given = cv2.resize(disparity, own.sky.shape[::-1], interpolation=cv2.INTER_AREA)[solid]
        wanted = own.inverse_depth[solid]
        scale, shift = _fit_line(given, wanted)
        inverse_depth = np.maximum(scale * disparity + shift, wanted.min() / FARTHEST_OVER_OWN)
        # What the map shows as near is not sky, whatever it looks like.
        sky = cv2.resize(settled(own.sky), disparity.shape[::-1]) * (disparity <= np.percentile(given, 25))
        return replace(own, inverse_depth=inverse_depth.astype(np.float32), sky=sky)


def _with_detail(whole: Estimate, close: Estimate) -> Estimate:
    """With more tokens than it was trained on, the network finds finer outlines but worse large shapes."""
    size = close.sky.shape[::-1]

    def blurred(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values, (0, 0), DETAIL_BLUR * max(size))

    log_inverse_depth, solid = continue_under_sky(close), ~close.is_sky + np.float32(1e-4)
    log_inverse_depth += blurred((cv2.resize(continue_under_sky(whole), size) - log_inverse_depth) * solid) / blurred(
        solid
    )
    whole_sky, sky = (2 * np.arctanh(SUREST_SKY * (2 * each.sky - 1)) for each in (whole, close))
    sky += blurred(cv2.resize(whole_sky, size) - sky) / 2  # on large areas, each pass has half a say
    return replace(whole, inverse_depth=np.exp(log_inverse_depth), sky=chance_from(sky))


def _fit_line(given: np.ndarray, wanted: np.ndarray) -> tuple[float, float]:
    """A positive scale and a shift, by relative error. Matching spreads stops our own errors flattening the map."""
    weights = trust = 1 / wanted
    for _ in range(FIT_ROUNDS):
        means = [np.average(values, weights=weights) for values in (given, wanted)]
        spreads = [
            np.average(np.abs(values - mean), weights=weights)
            for values, mean in zip((given, wanted), means, strict=True)
        ]
        scale = float(spreads[1] / max(spreads[0], 1e-6))
        shift = float(means[1] - scale * means[0])
        weights = trust / (1 + ((scale * given + shift) / wanted - 1) ** 2 / 0.3**2)
    return scale, shift
