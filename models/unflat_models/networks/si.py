"""The SI network: the picture and both SSI estimates in, log inverse depth and sky at the picture's size out.

Regressing depth outright gives soft outlines, since the mean of two surfaces is the safest guess at an uncertain edge.
So each pixel chooses between the low estimate and the nearer and farther surfaces around it, and then corrects that.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from unflat_models.networks.layers import Readout, Residual, convolution, resize

STRIDE = 16  # the sides of the input are multiples of it
REACHES = (3, 8, 20)  # pixels within which another surface is looked for
CHOICES = 1 + 2 * len(REACHES)
CONDITIONS = CHOICES + 3
TYPICAL_STEP = 0.03  # in log depth
# Gains that let inputs and raw outputs stay near 1, where a network learns fastest.
HIGH_DETAIL_GAIN = 10
LOGIT_GAIN = 4
CORRECTION_GAIN = 0.05
SKY_PRIOR = 4  # log odds that the low estimate's sky stands


@dataclass(frozen=True)
class SiConfig:
    widths: tuple[int, ...] = (32, 48, 64, 96)  # of the U-Net, from half size down
    high_input: bool = True  # whether it is given the high-resolution pass


class Sharpened(NamedTuple):
    logits: Tensor  # (B, CHOICES, H, W)
    correction: Tensor  # (B, 1, H, W)
    sky: Tensor  # (B, 1, H, W), logits

    def change(self, choices: Tensor, inverse_temperature: float = 1) -> Tensor:
        """What to add to the low estimate."""
        return ((inverse_temperature * self.logits).softmax(dim=1) * choices).sum(dim=1, keepdim=True) + self.correction


def choices_around(low: Tensor) -> Tensor:
    """(B, CHOICES, H, W): the steps from the low estimate's log inverse depth to the surfaces that a pixel may join."""
    extremes, reach, surfaces = torch.cat([low, -low], dim=1), 0, [low]
    for wanted in REACHES:
        while reach < wanted:
            step = min(wanted - reach, 2 * reach + 1)
            extremes, reach = _dilate_by(extremes, step), reach + step
        surfaces += [extremes[:, :1], -extremes[:, 1:]]
    return torch.cat(surfaces, dim=1) - low


def _dilate_by(maps: Tensor, step: int) -> Tensor:
    """The greatest of nine pixels `step` apart. Growing steps dilate by a square far faster than max pooling does."""
    padded = functional.pad(maps, (step,) * 4, mode="replicate")
    for axis in (2, 3):
        before, middle, after = (padded.narrow(axis, start, maps.shape[axis]) for start in (0, step, 2 * step))
        padded = torch.maximum(before, middle).clamp_(min=after)
    return padded


def conditioning(choices: Tensor, low: Tensor, high: Tensor, sky: Tensor) -> Tensor:
    """(B, CONDITIONS, H, W). None depends on either estimate's free scale, and a crop's are the whole picture's."""
    steps = torch.cat([choices[:, 1:], _high_pass(low, 4), _high_pass(low, 16)], dim=1) / TYPICAL_STEP
    compressed = steps * (1 + steps.abs()).rsqrt() / 2  # a large step grows only as its root
    return torch.cat([compressed, HIGH_DETAIL_GAIN * _high_pass(high, 8), sky], dim=1)


def _high_pass(maps: Tensor, cell: int) -> Tensor:
    cells = functional.pad(functional.avg_pool2d(maps, cell), (1, 1, 1, 1), mode="replicate")
    return maps - resize(functional.avg_pool2d(cells, 3, 1), maps.shape[2:])


class SiNetwork(nn.Module):
    Config = SiConfig

    def __init__(self, config: SiConfig) -> None:
        super().__init__()
        self.config = config
        pairs = list(pairwise(config.widths))
        self.stem = nn.Sequential(nn.Conv2d(3 + CONDITIONS, config.widths[0], 4, 2, 1), nn.ReLU(inplace=True))
        self.down = nn.ModuleList(nn.Sequential(convolution(narrow, wide, 2), Residual(wide)) for narrow, wide in pairs)
        self.narrowers = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for narrow, wide in pairs)
        self.up = nn.ModuleList(Residual(narrow) for narrow, _ in pairs)
        self.readout = Readout(config.widths[0], 4 * (CHOICES + 2))

    def forward(self, pixels: Tensor, conditions: Tensor) -> Sharpened:
        inputs = torch.cat([pixels, conditions], dim=1).contiguous(memory_format=torch.channels_last)
        levels = [self.stem(inputs)]
        for down in self.down:
            levels.append(down(levels[-1]))
        maps = levels.pop()
        for level in reversed(range(len(levels))):
            maps = self.up[level](levels[level] + resize(self.narrowers[level](maps), levels[level].shape[2:]))
        outputs = functional.pixel_shuffle(self.readout(maps).contiguous(), 2)
        logits, correction, sky = outputs.split([CHOICES, 1, 1], dim=1)
        low_sky = conditions[:, -1:]
        sky = LOGIT_GAIN * sky + 2 * SKY_PRIOR * low_sky - SKY_PRIOR
        return Sharpened(LOGIT_GAIN * logits, CORRECTION_GAIN * correction, sky)
