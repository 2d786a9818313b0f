"""Checks a device: agreement with the CPU in fp32, speed, a whole photo, running out of memory, and idling.

Run as `python -m unflat_models.gpu_checks`. It needs no network, and only torch and numpy; the whole photo needs the
backend too.
"""

import argparse
import statistics
import time
from collections.abc import Sequence

import numpy as np
import torch

from unflat_models.base import Quality, UnflatError
from unflat_models.checks import checked_networks, self_test
from unflat_models.checks.checked_networks import Pass
from unflat_models.runtime import devices
from unflat_models.runtime.devices import REFERENCE, Device
from unflat_models.runtime.runner import Runner

# Width and height, in multiples of 16 pixels at --side 1024. Each is new to the device once, as a user's photos are.
SHAPES = ((64, 48), (48, 64), (64, 36), (64, 64), (64, 43))
MOST_DISAGREEMENT = 0.01
LOG_DEPTH_SPREAD = 0.4  # a room's; random weights give any spread, and a flat map would agree too easily
STARVED_BYTES = 16e6  # less than any network needs
MOST_IDLE_BYTES = 100e6  # the libraries' own workspaces stay
IDLE_SECONDS = 1.0
MEMORY_NETWORK = "moge-2-s"


def disagreement(found: np.ndarray, reference: np.ndarray) -> float:
    """The mean relative difference in depth, once the reference is stretched to a real scene's range."""
    return float(np.abs(found - reference).mean() * LOG_DEPTH_SPREAD / reference.std())


def time_pass(run: Pass, pictures: Sequence[np.ndarray]) -> tuple[float, float]:
    """Seconds for the first picture, and the median for the others. A pass waits for its result."""
    seconds = []
    for picture in pictures:
        start = time.perf_counter()
        run(picture)
        seconds.append(time.perf_counter() - start)
    return seconds[0], statistics.median(seconds[1:])


def check_network(name: str, device: Device, pictures: Sequence[np.ndarray]) -> bool:
    try:
        ours = checked_networks.build(name, device)
    except ImportError as missing:
        print(f"| {name} | not checked: {missing.name} is not installed | | | | | |", flush=True)
        return True
    cold, warm = time_pass(ours, pictures)
    error = disagreement(ours(pictures[0]), checked_networks.build(name, REFERENCE)(pictures[0]))
    del ours  # leaves the device's memory to the authors' model
    agrees = error <= MOST_DISAGREEMENT
    cells = [name, f"{error:.3%} {_verdict(agrees)}", f"{cold:.3f}", f"{warm:.3f}", "", "", ""]
    if name in checked_networks.AUTHORS:
        try:
            their_cold, their_warm = time_pass(checked_networks.AUTHORS[name](device), pictures)
            cells[4:] = f"{their_cold:.3f}", f"{their_warm:.3f}", f"{their_warm / warm:.2f}"
        except ImportError:
            cells[4] = "not installed"
    print(f"| {' | '.join(cells)} |", flush=True)
    return agrees


def check_photo(name: str, device: Device, size: tuple[int, int]) -> bool:
    try:
        from unflat_models import photo_check

        findings = photo_check.check(name, device, size)
    except ImportError as missing:
        print(f"A whole photo was not checked: {missing.name} is not installed.\n")
        return True
    print(*(f"{finding}: {_verdict(passed)}" for finding, passed in findings.items()), "", sep="\n", flush=True)
    return all(findings.values())


def check_memory(device: Device, picture: np.ndarray) -> bool:
    """Caps only this process's share of the GPU, and lifts the cap again."""
    runner = Runner(IDLE_SECONDS)
    backend = getattr(torch, device.torch.type)
    if device.torch.type == "cuda":
        torch.cuda.set_device(device.torch.index or 0)
        held_bytes, all_bytes = torch.cuda.memory_reserved, torch.cuda.mem_get_info()[1]
    else:
        held_bytes, all_bytes = backend.driver_allocated_memory, backend.recommended_max_memory()

    def work(place: Device, quality: Quality) -> Device:
        runner.keep("network", lambda: checked_networks.build(MEMORY_NETWORK, place))(picture)
        return place

    device.release_memory()
    backend.set_per_process_memory_fraction(STARVED_BYTES / all_bytes)
    try:
        fell_back = not runner.run(work, device, Quality.BEST).is_gpu
    finally:
        backend.set_per_process_memory_fraction(1.0)
    came_back = runner.run(work, device, Quality.BEST).is_gpu
    print(f"Out of memory, the job ends on the CPU and the next uses the GPU: {_verdict(fell_back and came_back)}")

    busy = held_bytes()
    time.sleep(3 * IDLE_SECONDS)
    rested = held_bytes() <= MOST_IDLE_BYTES
    print(f"Idle, {busy / 1e6:.0f} MB falls to {held_bytes() / 1e6:.0f} MB: {_verdict(rested)}")
    return fell_back and came_back and rested


def _verdict(passed: bool) -> str:
    return "ok" if passed else "FAILED"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m unflat_models.gpu_checks", description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--networks", nargs="*", choices=checked_networks.OURS, default=list(checked_networks.OURS))
    parser.add_argument("--no-photo", action="store_true", help="leave the whole photo out")
    parser.add_argument("--side", type=int, default=1024, help="the pictures' long side")
    options = parser.parse_args(arguments)
    try:
        device = devices.choose(options.device)
    except UnflatError as error:
        parser.error(str(error))
    sizes = [[16 * max(2, side * options.side // 1024) for side in shape] for shape in SHAPES]
    pictures = [self_test.render_room(*size).rgb for size in sizes]

    print(f"{device}, torch {torch.__version__}\n")
    width, height = sizes[0]
    results = [options.no_photo or check_photo(options.device, device, (width, height))]  # first, so that it is cold
    print("| network | off CPU fp32 | cold, s | warm, s | authors' cold, s | authors' warm, s | times as fast |")
    print("|---" * 7 + "|")
    results += [check_network(name, device, pictures) for name in options.networks]
    print()
    if device.is_gpu:
        results.append(check_memory(device, pictures[0]))
    else:
        print("No GPU is in use, so running out of memory and idling were not checked.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    raise SystemExit(main())
