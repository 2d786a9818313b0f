"""Keeps networks warm between photos, retries when a device fails, and gives an idle GPU's memory back."""

import gc
import logging
import re
import textwrap
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import torch

from unflat_models.base import Quality, UnflatError
from unflat_models.budgets import BUDGETS
from unflat_models.runtime import devices
from unflat_models.runtime.devices import Device

IDLE_SECONDS = 30.0  # Blender needs the GPU's memory to render
# CUDA, its libraries, MPS and the CPU's allocator mostly raise a plain RuntimeError.
OUT_OF_MEMORY = re.compile(r"out of memory|ALLOC_FAILED|can't allocate memory|not enough memory", re.IGNORECASE)

Result = TypeVar("Result")
log = logging.getLogger(__name__)


class Runner:
    """Runs one piece of work at a time, from any thread."""

    def __init__(self, idle_seconds: float = IDLE_SECONDS) -> None:
        self.idle_seconds = idle_seconds
        self.lock = threading.RLock()
        self._idle_timer: threading.Timer | None = None
        self._device: Device | None = None
        self._instead: dict[Device, Device] = {}  # of those that have failed
        self._slots: dict[str, tuple[Hashable, Any]] = {}

    def keep(self, slot: str, build: Callable[[], Result], version: Hashable = None) -> Result:
        """What build() made for the device at work. A slot holds one thing: another version replaces it."""
        if slot not in self._slots or self._slots[slot][0] != version:
            self._slots.pop(slot, None)  # freed before its successor loads
            self._slots[slot] = (version, build())
        return self._slots[slot][1]

    def run(self, work: Callable[[Device, Quality], Result], device: Device, quality: Quality) -> Result:
        """Call work; again smaller, on the CPU or at full precision if memory or the GPU fails, or it overflows."""
        with self.lock:
            try:
                return self._run_with_retries(work, device, quality)
            finally:
                self._restart_idle_timer()

    def avoid(self, failing: Device, safer: Device) -> None:
        """From now on, work that is meant for the one device is done on the other."""
        with self.lock:
            self._instead[failing] = safer

    def rest(self) -> None:
        """Give the GPU's memory back. Networks on the CPU stay warm."""
        with self.lock:
            if self._device and self._device.is_gpu:
                self.unload()

    def unload(self) -> None:
        with self.lock:
            self._slots.clear()
            if self._device:
                gc.collect()
                with suppress(RuntimeError):  # a GPU that has failed may go on failing
                    self._device.release_memory()
            self._device = None

    def _run_with_retries(self, work: Callable[[Device, Quality], Result], device: Device, quality: Quality) -> Result:
        asked_quality, overflowed = quality, None
        device = self._instead.get(device, device)
        while True:
            if device != self._device:
                self.unload()
                self._device = device
            try:
                with device.safe_layout():
                    result = work(device, quality)
                if overflowed:  # or each photo would load the networks twice
                    self.avoid(overflowed, replace(overflowed, dtype=torch.float32))
                return result
            except FloatingPointError as error:
                if device.dtype == torch.float32:
                    raise UnflatError("The model gives no usable depth for this picture. Try another.") from error
                log.warning("The model overflowed at half precision, so Unflat tries again at full precision.")
                overflowed, device = device, replace(device, dtype=torch.float32)
            except (RuntimeError, MemoryError) as error:
                is_full = isinstance(error, MemoryError) or OUT_OF_MEMORY.search(str(error))
                if not device.is_gpu:
                    if not is_full:
                        raise
                    raise UnflatError("Out of memory. Choose a lower quality or a smaller model.") from error
                if is_full and (lower := BUDGETS[quality].when_out_of_memory):
                    log.warning("The GPU ran out of memory, so Unflat tries again at %s quality.", lower)
                    quality = lower
                else:
                    cause = "ran out of memory" if is_full else f"failed ({textwrap.shorten(str(error), 120)})"
                    log.warning("The GPU %s, so Unflat tries again on the CPU, which is slower.", cause)
                    device, quality = devices.choose("cpu"), asked_quality
            self.unload()  # only here has the error let go of the tensors in its traceback

    def _restart_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        if self._device and self._device.is_gpu:
            self._idle_timer = threading.Timer(self.idle_seconds, self._rest_if_still_idle)
            self._idle_timer.daemon = True
            self._idle_timer.start()

    def _rest_if_still_idle(self) -> None:
        with self.lock:
            if threading.current_thread() is self._idle_timer:  # else work came in while this timer waited
                self.rest()
