"""From a picture to an Estimate, with any model on any device. torch is imported only when a network must run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from unflat_models import loaded, manager
from unflat_models.base import Progress, Quality, UnflatError, silent
from unflat_models.budgets import BUDGETS
from unflat_models.estimate import Estimate
from unflat_models.imaging import fit_size, resize_area, size_of
from unflat_models.refinement.vanishing_points import with_lens_from_lines
from unflat_models.store import catalogue
from unflat_models.store.catalogue import AUTO, BUILTIN, Located

if TYPE_CHECKING:
    from unflat_models.runtime.devices import Device

DISPARITY_MODEL = "depth map"  # what an estimate names as its model when the user's map stood in

Result = TypeVar("Result")


class ModelUnavailable(UnflatError):
    """The model or the device cannot be had, whatever the picture."""


def input_size(quality: Quality) -> int:
    """The longest side worth passing in. A larger picture is shrunk to it."""
    return BUDGETS[quality].input_size


def estimate(
    rgb: np.ndarray,
    *,
    model: str = AUTO,
    quality: Quality = Quality.STANDARD,
    device: str = AUTO,
    disparity: np.ndarray | None = None,
    guide: Callable[[Estimate], Estimate] | None = None,
    progress: Progress = silent,
) -> Estimate:
    """Depth, sky, lens and up for uint8 (h, w, 3), at its size.

    A disparity map, float32 with larger values nearer, takes the model's place and is given its true shape.
    A guide corrects the coarse estimate before its outlines are sharpened.
    """
    rgb = _shrink(rgb, quality)

    def work(located: Located, place: "Device", quality: Quality) -> Estimate:
        coarse = _coarse(rgb, disparity, located, place, quality, progress)
        return loaded.refiner(located, place).refine(rgb, guide(coarse) if guide else coarse, quality)

    return with_model(work, model if disparity is None else BUILTIN, quality, device, progress)


def ssi_maps(
    rgb: np.ndarray,
    *,
    model: str = AUTO,
    quality: Quality = Quality.STANDARD,
    device: str = AUTO,
    progress: Progress = silent,
) -> tuple[Estimate, np.ndarray, np.ndarray]:
    """The coarse estimate, and the low-resolution and the boosted scale-and-shift-invariant maps."""
    rgb = _shrink(rgb, quality)

    def work(located: Located, place: "Device", quality: Quality) -> tuple[Estimate, np.ndarray, np.ndarray]:
        coarse = _coarse(rgb, None, located, place, quality, progress)
        return loaded.refiner(located, place).ssi_maps(rgb, coarse, quality)

    return with_model(work, model, quality, device, progress)


def _coarse(
    rgb: np.ndarray, disparity: np.ndarray | None, model: Located, place: "Device", quality: Quality, progress: Progress
) -> Estimate:
    source = loaded.source(model, place)
    progress("Estimating depth", 0.0)
    if disparity is None:
        coarse = replace(source(rgb, quality), model=model.name)
        if model.path is None and not BUDGETS[quality].is_hurried:
            coarse = with_lens_from_lines(rgb, coarse)
    else:
        shaped = loaded.builtin(model, place).shape_disparity(rgb, _shrink(disparity, quality), quality)
        coarse = replace(shaped, model=DISPARITY_MODEL)
    progress("Sharpening depth", 0.0)
    return coarse


def with_model(
    work: Callable[[Located, "Device", Quality], Result],
    model: str,
    quality: Quality,
    device: str,
    progress: Progress,
) -> Result:
    """Finds the model and the device, and does the work there; again, if the device fails."""
    progress(loaded.LOADING, 0.0)
    try:
        located = located_model(model, quality, device, progress)
        first_place = loaded.ready_device(device, located, quality, progress)
    except UnflatError as error:
        raise ModelUnavailable(str(error)) from error
    return loaded.runner().run(partial(work, located), first_place, quality)


def located_model(model: str, quality: Quality, device: str, progress: Progress = silent) -> Located:
    model = BUILTIN if _needs_builtin(model, quality, device) else model
    return catalogue.locate(manager.best_working(device, progress) if model == AUTO else model)


def _needs_builtin(model: str, quality: Quality, device: str) -> bool:
    """On a processor, only the built-in model is quick enough for a draft."""
    return model == AUTO and BUDGETS[quality].is_hurried and not loaded.trusted_device(device).is_gpu


def _shrink(picture: np.ndarray, quality: Quality) -> np.ndarray:
    size = fit_size(size_of(picture), input_size(quality))
    return picture if size == size_of(picture) else resize_area(picture, size)
