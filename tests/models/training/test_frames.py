import numpy as np
import pytest
from unflat_models.training.frames import SPHERE_META, Frame, find_data_sets, read_frame, write_frame


def frame_of(depth):
    return Frame(np.zeros((*depth.shape, 3), np.uint8), depth.astype(np.float32), 50.0, None)


@pytest.mark.parametrize("nearest, farthest", [(0.02, 50_000), (2, 2), (1, 3)])
def test_depth_sky_and_unknown_survive_16_bits(tmp_path, nearest, farthest):
    depth = np.geomspace(nearest, farthest, 1200).reshape(30, 40)
    depth[3], depth[5] = np.inf, 0
    write_frame(tmp_path, frame_of(depth), "group")
    np.testing.assert_allclose(read_frame(tmp_path).depth, depth, rtol=1.3e-4)


def test_a_frame_of_sky_alone_survives(tmp_path):
    write_frame(tmp_path, frame_of(np.full((4, 4), np.inf)), "group")
    assert np.isinf(read_frame(tmp_path).depth).all()


def test_spheres_are_not_taken_for_frames(tmp_path):
    write_frame(tmp_path / "rooms/0", frame_of(np.ones((4, 4))), "0")
    write_frame(tmp_path / "spheres/0", frame_of(np.ones((4, 8))), "0", SPHERE_META)
    assert list(find_data_sets([tmp_path])) == [tmp_path / "rooms"]
