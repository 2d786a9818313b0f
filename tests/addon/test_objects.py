"""Picked objects in Blender: making, keeping, mending, removing and exporting them."""

import bpy
import numpy as np
import pytest
from mathutils import Vector
from PIL import Image

ON_BOX, ON_WALL = np.s_[36, 48], np.s_[4:14, 6:26]


def is_red(pixels):
    return pixels[..., 0].astype(int) > pixels[..., 1].astype(int) + 95


@pytest.fixture
def split(tmp_path):
    def by_mask(where):
        mask = np.zeros((64, 96), np.uint8)
        mask[where] = 255
        Image.fromarray(mask).save(tmp_path / "mask.png")
        assert bpy.ops.unflat.split_mask(filepath=str(tmp_path / "mask.png")) == {"FINISHED"}
        return bpy.context.active_object

    return by_mask


@pytest.fixture
def box(work, split):
    """Soft outlines need the standard quality."""
    work.start(quality="STANDARD", faces=20_000)
    return split(is_red(np.asarray(Image.open(work.path))))


def corners(thing):
    bpy.context.view_layer.update()
    return np.array([thing.matrix_world @ Vector(corner) for corner in thing.bound_box])


def test_an_object_is_one_selected_mesh_with_its_rim_and_its_origin_at_its_foot(work, box, render):
    assert bpy.context.selected_objects == [box] == [each for each in bpy.data.objects if "Subject" in each.name]
    assert {face.material_index for face in box.data.polygons} == {0, 1}
    low, high = corners(box).min(axis=0), corners(box).max(axis=0)
    assert box.matrix_world.translation[:] == pytest.approx(((low[0] + high[0]) / 2, low[1], low[2]), abs=0.1)
    assert np.abs(render()[..., :3].astype(int) - np.asarray(Image.open(work.path))).mean() < 4
    box.location.z += 50
    assert not is_red(render()).any()


def test_objects_survive_saving_rebuilding_and_exporting(work, box, split, render, tmp_path):
    box.name, box.location.x = "Box", box.location.x + 0.5
    split(ON_WALL).name = "Poster"
    expected = {name: corners(bpy.data.objects[name]) for name in ("Box", "Poster")}
    work.reopen(tmp_path)
    work.rebuild(mode="POINTS").rebuild(mode="MESH", quality="DRAFT").rebuild(quality="STANDARD")
    for name, where in expected.items():
        assert corners(bpy.context.scene.objects[name]) == pytest.approx(where, abs=0.02)
        assert len(bpy.data.objects[name].data.materials) == 2
    seen = render()[..., :3].astype(float)
    with work.imported(work.export(tmp_path / "room.glb")) as scene:
        assert sum(thing.name.startswith(("Box", "Poster")) for thing in scene.objects) == 2
        assert np.abs(render()[..., :3] - seen).mean() < 1


def test_joining_takes_only_that_object_and_leaves_what_hung_on_it(work, box, split):
    poster, hat = split(ON_WALL), bpy.data.objects.new("Hat", None)
    work.photo.objects.link(hat)
    hat.parent = poster
    bpy.context.view_layer.update()
    where = hat.matrix_world.copy()
    bpy.ops.unflat.join_subject()
    assert work.part("SUBJECT") == box and "room Subject 2" not in bpy.data.objects
    assert np.allclose(hat.matrix_world, where, atol=1e-5)


def test_nearer_and_flatten_change_the_depth_and_not_the_view(work, box, render):
    def distance():
        return (corners(box).mean(axis=0) - work.part("CAMERA").matrix_world.translation)[1]

    before, seen = distance(), render().astype(int)
    bpy.ops.unflat.move_object(factor=0.8)
    bpy.ops.unflat.flatten_object()
    assert distance() == pytest.approx(0.8 * before, rel=0.03) and work.photo.unflat.picks[0].is_flat
    assert np.abs(render() - seen).mean() < 1


def test_this_is_sky_holds_in_every_mode_until_it_is_taken_back(work, split):
    def point_count():
        count = len(work.rebuild(mode="POINTS").main().data.vertices)
        work.rebuild(mode="MESH")
        return count

    work.start()
    whole = point_count()
    split(np.s_[:10])
    bpy.ops.unflat.mend_sky()
    assert work.part("SUBJECT") is None and work.part("SKY") is not None
    assert point_count() == pytest.approx(whole * 54 / 64, rel=0.02)
    bpy.ops.unflat.join_subject(number=1)
    assert point_count() == whole


@pytest.mark.parametrize("look", ["LIT", "CATCHER"])
def test_an_object_takes_the_look_without_a_dark_rim(work, box, render, look):
    unlit = render()[..., :3].astype(int)
    work.photo.unflat.look = look
    work.rebuild()  # nothing that the look did counts as an edit
    if look == "CATCHER":
        assert (unlit - render()[..., :3]).max(axis=2).clip(0).mean() < 3


def test_remove_leaves_no_trace_in_any_mode_or_in_the_file_and_keeps_painting(work, box, render, tmp_path):
    work.rebuild(mode="DISPLACED").rebuild(mode="MESH")
    canvas = work.addon("pictures.canvases").depth_canvas(work.photo)
    work.paint(canvas, *ON_WALL, 0.9)
    bpy.ops.unflat.remove_object()
    assert not work.photo.unflat.picks and not any("Subject" in thing.name for thing in bpy.data.objects)
    work.reopen(tmp_path)
    images = work.addon("blender.images")
    counts = {image.name: is_red(images.rgba_of(image)).sum() for image in bpy.data.images if image.size[0]}
    assert {name: count for name, count in counts.items() if count > 20} == {}  # a faint rim may have any colour
    painted = images.pixels_of(work.photo.unflat.depth_canvas)[..., 0]
    assert painted[ON_WALL].min() > painted[4:14, 60:].max() and painted[ON_BOX] == pytest.approx(
        painted[36, 5], abs=0.1
    )
    for mode in ("DISPLACED", "MESH"):
        work.rebuild(mode=mode)
        assert not is_red(render()).any()


def test_export_layers_writes_a_new_folder_each_time(work, box, tmp_path):
    for _ in range(2):
        assert bpy.ops.unflat.export_layers(directory=str(tmp_path)) == {"FINISHED"}
    assert {path.name for path in (tmp_path / "room_layers_2").iterdir()} == {
        "Subject.png",
        "Background.png",
        "Depth.exr",
    }
    subject, background = (
        np.asarray(Image.open(tmp_path / "room_layers" / name)) for name in ("Subject.png", "Background.png")
    )
    assert subject[ON_BOX][3] == 255 and not subject[ON_WALL].any() and not is_red(background).any()
    depth = bpy.data.images.load(str(tmp_path / "room_layers" / "Depth.exr"))
    metres = work.addon("blender.images").pixels_of(depth)[ON_BOX][0]
    assert metres == pytest.approx(corners(box)[:, 1].mean() - work.part("CAMERA").matrix_world.translation.y, rel=0.05)


def test_a_pick_that_fails_says_why_and_changes_nothing(work, split):
    work.start()
    before = set(bpy.data.user_map())
    for attempt, words in (
        (lambda: split(np.s_[:0]), "must be white"),
        (lambda: bpy.ops.unflat.split_subject(clicks="[0.5]"), "JSON"),
        (bpy.ops.unflat.remove_object, "Select a picked object"),
    ):
        with pytest.raises(RuntimeError, match=words):
            attempt()
    assert set(bpy.data.user_map()) == before and not work.photo.unflat.picks
