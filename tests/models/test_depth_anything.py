"""Our DINOv2 and Depth Anything V2 against transformers, on the same weights."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from unflat_models.base import Quality, UnflatError
from unflat_models.budgets import BUDGETS
from unflat_models.checks import self_test
from unflat_models.checks.random_models import authors_depth_anything
from unflat_models.networks import dinov2
from unflat_models.runtime.devices import Device
from unflat_models.sources.model_files import load_source
from unflat_models.sources.source import DepthAnythingSource
from unflat_models.store import hub
from unflat_models.store.backbones import load_backbone
from unflat_models.store.weight_files import with_weights

CPU = Device(torch.device("cpu"), torch.float32)
ROOM = self_test.render_room(112, 84)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """The reference model, and the folder that it saved itself to."""
    model = authors_depth_anything()
    for parameter in model.parameters():
        if parameter.ndim == 1:
            parameter += 0.1 * torch.randn_like(parameter)
    model.head.conv3.weight.abs_()  # clear of the last ReLU
    model.head.conv3.bias.zero_()
    folder = tmp_path_factory.mktemp("depth_anything")
    model.save_pretrained(folder)
    return model, folder


@pytest.mark.parametrize("rgb", [ROOM.rgb, ROOM.rgb[:, :50]], ids=["landscape", "portrait"])
def test_disparity_agrees_with_transformers(published, rgb, monkeypatch):
    model, folder = published
    assert model.num_parameters() == 24_785_089
    monkeypatch.setitem(BUDGETS, Quality.DRAFT, replace(BUDGETS[Quality.DRAFT], depth_anything_tokens=5))
    source = load_source("depth anything", folder / "model.safetensors", CPU, guide=None)
    pixels = source.pixels(rgb, Quality.DRAFT)
    theirs = model(dinov2.normalise(pixels)).predicted_depth
    assert theirs.min() > 0
    # Against its spread too, since a disparity's shift means nothing.
    assert (source.network(pixels) - theirs).abs().max() < 1e-3 * min(theirs.min(), theirs.std())
    assert source.disparity(rgb, Quality.DRAFT).shape == rgb.shape[:2]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"backbone_config": {"out_indices": [9, 10, 11, 12]}}, "V1"), ({"depth_estimation_type": "metric"}, "metric")],
)
def test_releases_that_share_its_parameters_are_refused(published, tmp_path, changes, cause):
    (tmp_path / "model.safetensors").hardlink_to(published[1] / "model.safetensors")
    config = json.loads((published[1] / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | changes))
    with pytest.raises(UnflatError, match=cause):
        load_source("other", tmp_path / "model.safetensors", CPU, guide=None)


@pytest.mark.parametrize(
    ("shape", "seen"), [((768, 1024), (518, 686)), ((100, 1000), (126, 1288)), ((1, 900), (14, 1288))]
)
def test_the_short_side_is_518_unless_the_picture_is_a_long_strip(shape, seen):
    assert DepthAnythingSource.pixels(np.zeros((*shape, 3), np.uint8), Quality.STANDARD).shape[2:] == seen


@torch.inference_mode()
def test_dinov2_agrees_with_transformers_on_the_real_weights_in_fp32_and_stays_close_in_bf16():
    reference = transformers.Dinov2Model.from_pretrained(
        hub.DINOV2_SMALL.fetch().parent,
        config=transformers.Dinov2Config(image_size=518, hidden_size=384, num_attention_heads=6),
    )
    ours = with_weights(lambda: dinov2.DinoV2(position_offset=0), load_backbone("dinov2_vits14").state_dict())
    pixels = dinov2.normalise(torch.from_numpy(ROOM.rgb).permute(2, 0, 1)[None] / 255)
    theirs = reference(pixels).last_hidden_state
    assert (ours(pixels, [11])[0] - theirs).norm() < 1e-4 * theirs.norm()

    half = Device(CPU.torch, torch.bfloat16)
    with half.autocast():
        assert (half.place(ours)(pixels, [11])[0] - theirs).norm() < 0.06 * theirs.norm()
