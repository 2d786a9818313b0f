"""Runs the network that gives an object its back."""

from pathlib import Path

import numpy as np
import torch

from unflat_models import loaded
from unflat_models.base import Quality
from unflat_models.networks.solid import Front, SolidNetwork
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import to_numpy
from unflat_models.store.network_files import read_network
from unflat_models.store.stage_files import Stage, stage_file


class SolidPass:
    def __init__(self, device: Device, file: Path) -> None:
        self.device = device
        self.network = device.place(read_network(file, SolidNetwork))

    @torch.inference_mode()
    def __call__(self, front: Front) -> np.ndarray:
        """float32 (2, SIDE, SIDE): the depths of the front and the back, as the mean with its mirror image's."""
        maps = (np.ascontiguousarray(each[:, ::-1]) for each in (front.mask, front.depth, front.is_beyond))
        mirrored = Front._make([*maps, front.up * (-1, 1, 1), front.middle * (-1, 1), front.span])
        cues = torch.from_numpy(np.stack([front.cues(), mirrored.cues()])).to(self.device.torch)
        with self.device.autocast():
            plain, flipped = to_numpy(self.network(cues))
        return (plain + flipped[..., ::-1]) / 2


def front_and_back(front: Front, folder: Path, device: str) -> np.ndarray:
    """`folder` may hold a network from `unflat train`."""
    file, runner = stage_file(Stage.SOLID, folder), loaded.runner()

    def work(place: Device, quality: Quality) -> np.ndarray:
        return runner.keep("solid", lambda: SolidPass(place, file), (file, file.stat().st_mtime_ns))(front)

    return runner.run(work, loaded.trusted_device(device), Quality.STANDARD)
