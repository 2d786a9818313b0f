"""Small parts that our own networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU(inplace=True))


def pixel_shuffle(inputs: int, outputs: int, factor: int = 2) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, factor**2 * outputs, 1), nn.PixelShuffle(factor))


def sky_logits(raw: Tensor) -> Tensor:
    """From an output that stays near 1, and is 0 before training: most of a picture is not sky."""
    return 4 * raw - 2


def resize(maps: Tensor, size: tuple[int, ...]) -> Tensor:
    return functional.interpolate(maps, size, mode="bilinear")


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(convolution(width, width), nn.Conv2d(width, width, 3, padding=1))

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.change(maps)


class Readout(nn.Module):
    """A last 1 × 1 convolution that stays in float32: depth rounded to bf16 would show as terraces."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.gains = nn.Parameter(nn.init.normal_(torch.empty(outputs, inputs), std=0.01))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, maps: Tensor) -> Tensor:
        with torch.autocast(maps.device.type, enabled=False):
            return functional.linear(maps.float().movedim(1, -1), self.gains, self.bias).movedim(-1, 1)
