"""Camera moves on real imports, judged by their renders and by where things land in the frame."""

import struct
import time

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
    pivot = addon("shots.raycast").camera_to_world(photo) @ Vector(addon("shots.raycast").depth_grid(photo).subject)
    add_move(preset)
    assert travel(track(pivot)) < 0.003
    apart = track(world_point(photo, FLOOR)) - track(world_point(photo, WALL))
    assert travel(apart) > 0.03

    # The backdrop would hide a hole by showing through it.
    if sky := addon("scene.photos").part(photo, "SKY"):
        sky.hide_render = True
    assert uncovered_pixels(scene, render, (0, 0.25, 0.75, 1)) == 0


@pytest.mark.parametrize(("shape", "aspect"), [("PHOTO", 2 / 3), ("WIDE", 16 / 9), ("TALL", 9 / 16), ("SQUARE", 1)])
def test_each_shape_of_a_portrait_photo_shows_no_edge(scene, import_room, make_photo, render, shape, aspect):
    import_room(make_photo(64, 96, sky=True))
    add_move("ORBIT", shape=shape)
    assert scene.render.resolution_x / scene.render.resolution_y == pytest.approx(aspect, rel=0.002)
    assert uncovered_pixels(scene, render, (0, 1)) == 0


def test_in_any_scene_and_at_any_strength_the_frame_stays_inside_the_photo(addon):
    grids, moves = addon("shots.depth_grid"), addon("shots.moves")
    random = np.random.default_rng(5)
    for index in range(24):
        blocks = np.exp(random.uniform(0, random.uniform(0.1, 5), (4, 4)))
        depth = np.kron(blocks, np.ones((grids.GRID // 4,) * 2)) * 10 ** random.uniform(-2, 3)
        pitch = random.uniform(-1.6, 1)
        up = np.array([0, np.cos(pitch), -np.sin(pitch)])
        grid = grids.DepthGrid(
            random.uniform(0.15, 1, 2), up, depth, np.zeros(depth.shape, bool), 0.1 * np.median(depth)
        )
        move = moves.MOVES[PRESETS[index % len(PRESETS)]]
        pivot = grid.point_at(*random.uniform(0.1, 0.9, 2))
        shot = addon("shots.planning").plan(
            grid, move, pivot, random.choice([9 / 16, 1, 16 / 9]), random.choice([1, 5])
        )
        assert shot.amplitude > 0
        for time_share in random.uniform(0, 1, 5):
            pose = shot.pose(time_share)
            border = pose.to_camera(grid.border)
            border = border[border[:, 2] < 0]
            on_screen = (border[:, :2] / -border[:, 2:] * pose.zoom - shot.centre) / shot.half_tangents
            assert np.abs(on_screen).max(axis=1).min() >= 1


@pytest.mark.parametrize("mode", ["MESH", "DISPLACED", "POINTS"])
def test_the_subject_is_found_in_every_mode(addon, import_room, mode):
    photo = import_room(mode=mode)
    assert -addon("shots.raycast").depth_grid(photo).subject[2] == pytest.approx(4.5, rel=0.02)


def test_a_move_has_its_own_camera_a_few_keys_and_sets_the_range(addon, scene, import_room):
    photo = import_room()
    own = scene.camera
    before = own.matrix_world.copy()
    scene.render.fps = 30
    shot = add_move(seconds=2)
    assert shot != own and own.animation_data is None and own.matrix_world == before
    assert (scene.frame_start, scene.frame_end) == (1, 60)
    assert {len(curve.keyframe_points) for curve in addon("shots.keyframes").curves(shot)} == {5}
    assert add_move("SLIDE") == shot
    assert len(bpy.data.actions) == 1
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
    keyframes = addon("shots.keyframes")
    fingerprint = keyframes.fingerprint(edited)
    addon("scene.photos").active_photo(bpy.context).unflat_shot.strength = 2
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
    root = addon("scene.photos").part(photo, "ROOT")
    root.rotation_euler, root.scale = (0.2, 0, 1), (3, 3, 3)
    bpy.data.objects.remove(addon("scene.photos").part(photo, "CAMERA"))
    add_move()
    assert track(world_point(photo, WALL))[:, :2] == pytest.approx(usual, abs=0.003)


def test_a_photo_that_is_switched_off_gives_a_message(addon, import_room):
    for part in addon("scene.photos").geometry(import_room()):
        part.hide_viewport = True
    with pytest.raises(RuntimeError, match="Unhide its objects"):
        add_move()


@pytest.fixture
def short_shot(scene, import_room, make_photo):
    import_room(make_photo(97, 64))
    add_move(seconds=0.125)
    scene.render.engine, scene.cycles.samples = "CYCLES", 1
    scene.render.threads_mode, scene.render.threads = "FIXED", 1


def test_a_video_is_an_mp4_of_even_size_and_changes_no_setting(scene, short_shot, tmp_path):
    target = tmp_path / "take #1 {x} é.mp4"
    before = (scene.render.filepath, scene.render.resolution_x, scene.render.image_settings.file_format)
    assert bpy.ops.unflat.render_video(filepath=str(target), size="480") == {"FINISHED"}
    assert list(tmp_path.iterdir()) == [target]
    assert struct.unpack("4x4s", target.read_bytes()[:8]) == (b"ftyp",)
    clip = bpy.data.movieclips.load(str(target))
    assert (tuple(clip.size), clip.frame_duration) == ((728, 480), 3)
    assert (scene.render.filepath, scene.render.resolution_x, scene.render.image_settings.file_format) == before
    assert bpy.data.filepath == ""


def test_a_cancelled_video_ends_its_renderer_and_keeps_the_old_file(addon, scene, short_shot, tmp_path, monkeypatch):
    video, started = addon("shots.video"), []
    process_class = video.Process
    monkeypatch.setattr(video, "Process", lambda *given: started.append(process_class(*given)) or started[-1])
    target = tmp_path / "take.mp4"
    target.write_bytes(b"the last take")
    scene.frame_end = 1000
    job = addon("backend.jobs").Job(video.render(scene, target, 32))
    while job.progress == 0:
        assert not job.poll()
        time.sleep(0.02)
    job.cancel()
    assert started[0]._child.wait() != 0
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"the last take"]


def test_a_video_for_a_missing_folder_is_refused_before_rendering(short_shot, tmp_path):
    with pytest.raises(RuntimeError, match="No such file or directory"):
        bpy.ops.unflat.render_video(filepath=str(tmp_path / "gone" / "take.mp4"))


def test_a_timer_renders_the_video_and_outlasts_the_file(addon, scene, short_shot, tmp_path):
    task, target = addon("ui.video_task"), tmp_path / "take.mp4"
    task.render(scene, target, 32, wait=False)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "other.blend"), copy=True)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "other.blend"))
    assert addon("ui.progress").is_busy()
    run_timer(addon)
    assert (task.state.error, task.state.videos[-1], target.exists()) == ("", target, True)


@pytest.mark.parametrize("is_cancelled", [True, False])
def test_a_timed_video_that_fails_leaves_a_message_and_a_cancelled_one_none(
    addon, scene, tmp_path, monkeypatch, is_cancelled
):
    def failing(*_):
        yield None
        raise addon("backend.jobs").JobError("No graphics driver")

    task = addon("ui.video_task")
    monkeypatch.setattr(addon("shots.video"), "render", failing)
    task.render(scene, tmp_path / "take.mp4", 32, wait=False)
    if is_cancelled:
        bpy.ops.unflat.cancel_job()
    run_timer(addon)
    assert task.state.error == ("" if is_cancelled else "No graphics driver")
    assert not addon("ui.progress").is_busy()


def run_timer(addon):
    """As Blender would: the bpy module fires no timers."""
    [tick] = addon("ui.timers")._ticks.values()
    assert bpy.app.timers.is_registered(tick)
    bpy.app.timers.unregister(tick)
    while (seconds := tick()) is not None:
        time.sleep(seconds)


def test_the_viewport_shows_the_blur_and_the_whole_of_a_tall_frame(addon, import_room):
    photo = import_room()
    add_move()
    space = addon("scene.staging").main_viewport(bpy.context).spaces.active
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
