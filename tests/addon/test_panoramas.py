"""Standing inside a panorama."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Vector
from PIL import Image

AHEAD = Vector((0, 0, -1))
TO_WORLD = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)])  # from the room's axes


@pytest.fixture(scope="module")
def sphere(panorama_room, tmp_path_factory):
    return panorama_room.write_sphere(tmp_path_factory.mktemp("sphere"), roofless=True)


@pytest.fixture
def import_sphere(addon, scene, sphere):
    def run(path=sphere, **options):
        known = {"depth_path": str(sphere.with_suffix(".npy")), "depth_kind": "METRES", "quality": "DRAFT"}
        assert bpy.ops.unflat.import_photo(filepath=str(path), faces=20_000, **known | options) == {"FINISHED"}
        return addon("photo.photos").active_photo(bpy.context)

    return run


def turn_camera(scene, yaw, pitch=0):
    """Degrees to the right and up."""
    scene.camera.rotation_euler = (math.radians(90 + pitch), 0, math.radians(-yaw))
    bpy.context.view_layer.update()


def yaw_at(scene, frame):
    scene.frame_set(frame)
    x, y, _ = scene.camera.matrix_world.to_quaternion() @ AHEAD
    return math.degrees(math.atan2(x, y))


def error_against_room(scene, render, room):
    scene.render.resolution_x, scene.render.resolution_y = 64, 36
    across, down = np.meshgrid((np.arange(64) - 31.5) / 32, (17.5 - np.arange(36)) / 32)
    half_width = math.tan(scene.camera.data.angle_x / 2)
    rays = np.dstack([across * half_width, down * half_width, -np.ones_like(down)])
    rays = rays @ np.array(scene.camera.matrix_world.to_3x3()).T @ TO_WORLD
    wanted = room.trace(rays / np.linalg.norm(rays, axis=-1, keepdims=True), roofless=True)[0]
    return np.abs(render()[..., :3].astype(float) - wanted).mean()


def test_an_ordinary_camera_sees_the_panorama_all_round(scene, import_sphere, render, panorama_room):
    import_sphere()
    assert 60 < math.degrees(scene.camera.data.angle_x) < 90
    assert scene.camera.location.z == pytest.approx(panorama_room.EYE_HEIGHT, rel=0.01)
    for yaw, pitch in ((0, 0), (180, 10), (70, -85), (-100, 80)):
        turn_camera(scene, yaw, pitch)
        assert error_against_room(scene, render, panorama_room) < 2


def test_the_world_is_the_sphere_until_it_is_restored(addon, scene, import_sphere, render, panorama_room):
    own = scene.world = bpy.data.worlds.new("Own")
    for part in addon("photo.photos").geometry(import_sphere()):
        part.hide_render = True
    turn_camera(scene, 140, 10)
    assert error_against_room(scene, render, panorama_room) < 2
    assert bpy.ops.unflat.restore_scene() == {"FINISHED"} and scene.world == own


def test_an_hdr_sun_lights_the_artists_objects(scene, import_sphere, sphere, render, tmp_path):
    """Also after a rebuild, which has only the 8-bit picture to go by."""
    light = np.dstack([(np.asarray(Image.open(sphere)) / 255) ** 2.2 * 0.3, np.ones((256, 512))])
    light[62:66, 382:386, :3] = 3000  # 45° up, on the right
    image = bpy.data.images.new("Light", 512, 256, float_buffer=True, is_data=True)  # else it is saved under a curve
    image.pixels.foreach_set(light[::-1].astype(np.float32).ravel())
    image.file_format = "OPEN_EXR"
    image.save(filepath=str(tmp_path / "sun.exr"))
    import_sphere(tmp_path / "sun.exr", projection="EQUIRECTANGULAR")
    assert bpy.ops.unflat.rebuild() == {"FINISHED"}
    [picture] = [node.image for node in scene.world.node_tree.nodes if node.type == "TEX_ENVIRONMENT"]
    assert picture.packed_file and max(picture.pixels[:]) == pytest.approx(3000, rel=0.02)
    assert np.median(picture.pixels[:][1::4]) == pytest.approx(np.median(light[..., 1]), rel=0.03)

    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.5, location=(0, 1.2, 1.5))
    scene.render.resolution_x, scene.render.resolution_y = 64, 36
    shown = render(samples=8)[..., :3]
    assert shown[8:14, 37:42].mean() > 2 * shown[22:28, 22:27].mean()


@pytest.mark.parametrize("preset", ["PUSH_IN", "ORBIT", "DOLLY_ZOOM", "LOOK_AROUND"])
def test_a_move_starts_from_where_the_artist_looks(scene, import_sphere, preset):
    photo = import_sphere()
    centre = scene.camera.matrix_world.translation.copy()
    turn_camera(scene, 150)
    for _ in range(3):  # trying it again does not creep round
        assert bpy.ops.unflat.add_camera_move(preset=preset) == {"FINISHED"}
    assert yaw_at(scene, scene.frame_start) == pytest.approx(150, abs=8)
    assert (scene.camera.matrix_world.translation - centre).length <= 1.5 * photo.unflat.covered_move


def test_a_move_follows_a_free_viewport(addon, scene, import_sphere):
    import_sphere()
    view = addon("blender.editors").main_viewport(bpy.context).spaces.active.region_3d
    view.view_perspective, view.view_rotation = "PERSP", Euler((math.pi / 2, 0, math.pi / 2)).to_quaternion()
    bpy.ops.unflat.add_camera_move(preset="PUSH_IN")
    assert yaw_at(scene, 1) == pytest.approx(-90, abs=1)


def test_look_around_turns_steadily_and_drifts(scene, import_sphere):
    photo = import_sphere()
    turn_camera(scene, 20, -15)
    bpy.ops.unflat.add_camera_move(preset="LOOK_AROUND", seconds=12)
    yaws, places = [], []
    for frame in range(scene.frame_start, scene.frame_end + 1, 7):
        yaws.append(yaw_at(scene, frame))
        places.append(scene.camera.matrix_world.translation.copy())
        assert scene.camera.matrix_world[2][0] == pytest.approx(0, abs=1e-3)  # the horizon stays level
    steps = np.diff(np.unwrap(yaws, period=360))
    assert steps.min() > 0 and steps.max() < 15 and steps.sum() == pytest.approx(360, abs=2)
    assert 0.5 < np.ptp(places, axis=0).max() / photo.unflat.covered_move <= 2.01


def test_look_around_stays_inside_a_sweep(scene, import_sphere, sphere, tmp_path):
    Image.open(sphere).crop((114, 88, 398, 168)).save(tmp_path / "sweep.png")
    np.save(tmp_path / "sweep.npy", np.load(sphere.with_suffix(".npy"))[88:168, 114:398])
    photo = import_sphere(
        tmp_path / "sweep.png", depth_path=str(tmp_path / "sweep.npy"), projection="CYLINDRICAL", focal_length=31
    )
    assert photo.unflat.panorama_degrees[0] == pytest.approx(200, abs=5) and photo.unflat.world is None
    turn_camera(scene, 170, 40)
    bpy.ops.unflat.add_camera_move(preset="LOOK_AROUND", seconds=20)
    ends = [yaw_at(scene, frame) for frame in (scene.frame_start, scene.frame_end)]
    assert ends == pytest.approx([60, -60], abs=5) and bpy.ops.unflat.rebuild() == {"FINISHED"}


def test_a_fisheye_is_seen_through_a_straight_lens(addon, scene, import_sphere, render, panorama_room, tmp_path):
    x, y = np.radians(137) / 360 * np.array(np.meshgrid(np.arange(360) - 179.5, 119.5 - np.arange(240)))
    angle = np.hypot(x, y)
    rays = np.dstack([x * np.sin(angle) / angle, y * np.sin(angle) / angle, -np.cos(angle)])
    colours, distance = panorama_room.trace(rays, roofless=True)
    Image.fromarray(colours).save(tmp_path / "fisheye.png")
    np.save(tmp_path / "fisheye.npy", distance)
    photo = import_sphere(tmp_path / "fisheye.png", depth_path=str(tmp_path / "fisheye.npy"), projection="FISHEYE")
    assert bpy.ops.unflat.rebuild() == {"FINISHED"}
    turn_camera(scene, 25, -10)
    assert error_against_room(scene, render, panorama_room) < 2
    hit = addon("photo.surface").hit_at(photo, addon("photo.placement").built_to_world(photo), (0.9, 0.85))
    assert hit.picture == pytest.approx((0.9, 0.85), abs=1e-3)
    assert (hit.world - scene.camera.location).normalized()[:] == pytest.approx(TO_WORLD @ rays[204, 324], abs=0.02)
    assert bpy.ops.unflat.add_camera_move(preset="LOOK_AROUND") == {"FINISHED"}
    assert bpy.ops.unflat.export(filepath=str(tmp_path / "fisheye.html")) == {"FINISHED"}


def test_look_around_is_refused_for_a_photo(import_room):
    photo = import_room()
    with pytest.raises(RuntimeError, match="needs a panorama"):
        bpy.ops.unflat.add_camera_move(preset="LOOK_AROUND")
    assert photo.unflat_shot.preset == "ORBIT"


def test_a_click_behind_the_camera_lands_on_its_place_in_the_picture(addon, import_sphere):
    photo, surface = import_sphere(), addon("photo.surface")
    hit = surface.hit_at(photo, addon("photo.placement").built_to_world(photo), (0.9, 0.6))
    assert hit.picture == pytest.approx((0.9, 0.6), abs=1e-3) and hit.world.y < 0 < hit.world.x


def test_it_is_saved_rebuilt_as_points_and_exported(addon, import_sphere, tmp_path):
    import_sphere()
    bpy.ops.unflat.add_camera_move(preset="LOOK_AROUND")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    photos = addon("photo.photos")
    photo = photos.active_photo(bpy.context)
    assert bpy.ops.unflat.export(filepath=str(tmp_path / "room.glb")) == {"FINISHED"}
    photo.unflat.mode, photo.unflat.points = "POINTS", 30_000
    assert bpy.ops.unflat.rebuild() == {"FINISHED"}
    assert photos.part(photo, "POINTS").dimensions[:] == pytest.approx((5, 7.5, 2.7), abs=0.3)
    assert bpy.ops.unflat.add_camera_move(preset="SLIDE") == {"FINISHED"}


def test_what_cannot_apply_is_refused(import_sphere):
    photo = import_sphere()
    refused = ("add_relief", "export_relief", "add_title", "pick_sun", "pick_subject", "split_subject", "export_layers")
    assert not any(getattr(bpy.ops.unflat, name).poll() for name in refused)
    photo.unflat.mode = "DISPLACED"
    with pytest.raises(RuntimeError, match="is a panorama"):
        bpy.ops.unflat.rebuild()
