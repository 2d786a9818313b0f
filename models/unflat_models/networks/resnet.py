"""The first three stages of ResNet-18 (He et al. 2016)."""

from collections.abc import Mapping

from torch import Tensor, nn
from torch.nn import functional

STAGE_WIDTHS = (64, 128, 256)
BATCH_NORM_EPSILON = 1e-5


class _BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, outputs // inputs, 1)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1)
        self.downsample = nn.Sequential(*[nn.Conv2d(inputs, outputs, 1, 2)] * (inputs != outputs))

    def forward(self, maps: Tensor) -> Tensor:
        return self.conv2(self.conv1(maps).relu_()).add_(self.downsample(maps)).relu_()


class ResNet(nn.Module):
    """Under timm's names, with each batch norm folded into its convolution."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(_BasicBlock(max(width // 2, 64), width), _BasicBlock(width, width)) for width in STAGE_WIDTHS
        )

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """Features at a half, a quarter, an eighth and a sixteenth of the normalised pixels' size."""
        half = self.conv1(pixels).relu_()
        quarter = self.layer1(functional.max_pool2d(half, 3, 2, 1))
        eighth = self.layer2(quarter)
        return [half, quarter, eighth, self.layer3(eighth)]


def fold_batch_norms(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """ResNet's weights from the published ResNet-18."""
    folded = {}
    for name, kernel in weights.items():
        if kernel.dim() == 4 and not name.startswith("layer4"):
            layer = name.removesuffix(".weight")
            norm = layer.replace("conv", "bn").replace("downsample.0", "downsample.1")
            gain = weights[f"{norm}.weight"] * (weights[f"{norm}.running_var"] + BATCH_NORM_EPSILON).rsqrt()
            folded[name] = kernel * gain.view(-1, 1, 1, 1)
            folded[f"{layer}.bias"] = weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]
    return folded
