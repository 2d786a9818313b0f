"""Downloading, self-testing, choosing and removing models."""

import logging
from functools import partial
from typing import TYPE_CHECKING

from unflat_models import loaded
from unflat_models.base import Progress, Quality, UnflatError, silent
from unflat_models.store import catalogue, device_verdicts
from unflat_models.store.catalogue import AUTO, BUILTIN, MODELS, RECOMMENDED, Located
from unflat_models.store.hub import BACKBONES, SAM_TINY

if TYPE_CHECKING:
    from unflat_models.runtime.devices import Device

LARGE_GPU_BYTES = 7e9  # room for MoGe-2 Large beside Blender

log = logging.getLogger(__name__)
_passed_elsewhere: set[str] = set()  # on a safer device than the usual one, which this process then keeps to


def download(name: str, progress: Progress = silent, device: str = AUTO) -> str:
    """Download a model, or repair it, and run its self-test. Returns its name, which 'recommended' leaves open."""
    if name == RECOMMENDED:
        name = recommended(device)
    SAM_TINY.remove_if_damaged()  # the next pick fetches it
    # Every model leans on the built-in one.
    for file in BACKBONES if name == BUILTIN else (*BACKBONES, catalogue.spec_of(name).file):
        file.remove_if_damaged()
        file.fetch(progress)
    if name == BUILTIN:
        device_verdicts.forget()  # a GPU is tested again before its next work
    elif problem := _self_test(name, device, progress):
        raise UnflatError(f"{MODELS[name].title} was downloaded but failed its self-test: {problem}.")
    return name


def remove(name: str) -> None:
    if name == BUILTIN:
        raise UnflatError("The built-in model cannot be removed: every other model needs it.")
    spec = catalogue.spec_of(name)
    if not spec.file.path.is_file():
        raise UnflatError(f"{spec.title} is not downloaded.")
    loaded.unload()  # Windows cannot delete a file that is mapped
    spec.file.remove()
    _passed_elsewhere.discard(name)
    catalogue.verdict_path(name).unlink(missing_ok=True)


def recommended(device: str = AUTO) -> str:
    """The largest MoGe-2 that is quick on this device."""
    import torch

    place = loaded.trusted_device(device).torch
    if place.type == "cuda" and torch.cuda.get_device_properties(place).total_memory >= LARGE_GPU_BYTES:
        return "moge-2-l"
    return "moge-2-s" if place.type == "cpu" else "moge-2-b"


def best_working(device: str = AUTO, progress: Progress = silent) -> str:
    """What 'auto' stands for: the best model that is installed and passes its self-test."""
    for name, spec in MODELS.items():
        if not spec.file.path.is_file():
            continue
        if name in _passed_elsewhere:
            return name
        verdict = catalogue.stored_verdict(name)  # none if another program put the file in the cache
        problem = verdict["problem"] if verdict else _self_test(name, device, progress)
        if not problem:
            return name
        log.warning("%s was passed over because it failed its self-test: %s.", spec.title, problem)
    return BUILTIN


def _self_test(name: str, device: str, progress: Progress) -> str | None:
    """What is wrong with this model, going by a scene of known depth, if anything.

    Only what will still hold tomorrow is stored: a pass at the first try, a damaged file, or a failure on the CPU
    at full precision.
    """
    from unflat_models.runtime.devices import safer_devices
    from unflat_models.store.weight_files import Unreadable

    model = Located(name, MODELS[name].file.path)
    progress(f"Testing {MODELS[name].title}", 0.0)
    first = loaded.ready_device(device, model, Quality.STANDARD, progress)
    for place in safer_devices(first):
        try:
            problem, ran_on = loaded.runner().run(partial(_fault_of, model), place, Quality.STANDARD)
        except Unreadable as error:
            if not MODELS[name].file.is_damaged():
                return str(error).removesuffix(".")
            problem, ran_on = "its file is damaged, and must be downloaded again", place
            break
        if not problem:
            break
    if problem or ran_on == first:
        catalogue.store_verdict(name, problem)
    else:
        log.warning("%s gives wrong depth on %s, so Unflat uses %s for now.", MODELS[name].title, first, ran_on)
        loaded.runner().avoid(first, ran_on)
        _passed_elsewhere.add(name)
    return problem


def _fault_of(model: Located, place: "Device", quality: Quality) -> tuple[str | None, "Device"]:
    """With the device that it was found on, since the runner may have left the one that was asked for."""
    from unflat_models.checks import self_test
    from unflat_models.store.weight_files import Unreadable

    loaded.builtin(model, place).pass_for(quality)  # its failure would not be the tested model's
    try:
        return self_test.fault(loaded.source(model, place)(self_test.render_room().rgb, quality)), place
    except Unreadable:
        raise
    except (UnflatError, FloatingPointError) as error:
        return str(error).removesuffix("."), place
