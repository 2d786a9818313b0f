"""Haze and dust, judged by renders."""

import bpy
import numpy as np
import pytest

# Rows and columns in the test room.
BOX, FLOOR, WALL = np.s_[32:44, 42:54], np.s_[60:, 24:32], np.s_[20:30, 5:25]


@pytest.fixture
def shown(render):
    return lambda: render()[..., :3].astype(float)


def haze_of(addon, work):
    return addon("atmosphere.haze").controls(work.photo.unflat_shot.haze)


@pytest.mark.parametrize("mode", ["MESH", "DISPLACED", "POINTS"])
def test_haze_grows_with_distance_and_can_be_taken_away(work, shown, mode):
    work.start(sky=True, mode=mode)
    plain = shown()
    bpy.ops.unflat.add_atmosphere()
    change = np.abs(shown() - plain)
    assert change[FLOOR].mean() < 2 and change[BOX].mean() < 2 and change[WALL].mean() > 3
    bpy.ops.unflat.remove_atmosphere()
    assert (shown() == plain).all() and not any("Haze" in group.name for group in bpy.data.node_groups)


def test_haze_has_the_far_colour_and_its_keys_are_retimed(addon, work):
    work.start(sky=True)
    bpy.ops.unflat.add_camera_move(preset="SLIDE")
    bpy.ops.unflat.add_atmosphere()
    strength, colour = haze_of(addon, work).values()
    assert 255 * addon("blender.srgb").to_srgb(np.array(colour.default_value[:3])) == pytest.approx(
        (110, 160, 225), abs=12
    )
    for frame, strength.default_value in ((1, 0), (96, 1)):
        strength.keyframe_insert("default_value", frame=frame)
    work.photo.unflat_shot.seconds = 8
    bpy.context.scene.frame_set(96, subframe=0.5)
    assert strength.default_value == pytest.approx(0.5, abs=0.01)


def test_haze_looks_the_same_at_any_size_and_reaches_new_parts(addon, work, shown, tmp_path):
    work.start(sky=True, mode="DISPLACED")
    bpy.ops.unflat.add_atmosphere()
    work.rebuild(mode="MESH")
    haze_of(addon, work)["Color"].default_value = (0, 0, 1, 1)
    wall = shown()[WALL].mean(axis=(0, 1))
    work.part("ROOT").scale *= 2
    assert shown()[WALL].mean(axis=(0, 1)) == pytest.approx(wall, abs=1)
    work.reopen(tmp_path)
    work.rebuild(size_from="HEIGHT", camera_height=6)
    assert shown()[WALL].mean(axis=(0, 1)) == pytest.approx(wall, abs=4)
    assert all("Unflat Haze" in part.active_material.node_tree.nodes for part in work.geometry())
    work.photo.unflat.look = "LIT"
    work.photo.unflat.look = "UNLIT"
    assert shown()[WALL].mean(axis=(0, 1)) == pytest.approx(wall, abs=4)


def test_an_export_has_neither_haze_nor_dust(work, tmp_path):
    plain = work.start().export(tmp_path / "scene.glb").read_bytes()
    bpy.ops.unflat.add_atmosphere(use_dust=True)
    assert work.export(tmp_path / "scene.glb").read_bytes() == plain


def test_dust_drifts_joins_a_loop_and_takes_no_more_samples(addon, work, shown):
    def samples():
        scene.render.engine, scene.cycles.samples = "CYCLES", 64
        addon("video.sampling").economise(scene, has_gpu=False)
        return scene.cycles.samples

    work.start()
    bpy.ops.unflat.add_camera_move(preset="SWAY", seconds=2, strength=0)
    scene = bpy.context.scene
    usual, scene.render.resolution_percentage = samples(), 20
    bpy.ops.unflat.add_atmosphere()
    clear = shown()
    bpy.ops.unflat.add_atmosphere(use_dust=True)
    work.photo.unflat_shot.seconds, scene.render.resolution_percentage = 3, 20
    frames = []
    for frame in (1, 30, 73):
        scene.frame_set(frame)
        frames.append(shown())
    is_dust = (frames[0] - clear).max(axis=2) > 8
    assert 0.001 < is_dust.mean() < 0.05
    assert np.abs(frames[1] - frames[0])[is_dust].mean() > 8 and np.abs(frames[2] - frames[0]).max() <= 2
    assert samples() == usual
    bpy.ops.unflat.remove_atmosphere()
    assert "room Dust" not in bpy.data.objects


def test_a_copy_of_the_scene_has_haze_of_its_own(work, shown):
    work.start()
    bpy.ops.unflat.add_atmosphere()
    original, hazy = bpy.context.scene, shown()
    bpy.ops.scene.new(type="FULL_COPY")
    work.rebuild(size_from="HEIGHT", camera_height=6)
    bpy.ops.unflat.remove_atmosphere()
    bpy.context.window.scene = original
    assert (shown() == hazy).all()
