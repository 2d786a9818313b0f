"""Keeps channels-last tensors off Apple's GPU, where pooling a slice of their channels reads the wrong memory.

Any permutation can make one, also in networks that are not ours, so they are caught as they come into being.
"""

from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode


class ChannelsFirst(TorchFunctionMode):
    """Within it, a view that would be channels-last is a copy: writing to it does not reach its source."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if kwargs.get("memory_format") == torch.channels_last:
            kwargs = kwargs | {"memory_format": torch.contiguous_format}
        result = func(*args, **kwargs)
        is_channels_last = isinstance(result, Tensor) and result.dim() == 4 and 0 < result.stride(1) < result.stride(3)
        return result.contiguous() if is_channels_last else result
