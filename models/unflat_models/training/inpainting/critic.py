"""Tells painted places from true ones, patch by patch.

As in Projected GAN (Sauer et al. 2021) it looks at a frozen network's features, which the perceptual loss has already
paid for. One more head looks at the pixels' finest detail, which those features pass over.
"""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

WIDTH = 64
LEAK = 0.2


class Critic(nn.Module):
    def __init__(self, widths: Sequence[int], strides: Sequence[int]) -> None:
        super().__init__()
        self.heads = nn.ModuleList(_head(*each) for each in zip(widths, strides, strict=True))

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        """Log odds that each patch is true."""
        return [head(level).float() for head, level in zip(self.heads, levels, strict=True)]


def _head(inputs: int, stride: int) -> nn.Sequential:
    return nn.Sequential(
        spectral_norm(nn.Conv2d(inputs, WIDTH, stride + 2, stride, 1)),
        nn.LeakyReLU(LEAK, inplace=True),
        spectral_norm(nn.Conv2d(WIDTH, WIDTH, 3, 2, 1)),
        nn.LeakyReLU(LEAK, inplace=True),
        nn.Conv2d(WIDTH, 1, 1),
    )
