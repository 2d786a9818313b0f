import cv2
import numpy as np
import pytest
from unflat_models import estimator
from unflat_models.base import Quality
from unflat_models.checks.metrics import measure
from unflat_models.checks.self_test import render_room
from unflat_models.estimate import Estimate, half_width
from unflat_models.refinement.content_size import content_size
from unflat_models.refinement.sky import anchored, settled
from unflat_models.refinement.upsample import along_outlines


def estimate_of(inverse_depth, **fields):
    up = np.array([0, 0.8, 0.6], np.float32)
    return Estimate(
        inverse_depth.astype(np.float32), np.zeros(inverse_depth.shape, np.float32), 60, up, "test", **fields
    )


def test_enlarging_follows_the_picture_and_leaves_no_pixel_between_surfaces():
    disc = cv2.circle(np.zeros((400, 400), np.uint8), (200, 200), 130, 1, -1)
    small = cv2.resize(disc, (50, 50), interpolation=cv2.INTER_NEAREST_EXACT)
    large = along_outlines(estimate_of(1 + small), np.dstack([200 * disc] * 3)).inverse_depth
    assert np.abs(large - large.round()).max() < 1e-4
    plainly = cv2.resize(small.astype(np.float32), (400, 400)).round()
    assert (large.round() != 1 + disc).sum() < 0.5 * (plainly != disc).sum()


def test_enlarging_copies_no_texture_into_a_slope():
    slope = np.tile(np.linspace(1, 5, 40)[:, None], (1, 40))
    noise = np.random.default_rng(0).integers(0, 255, (160, 160, 3), np.uint8)
    large = along_outlines(estimate_of(slope), noise).inverse_depth
    assert np.ptp(large[12:-12], axis=1).max() < 1e-5


def test_doubtful_sky_joins_likely_sky_whole_and_wires_and_stray_patches_do_not():
    sky = np.zeros((200, 200), np.float32)
    sky[:40] = np.random.default_rng(0).uniform(0.35, 0.7, (40, 200))
    sky[80:90, 80:90] = 0.6
    sky[140:] = 0.99
    sky[150:, 100] = 0.4
    expected = sky > 0.9
    expected[:40] = True
    assert ((settled(sky) > 0.5) == expected).all()


def test_sharpening_may_add_a_wire_to_the_land_but_no_island_and_no_far_hole():
    coarse = np.zeros((100, 100), np.float32)
    coarse[:50] = 1
    expected = coarse.copy()
    expected[10:50, 20], expected[52:54, 60:62] = 0, 1
    sharp = expected.copy()
    sharp[10:14, 60:80], sharp[80:84, 60:64] = 0, 1
    assert (anchored(sharp, coarse, 5) == expected).all()


def test_a_longer_lens_narrows_the_range_and_keeps_the_horizon():
    wide = estimate_of(np.geomspace(0.1, 1, 64).reshape(8, 8), lens_response=0.5)
    long = wide.through_lens(30)
    ratio = half_width(30) / half_width(60)
    assert np.ptp(np.log(long.inverse_depth)) == pytest.approx(np.log(10) * ratio**0.5, rel=1e-4)
    assert long.up[2] / long.up[1] / half_width(30) == pytest.approx(0.75 / half_width(60))


def test_content_size_grows_with_the_density_of_edges():
    def checks(side):
        return np.dstack([(np.indices((768, 768)) // side).sum(axis=0) % 2 * 255] * 3).astype(np.uint8)

    assert content_size(checks(1000), 20, 224) == 224
    assert (
        224
        < content_size(checks(256), 0, 224)
        < content_size(checks(256), 20, 224)
        < content_size(checks(128), 20, 224)
    )
    assert content_size(checks(16), 20, 224) == 3 * 768


@pytest.mark.parametrize("quality", list(Quality))
def test_the_shipped_model_finds_the_shape_of_a_room(quality):
    room = render_room(320, 240)
    seen = estimator.estimate(room.rgb, model="builtin", quality=quality)
    focal = 160 / half_width(room.truth.fov_x_degrees)
    assert measure(1 / seen.inverse_depth, 1 / room.truth.inverse_depth, focal)["absrel"] < 12
    assert seen.sky.mean() < 0.01
    assert seen.up @ room.truth.up > np.cos(np.radians(8))


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (700, 3)])
def test_any_shape_of_picture_gives_finite_depth(shape):
    rgb = np.random.default_rng(0).integers(0, 255, (*shape, 3), np.uint8)
    seen = estimator.estimate(rgb, model="builtin")
    assert seen.inverse_depth.shape == seen.sky.shape == shape
    assert np.isfinite(1 / seen.inverse_depth).all()
