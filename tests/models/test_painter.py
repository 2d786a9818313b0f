"""The Fill's network and the plain blend, with the shipped weights."""

import cv2
import numpy as np
import pytest
from PIL import Image
from unflat_models.imaging import dilate, erode
from unflat_models.inpainting import tiles
from unflat_models.inpainting.holes import Holes
from unflat_models.painter import Painter

ROWS, COLUMNS = np.mgrid[:192, :256]
DISC = np.hypot(ROWS - 96, COLUMNS - 128) < 70  # so wide that its middle is painted from a smaller copy
NOWHERE = np.zeros_like(DISC)
BLEND, NETWORK = 0, 1024
either = pytest.mark.parametrize("longest", [BLEND, NETWORK])


@pytest.fixture(scope="module")
def photo(sample_photo):
    return np.asarray(Image.open(sample_photo).convert("RGB").resize((256, 192), Image.LANCZOS))


@pytest.mark.parametrize("longest", [BLEND, 100, NETWORK])
def test_what_is_in_a_hole_has_no_say_and_the_rest_is_untouched(photo, longest):
    holes = Holes.on_a_plane(DISC)
    first, second = (
        Painter().paint(np.where(DISC[..., None], np.uint8(fill), photo), holes, longest) for fill in (0, 255)
    )
    assert np.array_equal(first, second)
    assert np.array_equal(first[~DISC], photo[~DISC])


def test_the_network_is_closer_to_the_truth_behind_poles_than_the_blend(photo):
    poles = COLUMNS % 40 < 8
    blend, network = (Painter().paint(photo, Holes.on_a_plane(poles), longest) for longest in (BLEND, NETWORK))
    assert cv2.absdiff(network, photo)[poles].mean() < cv2.absdiff(blend, photo)[poles].mean()


@either
def test_each_surface_keeps_its_own_colour(longest):
    is_near = (COLUMNS > 100) & (COLUMNS < 160) & (ROWS > 60)
    picture = np.where(is_near[..., None], np.uint8((200, 50, 50)), np.uint8((50, 50, 200)))
    hole = is_near & ~erode(is_near, 16)
    painted = Painter().paint(picture, Holes(hole, ~hole, NOWHERE, np.float32(is_near & ~hole)), longest)
    assert painted[hole, 0].max() < 80


def test_a_fringe_is_cleaned_from_the_doubtful_pixels():
    post = np.abs(COLUMNS - 128) < 12
    coverage = cv2.GaussianBlur(np.float32(dilate(post, 2)), (0, 0), 1.5)[..., None]
    picture = np.uint8(coverage * (220, 40, 40) + (1 - coverage) * (60, 120, 200))
    wanted = dilate(post, 8)
    painted = Painter().paint(picture, Holes(wanted, ~wanted, wanted & ~post, np.float32(NOWHERE)), NETWORK)
    assert np.abs(painted[wanted].astype(int) - (60, 120, 200)).mean() < 6


def test_a_picture_too_large_for_the_network_gets_its_own_grain():
    picture = np.dstack([np.random.default_rng(0).normal(128, 6, (768, 1024)).astype(np.uint8)] * 3)
    painted = Painter().paint(picture, Holes.on_a_plane(DISC), 256)
    inside = cv2.resize(erode(DISC, 2).view(np.uint8), (1024, 768), interpolation=cv2.INTER_NEAREST) > 0
    assert painted[inside].std() == pytest.approx(6, rel=0.3)


def test_tiles_meet_without_a_seam(monkeypatch):
    monkeypatch.setattr(tiles, "TILE", 128)
    picture = np.dstack([np.uint8(40 + 0.7 * COLUMNS)] * 3)
    painted = Painter().paint(picture, Holes.on_a_plane(np.abs(ROWS - 96) < 16), NETWORK).astype(int)
    assert np.abs(painted[:, 128] - painted[:, 127]).max() <= 4


@either
@pytest.mark.parametrize("shape", [(1, 2), (3, 40), (37, 5), (1500, 9)])
def test_any_shape_is_painted(shape, longest):
    hole, picture = np.zeros(shape, bool), np.full((*shape, 3), 90, np.uint8)
    hole[0, 0], picture[0, 0] = True, 255
    assert np.abs(Painter().paint(picture, Holes.on_a_plane(hole), longest).astype(int) - 90).max() <= 3


@pytest.mark.parametrize("everything", [False, True])
def test_without_a_hole_or_anything_round_it_the_picture_stays(photo, everything):
    assert np.array_equal(Painter().paint(photo, Holes.on_a_plane(NOWHERE | everything), NETWORK), photo)
