"""The Fill's network: a picture with holes and the depth of each pixel's surface in, the whole picture out.

It is a plain gated U-Net, which predicts pixels and searches for no patches. It adds them to a smooth blend of each
surface's own colours, so that no nearer thing tints a hole, and a plain wall stays exact. It also chooses, for each
pixel, how much of the reflection-padded fine detail to let through.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from unflat_models.networks.layers import Readout, resize

MULTIPLE = 16  # of which a picture's sides must be
CUES = 13
DETAIL_GAIN = 6  # lets departures from the blend stay near 1
GRAIN_GAIN = 30  # so does common grain, under asinh
PLAIN_CONTRAST = 0.5 / 255
SLOPE_GAIN = 100  # a floor's slope and an outline's step both stay near 1 under asinh


@dataclass(frozen=True)
class InpaintingConfig:
    widths: tuple[int, ...] = (32, 64, 96, 192)  # from half size down
    down_blocks: tuple[int, ...] = (1, 2, 5)  # from quarter size down
    up_blocks: tuple[int, ...] = (1, 2, 3)  # from half size down


class Holed(NamedTuple):
    """(B, channels, h, w). A pixel is in at most one of the three masks, and one in none is hidden from the network."""

    rgb: Tensor  # in 0..1
    blend: Tensor  # the `surface_blend` of the known and the coarse pixels
    padding: Tensor  # the `padded_detail` of the known pixels
    known: Tensor  # it shows its surface and nothing else
    doubtful: Tensor  # it may have the fringe or the strands of a nearer thing
    coarse: Tensor  # it was painted at a smaller size
    depth: Tensor  # damped log inverse depth of the surface that the result is to show


class Gated(nn.Module):
    """A residual block that can shut each channel, as in gated convolution (Yu et al. 2019)."""

    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.values = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
        self.gate = nn.Conv2d(width, width, 1)
        self.change = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, maps: Tensor) -> Tensor:
        return self.change(self.values(maps).relu_() * self.gate(maps).sigmoid_()).add_(maps)


class InpaintingNetwork(nn.Module):
    Config = InpaintingConfig

    def __init__(self, config: InpaintingConfig) -> None:
        super().__init__()
        self.config = config
        finest, pairs = config.widths[0], list(pairwise(config.widths))
        self.stem = nn.Conv2d(CUES, finest, 4, 2, 1)
        self.down = nn.ModuleList(
            nn.Sequential(nn.Conv2d(narrow, wide, 4, 2, 1), *_blocks(wide, count))
            for (narrow, wide), count in zip(pairs, config.down_blocks, strict=True)
        )
        self.narrowers = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for narrow, wide in pairs)
        self.up = nn.ModuleList(
            _blocks(narrow, count) for (narrow, _), count in zip(pairs, config.up_blocks, strict=True)
        )
        self.readout = Readout(finest, 6 * 4)

    def forward(self, holed: Holed, noise: Tensor) -> Tensor:
        """RGB in about 0..1, in which only the known pixels are unchanged. The unit `noise` seeds its grain."""
        levels = [self.stem(_cues(holed, noise))]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for level, skip in reversed(list(enumerate(levels))):
            features = self.up[level](skip + resize(self.narrowers[level](features), skip.shape[2:]))
        detail, gates = functional.pixel_shuffle(self.readout(features).contiguous(), 2).chunk(2, dim=1)
        trust, fine_share, broad_share = (DETAIL_GAIN * gates).sigmoid().chunk(3, dim=1)
        broad = functional.avg_pool2d(holed.padding, 3, 1, 1)
        padding = fine_share * (holed.padding - broad) + broad_share * broad
        painted = holed.blend + _freedom(holed) * detail / DETAIL_GAIN + padding
        return torch.lerp(painted, holed.rgb, holed.known + holed.doubtful * trust)


def _blocks(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(Gated(width, dilation=1 + index % 2 * (count > 2)) for index in range(count)))


def _freedom(holed: Holed) -> Tensor:
    """0..1: how far the network may leave the blend. On a plain wall or sky, anything that it added would show."""
    grain, colours = (functional.avg_pool2d(each, MULTIPLE) for each in (holed.padding.abs(), holed.blend))
    slope = colours - functional.avg_pool2d(functional.pad(colours, (1, 1, 1, 1), "replicate"), 3, 1)
    contrast = functional.max_pool2d((grain + slope.abs()).float().mean(dim=1, keepdim=True), 3, 1, 1)
    return resize(contrast / (contrast + PLAIN_CONTRAST), holed.blend.shape[2:])


def _cues(holed: Holed, noise: Tensor) -> Tensor:
    shown = torch.lerp(holed.blend, holed.rgb, holed.doubtful)
    detail = DETAIL_GAIN * (shown - resize(functional.avg_pool2d(holed.blend, 8), shown.shape[2:]))
    slopes = [holed.depth.diff(dim=axis, prepend=holed.depth.narrow(axis, 0, 1)) for axis in (3, 2)]
    slopes = [(SLOPE_GAIN * each).asinh() / 2 for each in slopes]
    grain = (GRAIN_GAIN * holed.padding[:, 1:2]).asinh() / 2
    masks = (holed.known, holed.doubtful, holed.coarse)
    return torch.cat([detail, 4 * holed.blend - 2, *masks, *slopes, noise / 3, grain], dim=1)
