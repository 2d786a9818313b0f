"""Reading weights, strictly and without running code from the file."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from unflat_models.base import UnflatError

Network = TypeVar("Network", bound=nn.Module)


class Unreadable(UnflatError):
    """It may pass, as when a virus scanner holds the file or a network drive is away."""


def read_weights(path: Path) -> dict[str, Any]:
    """A .safetensors file, or a torch checkpoint that holds only tensors and plain data. Both are memory-mapped."""
    from safetensors.torch import load_file  # the GPU checks do without it

    with reading(path):
        if path.suffix == ".safetensors":
            return load_file(path)
        return torch.load(path, map_location="cpu", weights_only=True, mmap=True)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except OSError as error:
        raise Unreadable(f"{path} could not be read: {error.strerror or error}.") from error
    except Exception as error:  # the readers raise a dozen kinds, also for a read that broke off
        raise Unreadable(f"{path} is damaged, or holds more than weights. Download it again.") from error


class _WithoutInitialisation(TorchFunctionMode):
    """Skips torch.nn.init. The meta device would too, but its first use imports a second's worth of modules."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if getattr(func, "__module__", None) == "torch.nn.init":
            return kwargs["tensor"]
        return func(*args, **kwargs)


def with_weights(build: Callable[[], Network], weights: Mapping[str, Tensor]) -> Network:
    """The frozen network that build() makes, holding exactly these weights. No time goes on random ones."""
    with _WithoutInitialisation():
        network = build()
    wanted = {name: tensor.shape for name, tensor in network.state_dict().items()}
    given = {name: tensor.shape for name, tensor in weights.items()}
    misfits = sorted(name for name in wanted.keys() | given.keys() if wanted.get(name) != given.get(name))
    if misfits:
        raise UnflatError(
            f"The weights do not fit the network: {len(misfits)} missing, unknown or misshapen, such as {misfits[0]}."
        )
    # A file saved in half precision still gives a float32 network.
    widened = {name: tensor.float() if tensor.is_floating_point() else tensor for name, tensor in weights.items()}
    network.load_state_dict(widened, assign=True)
    return network.eval().requires_grad_(False)
