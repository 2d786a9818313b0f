import numpy as np
from unflat.geometry.surface.cuts import find_cuts, sharpened, without_crumbs

JUMP = 0.04


def square_before_wall():
    inverse_depth = np.full((20, 30), 0.5, np.float32)
    inverse_depth[5:15, 10:20] = 1
    return inverse_depth


def test_a_square_is_cut_free_along_its_border_alone():
    inverse_depth = square_before_wall()
    cuts = find_cuts(inverse_depth, JUMP)
    assert cuts.vertical[:, 1:-1].sum() == cuts.horizontal[1:-1].sum() == 20
    assert np.array_equal(cuts.pieces() == cuts.pieces()[10, 15], inverse_depth == 1)
    assert cuts.near_side(inverse_depth).sum() == 36
    assert (inverse_depth[cuts.near_side(inverse_depth)] == 1).all()


def test_a_floor_at_a_grazing_angle_is_not_cut():
    floor = np.tile(np.linspace(0.2, 4, 20, dtype=np.float32)[:, None], (1, 30))
    assert not find_cuts(floor, JUMP).horizontal[2:-1].any()


def test_parts_are_cut_apart_without_a_step():
    parts = (square_before_wall() == 1).view(np.uint8)
    assert len(np.unique(find_cuts(np.ones(parts.shape, np.float32), JUMP, parts).pieces())) == 2


def test_a_ramp_becomes_a_step():
    ramp = np.tile(np.interp(np.arange(30), (13, 17), (0.5, 1)).astype(np.float32), (8, 1))
    assert set(np.unique(sharpened(ramp, JUMP, widest=7))) == {0.5, 1}


def test_crumbs_join_what_surrounds_them():
    crumbly = square_before_wall()
    crumbly[2:4, 2:4] = 2
    assert np.array_equal(without_crumbs(crumbly, find_cuts(crumbly, JUMP), smallest=6), square_before_wall())
