"""Depth maps as other tools write them, of a drawn room that every model must understand to pass its self-test."""

import base64
import io
from types import SimpleNamespace

import cv2
import numpy as np
import OpenEXR
import pytest
import tifffile
import unflat
from PIL import Image
from unflat import UnflatError, pipeline
from unflat.analysis import stored
from unflat.depth_maps.dequantising import dequantised
from unflat.depth_maps.embedded import embedded_depth
from unflat.depth_maps.interpreting import interpret
from unflat.depth_maps.reading import DepthFile, Storage
from unflat.objects.picks import Pick, PickSettings, Use
from unflat.options import Options, SceneKind
from unflat.photo import read_photo
from unflat.pipeline.analysing import is_renewable
from unflat.pipeline.layouts import Inputs
from unflat_models.base import silent
from unflat_models.checks.self_test import render_room
from unflat_models.estimate import Estimate

DRAFT = {"model": "builtin", "quality": "draft"}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    scene, path = render_room(256, 192), tmp_path_factory.mktemp("room") / "room.png"
    Image.fromarray(scene.rgb).save(path)
    return SimpleNamespace(path=path, rgb=scene.rgb, metres=scene.truth.metres())


@pytest.fixture
def depth_with(room, tmp_path, caplog):
    """The metres that come of a map in a file of this name, and the one note."""

    def run(name, values, **options):
        path = tmp_path / name
        match path.suffix:
            case ".npy":
                np.save(path, values)
            case ".npz":
                np.savez(path, intrinsics=np.eye(3), confidence=np.ones_like(values), depth=values)
            case ".tif":
                tifffile.imwrite(path, values)
            case ".exr":
                OpenEXR.File({"type": OpenEXR.scanlineimage}, {"Y": values.astype(np.float32)}).write(str(path))
            case _:
                path.write_bytes(cv2.imencode(path.suffix, values)[1])
        caplog.clear()
        metres = unflat.depth(room.path, depth=path, **DRAFT | options).values
        assert len(caplog.records) <= 1
        return metres, caplog.text

    return run


def stretched(values, dtype=np.uint8):
    return np.rint((values - values.min()) / np.ptp(values) * np.iinfo(dtype).max).astype(dtype)


def absrel(metres, truth):
    ratio = metres / truth
    return np.abs(ratio / np.median(ratio) - 1).mean()


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.exr", "a.tif", "a.pfm"])
@pytest.mark.parametrize("scale", [0.1, 1, 20])
def test_metres_keep_their_values_at_any_likely_size(name, scale, room, depth_with):
    metres, note = depth_with(name, room.metres * np.float32(scale))
    assert np.array_equal(metres, room.metres * np.float32(scale)) and "taken as metres" in note


@pytest.mark.parametrize("scale", [0.002, 0.02, 50, 100, 300])
def test_metres_keep_their_values_whatever_size_the_model_sees(scale, room, depth_with):
    metres, note = depth_with("a.npy", room.metres * np.float32(scale))
    assert np.array_equal(metres, room.metres * np.float32(scale)) and "taken as metres" in note


@pytest.mark.parametrize(("farthest", "unit"), [(785, 1), (9000, 1), (90_000, 1000)])
def test_a_view_under_the_sky_is_never_a_few_metres_deep(farthest, unit, room):
    is_sky = np.indices(room.metres.shape)[0] < 40
    own = Estimate(1 / room.metres, is_sky.astype(np.float32), 60, np.array([0, 1, 0]), "any")
    values = np.where(is_sky, np.nan, room.metres * (farthest / room.metres.max())).astype(np.float32)
    metres, _ = interpret(DepthFile("a", values, Storage.NUMBERS), "auto", room.rgb, lambda: own)
    assert metres[~is_sky] == pytest.approx(values[~is_sky] / unit)


@pytest.mark.parametrize(("name", "dtype"), [("a.png", "u2"), ("a.pgm", "u2"), ("a.tif", "f8"), ("a.npy", ">u2")])
def test_millimetres_come_to_scale(name, dtype, room, depth_with):
    millimetres = (room.metres * 1000).astype(dtype)
    millimetres[150:154, 20:40] = 0
    metres, note = depth_with(name, millimetres)
    assert metres == pytest.approx(room.metres, rel=0.05) and np.median(metres / room.metres) == pytest.approx(1, 1e-3)
    assert "taken as millimetres" in note and "has gaps" in note


def test_millimetres_that_run_into_their_limit_are_still_millimetres(room, depth_with):
    true = room.metres * (70 / room.metres.max())
    millimetres = (true * 1000).clip(0, 65535).astype(np.uint16)
    millimetres[150:154, 20:40] = 0
    assert np.median(depth_with("a.png", millimetres, depth_kind="millimetres")[0] / true) == pytest.approx(1, 1e-3)
    assert depth_with("a.png", millimetres, depth_kind="millimetres")[0][true > 66].min() > 65


RELATIVE = {
    "black is near.png": (lambda metres: stretched(metres, np.uint16), "distance, black is near (turned round)"),
    "inverted disparity.png": (lambda metres: stretched(-1 / metres), "disparity, black is near (turned round)"),
    "linear white.png": (lambda metres: stretched(-metres), "distance, white is near"),
    "inferno.png": (lambda metres: cv2.applyColorMap(stretched(1 / metres), cv2.COLORMAP_INFERNO), "white is near"),
    "raw.npy": (lambda metres: 400 / metres + 20, "disparity of unknown scale"),
    "below zero.exr": (lambda metres: 3 / metres - 1, "disparity of unknown scale"),
    "unit range.tif": (lambda metres: stretched(metres, np.uint16) / np.float32(65535), "distance of unknown scale"),
}


@pytest.mark.parametrize("name", RELATIVE)
def test_a_relative_map_gives_the_same_scene_as_a_white_is_near_picture(name, room, depth_with):
    written, words = RELATIVE[name]
    wanted, _ = depth_with("white.png", stretched(1 / room.metres, np.uint16))
    metres, note = depth_with(name, written(room.metres))
    assert absrel(metres, wanted) < 0.04 and words in note


@pytest.mark.parametrize("mark", [0, np.inf, np.nan])
def test_holes_in_a_stereo_disparity_are_gaps_and_not_far_away(mark, room, depth_with):
    disparity = 100 / room.metres
    whole, _ = depth_with("whole.pfm", disparity)
    disparity[170:180, 100:120] = mark
    metres, note = depth_with("holed.pfm", disparity)
    assert metres[175, 110] == pytest.approx(whole[175, 110], rel=0.1) and "has gaps" in note


def test_our_own_ssi_map_comes_back_the_right_way(room, depth_with):
    metres, _ = depth_with("a.npy", unflat.depth(room.path, map="ssi-low", **DRAFT).values)
    assert absrel(metres, unflat.depth(room.path, **DRAFT).values) < 0.05


def test_a_painted_gradient_is_never_turned_round(depth_with):
    metres, note = depth_with("a.png", stretched(np.linspace(1, 0, 192)[:, None].repeat(256, axis=1)))
    assert np.median(metres[:20]) < np.median(metres[-20:]) and "white is near" in note


def test_a_stated_kind_overrules_the_evidence(room, depth_with):
    disparity = 1 / room.metres
    assert np.array_equal(depth_with("a.npy", disparity, depth_kind="metres")[0], disparity)
    assert depth_with("a.npy", room.metres, depth_kind="millimetres")[0] == pytest.approx(room.metres / 1000)
    for kind, values in (("distance", disparity), ("disparity", room.metres)):
        metres, note = depth_with("a.npy", values, depth_kind=kind)
        assert np.corrcoef(metres.ravel(), room.metres.ravel())[0, 1] < -0.5 and not note


def test_a_map_that_agrees_in_no_reading_is_refused(room, depth_with):
    with pytest.raises(UnflatError, match="picture of the scene"):
        depth_with("render.exr", (cv2.cvtColor(room.rgb, cv2.COLOR_RGB2GRAY) / 255) ** 2.2)
    with pytest.raises(UnflatError, match="whichever way it is read"):
        depth_with("noise.npy", np.random.default_rng(0).uniform(1, 5, room.metres.shape))


@pytest.mark.parametrize("levels", [30, 200])
def test_terraces_go_and_outlines_stay(levels):
    rows, columns = np.mgrid[:400, :600].astype(np.float32)
    true = (rows + 0.3 * columns) * np.float32(levels / 580)
    is_near = np.hypot(rows - 200, columns - 300) < 90
    true[is_near] += 20
    smooth = dequantised(np.rint(true), 1)
    assert np.abs(smooth - true).max() < 1
    assert np.abs(np.diff(smooth - true, axis=0)).mean() < np.abs(np.diff(np.rint(true) - true, axis=0)).mean() / 10


def google_photo(room, standard, orientation=1):
    """A JPEG with its depth inside, blurred as a phone's is."""
    inverse = cv2.GaussianBlur(1 / room.metres, (0, 0), 2)
    turns = {1: 0, 6: 1}[orientation]
    png = cv2.imencode(".png", np.rot90(stretched(-inverse), turns))[1].tobytes()
    prefix = "GDepth" if standard == "GDepth" else "DepthMap"
    xmp = f'<x {prefix}:Format="RangeInverse" {prefix}:Near="{1 / inverse.max()}" {prefix}:Far="{1 / inverse.min()}"/>'
    extended, trailer = b' GDepth:Data="' + base64.b64encode(png) + b'"', b""
    if standard != "GDepth":
        items = {"primary_image": b"", "android/depthmap": png, "android/confidencemap": b"other"}
        listed = (
            f'<rdf:li><i Item:Length="{len(data)}" Item:DataURI="{uri}"/></rdf:li>' for uri, data in items.items()
        )
        extended = f"<Container:Directory>{''.join(listed)}</Container:Directory>".encode()
        trailer = b"".join(items.values())
    segments = b""
    for start in reversed(range(0, len(extended), 200)):
        content = b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32 + len(extended).to_bytes(4) + start.to_bytes(4)
        content += extended[start : start + 200]
        segments += b"\xff\xe1" + (len(content) + 2).to_bytes(2) + content
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(room.rgb, turns)).save(file, "JPEG", quality=95, xmp=xmp.encode(), exif=exif)
    return file.getvalue()[:2] + segments + file.getvalue()[2:] + trailer


@pytest.mark.parametrize(("standard", "orientation"), [("GDepth", 1), ("Dynamic Depth", 6)])
def test_a_phones_own_depth_brings_the_estimate_closer(standard, orientation, room, tmp_path, caplog):
    (tmp_path / "a.jpg").write_bytes(google_photo(room, standard, orientation))
    guided, alone = (unflat.depth(path, **DRAFT).values for path in (tmp_path / "a.jpg", room.path))
    assert absrel(guided, room.metres) < 0.8 * absrel(alone, room.metres)
    assert "camera's own depth" in caplog.text


def built(data, quality, **inputs):
    given = Inputs(read_photo(data, "a"), Options(model="builtin", quality=quality), **inputs)
    return pipeline.scene(SceneKind.DISPLACED, given, silent)


def test_a_portrait_is_estimated_again_with_its_own_depth_though_its_file_is_gone(room):
    file = google_photo(room, "GDepth")
    draft = built(file, "draft")
    picture, kept = draft.edited.photo.texture().data, stored.restore(stored.store(draft.analysis))
    assert is_renewable(draft.analysis) and embedded_depth(read_photo(picture, "a")) is None
    raised = built(picture, "standard", stored=kept, renew_estimate=True)
    assert absrel(raised.depth, built(file, "standard").depth) < 0.002 < absrel(raised.depth, draft.depth)


def test_what_is_removed_from_a_portrait_leaves_its_own_depth_too(room):
    is_thing = np.zeros(room.metres.shape, bool)
    is_thing[20:70, 100:150] = True
    file = google_photo(SimpleNamespace(rgb=room.rgb, metres=np.where(is_thing, 0.8, 1) * room.metres), "GDepth")
    removal = Pick(PickSettings(1, Use.REMOVE), coverage=np.uint8(255) * is_thing)
    before, after = (built(file, "draft", picks=picks).analysis for picks in ([], [removal]))
    assert not np.allclose(before.camera_depth.disparity, after.camera_depth.disparity)
    assert after.camera_depth.disparity == pytest.approx(after.estimate.inverse_depth)


def test_a_broken_depth_in_a_photo_is_passed_over(room):
    assert embedded_depth(read_photo(google_photo(room, "Dynamic Depth")[:-300], "a")) is None


def test_an_iphone_portrait_has_its_disparity(shared_data):
    found = embedded_depth(read_photo((shared_data / "misread/depth-maps/pug_depth.heic").read_bytes(), "a"))
    assert found.disparity[400, 350] > found.disparity[100, 400]  # the dog, and the wall
