import json
import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import torch
from PIL import Image
from unflat.cli import run_command
from unflat_models.base import UnflatError
from unflat_models.store.stage_files import SHIPPED, Stage
from unflat_models.store.weight_files import read_weights
from unflat_models.training.rng import Rng
from unflat_models.training.samples import ViewSampler
from unflat_models.training.train import train
from unflat_models.training.views import read_view


def quiet(*report):
    pass


def test_all_stages_train_into_a_folder_that_evaluates(room_views, tmp_path, capsys):
    assert run_command(["train", str(room_views), "-o", str(tmp_path), "--steps", "2", "--batch", "1"]) == 0
    assert all(stage.file_in(tmp_path).is_file() for stage in Stage)
    figures = []
    for model in (str(tmp_path), "builtin"):
        capsys.readouterr()
        assert run_command(["evaluate", str(room_views), "--model", model, "--quality", "draft", "--json"]) == 0
        figures += json.loads(capsys.readouterr().out).values()
    untrained, shipped = figures
    assert shipped["frames"] == 2
    assert shipped["absrel"] < untrained["absrel"]
    assert {"rmse", "delta1", "normal_error", "d3r", "edge_f1", "fov_error"} <= shipped.keys()


def test_fine_tuning_moves_the_shipped_weights_only_a_little(room_views, tmp_path):
    words = ["train", str(room_views), "-o", str(tmp_path), "--fine-tune", "--steps", "1", "--batch", "1"]
    assert run_command([*words, "--rate", "0.01"]) == 0
    for stage in Stage:
        tuned, shipped = (read_weights(stage.file_in(folder)) for folder in (tmp_path, SHIPPED))
        assert 0 < max((tuned[name] - shipped[name]).abs().max() for name in shipped) < 0.02


def test_a_killed_run_resumes_to_the_same_weights(room_views, tmp_path):
    def kill(stage, step, losses):
        raise KeyboardInterrupt

    stage, schedule = Stage.HIGH_RESOLUTION, {"steps": 4, "batch": 1, "save_every": 2}
    train([room_views], tmp_path / "whole", [stage], quiet, **schedule)
    with pytest.raises(KeyboardInterrupt):
        train([room_views], tmp_path / "broken", [stage], kill, **schedule)
    steps = []
    train([room_views], tmp_path / "broken", [stage], lambda _, step, losses: steps.append(step), **schedule)
    whole, broken = (read_weights(stage.file_in(tmp_path / name)) for name in ("whole", "broken"))
    assert steps == [4]
    assert all(torch.allclose(whole[name], broken[name], atol=1e-5) for name in whole)


@pytest.mark.skipif(os.name == "nt", reason="PyTorch for Windows lacks the libuv that torchrun asks for")
def test_two_processes_under_torchrun_both_add_to_the_weights(room_views, tmp_path):
    stage = Stage.HIGH_RESOLUTION
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--standalone"]
    words = [
        "train",
        room_views,
        "-o",
        tmp_path / "two",
        "--stage",
        stage,
        "--steps",
        "3",
        "--batch",
        "1",
        "--device",
        "cpu",
    ]
    done = subprocess.run(
        [*launcher, "--local-addr", "127.0.0.1", "-m", "unflat", *words],
        capture_output=True,
        text=True,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("step 3:") == 1
    train([room_views], tmp_path / "one", [stage], quiet, "cpu", steps=3, batch=1)
    one, two = (read_weights(stage.file_in(tmp_path / name)) for name in ("one", "two"))
    assert not torch.equal(one["readout.gains"], two["readout.gains"])


def test_data_sets_are_drawn_evenly_whatever_their_size(tmp_path):
    for view in ["small/0", *(f"large/{number}" for number in range(20))]:
        (tmp_path / view).mkdir(parents=True)
        (tmp_path / view / "meta.json").touch()
    sampler, rng = ViewSampler([tmp_path]), Rng(0)
    assert 450 < Counter(sampler.draw(rng).parent.name for _ in range(1000))["small"] < 550


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_view_with_png_depth_is_read_in_metres(tmp_path, encoding):
    Image.new("RGB", (2, 1)).save(tmp_path / "image.png")
    Image.fromarray(np.array([[0, 40_000]], np.uint16)).save(tmp_path / "depth.png")
    (tmp_path / "meta.json").write_text('{"fx": 1, "depth_unit_m": 0.001}', encoding)
    view = read_view(tmp_path)
    assert view.depth[0].tolist() == pytest.approx([0, 40])
    assert view.fov_x_degrees == pytest.approx(90)


@pytest.mark.parametrize(
    ("meta", "cause"),
    [
        ("{}", "fx is wrong: Field required"),
        ('{"fx": 1, "depth_unit_m": NaN}', "depth_unit_m is wrong"),
        ('{"fx": 1, "up": [0, 2, 0]}', "length of 1"),
        ("{", "meta.json cannot be read as JSON"),
        ('{"fx": 0}', "fx"),
        ('{"fx": 1, "up": [1]}', "up"),
        ('{"fx": 1}', "differ in size"),
    ],
)
def test_a_bad_view_is_named_with_its_fault(tmp_path, meta, cause):
    Image.new("RGB", (2, 1)).save(tmp_path / "image.jpg")
    np.save(tmp_path / "depth.npy", np.ones((3, 3)))
    (tmp_path / "meta.json").write_text(meta)
    with pytest.raises(UnflatError, match=cause):
        read_view(tmp_path)
