"""What the high-resolution pass learns from, and how it is judged: by its steps, far more than by its shapes."""

import math

import numpy as np
from torch import Tensor, nn

from unflat_models.imaging import resize_photo, size_of
from unflat_models.networks.dinov2 import normalise
from unflat_models.networks.high_resolution import CELL, HighResolution
from unflat_models.networks.lora import adapted
from unflat_models.store.backbones import load_backbone
from unflat_models.training import losses
from unflat_models.training.augment import augment, replace_sky
from unflat_models.training.rng import Rng
from unflat_models.training.samples import (
    Batch,
    ViewSampler,
    collate,
    disparity_of,
    random_crop,
    rounded_grid,
    true_maps,
    unpack,
)
from unflat_models.training.views import View

WARM_START = 0.05  # the share of training before the least-squares fit is trusted
MOST_TOKENS = 2600


class HighResolutionTask(nn.Module):
    def __init__(self, network: HighResolution, sampler: ViewSampler, ordinal_weight: float) -> None:
        super().__init__()
        self.network, self.sampler, self.ordinal_weight = network, sampler, ordinal_weight
        self.backbone = load_backbone(network.config.backbone)

    def batch(self, rng: Rng, size: int, done: float) -> Batch:
        """Views at about their own resolution: nothing is learned from enlarging one much."""
        views = self.sampler.draw_alike(rng, size)
        width, height = size_of(views[0].depth)
        tokens = min(width * height * rng.log_uniform(0.8, 1.7) / CELL**2, MOST_TOKENS)
        return collate([_sample(view, *rounded_grid(width / height, tokens), rng) for view in views])

    def forward(self, batch: Batch, done: float) -> dict[str, Tensor]:
        batch = unpack(batch)
        detail = self.network(normalise(batch["rgb"]), adapted(self.backbone, self.network.changes))
        solid, known, disparity = batch["solid"], batch["known"], disparity_of(batch)
        terms = {}
        if done > WARM_START:
            terms["ssi"] = losses.ssi(detail.disparity, disparity, known, self.ordinal_weight)
        if detail.log_inverse_depth is None or detail.sky is None:  # a trace of L1 keeps its own scale steady
            return terms | {"l1": 0.05 * losses.masked_mean((detail.disparity - disparity).abs(), known)}
        predicted, truth = (
            losses.centred(each, solid) for each in (detail.log_inverse_depth, batch["log_inverse_depth"])
        )
        return terms | {
            "depth": 0.3 * losses.range_weight(truth, solid) * losses.si(predicted, truth, solid, batch["focal"]),
            "steps": 0.25 * losses.steps(predicted, truth, solid),
            "sky": losses.sky(detail.sky, batch["sky"], known),
        }


def _sample(view: View, rows: int, columns: int, rng: Rng) -> dict[str, np.ndarray]:
    view = random_crop(view, columns / rows, rng)
    size = CELL * columns, CELL * rows
    rgb = resize_photo(replace_sky(view.rgb, np.isinf(view.depth), rng), size)
    zoom = math.sqrt(math.prod(size) / view.depth.size)
    return true_maps(view.depth, size) | {"rgb": augment(rgb, rng, blur=1.4), "focal": np.array(view.focal * zoom)}
