"""DINOv2 without registers (Oquab et al. 2023), under Meta's parameter names. All our models share it."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from unflat_models.networks.windows import Windows, windows_of

PATCH = 14  # pixels along a token's side
TRAINED_GRID = 37  # tokens along a side of the stored position grid
TAPS = (2, 5, 8, 11)  # the blocks of a twelve-block size that our decoders read
NORM_EPSILON = 1e-6
META_POSITION_OFFSET = 0.1  # Meta's code resizes the position grid as if it were this many tokens larger
PIXEL_MEAN = (0.485, 0.456, 0.406)
PIXEL_STD = (0.229, 0.224, 0.225)
SIZES = {"dinov2_vits14": (384, 12, 6), "dinov2_vitb14": (768, 12, 12), "dinov2_vitl14": (1024, 24, 16)}
# Not cuDNN's, which plans anew for each count of tokens, and so for nearly every photo.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

_RENAMES = (
    (r"^embeddings\.patch_embeddings\.projection", "patch_embed.proj"),
    (r"^embeddings\.position_embeddings", "pos_embed"),
    (r"^embeddings\.", ""),
    (r"^encoder\.layer\.", "blocks."),
    (r"^layernorm\.", "norm."),
    (r"\.attention\.output\.dense\.", ".attn.proj."),
    (r"\.attention\.attention\.", ".attn."),
    (r"\.layer_scale(\d)\.lambda1", r".ls\1.gamma"),
)


def normalise(pixels: Tensor) -> Tensor:
    """RGB in 0..1, (B, 3, H, W), as the network expects it."""
    return (pixels - pixels.new_tensor(PIXEL_MEAN).view(3, 1, 1)) / pixels.new_tensor(PIXEL_STD).view(3, 1, 1)


def from_transformers(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The weights of a transformers Dinov2Model under our names, with query, key and value fused."""
    renamed = {}
    for name, tensor in weights.items():
        for pattern, replacement in _RENAMES:
            name = re.sub(pattern, replacement, name)
        renamed[name] = tensor
    for name in [name for name in renamed if ".attn.query." in name]:
        parts = [renamed.pop(name.replace("query", part)) for part in ("query", "key", "value")]
        renamed[name.replace("query", "qkv")] = torch.cat(parts)
    return renamed


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.proj = nn.Linear(width, width)

    def forward(self, tokens: Tensor, windows: Windows | None = None) -> Tensor:
        """With windows, of one picture only."""
        parts, attend = self.qkv(tokens).unflatten(-1, (3, self.heads, -1)), _attend
        if parts.is_cpu and torch.is_autocast_enabled("cpu"):
            parts, attend = parts.bfloat16(), _attend_by_products
        query, key, value = parts.unbind(2)
        if windows is None:
            return self.proj(attend(query, key, value))
        query, key, value = _gather(query, windows.queries), _gather(key, windows.keys), _gather(value, windows.keys)
        mixed = attend(query, key, value, windows.log_counts.to(query.dtype))
        return self.proj(_gather(mixed.flatten(0, 1)[None], windows.answers[None]))


def _gather(tokens: Tensor, indices: Tensor) -> Tensor:
    """One picture's tokens (1, N, ...) as a batch of the indices' shape. Faster than indexing."""
    return tokens.squeeze(0).index_select(0, indices.flatten()).unflatten(0, indices.shape)


def _attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None = None) -> Tensor:
    """From (B, tokens, heads, D / heads) to (B, tokens, D). The bias (B, 1, keys) is added to the scores."""
    query, key, value = (part.transpose(1, 2) for part in (query, key, value))
    with sdpa_kernel(ATTENTION_KERNELS):
        mixed = functional.scaled_dot_product_attention(query, key, value, None if bias is None else bias[:, None])
    return mixed.transpose(1, 2).flatten(2)


def _attend_by_products(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None = None) -> Tensor:
    """The same. In bf16 on a CPU, twice as fast as the fused kernel."""
    query = query * query.shape[-1] ** -0.5
    key = key - key.mean(dim=1, keepdim=True)  # softmax ignores the shift, and smaller scores lose less to rounding
    score = torch.bmm if bias is None else partial(torch.baddbmm, bias)
    heads = zip(query.unbind(2), key.unbind(2), value.unbind(2), strict=True)
    return torch.cat([score(queries, keys.mT).softmax(dim=-1) @ values for queries, keys, values in heads], dim=-1)


class Mlp(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.fc1 = nn.Linear(width, 4 * width)
        self.fc2 = nn.Linear(4 * width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.fc2(functional.gelu(self.fc1(tokens)))


class LayerScale(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gamma = nn.Parameter(torch.ones(width))

    def forward(self, tokens: Tensor, change: Tensor) -> Tensor:
        """Add the scaled change to the tokens, in one pass over memory."""
        return torch.addcmul(tokens, change, self.gamma)


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(width, eps=NORM_EPSILON)
        self.attn = Attention(width, heads)
        self.ls1 = LayerScale(width)
        self.norm2 = nn.LayerNorm(width, eps=NORM_EPSILON)
        self.mlp = Mlp(width)
        self.ls2 = LayerScale(width)

    def forward(self, tokens: Tensor, windows: Windows | None = None) -> Tensor:
        tokens = self.ls1(tokens, self.attn(self.norm1(tokens), windows))
        return self.ls2(tokens, self.mlp(self.norm2(tokens)))


class PatchEmbedding(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.proj = nn.Conv2d(3, width, PATCH, stride=PATCH)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.proj(pixels).flatten(2).transpose(1, 2)


class DinoV2(nn.Module):
    """Tokens are (B, 1 + N, D): the class token, then the patches row by row."""

    def __init__(
        self, width: int = 384, depth: int = 12, heads: int = 6, position_offset: float = META_POSITION_OFFSET
    ) -> None:
        super().__init__()
        self.position_offset = position_offset
        self.cls_token = nn.Parameter(torch.zeros(1, 1, width))
        self.pos_embed = nn.Parameter(torch.zeros(1, 1 + TRAINED_GRID**2, width))
        self.mask_token = nn.Parameter(torch.zeros(1, width))  # unused, but in every published file
        self.patch_embed = PatchEmbedding(width)
        self.blocks = nn.ModuleList(Block(width, heads) for _ in range(depth))
        self.norm = nn.LayerNorm(width, eps=NORM_EPSILON)

    def embed(self, pixels: Tensor) -> Tensor:
        """The first block's tokens, from normalised pixels (B, 3, H, W) whose sides are multiples of PATCH."""
        patches = self.patch_embed(pixels) + self._positions(pixels.shape[2] // PATCH, pixels.shape[3] // PATCH)
        class_token = self.cls_token + self.pos_embed[:, :1]
        return torch.cat([class_token.expand(len(pixels), -1, -1), patches], dim=1)

    def forward(self, pixels: Tensor, taps: Sequence[int], is_windowed: bool = False) -> list[Tensor]:
        """The normed tokens after each block in taps (counted from 0, ascending). Later blocks are not run."""
        tokens = self.embed(pixels)
        rows, columns = (side // PATCH for side in pixels.shape[2:])
        tapped = []
        for index in range(max(taps) + 1):
            tokens = self.blocks[index](tokens, windows_of(rows, columns, index) if is_windowed else None)
            if index in taps:
                tapped.append(self.norm(tokens))
        return tapped

    def _positions(self, rows: int, columns: int) -> Tensor:
        stored = self.pos_embed[:, 1:]
        if rows == columns == TRAINED_GRID:
            return stored
        grid = as_grid(self.pos_embed, TRAINED_GRID, TRAINED_GRID).float()
        if self.position_offset:
            factors = [(count + self.position_offset) / TRAINED_GRID for count in (rows, columns)]
            grid = functional.interpolate(grid, scale_factor=factors, mode="bicubic")
        else:
            grid = functional.interpolate(grid, size=(rows, columns), mode="bicubic")
        return grid.flatten(2).transpose(1, 2).to(stored.dtype)


def as_grid(tokens: Tensor, rows: int, columns: int) -> Tensor:
    """The patch tokens as a picture (B, D, rows, columns), channels last in memory."""
    return tokens[:, 1:].unflatten(1, (rows, columns)).permute(0, 3, 1, 2)
