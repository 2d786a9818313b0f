"""The GPU checks themselves, run on the CPU."""

import subprocess
import sys

import torch
from unflat_models import gpu_checks
from unflat_models.runtime import devices
from unflat_models.runtime.devices import Device

QUICK = ["--side", "64", "--networks", "high-resolution", "si", "matting"]
WITH_TORCH_AND_NUMPY_ONLY = """
import runpy, sys
sys.modules.update(dict.fromkeys(["cv2", "safetensors", "huggingface_hub", "PIL", "scipy", "transformers", "unflat"]))
runpy.run_module("unflat_models.gpu_checks", run_name="__main__")
"""


def test_they_need_only_torch_and_numpy_and_say_what_they_left_out(monkeypatch):
    monkeypatch.setenv("UNFLAT_FP32", "1")
    command = [sys.executable, "-c", WITH_TORCH_AND_NUMPY_ONLY, "--device", "cpu", *QUICK, "sam-2.1-tiny"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.count("% ok") == 3 and "were not checked" in printed
    assert "sam-2.1-tiny | not checked: transformers is not installed" in printed


def test_a_device_that_computes_wrongly_fails_them(monkeypatch, capsys):
    class Faulty(Device):
        def place(self, network):
            next(network.parameters()).data.neg_()
            return network

    monkeypatch.setattr(devices, "choose", lambda name: Faulty(torch.device("cpu"), torch.float32))
    assert gpu_checks.main(QUICK) == 1
    assert "FAILED" in capsys.readouterr().out
