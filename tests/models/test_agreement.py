"""The built-in model's self-test, and the layout on Apple's GPU. The CPU stands in for each GPU."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from torch._prims_common import suggest_memory_format
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from unflat_models import estimator, loaded, manager, soft_outlines
from unflat_models.base import Quality
from unflat_models.checks import agreement, probes
from unflat_models.checks.self_test import render_room
from unflat_models.matting import coverage
from unflat_models.runtime import devices
from unflat_models.runtime.devices import REFERENCE, Device
from unflat_models.runtime.runner import Runner
from unflat_models.store import device_verdicts, hub
from unflat_models.store.stage_files import Stage

ROOM = render_room(96, 72)
BOX = ROOM.truth.inverse_depth > np.median(ROOM.truth.inverse_depth)


@dataclass(frozen=True)
class Gpu(Device):
    wrong_at: tuple[torch.dtype, ...] = ()
    is_gpu = True

    def place(self, network):
        if self.dtype in self.wrong_at:  # as if it read a channel from the wrong memory
            first = next(layer for layer in network.modules() if isinstance(layer, torch.nn.Conv2d))
            first.weight.data = first.weight.roll(1, dims=1)
        return super().place(network)


class Apple(Device):
    takes_channels_last = False


SOUND = Gpu(REFERENCE.torch, torch.float32)
WRONG = Gpu(REFERENCE.torch, torch.float32, wrong_at=(torch.float32,))
WRONG_AT_HALF = Gpu(REFERENCE.torch, torch.bfloat16, wrong_at=(torch.bfloat16,))


@cache
def reference(stage):
    return probes.PROBES[stage](REFERENCE)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A function that gives this machine a new GPU. Only the quick networks are tested on it."""
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
    monkeypatch.setattr(loaded, "runner", cache(Runner))
    quick = {stage: Mock(wraps=probes.PROBES[stage]) for stage in (Stage.SI, Stage.MATTING)}
    monkeypatch.setattr(agreement, "PROBES", quick)
    loaded._warn_once.cache_clear()
    return lambda gpu: monkeypatch.setattr(devices, "choose", lambda name: REFERENCE if name == "cpu" else gpu)


def runs_in_a_new_process():
    """How many times a network is run before the device is known."""
    device_verdicts._verdicts.cache_clear()
    for probe in agreement.PROBES.values():
        probe.reset_mock()
    loaded.trusted_device("auto")
    return sum(probe.call_count for probe in agreement.PROBES.values())


@pytest.mark.parametrize("stage", Stage)
def test_every_shipped_network_shows_a_wrong_device_up(stage):
    assert agreement.disagreement(probes.PROBES[stage](WRONG), reference(stage)) > agreement.MOST_DISAGREEMENT


def test_a_sound_gpu_is_kept_and_tested_once(install, monkeypatch):
    install(SOUND)
    assert loaded.device_and_note("auto") == (SOUND, None)
    assert runs_in_a_new_process() == 0
    monkeypatch.setattr("platform.version", lambda: "an updated system")
    assert runs_in_a_new_process() == 4


def test_all_work_leaves_a_wrong_gpu_with_one_note(install, caplog):
    install(WRONG)

    def photo(device):
        estimate = estimator.estimate(ROOM.rgb, model="builtin", quality=Quality.DRAFT, device=device)
        return estimate.inverse_depth, soft_outlines.coverage_of_mask(ROOM.rgb, BOX, device)

    np.testing.assert_equal([photo("auto"), photo("auto")], [photo("cpu")] * 2)
    assert caplog.messages == [
        "The GPU gives wrong results in its self-test, so Unflat runs on the processor, which is slower."
    ]
    assert runs_in_a_new_process() == 0 and loaded.trusted_device("auto") == REFERENCE


def test_a_gpu_that_is_wrong_only_at_half_precision_is_used_at_full(install):
    install(WRONG_AT_HALF)
    device, note = loaded.device_and_note("auto")
    assert device.is_gpu and device.dtype == torch.float32 and "full precision" in note


def test_refining_the_wrong_tiles_is_noticed(monkeypatch):
    expected, doubtful = reference(Stage.MATTING), coverage._doubtful_tiles
    monkeypatch.setattr(coverage, "_doubtful_tiles", lambda *maps: doubtful(*maps)[::2])
    assert agreement.disagreement(probes.PROBES[Stage.MATTING](REFERENCE), expected) > agreement.MOST_DISAGREEMENT


def test_a_full_gpu_is_left_for_now_and_not_blamed(install):
    install(SOUND)
    agreement.PROBES[Stage.SI].side_effect = torch.OutOfMemoryError("CUDA out of memory")
    device, note = loaded.device_and_note("auto")
    assert device == REFERENCE and "could not finish its self-test (CUDA out of memory)" in note
    agreement.PROBES[Stage.SI].side_effect = None
    assert loaded.device_and_note("auto") == (SOUND, None)


def test_downloading_the_built_in_model_again_repeats_the_test(install, monkeypatch):
    monkeypatch.setattr(hub.HubFile, "remove_if_damaged", Mock())
    install(WRONG)
    assert loaded.trusted_device("auto") == REFERENCE
    install(SOUND)
    assert loaded.trusted_device("auto") == REFERENCE
    manager.download("builtin")
    assert loaded.trusted_device("auto") == SOUND


def test_a_network_is_tested_once_its_backbone_is_there(install, tmp_path, monkeypatch):
    install(SOUND)
    agreement.PROBES[Stage.WHOLE_PICTURE] = Mock(side_effect=FloatingPointError)
    with monkeypatch.context() as before:
        before.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        assert loaded.trusted_device("auto") == SOUND
    hub.DINOV2_BASE.fetch()
    assert loaded.trusted_device("auto") == REFERENCE


def test_no_work_gets_a_device_but_through_the_self_test():
    root = Path(loaded.__file__).parent
    choosers = {file.name for file in root.glob("*.py") if "devices.choose(" in file.read_text("utf-8")}
    assert choosers == {"loaded.py", "gpu_checks.py"}


class ChannelsLastKernels(TorchDispatchMode):
    """Notes each kernel that reads a channels-last tensor, other than to copy it."""

    def __init__(self):
        super().__init__()
        self.names = set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        maps = [each for each in tree_leaves(args) if isinstance(each, torch.Tensor) and not each.is_contiguous()]
        if torch.channels_last in map(suggest_memory_format, maps):
            self.names |= {func.overloadpacket.__name__} - {"clone", "contiguous"}
        return func(*args, **kwargs or {})


def channels_last_kernels(work, device):
    with ChannelsLastKernels() as kernels:
        Runner().run(lambda place, quality: work(place), device, Quality.DRAFT)
    return kernels.names


@pytest.mark.parametrize("stage", [stage for stage in Stage if stage != Stage.WHOLE_PICTURE])  # built as the draft is
def test_no_kernel_of_ours_reads_channels_last_on_apples_gpu(stage):
    found = []
    apple = Apple(REFERENCE.torch, torch.float32)
    assert not channels_last_kernels(lambda device: found.append(probes.PROBES[stage](device)), apple)
    assert agreement.disagreement(found[0], reference(stage)) < 0.01


def test_only_apples_gpu_does_without_channels_last():
    assert "avg_pool2d" in channels_last_kernels(probes.PROBES[Stage.MATTING], REFERENCE)
    assert not Device(torch.device("mps"), torch.float16).takes_channels_last
