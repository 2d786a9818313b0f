import cv2
import numpy as np
import pytest
import torch
from unflat_models.estimate import Estimate
from unflat_models.imaging import dilate, erode
from unflat_models.networks import si
from unflat_models.refinement.boost import boost


def estimate_of(log_inverse_depth, sky=0):
    sky = np.broadcast_to(np.float32(sky), log_inverse_depth.shape).copy()
    return Estimate(np.exp(log_inverse_depth, dtype=np.float32), sky, 60, np.zeros(3), "test")


def test_boosting_keeps_the_low_shapes_and_takes_outlines_and_thin_things_from_the_high():
    rows, columns = np.indices((400, 400), np.float32)
    without_pole = rows / 800 + 0.4 * (columns > 203)
    truth = without_pole + 0.3 * (abs(columns - 80) < 1.5)
    low = cv2.GaussianBlur(cv2.resize(without_pole, (50, 50), interpolation=cv2.INTER_AREA), (0, 0), 0.5)
    warped = 0.8 * truth + 0.2 * np.sin(rows / 130) + 2
    boosted = np.log(boost(estimate_of(low), estimate_of(warped)).inverse_depth)
    assert np.abs(boosted - truth).mean() < 0.015
    assert (boosted[:, 204] - boosted[:, 203]).min() > 0.3
    assert (boosted[:, 80] - boosted[:, 76]).min() > 0.12


def test_boosting_leaves_no_halo_when_the_two_estimates_disagree_on_a_step():
    rows, columns = np.indices((400, 400), np.float32)
    is_left, is_right = (np.hypot(rows - 200, columns - middle) < 50 for middle in (100, 300))
    low = cv2.resize(np.float32(is_left + 0.5 * is_right), (50, 50), interpolation=cv2.INTER_AREA)
    boosted = np.log(boost(estimate_of(low), estimate_of(np.float32(0.6 * is_left + is_right))).inverse_depth)
    assert np.ptp(boosted[~is_left & ~is_right]) < 0.02
    assert boosted[is_left] == pytest.approx(1, abs=0.05) and boosted[is_right] == pytest.approx(0.5, abs=0.05)


def test_a_mast_that_only_the_high_estimate_sees_is_cut_out_of_the_sky():
    sky = np.zeros((400, 400), np.float32)
    sky[:200] = 1
    low = estimate_of(np.zeros((50, 50), np.float32), sky[4::8, 4::8])
    sky[60:200, 100:102] = 0
    assert (boost(low, estimate_of(np.zeros_like(sky), sky)).is_sky == (sky > 0.5)).all()


def test_the_choices_are_the_nearest_and_farthest_surfaces_within_each_reach():
    low = np.random.default_rng(0).random((32, 70), np.float32)
    expected = np.stack([low, *(extreme(low, reach) for reach in si.REACHES for extreme in (dilate, erode))]) - low
    np.testing.assert_array_equal(si.choices_around(torch.from_numpy(low)[None, None])[0], expected)
