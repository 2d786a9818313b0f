"""The high-resolution pass: a feature-pyramid decoder whose detail is right and whose large shapes need not be.

It stands on DINOv2 with a LoRA. One that 0.1.0 trained stands on ResNet-18, and gives only disparity.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from unflat_models.networks import dinov2, resnet
from unflat_models.networks.layers import Readout, Residual, convolution, pixel_shuffle, resize, sky_logits
from unflat_models.networks.lora import LoRA

CELL = 16  # pixels along a side of the coarsest feature, which is one token
FEATURE_GAIN = 0.3  # a backbone's features are several times larger than 1


@dataclass(frozen=True)
class HighResolutionConfig:
    backbone: str = "resnet18"
    widths: tuple[int, ...] = (16, 32, 64, 96)  # from half size down to a sixteenth
    receptive_field: int = 224  # pixels; for a transformer, the size at which it was pretrained
    lora_rank: int = 0
    lora_scale: float = 1.0

    @property
    def is_transformer(self) -> bool:
        return self.backbone in dinov2.SIZES


class Detail(NamedTuple):
    """Maps (B, 1, H, W)."""

    disparity: Tensor  # about 0..1, with 0 for sky
    log_inverse_depth: Tensor | None = None  # up to a constant
    sky: Tensor | None = None  # logits


class Reassemble(nn.Module):
    """A pyramid from a transformer's tokens, as in DPT (Ranftl et al. 2021). The picture adds what is finer."""

    def __init__(self, token_width: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        half, quarter, eighth, sixteenth = widths
        self.picture_half = nn.Sequential(convolution(3, half, 2), convolution(half, half))
        self.picture_quarter = convolution(half, quarter, 2)
        self.quarter = pixel_shuffle(2 * token_width, quarter, factor=4)
        self.eighth = pixel_shuffle(2 * token_width, eighth)
        self.sixteenth = nn.Conv2d(len(dinov2.TAPS) * token_width, sixteenth, 1)

    def forward(self, pixels: Tensor, backbone: Callable) -> list[Tensor]:
        rows, columns = pixels.shape[2] // CELL, pixels.shape[3] // CELL
        patches = functional.interpolate(pixels, (rows * dinov2.PATCH, columns * dinov2.PATCH), mode="bilinear")
        taps = backbone(patches, dinov2.TAPS)
        early, middle, every = (
            dinov2.as_grid(torch.cat(some, -1), rows, columns) for some in (taps[:2], taps[1:3], taps)
        )
        half = self.picture_half(pixels.contiguous(memory_format=torch.channels_last))
        return [half, self.quarter(early) + self.picture_quarter(half), self.eighth(middle), self.sixteenth(every)]


class HighResolution(nn.Module):
    Config = HighResolutionConfig

    def __init__(self, config: HighResolutionConfig) -> None:
        super().__init__()
        self.config = config
        half, quarter, eighth, sixteenth = widths = config.widths
        given = widths if config.is_transformer else (64, *resnet.STAGE_WIDTHS)
        self.skips = nn.ModuleList(nn.Conv2d(inputs, width, 1) for inputs, width in zip(given, widths, strict=True))
        coarsest = nn.Sequential(Residual(sixteenth), Residual(sixteenth))
        self.mixers = nn.ModuleList([convolution(half, half), Residual(quarter), Residual(eighth), coarsest])
        self.narrowers = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for narrow, wide in pairwise(widths))
        self.readout = Readout(half, 2 * 4 if config.is_transformer else 1)
        self.changes = None
        if config.is_transformer:
            token_width, depth, _ = dinov2.SIZES[config.backbone]
            self.changes = LoRA(token_width, range(depth), config.lora_rank, config.lora_scale)
            self.reassemble = Reassemble(token_width, widths)
            self.coarse_readout = Readout(sixteenth, 2)  # keeps large values, and their rounding, out of the fine maps

    def forward(self, pixels: Tensor, backbone: Callable) -> Detail:
        """From normalised pixels whose sides are multiples of CELL."""
        size = pixels.shape[2:]
        features = self.reassemble(pixels, backbone) if self.config.is_transformer else backbone(pixels)
        maps = coarse = self.mixers[3](FEATURE_GAIN * self.skips[3](features[3]))
        for level in (2, 1, 0):
            skip = FEATURE_GAIN * self.skips[level](features[level])
            maps = self.mixers[level](skip + resize(self.narrowers[level](maps), skip.shape[2:]))
        if not self.config.is_transformer:
            return Detail(resize(self.readout(maps) + 0.5, size))
        maps = functional.pixel_shuffle(self.readout(maps).contiguous(), 2) + resize(self.coarse_readout(coarse), size)
        log_inverse_depth, sky = maps[:, :1], sky_logits(maps[:, 1:])
        return Detail(_disparity(log_inverse_depth, sky), log_inverse_depth, sky)


def _disparity(log_inverse_depth: Tensor, sky: Tensor) -> Tensor:
    land = log_inverse_depth + functional.logsigmoid(-sky.detach())
    return (land - land.detach().amax(dim=(2, 3), keepdim=True)).exp()
