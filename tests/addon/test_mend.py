"""Show Invented and the Mend brush, on a room whose box has a whisker that the depth has left on the wall."""

import json

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from PIL import Image

SIZE = (288, 192)
WHISKER = np.s_[92:95, 187:215]  # from the box's right side
BLUE = (10, 20, 250)


@pytest.fixture(params=["DRAFT", "STANDARD"])
def room(request, work, make_photo):
    path = make_photo(*SIZE, sky=True)
    pixels = np.array(Image.open(path))
    pixels[WHISKER] = BLUE
    Image.fromarray(pixels).save(path)
    work.start(path, quality=request.param, faces=30_000)
    work.blue = [work.addon("photo.surface").hit_at(work.photo, root_of(work), (u, 93.5 / 192)) for u in (0.655, 0.745)]
    return work


def root_of(work):
    return work.addon("photo.placement").built_to_world(work.photo)


def step_aside(metres):
    bpy.context.scene.camera.location.x = metres
    bpy.context.view_layer.update()


def mend(remedy, points, radius=0.02):
    scene = bpy.context.scene
    places = [world_to_camera_view(scene, scene.camera, point) for point in points]
    path = json.dumps([(place.x, 1 - place.y) for place in places])
    assert bpy.ops.unflat.mend(remedy=remedy, path=path, radius=radius) == {"FINISHED"}


def blue_columns(picture):
    red, green, blue = np.moveaxis(picture[..., :3].astype(int), -1, 0)
    return np.nonzero((blue > 200) & (green < 90) & (red < 90))[1]


def tip_from_the_box(picture):
    red, green = picture[93, :, :2].astype(int).T
    return blue_columns(picture).max() - np.flatnonzero(red > green + 80).max()


def test_an_attached_scrap_travels_with_the_thing_in_front_through_rebuilds_and_saves(room, render, tmp_path):
    photo = render().astype(int)
    step_aside(0.4)
    assert tip_from_the_box(render()) > 36
    mend("ATTACH", [hit.world for hit in room.blue])
    room.reopen(tmp_path)
    room.rebuild(size_from="HEIGHT", camera_height=1.5)
    step_aside(0.4)
    moved = render()
    assert tip_from_the_box(moved) == pytest.approx(28, abs=3)
    assert np.ptp(blue_columns(moved)) == pytest.approx(27, abs=4)
    step_aside(0)
    assert np.abs(render() - photo)[..., :3].mean() < 1


def test_painting_again_takes_a_scrap_away_and_spares_the_thing_beside_it(room, render):
    def box_area():
        red, green = render()[..., :2].astype(int).T
        return np.count_nonzero(red > green + 80)

    before, picture = box_area(), room.photo.unflat.picture
    box = room.addon("photo.surface").hit_at(room.photo, root_of(room), (0.63, 93.5 / 192))
    mend("REPAINT", [box.world, room.blue[1].world])
    after = render()
    assert len(blue_columns(after)) <= 15  # of 84: a stub goes with the outline
    assert after[WHISKER][:, 6:, :3].mean(axis=(0, 1)) == pytest.approx((170, 180, 170), abs=15)
    assert box_area() == pytest.approx(before, rel=0.005)

    bpy.ops.unflat.remove_strokes()
    assert len(blue_columns(render())) == 84
    assert room.photo.unflat.picture == picture


def test_a_stroke_on_the_fill_changes_only_the_fill_under_it(room, render):
    step_aside(0.6)
    before = render().astype(int)
    red, green = before[80, :, :2].T
    column = np.flatnonzero(red > green + 80).max() + 8
    bpy.ops.unflat.mend(remedy="REPAINT", path=json.dumps([(column / 288, 0.46), (column / 288, 0.5)]), radius=0.03)
    [stroke] = json.loads(room.photo.unflat.strokes)
    assert stroke["hidden"] and not stroke["shown"]
    assert stroke["radius"] == pytest.approx(0.03, rel=0.1)
    is_changed = np.abs(render() - before).max(axis=2) > 6
    assert is_changed[80:104, column - 9 : column + 9].any()
    is_changed[64:120, column - 24 : column + 24] = False
    assert not is_changed.any()


def test_each_stroke_is_a_step_of_undo(work):
    work.start()
    bpy.ops.ed.undo_push()
    for down in (0.2, 0.3):
        bpy.ops.unflat.mend("EXEC_DEFAULT", True, remedy="REPAINT", path=f"[[0.1, {down}]]")
        bpy.ops.ed.undo_push()
    counts = []
    while work.photo.unflat.strokes:
        counts.append(len(json.loads(work.photo.unflat.strokes)))
        bpy.ops.ed.undo()
    assert list(dict.fromkeys(counts)) == [2, 1]


def test_remove_takes_the_strokes_that_trace_the_object(figure):
    work = figure.start()
    bpy.ops.unflat.mend(remedy="ATTACH", path="[[0.26, 0.35], [0.26, 0.45]]")
    bpy.ops.unflat.mend(remedy="REPAINT", path="[[0.9, 0.4]]")
    figure.remove()
    for stored in (json.loads(work.photo.unflat.strokes), json.loads(work.photo.unflat.built_request)["strokes"]):
        assert [stroke["remedy"] for stroke in stored] == ["repaint"]


@pytest.mark.parametrize("path", ["", "[]", "[1, 2]", '[["a", 0]]'])
def test_a_bad_path_is_refused(work, path):
    work.start()
    with pytest.raises(RuntimeError, match="The path must be JSON"):
        bpy.ops.unflat.mend(path=path)
    assert not work.photo.unflat.strokes


def test_the_worst_frame_is_where_the_camera_is_farthest_out(work):
    work.start(sky=True)
    invented, scene = work.addon("mending.invented"), bpy.context.scene
    assert invented.worst_frame(work.photo, scene, 1, 1)[1] < 0.005
    bpy.ops.unflat.add_camera_move(preset="SLIDE")
    camera = work.photo.unflat_shot.camera
    for frame, across in ((1, 0), (33, 0.8), (96, 0)):
        camera.location = (across, 0, 1.5)
        camera.keyframe_insert("location", frame=frame)
    assert bpy.ops.unflat.go_to_worst_frame() == {"FINISHED"}
    assert scene.frame_current == 33


def test_sky_is_invented_only_behind_land(work):
    work.start(sky=True)
    invented, scene = work.addon("mending.invented"), bpy.context.scene
    for role in ("SURFACE", "FILL"):
        work.part(role).hide_set(True)
    assert invented.worst_frame(work.photo, scene, 1, 1)[1] == pytest.approx(0.75, abs=0.03)
