"""The networks that stay loaded between photos. torch is imported only when one is asked for."""

import logging
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from unflat_models.base import Progress, Quality
from unflat_models.store.catalogue import Located
from unflat_models.store.stage_files import Stage, stage_file

if TYPE_CHECKING:
    from unflat_models.inpainting.tiles import InpaintingPass
    from unflat_models.matting.coverage import MattingPass
    from unflat_models.refinement.refine import Refiner
    from unflat_models.runtime.devices import Device
    from unflat_models.runtime.runner import Runner
    from unflat_models.solid_depths import SolidPass
    from unflat_models.sources.builtin import Builtin
    from unflat_models.sources.source import Source

LOADING = "Loading the model"
Pass = TypeVar("Pass")
Result = TypeVar("Result")


def device_and_note(name: str) -> tuple["Device", str | None]:
    """Where the work for the device of this name is done, and what to tell the user if that is not the fastest."""
    from unflat_models.checks import agreement
    from unflat_models.runtime import devices
    from unflat_models.runtime.unused_card import why_unused

    chosen = devices.choose(name)
    if not chosen.is_gpu:
        return chosen, why_unused(name, chosen)
    with runner().lock:
        return agreement.trusted(chosen)


def trusted_device(name: str) -> "Device":
    return device_and_note(name)[0]


def ready_device(device: str, model: Located, quality: Quality, progress: Progress) -> "Device":
    """Also fetches the backbones that this quality needs, whatever the source."""
    from unflat_models.runtime import devices
    from unflat_models.store.backbones import backbone_files

    devices.choose(device)  # an absent one is refused before any download
    if missing := [file for file in backbone_files(model.stages, quality) if not file.path.is_file()]:
        for file in missing:
            file.fetch(progress)
        progress(LOADING, 0.0)
    place, note = device_and_note(device)
    if note:
        _warn_once(note)
    return place


@cache
def _warn_once(note: str) -> None:
    logging.getLogger(__name__).warning(note)


@cache
def runner() -> "Runner":
    from unflat_models.runtime.runner import Runner

    return Runner()


def _stages_version(model: Located) -> tuple:
    """Training may write a folder again while a server has it loaded."""
    return model.stages, *(stage_file(stage, model.stages).stat().st_mtime_ns for stage in Stage)


def builtin(model: Located, device: "Device") -> "Builtin":
    from unflat_models.sources.builtin import Builtin

    return runner().keep("builtin", lambda: Builtin(device, model.stages), _stages_version(model))


def source(model: Located, device: "Device") -> "Source":
    guide, path = builtin(model, device), model.path
    if path is None:
        return guide
    from unflat_models.sources.model_files import load_source

    version = (model, path.stat().st_mtime_ns)
    return runner().keep("other model", lambda: load_source(model.name, path, device, guide), version)


def refiner(model: Located, device: "Device") -> "Refiner":
    from unflat_models.refinement.refine import Refiner

    return runner().keep("refiner", lambda: Refiner(device, model.stages), _stages_version(model))


def matting(stages: Path, device: "Device") -> "MattingPass":
    from unflat_models.matting.coverage import MattingPass

    return _of_stage(Stage.MATTING, stages, partial(MattingPass, device))


def inpainting(stages: Path, device: "Device") -> "InpaintingPass":
    from unflat_models.inpainting.tiles import InpaintingPass

    return _of_stage(Stage.INPAINTING, stages, partial(InpaintingPass, device))


def solid(stages: Path, device: "Device") -> "SolidPass":
    from unflat_models.solid_depths import SolidPass

    return _of_stage(Stage.SOLID, stages, partial(SolidPass, device))


def _of_stage(stage: Stage, stages: Path, load: Callable[[Path], Pass]) -> Pass:
    file = stage_file(stage, stages)
    return runner().keep(stage, partial(load, file), (file, file.stat().st_mtime_ns))


def on_device(device: str, work: Callable[["Device"], Result]) -> Result:
    """For a small network, which works alike at every quality."""
    return runner().run(lambda place, _: work(place), trusted_device(device), Quality.STANDARD)


def unload() -> None:
    """Drop every loaded network."""
    if runner.cache_info().currsize:
        runner().unload()
