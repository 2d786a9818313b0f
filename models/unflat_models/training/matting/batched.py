"""Random values and filters for a batch of square pictures on the device. Each picture gets its own."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """(B, channels, 1, 1)."""
    return like.new_empty(len(like), channels, 1, 1, dtype=torch.float32).uniform_(low, high)


def log_uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return uniform(like, math.log(low), math.log(high), channels).exp()


def chance(like: Tensor, probability: float) -> Tensor:
    return uniform(like, 0, 1) < probability


def smooth_noise(like: Tensor, cell: int, channels: int = 1) -> Tensor:
    """Of about unit spread, with features about `cell` pixels wide."""
    cells = like.shape[2] // cell + 2
    noise = torch.randn(len(like), channels, cells, cells, device=like.device)
    return 1.4 * functional.interpolate(noise, like.shape[2:], mode="bilinear", align_corners=True)


def gaussian_blur(maps: Tensor, sigma: Tensor) -> Tensor:
    """As two matrix products, which cost the same for any width."""
    places = torch.arange(maps.shape[2], device=maps.device)
    exponents = -0.5 * ((places[:, None] - places) / sigma.clamp(min=0.05)).square()
    weights = exponents.clamp(min=-30).softmax(dim=3)  # smaller weights would be denormal, and slow
    return weights @ maps @ weights.mT


def resample(maps: Tensor, grid: Tensor, padding: str = "reflection") -> Tensor:
    """`grid` is (B, 2, h, w): x and y in -1..1."""
    return functional.grid_sample(maps, grid.permute(0, 2, 3, 1), padding_mode=padding, align_corners=False)


def plain_grid(side: int, device: torch.device) -> Tensor:
    centres = (2 * torch.arange(side, device=device) + 1) / side - 1
    return torch.stack(torch.meshgrid(centres, centres, indexing="xy"))[None]


def grey(rgb: Tensor) -> Tensor:
    return rgb.mean(dim=1, keepdim=True)
