"""What the whole-picture pass learns from, and how it is judged."""

import math

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from unflat_models.imaging import resize_photo, size_of
from unflat_models.networks.dinov2 import PATCH, TAPS, normalise
from unflat_models.networks.lora import adapted
from unflat_models.networks.whole_picture import CELLS_PER_TOKEN, WholePicture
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

TOKENS_AT_START = 0.5  # as a share of the network's: small pictures are cheap, and teach most of what large ones do
WARM_START = 0.03  # the share of training before the least-squares fit is trusted
DECODER_ALONE = 0.05  # the share of training before the LoRA learns too


class WholePictureTask(nn.Module):
    def __init__(self, network: WholePicture, sampler: ViewSampler, ordinal_weight: float) -> None:
        super().__init__()
        self.sampler, self.ordinal_weight = sampler, ordinal_weight
        self.network = network
        self.backbone = load_backbone(network.config.backbone)

    def batch(self, rng: Rng, size: int, done: float) -> Batch:
        views = self.sampler.draw_alike(rng, size)
        width, height = size_of(views[0].depth)
        share = TOKENS_AT_START + (1 - TOKENS_AT_START) * done**2
        grid = rounded_grid(width / height, self.network.config.tokens * share * rng.log_uniform(0.8, 1.3))
        return collate([_sample(view, *grid, rng) for view in views])

    def forward(self, batch: Batch, done: float) -> dict[str, Tensor]:
        batch = unpack(batch)
        pixels = normalise(batch["rgb"])
        taps = adapted(self.backbone, self.network.changes if done >= DECODER_ALONE else None)(pixels, TAPS)
        predicted = self.network(pixels, taps, pixels.shape[2] // PATCH, pixels.shape[3] // PATCH)

        solid, known = batch["solid"], batch["known"]
        truth = losses.centred(batch["log_inverse_depth"], solid) * solid
        log_half_diagonal = (math.hypot(*truth.shape[2:]) / 2 / batch["focal"]).log()
        # Half the time the lens is known, and sets the range as Estimate.through_lens does.
        widening = (log_half_diagonal - predicted.log_half_diagonal.detach()) * batch["lens_known"]
        stretch = (predicted.lens_response * widening).exp().view(-1, 1, 1, 1)
        shape = losses.centred(predicted.log_inverse_depth, solid) * stretch
        normals = functional.normalize(predicted.normals[..., 1:-1, 1:-1], dim=1, eps=0.1)
        normal_error = (normals - losses.normals_of(truth, batch["focal"])).abs()
        terms = {
            "depth": losses.range_weight(truth, solid) * losses.si(shape, truth, solid, batch["focal"]),
            "normals": 0.15 * losses.masked_mean(normal_error, losses.has_normal(truth, solid)),
            "sky": losses.sky(predicted.sky, batch["sky"], known),
            "lens": 0.3 * (predicted.log_half_diagonal - log_half_diagonal).abs(),
            "up": 0.3 * (predicted.up - batch["up"]).abs().sum(dim=1) * batch["up"].norm(dim=1),
            "size": 0.05
            * (predicted.mean_log_inverse_depth - losses.masked_mean(batch["log_inverse_depth"], solid)).abs(),
        }
        if done > WARM_START:
            disparity = shape.clamp(max=8).exp() * (1 - batch["sky"])
            terms["ssi"] = losses.ssi(disparity, disparity_of(batch), known, self.ordinal_weight)
        return terms


def _sample(view: View, rows: int, columns: int, rng: Rng) -> dict[str, np.ndarray]:
    view = random_crop(view, columns / rows, rng)
    rgb = resize_photo(replace_sky(view.rgb, np.isinf(view.depth), rng), (PATCH * columns, PATCH * rows))
    return true_maps(view.depth, (CELLS_PER_TOKEN * columns, CELLS_PER_TOKEN * rows)) | {
        "rgb": augment(rgb, rng, blur=0.9, art_share=0.1),
        "focal": np.array(view.focal * CELLS_PER_TOKEN * columns / view.depth.shape[1]),
        "up": np.zeros(3) if view.up is None else view.up,
        "lens_known": np.array(rng.chance(0.5)),
    }
