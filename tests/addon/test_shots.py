"""Camera moves on real imports, judged by their renders and by where things land in the frame."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

PRESETS = ["PUSH_IN", "PULL_OUT", "SLIDE", "CRANE", "ORBIT", "DOLLY_ZOOM", "LOOP", "SWAY"]
BOX = (0.5, 0.6)  # picture coordinates in the test room, as are the next two
WALL = (0.15, 0.35)
FLOOR = (0.2, 0.9)


def add_move(preset="ORBIT", **options):
    assert bpy.ops.unflat.add_camera_move(preset=preset, **options) == {"FINISHED"}
    return bpy.context.scene.camera


@pytest.fixture
def world_point(addon):
    def locate(photo, picture):
        raycast = addon("shots.raycast")
        return raycast.camera_to_world(photo) @ Vector(raycast.depth_grid(photo).point_at(*picture))

    return locate


def track(point, steps=9):
    """(steps, 3): where a point is in the frame, from 0 to 1, and its depth, over the scene's frame range."""
    scene, places = bpy.context.scene, []
    for frame in np.linspace(scene.frame_start, scene.frame_end, steps):
        scene.frame_set(round(frame))
        places.append(world_to_camera_view(scene, scene.camera, point))
    return np.array(places)


def travel(places):
    return np.linalg.norm(places[:, None, :2] - places[None, :, :2], axis=-1).max()


def uncovered_pixels(scene, render, frames):
    scene.render.film_transparent = True
    scene.render.resolution_percentage = max(1, 12_000 // max(scene.render.resolution_x, scene.render.resolution_y))
    total = 0
    for share in frames:
        scene.frame_set(round(scene.frame_start + share * (scene.frame_end - scene.frame_start)))
        total += int((render()[..., 3] < 255).sum())
    return total


@pytest.mark.parametrize("preset", PRESETS)
def test_a_default_move_is_visible_holds_the_subject_and_shows_no_hole(
    addon, scene, import_room, world_point, render, preset
):
    photo = import_room()
    add_move(preset)
    # The box is only close to the pivot that is found. A picked one is held to a tenth of this, below.
    assert travel(track(world_point(photo, BOX))) < 0.03
    apart = track(world_point(photo, FLOOR)) - track(world_point(photo, WALL))
    assert travel(apart) > 0.03

    # The backdrop would hide a hole by showing through it.
    if sky := addon("photo.photos").part(photo, "SKY"):
        sky.hide_render = True
    assert uncovered_pixels(scene, render, (0, 0.25, 0.75, 1)) == 0


@pytest.mark.parametrize(("shape", "aspect"), [("PHOTO", 2 / 3), ("WIDE", 16 / 9), ("TALL", 9 / 16), ("PORTRAIT", 0.8)])
def test_each_shape_of_a_portrait_photo_shows_no_edge(scene, import_room, make_photo, render, shape, aspect):
    import_room(make_photo(64, 96, sky=True))
    add_move("ORBIT", shape=shape)
    assert scene.render.resolution_x / scene.render.resolution_y == pytest.approx(aspect, rel=0.002)
    assert uncovered_pixels(scene, render, (0, 1)) == 0


@pytest.mark.parametrize("mode", ["MESH", "DISPLACED", "POINTS"])
def test_the_subject_is_found_in_every_mode(addon, import_room, mode):
    grid = addon("shots.raycast").depth_grid(import_room(mode=mode))
    assert -addon("planning.subject").find_subject(grid).centre[2] == pytest.approx(4.5, rel=0.02)


def test_a_move_has_its_own_camera_a_few_keys_and_sets_the_range(addon, scene, import_room):
    photo = import_room()
    own = scene.camera
    before = own.matrix_world.copy()
    scene.render.fps = 30
    shot = add_move(seconds=2)
    assert shot != own and own.animation_data is None and own.matrix_world == before
    assert (scene.frame_start, scene.frame_end) == (1, 60)
    assert {len(curve.keyframe_points) for curve in addon("blender.keyframes").curves(shot)} == {5}
    assert add_move("SLIDE") == shot
    assert all(action.users for action in bpy.data.actions)
    photo.unflat_shot.seconds = 3
    assert scene.frame_end == 90


def test_hand_made_keys_are_kept_also_after_reopening(addon, scene, import_room, tmp_path):
    import_room()
    name = add_move().name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    edited = add_move("CRANE")
    assert edited.name == name
    edited.keyframe_insert("location", frame=17)
    keyframes = addon("blender.keyframes")
    fingerprint = keyframes.fingerprint(edited)
    addon("photo.photos").active_photo(bpy.context).unflat_shot.strength = 2
    assert add_move("SLIDE") != edited
    assert keyframes.fingerprint(edited) == fingerprint


@pytest.mark.parametrize("preset", ["LOOP", "SWAY"])
def test_a_loop_joins_without_a_jump_or_a_pause(scene, import_room, world_point, preset):
    wall = world_point(import_room(), WALL)
    add_move(preset, seconds=1)
    places = track(wall, steps=24)[:, :2]
    assert np.linalg.norm(places[0] - places[-1]) == pytest.approx(np.linalg.norm(places[1] - places[0]), rel=0.1)


def test_a_dolly_zoom_keeps_the_subjects_size(import_room, world_point):
    photo = import_room()
    left, right = world_point(photo, (0.4, 0.6)), world_point(photo, (0.6, 0.6))
    add_move("DOLLY_ZOOM")
    assert travel(track(left) - track(right)) < 0.001
    assert np.ptp(track(left)[:, 2]) > 0.5


def test_strength_and_a_picked_pivot_change_the_shot_at_once(import_room, world_point):
    photo = import_room()
    wall, box = world_point(photo, WALL), world_point(photo, BOX)
    add_move("SLIDE")
    usual = travel(track(wall))
    photo.unflat_shot.strength = 0.5
    assert travel(track(wall)) == pytest.approx(usual / 2, rel=0.15)
    photo.unflat_shot.pivot, photo.unflat_shot.use_pivot = WALL, True
    assert travel(track(wall)) < 0.003 < travel(track(box))


def test_focus_follows_the_picked_point(scene, import_room, world_point):
    photo = import_room()
    wall = world_point(photo, WALL)
    shot, settings = add_move("PUSH_IN"), photo.unflat_shot
    assert not shot.data.dof.use_dof
    settings.use_blur, settings.focus, settings.use_focus = True, WALL, True
    for frame in (1, 40, 96):
        scene.frame_set(frame)
        assert shot.data.dof.focus_distance == pytest.approx(world_to_camera_view(scene, shot, wall).z, rel=0.002)
    assert shot.data.dof.use_dof


def test_a_shot_is_the_same_in_centimetres_on_a_moved_photo_without_its_camera(addon, scene, import_room, world_point):
    photo = import_room()
    wall = world_point(photo, WALL)
    add_move()
    usual = track(wall)[:, :2]
    scene.unit_settings.scale_length = 0.01
    photo = import_room()
    root = addon("photo.photos").part(photo, "ROOT")
    root.rotation_euler, root.scale = (0.2, 0, 1), (3, 3, 3)
    bpy.data.objects.remove(addon("photo.photos").part(photo, "CAMERA"))
    add_move()
    assert track(world_point(photo, WALL))[:, :2] == pytest.approx(usual, abs=0.003)


def test_a_photo_that_is_switched_off_gives_a_message(addon, import_room):
    for part in addon("photo.photos").geometry(import_room()):
        part.hide_viewport = True
    with pytest.raises(RuntimeError, match="Unhide its objects"):
        add_move()


def test_the_viewport_shows_the_blur_and_the_whole_of_a_tall_frame(addon, import_room):
    photo = import_room()
    add_move()
    space = addon("blender.editors").main_viewport(bpy.context).spaces.active
    zoom = space.region_3d.view_camera_zoom
    photo.unflat_shot.shape = "TALL"
    assert space.region_3d.view_camera_zoom < zoom
    assert space.shading.use_dof


def test_the_photos_view_and_the_shot_take_turns(scene, import_room):
    import_room()
    with pytest.raises(RuntimeError, match="Choose a camera move"):
        bpy.ops.unflat.show_shot()
    own, shot = scene.camera, add_move(shape="TALL")
    bpy.ops.unflat.show_photo()
    assert (scene.camera, own.visible_get(), shot.visible_get()) == (own, True, False)
    bpy.ops.unflat.show_shot()
    assert (scene.camera, own.visible_get(), shot.visible_get()) == (shot, False, True)
    assert scene.render.resolution_x < scene.render.resolution_y


def test_a_shot_starts_at_the_scenes_first_frame_and_all_is_put_back(addon, scene, import_room):
    scene.frame_end, scene.frame_start = 1200, 1001
    photo = import_room()
    shot = add_move(seconds=2, shape="TALL", use_fit=True)
    assert (scene.frame_start, scene.frame_end, addon("blender.keyframes").first_frame(shot)) == (1001, 1048, 1001)
    photo.unflat_shot.seconds = 1
    assert (scene.frame_start, scene.frame_end, addon("blender.keyframes").last_frame(shot)) == (1001, 1024, 1024)
    bpy.ops.unflat.restore_scene()
    assert (scene.frame_start, scene.frame_end, scene.camera) == (1001, 1200, None)
    assert (scene.render.resolution_x, scene.render.use_border) == (1920, False)


@pytest.mark.parametrize("has_record", [True, False])
def test_a_rebuild_and_seconds_keep_what_the_artist_set_on_the_camera(scene, import_room, has_record):
    photo = import_room()
    shot, rig = add_move("PUSH_IN"), bpy.data.objects.new("Rig", None)
    planned, data = shot.data.lens, shot.data
    if not has_record:  # as in a file of 0.1.0
        photo.unflat_shot.lens_record = ""
    scene.collection.objects.link(rig)
    shot.parent, data.lens, data.shift_x = rig, 70, 0.125
    data.dof.use_dof, data.dof.aperture_fstop, data.dof.focus_distance = True, 1.5, 3
    photo.unflat_shot.seconds = 2
    photo.unflat.depth_strength = 1.2
    bpy.ops.unflat.rebuild()
    assert (shot.parent, data.lens, data.shift_x, scene.frame_end) == (rig, 70, 0.125, 48)
    assert (data.dof.use_dof, data.dof.aperture_fstop, data.dof.focus_distance) == (True, 1.5, 3)
    photo.unflat_shot.shape = "PHOTO"
    assert data.lens == pytest.approx(planned, rel=0.1)


def test_the_last_frame_comes_from_the_view_and_the_first_stays(addon, scene, import_room):
    import_room()
    shot = add_move()
    scene.frame_set(1)
    first, lens = shot.matrix_world.copy(), shot.data.lens
    view = addon("blender.editors").main_viewport(bpy.context).spaces.active.region_3d
    view.view_perspective, view.view_rotation = "PERSP", first.to_quaternion()
    view.view_location, view.view_distance = (0.2, 4, 1.4), 3
    bpy.ops.unflat.set_shot_end(end="LAST")
    bpy.ops.unflat.rebuild()
    assert world_to_camera_view(scene, shot, view.view_location)[:] == pytest.approx((0.5, 0.5, 3), abs=1e-3)
    scene.frame_set(1)
    assert np.allclose(shot.matrix_world, first, atol=1e-5) and shot.data.lens == pytest.approx(lens)


def test_undo_after_a_rebuild_brings_the_shot_back_with_the_same_actions(work):
    def actions():
        return {action.session_uid for action in bpy.data.actions}

    work.start()
    bpy.ops.unflat.add_camera_move(preset="PUSH_IN")
    bpy.ops.ed.undo_push()
    before = actions()
    work.rebuild()
    bpy.ops.ed.undo_push()
    assert actions() == before  # Blender 4.3 crashes on undoing one that was made anew
    bpy.ops.ed.undo()
    bpy.context.view_layer.update()
    assert work.addon("shots.camera").is_untouched(work.photo)
