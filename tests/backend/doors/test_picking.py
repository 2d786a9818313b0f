"""Picking with SAM itself, and with masks, through the command line and as jobs."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import unflat
from huggingface_hub import constants
from PIL import Image
from unflat.archives import pack
from unflat.server import Refusal, requests, work
from unflat_models import object_masks
from unflat_models.base import UnflatError, silent
from unflat_models.picking import sam

OTTER = Path(__file__).parents[3] / "samples" / "otter.jpg"
BOX = np.s_[28:50, 30:60]
ON_BOX, ON_FLOOR = (0.47, 0.6, True), (0.85, 0.85, True)


def job(arrays, **request):
    request = {"protocol": 1, "kind": "mesh", "quality": "draft", "faces": 2000, "depth_kind": "metres"} | request
    return work.perform(requests.parse(pack(arrays | {"request": request}), None), silent)


def picture(data):
    return np.array(Image.open(io.BytesIO(data)))


def overlap(mask):
    return mask[BOX].sum() / (mask.sum() + (~mask[BOX]).sum())


@pytest.fixture
def files(yard):
    return {"photo": yard.photo.read_bytes(), "depth_file": yard.depth.read_bytes()}


@pytest.fixture
def mask(tmp_path):
    """Larger than the photo, and a cut-out: its colours say nothing."""
    pixels = np.zeros((64, 96, 4), np.uint8)
    pixels[BOX] = (0, 0, 0, 255)
    Image.fromarray(pixels).resize((192, 128), Image.Resampling.NEAREST).save(tmp_path / "mask.png")
    return tmp_path / "mask.png"


def test_clicks_find_the_box_and_the_photo_is_encoded_once(files, monkeypatch):
    job(files, kind="pick", picks=[{"number": 1}])
    monkeypatch.delattr(sam.Sam, "encode")

    def picked(*clicks):
        return job(files, kind="pick", picks=[{"number": 1, "clicks": clicks}])[1]["mask"]

    assert overlap(picked(ON_BOX)) > 0.85
    assert picked(ON_BOX, ON_FLOOR)[54, 81] and not picked(ON_FLOOR, (0.47, 0.6, False))[38, 45]


def test_a_stored_object_is_rebuilt_with_no_network(files, monkeypatch):
    manifest, result = job(files, picks=[{"number": 3, "clicks": [ON_BOX]}])
    assert "Subject 3" in [layer["name"] for layer in manifest["layers"]]
    roles = {layer["name"]: (layer["role"], layer["number"]) for layer in manifest["layers"]}
    assert roles["Subject 3"] == ("subject", 3) and roles["Surface"] == ("surface", None)
    monkeypatch.delattr("unflat_models.loaded.runner")
    stored = {"photo": result["picture"], "estimate": result["estimate"], "3.coverage": result["3.coverage"]}
    again = job(stored, picks=manifest["picks"])[1]
    assert np.array_equal(again["Subject 3.vertices"], result["Subject 3.vertices"])


def test_picking_a_thing_again_corrects_it_and_keeps_its_mends(files, mask):
    manifest, result = job(files | {"1.mask": mask.read_bytes()}, picks=[{"number": 1, "distance": 0.9}])
    picks = [*manifest["picks"], {"number": 2, "clicks": [ON_BOX]}]
    assert job(files | {"1.coverage": result["1.coverage"]}, picks=picks)[0]["picks"] == manifest["picks"]


def test_remove_takes_it_out_of_the_picture_and_the_stored_depth(yard, files, mask):
    manifest, result = job(files | {"1.mask": mask.read_bytes()}, picks=[{"number": 1, "use": "remove"}])
    pixels = picture(result["picture"]).astype(int)
    assert manifest["picks"] == [] and (pixels[..., 0] - pixels[..., 1]).max() < 60
    depth = job({"photo": result["picture"], "estimate": result["estimate"]}, kind="displaced")[1]["depth"]
    assert np.allclose(depth[28:50, 45], yard.metres[28:50, 5], rtol=0.15)


def test_layers_have_the_photos_size(files, mask):
    manifest, result = job(files | {"1.mask": mask.read_bytes()}, kind="layers", picks=[{"number": 1}])
    assert manifest["files"] == ["Subject.png", "Background.png", "Depth.exr"]
    assert overlap(picture(result["Subject.png"])[..., 3] > 127) > 0.9
    assert picture(result["Background.png"]).shape == (64, 96, 4)


@pytest.mark.parametrize(
    "picks",
    [
        [{"number": 1}],
        [{"number": 1, "clicks": [(0.5, 1.5, True)]}],
        [{"number": 1, "clicks": [(0.5, 0.5, False)]}],
        [{"number": 1, "clicks": [ON_BOX], "distance": 0}],
        [{"number": 1, "clicks": [ON_BOX]}] * 2,
        "the box",
    ],
)
def test_a_wrong_pick_is_refused(files, picks):
    with pytest.raises(Refusal):
        job(files, picks=picks)


def test_a_wrong_subject_or_mask_is_refused(yard, tmp_path):
    Image.new("L", (96, 64)).save(tmp_path / "black.png")
    Image.new("L", (64, 64), 255).save(tmp_path / "square.png")
    wrong = [({"subject": (0.5,)}, "u, v"), ({"subject": (0.5, 1.2)}, "0 to 1"), ({"subject": (0.5, 0.05)}, "sky")]
    wrong += [({"masks": [tmp_path / "black.png"]}, "must be white"), ({"masks": [tmp_path / "square.png"]}, "square")]
    for options, words in wrong:
        with pytest.raises(UnflatError, match=words):
            unflat.mesh(yard.photo, depth=yard.depth, depth_kind="metres", quality="draft", **options)


def test_offline_and_without_the_model_a_click_is_refused_but_a_mask_works(yard, mask, tmp_path, monkeypatch):
    monkeypatch.setattr(object_masks, "SAM_TINY", replace(object_masks.SAM_TINY, revision="0" * 40))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    output, options = tmp_path / "out.glb", {"depth": yard.depth, "depth_kind": "metres", "quality": "draft"}
    with pytest.raises(UnflatError, match=r"^.*SAM 2.1.*online access.*$"):
        unflat.mesh(yard.photo, output, subject=ON_BOX[:2], **options)
    assert not output.exists()
    unflat.mesh(yard.photo, output, masks=[mask], layers=["subject"], **options)
    assert b'"Subject"' in output.read_bytes() and b'"Surface"' not in output.read_bytes()


@pytest.mark.parametrize("kind", ["bordered", "cut-out"])
def test_a_border_or_a_photos_own_alpha_survives_picking_removing_and_layers(kind):
    def png(pixels):
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "PNG")
        return file.getvalue()

    pixels = np.array(Image.open(OTTER).convert("RGBA").resize((300, 200)))
    pixels[:30] = pixels[-30:] = (0, 0, 0, 255 * (kind == "bordered"))
    mask = np.zeros((200, 300), np.uint8)
    mask[80:130, 110:200] = 255
    files = {"photo": png(pixels), "1.mask": png(mask)}
    manifest, result = job(files, picks=[{"number": 1}])
    assert (manifest["window"][1] > 0) == (kind == "bordered")
    assert np.ptp(result["Subject.uv"], axis=0) == pytest.approx((0.3, 0.25), abs=0.06)
    stored = {"photo": result["picture"], "estimate": result["estimate"], "1.coverage": result["1.coverage"]}
    alpha = picture(job(stored, kind="layers", picks=manifest["picks"])[1]["Subject.png"])[..., 3]
    assert ((alpha > 127) != (mask > 0)).sum() < 0.2 * (mask > 0).sum()
    before, after = (
        picture(result["picture"]),
        picture(job(stored, picks=[{"number": 1, "use": "remove"}])[1]["picture"]),
    )
    assert np.array_equal(before[..., 3], after[..., 3]) and np.array_equal(before[31:50], after[31:50])
    assert (before[85:125, 115:195] != after[85:125, 115:195]).mean() > 0.5
