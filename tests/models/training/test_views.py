import numpy as np
import pytest
from unflat_models.training.views import SPHERE_META, View, find_data_sets, read_view, write_view


def view_of(depth):
    return View(np.zeros((*depth.shape, 3), np.uint8), depth.astype(np.float32), 50.0, None)


@pytest.mark.parametrize("nearest, farthest", [(0.02, 50_000), (2, 2), (1, 3)])
def test_depth_sky_and_unknown_survive_16_bits(tmp_path, nearest, farthest):
    depth = np.geomspace(nearest, farthest, 1200).reshape(30, 40)
    depth[3], depth[5] = np.inf, 0
    write_view(tmp_path, view_of(depth), "group")
    np.testing.assert_allclose(read_view(tmp_path).depth, depth, rtol=1.3e-4)


def test_a_view_of_sky_alone_survives(tmp_path):
    write_view(tmp_path, view_of(np.full((4, 4), np.inf)), "group")
    assert np.isinf(read_view(tmp_path).depth).all()


def test_spheres_are_not_taken_for_views(tmp_path):
    write_view(tmp_path / "rooms/0", view_of(np.ones((4, 4))), "0")
    write_view(tmp_path / "spheres/0", view_of(np.ones((4, 8))), "0", SPHERE_META)
    assert list(find_data_sets([tmp_path])) == [tmp_path / "rooms"]
