"""The network that closes an object: its outline and its rough front in, its true front and its back out.

It sees no colours, so it serves every source of depth. Depths are logarithms, over the crop's width at a depth of 1:
a step of 1 is as long in depth as across the crop.
"""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from unflat_models.networks.layers import Readout, Residual, resize

SIDE = 64  # pixels of the crop
FILLED = 0.9  # of it, by the object's longer side
CUES = 14
DEPTH_GAIN = 4  # lets an object's depths stay near 1


@dataclass(frozen=True)
class SolidConfig:
    widths: tuple[int, ...] = (32, 48, 80, 112)  # from half size down
    blocks: int = 2  # at the smallest size


class SolidNetwork(nn.Module):
    """A U-Net. At its smallest size each place also hears the mean of the whole."""

    Config = SolidConfig

    def __init__(self, config: SolidConfig) -> None:
        super().__init__()
        self.config = config
        finest, widest, pairs = config.widths[0], config.widths[-1], list(pairwise(config.widths))
        self.stem = nn.Sequential(nn.Conv2d(CUES, finest, 4, 2, 1), nn.ReLU(inplace=True))
        self.down = nn.ModuleList(
            nn.Sequential(nn.Conv2d(narrow, wide, 3, 2, 1), Residual(wide)) for narrow, wide in pairs
        )
        self.wholes = nn.ModuleList(nn.Conv2d(widest, widest, 1) for _ in range(config.blocks))
        self.middle = nn.ModuleList(Residual(widest) for _ in range(config.blocks))
        self.narrowers = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for narrow, wide in pairs)
        self.up = nn.ModuleList(Residual(narrow) for narrow, _ in pairs)
        self.readout = Readout(finest, 3 * 4)

    def forward(self, cues: Tensor) -> Tensor:
        """(B, 2, SIDE, SIDE): the depths of the front and of the back."""
        levels = [self.stem(cues.contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for whole, block in zip(self.wholes, self.middle, strict=True):
            features = block(features + whole(features.relu().mean(dim=(2, 3), keepdim=True)))
        for level, skip in reversed(list(enumerate(levels))):
            features = self.up[level](skip + resize(self.narrowers[level](features), skip.shape[2:]))
        front, back, detail = functional.pixel_shuffle(self.readout(features).contiguous(), 2).chunk(3, dim=1)
        rough = cues[:, :1]
        return torch.cat([rough + front, rough * detail.sigmoid() + back + 1], dim=1) / DEPTH_GAIN
