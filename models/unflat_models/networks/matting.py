"""The matting network: a picture and a rough near/far map in, the near side's coverage out.

As in Background Matting V2 (Lin et al. 2021), a U-Net gives coarse coverage of the whole picture, and a shallow head
refines it at full size, in tiles. Both are told how each colour lies between the two sides' local means, a quotient
that convolutions are slow to learn.
"""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from unflat_models.networks.layers import Readout, Residual, convolution, resize

CELL = 4  # pixels to a cell of the coarse coverage
GUIDES = 5  # at half size: rough, steepness, rim, before sky, and whether the depth is measured
COLOUR_CUES = 7
COLOUR_GAIN = 4  # lets differences of colour stay near 1
LOGIT_GAIN = 4
ROUGH_PRIOR = 2  # log odds that the rough map is right
LEAST_CONTRAST = 0.04  # between the two sides' colours, in 0..1; below it they tell little
WIDE_CELLS = 4  # a side's mean colour falls back on cells this many times as wide
NEXT_TO_NOTHING = 0.01  # as a weight


@dataclass(frozen=True)
class MattingConfig:
    widths: tuple[int, ...] = (32, 48, 64, 96)  # of the U-Net, from quarter size down
    head_blocks: int = 2


class MattingNetwork(nn.Module):
    Config = MattingConfig

    def __init__(self, config: MattingConfig) -> None:
        super().__init__()
        self.config = config
        width, pairs = config.widths[0], list(pairwise(config.widths))
        self.stem = nn.Conv2d(3 + GUIDES, width, 4, 2, 1)
        self.colour_stem = nn.Conv2d(COLOUR_CUES, width, 1)
        self.first = Residual(width)
        self.down = nn.ModuleList(nn.Sequential(convolution(narrow, wide, 2), Residual(wide)) for narrow, wide in pairs)
        self.narrowers = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for narrow, wide in pairs)
        self.up = nn.ModuleList(Residual(narrow) for narrow, _ in pairs)
        self.coarse_readout = Readout(width, 1)
        self.head_stem = nn.Conv2d(COLOUR_CUES + 1, width, 4, 2, 1)
        self.head = nn.Sequential(*(Residual(width) for _ in range(config.head_blocks)), Readout(width, 4))

    def forward(self, half_pixels: Tensor, guides: Tensor) -> tuple[Tensor, Tensor]:
        """From the picture in 0..1 and the guides, both at half size, to two maps at quarter size.

        The first holds the coverage's logit, then the near and the far side's colours. The second holds features.
        """
        colours, cells = functional.avg_pool2d(half_pixels, 2), functional.avg_pool2d(guides, 2)
        rough, rim = cells[:, :1], cells[:, 2:3]
        cues = _colour_cues(colours, _side_colours(colours, (1 + rough) / 2, rim))
        inputs = torch.cat([COLOUR_GAIN * (half_pixels - 0.5), guides], dim=1)
        levels = [self.first((self.stem(_channels_last(inputs)) + self.colour_stem(_channels_last(cues))).relu_())]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for level, skip in reversed(list(enumerate(levels))):
            features = self.up[level](skip + resize(self.narrowers[level](features), skip.shape[2:]))
        logits = LOGIT_GAIN * self.coarse_readout(features) + ROUGH_PRIOR * rough
        return torch.cat([logits, _side_colours(colours, logits.detach().sigmoid(), rim)], dim=1), features

    def refine(self, pixels: Tensor, coarse: Tensor, features: Tensor) -> Tensor:
        """The coverage's logits at full size, for the whole picture or for tiles of it and of forward()'s maps."""
        logits, sides = resize(coarse, pixels.shape[2:]).split([1, 6], dim=1)
        cues = torch.cat([_colour_cues(pixels, sides.detach()), logits.tanh()], dim=1)
        detail = self.head_stem(_channels_last(cues))
        change = self.head((detail + resize(features, detail.shape[2:])).relu_())
        return logits + LOGIT_GAIN * functional.pixel_shuffle(change.contiguous(), 2)


def _side_colours(colours: Tensor, coverage: Tensor, rim: Tensor) -> Tensor:
    """(B, 6, h, w): the local mean colours of the near and the far side, by normalised convolution."""
    means = []
    for share in (coverage, 1 - coverage):
        weight = rim * share.square().square() + NEXT_TO_NOTHING**2  # mixed cells count for little
        sums = _channels_last(torch.cat([colours * weight, weight], dim=1))
        wide = resize(_smooth(_smooth(functional.avg_pool2d(sums, WIDE_CELLS))), sums.shape[2:])
        close = _smooth(sums)
        means.append((close[:, :3] + NEXT_TO_NOTHING * wide[:, :3] / wide[:, 3:]) / (close[:, 3:] + NEXT_TO_NOTHING))
    return torch.cat(means, dim=1)


def _colour_cues(colours: Tensor, sides: Tensor) -> Tensor:
    """(B, COLOUR_CUES, h, w): the differences from both sides' colours, and the coverage that they alone imply."""
    from_near, from_far = colours - sides[:, :3], colours - sides[:, 3:]
    contrast = from_far - from_near
    strength = contrast.square().sum(dim=1, keepdim=True) + LEAST_CONTRAST**2
    implied = ((from_near + from_far) * contrast).sum(dim=1, keepdim=True) / strength
    return torch.cat([COLOUR_GAIN * from_near, COLOUR_GAIN * from_far, implied.clamp(-2, 2)], dim=1)


def _smooth(maps: Tensor) -> Tensor:
    return functional.avg_pool2d(maps, 3, 1, 1, count_include_pad=False)


def _channels_last(maps: Tensor) -> Tensor:
    return maps.contiguous(memory_format=torch.channels_last)
