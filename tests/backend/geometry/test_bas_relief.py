import numpy as np
import pytest
from unflat.geometry.bas_relief import heights

ROWS, COLUMNS = np.mgrid[:200, :200] - 100
RADIUS = np.hypot(ROWS, COLUMNS)
GREY, LAND = np.full((200, 200, 3), 128, np.uint8), np.ones((200, 200), bool)


def head_before_a_wall(wall):
    """A ball 20 cm across at 2 m, with a nose of 2 cm."""
    ball = 2 - 0.1 * np.sqrt(np.maximum(1 - (RADIUS / 50) ** 2, 0)) - 0.02 * np.exp(-((RADIUS / 6) ** 2))
    return 1 / np.where(RADIUS < 50, ball, wall).astype(np.float32)


@pytest.mark.parametrize("wall", [3, 300])
def test_a_shape_keeps_its_height_however_far_its_background_is(wall):
    nose, cheek, edge, behind = heights(head_before_a_wall(wall), LAND, 0.04, GREY)[100, [100, 115, 146, 160]]
    assert nose - cheek > 0.1  # in the depth itself, under 0.03 of the range
    assert cheek - edge > 0.2
    assert edge - behind > 0.05


def test_a_fine_dark_mark_is_engraved_and_a_large_dark_area_is_not():
    rgb = GREY.copy()
    rgb[50:53, 20:80], rgb[120:, :] = 30, 30
    flat = heights(np.ones((200, 200), np.float32), LAND, 0.04, rgb)
    assert flat[30, 50] - flat[51, 50] > 0.03
    assert flat[170, 50] == pytest.approx(flat[90, 50], abs=0.005)
