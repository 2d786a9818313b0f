"""What holds for any depth map and any budget."""

import cv2
import numpy as np
import pytest
import trimesh
from unflat.geometry.build import mesh_scene, point_scene, relief_scene
from unflat.geometry.options import SceneOptions
from unflat_models.base import Quality

SEEDS = range(35)


@pytest.fixture
def case(seed, as_photo, as_estimate):
    random = np.random.default_rng(seed)
    height, width = (int(random.choice([8, 17, 40, 64, 97, 128])) for _ in range(2))

    def blobs(count):
        return cv2.resize(random.random((count, count)), (width, height), interpolation=cv2.INTER_CUBIC)

    depth = [
        lambda: np.full((height, width), 3.0),
        lambda: np.exp(2 * blobs(4)),
        lambda: np.exp(np.round(3 * blobs(7))),
        lambda: np.exp(random.normal(size=(height, width))),
        lambda: 1.0 + np.indices((height, width)).sum(axis=0) // random.integers(1, 5) % 2,
        lambda: 10.0 ** np.round(8 * blobs(5) - 3),
        lambda: cv2.GaussianBlur(2 + 5.0 * (blobs(9) > 0.5), (0, 0), 1.5),
    ][seed % 7]()
    if random.random() < 0.4:
        sky = blobs(5) > 0.6
        sky[-1, -1] = False
        depth[sky] = np.inf
    rgb = np.dstack([np.clip(1 / depth, 0, 1) * 255, blobs(3).clip(0, 1) * 255, blobs(3).clip(0, 1) * 255])
    faces = int(random.choice([100, 333, 2000, 30_000]))
    options = SceneOptions(quality=random.choice(list(Quality)), faces=faces, points=faces // 10)
    measured = bool(random.integers(2))
    return as_photo(rgb), lambda scale=1: as_estimate(depth * scale, measured), options


@pytest.mark.parametrize("seed", SEEDS)
def test_the_mesh_is_finite_within_budget_and_covers_the_photo(case, look, project):
    photo, estimate, options = case
    scene = mesh_scene(photo, estimate(), options)
    assert sum(len(layer.faces) for layer in scene.layers) <= options.faces
    assert np.isfinite(look(scene)[0]).all()
    for layer in scene.layers:
        assert np.isfinite(layer.vertices).all()
        assert ((layer.uv >= 0) & (layer.uv <= 1)).all()
        assert np.array_equal(np.unique(layer.faces), np.arange(len(layer.vertices)))
        xy, depth = project(scene, layer.vertices)
        assert (depth > 0).all()
        if depth.min() > 0.1 and layer.name in ("Surface", "Wisps"):  # nearer still, float32 metres are too coarse
            assert np.allclose(xy / (photo.width, photo.height), layer.uv * (1, -1) + (0, 1), atol=1e-3)
            (ax, ay), (bx, by) = (layer.uv[layer.faces[:, 1:]] - layer.uv[layer.faces[:, :1]]).transpose(1, 2, 0)
            assert (ax * by - ay * bx > 0).all()


@pytest.mark.parametrize("seed", SEEDS[:14])
def test_scaling_the_depth_scales_the_mesh_and_nothing_else(case):
    photo, estimate, options = case
    small, large = (mesh_scene(photo, estimate(scale), options) for scale in (1, 4))
    assert np.allclose(small.camera.to_world[:3, :3], large.camera.to_world[:3, :3])
    for first, second in zip(small.layers, large.layers, strict=True):
        assert np.array_equal(first.faces, second.faces)
        assert np.array_equal(first.uv, second.uv)
        assert first.texture == second.texture
        from_camera = second.vertices - large.camera.to_world[:3, 3]
        assert np.allclose(4 * (first.vertices - small.camera.to_world[:3, 3]), from_camera, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_points_are_finite_and_within_budget(case):
    photo, estimate, options = case
    points = point_scene(photo, estimate(), options).points
    assert 0 < len(points.positions) <= options.points
    assert np.isfinite(points.positions).all()
    assert np.allclose(np.linalg.norm(points.normals, axis=1), 1, atol=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_relief_is_a_closed_solid_of_the_asked_width(case):
    photo, estimate, options = case
    (layer,) = relief_scene(photo, estimate(), options).layers
    solid = trimesh.Trimesh(layer.vertices, layer.faces)
    assert len(layer.faces) <= options.faces
    assert solid.is_watertight
    assert solid.is_winding_consistent
    assert solid.volume > 0
    assert solid.extents[0] == pytest.approx(options.relief_width_mm)
    assert solid.bounds[0, 2] == 0
