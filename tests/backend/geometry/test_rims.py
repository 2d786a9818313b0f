"""Soft outlines, on drawn pictures whose coverage is known."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from unflat.geometry.build import mesh_scene
from unflat.geometry.options import SceneOptions
from unflat.geometry.rims.layering import soft_layering
from unflat.geometry.rims.sides import SideDepths
from unflat.geometry.surface.clean import Surface
from unflat.srgb import LIGHT_OF_CODE, codes_from_light
from unflat_models.imaging import dilate, erode
from unflat_models.matting.sides import sides_of_depth

SIDE, FINE = 400, 4
HAIR, WALL = (70, 35, 20), (170, 200, 230)
NEAR, FAR = ("Surface", "Wisps"), ("Fill", "Sky")


@pytest.fixture(scope="module")
def head():
    """A disc with strands about a pixel wide, which its depth knows nothing of."""
    fine, middle = np.zeros((FINE * SIDE,) * 2, np.uint8), FINE * SIDE // 2
    cv2.circle(fine, (middle, middle), FINE * 100, 255, cv2.FILLED)
    for angle in np.arange(0, 2 * np.pi, 0.06):
        tip = middle + np.rint(FINE * 106 * np.array([np.cos(angle), np.sin(angle)])).astype(int)
        cv2.line(fine, (middle, middle), tip.tolist(), 255, 3)
    coverage = cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    disc = np.hypot(*(np.mgrid[:SIDE, :SIDE] + 0.5 - SIDE / 2)) < 100
    return SimpleNamespace(coverage=coverage, disc=disc, mixed=dilate(coverage > 0, 3) & ~erode(disc, 3))


@pytest.fixture
def build(head, as_photo, as_estimate):
    def scene_of(background, far=8.0, measured=False, has_coverage=True, objects=None, **options):
        alpha = head.coverage[..., None] / 255
        rgb = codes_from_light(LIGHT_OF_CODE[list(HAIR)] * alpha + LIGHT_OF_CODE[np.uint8(background)] * (1 - alpha))
        estimate = as_estimate(np.where(head.disc, 2.0, far), measured)
        if has_coverage:
            sides = sides_of_depth(estimate.inverse_depth, estimate.sky)
            estimate = replace(estimate, rim=sides.with_coverage(head.coverage * sides.rim))
        return mesh_scene(as_photo(rgb), estimate, SceneOptions(**options), objects=objects), rgb

    return scene_of


def gravel():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 60, (SIDE, SIDE)), (0, 0), 1)
    return np.clip(noise[..., None] + (150, 170, 140), 0, 255)


@pytest.mark.parametrize("measured", [False, True])
@pytest.mark.parametrize("far", [8.0, np.inf])
def test_strands_travel_with_their_head_and_leave_no_trace(head, build, look, far, measured):
    scene, _ = build(WALL, far, measured)
    depth, near = look(scene, only=["Wisps"])
    outside = head.mixed & ~head.disc
    assert np.abs(near[..., 3] - head.coverage)[outside].mean() < 6
    assert np.allclose(depth[outside & (head.coverage > 160)], 2, rtol=0.01)
    assert np.abs(near[outside & (head.coverage > 100), :3] - HAIR).mean() < 20  # the wall is 160 away
    left_behind = look(scene, only=FAR)[1][dilate(head.coverage > 0, 1) & head.mixed, :3]
    assert np.abs(left_behind - WALL).max() < 8


@pytest.mark.parametrize("has_coverage", [False, True])
def test_the_layers_add_up_to_the_photo_before_a_busy_background(head, build, look, has_coverage):
    scene, rgb = build(gravel(), has_coverage=has_coverage)
    assert np.sqrt(np.square(look(scene)[1][..., :3] - rgb)[head.mixed].mean()) < 3


def test_a_busy_background_stays_behind(head, build, look):
    scene, _ = build(gravel())
    clear = head.mixed & (head.coverage == 0)
    assert look(scene, only=["Wisps"])[1][clear, 3].mean() < 15
    assert np.corrcoef(look(scene, only=FAR)[1][clear, 1], gravel()[clear, 1])[0, 1] > 0.9


def test_no_chink_opens_between_a_rim_and_its_owner(head, build, look):
    scene, _ = build(WALL)
    for move in ((0.2, 0, 0), (-0.1, 0.15, 0), (0, 0, -0.4)):
        is_head = look(scene, move, only=NEAR)[0] < 3
        assert cv2.connectedComponents((~is_head).view(np.uint8))[0] == 2  # the head, and all round it


@pytest.mark.parametrize("options", [{"quality": "draft"}, {"faces": 5000}])
def test_a_draft_or_a_small_budget_has_hard_outlines(build, options):
    scene, _ = build(WALL, **options)
    assert [layer.name for layer in scene.layers] == ["Surface", "Fill"]


def test_a_subject_takes_its_rim(head, build, look):
    scene, _ = build(WALL, objects={1: head.coverage.astype(np.uint8)})
    assert [layer.name for layer in scene.layers] == ["Surface", "Subject", "Subject Wisps", "Fill"]
    assert np.abs(look(scene, only=["Subject", "Subject Wisps"])[1][..., 3] - head.coverage)[head.mixed].mean() < 6


@pytest.mark.parametrize("blur", [0.5, 4])
def test_only_a_background_that_is_out_of_focus_loses_its_cuts(head, as_photo, as_estimate, look, blur):
    squares = (np.indices((SIDE, SIDE)) // 40).sum(axis=0) % 2 == 0
    grey = np.where(head.disc, 40 + 60 * squares, cv2.GaussianBlur(np.where(squares, 90.0, 220.0), (0, 0), blur))
    estimate = as_estimate(np.where(head.disc, 2.0, np.where(squares, 6.0, 12.0)), measured=False)
    depth = look(mesh_scene(as_photo(np.dstack([grey] * 3)), estimate, SceneOptions()))[0]
    assert np.allclose(depth[erode(head.disc, 2)], 2, rtol=0.01)
    assert (np.abs(np.diff(np.log(depth[:80]))).max() > 0.5) == (blur < 1)


@pytest.mark.parametrize(("gap", "goes_on"), [(2, False), (-20, True)])
def test_only_a_thing_that_reaches_the_edge_goes_on_past_it(as_photo, as_estimate, project, gap, goes_on):
    rows, columns = np.mgrid[:SIDE, :SIDE]
    hat = np.abs(columns - SIDE // 2) <= (rows - gap) / 3
    estimate = as_estimate(np.where(hat, 2.0, 8.0))
    sides = sides_of_depth(estimate.inverse_depth, estimate.sky)
    estimate = replace(estimate, rim=sides.with_coverage(np.uint8(255) * hat * sides.rim))
    scene = mesh_scene(as_photo(np.uint8(np.where(hat[..., None], HAIR, WALL))), estimate, SceneOptions())
    pixels, depth = project(scene, next(layer for layer in scene.layers if layer.name == "Fill").vertices)
    is_above_hat = (pixels[:, 1] < -2) & (np.abs(pixels[:, 0] - SIDE / 2) < SIDE / 4)
    assert (depth[is_above_hat] < 4).any() == goes_on


def test_the_last_pixels_of_a_rounded_thing_stay_with_its_rim():
    columns = np.arange(60) * np.ones((60, 1))
    rounded, wall = np.float32(np.minimum(0.412 + 0.007 * (29 - columns), 0.5)), np.full((60, 60), np.float32(0.387))
    surface = Surface(np.where(columns < 30, rounded, wall), sky=0.1, jump=0.04, stray=2)
    coverage = np.uint8(255 * np.clip((32.5 - columns) / 4, 0, 1))
    layering = soft_layering(
        surface, SideDepths(surface, np.where(columns < 30, rounded, np.float32(0.447)), wall, coverage)
    )
    assert layering.matte.is_near[:, 26:31].all()
