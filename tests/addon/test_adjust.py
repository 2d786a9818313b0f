import bpy
import numpy as np
import pytest
from mathutils import Vector
from PIL import Image

BOX = (0.5, 0.6)  # across and down the photo


@pytest.fixture
def part(addon):
    photos = addon("photo.photos")
    return lambda role: photos.part(photos.active_photo(bpy.context), role)


@pytest.fixture
def click(addon, part):
    """What a click on a point of the picture hits, seen from the photo's camera."""

    def at(across, down):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        camera = part("CAMERA")
        top_right, _, bottom_left, _ = camera.data.view_frame(scene=bpy.context.scene)
        ray = Vector(((2 * across - 1) * top_right.x, (2 * down - 1) * bottom_left.y, top_right.z))
        photo = addon("photo.photos").active_photo(bpy.context)
        origin, direction = camera.matrix_world.translation, camera.matrix_world.to_3x3() @ ray
        return addon("photo.surface").hit(photo, depsgraph, origin, direction)

    return at


def paint(image, rows, columns, colour):
    """Rows count from the top."""
    pixels = np.array(image.pixels[:], np.float32).reshape(image.size[1], image.size[0], 4)
    pixels[::-1][rows, columns, :3] = colour
    image.pixels.foreach_set(pixels.ravel())


def reopen(tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))


def image_of(addon, part):
    return addon("photo.materials").texture_nodes_of(part)[0].image


def test_settings_apply_after_reopening_with_the_photo_gone(
    addon, import_room, make_photo, part, render, psnr, tmp_path
):
    path = make_photo()
    import_room(path)
    path = path.rename(tmp_path / "elsewhere.png")
    reopen(tmp_path)
    photo, is_due = bpy.data.collections["room"], addon("photo.requests").is_rebuild_due
    assert not is_due(photo)
    photo.unflat.faces, photo.unflat.focal_length, photo.unflat.level = 1000, 50, False
    assert is_due(photo)
    bpy.ops.unflat.rebuild()
    assert not is_due(photo)
    assert sum(len(each.data.polygons) for each in addon("photo.photos").geometry(photo)) <= 1000
    assert part("CAMERA").data.lens == pytest.approx(50, rel=1e-3)
    assert psnr(render(), path) >= 33


def test_a_new_lens_gives_the_same_scene_as_importing_with_it_and_can_be_reset(scene, make_photo, part, addon):
    def positions():
        return addon("blender.meshes").positions_of(part("SURFACE").data)

    options = {"filepath": str(make_photo()), "quality": "DRAFT", "faces": 2000}
    bpy.ops.unflat.import_photo(**options, focal_length=70)
    imported = positions()
    bpy.ops.unflat.import_photo(**options)
    found, settings = part("CAMERA").data.lens, bpy.data.collections["room.001"].unflat
    settings.focal_length = 70
    bpy.ops.unflat.rebuild()
    assert np.allclose(positions(), imported, rtol=1e-4, atol=1e-4)
    bpy.ops.unflat.reset_lens()
    assert (part("CAMERA").data.lens, settings.use_focal_length) == (pytest.approx(found), False)


@pytest.mark.parametrize("mode", ["MESH", "DISPLACED", "POINTS"])
def test_two_clicks_set_the_real_size(scene, make_photo, click, mode):
    scene.unit_settings.scale_length = 0.01
    bpy.ops.unflat.import_photo(filepath=str(make_photo()), mode=mode, quality="DRAFT", faces=4000)
    ends = (0.1, 0.9), (0.9, 0.9)
    first, second = (click(*end) for end in ends)
    assert first.picture == pytest.approx(ends[0], abs=1e-3)
    bpy.ops.unflat.set_real_size(first_point=first.picture, second_point=second.picture, distance=40)
    assert (click(*ends[0]).world - click(*ends[1]).world).length == pytest.approx(40, rel=0.05)


def test_depth_strength_flattens(import_room, click):
    photo = import_room()
    full = click(0.1, 0.3).world.y - click(*BOX).world.y
    photo.unflat.depth_strength = 0.5
    bpy.ops.unflat.rebuild()
    assert 0 < click(0.1, 0.3).world.y - click(*BOX).world.y < 0.7 * full


def test_a_refused_change_is_not_kept(import_room):
    photo = import_room()
    with pytest.raises(RuntimeError, match="same point"):
        bpy.ops.unflat.set_real_size(first_point=BOX, second_point=BOX, distance=1)
    assert photo.unflat.size_from == "AUTO"


def test_a_rebuild_keeps_the_artists_work(addon, import_room, part):
    photo = import_room()
    surface, camera, fill_image = part("SURFACE"), part("CAMERA"), image_of(addon, part("FILL"))
    holder, material = bpy.data.objects.new("Holder", None), bpy.data.materials.new("Mine")
    photo.objects.link(holder)
    surface.name, surface.parent, surface.location.x, surface.data.materials[0] = "Set", holder, 2, material
    camera.location.x += 2
    surface.modifiers.new("Soft", "SMOOTH")
    paint(fill_image, slice(None), slice(None), (0, 1, 0))
    counts = [len(blocks) for blocks in (bpy.data.objects, bpy.data.meshes, bpy.data.images, bpy.data.materials)]
    photo.unflat.depth_strength = 1.3
    bpy.ops.unflat.rebuild()
    assert part("SURFACE") == surface
    assert (surface.name, surface.parent, surface.location.x, camera.location.x) == ("Set", holder, 2, pytest.approx(2))
    assert (surface.modifiers.keys(), surface.data.materials[:]) == (["Soft"], [material])
    assert image_of(addon, part("FILL")) == fill_image
    assert counts == [
        len(blocks) for blocks in (bpy.data.objects, bpy.data.meshes, bpy.data.images, bpy.data.materials)
    ]


def test_a_clean_plate_takes_over_from_a_painted_fill_which_stays_in_the_file(addon, import_room, part, tmp_path):
    import_room()
    paint(image_of(addon, part("FILL")), slice(None), slice(None), (0, 1, 0))
    Image.new("RGB", (96, 64), (0, 0, 255)).save(tmp_path / "plate.png")
    bpy.ops.unflat.set_clean_plate(filepath=str(tmp_path / "plate.png"))
    reopen(tmp_path)
    assert image_of(addon, part("FILL")).name != "room Fill"
    assert bpy.data.images["room Fill"].pixels[:3] == (0, 1, 0)


def test_an_edited_mesh_is_replaced_only_when_allowed(import_room, part):
    import_room()
    surface = bpy.context.view_layer.objects.active = part("SURFACE")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.unflat.rebuild()  # looking is not editing
    faces = len(surface.data.polygons)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.primitive_cube_add()
    with pytest.raises(RuntimeError, match="edited “room Surface”"):
        bpy.ops.unflat.rebuild()
    assert len(surface.data.polygons) == faces + 6
    bpy.ops.unflat.rebuild(replace_edited=True)
    assert len(surface.data.polygons) == faces


def test_changing_mode_and_back_brings_the_same_objects(addon, scene, import_room, part, render, psnr, make_photo):
    path = make_photo()
    photo = import_room(path)
    part("SURFACE").modifiers.new("Mine", "TRIANGULATE")
    for mode, role in (("POINTS", "POINTS"), ("DISPLACED", "DISPLACED"), ("MESH", "SURFACE")):
        photo.unflat.mode = mode
        bpy.ops.unflat.rebuild()
        assert set(addon("photo.photos").parts(photo, ("POINTS", "DISPLACED", "SURFACE"))) == {role}
    assert part("SURFACE").modifiers.keys() == ["Mine"]
    assert psnr(render(), path) >= 33


def test_painted_depth_moves_that_spot_survives_saving_and_can_be_discarded(import_room, click, tmp_path):
    photo, spot, elsewhere = import_room(), (0.12, 0.2), (0.9, 0.2)
    bpy.ops.unflat.paint(canvas="DEPTH")
    paint(photo.unflat.depth_canvas, slice(4, 22), slice(4, 22), 0.8)
    reopen(tmp_path)
    bpy.ops.unflat.finish_painting()
    assert click(*spot).world.y < 6
    assert click(*elsewhere).world.y == pytest.approx(8, rel=0.01)
    bpy.ops.unflat.discard_painting(canvas="DEPTH")
    assert click(*spot).world.y == pytest.approx(8, rel=0.01)


def test_painted_sky_becomes_backdrop(import_room, click, part):
    photo = import_room()
    bpy.ops.unflat.paint(canvas="SKY")
    paint(photo.unflat.sky_canvas, slice(0, 14), slice(None), 1)
    bpy.ops.unflat.rebuild()
    assert part("SKY") is not None
    assert click(0.5, 0.1) is None
    assert click(0.1, 0.3).world.y == pytest.approx(8, rel=0.01)


def test_a_clean_plate_shows_behind_the_subject_that_was_split_off(import_room, part, render, tmp_path):
    import_room()
    Image.new("RGB", (96, 64), (0, 0, 255)).save(tmp_path / "plate.png")
    bpy.ops.unflat.set_clean_plate(filepath=str(tmp_path / "plate.png"))
    (tmp_path / "plate.png").unlink()
    bpy.ops.unflat.split_subject(point=BOX)
    assert render()[36, 48, 0] > 150
    part("SUBJECT").location.y = -50
    assert render()[36, 48, :3] == pytest.approx((0, 0, 255), abs=20)
    bpy.ops.unflat.join_subject()
    assert part("SUBJECT") is None
    assert render()[36, 48, 0] > 150


@pytest.mark.parametrize("event", ["delete", "undo"])
def test_losing_the_photo_during_a_rebuild_does_no_harm(addon, import_room, monkeypatch, event):
    bpy.ops.ed.undo_push()
    photo = import_room()
    bpy.ops.ed.undo_push()
    backend = addon("connection").backend()
    submit = backend.submit

    def lose_it_meanwhile(*arguments):
        result = yield from submit(*arguments)
        bpy.ops.ed.undo() if event == "undo" else bpy.data.batch_remove(photo.objects)
        return result

    monkeypatch.setattr(backend, "submit", lose_it_meanwhile)
    with pytest.raises(RuntimeError, match="removed"):
        bpy.ops.unflat.rebuild()
    assert not bpy.context.scene.objects
