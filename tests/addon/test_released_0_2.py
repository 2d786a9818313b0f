"""What users saved with 0.2.0 opens whole. These tests use operators and stored names only."""

import json
import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from PIL import Image
from released.contents import assert_holds, contents

RELEASED = Path(__file__).parents[1] / "released" / "0.2.0"
FILES = ("objects", "removal", "painted_fill", "light", "panorama", "slideshow")


@pytest.fixture
def open_file(addon, tmp_path):
    """Opens a copy. Gives what the file held in 0.2.0."""

    def run(name):
        bpy.ops.wm.open_mainfile(filepath=shutil.copy(str(RELEASED / f"{name}.blend"), tmp_path))
        return json.loads((RELEASED / f"{name}.json").read_text("utf-8"))

    return run


@pytest.fixture
def render_as_saved(tmp_path):
    def run():
        bpy.context.scene.render.filepath = str(tmp_path / "now.png")
        bpy.ops.render.render(write_still=True)
        with Image.open(tmp_path / "now.png") as now:
            return np.asarray(now.convert("RGB")).astype(int)

    return run


def rebuild_every_photo():
    for photo in [each for each in bpy.data.collections if each.unflat.format_version]:
        bpy.context.view_layer.objects.active = bpy.data.objects[f"{photo.name} Surface"]
        assert bpy.ops.unflat.rebuild() == {"FINISHED"}  # and so no mesh was taken for an edited one


def still_copy(camera):
    copy = bpy.data.objects.new("As saved", camera.data.copy())
    copy.data.animation_data_clear()
    copy.parent = next(
        each for each in bpy.data.objects if each.name.endswith(" Camera")
    )  # the floor may be found anew
    copy.matrix_basis = copy.parent.matrix_world.inverted() @ camera.matrix_world
    return copy


def leads_in(pixels, channel):
    return pixels[..., channel] > np.delete(pixels, channel, axis=-1).max(axis=-1) + 95


@pytest.mark.parametrize("name", FILES)
def test_all_is_there_also_after_saving_again(open_file, name):
    stored = open_file(name)
    assert_holds(contents(), stored)
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    assert_holds(contents(), stored)


@pytest.mark.parametrize("name", FILES)
def test_it_renders_as_it_did_and_much_the_same_after_a_rebuild(open_file, render_as_saved, psnr, name):
    stored = open_file(name)
    assert psnr(render_as_saved(), RELEASED / f"{name}.png") >= 35  # Blenders differ in their noise
    scene, as_saved = bpy.context.scene, still_copy(bpy.context.scene.camera)
    rebuild_every_photo()
    assert_holds(contents()["scenes"], stored["scenes"])
    scene.collection.objects.link(as_saved)
    scene.camera = as_saved  # a rebuild plans an unedited shot again
    assert psnr(render_as_saved(), RELEASED / f"{name}.png") >= 25  # a later release may paint the Fill better
    assert set(stored["objects"]) <= set(bpy.data.objects.keys())


def test_objects_keep_their_names_places_and_mends(open_file):
    open_file("objects")
    otter = bpy.data.objects["Otter"]
    where = otter.matrix_world.translation.copy()
    rebuild_every_photo()
    assert (otter.matrix_world.translation - where).length < 0.02 * where.length
    picks = bpy.data.collections["otter"].unflat.picks
    assert [(pick.use, pick.is_flat, round(pick.distance, 2)) for pick in picks] == [
        ("object", False, 0.9),
        ("object", True, 1),
        ("sky", False, 1),
    ]


def test_what_was_removed_stays_away_in_every_mode(open_file, render_as_saved):
    open_file("removal")
    for mode in ("DISPLACED", "POINTS", "MESH"):
        bpy.data.collections["room"].unflat.mode = mode
        bpy.ops.unflat.rebuild()
        assert not leads_in(render_as_saved(), 0).any()


def test_strokes_on_the_fill_and_the_photo_stay_where_they_were_in_the_scene(open_file, render_as_saved):
    open_file("painted_fill")
    before = render_as_saved()
    rebuild_every_photo()
    after = render_as_saved()
    for channel in (1, 2):  # green on the Fill, blue on the floor
        was, now = (np.argwhere(leads_in(each[20:], channel)) for each in (before, after))
        assert now.mean(axis=0) == pytest.approx(was.mean(axis=0), abs=1.5)


def test_the_artists_world_comes_back_from_matched_light(open_file):
    open_file("light")
    rebuild_every_photo()
    bpy.ops.unflat.restore_scene()
    assert bpy.context.scene.world.name == "Mine"


def test_a_slideshow_is_replaced_and_not_doubled(open_file):
    stored = open_file("slideshow")
    bpy.ops.unflat.add_slideshow(seconds=2)
    assert len(bpy.data.scenes) == len(stored["scenes"])
    assert (len(bpy.context.scene.timeline_markers), bpy.context.scene.frame_end) == (3, 144)
