"""From the files that other models' authors publish to a source."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from unflat_models.base import UnflatError
from unflat_models.networks import depth_anything
from unflat_models.networks.moge2 import MoGe2
from unflat_models.runtime.devices import Device
from unflat_models.sources.source import DepthAnythingSource, Guide, MoGeSource, Source
from unflat_models.store.weight_files import read_weights, with_weights


def load_source(name: str, path: Path, device: Device, guide: Guide) -> Source:
    """MoGe-2 from its model.pt, or Depth Anything V2 Small from its model.safetensors."""
    contents = read_weights(path)
    if path.suffix == ".pt":
        with _expecting("MoGe-2", path):
            moge = with_weights(lambda: MoGe2(contents["model_config"]), contents["model"])
        return MoGeSource(name, moge, device, guide)
    with _expecting("Depth Anything V2 Small", path):
        _check_depth_anything_config(path.with_name("config.json"))
        network = with_weights(depth_anything.DepthAnything, depth_anything.from_transformers(contents))
    return DepthAnythingSource(name, network, device, guide)


@contextmanager
def _expecting(title: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (UnflatError, LookupError, TypeError, ValueError, AttributeError) as error:
        cause = f"The name {error} is missing or unknown." if isinstance(error, KeyError) else error
        raise UnflatError(f"{path} is not {title} as its authors publish it. {cause}") from error


def _check_depth_anything_config(path: Path) -> None:
    """Other releases have the same parameters and mean something else by them. Only the config tells them apart."""
    if not path.is_file():
        return
    config = json.loads(path.read_bytes())
    if config.get("depth_estimation_type", "relative") != "relative":
        raise ValueError("It is a metric variant.")
    if tuple(index - 1 for index in config["backbone_config"]["out_indices"]) != depth_anything.TAPS:
        raise ValueError("It reads other layers of its backbone, as V1 does.")
