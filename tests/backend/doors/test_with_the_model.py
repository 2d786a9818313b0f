"""The whole way, on the shipped weights. Nothing here depends on how good they are."""

import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import unflat
from PIL import Image
from unflat.cli import run_command
from unflat_models import estimator, loaded
from unflat_models.base import Quality
from unflat_models.preparing import prepare
from unflat_models.store import hub

DRAFT = {"model": "builtin", "quality": "draft"}

# Ends the process at its first attempt to look up or reach any host.
WITHOUT_NETWORK = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo", "socket.sendto") and os._exit(99))
from unflat.cli import main
main()
"""


@pytest.fixture
def small(sample_photo, tmp_path):
    path = tmp_path / "photos/otter.jpg"
    path.parent.mkdir()
    Image.open(sample_photo).resize((640, 360)).save(path)
    return path


def test_depth_has_the_photos_size_and_the_lens_changes_no_order(small):
    own, wide = unflat.depth(small, **DRAFT), unflat.depth(small, fov=100, **DRAFT)
    assert own.values.shape == (360, 640) and own.values.dtype == np.float32 and (own.values > 0).all()
    assert (own.info["fov_from"], own.info["model"], wide.info["fov_from"]) == ("model", "builtin", "user")
    in_order = wide.values.ravel()[np.argsort(own.values.ravel())][::2000]
    assert (in_order[1:] >= in_order[:-1] * 0.99).all()


@pytest.mark.parametrize("kind", ["ssi-low", "ssi-boosted"])
def test_ssi_maps_fill_their_range(kind, small):
    Image.open(small).resize((160, 90)).save(small)
    values = unflat.depth(small, map=kind, model="builtin").values
    assert values.shape == (90, 160) and 0 <= values.min() < 0.1 and 0.9 < values.max() <= 1


def test_an_artists_map_decides_what_is_near(small, tmp_path):
    Image.linear_gradient("L").rotate(90).resize((320, 180)).save(tmp_path / "map.png")  # white on the right
    metres = unflat.depth(small, depth=tmp_path / "map.png", **DRAFT).values
    assert np.median(metres[:, -100:]) < np.median(metres[:, :100])


def test_metres_with_no_lens_take_the_models(small, tmp_path):
    np.save(tmp_path / "flat.npy", np.full((9, 16), 2.5))
    result = unflat.depth(small, depth=tmp_path / "flat.npy", **DRAFT)
    assert result.info["fov_from"] == "model" and (result.values == 2.5).all()
    with_lens = unflat.depth(small, depth=tmp_path / "flat.npy", fov=result.info["fov_x_degrees"])
    assert with_lens.info["up"] == result.info["up"] == [0, 1, 0]


def test_a_cut_out_has_depth_wherever_it_shows(small):
    alpha = np.zeros((360, 640), np.uint8)
    alpha[100:300, 200:500] = 255
    Image.fromarray(np.dstack([Image.open(small), alpha])).save(small, "PNG")
    metres = unflat.depth(small, **DRAFT).values
    assert np.array_equal(np.isfinite(metres) & (metres > 0), alpha > 0)


def test_one_bad_photo_or_repeated_stem_does_not_stop_the_rest(small, tmp_path, capfd):
    (small.parent / "cut.jpg").write_bytes(small.read_bytes()[:5000])
    shutil.copy(small, small.with_suffix(".png"))
    words = ["depth", small.parent, "-o", tmp_path / "out", "--overwrite", "--model", "builtin", "--quality", "draft"]
    assert run_command(list(map(str, words))) == 1
    cut, repeated = capfd.readouterr().err.splitlines()
    assert "cut.jpg is damaged" in cut and "otter.png" in repeated and "another output" in repeated
    assert sorted(os.listdir(tmp_path / "out")) == ["otter.json", "otter.npy"]  # noqa: PTH208
    assert json.loads((tmp_path / "out/otter.json").read_text())["width"] == 640


def test_a_missing_model_is_said_once_for_a_whole_folder(small, tmp_path, capfd):
    shutil.copy(small, small.with_name("second.jpg"))
    assert run_command(["depth", str(small.parent), "-o", str(tmp_path / "out"), "--model", "none"]) == 1
    assert len(capfd.readouterr().err.splitlines()) == 1


@pytest.fixture
def sees_only_sky(monkeypatch):
    real = estimator.estimate

    def estimate(rgb, **choices):
        found = real(rgb, **choices)
        return replace(found, sky=np.ones_like(found.sky))

    monkeypatch.setattr(estimator, "estimate", estimate)


@pytest.mark.parametrize(("side", "colour"), [(32, "skyblue"), (200, "white"), (200, "orange"), (200, "black")])
def test_the_models_word_alone_does_not_make_a_picture_all_sky(side, colour, sees_only_sky, small, caplog):
    Image.new("RGB", (side, side), colour).save(small)
    scene = unflat.mesh(small, **DRAFT)
    assert np.ptp(scene.layers[0].vertices[:, 1]) < 1e-3 * scene.subject_distance
    assert "taken as a flat picture" in caplog.text


def test_a_blue_sky_is_refused(sees_only_sky, small):
    Image.new("RGB", (200, 150), (110, 160, 230)).save(small)
    with pytest.raises(unflat.UnflatError, match="all sky"):
        unflat.depth(small, **DRAFT)


def test_with_the_models_there_nothing_touches_the_network(small, tmp_path):
    unflat.depth(small, **DRAFT)  # fetches the backbone if this is the first run
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        environment = os.environ | dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"], address)
        words = ["mesh", small, "-o", tmp_path / "a.glb", "--quality", "draft"]
        subprocess.run([sys.executable, "-c", WITHOUT_NETWORK, *words], env=environment, check=True)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert (tmp_path / "a.glb").read_bytes().startswith(b"glTF")


def test_a_draft_is_prepared_without_the_larger_backbone(small, monkeypatch, tmp_path):
    in_cache = hub.HubFile.path.fget
    without_base = property(lambda file: tmp_path / "absent" if file == hub.DINOV2_BASE else in_cache(file))
    monkeypatch.setattr(hub.HubFile, "path", without_base)
    hub.DINOV2_SMALL.fetch()
    loaded.unload()
    prepare("builtin", Quality.DRAFT, "auto")
    monkeypatch.setattr("safetensors.torch.load_file", Mock(side_effect=AssertionError))
    assert unflat.mesh(small, model="builtin", quality="draft").layers


def test_a_prepared_model_reads_no_weights_for_its_first_photo(small, monkeypatch):
    loaded.unload()
    prepare("builtin", Quality.STANDARD, "auto")
    monkeypatch.setattr("safetensors.torch.load_file", Mock(side_effect=AssertionError))
    assert unflat.mesh(small, model="builtin", faces=20_000).layers
