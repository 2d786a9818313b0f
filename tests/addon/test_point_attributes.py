"""What Geometry Nodes can read from points, and picking objects among them."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from PIL import Image, ImageOps


@pytest.fixture
def evaluated(addon, work):
    """The points' positions and attributes, as nodes after our modifier meet them."""

    def read():
        graph, meshes = addon("blender.nodes").ModifierGraph("Own"), addon("blender.meshes")
        modifier = work.main().modifiers.new("Own", "NODES")
        modifier.node_group = graph.finish(graph.output("GeometryNodePointsToVertices", {0: graph.geometry}), None)
        mesh = work.main().evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        fields = {"position": ("vector", 3), "photo_uv": ("vector", 2), "depth": ("value", 1)}
        found = {name: meshes.read(mesh, name, *field) for name, field in fields.items()}
        found["object"] = meshes.read(mesh, "object", "value", 1, np.int32).ravel()
        work.main().modifiers.remove(modifier)
        return found

    return read


def pick(tmp_path, where):
    mask = np.zeros((64, 96), np.uint8)
    mask[where] = 255
    Image.fromarray(mask).save(tmp_path / "mask.png")
    assert bpy.ops.unflat.split_mask(filepath=str(tmp_path / "mask.png")) == {"FINISHED"}


@pytest.mark.parametrize("border", [0, 40])
def test_each_point_knows_its_place_in_the_photo_and_its_depth(work, evaluated, sample_photo, tmp_path, border):
    with Image.open(sample_photo) as photo:
        ImageOps.expand(photo.resize((300, 200)), (border, 0, 2 * border, 0), "white").save(tmp_path / "photo.png")
    work.start(tmp_path / "photo.png", unit=0.01, mode="POINTS", points=500, depth_path="")
    assert (work.photo.unflat.window[:] != (0, 0, 1, 1)) == bool(border)
    points, scene = evaluated(), bpy.context.scene
    placed = work.addon("blender.affine").transformed(points["position"], work.main().matrix_world)
    seen = np.array([world_to_camera_view(scene, scene.camera, Vector(each)) for each in placed])
    assert points["photo_uv"] == pytest.approx(seen[:, :2], abs=1e-3)
    assert points["depth"] == pytest.approx(seen[:, 2:], rel=1e-3)


def test_objects_are_picked_among_points_and_are_there_in_the_mesh(work, evaluated, tmp_path):
    work.start(mode="POINTS")
    assert not evaluated()["object"].any()
    pixels = np.asarray(Image.open(work.path)).astype(int)
    is_box = pixels[..., 0] > pixels[..., 1] + 95
    pick(tmp_path, is_box)
    pick(tmp_path, np.s_[4:14, 6:26])
    points = evaluated()
    numbers = points["object"].reshape(64, 96)
    assert ((numbers == 1) != is_box).sum() < 0.1 * is_box.sum() and (numbers[6:12, 8:24] == 2).all()

    bpy.ops.unflat.move_object(number=1, factor=0.8)
    assert np.median(evaluated()["depth"][points["object"] == 1]) == pytest.approx(0.8 * 4.5, rel=0.02)
    bpy.ops.unflat.join_subject(number=2)
    assert set(evaluated()["object"]) == {0, 1}
    assert work.rebuild(mode="MESH").part("SUBJECT") is not None


def test_a_click_among_points_is_sent_to_the_backend(addon, work):
    changes = {"picks": [addon("backend.picks").Pick(1, clicks=((0.5, 0.6, True),))]}
    request, _ = addon("building.rebuilding").job_of(work.start(mode="POINTS").photo, {"kind": "points"}, changes, "")
    assert request["picks"][0]["clicks"] == ((0.5, 0.6, True),)


def test_the_mask_lies_over_the_points(addon, work):
    work.start(mode="POINTS")
    work.main().location.x += 2
    bpy.context.view_layer.update()
    [(corners, places, triangles)] = addon("objects.mask_overlay").MaskOverlay(work.photo)._meshes
    scene = bpy.context.scene
    seen = np.array([world_to_camera_view(scene, scene.camera, Vector(each - (2, 0, 0))) for each in corners])
    assert np.abs(seen[:, :2] - (0, 1)) == pytest.approx(places, abs=1e-3)
    assert np.abs(np.linalg.det(places[triangles[:, 1:]] - places[triangles[:, :1]])).sum() / 2 == pytest.approx(1)
    assert seen[np.abs(places - (0.5, 0.55)).max(axis=1) < 0.05, 2] == pytest.approx(4.5, rel=0.01)
