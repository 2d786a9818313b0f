"""All that is made from the picture follows it."""

import bpy
import numpy as np
import pytest
from PIL import Image

ON_WALL = np.s_[4:14, 6:26]


@pytest.fixture
def remove_box(work, tmp_path):
    def run():
        pixels = np.asarray(Image.open(work.path)).astype(int)
        Image.fromarray(pixels[..., 0] > pixels[..., 1] + 95).convert("L").save(tmp_path / "mask.png")
        bpy.ops.unflat.split_mask(filepath=str(tmp_path / "mask.png"))
        assert bpy.ops.unflat.remove_object() == {"FINISHED"}

    return run


@pytest.fixture
def with_box(addon):
    """The names of the images that show the red box."""

    def shows_it(image):
        pixels = addon("blender.images").pixels_of(image)
        pixels = addon("blender.srgb").to_srgb(pixels) if image.is_float else pixels
        return np.count_nonzero(pixels[..., 0] > pixels[..., 1] + 0.45) > 20

    return lambda: {image.name for image in bpy.data.images if image.size[0] and shows_it(image)}


def light_map():
    return next(node.image for node in bpy.context.scene.world.node_tree.nodes if node.type == "TEX_ENVIRONMENT")


def light_on_floor(addon):
    return addon("lighting.surroundings").floor_irradiance(addon("blender.images").pixels_of(light_map()))


def test_remove_reaches_a_painted_picture_and_matched_light(addon, work, remove_box, with_box, tmp_path):
    work.start().paint(work.image(), *ON_WALL, (0, 1, 0))
    bpy.ops.unflat.match_light()
    light = light_on_floor(addon)
    assert with_box() >= {"room", light_map().name}
    remove_box()
    work.reopen(tmp_path)
    assert with_box() == set()
    assert addon("blender.images").pixels_of(work.image())[8, 16].tolist() == [0, 1, 0]
    assert light_on_floor(addon) == pytest.approx(light, rel=1e-3)
    assert addon("blender.images").pixels_of(light_map()).std(axis=1).max() > 0.01


def test_a_grid_out_of_the_scene_keeps_its_depth_only_while_the_picture_is_the_same(work, remove_box):
    work.start(mode="DISPLACED").rebuild(mode="MESH")
    assert "room Displaced Depth" in bpy.data.images
    remove_box()
    assert "room Displaced Depth" not in bpy.data.images
    assert np.ptp(work.rebuild(mode="DISPLACED").positions()[:, 1]) > 1


def test_a_piece_keeps_its_own_texture_only_while_the_picture_is_the_same(work):
    def texture_of(thing):
        return work.addon("photo.materials").texture_nodes_of(thing)[0].image

    piece = work.duplicate(work.start().part("FILL"))
    bpy.ops.unflat.split_subject(point=(0.5, 0.6))
    assert texture_of(piece) != work.image("FILL")
    work.paint(work.image(), *ON_WALL, (0, 1, 0))
    work.rebuild()
    assert texture_of(piece) == work.image("FILL")


@pytest.mark.parametrize("release", ["this", "0.2.0"])
def test_matched_light_outlasts_its_photo_but_no_longer_shows_it(addon, work, request, tmp_path, release):
    if release == "this":
        work.start()
        bpy.ops.unflat.match_light()
    else:
        bpy.ops.wm.open_mainfile(filepath=str(request.config.rootpath / "tests/released/0.2.0/light.blend"))
    light = light_on_floor(addon)
    bpy.data.batch_remove([*work.photo.objects, work.photo])
    work.reopen(tmp_path)
    assert np.ptp(addon("blender.images").pixels_of(light_map()), axis=1).max() < 1e-6
    assert light_on_floor(addon) == pytest.approx(light, rel=1e-3)
