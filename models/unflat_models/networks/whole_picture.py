"""The whole-picture pass: a LoRA for DINOv2, and a decoder for depth, sky, normals and the camera."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from unflat_models.networks.dinov2 import SIZES, TAPS, Block, as_grid
from unflat_models.networks.layers import Readout, Residual, convolution, pixel_shuffle, resize, sky_logits
from unflat_models.networks.lora import LoRA

HEAD_WIDTH = 64
CELLS_PER_TOKEN = 4  # along a side of the output
USUAL_LOG_HALF_DIAGONAL = math.log(0.7)


class Overview(NamedTuple):
    log_inverse_depth: Tensor  # (B, 1, h, w), up to a constant
    sky: Tensor  # (B, 1, h, w), logits
    normals: Tensor  # (B, 3, h, w), in camera axes, not yet of unit length
    log_half_diagonal: Tensor  # (B,), of the picture at distance 1
    up: Tensor  # (B, 3), unit length
    mean_log_inverse_depth: Tensor  # (B,), in 1/metres
    lens_response: Tensor  # (B,), as in Estimate


@dataclass(frozen=True)
class WholePictureConfig:
    backbone: str = "dinov2_vits14"
    tokens: int = 430  # of a picture, near the end of training
    lora_rank: int = 32
    lora_scale: float = 1.0
    first_adapted_block: int = 4
    blocks: int = 2  # of the decoder's own transformer
    widths: tuple[int, ...] = (192, 64, 32)  # at one, two and four cells along a token's side
    second_pass: bool = True  # on more tokens, for the detail that 0.1.0's high-resolution pass does not give


class WholePicture(nn.Module):
    Config = WholePictureConfig

    def __init__(self, config: WholePictureConfig) -> None:
        super().__init__()
        self.config = config
        backbone_width, backbone_depth, _ = SIZES[config.backbone]
        width, half, quarter = config.widths
        adapted = range(config.first_adapted_block, backbone_depth)
        self.changes = LoRA(backbone_width, adapted, config.lora_rank, config.lora_scale)
        self.gather = nn.Linear(len(TAPS) * backbone_width, width)
        self.place = nn.Linear(4, width)
        blocks = [Block(width, width // HEAD_WIDTH) for _ in range(config.blocks)]
        self.blocks = nn.Sequential(*blocks, nn.LayerNorm(width))
        self.to_half = pixel_shuffle(width, half)
        self.half_detail = pixel_shuffle(2 * backbone_width, half)
        self.at_half = Residual(half)
        self.to_quarter = pixel_shuffle(half, quarter)
        self.colour_detail = nn.Sequential(convolution(3, 16, 2), nn.Conv2d(16, quarter, 3, padding=1))
        self.at_quarter = Residual(quarter)
        self.coarse_maps = Readout(width, 5)
        self.fine_maps = Readout(quarter, 5)
        self.summary = nn.Sequential(nn.Linear(2 * width, width), nn.GELU())
        self.camera = Readout(width, 7)

    def forward(self, pixels: Tensor, taps: list[Tensor], rows: int, columns: int) -> Overview:
        """From normalised pixels and the adapted backbone's tokens at TAPS."""
        tokens = self.gather(torch.cat(taps, dim=-1)) + self.place(_positions(rows, columns, pixels.device))
        tokens = self.blocks(tokens.float())
        grid = as_grid(tokens, rows, columns)
        size = (CELLS_PER_TOKEN * rows, CELLS_PER_TOKEN * columns)

        half = self.to_half(grid) + self.half_detail(as_grid(torch.cat(taps[:2], dim=-1), rows, columns))
        colours = functional.interpolate(pixels, (2 * size[0], 2 * size[1]), mode="bilinear", antialias=True)
        quarter = self.at_quarter(self.to_quarter(self.at_half(half)) + self.colour_detail(colours))
        maps = resize(self.coarse_maps(grid), size) + self.fine_maps(quarter)

        camera = self.camera(self.summary(torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=-1)))
        return Overview(
            log_inverse_depth=maps[:, :1] * camera[:, 0, None, None, None].exp(),
            sky=sky_logits(maps[:, 1:2]),
            normals=maps[:, 2:],
            log_half_diagonal=USUAL_LOG_HALF_DIAGONAL + 0.5 * camera[:, 1],
            up=functional.normalize(0.3 * camera[:, 2:5] + camera.new_tensor([0, 1, 0]), dim=1),
            mean_log_inverse_depth=camera[:, 5] - 1,
            lens_response=camera[:, 6].sigmoid(),
        )


def _positions(rows: int, columns: int, device: torch.device) -> Tensor:
    """Where each token lies, in half diagonals, and the same squared. The class token stands at a corner."""
    y, x = torch.meshgrid(*(torch.arange(count) * 2.0 + 1 - count for count in (rows, columns)), indexing="ij")
    positions = torch.stack([x, y], dim=-1).flatten(0, 1) / math.hypot(rows, columns)
    positions = torch.cat([positions[:1], positions])
    return (3 * torch.cat([positions, positions**2], dim=-1)).to(device)


def token_grid(aspect: float, tokens: int) -> tuple[int, int]:
    """Rows and columns for a picture of this width over height."""
    rows = min(max(round(math.sqrt(tokens / aspect)), 4), tokens // 4)
    return rows, max(round(tokens / rows), 4)
