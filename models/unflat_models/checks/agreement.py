"""The built-in model's self-test: a GPU is used only at a precision at which our networks agree with the CPU."""

import gc
import textwrap

import numpy as np
import torch

from unflat_models.checks.probes import PROBES
from unflat_models.runtime import devices
from unflat_models.runtime.devices import REFERENCE, Device
from unflat_models.store import device_verdicts
from unflat_models.store.backbones import ON_A_BACKBONE, backbone_file
from unflat_models.store.stage_files import SHIPPED, Stage

MOST_DISAGREEMENT = 0.05  # of the reference's own deviation; rounding to bf16 gives 0.01


def trusted(first: Device) -> tuple[Device, str | None]:
    """The first of it and its safer devices that passes, and the note for the user if that is another."""
    stages = [stage for stage in PROBES if _is_at_hand(stage)]
    cause = "gives wrong results in its self-test"
    try:
        passing = (place for place in devices.safer_devices(first) if place.is_gpu and _passes(place, stages))
        place = next(passing, None)
    except (RuntimeError, MemoryError) as error:  # it may only be full, so the next job tries again
        place, cause = None, f"could not finish its self-test ({textwrap.shorten(str(error), 120)})"
    if place == first:
        return first, None
    instead = "runs it at full precision" if place else "runs on the processor"
    return place or devices.choose("cpu"), f"The GPU {cause}, so Unflat {instead}, which is slower."


def disagreement(found: np.ndarray, reference: np.ndarray) -> float:
    if found.shape != reference.shape:
        return np.inf
    return float(np.sqrt(np.mean((found - reference) ** 2)) / reference.std())


def _is_at_hand(stage: Stage) -> bool:
    """A network whose backbone is yet to be downloaded is tested once it is there."""
    return stage not in ON_A_BACKBONE or backbone_file(stage, SHIPPED).path.is_file()


def _passes(device: Device, stages: list[Stage]) -> bool:
    name = device.fingerprint()
    for stage in stages:
        agrees = device_verdicts.stored(name, stage)
        if agrees is None:
            agrees = _agrees(device, stage)
            device_verdicts.store(name, stage, agrees)
        if not agrees:
            return False
    return True


@torch.inference_mode()
def _agrees(device: Device, stage: Stage) -> bool:
    try:
        with device.safe_layout():
            found = PROBES[stage](device)
    except FloatingPointError:
        return False
    finally:
        gc.collect()
        device.release_memory()
    return disagreement(found, PROBES[stage](REFERENCE)) <= MOST_DISAGREEMENT
