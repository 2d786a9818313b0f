import io
import json

import cv2
import numpy as np
import OpenEXR
import pytest
import unflat
from PIL import Image
from unflat import UnflatError
from unflat.archives import pack
from unflat.depth_maps.reading import read_depth


def npy(values):
    file = io.BytesIO()
    np.save(file, values)
    return file.getvalue()


def exr(channels):
    file = io.BytesIO()
    OpenEXR.File({"type": OpenEXR.scanlineimage}, channels).write(file)
    return file.getvalue()


def png(values):
    return cv2.imencode(".png", values)[1].tobytes()


@pytest.mark.parametrize("suffix", [".npy", ".exr"])
def test_metres_come_back_exactly_whatever_the_lens(suffix, yard, tmp_path):
    out = tmp_path / f"out{suffix}"
    unflat.depth(yard.photo, out, depth=yard.depth, fov=100)
    assert np.array_equal(read_depth(out.read_bytes(), "a").values, yard.metres)
    info = json.loads(out.with_suffix(".json").read_text())
    assert (info["fov_x_degrees"], info["fov_from"], info["model"]) == (100, "user", "depth file")


def test_a_png_and_its_range_give_the_metres_back(yard, tmp_path):
    unflat.depth(yard.photo, tmp_path / "out.png", depth=yard.depth)
    levels = np.asarray(Image.open(tmp_path / "out.png"))
    near, far = json.loads((tmp_path / "out.json").read_text())["range"].values()
    assert levels.max() == 65535 and np.array_equal(levels == 0, np.isinf(yard.metres))
    metres = 1 / (1 / far + (levels[levels > 0] - 1) / 65534 * (1 / near - 1 / far))
    assert metres == pytest.approx(yard.metres[levels > 0], rel=1e-3)


def test_normals_of_a_floor_and_a_wall(yard, tmp_path):
    normals = unflat.depth(yard.photo, tmp_path / "n.png", depth=yard.depth, map="normals").values
    assert normals[40, 30] == pytest.approx([0, 0, 1], abs=1e-3)  # right at the box's outline
    assert normals[58, 10, 1] > 0.95 and not normals[0].any()
    assert np.asarray(Image.open(tmp_path / "n.png"))[40, 40] == pytest.approx([128, 128, 255], abs=1)


def test_the_colour_picture_is_bright_near_and_black_in_the_sky(yard):
    brightness = unflat.depth(yard.photo, depth=yard.depth, map="colour").values.sum(axis=2)
    assert brightness[63, 0] > brightness[20, 0] > brightness[0, 0] == 0


def test_transparent_pixels_have_depth_zero(yard, tmp_path):
    alpha = np.where(yard.pixels[..., :1] == 200, 255, 0).astype(np.uint8)
    Image.fromarray(np.dstack([yard.pixels, alpha])).save(tmp_path / "cut.png")
    metres = unflat.depth(tmp_path / "cut.png", depth=yard.depth, fov=50).values
    assert np.array_equal(metres, np.where(alpha[..., 0], yard.metres, 0))


def test_a_map_of_another_size_is_resized_without_new_values(yard):
    np.save(yard.depth, yard.metres[::2, ::2])
    assert np.array_equal(unflat.depth(yard.photo, depth=yard.depth).values[1::2, 1::2], yard.metres[::2, ::2])


def test_a_map_of_another_shape_is_refused(yard):
    np.save(yard.depth, yard.metres.T)
    with pytest.raises(UnflatError, match=r"another shape.*64×96.*96×64"):
        unflat.mesh(yard.photo, depth=yard.depth)


def test_a_clean_plate_of_another_shape_is_refused(yard, tmp_path):
    Image.fromarray(yard.pixels[:30]).save(tmp_path / "plate.png")
    with pytest.raises(UnflatError, match=r"plate\.png has another shape"):
        unflat.mesh(yard.photo, clean_plate=tmp_path / "plate.png", model="never reached")


@pytest.mark.parametrize("pitch", [-25, 0, 25, 40, 55])
def test_measured_depth_is_levelled_on_its_floor_and_not_on_its_wall(pitch, yard):
    up = np.array([0, np.cos(np.radians(pitch)), np.sin(np.radians(pitch))])
    heights = ((31.5 - np.arange(64)) / 24)[:, None].repeat(96, axis=1)  # through a lens of 126.87°
    down, forwards = up[2] - heights * up[1], up[1] + heights * up[2]
    np.save(yard.depth, 1 / np.maximum(down / 1.5, forwards / 6))  # a floor 1.5 m below, a wall 6 m ahead
    choices = {"depth": yard.depth, "fov": 126.87, "quality": "draft"}
    to_world = unflat.points(yard.photo, **choices).camera.to_world
    assert to_world[2] == pytest.approx([*up, 1.5], abs=0.02)
    assert unflat.depth(yard.photo, **choices).info["up"] == pytest.approx(up, abs=0.02)


def test_all_sky_is_refused(yard):
    np.save(yard.depth, np.full((64, 96), np.inf))
    with pytest.raises(UnflatError, match=r"yard\.jpg is all sky"):
        unflat.points(yard.photo, depth=yard.depth)


@pytest.mark.parametrize("gap", [0, -1, np.nan, -np.inf])
def test_gaps_are_filled_and_mentioned(gap, yard, caplog):
    holed = yard.metres.copy()
    holed[35:40, 40:50] = gap
    np.save(yard.depth, holed)
    assert np.array_equal(unflat.depth(yard.photo, depth=yard.depth).values, yard.metres)
    assert len(caplog.records) == 1 and "has gaps" in caplog.text


@pytest.mark.parametrize("names", [["Z"], ["R", "G", "B"], ["ViewLayer.Depth.Z"], ["mine"]])
def test_a_renderers_exr(names, yard):
    rendered = np.nan_to_num(yard.metres, posinf=1e10)
    assert np.array_equal(read_depth(exr(dict.fromkeys(names, rendered)), "a").values, yard.metres)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_depth_picture_keeps_its_sixteen_bits(channels):
    ramp = np.arange(30_000, 34_096, dtype=np.uint16).reshape(64, 64)
    file = read_depth(png(np.dstack([ramp, ramp, ramp, np.full_like(ramp, 65535)][:channels])), "a")
    assert np.array_equal(file.values, ramp)


def test_each_unusable_depth_file_has_one_message(yard, capfd):
    cases = [
        ("holds no depth", npy(np.zeros((8, 12)))),
        ("one number for each pixel", npy(np.ones((8, 8, 5)))),
        ("damaged", npy(np.array([{}]))),
        ("damaged", npy(yard.metres)[:500]),
        ("damaged", exr({"Y": yard.metres})[:-40]),
        ("damaged", exr({"Y": yard.metres})[:40]),
        ("no depth channel", exr({"RGB": yard.pixels.astype(np.float32)})),
        ("one called 'depth'. It has: a, b", pack({"a": yard.metres, "b": yard.metres})),
        ("damaged", b"Pf\n96 64\n-1\n\0\0"),
        ("205 megapixels", b"Pf\n96000 64000\n-1\n\0\0"),
        ("colour picture", png(yard.pixels)),
        ("one flat shade", png(np.zeros((8, 12), np.uint8))),
    ]
    for message, data in cases:
        yard.depth.write_bytes(data)
        with pytest.raises(UnflatError, match=message):
            unflat.depth(yard.photo, depth=yard.depth)
    assert capfd.readouterr() == ("", "")
