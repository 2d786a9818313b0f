"""What our later stages do to a good source, shown on degraded true depth of a ray-traced room."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from unflat_models import estimator
from unflat_models.base import Quality
from unflat_models.checks import metrics, self_test
from unflat_models.estimate import half_width
from unflat_models.refinement.refine import Refiner
from unflat_models.runtime import devices

WIDTH, HEIGHT = 1024, 768
ROOM = self_test.render_room(WIDTH, HEIGHT)


def measure(inverse_depth):
    focal = WIDTH / 2 / half_width(ROOM.truth.fov_x_degrees)
    enlarged = cv2.resize(inverse_depth, (WIDTH, HEIGHT))
    return metrics.measure(1 / enlarged, 1 / ROOM.truth.inverse_depth, focal)


def degraded(shrink, blur):
    """As a good model sees it: right in the large, with soft outlines."""
    small = cv2.resize(ROOM.truth.inverse_depth, (WIDTH // shrink, HEIGHT // shrink), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (0, 0), blur)


@pytest.fixture(scope="module")
def refiner():
    return Refiner(devices.choose("cpu"))


@pytest.mark.parametrize("quality", [Quality.DRAFT, Quality.STANDARD])
@pytest.mark.parametrize(("shrink", "blur"), [(2, 1.0), (4, 1.0)])
def test_a_good_source_gets_sharper_and_no_worse(refiner, shrink, blur, quality):
    soft = degraded(shrink, blur)
    coarse = replace(ROOM.truth, inverse_depth=soft, sky=np.zeros_like(soft))
    before, after = measure(soft), measure(refiner.refine(ROOM.rgb, coarse, quality).inverse_depth)
    assert after["absrel"] <= before["absrel"]
    if quality != Quality.DRAFT:
        assert after["edge_f1"] > before["edge_f1"]


def test_disparity_with_a_random_scale_and_shift_comes_out_with_true_shape():
    random = np.random.default_rng(0)
    soft = degraded(4, 1.0)
    maps = [np.float32(random.uniform(0.1, 100)) * (soft + np.float32(random.uniform(-1, 3))) for _ in range(2)]
    first, second = (estimator.estimate(ROOM.rgb, disparity=each, quality=Quality.DRAFT) for each in maps)
    assert np.abs(first.inverse_depth / second.inverse_depth - 1).mean() < 1e-3

    # As add-ons read such a map: its reciprocal, with the farthest point at a tenth of the nearest's value.
    naive = measure(0.1 + 0.9 * (soft - soft.min()) / np.ptp(soft))["absrel"]
    assert measure(first.inverse_depth)["absrel"] < naive / 2
    assert self_test.fault(first) is None  # so a sound source of disparity passes its self-test


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda truth: replace(truth, sky=truth.sky + 1), "sky"),
        (lambda truth: replace(truth, inverse_depth=1 / truth.inverse_depth), "does not follow"),
        (lambda truth: replace(truth, inverse_depth=np.ones_like(truth.sky)), "does not follow"),
        (lambda truth: replace(truth, inverse_depth=truth.inverse_depth**2), "bends"),
    ],
)
def test_the_self_test_passes_the_truth_at_any_scale_and_names_what_is_wrong_with_the_rest(spoil, cause):
    truth = self_test.render_room(96, 72).truth
    assert self_test.fault(replace(truth, inverse_depth=7 * truth.inverse_depth)) is None
    assert cause in self_test.fault(spoil(truth))
