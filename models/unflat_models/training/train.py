"""Training the networks in turn, into a folder that `--model` can load."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from unflat_models.networks import configs
from unflat_models.networks.high_resolution import HighResolution
from unflat_models.networks.inpainting import InpaintingNetwork
from unflat_models.networks.matting import MattingNetwork
from unflat_models.networks.si import SiConfig, SiNetwork
from unflat_models.networks.solid import SolidNetwork
from unflat_models.networks.whole_picture import WholePicture
from unflat_models.store.network_files import read_config
from unflat_models.store.stage_files import SHIPPED, Stage
from unflat_models.store.weight_files import read_weights
from unflat_models.training.high_resolution import HighResolutionTask
from unflat_models.training.inpainting.backdrops import Backdrops
from unflat_models.training.inpainting.task import InpaintingTask
from unflat_models.training.loop import Schedule, fit, process_group, resumed_config
from unflat_models.training.matting.library import Library, made_cutouts
from unflat_models.training.matting.task import MattingTask
from unflat_models.training.samples import ViewSampler
from unflat_models.training.si import SiTask
from unflat_models.training.solids.task import SolidTask
from unflat_models.training.whole_picture import WholePictureTask

# Each stage's network, with the config and the schedule of the shipped weights.
RECIPES = {
    Stage.DRAFT: (WholePicture, configs.DRAFT, Schedule(steps=3626, batch=24, rate=1.2e-3)),
    Stage.WHOLE_PICTURE: (WholePicture, configs.WHOLE_PICTURE, Schedule(steps=4208, batch=24, rate=1.2e-3)),
    Stage.HIGH_RESOLUTION: (HighResolution, configs.HIGH_RESOLUTION, Schedule(steps=5786, batch=10, rate=1.8e-3)),
    Stage.SI: (SiNetwork, configs.SI, Schedule(steps=3649, batch=16, rate=2.5e-3)),
    Stage.MATTING: (MattingNetwork, configs.MATTING, Schedule(steps=6000, batch=48, rate=2.5e-3)),
    Stage.INPAINTING: (
        InpaintingNetwork,
        configs.INPAINTING,
        Schedule(steps=80_000, batch=10, rate=1.5e-3, memory=300),
    ),
    Stage.SOLID: (SolidNetwork, configs.SOLID, Schedule(steps=2400, batch=24, rate=2e-3)),
}


def train(
    data: list[Path],
    folder: Path,
    stages: Sequence[Stage],
    report: Callable[[Stage, int, dict[str, float]], None],
    device_name: str = "auto",
    ordinal_loss: bool = True,
    high_input: bool = True,
    by_view: bool = False,
    **changes: int | float,
) -> None:
    """`changes` replace fields of every stage's Schedule."""
    sampler = ViewSampler(data, by_view)
    with process_group(device_name) as device:
        schedule: Schedule
        tasks = {
            Stage.DRAFT: lambda network: WholePictureTask(network, sampler, float(ordinal_loss)),
            Stage.WHOLE_PICTURE: lambda network: WholePictureTask(network, sampler, float(ordinal_loss)),
            Stage.HIGH_RESOLUTION: lambda network: HighResolutionTask(network, sampler, float(ordinal_loss)),
            Stage.SI: lambda network: SiTask(network, sampler, device, folder),
            Stage.MATTING: lambda network: MattingTask(network, Library(data, sampler, schedule.steps)),
            Stage.INPAINTING: lambda network: InpaintingTask(
                network, Backdrops(data, sampler), made_cutouts(data, sampler, schedule.steps)[0][..., 3].copy()
            ),
            Stage.SOLID: lambda network: SolidTask(network, data, schedule.steps),
        }
        for stage in stages:
            kind, config, schedule = RECIPES[stage]
            schedule = replace(schedule, **changes)  # type: ignore[arg-type]
            if schedule.fine_tunes:
                config = read_config(stage.file_in(SHIPPED), kind)
            if isinstance(config, SiConfig):
                config = replace(config, high_input=high_input)
            torch.manual_seed(schedule.seed)
            resumed = resumed_config(stage.file_in(folder), kind)
            network = kind(resumed or config)
            if schedule.fine_tunes and not resumed:
                network.load_state_dict(read_weights(stage.file_in(SHIPPED)))
            fit(tasks[stage](network), stage.file_in(folder), schedule, device, partial(report, stage))
