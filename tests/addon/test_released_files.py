"""What users saved with 0.1.0 opens whole. These tests use operators and stored names only."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Vector
from PIL import Image
from released.contents import assert_holds, contents

RELEASED = Path(__file__).parents[1] / "released"
STORED = json.loads((RELEASED / "photos.json").read_text("utf-8"))
MAIN_PARTS = {"MESH": "Surface", "DISPLACED": "Displaced", "POINTS": "Points"}
GREEN_PATCH = (62, 73)  # row and column of what was painted on the otter's photo
NOT_IN_OLDER_BLENDERS = pytest.mark.skipif(bpy.app.version < (4, 5), reason="Blender 4.5 saved the files")

READ_PREFERENCES = """
import os, bpy
bpy.ops.wm.read_userpref()
chosen = bpy.context.preferences.addons["bl_ext.user_default.unflat"].preferences
print(chosen.python, chosen.device, chosen.model, flush=True)
os._exit(0)
"""


@pytest.fixture
def open_scene(addon, tmp_path):
    """Opens a copy of the file at the scene of this name. Gives its photo, whose own file is long gone."""

    def run(name):
        bpy.ops.wm.open_mainfile(filepath=shutil.copy(str(RELEASED / "photos.blend"), tmp_path))
        bpy.context.window.scene = bpy.data.scenes[name]
        return bpy.data.collections[name]

    return run


def positions(name):
    thing = bpy.data.objects[name]
    return np.array([thing.matrix_world @ vertex.co for vertex in thing.data.vertices])


def test_every_setting_mesh_painting_and_key_is_there_also_after_saving_again(open_scene):
    open_scene("otter")
    assert_holds(contents(), STORED)
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    assert_holds(contents(), STORED)


@pytest.mark.parametrize("name", STORED["scenes"])
def test_each_scene_renders_as_it_did(open_scene, psnr, tmp_path, name):
    open_scene(name)
    bpy.context.scene.render.filepath = str(tmp_path / "now.png")
    bpy.ops.render.render(write_still=True)
    with Image.open(tmp_path / "now.png") as now:
        assert psnr(np.asarray(now), RELEASED / "renders" / f"{name}.png") >= 35  # Blenders differ in their noise


@pytest.mark.parametrize("name", STORED["scenes"])
def test_each_photo_rebuilds_in_every_mode_and_keeps_its_settings(open_scene, name):
    photo, stored = open_scene(name), STORED["photos"][name]["unflat"]
    camera = bpy.data.objects[f"{name} Camera"]
    for mode in (*(mode for mode in MAIN_PARTS if mode != stored["mode"]), stored["mode"]):
        photo.unflat.mode = mode
        assert bpy.ops.unflat.rebuild() == {"FINISHED"}  # and so no mesh was taken for an edited one
        assert bpy.context.scene.objects[f"{name} {MAIN_PARTS[mode]}"].data.vertices
    chosen = ("look", "quality", "faces", "points", "level", "depth_strength", "size_from", "distance", "use_subject")
    assert_holds(contents()["photos"][name]["unflat"], {setting: stored[setting] for setting in chosen})
    assert camera.data.lens == pytest.approx(STORED["objects"][camera.name]["camera"]["lens"], rel=1e-3)


def test_a_rebuild_keeps_the_painting_the_subject_and_its_real_size(addon, open_scene, render):
    def where_it_was_clicked():
        to_world = addon("photo.placement").built_to_world(photo)
        return addon("photo.surface").hit_at(photo, to_world, photo.unflat.subject).world

    photo = open_scene("otter")
    before = where_it_was_clicked()
    bpy.ops.unflat.rebuild()
    assert (where_it_was_clicked() - before).length < 0.05 * before.length
    assert len(positions("otter Subject"))
    for name in ("otter", "otter Painted Depth", "otter Painted Sky"):
        assert contents()["images"][name] == STORED["images"][name]
    bpy.ops.unflat.show_photo()
    assert render()[GREEN_PATCH][:3] == pytest.approx((0, 255, 0), abs=10)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_the_subject_takes_its_outline_from_its_mesh_and_not_from_a_click(open_scene, is_deleted):
    photo = open_scene("otter")
    photo.unflat.subject = (0.02, 0.02)
    before = positions("otter Subject")
    if is_deleted:
        photo.objects.unlink(bpy.data.objects["otter Subject"])
    bpy.ops.unflat.rebuild()
    after = positions("otter Subject")
    assert np.ptp(after, axis=0)[[0, 2]] == pytest.approx(np.ptp(before, axis=0)[[0, 2]], rel=0.25)
    assert [bool(pick.coverage) for pick in photo.unflat.picks] == [True]


def test_the_painted_depth_and_the_clean_plate_still_act(open_scene, render):
    def painted_spot():
        camera = bpy.data.objects["otter Camera"]
        corner = camera.data.view_frame(scene=bpy.context.scene)[0]
        ray = camera.matrix_world.to_3x3() @ Vector((-0.5 * corner.x, -0.64 * corner.y, corner.z))
        origin = camera.matrix_world.translation
        return (bpy.context.scene.ray_cast(bpy.context.evaluated_depsgraph_get(), origin, ray)[1] - origin).length

    open_scene("otter")
    bpy.ops.unflat.show_photo()
    stored = painted_spot()
    bpy.ops.unflat.rebuild()
    assert painted_spot() == pytest.approx(stored, rel=0.05)
    bpy.ops.unflat.discard_painting(canvas="DEPTH")
    assert painted_spot() > 1.05 * stored
    for thing in bpy.context.scene.objects:
        thing.hide_render = "Subject" in thing.name
    assert render()[42, 80, :3] == pytest.approx((0, 0, 255), abs=25)


@NOT_IN_OLDER_BLENDERS
def test_an_untouched_shot_still_follows_its_settings(open_scene):
    photo = open_scene("otter")
    photo.unflat_shot.seconds = 3
    assert bpy.context.scene.frame_end == 72
    bpy.ops.unflat.add_camera_move(preset="SLIDE")
    assert bpy.context.scene.camera.name == "otter Shot"


def test_an_edited_shot_is_retimed_by_seconds_and_otherwise_left_alone(open_scene):
    open_scene("displaced").unflat_shot.seconds = 3
    assert bpy.context.scene.frame_end == 72
    bpy.ops.unflat.rebuild()
    bpy.ops.unflat.add_camera_move(preset="SLIDE")
    assert bpy.context.scene.camera.name != "displaced Shot"
    stored = STORED["objects"]["displaced Shot"]
    points = {path: np.reshape(keys, (-1, 2)) for path, keys in stored["keys"].items()}
    retimed = {path: ((each - (1, 0)) * (71 / 95, 1) + (1, 0)).ravel().tolist() for path, each in points.items()}
    assert_holds(contents()["objects"]["displaced Shot"], stored | {"keys": retimed})


@NOT_IN_OLDER_BLENDERS
def test_a_key_on_the_lens_leaves_the_path_of_a_stored_shot_in_our_care(open_scene):
    open_scene("otter")
    bpy.data.objects["otter Shot"].data.keyframe_insert("lens", frame=5)
    bpy.ops.unflat.add_camera_move(preset="SLIDE")
    assert bpy.context.scene.camera.name == "otter Shot"


@NOT_IN_OLDER_BLENDERS
def test_the_preferences_are_read(addon, tmp_path):
    shutil.copytree(Path(os.environ["BLENDER_USER_RESOURCES"]) / "extensions", tmp_path / "extensions")
    (tmp_path / "config").mkdir()
    shutil.copy(RELEASED / "userpref.blend", tmp_path / "config")
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", READ_PREFERENCES], env=environment, text=True, timeout=300)
    assert "/opt/python/bin/python3.12 cpu builtin" in output
