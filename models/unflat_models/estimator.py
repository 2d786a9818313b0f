"""From a picture to an Estimate, with any model on any device. torch is imported only when a network must run."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import cv2
import numpy as np

from unflat_models.base import Progress, Quality, UnflatError, silent
from unflat_models.estimate import Estimate
from unflat_models.store import catalogue
from unflat_models.store.catalogue import AUTO, BUILTIN, Located
from unflat_models.store.hub import BACKBONES
from unflat_models.store.stage_files import Stage, stage_file

if TYPE_CHECKING:
    from unflat_models.refinement.refine import Refiner
    from unflat_models.runtime.devices import Device
    from unflat_models.runtime.runner import Runner
    from unflat_models.sources.builtin import Builtin
    from unflat_models.sources.source import Source

INPUT_SIZES = {Quality.DRAFT: 512, Quality.STANDARD: 1024, Quality.BEST: 1536}
LOADING = "Loading the model"
DISPARITY_MODEL = "depth map"  # what an estimate names as its model when the user's map stood in

Result = TypeVar("Result")


class ModelUnavailable(UnflatError):
    """The model or the device cannot be had, whatever the picture."""


def input_size(quality: Quality) -> int:
    """The longest side worth passing in. A larger picture is shrunk to it."""
    return INPUT_SIZES[quality]


def estimate(
    rgb: np.ndarray,
    *,
    model: str = AUTO,
    quality: Quality = Quality.STANDARD,
    device: str = AUTO,
    disparity: np.ndarray | None = None,
    progress: Progress = silent,
) -> Estimate:
    """Depth, sky, lens and up for uint8 (h, w, 3), at its size.

    A disparity map, float32 with larger values nearer, takes the model's place and is given its true shape.
    """
    return _run_stages(lambda refiner: refiner.refine, rgb, model, quality, device, disparity, progress)


def ssi_maps(
    rgb: np.ndarray,
    *,
    model: str = AUTO,
    quality: Quality = Quality.STANDARD,
    device: str = AUTO,
    progress: Progress = silent,
) -> tuple[Estimate, np.ndarray, np.ndarray]:
    """The coarse estimate, and the low-resolution and the boosted scale-and-shift-invariant maps."""
    return _run_stages(lambda refiner: refiner.ssi_maps, rgb, model, quality, device, None, progress)


def self_test_fault(model: Located, device: str = AUTO, progress: Progress = silent) -> str | None:
    """What is wrong with this model, going by a scene of known depth, if anything."""
    import torch

    from unflat_models.checks import self_test

    def work(place: "Device", quality: Quality) -> str | None:
        _builtin(model, place)  # its failure would not be the tested model's
        try:
            return self_test.fault(_source(model, place)(self_test.render_room().rgb, quality))
        except UnflatError as error:
            return str(error).removesuffix(".")
        except FloatingPointError as error:
            if place.dtype != torch.float32:
                raise  # to be tried again at full precision
            return str(error)

    return _runner().run(work, _ready_device(device, progress), Quality.STANDARD)


def unload() -> None:
    """Drop every loaded network."""
    if _runner.cache_info().currsize:
        _runner().unload()


def _run_stages(
    last_stage: Callable[["Refiner"], Callable[[np.ndarray, Estimate, Quality], Result]],
    rgb: np.ndarray,
    model: str,
    quality: Quality,
    device: str,
    disparity: np.ndarray | None,
    progress: Progress,
) -> Result:
    progress(LOADING, 0.0)
    try:
        model = BUILTIN if disparity is not None or _is_hurried(model, quality, device) else model
        located = catalogue.locate(model, device, progress)
        first_place = _ready_device(device, progress)
    except UnflatError as error:
        raise ModelUnavailable(str(error)) from error
    rgb = _shrink(rgb, input_size(quality))

    def work(place: "Device", quality: Quality) -> Result:
        from unflat_models.refinement.refine import Refiner

        source = _source(located, place)
        progress("Estimating depth", 0.0)
        if disparity is None:
            coarse = replace(source(rgb, quality), model=located.name)
        else:
            shaped = _builtin(located, place).shape_disparity(rgb, _shrink(disparity, input_size(quality)))
            coarse = replace(shaped, model=DISPARITY_MODEL)
        progress("Sharpening depth", 0.0)
        refiner = _runner().keep("refiner", lambda: Refiner(place, located.stages), _stages_version(located))
        return last_stage(refiner)(rgb, coarse, quality)

    return _runner().run(work, first_place, quality)


def _is_hurried(model: str, quality: Quality, device: str) -> bool:
    """On a processor, only the built-in model is quick enough for a draft."""
    if model != AUTO or quality != Quality.DRAFT:
        return False
    from unflat_models.runtime import devices

    return not devices.choose(device).is_gpu


def _ready_device(device: str, progress: Progress) -> "Device":
    """Also fetches the backbones that every model needs."""
    from unflat_models.runtime import devices

    place = devices.choose(device)
    if missing := [file for file in BACKBONES if not file.path.is_file()]:
        for file in missing:
            file.fetch(progress)
        progress(LOADING, 0.0)
    return place


@cache
def _runner() -> "Runner":
    from unflat_models.runtime.runner import Runner

    return Runner()


def _stages_version(model: Located) -> tuple:
    """Training may write a folder again while a server has it loaded."""
    return model.stages, *(stage_file(stage, model.stages).stat().st_mtime_ns for stage in Stage)


def _builtin(model: Located, device: "Device") -> "Builtin":
    from unflat_models.sources.builtin import Builtin

    return _runner().keep("builtin", lambda: Builtin(device, model.stages), _stages_version(model))


def _source(model: Located, device: "Device") -> "Source":
    guide, path = _builtin(model, device), model.path
    if path is None:
        return guide
    from unflat_models.sources.model_files import load_source

    version = (model, path.stat().st_mtime_ns)
    return _runner().keep("other model", lambda: load_source(model.name, path, device, guide), version)


def _shrink(picture: np.ndarray, longest: int) -> np.ndarray:
    height, width = picture.shape[:2]
    scale = longest / max(height, width)
    if scale >= 1:
        return picture
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
