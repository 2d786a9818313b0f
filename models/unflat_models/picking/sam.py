"""Segment Anything 2.1 Tiny (Ravi et al. 2024), as transformers implements it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unflat_models.networks.dinov2 import normalise
from unflat_models.picking.clicks import Click, Offer
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import as_pixels, to_numpy
from unflat_models.store.weight_files import read_weights, with_weights

if TYPE_CHECKING:
    from transformers import Sam2Model

SIDE = 1024  # every picture is stretched to this square
# The published file also holds what tracks an object through a video.
PICTURE_PARTS = (
    "vision_encoder.",
    "prompt_encoder.",
    "mask_decoder.",
    "shared_image_embedding.",
    "no_memory_embedding",
)
LOGIT_LIMIT = 32  # of a mask that is fed back, as in training


def untrained() -> "Sam2Model":
    """The default configuration is Tiny's. transformers takes seconds to import, so only this does."""
    from transformers import Sam2Config, Sam2Model

    return Sam2Model(Sam2Config()).eval()


def load(file: Path) -> "Sam2Model":
    weights = {name: tensor for name, tensor in read_weights(file).items() if name.startswith(PICTURE_PARTS)}
    return with_weights(untrained, weights)


class Sam:
    def __init__(self, network: "Sam2Model", device: Device) -> None:
        device.place(network.vision_encoder)  # the rest stays in float32, or a click's position would be rounded
        self.network, self.device = network.to(device.torch), device  # type: ignore[arg-type]

    @torch.inference_mode()
    def encode(self, rgb: np.ndarray) -> list[Tensor]:
        """The slow part, once for each uint8 (h, w, 3) picture."""
        pixels = functional.interpolate(as_pixels(rgb).to(self.device.torch), (SIDE, SIDE), mode="bilinear")
        with self.device.autocast():
            return [level.float() for level in self.network.get_image_embeddings(normalise(pixels))]

    @torch.inference_mode()
    def decode(
        self, embedding: list[Tensor], clicks: Sequence[Click], so_far: np.ndarray | None = None, three: bool = True
    ) -> list[Offer]:
        """Three masks or one. `so_far` are the logits that the last click corrects."""
        place = self.device.torch
        earlier = None if so_far is None else torch.tensor(so_far, device=place).clamp(-LOGIT_LIMIT, LOGIT_LIMIT)
        output = self.network(
            image_embeddings=embedding,
            input_points=torch.tensor([[[(click.u * SIDE - 0.5, click.v * SIDE - 0.5) for click in clicks]]]).to(place),
            input_labels=torch.tensor([[[int(click.adds) for click in clicks]]]).to(place),
            input_masks=None if earlier is None else earlier[None, None],
            multimask_output=three,
        )
        masks, scores = to_numpy(output.pred_masks[0, 0]), to_numpy(output.iou_scores[0, 0])
        return [Offer(logits, float(score)) for logits, score in zip(masks, scores, strict=True)]
