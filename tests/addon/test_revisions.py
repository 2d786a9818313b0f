"""A shot's finishing, and what becomes of the artist's keys when the client asks for changes."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

BOX, WALL, FLOOR = (0.5, 0.6), (0.15, 0.35), (0.3, 0.95)  # picture coordinates in the test room


@pytest.fixture
def start(work):
    """A room with a move. Gives the shot's settings."""

    def run(preset="PUSH_IN", **options):
        work.start()
        bpy.ops.unflat.add_camera_move(preset=preset, **options)
        return work.photo.unflat_shot

    return run


@pytest.fixture
def point(addon, work):
    raycast = addon("shots.raycast")
    return lambda picture: (
        raycast.camera_to_world(work.photo) @ Vector(raycast.depth_grid(work.photo).point_at(*picture))
    )


@pytest.fixture
def holes(render):
    def count():
        scene = bpy.context.scene
        scene.render.film_transparent, scene.render.resolution_percentage = True, 100
        scene.render.resolution_percentage = 9000 // max(scene.render.resolution_x, scene.render.resolution_y)
        return played(lambda: (render()[..., 3] < 255).sum(), 3).sum()

    return count


def played(read, steps=9):
    """At even steps through the scene's frame range."""
    scene, values = bpy.context.scene, []
    for frame in np.linspace(scene.frame_start, scene.frame_end, steps):
        scene.frame_set(int(frame), subframe=frame % 1)
        values.append(np.array(read()))
    return np.array(values)


def path():
    return played(lambda: bpy.context.scene.camera.matrix_world)


def track(point):
    return played(lambda: world_to_camera_view(bpy.context.scene, bpy.context.scene.camera, point))


def key(owner, name, values):
    for frame, value in values.items():
        bpy.context.scene.frame_set(frame)
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


def nudge(camera, frame=39):
    bpy.context.scene.frame_set(frame)
    key(camera, "location", {frame: camera.location + Vector((0.08, 0, 0.02))})


@pytest.mark.parametrize("is_path_edited", [False, True])
def test_seconds_retimes_every_key_of_the_shot(addon, work, start, tmp_path, is_path_edited):
    def everything():
        camera, title = bpy.context.scene.camera, bpy.data.objects["Title"]
        glow = title.active_material.node_tree.nodes[0].outputs[0].default_value[0]
        return [*camera.location, camera.data.lens, camera.data.dof.focus_distance, title.scale.x, glow]

    camera = start().camera
    bpy.ops.unflat.add_title()
    title = bpy.context.object
    key(camera.data, "lens", {20: 40, 96: 55})
    key(camera.data.dof, "focus_distance", {1: 3, 58: 8})
    key(title, "scale", {10: (0, 0, 0), 30: (1, 1, 1)})
    key(title.active_material.node_tree.nodes[0].outputs[0], "default_value", {60: (1, 1, 1, 1), 90: (0, 0, 0, 1)})
    if is_path_edited:
        nudge(camera)
    before = played(everything)
    work.reopen(tmp_path)
    for seconds, last in ((6, 144), (0.2, 5), (4, 96)):
        work.photo.unflat_shot.seconds = seconds
        assert bpy.context.scene.frame_end == last
        assert played(everything) == pytest.approx(before, abs=2e-3)
    assert addon("shots.camera").is_untouched(work.photo) != is_path_edited


def test_seconds_leaves_a_kept_shot_and_a_copy_that_shares_its_action(addon, work, start):
    shot = start()
    kept = shot.camera
    nudge(kept)
    bpy.ops.unflat.add_camera_move(preset="SLIDE", seconds=2)
    copy = shot.camera.copy()
    copy.data = copy.data.copy()
    bpy.context.scene.collection.objects.link(copy)
    shot.seconds = 3
    assert [addon("blender.keyframes").span(each)[1] for each in (kept, copy, shot.camera)] == [96, 48, 72]


@pytest.mark.parametrize("edit", ["location", "lens", "both", "from view"])
def test_frame_frames_an_edited_shot_again_and_can_go_back(addon, start, point, holes, edit):
    shot, scene = start("SLIDE", shape="WIDE"), bpy.context.scene
    data = shot.camera.data
    if edit in ("location", "both"):
        nudge(shot.camera)
    if edit in ("lens", "both"):
        key(data, "lens", {1: data.lens, 96: 1.1 * data.lens})
    if edit == "from view":
        view = addon("blender.editors").main_viewport(bpy.context).spaces.active.region_3d
        view.view_perspective, view.view_rotation = "PERSP", shot.camera.matrix_world.to_quaternion()
        view.view_location, view.view_distance = (0.2, 4, 1.4), 3.6
        bpy.ops.unflat.set_shot_end(end="LAST")
    before, zoom, box = path(), played(lambda: data.lens / data.sensor_width), point(BOX)
    tracks = []
    for shape in ("TALL", "WIDE", "TALL"):
        shot.shape = shape
        tracks.append(track(box))
    assert scene.render.resolution_x / scene.render.resolution_y == 9 / 16
    assert tracks[2] == pytest.approx(tracks[0], abs=0.01)
    assert np.abs(tracks[0][:, :2] - 0.5).max() < 0.3 and holes() == 0
    assert np.ptp(played(lambda: data.lens / data.sensor_width) / zoom) < 1e-3
    assert edit == "lens" or path() == pytest.approx(before, abs=1e-5)


def test_keys_on_the_lens_and_the_focus_leave_the_path_in_our_care(work, start):
    shot = start("DOLLY_ZOOM")
    shot.use_blur, camera = True, shot.camera
    key(camera.data, "lens", {1: 44, 96: 50})
    key(camera.data.dof, "focus_distance", {30: 3.5})
    camera.data.driver_add("shift_x").driver.expression = "0.125"
    theirs = played(lambda: (camera.data.lens, camera.data.dof.focus_distance))
    usual = np.ptp(path(), axis=0).max()
    shot.strength, shot.blur = 0.5, 1.01
    assert np.ptp(path(), axis=0).max() == pytest.approx(usual / 2, rel=0.1)
    bpy.ops.unflat.add_camera_move(preset="SWAY")
    work.rebuild(depth_strength=1.2)
    assert bpy.context.scene.camera == camera and len(camera.data.animation_data.drivers) == 1
    assert played(lambda: (camera.data.lens, camera.data.dof.focus_distance)) == pytest.approx(theirs)


@pytest.mark.parametrize("edit", ["none", "reverse", "path", "path and reverse"])
def test_a_focus_pull_goes_from_one_point_to_the_other(start, point, edit):
    shot = start()
    if "path" in edit:
        nudge(shot.camera, 96)
    shot.focus, shot.use_focus_end, shot.focus_end = FLOOR, True, WALL
    shot.use_reverse, shot.seconds = "reverse" in edit, 3
    focus = played(lambda: shot.camera.data.dof.focus_distance)
    assert shot.camera.data.dof.use_dof and (np.diff(focus[1:-1]) > 0).all()
    assert focus[[0, -1]] == pytest.approx([track(point(FLOOR))[0, 2], track(point(WALL))[-1, 2]], rel=0.002)
    shot.use_focus, shot.use_focus_end = True, False
    assert played(lambda: shot.camera.data.dof.focus_distance) == pytest.approx(track(point(FLOOR))[:, 2], rel=0.005)


def test_every_move_can_be_reversed_and_given_a_push(start, point, holes):
    shot, box = start(), point(BOX)
    for preset in ("PUSH_IN", "PULL_OUT", "SLIDE", "CRANE", "ORBIT", "DOLLY_ZOOM", "LOOP", "SWAY"):
        bpy.ops.unflat.add_camera_move(preset=preset)
        bpy.context.scene.frame_end += preset in ("LOOP", "SWAY")  # to where it began
        forwards, depths = path(), track(box)[:, 2]
        shot.use_reverse = True
        assert path() == pytest.approx(forwards[::-1], abs=2e-3), preset
        shot.use_reverse, shot.push = False, 1
        pushed = track(box)
        assert np.ptp(pushed[:, :2], axis=0).max() < 0.03, preset
        if preset == "DOLLY_ZOOM":
            sizes = played(lambda: shot.camera.data.lens) / pushed[:, 2]
            assert sizes[-1] > 1.03 * sizes[0]
        else:
            assert np.ptp(pushed[:, 2]) > np.ptp(depths) + 0.1 and holes() == 0, preset
        shot.push = 0


def test_reverse_plays_the_artists_keys_backwards_too(addon, work, start):
    shot = start("ORBIT")
    nudge(shot.camera)
    key(shot.camera.data, "lens", {1: 40, 30: 50, 96: 42})
    addon("blender.keyframes").curves(shot.camera.data)[-1].keyframe_points[0].interpolation = "LINEAR"
    forwards, lens = path(), played(lambda: shot.camera.data.lens)
    shot.use_reverse = shot.use_reverse = True
    work.rebuild()
    assert path() == pytest.approx(forwards[::-1], abs=1e-4)
    assert played(lambda: shot.camera.data.lens) == pytest.approx(lens[::-1], abs=1e-3)
    shot.use_reverse = False
    assert path() == pytest.approx(forwards, abs=1e-4)


def test_easing_sets_the_share_of_the_way_after_a_quarter_of_the_time(start):
    shot = start()
    for easing, share in (("SMOOTH", 5 / 32), ("LINEAR", 1 / 4), ("EASE_IN", 1 / 16), ("EASE_OUT", 7 / 16)):
        shot.easing = easing
        places = path()[:, :3, 3]
        gone = np.linalg.norm(places - places[0], axis=1)
        assert gone[2] / gone[-1] == pytest.approx(share, abs=0.002)


def test_undo_takes_back_a_revision_and_the_shot_stays_ours(addon, work, start):
    key(start().camera.data, "lens", {1: 40, 96: 50})
    bpy.ops.ed.undo_push()
    work.photo.unflat_shot.seconds, work.photo.unflat_shot.use_reverse = 6, True
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert bpy.context.scene.frame_end == 96 and addon("shots.camera").is_untouched(work.photo)
    work.photo.unflat_shot.seconds = 2
    assert played(lambda: bpy.context.scene.camera.data.lens)[[0, -1]] == pytest.approx((40, 50))
