"""MoGe-2 (Wang et al. 2025), built from a checkpoint's own config and under its parameter names."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from unflat_models.networks.dinov2 import PATCH, SIZES, DinoV2, as_grid
from unflat_models.runtime.devices import Device

Config = Mapping[str, Any]

RESAMPLERS = ["conv_transpose", "conv_transpose", "conv_transpose", "bilinear"]
LEVELS = len(RESAMPLERS) + 1  # each twice as large as the one before, starting from the token grid
CHANNELS_PER_GROUP = 32
NORMS: dict[str, Callable[[int], nn.Module]] = {
    "none": lambda width: nn.Identity(),
    "layer_norm": lambda width: nn.GroupNorm(1, width),
    "group_norm": lambda width: nn.GroupNorm(width // CHANNELS_PER_GROUP, width),
}
# From the points head's output (B, 3, H, W) to x, y and z.
OUTPUT_MAPPINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "linear": lambda raw: raw,
    "sinh": torch.sinh,
    "exp": lambda raw: torch.cat([raw[:, :2] * raw[:, 2:].exp(), raw[:, 2:].exp()], dim=1),
    "sinh_exp": lambda raw: torch.cat([raw[:, :2].sinh(), raw[:, 2:].exp()], dim=1),
}
# Bilinear doubling: how four fine pixels in a row (before, first, second, after) mix three coarse ones.
DOUBLING = ((0.75, 0.25, 0.0), (0.25, 0.75, 0.0), (0.0, 0.75, 0.25), (0.0, 0.25, 0.75))


class PointMap(NamedTuple):
    points: Tensor  # (B, 3, H, W): x right, y down, z forward and short of an unknown shift
    solid: Tensor  # (B, H, W), 0..1; low for sky
    metres_per_unit: Tensor  # (B,)


def view_plane(rows: int, columns: int, aspect: float, device: torch.device | None = None) -> Tensor:
    """Pixel centres (1, 2, rows, columns), u right and v down, on a plane whose half-diagonal is 1."""
    half_height = 1 / math.hypot(1, aspect)
    u = (torch.arange(1, 2 * columns, 2, device=device) / columns - 1) * half_height * aspect
    v = (torch.arange(1, 2 * rows, 2, device=device) / rows - 1) * half_height
    return torch.stack(torch.meshgrid(u, v, indexing="xy"), dim=-1)[None].permute(0, 3, 1, 2)


def _conv3x3(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1, padding_mode="replicate")


class Encoder(nn.Module):
    image_mean: Tensor
    image_std: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        width, depth, heads = SIZES[config["backbone"]]
        self.taps = list(config["intermediate_layers"])
        self.backbone = DinoV2(width, depth, heads)
        self.output_projections = nn.ModuleList(nn.Conv2d(width, config["dim_out"], 1) for _ in self.taps)
        self.register_buffer("image_mean", torch.zeros(1, 3, 1, 1))
        self.register_buffer("image_std", torch.ones(1, 3, 1, 1))

    def forward(self, pixels: Tensor, rows: int, columns: int) -> tuple[Tensor, Tensor]:
        """Features (B, D, rows, columns) and the class token (B, D)."""
        tapped = self.backbone((pixels - self.image_mean) / self.image_std, self.taps)
        pairs = zip(self.output_projections, tapped, strict=True)
        projected = [project(as_grid(tokens, rows, columns)) for project, tokens in pairs]
        return sum(projected[1:], projected[0]), tapped[-1][:, 0]


class ResidualBlock(nn.Module):
    def __init__(self, width: int, config: Config) -> None:
        super().__init__()
        hidden = width * config.get("dim_times_res_block_hidden", 1)
        self.layers = nn.Sequential(
            NORMS[config.get("res_block_in_norm", "layer_norm")](width),
            nn.ReLU(),
            _conv3x3(width, hidden),
            NORMS[config.get("res_block_hidden_norm", "group_norm")](hidden),
            nn.ReLU(inplace=True),
            _conv3x3(hidden, width),
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.layers(features).add_(features)


class ConvStack(nn.Module):
    """The neck, or a head. Its last level is linear, and FoldedEnd computes it."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        widths, counts = config["dim_res_blocks"], config["num_res_blocks"]
        if list(config["resamplers"]) != RESAMPLERS or counts[-1] or config.get("activation", "relu") != "relu":
            raise ValueError("Its decoder is of another kind.")
        pairs = zip(config["dim_in"], widths, strict=True)
        self.input_blocks = nn.ModuleList(nn.Conv2d(inputs, width, 1) for inputs, width in pairs)
        self.res_blocks = nn.ModuleList(
            nn.Sequential(*(ResidualBlock(width, config) for _ in range(count)))
            for width, count in zip(widths, counts, strict=True)
        )
        self.resamplers = nn.ModuleList(
            nn.Sequential(nn.ConvTranspose2d(wide, narrow, 2, stride=2), _conv3x3(narrow, narrow))
            for wide, narrow in pairwise(widths[:-1])
        )
        self.resamplers.append(nn.ModuleDict({"1": _conv3x3(widths[-2], widths[-1])}))
        if config["dim_out"]:
            self.output_blocks = nn.ModuleDict({str(LEVELS - 1): nn.Conv2d(widths[-1], config["dim_out"][-1], 1)})

    def forward(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        """The features of every level but the last."""
        levels: list[Tensor] = []
        for level, given in enumerate(inputs):
            features = self.input_blocks[level](given)
            if levels:
                features += self.resamplers[level - 1](levels[-1])
            levels.append(self.res_blocks[level](features))
        return levels

    def last_level(self) -> tuple[Tensor, Tensor, Tensor]:
        """The 3×3 kernel on the doubled features, the matrix on this level's input, and their joint bias."""
        resampler = self.get_submodule(f"resamplers.{LEVELS - 2}.1").state_dict()
        entry = self.input_blocks[-1].state_dict()
        return resampler["weight"], entry["weight"].flatten(1), resampler["bias"] + entry["bias"]


class FoldedEnd(nn.Module):
    """The last level of the neck and of one head, multiplied out.

    That level is the largest, and has no activation. So its doublings and convolutions equal one small convolution
    on the level before, cheap enough to run in float32, which keeps half precision's steps out of the depth.
    """

    def __init__(self, neck: ConvStack, head: ConvStack) -> None:
        super().__init__()
        output = head.output_blocks[str(LEVELS - 1)].state_dict()
        from_head = output["weight"].flatten(1)
        head_kernel, head_entry, head_bias = head.last_level()
        neck_kernel, neck_entry, neck_bias = neck.last_level()
        from_neck = from_head @ head_entry
        self.head_kernel = self._before_doubling(from_head, head_kernel)
        self.neck_kernel = self._before_doubling(from_neck, neck_kernel)
        self.plane_kernel = nn.Parameter((from_neck @ neck_entry)[..., None, None], requires_grad=False)
        self.bias = nn.Parameter(output["bias"] + from_head @ head_bias + from_neck @ neck_bias, requires_grad=False)

    @staticmethod
    def _before_doubling(matrix: Tensor, kernel: Tensor) -> nn.Parameter:
        """The kernel whose output, pixel-shuffled, is matrix × kernel applied to the doubled features."""
        doubling = torch.tensor(DOUBLING)
        phases = torch.stack([doubling[:3], doubling[1:]])  # (fine pixel, fine tap, coarse tap)
        folded = torch.einsum("om,miyx,pyr,qxc->opqirc", matrix, kernel, phases, phases)
        return nn.Parameter(folded.flatten(0, 2), requires_grad=False)

    def forward(self, neck_features: Tensor, head_features: Tensor, plane: Tensor) -> Tensor:
        neck_part, head_part = (
            functional.conv2d(functional.pad(features, (1, 1, 1, 1), "replicate").float(), kernel)
            for features, kernel in ((neck_features, self.neck_kernel), (head_features, self.head_kernel))
        )
        doubled = functional.pixel_shuffle(neck_part + head_part, 2)
        return doubled + functional.conv2d(plane, self.plane_kernel, self.bias)


class MoGe2(nn.Module):
    """Load the weights, then call prepare() once."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.to_points = OUTPUT_MAPPINGS[config.get("remap_output", "linear")]
        self.fewest_tokens, self.most_tokens = config.get("num_tokens_range", (1200, 3600))
        self.encoder = Encoder(config["encoder"])
        self.neck = ConvStack(config["neck"])
        self.points_head = ConvStack(config["points_head"])
        self.mask_head = ConvStack(config["mask_head"])
        self.normal_head = ConvStack(config["normal_head"]) if config.get("normal_head") else None
        widths = config["scale_head"]["dims"]
        layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
        self.scale_head = nn.Sequential(*layers[:-1])

    def prepare(self, device: Device) -> "MoGe2":
        self.device = device
        self.normal_head = None  # checked on loading, but a scene has no use for normals
        self.points_end = FoldedEnd(self.neck, self.points_head)
        self.mask_end = FoldedEnd(self.neck, self.mask_head)
        device.place(self.encoder)
        # Its authors run the decoder in fp16 or fp32. bf16 has three bits fewer, which would terrace the depth.
        self.decoding = replace(device, dtype=torch.float32) if device.dtype == torch.bfloat16 else device
        for stack in (self.neck, self.points_head, self.mask_head):
            self.decoding.place(stack.to(self.decoding.dtype))
        return self.to(device.torch)

    def forward(self, pixels: Tensor, tokens: int) -> PointMap:
        """From RGB in 0..1, float32 (B, 3, H, W) on the CPU, looked at through about this many tokens."""
        size = pixels.shape[2:]
        aspect = size[1] / size[0]
        rows, columns = (max(1, round(math.sqrt(tokens * shape))) for shape in (1 / aspect, aspect))
        if self.device.torch.type == "cuda":  # MPS cannot antialias in every torch that we support
            pixels = pixels.to(self.device.torch)
        pixels = functional.interpolate(pixels, (rows * PATCH, columns * PATCH), mode="bilinear", antialias=True)
        with self.device.autocast():
            features, class_token = self.encoder(pixels.to(self.device.torch), rows, columns)

        features = features.to(self.decoding.dtype)
        planes = [view_plane(rows << level, columns << level, aspect, features.device) for level in range(LEVELS)]
        inputs = [plane.to(features.dtype).expand(len(pixels), -1, -1, -1) for plane in planes[:-1]]
        inputs[0] = torch.cat([features, inputs[0]], dim=1)
        neck = self.neck(inputs)
        points = self.points_end(neck[-1], self.points_head(neck)[-1], planes[-1])
        mask = self.mask_end(neck[-1], self.mask_head(neck)[-1], planes[-1])
        points, mask = (functional.interpolate(output, size, mode="bilinear") for output in (points, mask))
        return PointMap(self.to_points(points), mask[:, 0].sigmoid(), self.scale_head(class_token)[:, 0].exp())
