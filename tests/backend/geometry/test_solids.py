"""Objects closed by the shipped network, and carved alone."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import trimesh
from unflat.geometry.build import mesh_scene, relief_scene
from unflat.geometry.meshing.surface_nets import surface_net
from unflat.geometry.options import SceneOptions
from unflat.geometry.scene import Role
from unflat.textures import decoded
from unflat_models.estimate import half_width
from unflat_models.imaging import dilate, erode

RADIUS, MIDDLE = 0.4, np.array([0, -0.6, -2.5])


def body(scene):
    layers = [layer for layer in scene.layers if layer.role in (Role.SUBJECT, Role.BACK)]
    corners = np.vstack([layer.vertices[layer.faces] for layer in layers])
    return trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners))


@pytest.fixture(scope="module")
def ball():
    """Red with a blue mark, on a grey floor 1 m under a level camera."""
    rows, columns = np.mgrid[:144, :192] + 0.5
    rays = np.dstack([columns - 96, 72 - rows, 0 * rows]) * half_width(60) / 96 - (0, 0, 1)
    along, squares = rays @ MIDDLE, np.square(rays).sum(axis=2)
    reach = along**2 - squares * (MIDDLE @ MIDDLE - RADIUS**2)
    mask = reach > 0
    depth = np.where(mask, (along - np.sqrt(reach.clip(0))) / squares, 1 / (-rays[..., 1]).clip(1 / 8))
    rgb = np.where(mask[..., None], (220, 30, 30), (120, 120, 120))
    rgb[erode(mask, 12)] = (20, 20, 240)
    return SimpleNamespace(rgb=rgb, depth=depth, mask=mask)


@pytest.fixture(scope="module")
def solid(ball, as_photo, as_estimate):
    def scene_of(mask=ball.mask, rgb=ball.rgb, depth=ball.depth, thickness=1, faces=4000):
        solids = {"objects": {1: mask * np.uint8(255)}, "solids": {1: thickness}}
        return mesh_scene(as_photo(rgb), as_estimate(depth, False), SceneOptions(faces=faces), **solids)

    return scene_of


@pytest.fixture(scope="module")
def scene(solid):
    return solid(faces=20_000)


def test_any_field_gives_a_closed_manifold():
    field = np.pad(np.random.default_rng(0).normal(size=(9, 9, 9)), 2, constant_values=-1)
    vertices, quads = surface_net(field)
    assert trimesh.Trimesh(vertices, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), process=False).is_volume


def test_a_ball_is_one_even_round_mesh_with_a_flat_foot_on_the_floor(scene):
    mesh = body(scene)
    assert mesh.is_volume and mesh.body_count == 1 and sum(len(layer.faces) for layer in scene.layers) <= 20_000
    assert mesh.extents == pytest.approx([2 * RADIUS] * 3, rel=0.15)
    assert mesh.edges_unique_length.max() < 3 * np.median(mesh.edges_unique_length)
    is_sole = (mesh.triangles[..., 2] < mesh.bounds[0, 2] + 1e-3).all(axis=1)
    assert mesh.area_faces[is_sole].sum() > 0.01 * mesh.area and abs(mesh.bounds[0, 2]) < 0.2 * RADIUS


def test_from_the_camera_it_is_the_photo_and_its_back_has_only_the_colours_of_its_outline(ball, scene, look):
    assert (np.abs(look(scene)[1][..., :3] - ball.rgb).max(axis=2) > 25).mean() < 0.002
    back = next(layer for layer in scene.layers if layer.role is Role.BACK)
    texture = decoded(back.texture).astype(int)
    columns, rows = ((back.uv * (1, -1) + (0, 1)) * len(texture)).astype(int).T
    assert (texture[rows, columns, 0] > texture[rows, columns, 2] + 60).all()


def test_thickness_changes_its_depth_and_not_its_width(solid, scene):
    across, deep, _ = body(solid(thickness=0.5)).extents / body(scene).extents
    assert across == pytest.approx(1, abs=0.1) and deep == pytest.approx(0.5, abs=0.12)


def test_a_pole_before_it_leaves_no_notch(ball, solid):
    pole = np.zeros_like(ball.mask)
    pole[:, 92:100] = True
    mesh = body(solid(ball.mask & ~pole, depth=np.where(pole, 1.2, ball.depth)))
    assert mesh.is_volume and mesh.body_count == 1 and mesh.volume > 0.7 * mesh.convex_hull.volume


def test_any_mask_is_closed_within_the_budget(ball, solid):
    speck, thread = np.zeros((2, *ball.mask.shape), bool)
    speck[0, 0], thread[20, 10:180] = True, True
    blobs = cv2.blur(np.random.default_rng(0).random(speck.shape), (15, 15)) > 0.52
    for mask, faces in ((speck, 400), (thread, 2000), (blobs, 2000), (np.ones_like(speck), 400), (ball.mask, 100)):
        scene = solid(mask, faces=faces)
        assert body(scene).is_volume and sum(len(layer.faces) for layer in scene.layers) <= faces


def test_only_the_figure_rises_from_its_plaque(ball, as_photo, as_estimate):
    figure = ball.mask.copy()
    figure[:110, 94:98] = False  # as between two fingers
    cut_out = as_photo(np.dstack([ball.rgb, np.where(figure, 255, 20 * dilate(figure, 6))]))
    options, estimate = SceneOptions(faces=20_000), as_estimate(ball.depth)
    whole = relief_scene(cut_out, estimate, options).layers[0]
    alone = relief_scene(as_photo(ball.rgb), estimate, options, figures=[figure * np.uint8(255)]).layers[0]
    for plaque, shape in ((whole, 144 / 192), (alone, 1)):
        mesh = trimesh.Trimesh(plaque.vertices, plaque.faces)
        assert mesh.is_volume and mesh.extents[:2] == pytest.approx((100, 100 * shape), rel=0.06)
        columns, rows = (plaque.uv * (192, -144) + (0, 144)).astype(int).clip(0, (191, 143)).T
        is_raised = plaque.vertices[:, 2] > 2.05
        assert (
            dilate(figure, 1)[rows, columns][is_raised].all()
            and is_raised[erode(figure, 1)[rows, columns]].mean() > 0.99
        )
