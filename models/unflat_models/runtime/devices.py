"""Where the networks run, and at which precision."""

import os
import platform
import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TypeVar

import torch
from torch import device as TorchDevice
from torch import dtype as TorchDtype
from torch import nn

from unflat_models.base import UnflatError
from unflat_models.runtime import int8
from unflat_models.runtime.layout import ChannelsFirst

FULL_PRECISION_VARIABLE = "UNFLAT_FP32"  # set to 1 to rule out bf16, fp16 and int8
FIRST_FAST_HALF_CUDA = (7, 0)  # older cards multiply fp16 slower than fp32
# Turing cards without tensor cores, on which fp16 is slow and cuDNN's gives NaN.
NO_TENSOR_CORES = re.compile(r"\b(GTX 16\d0|T([456][05]0|1[02]00|2000)|MX[45]50|CMP 30HX)\b")
MULTIPLYING_LAYERS = (nn.Linear, nn.Conv2d, nn.ConvTranspose2d)

Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class Device:
    torch: TorchDevice
    dtype: TorchDtype  # of matrix products and convolutions; sums and norms stay in float32
    has_int8: bool = False  # for the linear layers of our own networks' backbones

    @property
    def is_gpu(self) -> bool:
        return self.torch.type != "cpu"

    @property
    def takes_channels_last(self) -> bool:
        return self.torch.type != "mps"

    def place(self, network: Network) -> Network:
        """Move a frozen network here, to be run under autocast(). Its weights are cast once, not at every call."""
        layout = torch.channels_last if self.takes_channels_last else torch.contiguous_format
        for layer in network.modules():
            if isinstance(layer, MULTIPLYING_LAYERS):
                layer.to(self.dtype).to(memory_format=layout)  # type: ignore[call-overload]
        return network.to(self.torch)

    def autocast(self) -> AbstractContextManager:
        return nullcontext() if self.dtype == torch.float32 else torch.autocast(self.torch.type, self.dtype)

    def safe_layout(self) -> AbstractContextManager:
        """Around all work on this device."""
        return nullcontext() if self.takes_channels_last else ChannelsFirst()

    def fingerprint(self) -> str:
        """All that its kernels depend on, as far as it can be told. On a Mac, the system's version names the chip."""
        return f"{self}; torch {torch.__version__}; {platform.version()}"

    def release_memory(self) -> None:
        """Hand the memory of deleted tensors back to the system."""
        if self.torch.type == "cuda":
            torch.cuda.empty_cache()
        elif self.torch.type == "mps":
            torch.mps.empty_cache()

    def __str__(self) -> str:
        name = torch.cuda.get_device_name(self.torch) if self.torch.type == "cuda" else self.torch.type.upper()
        precision = str(self.dtype).removeprefix("torch.")
        return f"{name} ({precision}, int8)" if self.has_int8 else f"{name} ({precision})"


REFERENCE = Device(torch.device("cpu"), torch.float32)  # what every other is compared with


def choose(name: str = "auto") -> Device:
    """The device called auto, cpu, cuda, cuda:N or mps, at its fastest safe precision."""
    if name == "auto":
        name = "cuda" if _cuda_usable(0) else "mps" if torch.backends.mps.is_available() else "cpu"
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9]\d?))?", name):
        raise UnflatError(f"There is no device called {name!r}. Use auto, cpu, cuda, cuda:N or mps.")
    place = torch.device(name)
    if place.type == "cuda" and not _cuda_usable(place.index or 0):
        raise UnflatError(f"Device {name} is not available: torch finds no such NVIDIA GPU that it supports.")
    if place.type == "mps" and not torch.backends.mps.is_available():
        raise UnflatError("Device mps is not available: it needs Apple silicon and macOS 14.")
    if os.environ.get(FULL_PRECISION_VARIABLE, "0") not in ("", "0"):
        return Device(place, torch.float32)
    return Device(place, _fastest_dtype(place), has_int8=place.type == "cpu" and int8.is_fast())


def safer_devices(first: Device) -> list[Device]:
    """It, then the same at full precision, then the CPU at full precision."""
    return list(dict.fromkeys([first, replace(first, dtype=torch.float32), REFERENCE]))


def _cuda_usable(index: int) -> bool:
    """torch calls a card available even when it is older than every kernel in this build."""
    if not torch.cuda.is_available() or index >= torch.cuda.device_count():
        return False
    built_for = [int(number) for number in re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list()))]
    major, minor = torch.cuda.get_device_capability(index)
    return 10 * major + minor >= min(built_for, default=0)


def _fastest_dtype(place: torch.device) -> torch.dtype:
    if place.type == "cuda":
        is_old = torch.cuda.get_device_capability(place) < FIRST_FAST_HALF_CUDA
        # On other cards fp16 is as fast as bf16, with three more bits.
        return torch.float32 if is_old or NO_TENSOR_CORES.search(torch.cuda.get_device_name(place)) else torch.float16
    if place.type == "mps":
        return torch.float16
    # The second is false where ONEDNN_MAX_CPU_ISA holds the kernels to AVX2.
    has_bf16 = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if has_bf16 else torch.float32
