"""The files of our own networks: weights in half precision, and the config that says how the network is built.

A network's class names its config, a frozen dataclass, as `Config`. A field that a file lacks has its default, so
every default is that of 0.1.0, whose files hold no config.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import save

from unflat_models.base import UnflatError
from unflat_models.store.weight_files import Network, read_weights, reading, with_weights

CONFIG_KEY = "config"


def read_network(path: Path, kind: type[Network]) -> Network:
    """The frozen network that the file describes and holds."""
    config = read_config(path, kind)
    return with_weights(lambda: kind(config), read_weights(path))


def read_config(path: Path, kind: type) -> Any:
    with reading(path), safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    return parse_config(metadata.get(CONFIG_KEY, "{}"), kind, path)


def parse_config(text: str, kind: Any, path: Path) -> Any:
    try:
        fields = json.loads(text)
        return kind.Config(
            **{name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
        )
    except (ValueError, TypeError, AttributeError) as error:
        raise UnflatError(f"{path} describes a network that this version of Unflat cannot build.") from error


def config_text(network: Any) -> str:
    return json.dumps(asdict(network.config))


def network_bytes(network: Any) -> bytes:
    weights = {name: values.half().contiguous() for name, values in network.state_dict().items()}
    return save(weights, {CONFIG_KEY: config_text(network)})
