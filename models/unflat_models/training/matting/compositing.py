"""Cut-outs over backdrops, as a camera would have given them. Everything is batched, on the device."""

import math
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from unflat_models.networks.layers import resize
from unflat_models.training.matting.batched import (
    chance,
    gaussian_blur,
    grey,
    log_uniform,
    plain_grid,
    resample,
    smooth_noise,
    uniform,
)
from unflat_models.training.matting.drawing import SIDE
from unflat_models.training.matting.library import PLACES, Library

GAMMA = 2.2
SKY_SHARE = 0.15
CAMOUFLAGE_SHARE = 0.15  # of the cut-outs take on their backdrop's colour, so that only the depth tells them apart
JPEG_BLOCK = 8


class Layer(NamedTuple):
    light: Tensor  # (B, 3, h, w), linear and premultiplied
    coverage: Tensor  # (B, 1, h, w)

    def over(self, behind: Tensor) -> Tensor:
        return self.light + (1 - self.coverage) * behind


def backdrops(library: Library, count: int, side: int) -> tuple[Tensor, Tensor]:
    """Pictures in 0..1, and which of them are skies."""
    rgb = _textures(library, count, side)
    rgb = gaussian_blur(rgb**GAMMA, log_uniform(rgb, 0.7, 9) * chance(rgb, 0.4)) ** (1 / GAMMA)  # defocus
    blue = torch.cat([uniform(rgb, 0.2, 0.5), uniform(rgb, 0.5, 0.7), uniform(rgb, 0.75, 1)], dim=1)
    whiteness = (uniform(rgb, -0.3, 1.3) + uniform(rgb, 0, 0.3) * smooth_noise(rgb, 64)).clamp(0, 1)
    is_sky = chance(rgb, SKY_SHARE)
    return torch.where(is_sky, (blue + whiteness * (1 - blue)) * uniform(rgb, 0.7, 1), rgb), is_sky


def foregrounds(library: Library, behind: Tensor) -> Layer:
    """Crops of cut-outs, each about a point of its outline."""
    count, side, device = len(behind), behind.shape[2], behind.device
    picked = torch.randint(len(library.cutouts), (count,), device=device)
    centres = library.places[picked, torch.randint(PLACES, (count,), device=device)][..., None, None]
    centres = centres + uniform(behind, -0.6, 0.6, 2) * side / SIDE
    cutouts = resample(library.cutouts[picked] / 255, _turned_grid(centres, side, log_uniform(behind, 0.65, 1.7)))
    coverage = cutouts[:, 3:]
    own = cutouts[:, :3] / coverage.clamp(min=1e-3)
    rgb = torch.where(library.is_drawn[picked].view(-1, 1, 1, 1), 2 * own * _tints(library, count, side), _graded(own))

    mean = (rgb * coverage).mean(dim=(2, 3), keepdim=True) / (coverage.mean(dim=(2, 3), keepdim=True) + 1e-3)
    likeness = chance(rgb, CAMOUFLAGE_SHARE) * uniform(rgb, 0.6, 1)
    rgb = rgb + likeness * (behind.mean(dim=(2, 3), keepdim=True) - mean)
    rgb = rgb * _shading(coverage)

    layer = torch.cat([rgb.clamp(0, 1.1) ** GAMMA * coverage, coverage], dim=1)
    defocus = torch.where(chance(rgb, 0.2), log_uniform(rgb, 1, 4), uniform(rgb, 0.2, 0.9))
    return Layer(*gaussian_blur(layer, defocus).split([3, 1], dim=1))


def photographed(light: Tensor) -> Tensor:
    """Linear light as a picture in 0..1, with a camera's noise, sharpening and compression."""
    exposure = log_uniform(light, 0.2, 12).clamp(max=1)
    rgb = (light * exposure).clamp(1e-6, 1) ** (log_uniform(light, 0.85, 1.25) / GAMMA)
    rgb = torch.where(chance(rgb, 0.08), grey(rgb) * uniform(rgb, 0.85, 1, 3), rgb)
    grain = gaussian_blur(torch.randn_like(rgb), uniform(rgb, 0.2, 0.9))
    rgb = rgb + log_uniform(rgb, 0.002, 0.05) * torch.lerp(grey(grain), grain, uniform(rgb, 0, 0.8))
    detail = grey(rgb) - gaussian_blur(grey(rgb), uniform(rgb, 0.7, 2.5))
    rgb = (rgb + chance(rgb, 0.45) * uniform(rgb, 0.2, 1.3) * detail).clamp(0, 1)
    return torch.where(chance(rgb, 0.7), _jpeg(rgb), rgb).clamp(0, 1)


def _shading(coverage: Tensor) -> Tensor:
    """A rim is darker where the surface turns away, or brighter in a backlight. A light from aside shades one side."""
    body = gaussian_blur(coverage, log_uniform(coverage, 1, 10))
    rim = (1 - body) * chance(body, 0.6) * (uniform(body, -1, 1) + 0.4 * smooth_noise(body, 48))
    shift = log_uniform(body, 2, 14) * uniform(body, -1, 1, 2) * 2 / body.shape[2]
    shifted = resample(coverage, plain_grid(body.shape[2], body.device) + shift, "border")
    side = (1 - gaussian_blur(shifted, log_uniform(body, 0.5, 4))) * chance(body, 0.4) * uniform(body, -1, 0.5)
    return (rim + side).exp()


def _turned_grid(centres: Tensor, side: int, zoom: Tensor) -> Tensor:
    """Where a crop samples a library's picture: turned, enlarged, and for half of them mirrored."""
    x, y = (plain_grid(side, centres.device) * side / SIDE / zoom).split(1, dim=1)
    x, angle = torch.where(chance(centres, 0.5), -x, x), uniform(centres, -math.pi, math.pi)
    angle = torch.where(chance(centres, 0.4), angle / 30, angle)  # photos are full of upright and level edges
    return centres + torch.cat([x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()], dim=1)


def _textures(library: Library, count: int, side: int) -> Tensor:
    pictures = library.backdrops[torch.randint(len(library.backdrops), (count,), device=library.backdrops.device)]
    grid = _turned_grid(uniform(pictures, -0.6, 0.6, 2), side, log_uniform(pictures, 0.45, 1.6))
    rgb = _graded(resample(pictures / 255, grid))
    weave = smooth_noise(rgb, 2) * uniform(rgb, 0, 1) + smooth_noise(rgb, 6) * uniform(rgb, 0, 1)
    return (rgb * (1 + weave * chance(rgb, 0.3) * log_uniform(rgb, 0.02, 0.15))).clamp(1e-3, 1)


def _tints(library: Library, count: int, side: int) -> Tensor:
    """Textures, of which many give way to one plain colour: any, or that of hair and skin."""
    rgb = _textures(library, count, side)
    warmth = uniform(rgb, 0, 1) * torch.arange(3, device=rgb.device).view(3, 1, 1)
    plain = torch.where(chance(rgb, 0.6), uniform(rgb, 0.06, 0.95) * 0.68**warmth, uniform(rgb, 0.03, 0.95, 3))
    shaded = plain * (uniform(rgb, 0, 0.3) * smooth_noise(rgb, 40)).exp()
    return torch.lerp(rgb, shaded, uniform(rgb, -0.6, 1.6).clamp(0, 1))


def _graded(rgb: Tensor) -> Tensor:
    rgb = torch.where(chance(rgb, 0.15), rgb.roll(1, dims=1), rgb)
    rgb = torch.lerp(grey(rgb), rgb, log_uniform(rgb, 0.5, 1.8)).clamp(1e-3, 1) ** log_uniform(rgb, 0.65, 1.5)
    return (rgb * log_uniform(rgb, 0.7, 1.35) * uniform(rgb, 0.88, 1.12, 3)).clamp(max=1)


@cache
def _cosine_basis(side: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The blockwise DCT as one matrix, and the frequency of each coefficient."""
    steps = torch.arange(JPEG_BLOCK, device=device)
    block = functional.normalize(torch.cos((steps + 0.5) * steps[:, None] * math.pi / JPEG_BLOCK), dim=1)
    frequencies = steps.repeat(side // JPEG_BLOCK)
    return torch.block_diag(*[block] * (side // JPEG_BLOCK)), frequencies[:, None] + frequencies


def _jpeg(rgb: Tensor) -> Tensor:
    """What JPEG does to a picture: halved chroma, and quantised cosines that are coarser at high frequencies."""
    coarseness = log_uniform(rgb, 1, 12) / 255

    def quantised(maps: Tensor) -> Tensor:
        basis, frequencies = _cosine_basis(maps.shape[2], maps.device)
        step = coarseness * (1 + 0.6 * frequencies)
        return basis.T @ ((basis @ maps @ basis.T / step).round() * step) @ basis

    luma = grey(rgb)
    return quantised(luma) + resize(quantised(functional.avg_pool2d(rgb - luma, 2)), rgb.shape[2:])
