"""Other models with random weights, for checks and timings where the real ones are out of reach."""

from typing import Any

import torch
from torch import nn

from unflat_models.networks import dinov2
from unflat_models.networks.depth_anything import TAPS, DepthAnything
from unflat_models.networks.moge2 import LEVELS, RESAMPLERS, MoGe2

# Size: tapped blocks, and residual blocks in each inner level of the neck.
MOGE_SIZES = {"s": ([5, 11], 1), "b": ([5, 11], 1), "l": ([5, 11, 17, 23], 2)}
# x, y and log z as multiples of the view plane's u and v: a slope that recedes upwards, through a usual lens.
SLOPE = ((0.7, 0.0), (0.0, 0.7), (0.0, -1.0))
SURELY_SOLID = 4.0  # a logit


def moge_config(size: str, output_mapping: str = "exp") -> dict[str, Any]:
    """The model_config of the published checkpoint of size s, b or l."""
    backbone = f"dinov2_vit{size}14"
    width = dinov2.SIZES[backbone][0]
    taps, neck_blocks = MOGE_SIZES[size]
    widths = [width, 256, 128, 64, 32]

    def stack(inputs: list[int], blocks: int, outputs: int | None) -> dict[str, Any]:
        return {
            "dim_in": inputs,
            "dim_res_blocks": widths,
            "dim_out": [None, None, None, None, outputs] if outputs else None,
            "num_res_blocks": [0, blocks, blocks, blocks, 0],
            "res_block_in_norm": "none",
            "res_block_hidden_norm": "none",
            "resamplers": RESAMPLERS,
        }

    return {
        "encoder": {"backbone": backbone, "intermediate_layers": taps, "dim_out": width},
        "neck": stack([width + 2, 2, 2, 2, 2], neck_blocks, None),
        "points_head": stack(widths, 1, 3),
        "normal_head": stack(widths, 1, 3),
        "mask_head": stack(widths, 1, 1),
        "scale_head": {"dims": [width, width, width, 1]},
        "remap_output": output_mapping,
        "num_tokens_range": [1200, 3600],
    }


@torch.no_grad()
def random_moge(config: dict[str, Any]) -> MoGe2:
    """Random but for one small layer, which lays the noise on a slope, so that a camera and a scene come out."""
    torch.manual_seed(0)
    network = MoGe2(config)
    network.encoder.image_mean[0, :, 0, 0] = torch.tensor(dinov2.PIXEL_MEAN)
    network.encoder.image_std[0, :, 0, 0] = torch.tensor(dinov2.PIXEL_STD)
    weights, last = network.state_dict(), LEVELS - 1
    output, entry = (weights[f"points_head.{name}_blocks.{last}.weight"].flatten(1) for name in ("output", "input"))
    output[:2] *= 0.1  # little sideways noise
    weights[f"points_head.output_blocks.{last}.bias"].zero_()
    weights[f"neck.input_blocks.{last}.weight"][..., 0, 0] = torch.linalg.pinv(output @ entry) @ torch.tensor(SLOPE)
    weights[f"mask_head.output_blocks.{last}.bias"].fill_(SURELY_SOLID)
    return network.eval().requires_grad_(False)


def random_depth_anything() -> DepthAnything:
    torch.manual_seed(0)
    network = DepthAnything()
    nn.init.ones_(network.get_parameter("head.conv3.bias"))  # clear of the last ReLU
    return network.eval().requires_grad_(False)


def authors_depth_anything() -> Any:
    """transformers' own model, in the shape of the published one. Only tests and timings have that package."""
    import transformers

    backbone = {
        "model_type": "dinov2",
        "image_size": 518,
        "hidden_size": 384,
        "num_attention_heads": 6,
        "out_indices": [tap + 1 for tap in TAPS],
        "reshape_hidden_states": False,
    }
    torch.manual_seed(0)
    config = transformers.DepthAnythingConfig(backbone_config=backbone)
    return transformers.DepthAnythingForDepthEstimation(config).eval().requires_grad_(False)
