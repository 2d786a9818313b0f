"""Real photos, through the shipped networks and all the geometry, to a moved view."""

import cv2
import numpy as np
import pytest
import unflat
from PIL import Image
from unflat import pipeline
from unflat.objects.picks import Pick, PickSettings, Use
from unflat.options import Options
from unflat.photo import open_photo
from unflat.pipeline.layouts import Inputs
from unflat_models.base import Quality, silent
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


def test_a_long_shadow_goes_with_whoever_cast_it(shared_data):
    pick = Pick(PickSettings(1, Use.REMOVE, clicks=((0.39, 0.52, True),)))
    photo = open_photo(shared_data / "misread/reported/batter.jpg")
    inputs = Inputs(photo, Options(model="builtin", quality=Quality.DRAFT), picks=[pick])
    layout = pipeline.lay_out(inputs, silent)
    rgb = pipeline.edit(layout, pipeline.analyse(layout, inputs, silent), inputs, silent).photo.rgb()
    tip, grass = np.s_[349:358, 35:70], np.s_[315:335, 20:120]
    assert photo.rgb()[tip].mean() < 0.7 * rgb[grass].mean()
    assert rgb[tip].mean() == pytest.approx(rgb[grass].mean(), rel=0.1)
