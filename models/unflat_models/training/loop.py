"""The training loop: seeded by step, resumable, and the same on one process or on many under torchrun."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel
from torch.overrides import TorchFunctionMode
from torch.utils.data import DataLoader, Dataset

from unflat_models.base import UnflatError
from unflat_models.runtime import devices
from unflat_models.store.network_files import config_text, network_bytes, parse_config
from unflat_models.store.weight_files import read_weights
from unflat_models.training.rng import Rng
from unflat_models.training.samples import Batch

CHECKPOINT_FORMAT = 1
WARM_UP_STEPS = 40
FULL_RATE_SHARE = 0.35  # of the steps; the rate then falls evenly to zero

# A task is a module with `.network`, which is trained, `.batch(rng, size, done)`, and a forward(batch, done) that
# gives named losses, one value a picture. `done` is the share of training that is over. It may have a `.critic`, which
# is trained and checkpointed along with the network, and is no part of the weights.
Task = Any
Report = Callable[[int, dict[str, float]], None]  # the step, and the mean losses since the last report


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int  # pictures a step, in each process
    rate: float = 1.5e-3
    seed: int = 0
    save_every: int = 100
    workers: int = 0
    fine_tunes: bool = False  # a network that is trained already needs no easy start
    memory: int = 1  # steps over which the weights that are written are a running mean

    def curriculum(self, step: int) -> float:
        return 1.0 if self.fine_tunes else step / self.steps


class _Batches(Dataset):
    def __init__(self, task: Task, schedule: Schedule, rank: int) -> None:
        self.task, self.schedule, self.rank = task, schedule, rank

    def __getitem__(self, step: int) -> Batch:
        rng = Rng(self.schedule.seed, self.rank, step)
        return self.task.batch(rng, self.schedule.batch, self.schedule.curriculum(step))


class _WithoutBfloat16(TorchFunctionMode):
    """torch's Muon always casts to it, and where it is emulated that takes longer than the rest of a step."""

    def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        return (Tensor.clone if func is Tensor.bfloat16 else func)(*args, **kwargs or {})


class _Optimiser:
    """Muon for matrices and convolutions, since it needs fewer steps than AdamW, which takes the rest."""

    def __init__(self, network: nn.Module, dtype: torch.dtype) -> None:
        self.precision = nullcontext if dtype == torch.bfloat16 else _WithoutBfloat16
        named = dict(network.named_parameters())
        self.matrices = [p for name, p in named.items() if p.dim() > 1 and p[0].numel() > 8 and "gains" not in name]
        self.flat = [p.detach().view(len(p), -1) for p in self.matrices]  # Muon takes two axes only
        others = [p for p in named.values() if not any(p is matrix for matrix in self.matrices)]
        self.parts = [
            torch.optim.Muon(self.flat, weight_decay=0.03, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0),
        ]

    def step(self, rate: float) -> None:
        for flat, matrix in zip(self.flat, self.matrices, strict=True):
            flat.grad = None if matrix.grad is None else matrix.grad.reshape(flat.shape)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            with self.precision():
                part.step()


@contextmanager
def process_group(device_name: str) -> Iterator[devices.Device]:
    """This process's device, within torchrun's group if there is one."""
    device = devices.choose(device_name)
    if device.torch.type == "cuda":
        device = devices.choose(f"cuda:{os.environ.get('LOCAL_RANK', device.torch.index or 0)}")
        torch.cuda.set_device(device.torch)
    if device.dtype == torch.float16:  # gradients would underflow
        has_bf16 = device.torch.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        device = devices.Device(device.torch, torch.bfloat16 if has_bf16 else torch.float32)
    if distributed.is_torchelastic_launched():
        distributed.init_process_group("nccl" if device.torch.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        if distributed.is_initialized():
            distributed.destroy_process_group()


def fit(task: Task, weights_file: Path, schedule: Schedule, device: devices.Device, report: Report) -> None:
    """Train to the schedule's last step, from the checkpoint beside the weights file if there is one."""
    rank = distributed.get_rank() if distributed.is_initialized() else 0
    network = task.to(device.torch).network
    trained = {"network": network} | ({"critic": task.critic} if hasattr(task, "critic") else {})
    learners, written = nn.ModuleDict(trained), deepcopy(network) if schedule.memory > 1 else network
    modules = trained | ({} if written is network else {"mean": written})
    optimiser, checkpoint = _Optimiser(learners, device.dtype), _checkpoint_of(weights_file)
    steps = range(_resume(checkpoint, modules, optimiser), schedule.steps)
    model = DistributedDataParallel(task, find_unused_parameters=True) if distributed.is_initialized() else task
    batches = DataLoader(
        _Batches(task, schedule, rank),
        batch_size=None,
        sampler=steps,
        num_workers=schedule.workers,
        pin_memory=device.torch.type == "cuda",
        worker_init_fn=_use_one_thread,
    )
    recent: dict[str, list[Tensor]] = defaultdict(list)
    for step, batch in zip(steps, batches, strict=True):
        done = step / schedule.steps
        torch.manual_seed(schedule.seed + step)
        on_device = {name: values.to(device.torch, non_blocking=True) for name, values in batch.items()}
        with device.autocast():
            terms = model(on_device, schedule.curriculum(step))
        learners.zero_grad()
        torch.stack(list(terms.values())).sum(dim=0).mean().backward()
        if nn.utils.clip_grad_norm_(learners.parameters(), 1.0).isfinite():
            optimiser.step(schedule.rate * min((step + 1) / WARM_UP_STEPS, 1, (1 - done) / (1 - FULL_RATE_SHARE)))
        if written is not network:
            _follow(written, network, share=1 / min(schedule.memory, 1 + step / 4))
        for name, values in terms.items():
            recent[name].append(values.detach().mean())
        if rank == 0 and ((step + 1) % schedule.save_every == 0 or step + 1 == schedule.steps):
            _save(weights_file, written, modules, optimiser, step + 1)
            report(step + 1, {name: float(torch.stack(values).mean()) for name, values in recent.items()})
            recent.clear()
    if distributed.is_initialized():
        distributed.barrier()  # the next stage reads this one's weights


@torch.no_grad()
def _follow(mean: nn.Module, network: nn.Module, share: float) -> None:
    for kept, latest in zip(mean.parameters(), network.parameters(), strict=True):
        kept.lerp_(latest, share)


def _use_one_thread(worker: int) -> None:
    cv2.setNumThreads(0)


def resumed_config(weights_file: Path, kind: type) -> Any | None:
    """A run goes on with the network that it began with, whatever this version would begin with."""
    checkpoint = _checkpoint_of(weights_file)
    return parse_config(read_weights(checkpoint).get("config", "{}"), kind, checkpoint) if checkpoint.exists() else None


def _checkpoint_of(weights_file: Path) -> Path:
    return weights_file.with_suffix(".checkpoint")


def _resume(checkpoint: Path, modules: dict[str, nn.Module], optimiser: _Optimiser) -> int:
    if not checkpoint.exists():
        return 0
    state = read_weights(checkpoint)
    if state.get("format") != CHECKPOINT_FORMAT:
        raise UnflatError(f"{checkpoint} is not a checkpoint of this version of Unflat.")
    for name, module in modules.items():
        module.load_state_dict(state[name])
    for part, stored in zip(optimiser.parts, state["optimiser"], strict=True):
        part.load_state_dict(deepcopy(stored))  # Windows cannot replace a file that is still mapped
    return state["step"]


def _save(
    weights_file: Path, written: nn.Module, modules: dict[str, nn.Module], optimiser: _Optimiser, step: int
) -> None:
    checkpoint = _checkpoint_of(weights_file)
    part = checkpoint.with_suffix(".part")
    part.parent.mkdir(parents=True, exist_ok=True)
    part.write_bytes(network_bytes(written))
    part.replace(weights_file)
    optimisers = [each.state_dict() for each in optimiser.parts]
    state = {"step": step, "config": config_text(written), "optimiser": optimisers}
    state |= {name: module.state_dict() for name, module in modules.items()}
    torch.save({"format": CHECKPOINT_FORMAT, **state}, part)
    part.replace(checkpoint)
