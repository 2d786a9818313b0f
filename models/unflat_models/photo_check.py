"""A whole photo, from its file to a GLB with a solid object, on a device and on the CPU in fp32.

It needs the backend, but no network: a pretrained model that is not downloaded gets a stand-in with random weights.
"""

import logging
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
import torch
import trimesh
from huggingface_hub import constants
from PIL import Image
from torch import nn
from unflat.api import mesh
from unflat.geometry.peeling import Peel, Peeler
from unflat.geometry.scene import Role, Scene
from unflat.photo.window import WHOLE

from unflat_models import loaded, object_masks
from unflat_models.base import Progress, silent
from unflat_models.checks.self_test import KnownScene, render_room
from unflat_models.imaging import Size
from unflat_models.networks import configs
from unflat_models.picking import sam
from unflat_models.picking.clicks import Click
from unflat_models.runtime.devices import FULL_PRECISION_VARIABLE, Device
from unflat_models.store.backbones import BACKBONES, Backbone
from unflat_models.store.hub import SAM_TINY, HubFile

ENLARGED = 4  # the file over the traced room: 12 megapixels at the usual size
CUPBOARD = Click(0.85, 0.4)
GLB = "room.glb"
PARTS = ((Role.SURFACE, Role.SUBJECT), (Role.SUBJECT,), (Role.BACK,), (Role.FILL,))
SOLID = ("Subject", "Subject Back")
MAP_WIDTH = 256
MOST_ERROR, MOST_ERROR_IN_INT8 = 0.02, 0.1  # on stand-ins, bf16 gives 0.004 and int8 0.05


@dataclass(frozen=True)
class StandIn:
    """In the place of a file from the hub."""

    path: Path

    @classmethod
    def of(cls, network: nn.Module, file: HubFile, folder: Path) -> Any:
        print(f"{file.title} is not downloaded, so random weights stand in for it.")
        path = folder / f"{file.sha256}.pt"
        torch.save(network.state_dict(), path)
        return cls(path)

    def fetch(self, progress: Progress = silent) -> Path:
        return self.path


class Steps:
    """A progress function that notes each step's seconds, and the most memory that it took on the GPU."""

    def __init__(self, device: Device) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self.gpu_bytes: dict[str, int] = defaultdict(int)
        self._device, self._step, self._since = device, "", 0.0

    def __call__(self, step: str, share: float = 0.0) -> None:
        now, held = time.perf_counter(), _gpu_peak(self._device.torch)
        if self._step:
            self.seconds[self._step] += now - self._since
            self.gpu_bytes[self._step] = max(self.gpu_bytes[self._step], held)
        self._step, self._since = step, now


def check(name: str, device: Device, size: Size) -> dict[str, bool]:
    """Prints the steps, and gives each finding with whether it passes. `name` is the device's, as a user gives it."""
    room, cold, warm = render_room(*size), Steps(device), Steps(device)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, _stand_ins(Path(scratch)):
        build = _builder(room, Path(scratch))
        with _retreats() as retreats:
            # The last picture that was clicked on stays encoded, so the second is another.
            for steps, clicked in ((cold, room.rgb), (warm, room.rgb[:, ::-1].copy())):
                found = build(name, steps)
                object_masks.mask_of_clicks(clicked, room.truth, [CUPBOARD], name, steps)
                steps("")
        _print_steps(cold, warm)
        meshes = trimesh.load_scene(Path(scratch) / GLB, process=False).geometry
        with patch.dict(os.environ, {FULL_PRECISION_VARIABLE: "1"}):
            reference = build("cpu", silent)
    is_written = all(len(meshes[layer.name].faces) == len(layer.faces) for layer in found.layers)
    solid = trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.vstack([meshes[name].triangles for name in SOLID])))
    findings = {f"All work stays on {device}": not retreats, f"The GLB holds {', '.join(meshes)}": is_written}
    findings["Its object is closed"] = solid.is_volume
    return findings | compared(found, reference, MOST_ERROR_IN_INT8 if device.has_int8 else MOST_ERROR)


def compared(found: Scene, reference: Scene, limit: float) -> dict[str, bool]:
    """As each one's camera sees it."""
    depths, objects, backs, fills = ([_seen(scene, roles) for scene in (found, reference)] for roles in PARTS)
    covered, truly_covered = (each.inverse_depth > 0 for each in objects)
    both = (fills[0].inverse_depth > 0) & (fills[1].inverse_depth > 0)
    errors = {
        "Its depth": _depth_errors(*depths).mean(),
        "Its object": np.count_nonzero(covered != truly_covered) / truly_covered.sum(),
        "Its object's back": _depth_errors(*backs)[covered & truly_covered].mean(),
        "Its Fill's colour": cv2.absdiff(fills[0].rgba, fills[1].rgba)[both, :3].mean() / 255,
    }
    return {f"{what} is {error:.2%} off the CPU's in fp32": error <= limit for what, error in errors.items()}


def _depth_errors(found: Peel, reference: Peel) -> np.ndarray:
    near, true_near = found.inverse_depth, reference.inverse_depth
    return np.abs(near - true_near) / np.maximum(near, true_near).clip(1e-9)


def _seen(scene: Scene, roles: tuple[Role, ...]) -> Peel:
    return Peeler([layer for layer in scene.layers if layer.role in roles]).peel(scene.camera.through(WHOLE, MAP_WIDTH))


def _builder(room: KnownScene, folder: Path) -> Callable[[str, Progress], Scene]:
    """A stand-in for SAM gives noise, so the object's mask is a file."""
    photo, mask = folder / "room.jpg", folder / "cupboard.png"
    red, _, blue = np.moveaxis(room.rgb, 2, 0)
    Image.fromarray(blue > red).save(mask)  # nothing else is blue
    Image.fromarray(cv2.resize(room.rgb, None, fx=ENLARGED, fy=ENLARGED)).save(photo, quality=92)
    settings: dict[str, Any] = {"masks": [mask], "solid": True, "model": "builtin", "overwrite": True}
    return lambda device, progress: mesh(photo, folder / GLB, device=device, progress=progress, **settings)


@contextmanager
def _stand_ins(folder: Path) -> Iterator[None]:
    """The self-test's verdicts on them are kept from the user's own."""
    with ExitStack() as patches:
        torch.manual_seed(0)
        patches.enter_context(patch.object(constants, "HF_ASSETS_CACHE", str(folder)))
        for name in sorted({configs.WHOLE_PICTURE.backbone, configs.HIGH_RESOLUTION.backbone}):
            file, build, _ = BACKBONES[name]
            if not file.path.is_file():
                backbone = Backbone(StandIn.of(build(), file, folder), build, convert=dict)
                patches.enter_context(patch.dict(BACKBONES, {name: backbone}))
        if not SAM_TINY.path.is_file():
            patches.enter_context(patch.object(object_masks, "SAM_TINY", StandIn.of(sam.untrained(), SAM_TINY, folder)))
        patches.callback(loaded.unload)
        loaded.unload()
        yield


@contextmanager
def _retreats() -> Iterator[list[logging.LogRecord]]:
    """The warnings with which work moves to a safer device, where it would agree with the CPU all too well."""
    logger, handler = logging.getLogger("unflat_models"), BufferingHandler(capacity=1000)
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    yield handler.buffer
    logger.removeHandler(handler)
    print(*(record.getMessage() for record in handler.buffer), sep="\n")


def _gpu_peak(place: torch.device) -> int:
    """Bytes, since the last call. Apple's GPU tells only what it holds now."""
    if place.type != "cuda":
        return torch.mps.driver_allocated_memory() if place.type == "mps" else 0
    if not torch.cuda.is_initialized():
        return 0
    peak = torch.cuda.max_memory_reserved(place)
    torch.cuda.reset_peak_memory_stats(place)
    return peak


def _print_steps(cold: Steps, warm: Steps) -> None:
    print("| step of a whole photo, and then of a click | cold, s | warm, s | GPU's peak, MB |\n|---|---|---|---|")
    for step, seconds in cold.seconds.items():
        megabytes = max(cold.gpu_bytes[step], warm.gpu_bytes[step]) / 1e6
        print(f"| {step} | {seconds:.3f} | {warm.seconds[step]:.3f} | {megabytes:.0f} |")
    print(f"| all | {sum(cold.seconds.values()):.3f} | {sum(warm.seconds.values()):.3f} | |\n")
    if sys.platform != "win32":
        import resource

        unit = 1 if sys.platform == "darwin" else 1024
        print(
            f"The process has taken {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6:.0f} MB at most."
        )
