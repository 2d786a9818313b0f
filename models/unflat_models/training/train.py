"""Training the three networks in turn, into a folder that `--model` can load."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from unflat_models.networks.high_resolution import HighResolution, HighResolutionConfig
from unflat_models.networks.si import SiConfig, SiNetwork
from unflat_models.networks.whole_picture import WholePicture, WholePictureConfig
from unflat_models.store.stage_files import Stage
from unflat_models.training.high_resolution import HighResolutionTask
from unflat_models.training.loop import Schedule, fit, process_group, resumed_config
from unflat_models.training.samples import FrameSampler
from unflat_models.training.si import SiTask
from unflat_models.training.whole_picture import WholePictureTask

# Each stage's network, with the config and the schedule of the shipped weights.
RECIPES = {
    Stage.WHOLE_PICTURE: (WholePicture, WholePictureConfig(), Schedule(steps=6400, batch=6, rate=1.2e-3)),
    Stage.HIGH_RESOLUTION: (HighResolution, HighResolutionConfig(), Schedule(steps=1000, batch=8, rate=3e-3)),
    Stage.SI: (SiNetwork, SiConfig(), Schedule(steps=4000, batch=12, rate=3e-3)),
}


def train(
    data: list[Path],
    folder: Path,
    stages: Sequence[Stage],
    report: Callable[[Stage, int, dict[str, float]], None],
    device_name: str = "auto",
    ordinal_loss: bool = True,
    high_input: bool = True,
    **changes: int | float,
) -> None:
    """`changes` replace fields of every stage's Schedule."""
    sampler = FrameSampler(data)
    with process_group(device_name) as device:
        tasks = {
            Stage.WHOLE_PICTURE: lambda network: WholePictureTask(network, sampler, float(ordinal_loss)),
            Stage.HIGH_RESOLUTION: lambda network: HighResolutionTask(network, sampler, float(ordinal_loss)),
            Stage.SI: lambda network: SiTask(network, sampler, device, folder, high_input),
        }
        for stage in stages:
            kind, config, schedule = RECIPES[stage]
            schedule = replace(schedule, **changes)  # type: ignore[arg-type]
            if stage == Stage.SI:  # its batches come from networks that live in this process
                schedule = replace(schedule, workers=0)
            torch.manual_seed(schedule.seed)
            network = kind(resumed_config(stage.file_in(folder), kind) or config)
            fit(tasks[stage](network), stage.file_in(folder), schedule, device, partial(report, stage))
