"""What the SI network learns from, and how it is judged.

Its low input is our own estimate, or else true depth made as soft and as warped as another model's might be.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from unflat_models.base import Quality
from unflat_models.imaging import nearest_fill, resize_photo, size_of
from unflat_models.networks import si
from unflat_models.networks.dinov2 import PATCH, TAPS, normalise
from unflat_models.networks.high_resolution import CELL, Detail
from unflat_models.networks.layers import resize
from unflat_models.refinement.high_resolution import HighResolutionPass
from unflat_models.runtime.devices import Device
from unflat_models.sources.builtin import Builtin
from unflat_models.training import losses
from unflat_models.training.augment import augment
from unflat_models.training.rng import Rng
from unflat_models.training.samples import Batch, ViewSampler, collate, crop, flip, true_maps, unpack
from unflat_models.training.views import View, read_view

CROP = 288
TOKENS_ACROSS = (11, 14, 16, 18)  # of a crop. Standard quality has 16; fewer stand in for what a real photo hides.
WHOLE_PICTURE_CELL = 9  # pixels to one of that pass's cells, at standard quality
OWN_SHARE = 0.8
ALIGNING_BLUR = 20  # pixels
SAME_SURFACE = 0.06  # in log depth
SURFACES = 12  # that a crop's depths are sorted into


class SiTask(nn.Module):
    def __init__(self, network: si.SiNetwork, sampler: ViewSampler, device: Device, folder: Path) -> None:
        super().__init__()
        self.network, self.sampler = network, sampler
        self.builtin = Builtin(device, folder)
        self.high_resolution = HighResolutionPass(device, folder) if network.config.high_input else None

    def batch(self, rng: Rng, size: int, done: float) -> Batch:
        samples = [_sample(read_view(self.sampler.draw(rng)), rng) for _ in range(size)]
        return collate(samples)

    def forward(self, batch: Batch, done: float) -> dict[str, Tensor]:
        batch = unpack(batch)
        pixels, solid = normalise(batch["rgb"]), batch["solid"]
        low, high, low_sky = self._inputs(pixels, batch)
        choices = si.choices_around(low)
        predicted = self.network(pixels, si.conditioning(choices, low, high, low_sky))
        truth, sharp = _aligned(batch["log_inverse_depth"], low, solid), low + predicted.change(choices)
        # Any choice that lands near the truth is right. Telling which is what makes outlines sharp.
        tolerance = 0.004 + 0.1 * (choices.amax(dim=1, keepdim=True) - choices.amin(dim=1, keepdim=True))
        misses = (low + choices - truth).abs()
        misses = (misses - misses.amin(dim=1, keepdim=True)) / tolerance
        choosing = -(predicted.logits.log_softmax(dim=1) - misses).logsumexp(dim=1, keepdim=True)
        weight = 0.3 / (0.1 + losses.masked_mean(tolerance, solid) * 10)  # or treetops would drown table tops
        return {
            "depth": weight * losses.si(sharp, truth, solid, batch["focal"]),
            "steps": 0.3 * losses.steps(sharp, batch["log_inverse_depth"], solid, scales=3),
            "choice": 0.3 * losses.masked_mean(choosing * (tolerance / 0.012).clamp(max=1), solid),
            "sky": losses.sky(predicted.sky, batch["sky"], batch["known"]),
        }

    @torch.no_grad()
    def _inputs(self, pixels: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The low estimate's log inverse depth, the high estimate's disparity, and the low estimate's sky."""
        detail, size = self._detail(pixels), pixels.shape[2:]
        if detail.log_inverse_depth is None or detail.sky is None:
            own = self._whole_picture(pixels)
        else:  # within a crop, a boosted estimate is the high-resolution one
            own = torch.cat([detail.log_inverse_depth, detail.sky.sigmoid()], dim=1)
        own = resize(_continued_under_sky(own), size)
        degraded = resize(torch.cat([batch["degraded"], batch["degraded_sky"]], dim=1), size)
        low, sky = torch.where(batch["is_own"].view(-1, 1, 1, 1) > 0, own, degraded).split(1, dim=1)
        return low, resize(detail.disparity, size), sky

    def _detail(self, pixels: Tensor) -> Detail:
        if self.high_resolution is None:
            return Detail(torch.zeros_like(pixels[:, :1]))
        side = CELL * TOKENS_ACROSS[torch.randint(len(TOKENS_ACROSS), ())]
        pixels = functional.interpolate(pixels, (side, side), mode="bilinear", antialias=True)
        return self.high_resolution.decoder(pixels, self.high_resolution.backbone)

    def _whole_picture(self, pixels: Tensor) -> Tensor:
        run, across = self.builtin.pass_for(Quality.STANDARD), TOKENS_ACROSS[1]
        pixels = functional.interpolate(pixels, (PATCH * across,) * 2, mode="bilinear", antialias=True)
        overview = run.network(pixels, run.backbone(pixels, TAPS), across, across)
        maps = torch.cat([overview.log_inverse_depth, overview.sky.sigmoid()], dim=1)
        return functional.adaptive_avg_pool2d(maps, CROP // WHOLE_PICTURE_CELL)


def _continued_under_sky(maps: Tensor) -> Tensor:
    """Of log inverse depth and sky, (B, 2, h, w)."""
    filled = [(nearest_fill(depth, sky <= 0.5), sky) for depth, sky in maps.cpu().numpy()]
    return torch.from_numpy(np.array(filled)).to(maps.device)


def _aligned(truth: Tensor, low: Tensor, solid: Tensor) -> Tensor:
    """The truth with the low estimate's large shapes: its scale is fitted to the low one's, surface by surface.

    No network that sees only a crop could mend those shapes, and trying to would blur the rest.
    """
    small, gap, known = (maps[..., 2::4, 2::4] for maps in (truth, low - truth, solid))
    shares = torch.linspace(0.01, 0.99, SURFACES, device=truth.device)
    levels = small.masked_fill(known == 0, torch.nan).flatten(1).nanquantile(shares, dim=1).T.nan_to_num()

    def belonging(values: Tensor) -> Tensor:
        return 1 / (1 + ((values - levels[..., None, None]) / SAME_SURFACE) ** 4)

    weights = (belonging(small) + 0.02) * known
    offsets = _blurred(weights * gap) / (_blurred(weights) + 1e-12)
    weights = belonging(truth)
    return truth + (weights * resize(offsets, truth.shape[2:])).sum(1, keepdim=True) / weights.sum(1, keepdim=True)


def _blurred(maps: Tensor) -> Tensor:
    """A Gaussian blur of square maps at quarter size, as a product of matrices. It is not normalised."""
    places = 4.0 * torch.arange(maps.shape[-1], device=maps.device)
    kernel = (-0.5 * ((places - places[:, None]) / ALIGNING_BLUR) ** 2).exp()
    with torch.autocast(maps.device.type, enabled=False):
        return kernel @ maps @ kernel


def _sample(view: View, rng: Rng) -> dict[str, np.ndarray]:
    """A crop, most often on an outline."""
    height, width = view.depth.shape
    side = min(round(CROP / rng.uniform(0.75, 1.3)), height, width)
    survey = true_maps(view.depth[::8, ::8], size_of(view.depth[::8, ::8]))["log_inverse_depth"]
    steps = np.abs(cv2.Laplacian(survey, cv2.CV_32F)).clip(0.01, 0.2).astype(float)
    middle = 8 * np.array(divmod(rng.choice(steps.size, p=steps.ravel() / steps.sum()), steps.shape[1]))
    top, left = np.clip(middle - side // 2, 0, (height - side, width - side))
    view = crop(view, left, top, side, side)
    view = flip(view) if rng.chance(0.5) else view
    return (
        true_maps(view.depth, (CROP, CROP))
        | _degraded(view.depth, rng)
        | {
            "rgb": augment(resize_photo(view.rgb, (CROP, CROP)), rng, blur=1.6, art_share=0.03),
            "focal": np.array(view.focal * CROP / side),
            "is_own": np.array(rng.chance(OWN_SHARE)),
        }
    )


def _degraded(depth: np.ndarray, rng: Rng) -> dict[str, np.ndarray]:
    """Log inverse depth and sky at half a crop's size: blurred, warped, scaled and shifted."""
    side, cell = CROP // 2, rng.log_uniform(0.6, 3)
    truth = true_maps(depth, (side, side))
    maps = np.dstack([truth["log_inverse_depth"] * truth["solid"], truth["solid"], truth["sky"]])
    warp = cv2.resize(rng.normal(0, rng.pick([0, 0.5]) * cell, (side // 12, side // 12, 2)), (side, side))
    y, x = (np.indices((side, side)) + np.moveaxis(warp, -1, 0)).astype(np.float32)
    maps = cv2.remap(maps, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    log_inverse_depth, solid, sky = np.moveaxis(cv2.GaussianBlur(maps, (0, 0), 0.7 * cell), -1, 0)
    inverse_depth = nearest_fill(np.exp(log_inverse_depth / np.maximum(solid, 1e-6)), solid > 0.5)
    inverse_depth += rng.uniform(-0.3, 1) * inverse_depth.min()
    return {"degraded": np.log(inverse_depth), "degraded_sky": sky}
