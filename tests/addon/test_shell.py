"""Add Shell and Empty Room, on a ray-traced room with its true depth."""

import runpy
from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Vector

ROOM = runpy.run_path(str(Path(__file__).parents[1] / "panorama_room.py"))


@pytest.fixture
def room(work, tmp_path):
    return work.start(ROOM["write_corner"](tmp_path))


def test_a_shell_turns_the_scene_and_leaves_the_render_alone(room, render):
    before = render().astype(int)
    assert bpy.ops.unflat.add_shell() == {"FINISHED"}
    shell = bpy.data.objects["corner Shell"]
    assert room.photo in shell.users_collection
    assert np.abs(render() - before).mean() < 0.5
    assert bpy.context.scene.camera.matrix_world.to_euler().z == pytest.approx(ROOM["CORNER_TURN"], abs=0.01)

    mesh = bmesh.new()
    mesh.from_mesh(shell.data)
    assert [len(face.verts) for face in mesh.faces] == [4] * 4
    assert len(mesh.verts) == 8
    assert all(face.normal.dot(Vector((0, 0, 1.5)) - face.calc_center_median()) > 0 for face in mesh.faces)
    heights = {group.name: set() for group in shell.vertex_groups}
    for vertex in shell.data.vertices:
        for member in vertex.groups:
            heights[shell.vertex_groups[member.group].name].add(round(vertex.co.z, 1))
    assert heights == {"Floor": {0}, "Walls": {0, 2.7}, "Ceiling": {2.7}}

    bpy.ops.unflat.remove_shell()
    assert room.part("SHELL") is None
    assert bpy.context.scene.camera.matrix_world.to_euler().z == pytest.approx(0, abs=0.01)


def test_the_empty_room_is_rendered_and_exported_alone_and_follows_real_size(room, render, tmp_path):
    def red_share():
        red, green = render()[..., :2].astype(int).T
        return np.mean(red > green + 70)

    def exported():
        with room.imported(room.export(tmp_path / "room.obj")) as scene:
            return [thing.name for thing in scene.objects]

    bpy.ops.unflat.add_shell()
    assert red_share() > 0.03
    assert not any("Shell" in name for name in exported())
    room.part("FILL").hide_render = True
    room.photo.unflat.is_empty_room = True
    room.rebuild(size_from="HEIGHT", camera_height=3)
    assert room.part("SHELL").dimensions.z == pytest.approx(5.4, rel=0.02)
    assert red_share() < 0.001
    assert ["Shell" in name for name in exported()] == [True]
    room.photo.unflat.is_empty_room = False
    assert [room.part(role).hide_render for role in ("SURFACE", "FILL", "SHELL")] == [False, True, True]
    assert room.part("SURFACE").visible_get()


def test_a_cube_dropped_behind_the_furniture_rests_on_the_floor(room):
    bpy.ops.unflat.add_shell()
    bpy.ops.mesh.primitive_cube_add(size=0.2, location=(-0.5, 3.3, 1))
    cube = bpy.context.object
    bpy.ops.rigidbody.object_add()
    for frame in range(1, 40):
        bpy.context.scene.frame_set(frame)
    assert cube.matrix_world.translation.z == pytest.approx(0.1, abs=0.01)


def test_matched_light_turns_with_the_scene(room):
    bpy.ops.unflat.match_light()
    bpy.ops.unflat.add_shell()
    turn = bpy.context.scene.world.node_tree.nodes["Unflat Turn"].inputs["Rotation"].default_value
    assert turn.z == pytest.approx(ROOM["CORNER_TURN"], abs=0.01)


def test_a_photo_of_no_room_is_left_unchanged(work, make_photo):
    path = make_photo()
    rows, columns = np.mgrid[:64, :96]
    np.save(path.with_suffix(".npy"), (3 + np.sin(rows / 5) * np.cos(columns / 6)).astype(np.float32))
    before = work.start(path).positions()
    with pytest.raises(RuntimeError, match="neither the floor nor a wall"):
        bpy.ops.unflat.add_shell()
    assert not work.photo.unflat.shell
    assert np.array_equal(work.positions(), before)
