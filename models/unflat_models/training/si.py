"""What the SI network learns from, and how it is judged.

Its low input is our own estimate, or else true depth made as soft and as warped as another model's might be.
"""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from unflat_models.estimate import Estimate
from unflat_models.networks import si
from unflat_models.networks.dinov2 import normalise
from unflat_models.networks.layers import resize
from unflat_models.refinement.refine import HighResolutionPass, choices_around, low_maps
from unflat_models.runtime.devices import Device
from unflat_models.sources.builtin import Builtin
from unflat_models.training import losses
from unflat_models.training.augment import augment
from unflat_models.training.frames import Frame, read_frame
from unflat_models.training.rng import Rng
from unflat_models.training.samples import Batch, FrameSampler, collate, true_maps

CROP = 128
CROPS_A_FRAME = 3
PIXELS_A_TOKEN = 460  # as at standard quality
OWN_SHARE = 0.75
ALIGNING_BLUR = 5  # in quarter-size pixels
SAME_SURFACE = 0.06  # in log depth


class SiTask(nn.Module):
    def __init__(
        self, network: si.SiNetwork, sampler: FrameSampler, device: Device, folder: Path, high_input: bool
    ) -> None:
        super().__init__()
        self.sampler, self.high_input = sampler, high_input
        self.network = network
        if not high_input:  # fed only zeros, these stay zero, so the trained network ignores that input
            nn.init.zeros_(self.network.stem[0].weight[:, si.HIGH_CONDITION])  # type: ignore[index]
        self.builtin, self.high_resolution = Builtin(device, folder), HighResolutionPass(device, folder)
        self.own_estimate = lru_cache(maxsize=10_000)(self._own_estimate)

    def _own_estimate(self, folder: Path) -> Estimate:
        rgb = read_frame(folder).rgb
        return self.builtin.predict(rgb, max(rgb[..., 0].size // PIXELS_A_TOKEN, 200))

    def batch(self, rng: Rng, size: int, done: float) -> Batch:
        samples: list[dict[str, np.ndarray]] = []
        while len(samples) < size:
            folder = self.sampler.draw(rng)
            frame = read_frame(folder)
            coarse = self.own_estimate(folder) if rng.chance(OWN_SHARE) else _degraded(frame, rng)
            samples += _crops(frame, coarse, rng)
        return collate(samples[:size])

    def forward(self, batch: Batch, done: float) -> dict[str, Tensor]:
        pixels, low, solid, choices = normalise(batch["rgb"]), batch["low"], batch["solid"], batch["choices"]
        high = torch.zeros_like(low)
        if self.high_input:
            high = resize(self.high_resolution.decoder(self.high_resolution.backbone(pixels)), low.shape[2:])
        predicted = self.network(pixels, si.conditioning(choices, low, high, batch["low_sky"]))
        truth = batch["log_inverse_depth"]
        # Any choice that lands near the truth is right. Telling which is what makes outlines sharp.
        tolerance = 0.004 + 0.1 * (choices.amax(dim=1, keepdim=True) - choices.amin(dim=1, keepdim=True))
        misses = (low + choices - truth).abs()
        misses = (misses - misses.amin(dim=1, keepdim=True)) / tolerance
        choosing = -(predicted.logits.log_softmax(dim=1) - misses).logsumexp(dim=1, keepdim=True)
        sky_error = functional.binary_cross_entropy_with_logits(predicted.sky, batch["sky"], reduction="none")
        weight = 0.3 / (0.1 + losses.masked_mean(tolerance, solid) * 10)  # or treetops would drown table tops
        return {
            "depth": weight * losses.si(low + predicted.change(choices), truth, solid, batch["focal"]),
            "choice": 0.3 * losses.masked_mean(choosing * (tolerance / 0.012).clamp(max=1), solid),
            "sky": 0.5 * losses.masked_mean(sky_error, batch["known"]),
        }


def _degraded(frame: Frame, rng: Rng) -> Estimate:
    height, width = frame.depth.shape
    truth = true_maps(frame.depth, (width // 2, height // 2))
    maps, cell = (
        np.dstack([truth["log_inverse_depth"] * truth["solid"], truth["solid"], truth["sky"]]),
        rng.log_uniform(0.6, 3),
    )
    grid = np.dstack(np.meshgrid(np.arange(width // 2), np.arange(height // 2)))
    warp = cv2.resize(
        rng.normal(0, rng.pick([0, 0.5]) * cell, (height // 24 + 2, width // 24 + 2, 2)), (width // 2, height // 2)
    )
    x, y = np.moveaxis(grid + warp, -1, 0).astype(np.float32)
    maps = cv2.remap(maps, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    log_inverse_depth, solid, sky = np.moveaxis(cv2.GaussianBlur(maps, (0, 0), 0.7 * cell), -1, 0)
    inverse_depth = np.exp(log_inverse_depth / np.maximum(solid, 1e-6)) * rng.log_uniform(0.3, 3)
    inverse_depth += rng.uniform(-0.3, 1) * inverse_depth[solid > 0.5].min(initial=inverse_depth.max())
    return Estimate(np.maximum(inverse_depth, 1e-6), sky, frame.fov_x_degrees, np.zeros(3), "degraded")


def _aligned(truth: np.ndarray, low: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """The truth with the low estimate's large shapes: its scale is fitted to the low one's, surface by surface.

    No network that sees only a crop could mend those shapes, and trying to would blur the rest.
    """
    small, gap, known = truth[2::4, 2::4], (low - truth)[2::4, 2::4], solid[2::4, 2::4]
    if not known.any():
        return truth
    levels = np.quantile(small[known > 0], np.linspace(0.02, 0.98, 8)).astype(np.float32)

    def belonging(values: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.square(np.square((values[..., None] - levels) / SAME_SURFACE)))

    weights = (belonging(small) + 0.02) * known[..., None]
    total, count = (cv2.GaussianBlur(each, (0, 0), ALIGNING_BLUR) for each in (weights * gap[..., None], weights))
    offsets, weights = cv2.resize(total / (count + 1e-12), truth.shape[::-1]), belonging(truth)
    return truth + (weights * offsets).sum(axis=-1) / weights.sum(axis=-1)


def _crops(frame: Frame, coarse: Estimate, rng: Rng) -> list[dict[str, np.ndarray]]:
    """A few crops, most of them on outlines."""
    zoom = max(rng.uniform(0.75, 1.3), CROP / min(frame.depth.shape))
    width, height = size = tuple(round(side * zoom) for side in frame.depth.shape[::-1])
    maps, rgb = true_maps(frame.depth, (width, height)), cv2.resize(frame.rgb, size)
    maps["low"], maps["low_sky"] = low_maps(coarse, size)
    steps = np.abs(cv2.Laplacian(maps["log_inverse_depth"][::8, ::8], cv2.CV_32F)).clip(0.01, 0.2).astype(float)
    samples = []
    for place in rng.choice(steps.size, CROPS_A_FRAME, p=steps.ravel() / steps.sum()):
        top, left = np.clip(8 * np.array(divmod(place, steps.shape[1])) - CROP // 2, 0, (height - CROP, width - CROP))
        window, turn = np.s_[top : top + CROP, left : left + CROP], rng.pick([1, -1])
        sample = {name: values[window][:, ::turn].copy() for name, values in maps.items()}
        sample["log_inverse_depth"] = _aligned(sample["log_inverse_depth"], sample["low"], sample["solid"])
        sample["rgb"] = augment(rgb[window][:, ::turn].copy(), rng, blur=1.5)
        samples.append(sample | {"choices": choices_around(sample["low"]), "focal": np.array(frame.focal * zoom)})
    return samples
