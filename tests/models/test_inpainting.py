import cv2
import numpy as np
import pytest
from unflat_models.imaging import dilate, erode
from unflat_models.inpainting.holes import Holes
from unflat_models.painter import Painter

ROWS, COLUMNS = np.mgrid[:192, :256]
DISC = np.hypot(ROWS - 96, COLUMNS - 128) < 40
RED = (255, 0, 0)
UNLEARNT = pytest.mark.xfail(reason="the shipped weights fall short of the PatchMatch that they replace")


def as_picture(grey):
    return np.dstack([np.clip(grey, 0, 255)] * 3).astype(np.uint8)


def inpaint(picture, hole, sources=None, inverse_depth=None):
    known = ~hole if sources is None else ~hole & sources
    depth = np.zeros(hole.shape, np.float32) if inverse_depth is None else np.log(inverse_depth + np.float32(0.3))
    return Painter().paint(picture, Holes(hole, known, np.zeros_like(hole), depth), 1024)


def painted_over(picture, hole, *arguments):
    """The hole is red to begin with, so that nothing can be learnt from it."""
    mask = cv2.resize(hole.view(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0
    return inpaint(np.where(mask[..., None], np.uint8(RED), picture), hole, *arguments), mask


@pytest.mark.parametrize("levels", [9, pytest.param(5, marks=UNLEARNT)])
def test_a_gradient_goes_on_without_blotches_and_the_rest_is_untouched(levels):
    picture = as_picture(40 + 0.4 * ROWS + 0.4 * COLUMNS)
    painted, _ = painted_over(picture, DISC)
    assert np.array_equal(painted[~DISC], picture[~DISC])
    assert cv2.absdiff(painted, picture).max() <= levels


@pytest.mark.parametrize("blur", [0.6, 2, 6])
def test_the_grain_and_the_blur_are_those_of_the_surroundings(blur):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(768, 1024)), (0, 0), blur)
    painted, hole = painted_over(as_picture(128 + 15 * noise / noise.std()), DISC)
    inside, outside = erode(hole, 8), ~dilate(hole, 8)
    slope = np.abs(cv2.Sobel(painted[..., 1], cv2.CV_32F, 1, 0))
    assert slope[inside].mean() == pytest.approx(slope[outside].mean(), rel=0.25)
    assert painted[inside].mean() == pytest.approx(128, abs=5)
    assert slope[dilate(hole, 1) & ~erode(hole, 1)].mean() < slope[outside].mean() + 8  # no seam of a level


@pytest.mark.parametrize(("slant", "levels"), [(0, 12), (0.3, 12), (1, 17), pytest.param(1, 12, marks=UNLEARNT)])
def test_an_edge_runs_through_the_hole(slant, levels):
    picture = as_picture(np.where(slant * (COLUMNS - 128) < ROWS - 96, 200, 60))
    painted, _ = painted_over(picture, DISC)
    assert cv2.absdiff(painted, picture)[DISC].mean() < levels


def test_a_black_and_white_photo_gets_no_colour(sample_photo):
    grey = cv2.resize(cv2.imread(str(sample_photo), cv2.IMREAD_GRAYSCALE), DISC.shape[::-1])
    painted, _ = painted_over(as_picture(grey), DISC)
    assert np.ptp(painted, axis=2).max() <= 1


def test_only_the_sources_lend_their_colour():
    picture = np.random.default_rng(0).integers(60, 120, (192, 256, 3), np.uint8)
    sources = COLUMNS < 150
    picture[~sources] = RED
    painted, _ = painted_over(picture, DISC, sources)
    assert painted[DISC].mean(axis=0) == pytest.approx((90, 90, 90), abs=5)
    assert painted[DISC, 0].max() < 170  # predicted grain overshoots a little, where a copy could not
    assert painted[DISC].std() > 10


def test_nothing_is_copied_from_a_nearer_thing():
    nearer = (COLUMNS > 100) & (COLUMNS < 190)
    noise = np.random.default_rng(0).normal(0, 10, (192, 256, 1))
    picture = (np.where(nearer[..., None], (200, 50, 50), (50, 50, 200)) + noise).astype(np.uint8)
    depths = np.where(nearer & ~DISC, 2, 1).astype(np.float32)
    painted, _ = painted_over(picture, DISC, None, depths)
    assert painted[DISC, 0].max() < 100


@UNLEARNT
def test_floorboards_go_on_in_perspective():
    inverse_depth = ((ROWS + 60) / 150).astype(np.float32)
    picture = as_picture(128 + 70 * np.sin((COLUMNS - 60) / inverse_depth / 2.5))
    post = (np.abs(COLUMNS - 128) < 14) & (np.abs(ROWS - 96) < 60)
    painted, _ = painted_over(picture, post, None, inverse_depth)
    assert np.corrcoef(painted[post, 1], picture[post, 1])[0, 1] > 0.85


@pytest.mark.parametrize("shape", [(1, 2), (3, 40), (37, 5), (1500, 9)])
def test_any_shape_is_painted(shape):
    hole = np.zeros(shape, bool)
    hole[0, 0] = True
    painted, _ = painted_over(np.full((*shape, 3), 90, np.uint8), hole)
    assert np.abs(painted.astype(int) - 90).max() <= 1


@pytest.mark.parametrize("everything", [False, True])
def test_without_a_hole_or_anything_round_it_the_picture_stays(everything):
    picture = as_picture(ROWS)
    assert np.array_equal(inpaint(picture, np.full(ROWS.shape, everything)), picture)
