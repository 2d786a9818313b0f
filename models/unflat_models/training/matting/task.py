"""What the matting network learns from, and how it is judged.

Its rough map is the true coverage, spoilt as depth estimates and objects' masks spoil it. Some pictures have a second
cut-out between the first and the backdrop, so that it also meets the places where two outlines' rims join.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from unflat_models.networks.layers import resize
from unflat_models.networks.matting import CELL, MattingNetwork
from unflat_models.training.losses import masked_mean
from unflat_models.training.matting import compositing
from unflat_models.training.matting.batched import (
    chance,
    gaussian_blur,
    grey,
    log_uniform,
    plain_grid,
    resample,
    smooth_noise,
    uniform,
)
from unflat_models.training.matting.library import Library
from unflat_models.training.rng import Rng
from unflat_models.training.samples import Batch

CROP = 192
MEASURED_SHARE = 0.15
MIDDLE_LAYER_SHARE = 0.35
ENVELOPE_SHARE = 0.35
STRAY_PIXELS, MEASURED_STRAY_PIXELS = (0.35, 4.5), (0.1, 0.6)  # at half size: how far a rough outline is off
REACH_CELLS = (3, 22)  # of the rim, on either side


class Examples(NamedTuple):
    rgb: Tensor
    guides: Tensor  # at half size
    coverage: Tensor
    weight: Tensor  # 1 on the rim


class MattingTask(nn.Module):
    def __init__(self, network: MattingNetwork, library: Library) -> None:
        super().__init__()
        self.network, self.library = network, library

    def batch(self, rng: Rng, size: int, done: float) -> Batch:
        """Only a seed for each picture: they are made on the device."""
        return {"seeds": torch.from_numpy(rng.integers(2**31, size=size))}

    def forward(self, batch: Batch, done: float) -> dict[str, Tensor]:
        torch.manual_seed(int(batch["seeds"][0]))
        with torch.autocast(batch["seeds"].device.type, enabled=False):
            rgb, guides, truth, weight = examples(self.library, len(batch["seeds"]))
        coarse, features = self.network(functional.avg_pool2d(rgb, 2), guides)
        logits = self.network.refine(rgb, coarse, features)
        coarse_truth, coarse_weight = (functional.avg_pool2d(each, CELL) for each in (truth, weight))
        miss = logits.sigmoid() - truth
        across, down = (miss.diff(dim=axis, prepend=miss.narrow(axis, 0, 1)).abs() for axis in (3, 2))
        return {
            "coverage": masked_mean(miss.abs(), weight),
            "gradient": 0.5 * masked_mean(across + down, weight),
            "entropy": 0.4 * masked_mean(_cross_entropy(logits, truth), weight),
            "coarse": 0.2 * masked_mean(_cross_entropy(coarse[:, :1], coarse_truth), coarse_weight),
        }


def examples(library: Library, count: int, side: int = CROP) -> Examples:
    backdrop, is_sky = compositing.backdrops(library, count, side)
    front = compositing.foregrounds(library, backdrop)
    has_middle = chance(backdrop, MIDDLE_LAYER_SHARE)
    middle = compositing.Layer(*(each.roll(1, dims=0).mT * has_middle for each in front))
    rgb = compositing.photographed(front.over(middle.over(backdrop**compositing.GAMMA)))

    is_measured, twice = chance(rgb, MEASURED_SHARE), (2, 1, 1, 1)
    coverages = functional.avg_pool2d(torch.cat([front.coverage, middle.coverage]), 2)
    estimated = _estimated(coverages, functional.avg_pool2d(rgb, 2).repeat(twice))
    roughs = torch.where(is_measured.repeat(twice), _measured(coverages), estimated)
    front_rough, middle_rough = roughs.chunk(2)
    front_distance = _distance_to(_outline(front_rough))
    middle_distance = _distance_to(_outline(middle_rough) * (front_rough < 0.5) * has_middle)

    is_fronts = front_distance <= middle_distance  # which outline's rim a pixel is in
    rim = (torch.minimum(front_distance, middle_distance) < uniform(rgb, *REACH_CELLS)).float()
    middle_rough = torch.maximum(middle_rough, front_rough)
    rough = torch.where(is_fronts, front_rough, middle_rough)
    steepness = torch.where(is_fronts, _rise(front_rough), _rise(middle_rough)) * uniform(rgb, 0.6, 1)
    before_sky = is_sky & chance(rgb, 0.8) & ~(is_fronts & (middle_rough - front_rough > 0.5))
    guides = torch.cat([2 * rough - 1, steepness, rim, before_sky], dim=1) * rim
    guides = torch.cat([guides, is_measured.expand_as(rim)], dim=1)

    is_fronts, rim = (functional.interpolate(each.float(), side) for each in (is_fronts, rim))
    coverage = front.coverage + (1 - is_fronts) * (1 - front.coverage) * middle.coverage
    return Examples(rgb, guides, coverage.clamp(0, 1), rim)


def _displaced(truth: Tensor, stray: Tensor) -> Tensor:
    side = truth.shape[2]
    shift = uniform(truth, -0.5, 0.5, 2) + uniform(truth, 0, 0.6) * smooth_noise(truth, 16, 2)
    shift = shift + uniform(truth, 0, 0.3) * smooth_noise(truth, 4, 2)
    return resample(truth, plain_grid(side, truth.device) + shift * stray * 2 / side, "border")


def _measured(truth: Tensor) -> Tensor:
    """Hard, and all but exact."""
    moved = _displaced(truth, log_uniform(truth, *MEASURED_STRAY_PIXELS))
    return ((moved - uniform(truth, 0.35, 0.6)) * log_uniform(truth, 1.5, 10) + 0.5).clamp(0, 1)


def _estimated(truth: Tensor, half_rgb: Tensor) -> Tensor:
    """Displaced, blurred, swollen or shrunk, without its strands, and drawn to false edges."""
    stray = log_uniform(truth, *STRAY_PIXELS)
    moved = _displaced(truth, stray)
    # Here and there it is far worse: whole gaps are closed, and whole locks lost.
    is_worse = (2 * smooth_noise(truth, 32) + uniform(truth, -4, 2)).clamp(0, 1)
    soft = torch.lerp(gaussian_blur(moved, stray * uniform(truth, 0.5, 1.5)), gaussian_blur(moved, 3 * stray), is_worse)
    edges = grey((half_rgb - gaussian_blur(half_rgb, uniform(truth, 2, 6))) * uniform(truth, -1, 1, 3))
    soft = soft + 4 * soft * (1 - soft) * (edges * uniform(truth, 0, 8)).clamp(-0.35, 0.35)

    threshold = uniform(truth, 0.2, 0.62) + uniform(truth, 0, 0.2) * smooth_noise(truth, 20)
    hard = ((soft - threshold.clamp(0.12, 0.85)) * log_uniform(truth, 6, 40) + 0.5).clamp(0, 1)
    hard = torch.maximum(hard, chance(truth, ENVELOPE_SHARE) * _envelope(moved, stray))
    ramped = gaussian_blur(hard, log_uniform(truth, 0.3, 2.5))
    rough = torch.lerp(ramped, gaussian_blur(hard, 2 * stray), uniform(truth, -0.5, 0.6).clamp(min=0))
    slopes = log_uniform(truth, 0.005, 0.15) * (smooth_noise(truth, 24) + 0.3 * smooth_noise(truth, 4))
    return (rough + slopes).clamp(0, 1)


def _envelope(coverage: Tensor, stray: Tensor) -> Tensor:
    """A morphological closing of all that has any strands, as if the hair were a helmet."""
    sigma = stray * uniform(coverage, 1, 2.5)
    grown = gaussian_blur((coverage > uniform(coverage, 0.1, 0.4)).float(), sigma) > 0.16  # one sigma out
    return (gaussian_blur(grown.float(), sigma) > 0.84).float()


def _rise(maps: Tensor) -> Tensor:
    return functional.max_pool2d(maps, 3, 1, 1) + functional.max_pool2d(-maps, 3, 1, 1)


def _outline(rough: Tensor) -> Tensor:
    is_near = (rough > 0.5).float()
    return is_near.diff(dim=2, prepend=is_near[:, :, :1]).abs() + is_near.diff(dim=3, prepend=is_near[..., :1]).abs()


def _distance_to(outline: Tensor) -> Tensor:
    """In cells, at the size of `outline`: the Euclidean distance transform, one axis after the other."""
    squares = 1e6 * (functional.max_pool2d(outline, 2) == 0)
    places = torch.arange(squares.shape[2], device=outline.device)
    for _ in range(2):
        squares = (squares[..., None, :] + (places[:, None] - places).square()).amin(dim=4).mT
    return resize(squares.sqrt(), outline.shape[2:])


def _cross_entropy(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
