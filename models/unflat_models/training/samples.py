"""Drawing frames evenly from data sets, and cutting them to what a network takes."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from unflat_models.training.frames import Frame, find_data_sets
from unflat_models.training.rng import Rng

Batch = dict[str, Tensor]


class FrameSampler:
    def __init__(self, folders: list[Path]) -> None:
        self.sets = list(find_data_sets(folders).values())

    def draw(self, rng: Rng) -> Path:
        """Each data set is as likely as any other, whatever its size."""
        return rng.pick(rng.pick(self.sets))


def flip(frame: Frame) -> Frame:
    up = None if frame.up is None else frame.up * np.array([-1, 1, 1], np.float32)
    return replace(frame, rgb=frame.rgb[:, ::-1], depth=frame.depth[:, ::-1], up=up)


def crop(frame: Frame, left: int, top: int, width: int, height: int) -> Frame:
    window = np.s_[top : top + height, left : left + width]
    return replace(frame, rgb=np.ascontiguousarray(frame.rgb[window]), depth=np.ascontiguousarray(frame.depth[window]))


def resize_picture(rgb: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if rgb.shape[1] > 1.5 * size[0] else cv2.INTER_LINEAR)


def true_maps(depth: np.ndarray, size: tuple[int, int]) -> dict[str, np.ndarray]:
    """At (width, height): `log_inverse_depth`, `solid` where it holds, `sky`, and `known` (either)."""
    solid = np.isfinite(depth) & (depth > 0)
    log_inverse_depth = -np.log(np.where(solid, depth, np.float32(1)))
    maps = np.dstack([log_inverse_depth, solid, np.isinf(depth)]).astype(np.float32)
    nearest = cv2.resize(maps, size, interpolation=cv2.INTER_NEAREST_EXACT)
    # Picking alone would roughen slopes, and blending alone would invent depths between surfaces.
    linear = cv2.resize(log_inverse_depth, size, interpolation=cv2.INTER_LINEAR)
    log_inverse_depth = np.where(np.abs(linear - nearest[..., 0]) < 0.02, linear, nearest[..., 0])
    return {
        "log_inverse_depth": log_inverse_depth,
        "solid": nearest[..., 1],
        "sky": nearest[..., 2],
        "known": nearest[..., 1] + nearest[..., 2],
    }


def disparity_of(batch: Batch) -> Tensor:
    """True disparity in 0..1, with 0 for sky."""
    disparity = batch["log_inverse_depth"].exp() * batch["solid"]
    return disparity / disparity.amax(dim=(1, 2, 3), keepdim=True).clamp(min=1e-9)


def collate(samples: list[dict[str, np.ndarray]]) -> Batch:
    """Pictures become (B, 3, h, w) in 0..1, and maps (B, 1, h, w)."""
    batch = {name: torch.from_numpy(np.stack([sample[name] for sample in samples])).float() for name in samples[0]}
    batch = {name: values[:, None] if values.dim() == 3 else values for name, values in batch.items()}
    return batch | {"rgb": batch["rgb"].permute(0, 3, 1, 2) / 255}
