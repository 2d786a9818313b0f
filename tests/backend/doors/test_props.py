"""Solids, props and the relief of one object, through Python, the command line and a job."""

import numpy as np
import pytest
import trimesh
import unflat
from PIL import Image
from unflat.archives import pack
from unflat.cli import run_command
from unflat.server import Refusal, requests, work
from unflat_models.base import UnflatError, silent

QUICK = {"quality": "draft", "faces": 3000, "depth_kind": "metres"}


@pytest.fixture
def cut_out(yard, tmp_path):
    """It also serves as a mask."""
    alpha = np.zeros((64, 96), np.uint8)
    alpha[28:50, 30:60] = 255
    Image.fromarray(np.dstack([yard.pixels, alpha])).save(tmp_path / "box.png")
    return tmp_path / "box.png"


def test_a_cut_out_becomes_an_stl_of_a_given_height_on_the_origin(yard, cut_out, tmp_path):
    words = [cut_out, "--depth", yard.depth, "--faces", 20_000, "--solid", "--prop-height", 0.08, "--fov", yard.fov]
    assert run_command(["mesh", *map(str, words), "--depth-kind", "metres", "-o", str(tmp_path / "box.stl")]) == 0
    box = trimesh.load_mesh(tmp_path / "box.stl")
    assert box.is_volume and box.body_count == 1
    assert box.bounds[:, 2] == pytest.approx((0, 80), abs=1e-3) and (np.prod(box.bounds[:, :2], axis=0) < 0).all()


def test_a_prop_has_no_camera_and_no_scene_and_a_relief_frames_its_object(yard, cut_out, tmp_path):
    given = {"depth": yard.depth, "masks": [cut_out], **QUICK}
    unflat.mesh(yard.photo, tmp_path / "box.glb", solid=True, prop=True, **given)
    assert set(trimesh.load_scene(tmp_path / "box.glb").geometry) == {"Subject", "Subject Back"}
    assert b"camera" not in (tmp_path / "box.glb").read_bytes()
    uv = unflat.mesh(yard.photo, relief=True, **given).layers[0].uv
    assert np.ptp(uv, axis=0) * (96, 64) == pytest.approx((35, 27), abs=4)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"solid": True}, "pick an object"),
        ({"solid": True, "relief": True}, "closed already"),
        ({"thickness": 2}, "Only a solid"),
        ({"solid": True, "thickness": float("nan")}, "between 0.1 and 3"),
        ({"prop": True}, "A prop is"),
        ({"solid": True, "prop_height": -1}, "height in metres"),
    ],
)
def test_what_cannot_be_made_is_refused_before_any_network_runs(yard, monkeypatch, given, words):
    monkeypatch.delattr("unflat_models.loaded.runner")
    with pytest.raises(UnflatError, match=words):
        unflat.mesh(yard.photo, **given)


def test_a_job_closes_only_the_pick_that_is_solid(yard, cut_out):
    corners = np.array([[(0.7, 0.7), (0.7, 0.95), (0.95, 0.95)]])
    arrays = {"photo": yard.photo.read_bytes(), "depth_file": yard.depth.read_bytes()}
    arrays |= {"1.triangles": corners, "2.mask": cut_out.read_bytes()}

    def job(thickness):
        picks = [{"number": 1}, {"number": 2, "is_solid": True, "thickness": thickness}]
        request = {"protocol": 1, "kind": "mesh", "picks": picks, **QUICK}
        return work.perform(requests.parse(pack(arrays | {"request": request}), None), silent)[0]

    manifest = job(0.5)
    assert [layer["name"] for layer in manifest["layers"] if layer["role"] == "back"] == ["Subject 2 Back"]
    assert manifest["picks"][1]["thickness"] == 0.5
    with pytest.raises(Refusal, match="thickness"):
        job(0)
