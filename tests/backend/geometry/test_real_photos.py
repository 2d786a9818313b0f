"""Real photos, through the shipped networks and all the geometry, to a moved view."""

import cv2
import numpy as np
import pytest
import unflat
from PIL import Image
from unflat_models.imaging import dilate, erode


@pytest.fixture(scope="module", params=["the sample", "pictures/astronaut.jpg"])
def built(request, sample_photo, tmp_path_factory):
    source = sample_photo if request.param == "the sample" else request.getfixturevalue("shared_data") / request.param
    picture, file = Image.open(source).convert("RGB"), tmp_path_factory.mktemp("real") / "photo.png"
    picture.thumbnail((640, 640))
    picture.save(file)
    return np.asarray(picture), unflat.mesh(file, model="builtin")


def shards(depth):
    """The share of a view that is small islands of another depth than all round them."""
    heights = np.log(1 / depth + 0.3 * np.median(1 / depth)).astype(np.float32)
    is_step = dilate(heights, 1) - erode(heights, 1) > 0.1
    areas = cv2.connectedComponentsWithStats((~is_step).view(np.uint8), connectivity=4)[2][1:, cv2.CC_STAT_AREA]
    return areas[areas < 0.001 * depth.size].sum() / depth.size


def test_at_rest_it_is_the_photo(built, look):
    rgb, scene = built
    assert cv2.PSNR(look(scene)[1][..., :3].astype(np.uint8), rgb) > 40


@pytest.mark.parametrize("side", [-1, 1])
def test_a_moved_view_has_parallax_and_no_hole_or_shards(built, look, side):
    _, scene = built
    depth, colour = look(scene, (side * scene.covered_move, 0, 0))
    assert np.percentile(depth, 95) > 1.3 * np.percentile(depth, 5)
    assert np.isfinite(depth).all() and (colour[..., 3] == 255).all()
    assert shards(depth) < 0.002
