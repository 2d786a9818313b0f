"""The high-resolution SSI pass: a decoder on the frozen first three stages of ResNet-18. It sees about 250 px."""

from dataclasses import dataclass
from itertools import pairwise

from torch import Tensor, nn

from unflat_models.networks.layers import Readout, Residual, convolution, resize
from unflat_models.networks.resnet import STAGE_WIDTHS

RECEPTIVE_FIELD = 224
FEATURE_GAIN = 0.3  # ResNet's features are several times larger than 1


@dataclass(frozen=True)
class HighResolutionConfig:
    backbone: str = "resnet18"
    widths: tuple[int, ...] = (16, 32, 64, 96)


class HighResolution(nn.Module):
    Config = HighResolutionConfig

    def __init__(self, config: HighResolutionConfig) -> None:
        super().__init__()
        self.config = config
        half, quarter, eighth, sixteenth = widths = config.widths
        self.skips = nn.ModuleList(
            nn.Conv2d(given, width, 1) for given, width in zip((64, *STAGE_WIDTHS), widths, strict=True)
        )
        self.mixers = nn.ModuleList(
            [
                convolution(half, half),
                Residual(quarter),
                Residual(eighth),
                nn.Sequential(Residual(sixteenth), Residual(sixteenth)),
            ]
        )
        self.narrowers = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for narrow, wide in pairwise(widths))
        self.readout = Readout(half, 1)

    def forward(self, features: list[Tensor]) -> Tensor:
        """SSI disparity (B, 1, H / 2, W / 2), about 0..1 within any one receptive field."""
        maps = self.mixers[3](FEATURE_GAIN * self.skips[3](features[3]))
        for level in (2, 1, 0):
            skip = FEATURE_GAIN * self.skips[level](features[level])
            maps = self.mixers[level](skip + resize(self.narrowers[level](maps), skip.shape[2:]))
        return self.readout(maps) + 0.5
