"""What the whole-picture pass learns from, and how it is judged."""

import math

import numpy as np
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from unflat_models.networks.dinov2 import PATCH, normalise
from unflat_models.networks.whole_picture import CELLS_PER_TOKEN, TAPS, WholePicture, token_grid
from unflat_models.store.backbones import load_backbone
from unflat_models.training import losses
from unflat_models.training.augment import augment, replace_sky
from unflat_models.training.frames import Frame, read_frame
from unflat_models.training.rng import Rng
from unflat_models.training.samples import (
    Batch,
    FrameSampler,
    collate,
    crop,
    disparity_of,
    flip,
    resize_picture,
    true_maps,
)

TOKENS_AT_START, TOKENS_AT_END = 190, 480  # small pictures are cheap, and teach most of what large ones do
WORST_ASPECT_MISMATCH = 1.4
WARM_START = 0.03  # the share of training before the least-squares fit is trusted
DECODER_ALONE = 0.08  # the share of training before the backbone changes too, which doubles a step's cost


class WholePictureTask(nn.Module):
    def __init__(self, network: WholePicture, sampler: FrameSampler, ordinal_weight: float) -> None:
        super().__init__()
        self.sampler, self.ordinal_weight = sampler, ordinal_weight
        self.network = network
        self.backbone = load_backbone(network.config.backbone)

    def batch(self, rng: Rng, size: int, done: float) -> Batch:
        frames = [read_frame(self.sampler.draw(rng))]
        aspect = _aspect(frames[0])
        for tries in range(1, 100 * size):
            if len(frames) == size:
                break
            frame = read_frame(self.sampler.draw(rng))
            if abs(math.log(_aspect(frame) / aspect)) < math.log(WORST_ASPECT_MISMATCH) or tries > 6 * size:
                frames.append(frame)
        tokens = (TOKENS_AT_START + (TOKENS_AT_END - TOKENS_AT_START) * done**3) * rng.log_uniform(0.8, 1.3)
        return collate([_sample(frame, *token_grid(aspect, round(tokens)), rng) for frame in frames])

    def forward(self, batch: Batch, done: float) -> dict[str, Tensor]:
        pixels = normalise(batch["rgb"])
        changed = self.network.changes(dict(self.backbone.named_parameters())) if done >= DECODER_ALONE else {}
        taps = functional_call(self.backbone, changed, (pixels, TAPS))
        predicted = self.network(pixels, taps, pixels.shape[2] // PATCH, pixels.shape[3] // PATCH)

        solid, known = batch["solid"], batch["known"]
        truth = losses.centred(batch["log_inverse_depth"], solid) * solid
        log_half_diagonal = (math.hypot(*truth.shape[2:]) / 2 / batch["focal"]).log()
        # Half the time the lens is known, and sets the range as Estimate.through_lens does.
        widening = (log_half_diagonal - predicted.log_half_diagonal.detach()) * batch["lens_known"]
        shape = losses.centred(predicted.log_inverse_depth, solid) * (predicted.lens_response * widening).exp().view(
            -1, 1, 1, 1
        )
        # A landscape's range is twenty times a table top's. Neither should drown the other.
        weight = 0.6 / (0.3 + losses.masked_mean(truth.abs(), solid))
        normals = functional.normalize(predicted.normals[..., 1:-1, 1:-1], dim=1, eps=0.1)
        normal_error = (normals - losses.normals_of(truth, batch["focal"])).abs()
        sky_error = functional.binary_cross_entropy_with_logits(predicted.sky, batch["sky"], reduction="none")
        terms = {
            "depth": weight * losses.si(shape, truth, solid, batch["focal"]),
            "normals": 0.15 * losses.masked_mean(normal_error, losses.has_normal(truth, solid)),
            "sky": 0.5 * losses.masked_mean(sky_error, known),
            "lens": 0.2 * (predicted.log_half_diagonal - log_half_diagonal).abs(),
            "up": 0.3 * (predicted.up - batch["up"]).abs().sum(dim=1) * batch["up"].norm(dim=1),
            "size": 0.03
            * (predicted.mean_log_inverse_depth - losses.masked_mean(batch["log_inverse_depth"], solid)).abs(),
        }
        if done > WARM_START:
            disparity = shape.clamp(max=8).exp() * (1 - batch["sky"])
            terms["ssi"] = losses.ssi(disparity, disparity_of(batch), known, self.ordinal_weight)
        return terms


def _aspect(frame: Frame) -> float:
    return frame.depth.shape[1] / frame.depth.shape[0]


def _sample(frame: Frame, rows: int, columns: int, rng: Rng) -> dict[str, np.ndarray]:
    """A crop near the middle, where the principal point is, as if through a slightly longer lens."""
    height, width = frame.depth.shape
    cell = min(height / rows, width / columns) * min(1, rng.uniform(0.75, 1.2))
    wide, high = int(cell * columns), int(cell * rows)
    left, top = (int(spare * rng.uniform(0.35, 0.65)) for spare in (width - wide, height - high))
    frame = crop(flip(frame) if rng.chance(0.5) else frame, left, top, wide, high)
    rgb = replace_sky(frame.rgb, np.isinf(frame.depth), rng)
    return true_maps(frame.depth, (CELLS_PER_TOKEN * columns, CELLS_PER_TOKEN * rows)) | {
        "rgb": augment(resize_picture(rgb, (PATCH * columns, PATCH * rows)), rng, blur=0.8),
        "focal": np.array(frame.focal * CELLS_PER_TOKEN / cell),
        "up": np.zeros(3) if frame.up is None else frame.up,
        "lens_known": np.array(rng.chance(0.5)),
    }
