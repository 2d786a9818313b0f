"""The pictures that the Fill's network learns from, and its contest with the critic."""

import numpy as np
import pytest
import torch
from unflat_models.networks.inpainting import InpaintingConfig, InpaintingNetwork
from unflat_models.store.stage_files import Stage
from unflat_models.store.weight_files import read_weights
from unflat_models.training.inpainting.backdrops import Backdrops
from unflat_models.training.inpainting.task import InpaintingTask
from unflat_models.training.matting.library import made_cutouts
from unflat_models.training.rng import Rng
from unflat_models.training.samples import ViewSampler
from unflat_models.training.train import train


@pytest.fixture(scope="module")
def task(room_views, sample_photo, tmp_path_factory):
    folder, sampler = tmp_path_factory.mktemp("data"), ViewSampler([room_views])
    (folder / "photos/animals").mkdir(parents=True)
    (folder / "photos/animals/otter.jpg").write_bytes(sample_photo.read_bytes())
    cutouts, _ = made_cutouts([], sampler, steps=10)
    network = InpaintingNetwork(InpaintingConfig(widths=(8, 8, 8, 8)))
    return InpaintingTask(network, Backdrops([folder], sampler), cutouts[..., 3].copy())


def test_examples_have_every_kind_of_pixel_and_only_the_unknown_ones_count(task):
    batch = task.batch(Rng(0), 80, done=1)
    known, doubtful, coarse, weight = (batch[name] for name in ("known", "doubtful", "coarse", "weight"))
    assert all(values.isfinite().all() for values in batch.values())
    assert (known + doubtful + coarse).max() == 1 and doubtful.any() and coarse.any()
    assert np.array_equal(weight > 0, known == 0) and 0.15 < (known == 0).float().mean() < 0.6
    assert torch.equal(batch["blend"] * known, batch["rgb"] * known)


def test_the_network_and_the_critic_each_learn_from_their_own_loss(task):
    losses = task(task.batch(Rng(0), 2, done=1), done=1)
    for name, learner, other in (("realism", task.network, task.critic), ("critic", task.critic, task.network)):
        task.zero_grad()
        losses[name].sum().backward(retain_graph=True)
        assert all(each.grad is not None for each in learner.parameters())
        assert all(each.grad is None for each in other.parameters())


def test_a_killed_run_resumes_with_its_critic_and_its_running_mean(room_views, tmp_path):
    def kill(*report):
        raise KeyboardInterrupt

    stage, schedule = Stage.INPAINTING, {"steps": 3, "batch": 1, "save_every": 2}
    train([room_views], tmp_path / "whole", [stage], lambda *report: None, **schedule)
    with pytest.raises(KeyboardInterrupt):
        train([room_views], tmp_path / "broken", [stage], kill, **schedule)
    train([room_views], tmp_path / "broken", [stage], lambda *report: None, **schedule)
    whole, broken = (read_weights(stage.file_in(tmp_path / name)) for name in ("whole", "broken"))
    assert all(torch.allclose(whole[name], broken[name], atol=1e-5) for name in whole)
