from itertools import product

import cv2
import numpy as np
import pytest
from unflat_models.estimate import Estimate, half_width
from unflat_models.refinement.vanishing_points import with_axes, with_lens_from_lines

WIDTH, HEIGHT, FOV = 800, 600, 80
TURN = cv2.Rodrigues(np.array([0.25, 0, 0]))[0] @ cv2.Rodrigues(np.array([0, 0.6, 0]))[0]


def boxes():
    """The edges of cubes that all face the same way."""
    rgb = np.full((HEIGHT, WIDTH, 3), 220, np.uint8)
    for place, corner, axis in product(product((-3, 0, 3), (-2, 0, 2)), product((-0.6, 0.6), repeat=3), range(3)):
        ends = np.array([corner, corner * (1 - 2 * np.eye(3)[axis])]) @ TURN.T + (*place, -5.5)
        pixels = ends[:, :2] / ends[:, 2:] * (-1, 1) * WIDTH / 2 / half_width(FOV) + (WIDTH / 2, HEIGHT / 2)
        cv2.line(rgb, *np.rint(16 * pixels).astype(int).tolist(), (30, 30, 30), 2, cv2.LINE_AA, 4)
    return rgb


def guess(fov):
    flat = np.ones((8, 8), np.float32)
    return Estimate(flat, 0 * flat, FOV, TURN[:, 1].astype(np.float32), "test").through_lens(fov)


@pytest.mark.parametrize("guessed", [62, 80, 95])
def test_right_angles_correct_the_lens(guessed):
    assert with_lens_from_lines(boxes(), guess(guessed)).fov_x_degrees == pytest.approx(FOV, abs=3)


def test_lines_that_run_every_way_leave_it_nearly_as_it_was():
    rgb = np.full((HEIGHT, WIDTH, 3), 220, np.uint8)
    for ends in np.random.default_rng(0).integers(0, (WIDTH, HEIGHT), (25, 2, 2)).tolist():
        cv2.line(rgb, *ends, (30, 30, 30), 2, cv2.LINE_AA)
    assert with_lens_from_lines(rgb, guess(60)).fov_x_degrees == pytest.approx(60, abs=6)
    assert with_lens_from_lines(0 * rgb, guess(60)).fov_x_degrees == 60


@pytest.mark.parametrize("side", [400, 800])
@pytest.mark.parametrize("guessed", [70, 90])
def test_the_axes_are_true_through_the_true_lens_also_in_a_small_picture(guessed, side):
    rgb = cv2.resize(boxes(), (side, side * HEIGHT // WIDTH), interpolation=cv2.INTER_AREA)
    axes = with_axes(guess(guessed), rgb).through_lens(FOV).axes
    cosines = np.abs(axes @ TURN).max(axis=1) / np.linalg.norm(axes, axis=1)
    assert np.degrees(np.arccos(cosines.clip(max=1))).max() < 1
