import bpy
import numpy as np
import pytest
from PIL import Image


def add_sun(strength=3):
    bpy.ops.object.light_add(type="SUN")  # straight down
    bpy.context.object.data.energy = strength
    return bpy.context.object


@pytest.mark.parametrize("mode", ["MESH", "DISPLACED", "POINTS"])
def test_only_the_lit_look_takes_light(import_room, render, mode):
    photo = import_room(mode=mode)
    unlit = render()
    photo.unflat.look = "LIT"
    assert render()[..., :3].max() <= 1
    add_sun()
    assert render()[-4:, :, :3].mean() > 60
    photo.unflat.look = "UNLIT"
    assert np.array_equal(render(), unlit)


def test_sky_and_fill_cast_no_shadow_and_the_sky_takes_no_light(addon, import_room, make_photo, render):
    photo = import_room(make_photo(sky=True))
    sky = render()[:10]
    for look, expected in (("CATCHER", {"SURFACE"}), ("LIT", set())):
        photo.unflat.look = look
        assert {role for role, part in addon("photo.photos").parts(photo).items() if part.visible_shadow} == expected
    assert np.array_equal(render()[:10], sky)


def test_the_catcher_shows_the_photo_with_an_objects_shadow_from_any_camera(scene, import_room, make_photo, render):
    photo = import_room(make_photo(sky=True))
    scene.camera.location.x += 0.2
    plain = render(8)[..., :3].astype(float)
    photo.unflat.look = "CATCHER"
    add_sun(10)
    assert np.abs(render(8)[..., :3] - plain).mean() < 1

    bpy.ops.mesh.primitive_plane_add(size=1.2, location=(-1.4, 4.6, 6))  # above the frame
    darkening = render(8)[..., :3].mean(axis=2) / plain.mean(axis=2)
    assert darkening[58:62, 14:20].mean() < 0.7
    assert darkening[58:62, 80:].mean() == pytest.approx(1, abs=0.03)


def test_leaving_the_catcher_restores_the_scene(addon, scene, import_room, make_photo, render):
    path = make_photo()
    photo = import_room(path)
    photo.unflat.look = "CATCHER"
    photo.unflat.look = "UNLIT"
    assert not scene.render.film_transparent
    assert not scene.view_layers[0].aovs
    assert addon("looks.catcher").compositor_of(scene) is None
    assert np.abs(render()[..., :3].astype(int) - np.asarray(Image.open(path))).mean() < 2


def test_the_catcher_joins_the_artists_own_compositing(addon, scene, import_room, render):
    photo = import_room()
    graph = addon("blender.nodes").Graph(addon("looks.catcher")._new_compositor(scene))
    source, target = next((link.from_socket, link.to_socket) for link in graph.tree.links)
    graph.feed(target, graph.output("CompositorNodeInvert", {"Color": source}))
    inverted = render().astype(float)
    for look in ("CATCHER", "UNLIT"):
        photo.unflat.look = look
        assert np.abs(render() - inverted).mean() < 1


def test_the_catcher_leaves_wisps_see_through(addon, import_room, make_photo, render):
    path = make_photo(400, 400)
    rows, columns = np.mgrid[:400, :400] - 200
    radius = np.hypot(rows, columns)
    head, hair = radius < 100, (radius < 108) & (np.arctan2(rows, columns) % 0.045 < 0.01)
    Image.fromarray(np.select([head, hair], [30, 60], 230).astype(np.uint8)).convert("RGB").save(path)
    np.save(path.with_suffix(".npy"), np.where(head, 2, 8).astype(np.float32))
    photo = import_room(path, faces=60_000)
    assert addon("photo.photos").part(photo, "WISPS") is not None
    plain = render(4)[..., :3].astype(float)
    photo.unflat.look = "CATCHER"
    bpy.ops.unflat.add_sun()
    assert np.mean(plain - render(4)[..., :3] > 100) < 0.001


def test_the_added_sun_lights_the_floor_as_brightly_as_the_photo(import_room, render):
    photo = import_room()
    floor = render()[-4:, :, :3].mean()
    photo.unflat.look = "LIT"
    bpy.ops.unflat.add_sun()
    assert render(4)[-4:, :, :3].mean() == pytest.approx(floor, rel=0.1)


@pytest.mark.parametrize("mode", ["MESH", "POINTS"])
def test_a_lamp_only_brightens_a_lamplit_photo(scene, import_room, render, mode):
    photo = import_room(mode=mode)
    world = scene.world = bpy.data.worlds.new("Bright")
    world.color = (1, 1, 1)
    plain = render(2)[..., :3].astype(int)
    photo.unflat.look = "LAMPLIT"
    is_photo = plain.min(axis=2) < 240  # and no gap between points
    assert np.abs(render(2)[..., :3] - plain)[is_photo].mean() < 0.5
    bpy.ops.object.light_add(type="SPOT", location=(-1.6, 5.5, 2))
    bpy.context.object.data.energy = 300
    gain = (render(2)[..., :3] - plain) * is_photo[..., None]
    assert gain[:, :48].max() > 40
    assert np.abs(gain[:, 70:]).mean() < 1
    photo.unflat.look = "UNLIT"
    assert scene.world == world


def test_a_lamplit_photo_is_exported_as_an_unlit_one(work, tmp_path):
    unlit = work.start().export(tmp_path / "room.glb").read_bytes()
    work.photo.unflat.look = "LAMPLIT"
    lamplit = work.export(tmp_path / "room.glb").read_bytes()
    assert lamplit.count(b"KHR_materials_unlit") == unlit.count(b"KHR_materials_unlit") > 0
