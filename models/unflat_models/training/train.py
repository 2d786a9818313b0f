"""Training the three networks in turn, into a folder that `--model` can load."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from unflat_models.store.stage_files import Stage
from unflat_models.training.high_resolution import HighResolutionLesson
from unflat_models.training.loop import Schedule, teach, team
from unflat_models.training.samples import Library
from unflat_models.training.si import SiLesson
from unflat_models.training.whole_picture import WholePictureLesson

# Those of the shipped weights.
SCHEDULES = {
    Stage.WHOLE_PICTURE: Schedule(steps=6400, batch=6, rate=1.2e-3),
    Stage.HIGH_RESOLUTION: Schedule(steps=1000, batch=8, rate=3e-3),
    Stage.SI: Schedule(steps=4000, batch=12, rate=3e-3),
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
    library = Library(data)
    with team(device_name) as device:
        lessons = {
            Stage.WHOLE_PICTURE: lambda: WholePictureLesson(library, float(ordinal_loss)),
            Stage.HIGH_RESOLUTION: lambda: HighResolutionLesson(library, float(ordinal_loss)),
            Stage.SI: lambda: SiLesson(library, device, folder, high_input),
        }
        for stage in stages:
            schedule = replace(SCHEDULES[stage], **changes)  # type: ignore[arg-type]
            if stage == Stage.SI:  # its batches come from networks that live in this process
                schedule = replace(schedule, workers=0)
            torch.manual_seed(schedule.seed)
            teach(lessons[stage](), stage.file_in(folder), schedule, device, partial(report, stage))
