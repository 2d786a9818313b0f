"""Which build of PyTorch this computer gets, and how large that makes set-up."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .jobs import BackendError, Status, Steps, Timeout
from .platforms import NVIDIA_CARDS, Platform
from .process import Process

# Where one of these is set, a studio serves packages itself, and PyTorch is taken from there as well.
MIRROR_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_FIND_LINKS")
CARD_QUERY = ("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
NO_CARD_EXIT_CODES = (6, 9)  # nvidia-smi found no card, or no loaded driver
QUERY_SECONDS = 15
# uv goes by the driver alone, but the newer CUDA builds hold no code for cards below this compute capability.
OLDEST_CURRENT_CARD = 7.5
BUILD_FOR_OLD_CARDS = "cu126"
OLD_MODELS = re.compile(r"Model:.*\b(GTX? (\d{3}|10\d\d)\D|TITAN [XV]|Quadro [KMP]\d|MX[123]\d\d|9\d0M)")


@dataclass(frozen=True)
class Size:
    """Rounded up, in gigabytes, with the models that set-up fetches."""

    download: float
    disk: float


CPU_SIZE = Size(download=1.2, disk=3.0)
APPLE_SIZE = Size(download=1.5, disk=3.0)
NVIDIA_SIZE = Size(download=5.5, disk=10.0)
ROCM_SIZE = Size(download=7.5, disk=19.0)


def asked_for() -> str:
    """The user's own choice, by uv's name for it."""
    return os.environ.get("UV_TORCH_BACKEND", "")


def size_for(platform: Platform) -> Size:
    if platform.system == "Darwin":
        return APPLE_SIZE
    build = asked_for()
    if build in {"", "auto"}:
        build = "cu" if platform.has_nvidia_driver else "rocm" if platform.has_rocm else "cpu"
    return CPU_SIZE if build == "cpu" else ROCM_SIZE if build.startswith("rocm") else NVIDIA_SIZE


def choose(platform: Platform, log_path: Path) -> Steps[str | None]:
    """The value for uv's --torch-backend, or None for the build that comes with the other packages."""
    if asked_for():
        return asked_for()
    if platform.system == "Darwin" or any(name in os.environ for name in MIRROR_VARIABLES):
        return None
    # With neither kind of card, "auto" would take the large XPU build for any Intel graphics, which Unflat never uses.
    without_nvidia = "auto" if platform.has_rocm else "cpu"
    if not platform.has_nvidia_driver:
        return without_nvidia
    exit_code, output = yield from _query_cards(log_path)
    if exit_code in NO_CARD_EXIT_CODES:
        return without_nvidia
    capabilities = [float(found) for found in re.findall(r"^(\d+\.\d+)\s*$", output, re.MULTILINE)]
    # The best card decides, as it is the one that CUDA puts first.
    is_old = max(capabilities) < OLDEST_CURRENT_CARD if capabilities else _are_all_cards_old_models()
    return BUILD_FOR_OLD_CARDS if is_old else "auto"


def _are_all_cards_old_models() -> bool:
    descriptions = [path.read_text(errors="replace") for path in NVIDIA_CARDS.glob("*/information")]
    return bool(descriptions) and all(map(OLD_MODELS.search, descriptions))


def _query_cards(log_path: Path) -> Steps[tuple[int | None, str]]:
    """nvidia-smi's exit code and output. It can take seconds to wake a card."""
    try:
        process = Process(CARD_QUERY, log_path, {})
    except BackendError:
        return None, ""
    try:
        timeout = Timeout(QUERY_SECONDS)
        while process.exit_code is None and not timeout.has_expired():
            yield Status("Checking the graphics card", 0.0)
        return process.exit_code, process.output()
    finally:
        process.kill()
