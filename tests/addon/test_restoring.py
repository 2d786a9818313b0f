"""One button puts back whatever Unflat replaced in a working scene."""

import bpy
import pytest

SETTINGS = {
    "render.resolution_x": 2048,
    "render.resolution_y": 858,
    "render.resolution_percentage": 50,
    "render.pixel_aspect_x": 2.0,
    "render.engine": "BLENDER_WORKBENCH",
    "render.film_transparent": False,
    "view_settings.view_transform": "AgX",
    "view_settings.look": "AgX - Punchy",
    "view_settings.exposure": 1.5,
    "frame_end": 1100,
    "frame_start": 1001,
}


def owner_of(path):
    inner, _, name = path.rpartition(".")
    return bpy.context.scene.path_resolve(inner) if inner else bpy.context.scene, name


def settings():
    return {path: getattr(*owner_of(path)) for path in SETTINGS}


@pytest.fixture
def working_scene(scene):
    bpy.ops.object.camera_add()
    scene.camera = bpy.context.object
    for path, value in SETTINGS.items():
        setattr(*owner_of(path), value)
    return scene


def test_all_comes_back_after_two_imports_a_catcher_and_reopening(addon, working_scene, import_room, tmp_path):
    assert not bpy.ops.unflat.restore_scene.poll()
    import_room()
    import_room().unflat.look = "CATCHER"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "work.blend"))
    bpy.ops.wm.revert_mainfile()
    bpy.ops.unflat.restore_scene()
    assert settings() == SETTINGS
    assert bpy.context.scene.camera.name == "Camera"
    assert addon("blender.editors").main_viewport(bpy.context).spaces.active.overlay.show_floor
    assert not bpy.ops.unflat.restore_scene.poll()


def test_the_artists_latest_choice_is_the_one_that_counts(working_scene, import_room):
    import_room()
    working_scene.view_settings.exposure = -1
    bpy.ops.unflat.show_photo()
    working_scene.render.resolution_x = 640
    bpy.ops.unflat.restore_scene()
    assert settings() == SETTINGS | {"view_settings.exposure": -1, "render.resolution_x": 640}


def test_it_works_after_the_photo_is_deleted(working_scene, import_room):
    photo = import_room()
    photo.unflat.look = "CATCHER"
    bpy.data.batch_remove([*photo.objects, photo])
    bpy.ops.unflat.restore_scene()
    assert (settings(), working_scene.camera.name) == (SETTINGS, "Camera")
