import numpy as np
import pytest
from unflat.geometry.camera import Camera
from unflat_models.imaging import pixel_centres

CAMERA = Camera(40, 30, 90, np.eye(4))


def test_projecting_undoes_unprojecting():
    rng = np.random.default_rng(0)
    uv, depth = rng.uniform(-0.1, 1.1, (20, 2)), rng.uniform(0.5, 9, 20)
    points = CAMERA.unproject(uv, depth)
    assert CAMERA.project(points) == pytest.approx(uv)
    assert CAMERA.depth_of(points) == pytest.approx(depth)


def test_a_right_angled_lens_sees_twice_as_wide_as_deep():
    assert CAMERA.rays(np.array([1.0, 0.0])) == pytest.approx((1, 0.75, -1))
    assert CAMERA.pixel_footprint(np.array([3.0]), columns=40) == pytest.approx(6 / 40)


def test_a_plane_has_its_own_normal():
    normal = np.array([0.36, 0.48, 0.8])
    inverse_depth = -CAMERA.rays(pixel_centres((40, 30))) @ normal
    assert np.allclose(CAMERA.normals(inverse_depth), normal, atol=1e-4)
