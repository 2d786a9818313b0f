"""Keys, drivers, constraints, parents and linked duplicates through every change that moves a part."""

import bpy
import numpy as np
import pytest


def key(thing, path, later):
    for frame, value in ((20, later), (1, getattr(thing, path)[:])):
        setattr(thing, path, value)
        thing.keyframe_insert(path, frame=frame)


def key_location(thing):
    key(thing, "location", np.add(thing.location, (1, 0, 2)))


def key_both_locations(thing):
    key_location(thing)
    key(thing, "delta_location", (0, 1, 0))


def key_all(thing):
    key_location(thing)
    key(thing, "rotation_euler", np.add(thing.rotation_euler, (0, 0, 2)))
    key(thing, "scale", (0, 0, 0))


def push_down(thing):
    key_location(thing)
    thing.animation_data.nla_tracks.new().strips.new("Walk", 1, thing.animation_data.action)
    thing.animation_data.action = None


def drive(thing):
    for curve, value in zip(thing.driver_add("location"), thing.location, strict=True):
        curve.driver.expression = f"{value} + (frame - 1) / 10"


def empty_at(place):
    bpy.ops.object.empty_add(location=place)
    return bpy.context.object


def pin(thing):
    thing.constraints.new("COPY_LOCATION").target = empty_at(thing.matrix_world.translation)


def hang_on_a_turntable(thing):
    table = empty_at((1, 2, 0))
    thing.parent, thing.matrix_parent_inverse = table, table.matrix_basis.inverted()
    key(table, "rotation_euler", (0, 0, 2))


def key_without_a_parent(thing):
    thing.parent = None
    key_all(thing)


RIGS = (key_location, key_both_locations, key_all, push_down, drive, pin, hang_on_a_turntable, key_without_a_parent)


def change_everything(work):
    if work.photo.unflat.picks:
        bpy.ops.unflat.move_object(number=1, factor=0.8)
        bpy.ops.unflat.flatten_object(number=1)
    mode = work.photo.unflat.mode
    work.rebuild(mode="POINTS", points=500, size_from="HEIGHT", camera_height=3)
    work.rebuild(mode=mode, focal_length=24, level=False)


@pytest.fixture(scope="module")
def unrigged():
    return {}


def start(work, make_photo, role):
    """The floor is seen from a little above, so that levelling turns the scene."""
    path = make_photo()
    floor = 130 / np.maximum(np.arange(64)[:, None] - 22, 1)
    np.save(path.with_suffix(".npy"), np.minimum(np.load(path.with_suffix(".npy")), floor))
    work.start(path, mode="MESH" if role == "SUBJECT" else "DISPLACED", faces=1000)
    assert work.part("CAMERA").rotation_euler.x < 1.5
    if role == "SUBJECT":
        bpy.ops.unflat.split_subject(point=(0.5, 0.6))


def outcome(work, role):
    bpy.context.scene.frame_set(1)
    return np.array(work.part(role).matrix_world) if role == "CAMERA" else work.positions()


CASES = [
    *(("SUBJECT", rig) for rig in RIGS),
    *(("DISPLACED", rig) for rig in (key_all, pin)),
    *(("CAMERA", rig) for rig in (key_location, key_all, drive)),
]


@pytest.mark.parametrize(("role", "rig"), CASES)
def test_a_rigged_part_ends_up_where_a_plain_one_does(work, make_photo, unrigged, role, rig):
    if role not in unrigged:
        start(work, make_photo, role)
        change_everything(work)
        unrigged[role] = outcome(work, role)
    start(work, make_photo, role)
    rig(work.part(role))
    bpy.context.scene.frame_set(15)
    change_everything(work)
    assert outcome(work, role) == pytest.approx(unrigged[role], abs=2e-3)


def test_a_keyed_object_keeps_its_path_and_turns_about_its_new_foot(work, make_photo):
    start(work, make_photo, "SUBJECT")
    thing = work.part("SUBJECT")
    key_all(thing)
    bpy.ops.unflat.move_object(number=1, factor=0.5)
    places = [bpy.context.scene.frame_set(frame) or thing.matrix_world.translation.copy() for frame in (1, 20)]
    assert (places[1] - places[0])[:] == pytest.approx((1, 0, 2), abs=1e-5)
    vertices = work.addon("blender.meshes").positions_of(thing.data)
    assert work.addon("building.picked_objects").foot(work.photo, "SUBJECT", vertices).translation.length < 1e-4


def test_nearer_is_towards_the_camera_however_the_object_was_turned(work, make_photo):
    start(work, make_photo, "SUBJECT")
    thing = work.part("SUBJECT")
    thing.rotation_euler.z, thing.scale, before = 1.5, (2, 2, 2), thing.location.copy()
    bpy.ops.unflat.move_object(number=1, factor=0.5)
    assert thing.location.xy[:] == pytest.approx((before.xy / 2)[:], abs=0.05)


@pytest.mark.parametrize(
    ("mode", "role"),
    [("MESH", "SURFACE"), ("MESH", "FILL"), ("MESH", "SUBJECT"), ("POINTS", "POINTS"), ("DISPLACED", "DISPLACED")],
)
def test_a_linked_duplicate_stays_linked_through_another_mode(work, tmp_path, mode, role):
    work.start(mode=mode, faces=1000, points=500)
    if role == "SUBJECT":
        bpy.ops.unflat.split_subject(point=(0.5, 0.6))
    work.duplicate(work.part(role), linked=True).name = "Twin"
    work.duplicate(work.part(role)).name = "Piece"
    work.rebuild(mode="DISPLACED" if mode == "MESH" else "MESH").reopen(tmp_path)
    work.rebuild(mode=mode, size_from="HEIGHT", camera_height=3, focal_length=24)
    twin, part = bpy.data.objects["Twin"], work.part(role)
    assert twin.data == part.data != bpy.data.objects["Piece"].data
    if role != "SUBJECT":
        corners = work.addon("blender.transforms").corners_of
        assert corners([twin]) == pytest.approx(corners([part]), abs=1e-3)


def test_work_on_a_linked_duplicate_is_not_lost(work):
    twin = work.duplicate(work.start().main(), linked=True)
    work.rebuild(mode="POINTS", points=500)
    twin.data.vertices[0].co.z = 77
    work.rebuild(mode="MESH")
    assert twin.data.vertices[0].co.z == 77

    twin = work.duplicate(work.main(), linked=True)
    twin.modifiers.new("Hook", "HOOK").vertex_indices_set([0, 1])
    with pytest.raises(RuntimeError, match="edited"):
        work.rebuild()
