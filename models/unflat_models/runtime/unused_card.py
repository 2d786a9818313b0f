"""Tells an artist whose NVIDIA card stands idle why it does. torch alone cannot tell that there is one."""

import ctypes
import sys
from functools import cache

import torch

from unflat_models.runtime.devices import Device

DRIVER_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"


def why_unused(asked_for: str, chosen: Device) -> str | None:
    """None if a card is in use, if there is none, or if the user named the device."""
    if asked_for != "auto" or chosen.is_gpu or (name := _card_name()) is None:
        return None
    if torch.version.cuda is None:
        cause = "this PyTorch is built without CUDA, as a mirror's and the general one for Windows are. Press Repair"
        cause += " where PyTorch's own server can be reached, or install a CUDA build of PyTorch"
    elif not torch.cuda.is_available():
        cause = f"its driver is too old for PyTorch's CUDA {torch.version.cuda}. Update the driver"
    else:
        cause = "it is older than this PyTorch supports. Press Repair, or install PyTorch's build for CUDA 12.6"
    return f"Unflat runs on the processor and leaves your {name} unused: {cause}."


@cache
def _card_name() -> str | None:
    """From the driver's own library, which a Flatpak has too."""
    try:
        driver = ctypes.CDLL(DRIVER_LIBRARY)
    except OSError:
        return None
    name = ctypes.create_string_buffer(256)
    has_failed = driver.cuInit(0) or driver.cuDeviceGetName(name, len(name), 0)
    return None if has_failed else name.value.decode(errors="replace")
