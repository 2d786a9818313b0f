"""Joining views of a panorama, with a known room in the model's place."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from unflat_models.estimate import Estimate
from unflat_models.panorama import stages
from unflat_models.panorama.views import sharpening_views, survey_views
from unflat_models.projection import Panorama, direction

SIZE = (256, 128)
PANORAMAS = [
    Panorama(),
    Panorama("equirectangular", 360, 60, -70),
    Panorama("equirectangular", 90, 21, -21),
    Panorama("equirectangular", 150, 80, 10),
    Panorama("cylindrical", 200, 29, -29),
    Panorama("cylindrical", 360, 55, -40),
]


def coarse_of(room, panorama, tilt=0.0, spoil=True):
    """Each view has its own wrong size and leans its own way, as a model's do."""
    rng, views = np.random.default_rng(0), iter(survey_views(panorama))
    to_room = cv2.Rodrigues(np.array([np.radians(tilt), 0, 0]))[0]

    def source(rgb):
        view = next(views)
        rays = view.rays((64, 64))
        lengths = np.linalg.norm(rays, axis=-1)
        inverse_depth = lengths / room.trace(rays @ to_room.T / lengths[..., None] + 1e-9)[1]
        inverse_depth = (inverse_depth + spoil * rays @ rng.normal(0, 0.02, 3)) * rng.lognormal(0, 0.3 * spoil)
        up = (view.axes @ to_room[1]).astype(np.float32)
        return Estimate(inverse_depth.astype(np.float32), np.zeros((64, 64), np.float32), view.fov_x, up, "known")

    truth = room.trace(panorama.pixel_rays(SIZE) @ to_room.T)[1]
    return stages.coarse_estimate(np.zeros((*SIZE[::-1], 3), np.uint8), panorama, source), truth, to_room[1]


def error(estimate, truth):
    ratio = 1 / estimate.inverse_depth / truth
    return np.abs(ratio / np.median(ratio) - 1).mean()


@pytest.mark.parametrize("panorama", PANORAMAS)
def test_rays_project_back_and_views_reach_everywhere(panorama):
    uv = np.random.default_rng(0).uniform(0.01, 0.99, (50, 2))
    assert panorama.project(3 * panorama.rays(uv)) == pytest.approx(uv)
    for views in (survey_views(panorama), sharpening_views(panorama)):
        assert (sum(view.meet(panorama.pixel_rays(SIZE)).weight for view in views) > 1e-4).mean() > 0.93


def test_right_is_right_and_up_is_up():
    assert Panorama().project(direction(np.pi / 2, np.pi / 4)) == pytest.approx((0.75, 0.25))
    assert direction(np.pi / 2, 0.0) == pytest.approx((1, 0, 0))


@pytest.mark.parametrize(("panorama", "most"), [(PANORAMAS[0], 0.03), (PANORAMAS[4], 0.07)])
def test_views_that_disagree_are_joined_into_the_room(panorama_room, panorama, most):
    """A sweep shows less floor to be held to, and its ends do not hold each other."""
    estimate, truth, _ = coarse_of(panorama_room, panorama)
    assert error(estimate, truth) < most


def test_the_floor_is_one_level_plane(panorama_room):
    estimate, truth, _ = coarse_of(panorama_room, Panorama())
    drop = -Panorama().pixel_rays(SIZE)[..., 1]
    heights = (drop / estimate.inverse_depth)[np.abs(drop * truth - panorama_room.EYE_HEIGHT) < 1e-3]
    assert np.subtract(*np.percentile(heights, (90, 10))) < 0.015 * np.median(heights)
    assert np.median(heights) == pytest.approx(panorama_room.EYE_HEIGHT, rel=0.2)


def test_a_tilted_sphere_is_levelled(panorama_room):
    estimate, truth, up = coarse_of(panorama_room, Panorama(), tilt=15)
    assert estimate.up == pytest.approx(up, abs=0.01) and error(estimate, truth) < 0.03


def test_sharpened_views_meet_with_no_step(panorama_room):
    coarse, truth, _ = coarse_of(panorama_room, Panorama(), spoil=False)
    picture = np.zeros((*SIZE[::-1], 3), np.uint8)
    sharp = stages.sharpened(picture, coarse, SIZE, lambda rgb, own: replace(own, is_coarse=False), 128)
    assert np.percentile(np.abs(np.log(sharp.inverse_depth / coarse.inverse_depth)), 90) < 0.005
    assert error(sharp, truth) < 0.02
