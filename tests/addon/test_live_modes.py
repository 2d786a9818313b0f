import bpy
import numpy as np
import pytest


@pytest.fixture
def grid(addon, import_room, make_photo):
    """A displaced room. Calling it sets the modifier's inputs and gives the mesh that comes out."""
    path = make_photo()
    part = addon("photo.photos").part(import_room(path, mode="DISPLACED"), "DISPLACED")

    def shaped(**inputs):
        for name, value in inputs.items():
            addon("blender.nodes").set_input(part.modifiers[0], name.replace("_", " ").title(), value)
        return part.evaluated_get(bpy.context.evaluated_depsgraph_get()).data

    shaped.path, shaped.part = path, part
    return shaped


def positions(mesh):
    return np.array([vertex.co for vertex in mesh.vertices])


def deepest_edge(mesh):
    ends = positions(mesh)[np.array([edge.vertices for edge in mesh.edges])]
    return np.abs(ends[:, 0, 2] - ends[:, 1, 2]).max()


def test_the_grid_has_the_true_depth_and_an_active_uv_map(grid):
    mesh = grid()
    assert -positions(mesh)[:, 2].min() == pytest.approx(8, rel=0.01)
    assert np.isclose(positions(mesh)[:, 2], -4.5, rtol=0.01).sum() > 500
    assert mesh.uv_layers.active.name == "UVMap"


def test_cutting_frees_the_box_and_deletes_no_face(grid):
    assert deepest_edge(grid(edge_cutting=0.0)) > 3
    assert deepest_edge(grid(edge_cutting=1.0)) < 1
    assert len(grid().polygons) == 96 * 64


def test_no_setting_along_the_rays_changes_the_photos_view(grid, render, psnr):
    assert len(grid(resolution=15, depth_strength=1.8, edge_cutting=0.0).polygons) == 15 * 10
    assert psnr(render(), grid.path) >= 33


def test_a_flat_relief_has_straight_sides(grid):
    flat, raised = positions(grid(flat_relief=True, depth_strength=0.0)), positions(grid(depth_strength=1.0))
    assert np.ptp(flat[:, 2]) == pytest.approx(0, abs=1e-5)
    assert np.allclose(flat[:, :2], raised[:, :2])
    assert np.ptp(raised[:, 2]) > 0.05 * np.ptp(raised[:, 0])


def test_depth_strength_can_be_animated(addon, scene, grid):
    owner, name = addon("blender.nodes").input_property(grid.part.modifiers[0], "Depth Strength")
    for frame, strength in ((1, 0.0), (10, 1.0)):
        grid(depth_strength=strength)
        owner.keyframe_insert(name, frame=frame)
    scene.frame_set(1)
    assert np.ptp(positions(grid())[:, 2]) < 1e-4
    scene.frame_set(10)
    assert np.ptp(positions(grid())[:, 2]) > 3


def test_point_size_is_live(addon, scene, import_room, render):
    cloud = addon("photo.photos").part(import_room(mode="POINTS", points=1000), "POINTS")
    scene.render.film_transparent = True
    assert render()[..., 3].mean() > 250
    addon("blender.nodes").set_input(cloud.modifiers[0], "Point Size", 0.3)
    assert render()[..., 3].mean() < 128
