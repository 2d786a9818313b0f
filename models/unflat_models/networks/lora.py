"""LoRA (Hu et al. 2021): low-rank changes to the weights of a frozen DINOv2."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn
from torch.func import functional_call

# Outputs and inputs, in multiples of the backbone's width.
ADAPTED_LAYERS = {"attn.qkv": (3, 1), "attn.proj": (1, 1), "mlp.fc1": (4, 1), "mlp.fc2": (1, 4)}


class LoRA(nn.Module):
    def __init__(self, width: int, blocks: range, rank: int, scale: float) -> None:
        super().__init__()
        self.scale = scale  # a small one keeps what the backbone knows of real photos
        self.names = [f"blocks.{block}.{layer}.weight" for block in blocks for layer in ADAPTED_LAYERS]
        sides = [(width * rows, width * columns) for rows, columns in ADAPTED_LAYERS.values()] * len(blocks)
        self.left = nn.ParameterList(torch.zeros(rows, rank) for rows, _ in sides)
        self.right = nn.ParameterList(nn.init.normal_(torch.empty(rank, columns), std=0.03) for _, columns in sides)

    def forward(self, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Those of the backbone's weights that change."""
        changes = zip(self.names, self.left, self.right, strict=True)
        return {name: torch.addmm(weights[name], left, right, alpha=self.scale) for name, left, right in changes}


def adapted(backbone: nn.Module, lora: LoRA | None) -> Callable:
    """The backbone as a function through which the LoRA can be trained."""
    changed = lora(dict(backbone.named_parameters())) if lora else {}
    return lambda *inputs: functional_call(backbone, changed, inputs)
