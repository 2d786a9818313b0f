"""int8 and windowed attention, which make the depth networks quick on a processor."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from unflat_models.base import Quality
from unflat_models.checks import agreement, probes
from unflat_models.checks.self_test import render_room
from unflat_models.networks.dinov2 import Attention
from unflat_models.networks.windows import windows_of
from unflat_models.refinement import high_resolution
from unflat_models.runtime import int8
from unflat_models.runtime.devices import REFERENCE
from unflat_models.store.stage_files import Stage

needs_int8 = pytest.mark.skipif(not int8.is_fast(), reason="int8 is used only on x86 with AVX2")
LARGEST_PRODUCTS = """
import torch
from unflat_models.runtime import devices, int8
layer = torch.nn.Linear(384, 384).requires_grad_(False)
layer.weight[::2], layer.weight[1::2] = 1, -1
tokens = torch.ones(1, 100, 384).index_fill(2, torch.tensor(0), 0)
torch.testing.assert_close(int8.Int8Linear(layer)(tokens), layer(tokens))
print(devices.choose("cpu"))
"""


@needs_int8
def test_on_avx2_alone_there_is_int8_without_saturation_and_no_bf16():
    variables = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "UNFLAT_FP32": "0"}
    printed = subprocess.check_output([sys.executable, "-c", LARGEST_PRODUCTS], env=variables, text=True)
    assert printed.strip() == "CPU (float32, int8)"


@needs_int8
def test_a_huge_or_an_even_token_spoils_neither_itself_nor_the_others():
    torch.manual_seed(0)
    layer, tokens = torch.nn.Linear(128, 64).requires_grad_(False), torch.randn(2, 9, 128)
    tokens[0, 0] *= 1000
    tokens[0, 1], tokens[0, 2], layer.weight[0] = 0, 3, 0
    exact = layer(tokens)
    assert ((int8.Int8Linear(layer)(tokens) - exact).norm(dim=-1) < 0.02 * exact.norm(dim=-1)).all()


@needs_int8
@pytest.mark.parametrize("stage", [Stage.DRAFT, Stage.WHOLE_PICTURE])
def test_int8_keeps_the_shipped_networks_depth(stage):
    found, exact = (probes.PROBES[stage](replace(REFERENCE, has_int8=each)) for each in (True, False))
    assert 0 < agreement.disagreement(found, exact) < agreement.MOST_DISAGREEMENT


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (4, 575), (15, 29), (42, 55)])
def test_each_token_is_answered_and_its_keys_stand_for_the_whole_picture(rows, columns):
    count = 1 + rows * columns
    every_block = [windows_of(rows, columns, block) for block in range(9)]
    assert (every_block[0].queries.flatten()[every_block[0].answers] == torch.arange(count)).all()
    counts = torch.zeros(len(every_block[0].keys), count)
    for windows in every_block:
        counts.scatter_add_(1, windows.keys, windows.log_counts[:, 0].exp() / 9)
    torch.testing.assert_close(counts, torch.ones_like(counts))


@pytest.mark.parametrize("in_bf16", [False, True])
def test_a_window_that_covers_the_picture_changes_nothing(in_bf16):
    torch.manual_seed(0)
    attention, tokens = Attention(32, 2).requires_grad_(False), 3 * torch.randn(1, 1 + 14 * 13, 32)
    with torch.autocast("cpu", torch.bfloat16, enabled=in_bf16):
        found = attention(tokens, windows_of(14, 13, 0))
    assert (found - attention(tokens)).norm() < (0.02 if in_bf16 else 1e-5) * found.norm()


@needs_int8
def test_windows_keep_the_high_resolution_depth_and_best_and_full_precision_do_without(monkeypatch):
    monkeypatch.setattr(high_resolution, "content_size", lambda *_: 640)
    run, rgb = high_resolution.HighResolutionPass(replace(REFERENCE, has_int8=True)), render_room(640, 320).rgb
    found, exact = (run(rgb, quality).log_inverse_depth.numpy() for quality in (Quality.STANDARD, Quality.BEST))
    assert 0 < agreement.disagreement(found, exact) < 0.1
    run.device = REFERENCE
    assert np.array_equal(*(run(rgb, each).log_inverse_depth for each in (Quality.STANDARD, Quality.BEST)))
