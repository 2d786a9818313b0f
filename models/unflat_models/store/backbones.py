"""The pretrained networks that ours stand on, by the names that configs use."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from torch import Tensor, nn

from unflat_models.base import UnflatError
from unflat_models.networks import dinov2, resnet
from unflat_models.store import hub
from unflat_models.store.weight_files import read_weights, with_weights

Weights = Mapping[str, Tensor]


class Backbone(NamedTuple):
    file: hub.HubFile
    build: Callable[[], nn.Module]
    convert: Callable[[Weights], Weights]  # from the published names to ours


def _dinov2(file: hub.HubFile, name: str) -> Backbone:
    return Backbone(file, partial(dinov2.DinoV2, *dinov2.SIZES[name]), dinov2.from_transformers)


BACKBONES = {
    "dinov2_vits14": _dinov2(hub.DINOV2_SMALL, "dinov2_vits14"),
    "resnet18": Backbone(hub.RESNET18, resnet.ResNet, resnet.fold_batch_norms),
}


def load_backbone(name: str, lora: Callable[[Weights], Weights] = lambda weights: {}) -> nn.Module:
    """Frozen, with a LoRA merged into its weights."""
    if name not in BACKBONES:
        raise UnflatError(f"This version of Unflat has no backbone called {name!r}.")
    file, build, convert = BACKBONES[name]
    weights = convert(read_weights(file.fetch()))
    return with_weights(build, {**weights, **lora(weights)})
