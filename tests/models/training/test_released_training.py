"""What `unflat train` wrote in 0.1.0 opens whole. tests/released/trained/README.md describes the frozen files."""

import zlib
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from unflat.cli import run_command
from unflat_models.base import Quality
from unflat_models.networks.dinov2 import PATCH, TAPS
from unflat_models.networks.layers import resize
from unflat_models.refinement.refine import HighResolutionPass, Refiner
from unflat_models.runtime.devices import Device
from unflat_models.sources.builtin import Builtin
from unflat_models.store.stage_files import Stage
from unflat_models.store.weight_files import read_weights
from unflat_models.training.train import train

FROZEN = Path(__file__).resolve().parents[2] / "released" / "trained"
RELEASED_STAGES = (Stage.WHOLE_PICTURE, Stage.HIGH_RESOLUTION, Stage.SI)
CPU = Device(torch.device("cpu"), torch.float32)


def noise(name, shape):
    """RandomState's numbers, unlike torch's, are the same in every version."""
    return torch.from_numpy(np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)).float()


def filled(hollow, name=""):
    """A frozen checkpoint with seeded numbers in its tensors."""
    if isinstance(hollow, dict):
        return {key: filled(value, str(key)) for key, value in hollow.items()}
    if isinstance(hollow, list):
        return [filled(value, name) for value in hollow]
    if not isinstance(hollow, torch.Tensor) or hollow.dim() == 0:
        return hollow
    values = noise(name, hollow.shape) * (0.5 / hollow[0].numel() ** 0.5)
    return values.abs() if name == "exp_avg_sq" else values


def write_released_folder(folder, stages=RELEASED_STAGES):
    for stage in stages:
        checkpoint = filled(torch.load(FROZEN / f"{stage}.checkpoint", weights_only=True))
        torch.save(checkpoint, folder / f"{stage}.checkpoint")
        save_file({name: values.half() for name, values in checkpoint["network"].items()}, stage.file_in(folder))
    return folder


def outputs_of(folder):
    pixels = noise("pixels", (1, 3, 8 * PATCH, 8 * PATCH))
    whole, high_pass = Builtin(CPU, folder).pass_for(Quality.DRAFT), HighResolutionPass(CPU, folder)
    overview = whole.network(pixels, whole.backbone(pixels, TAPS), 8, 8)
    sharpened = Refiner(CPU, folder).network(pixels[..., :32, :32], noise("conditioning", (1, 10, 32, 32)))
    outputs = [*overview, high_pass.decoder(pixels, high_pass.backbone).disparity, *sharpened]
    return [output.numpy() for output in outputs]


def test_each_network_gives_what_it_gave_in_the_release(tmp_path):
    with np.load(FROZEN / "outputs.npz") as released:
        expectations = list(released.values())
        expectations[7] = resize(torch.from_numpy(expectations[7]).float(), (8 * PATCH,) * 2)  # it came at half size
        for output, expected in zip(outputs_of(write_released_folder(tmp_path)), expectations, strict=True):
            np.testing.assert_allclose(output, expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("stages", [RELEASED_STAGES, *([stage] for stage in RELEASED_STAGES)], ids="+".join)
def test_a_released_folder_gives_depth_with_any_of_its_stages(room_views, tmp_path, stages):
    photo, output = next(room_views.rglob("image.jpg")), tmp_path / "depth.npy"
    folder = write_released_folder(tmp_path, stages)
    assert run_command(["depth", str(photo), "-o", str(output), "--model", str(folder)]) == 0
    assert (np.load(output) > 0).all()


@pytest.mark.parametrize("stage", RELEASED_STAGES)
def test_a_released_checkpoint_goes_on_from_its_step_and_weights(room_views, tmp_path, stage):
    before = {
        name: values.clone() for name, values in read_weights(stage.file_in(write_released_folder(tmp_path))).items()
    }
    steps = []
    train([room_views], tmp_path, [stage], lambda _, step, losses: steps.append(step), steps=3, batch=1, save_every=1)
    after = read_weights(stage.file_in(tmp_path))
    assert steps == [3]
    assert after.keys() == before.keys()
    assert 0 < max((after[name] - before[name]).abs().max() for name in before) < 0.02
