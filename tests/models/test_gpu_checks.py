"""The GPU checks themselves, run on the CPU."""

import subprocess
import sys

import numpy as np
import torch
import unflat
from huggingface_hub import constants
from PIL import Image
from unflat_models import gpu_checks, photo_check
from unflat_models.base import Quality
from unflat_models.checks.self_test import render_room
from unflat_models.runtime import devices
from unflat_models.runtime.devices import REFERENCE, Device
from unflat_models.runtime.runner import Runner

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
    assert "A whole photo was not checked" in printed


def test_a_device_that_computes_wrongly_fails_them(monkeypatch, capsys):
    class Faulty(Device):
        def place(self, network):
            next(network.parameters()).data.neg_()
            return network

    monkeypatch.setattr(devices, "choose", lambda name: Faulty(torch.device("cpu"), torch.float32))
    assert gpu_checks.main([*QUICK, "--no-photo"]) == 1
    assert "FAILED" in capsys.readouterr().out


def test_a_whole_photo_runs_on_stand_ins_and_downloads_nothing(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    assert gpu_checks.main(["--device", "cpu", "--side", "128", "--networks"]) == 0
    printed = capsys.readouterr().out
    assert printed.count("random weights stand in") == 3 and printed.count(": ok") == 7 and not any(tmp_path.iterdir())
    assert all(
        step in printed for step in ("| Estimating depth |", "| Writing |", "| Looking for objects |", "Subject")
    )


def test_a_scene_of_another_depth_object_or_fill_fails(tmp_path):
    room = render_room(128, 96)

    def scene(rgb, scale, left):
        Image.fromarray(rgb).save(tmp_path / "room.png")
        Image.fromarray(np.pad(np.ones((40, 30), bool), [(30, 26), (left, 98 - left)])).save(tmp_path / "mask.png")
        np.save(tmp_path / "room.npy", scale * room.truth.metres())
        files = {"depth": tmp_path / "room.npy", "masks": [tmp_path / "mask.png"], "solid": True}
        return unflat.mesh(tmp_path / "room.png", depth_kind="metres", fov=62, quality="draft", faces=3000, **files)

    right, wrong = scene(room.rgb, 1, 90), scene(room.rgb // 2, 1.1, 85)
    assert all(photo_check.compared(right, right, photo_check.MOST_ERROR).values())
    assert not any(photo_check.compared(wrong, right, photo_check.MOST_ERROR).values())


def test_work_that_leaves_the_device_is_noticed():
    def overflows_at_half(device, quality):
        if device.dtype != torch.float32:
            raise FloatingPointError

    with photo_check._retreats() as retreats:
        Runner().run(overflows_at_half, Device(REFERENCE.torch, torch.bfloat16), Quality.DRAFT)
    assert len(retreats) == 1
