"""The two sides of an outline, and the shipped matting network on drawn pictures whose coverage is known."""

import cv2
import numpy as np
import pytest
from unflat_models import soft_outlines
from unflat_models.matting import coverage as tiling
from unflat_models.matting.sides import sides_of_depth
from unflat_models.matting.tips import without_unseen_tips

NEAR_COLOUR, FAR_COLOUR = np.array([70, 40, 20]), np.array([150, 190, 230])


def hairy_ball(width=512, height=384):
    """The picture, its true coverage, and a bald and misplaced mask of half its size."""
    rng, drawn = np.random.default_rng(0), np.zeros((4 * height, 4 * width), np.uint8)
    centre = np.array([2 * width, 2 * height])
    cv2.circle(drawn, centre, 400, 255, -1)
    for angle in rng.uniform(0, 2 * np.pi, 70):
        cv2.line(drawn, centre, (centre + 440 * np.array([np.cos(angle), np.sin(angle)])).astype(int), 255, 5)
    truth = cv2.resize(drawn, (width, height), interpolation=cv2.INTER_AREA) / 255
    light = truth[..., None] * (NEAR_COLOUR / 255) ** 2.2 + (1 - truth[..., None]) * (FAR_COLOUR / 255) ** 2.2
    rgb = (255 * light ** (1 / 2.2) + rng.normal(0, 2, light.shape)).astype(np.uint8)
    mask = cv2.circle(np.zeros((height // 2, width // 2), np.float32), (width // 4 + 1, height // 4), 51, 1, -1)
    return rgb, truth, mask


def test_each_outline_has_the_two_surfaces_that_meet_at_it():
    depth, sky = np.full((300, 400), 0.25, np.float32), np.zeros((300, 400), np.float32)
    depth[:, 200:], sky[:, :185] = 1, 1
    sides = sides_of_depth(depth, sky)
    near, far = (np.where(sky > 0.5, 0, depth).take(side)[150] for side in (sides.near_at, sides.far_at))
    assert (near[180:190] == 0.25).all() and (far[180:190] == 0).all() and sides.before_sky[150, 180:190].all()
    assert (near[195:205] == 1).all() and (far[195:205] == 0.25).all()
    assert not sides.rim[:, :160].any() and not sides.rim[:, 225:].any()


def test_a_slope_or_a_crease_is_no_outline():
    floor_and_wall = np.maximum(np.linspace(-3, 3, 300, dtype=np.float32), 0.2)[:, None].repeat(400, axis=1)
    assert not sides_of_depth(floor_and_wall, np.zeros_like(floor_and_wall)).rim.any()


def test_pixels_on_a_ramp_take_the_depth_of_either_end():
    depth = np.interp(np.arange(1000), [498, 502], [0.2, 1]).astype(np.float32)[None].repeat(50, axis=0)
    sides = sides_of_depth(depth, np.zeros_like(depth))
    assert depth.take(sides.near_at)[25, 490:510] == pytest.approx(1)
    assert depth.take(sides.far_at)[25, 490:510] == pytest.approx(0.2)


@pytest.mark.parametrize("before_sky", [False, True])
def test_the_network_finds_strands_and_an_outline_that_the_depth_misses(before_sky):
    rgb, truth, mask = hairy_ball()
    sides = sides_of_depth(1 + mask * (not before_sky), (1 - mask) * before_sky)
    found = soft_outlines.coverage(rgb, sides, device="cpu") / 255
    rim, rough = (cv2.resize(each, truth.shape[::-1], interpolation=0) for each in (sides.rim * 1.0, mask))
    assert np.abs(found - truth)[rim > 0].mean() < 0.4 * np.abs(rough - truth)[rim > 0].mean()
    assert not found[rim == 0].any()


def test_an_objects_mask_becomes_its_coverage_of_the_whole_picture():
    rgb, truth, mask = hairy_ball(501, 379)
    found = soft_outlines.coverage_of_mask(rgb, mask, device="cpu") / 255
    assert np.abs(found - truth).mean() < 0.5 * np.abs(cv2.resize(mask, truth.shape[::-1]) - truth).mean()
    assert found[190, 250] == 1 and found[5, 5] == 0


@pytest.mark.parametrize(("texture", "is_kept"), [(0, True), (40, False)])
def test_faint_tips_are_kept_only_where_they_would_be_seen_to_stay_behind(texture, is_kept):
    blotches = cv2.resize(np.random.default_rng(0).uniform(-1, 1, (25, 25)), (200, 200))
    rgb = np.dstack([np.uint8(128 + texture * blotches)] * 3)
    columns = np.indices((200, 200))[1]
    coverage = np.select([columns < 80, columns < 100], [255, 12]).astype(np.uint8)
    kept = without_unseen_tips(coverage, rgb)
    assert (kept[:, :80] == 255).all() and not kept[:, 100:].any()
    assert ((kept[:, 85:100] > 8) == is_kept).all()


def test_tiles_leave_no_seams(monkeypatch):
    rgb, _, mask = hairy_ball()
    tiled = soft_outlines.coverage_of_mask(rgb, mask, device="cpu").astype(int)
    monkeypatch.setattr(tiling, "TILE", 128)
    assert np.percentile(np.abs(soft_outlines.coverage_of_mask(rgb, mask, device="cpu") - tiled), 99.9) < 12


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (200, 5), (17, 23)])
def test_tiny_and_narrow_pictures_keep_their_size(shape):
    mask = (np.indices(shape).sum(axis=0) > sum(shape) / 2).astype(np.float32)
    rgb = np.dstack([np.uint8(200 * mask)] * 3)
    assert soft_outlines.coverage_of_mask(rgb, mask, device="cpu").shape == shape
