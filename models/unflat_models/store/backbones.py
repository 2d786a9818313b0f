"""The pretrained networks that ours stand on, by the names that configs use."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor, nn

from unflat_models.base import Quality, UnflatError
from unflat_models.budgets import BUDGETS
from unflat_models.networks import dinov2, resnet
from unflat_models.networks.high_resolution import HighResolution
from unflat_models.networks.whole_picture import WholePicture
from unflat_models.runtime import int8
from unflat_models.runtime.devices import Device
from unflat_models.store import hub
from unflat_models.store.network_files import read_config, read_network
from unflat_models.store.stage_files import Stage, stage_file
from unflat_models.store.weight_files import Network, read_weights, with_weights

Weights = Mapping[str, Tensor]


class Backbone(NamedTuple):
    file: hub.HubFile
    build: Callable[[], nn.Module]
    convert: Callable[[Weights], Weights]  # from the published names to ours


def _dinov2(file: hub.HubFile, name: str) -> Backbone:
    return Backbone(file, partial(dinov2.DinoV2, *dinov2.SIZES[name]), dinov2.from_transformers)


BACKBONES = {
    "dinov2_vits14": _dinov2(hub.DINOV2_SMALL, "dinov2_vits14"),
    "dinov2_vitb14": _dinov2(hub.DINOV2_BASE, "dinov2_vitb14"),
    "resnet18": Backbone(hub.RESNET18, resnet.ResNet, resnet.fold_batch_norms),
}
ON_A_BACKBONE: dict[Stage, type] = {
    Stage.DRAFT: WholePicture,
    Stage.WHOLE_PICTURE: WholePicture,
    Stage.HIGH_RESOLUTION: HighResolution,
}


def backbone_called(name: str) -> Backbone:
    if name not in BACKBONES:
        raise UnflatError(f"This version of Unflat has no backbone called {name!r}.")
    return BACKBONES[name]


def backbone_file(stage: Stage, folder: Path) -> hub.HubFile:
    return backbone_called(read_config(stage_file(stage, folder), ON_A_BACKBONE[stage]).backbone).file


def backbone_files(folder: Path, quality: Quality) -> list[hub.HubFile]:
    """What the folder's networks stand on at this quality."""
    stages = [Stage.DRAFT] if BUDGETS[quality].is_hurried else ON_A_BACKBONE
    return list(dict.fromkeys(backbone_file(stage, folder) for stage in stages))


def load_backbone(name: str, lora: Callable[[Weights], Weights] | None = None) -> nn.Module:
    """Frozen, with a LoRA merged into its weights."""
    file, build, convert = backbone_called(name)
    weights = convert(read_weights(file.fetch()))
    return with_weights(build, {**weights, **lora(weights)} if lora else weights)


def load_stage(path: Path, kind: type[Network], device: Device) -> tuple[Network, nn.Module]:
    """A network and its adapted backbone, ready to run."""
    network: Any = read_network(path, kind)
    backbone = load_backbone(network.config.backbone, network.changes)
    network.changes = None  # merged
    if device.has_int8:
        int8.quantise(backbone)
    return device.place(network), device.place(backbone)
