"""Choosing a device, and what the runner does when one fails or idles. A GPU is only named here, never used."""

import threading
import weakref
from functools import partial

import pytest
import torch
from unflat_models.base import Quality, UnflatError
from unflat_models.runtime import devices, unused_card
from unflat_models.runtime.devices import Device
from unflat_models.runtime.runner import Runner

GPU = Device(torch.device("meta"), torch.float16)
CPU = Device(torch.device("cpu"), torch.bfloat16)


@pytest.mark.parametrize("name", ["gpu", "", "cuda:-1", "cuda:99", "cpu "])
def test_an_unknown_or_absent_device_is_refused(name):
    with pytest.raises(UnflatError, match=r"[Dd]evice"):
        devices.choose(name)


@pytest.mark.parametrize(
    ("has_bf16", "ruled_out", "dtype"),
    [(True, "0", torch.bfloat16), (True, "1", torch.float32), (False, "", torch.float32)],
)
def test_bf16_is_used_only_where_the_processor_has_it(has_bf16, ruled_out, dtype, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bf16)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: True)
    monkeypatch.setenv("UNFLAT_FP32", ruled_out)
    assert devices.choose("cpu").dtype == dtype


@pytest.mark.parametrize(
    ("has_avx2", "ruled_out", "has_int8"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_int8_is_used_only_with_avx2(has_avx2, ruled_out, has_int8, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.cpu, "_is_avx2_supported", lambda: has_avx2)
    monkeypatch.setenv("UNFLAT_FP32", ruled_out)
    assert devices.choose("cpu").has_int8 == has_int8


def test_auto_keeps_half_precision_to_tensor_cores_and_passes_over_too_old_a_card(monkeypatch):
    monkeypatch.delenv("UNFLAT_FP32", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90", "sm_120"])
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (7, 5))
    for name, has_tensor_cores in {
        "GeForce RTX 2060": 1,
        "GeForce GTX 1660 Ti": 0,
        "T1000 8GB": 0,
        "Tesla T4": 1,
    }.items():
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: f"NVIDIA {name}")  # noqa: B023
        assert devices.choose() == Device(torch.device("cuda"), torch.float16 if has_tensor_cores else torch.float32)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (6, 1))
    assert devices.choose().torch.type != "cuda"


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("MPS backend out of memory (MPS allocated: 5.05 GB)"),
    ],
)
def test_a_full_gpu_is_tried_smaller_and_then_left_for_the_cpu(error, caplog):
    attempts = []

    def work(device, quality):
        attempts.append((device.is_gpu, quality))
        if device.is_gpu:
            raise error
        return "depth"

    assert Runner().run(work, GPU, Quality.BEST) == "depth"
    assert attempts == [(True, Quality.BEST), (True, Quality.STANDARD), (False, Quality.BEST)]
    assert "standard quality" in caplog.messages[0] and "on the CPU" in caplog.messages[1]


def test_any_other_fault_of_a_gpu_moves_the_work_to_the_cpu(caplog):
    def work(device, quality):
        if device.is_gpu:
            raise NotImplementedError("No such operator\nfor this device")
        return quality

    assert Runner().run(work, GPU, Quality.BEST) == Quality.BEST
    assert "failed (No such operator for this device)" in caplog.messages[0]


def test_a_full_cpu_gives_one_line_and_other_errors_pass_through():
    with pytest.raises(UnflatError, match="Out of memory"):
        Runner().run(lambda device, quality: torch.empty(2**60, dtype=torch.uint8), CPU, Quality.DRAFT)
    with pytest.raises(RuntimeError, match="size"):
        Runner().run(lambda device, quality: torch.ones(2) + torch.ones(3), CPU, Quality.DRAFT)


def test_an_overflow_is_tried_again_at_full_precision_once():
    tried = []

    def overflow(device, quality):
        tried.append(device.dtype)
        raise FloatingPointError

    with pytest.raises(UnflatError, match="no usable depth"):
        Runner().run(overflow, CPU, Quality.DRAFT)
    assert tried == [torch.bfloat16, torch.float32]


def test_an_overflow_is_remembered_unless_it_was_the_pictures_fault():
    runner, tried = Runner(), []

    def overflow_below(least_bits, device, quality):
        tried.append(device.dtype.itemsize * 8)
        if tried[-1] < least_bits:
            raise FloatingPointError

    with pytest.raises(UnflatError):
        runner.run(partial(overflow_below, 64), CPU, Quality.DRAFT)
    for _ in range(2):
        runner.run(partial(overflow_below, 32), CPU, Quality.DRAFT)
    assert tried == [16, 32, 16, 32, 32]


@pytest.mark.parametrize(
    ("cuda", "is_available", "cause"),
    [(None, False, "without CUDA"), ("13.0", False, "driver"), ("13.0", True, "older")],
)
def test_a_card_that_stands_idle_is_named_with_the_cause(cuda, is_available, cause, monkeypatch):
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: is_available)
    monkeypatch.setattr(unused_card, "_card_name", lambda: "GeForce GTX 970")
    assert "GTX 970" in (note := unused_card.why_unused("auto", CPU)) and cause in note
    assert unused_card.why_unused("cpu", CPU) is None and unused_card.why_unused("auto", GPU) is None
    monkeypatch.setattr(unused_card, "_card_name", lambda: None)
    assert unused_card.why_unused("auto", CPU) is None


def load(runner, device, version=None):
    return runner.run(lambda *_: runner.keep("network", torch.nn.Identity, version), device, Quality.DRAFT)


def test_networks_stay_warm_until_their_version_or_device_changes():
    runner = Runner()
    first = load(runner, CPU)
    runner.rest()
    assert load(runner, CPU) is first
    second = load(runner, CPU, version=2)
    assert second is not first and load(runner, GPU, version=2) is not second
    runner.rest()


def test_an_idle_gpu_lets_go_of_its_networks():
    released = threading.Event()
    weakref.finalize(load(Runner(idle_seconds=0.01), GPU), released.set)
    assert released.wait(timeout=30)
