"""Between numpy's pictures and torch's tensors."""

import numpy as np
import torch
from torch import Tensor


def as_pixels(rgb: np.ndarray) -> Tensor:
    """uint8 (h, w, 3) as (1, 3, h, w) in 0..1."""
    return torch.from_numpy(rgb.astype(np.float32) / 255)[None].permute(0, 3, 1, 2)


def to_numpy(output: Tensor) -> np.ndarray:
    if not output.isfinite().all():
        raise FloatingPointError("the network's output is not finite")
    return output.cpu().numpy()
