"""Linear layers in int8 on x86, by the oneDNN kernel that torch's own compiler emits. torch.ao is deprecated."""

import torch
from torch import Tensor, nn

LEVELS = 255  # of an input
# Without VNNI, two products are added in 16 bits, and 2 × 255 × 64 is the most that does not saturate.
LARGEST_WEIGHT = 64
USUAL_TOKENS = 1024  # for which oneDNN lays the weights out
TINY = 1e-20


class Int8Linear(nn.Module):
    """Each output has a scale of its own, and so has each token: DINOv2 makes a few of them very large."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.scales = layer.weight.abs().amax(dim=1).clamp(min=TINY) / LARGEST_WEIGHT
        weights = (layer.weight / self.scales[:, None]).round_()
        self.sums = weights.sum(dim=1) * self.scales
        self.bias = layer.bias.clone()  # lets go of the mapped file
        self.zeros = torch.zeros(layer.out_features, dtype=torch.int64)
        self.packed = torch.ops.onednn.qlinear_prepack(weights.to(torch.int8), [USUAL_TOKENS, layer.in_features])

    def forward(self, tokens: Tensor) -> Tensor:
        """float32, whatever the tokens' type."""
        tokens = tokens.float()
        least = tokens.amin(dim=-1, keepdim=True)
        step = (tokens.amax(dim=-1, keepdim=True) - least).clamp_(min=TINY) / LEVELS
        levels = (tokens - least).div_(step).add_(0.5).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return products.mul_(step).addcmul_(least, self.sums).add_(self.bias)


def quantise(network: nn.Module) -> None:
    """Replaces every linear layer of a frozen network in float32."""
    for name, layer in network.named_children():
        if isinstance(layer, nn.Linear):
            setattr(network, name, Int8Linear(layer))
        else:
            quantise(layer)


def is_fast() -> bool:
    """Arm is left out: torch's build for macOS has no such kernel."""
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()
