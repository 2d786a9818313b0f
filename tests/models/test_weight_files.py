"""Weights load strictly and never run code."""

from pathlib import Path

import pytest
import torch
from torch import nn
from unflat_models.base import UnflatError
from unflat_models.checks.random_models import moge_config
from unflat_models.runtime.devices import Device
from unflat_models.sources.model_files import load_source
from unflat_models.store.weight_files import read_weights, with_weights

CPU = Device(torch.device("cpu"), torch.float32)
FITTING = {"weight": torch.ones(3, 2), "bias": torch.ones(3)}


class TouchesAFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_checkpoint_that_holds_code_is_refused_and_the_code_does_not_run(tmp_path):
    torch.save({"model": TouchesAFile(tmp_path / "ran")}, tmp_path / "model.pt")
    with pytest.raises(UnflatError, match="holds more than weights"):
        read_weights(tmp_path / "model.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "weights", [{"weight": FITTING["weight"]}, FITTING | {"spare": torch.ones(1)}, FITTING | {"bias": torch.ones(4)}]
)
def test_missing_unknown_and_misshapen_weights_are_refused(weights):
    with pytest.raises(UnflatError, match="do not fit"):
        with_weights(lambda: nn.Linear(2, 3), weights)


def test_loading_draws_no_random_numbers():
    before = torch.get_rng_state()
    network = with_weights(lambda: nn.Linear(2, 3), FITTING)
    assert torch.equal(torch.get_rng_state(), before)
    assert network(torch.ones(2)).tolist() == [3, 3, 3]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"state_dict": {}}, "'model'"),
        ([1, 2], "not MoGe-2"),
        ({"model": {}, "model_config": moge_config("s", "cubic")}, "'cubic'"),
        ({"model": {}, "model_config": moge_config("s")}, "do not fit"),
    ],
)
def test_another_kind_of_checkpoint_gets_one_line(contents, cause, tmp_path):
    torch.save(contents, tmp_path / "model.pt")
    with pytest.raises(UnflatError, match=cause) as failure:
        load_source("other", tmp_path / "model.pt", CPU, guide=None)
    assert "\n" not in str(failure.value)
