"""What the high-resolution SSI pass learns from, and how it is judged."""

import numpy as np
from torch import Tensor, nn

from unflat_models.networks.dinov2 import normalise
from unflat_models.networks.high_resolution import RECEPTIVE_FIELD, HighResolution
from unflat_models.refinement.content_size import content_size
from unflat_models.store.backbones import load_backbone
from unflat_models.training import losses
from unflat_models.training.augment import augment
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

WARM_START = 0.1  # the share of training on plain L1, while the least-squares fit is still unstable


class HighResolutionTask(nn.Module):
    def __init__(self, network: HighResolution, sampler: FrameSampler, ordinal_weight: float) -> None:
        super().__init__()
        self.sampler, self.ordinal_weight = sampler, ordinal_weight
        self.network = network
        self.backbone = load_backbone(network.config.backbone)

    def batch(self, rng: Rng, size: int, done: float) -> Batch:
        return collate([_sample(read_frame(self.sampler.draw(rng)), rng) for _ in range(size)])

    def forward(self, batch: Batch, done: float) -> dict[str, Tensor]:
        predicted, known = self.network(self.backbone(normalise(batch["rgb"]))), batch["known"]
        truth = disparity_of(batch)
        farthest = (truth + 1 - known).amin(dim=(1, 2, 3), keepdim=True).clamp(max=0.9)
        truth = (truth - farthest) / (1 - farthest)
        plain = losses.masked_mean((predicted - truth).abs(), known)
        if done < WARM_START:
            return {"l1": plain}
        # A trace of the plain loss keeps the output's own scale steady, which the SI network relies on.
        return {"l1": 0.05 * plain, "ssi": losses.ssi(predicted, truth, known, self.ordinal_weight)}


def _sample(frame: Frame, rng: Rng) -> dict[str, np.ndarray]:
    """The paper's rule: the picture at any size from one receptive field to R0, and one receptive field of that."""
    height, width = frame.depth.shape
    # Nothing is learned from enlarging a frame much past its own size.
    largest = min(content_size(frame.rgb, 0, RECEPTIVE_FIELD), 1.5 * max(height, width))
    widest = min(height, width)
    side = int(rng.log_uniform(min(RECEPTIVE_FIELD * max(height, width) / largest, widest), widest))
    frame = flip(frame) if rng.chance(0.5) else frame
    frame = crop(frame, rng.randint(0, width - side), rng.randint(0, height - side), side, side)
    rgb = augment(resize_picture(frame.rgb, (RECEPTIVE_FIELD,) * 2), rng)
    return true_maps(frame.depth, (RECEPTIVE_FIELD // 2,) * 2) | {"rgb": rgb}
