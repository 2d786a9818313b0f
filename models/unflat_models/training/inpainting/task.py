"""What the Fill's network learns from, and how it is judged."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from unflat_models.networks.dinov2 import normalise
from unflat_models.networks.inpainting import Holed, InpaintingNetwork
from unflat_models.networks.resnet import STAGE_WIDTHS
from unflat_models.store.backbones import load_backbone
from unflat_models.training.inpainting.backdrops import Backdrops
from unflat_models.training.inpainting.critic import Critic
from unflat_models.training.inpainting.examples import example
from unflat_models.training.losses import masked_mean
from unflat_models.training.rng import Rng
from unflat_models.training.samples import Batch

CROP = 160
JUDGED_SIDE = CROP - 16  # at a random offset, so that no pattern can lock onto the frozen network's strides
GRAIN_GAIN = 40  # one level of 255 is then well clear of zero
LEAST_HARDNESS = 0.015
TEXTURE_CELLS = 9  # across a crop
LOSS_WEIGHTS = {"colour": 0.35, "cleaning": 0.5, "features": 0.25, "texture": 0.4, "realism": 0.35, "critic": 0.3}
CRITIC_FROM = 0.015  # of the training


class InpaintingTask(nn.Module):
    def __init__(self, network: InpaintingNetwork, backdrops: Backdrops, cutouts: np.ndarray) -> None:
        super().__init__()
        self.network, self.backdrops, self.cutouts = network, backdrops, cutouts
        self.resnet = load_backbone("resnet18").to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.critic = Critic(widths=(3, STAGE_WIDTHS[0], *STAGE_WIDTHS), strides=(2, 2, 1, 1, 1))

    def batch(self, rng: Rng, size: int, done: float) -> Batch:
        examples = [example(self.backdrops, self.cutouts, rng, CROP) for _ in range(size)]
        return {name: torch.from_numpy(np.stack([each[name] for each in examples])) for name in examples[0]}

    def forward(self, batch: Batch, done: float) -> dict[str, Tensor]:
        holed, truth, weight = Holed(*(batch[name] for name in Holed._fields)), batch["truth"], batch["weight"]
        painted = self.network(holed, torch.randn_like(weight))
        painted = torch.lerp(painted, truth, holed.known)  # a strand that the masks missed is not the network's fault
        terms = _pixel_losses(painted - truth, holed, truth, weight)

        top, left = torch.randint(CROP - JUDGED_SIDE + 1, (2,)).tolist()
        judged = np.s_[..., top : top + JUDGED_SIDE, left : left + JUDGED_SIDE]
        found, wanted = (self._levels(each[judged]) for each in (painted, truth))
        weights = [_pooled_like(weight[judged], level) for level in found]
        levels = list(zip(found, wanted, weights, strict=True))
        terms["features"] = _sum([_mean((ours - true).square(), where) for ours, true, where in levels[1:]])
        terms["texture"] = _sum([_texture_miss(*level) for level in levels[:3]])
        if done >= CRITIC_FROM:
            terms |= self._contest(found, wanted, weights)
        return {name: LOSS_WEIGHTS[name] * values for name, values in terms.items()}

    def _levels(self, rgb: Tensor) -> list[Tensor]:
        """The finest detail, and the frozen network's features with a mean square of 1 at each place, as in LPIPS."""
        rgb = rgb.contiguous(memory_format=torch.channels_last)
        detail = rgb - functional.avg_pool2d(rgb, 3, 1, 1, count_include_pad=False)
        features = self.resnet(normalise(rgb))
        scaled = [each * (each.square().mean(dim=1, keepdim=True) + 1e-4).rsqrt() for each in features]
        return [(GRAIN_GAIN * detail).asinh(), *scaled]

    def _contest(self, found: list[Tensor], wanted: list[Tensor], weights: list[Tensor]) -> dict[str, Tensor]:
        """The non-saturating GAN loss. Each side's loss reaches only its own weights, so one step serves both."""
        fixed = {name: values.detach() for name, values in self.critic.named_parameters()}
        fooled = functional_call(self.critic, fixed, (found,))
        both = self.critic([torch.cat([ours.detach(), true]) for ours, true in zip(found, wanted, strict=True)])
        realism, critic = [], []
        for fooling, verdicts, weight in zip(fooled, both, weights, strict=True):
            where = _pooled_like(weight, fooling)
            of_painted, of_true = verdicts.chunk(2)
            realism.append(_mean(functional.softplus(-fooling), where))
            critic.append(_mean(functional.softplus(of_painted) + functional.softplus(-of_true), where))
        return {"realism": _sum(realism) / len(realism), "critic": _sum(critic) / len(critic)}


def _pixel_losses(miss: Tensor, holed: Holed, truth: Tensor, weight: Tensor) -> dict[str, Tensor]:
    """As shares of the plain blend's error, or clutter would drown out the rest. At half size, grain costs little."""
    hardness = _mean((holed.blend - truth).abs(), weight) + LEAST_HARDNESS
    half_miss, half_weight = (functional.avg_pool2d(each, 2) for each in (miss, weight))
    return {
        "colour": _mean(half_miss.abs(), half_weight) / hardness,
        "cleaning": _mean(miss.abs() * holed.doubtful, weight) / hardness,
    }


def _pooled_like(weight: Tensor, maps: Tensor) -> Tensor:
    return functional.adaptive_avg_pool2d(weight, maps.shape[2])


def _sum(losses: list[Tensor]) -> Tensor:
    return torch.stack(losses).sum(dim=0)


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return masked_mean(values.mean(dim=1, keepdim=True).float(), weight)


def _texture_miss(found: Tensor, wanted: Tensor, weight: Tensor) -> Tensor:
    """Between local mean strengths, which a texture can match without being in step with the truth."""
    cell = found.shape[2] // TEXTURE_CELLS
    miss = functional.avg_pool2d(found.abs() - wanted.abs(), cell)
    return _mean(miss.abs(), functional.avg_pool2d(weight, cell))
