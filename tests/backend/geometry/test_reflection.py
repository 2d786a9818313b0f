"""The margin past the photo's edge, and the order of the hidden layers."""

from dataclasses import replace

import numpy as np
import pytest
from unflat.geometry.disocclusion.backstop import grid_sheet
from unflat.geometry.disocclusion.grid import PaddedGrid
from unflat.geometry.disocclusion.reflection import reflect_margin
from unflat.geometry.meshing.clearance import kept_behind
from unflat.geometry.meshing.sheet import joined

GRID = PaddedGrid((300, 200), 300, 8)
ROWS, COLUMNS = np.indices(GRID.size[::-1]) - GRID.margin
JUMP = 0.04


def reflected(grey, inverse_depth):
    page = np.dstack([(grey * ~GRID.is_margin).astype(np.uint8)] * 3)
    painted = reflect_margin(page, np.float32(inverse_depth * ~GRID.is_margin), GRID, JUMP) > 0
    return page[..., 0], painted


@pytest.mark.parametrize("slant", [0, 0.5, -0.8])
def test_lines_go_straight_on_past_the_edge(slant):
    stripes = 128 + 100 * np.sin((COLUMNS - slant * ROWS) / 6)
    page, painted = reflected(stripes, 1)
    above = (ROWS < 0) & (ROWS > -10) & (COLUMNS > 40) & (COLUMNS < 260)
    assert painted[above].all() and np.abs(page - stripes)[above].mean() < 20


def test_a_thing_close_to_the_edge_is_not_shown_twice():
    is_head = np.hypot(ROWS - 25, COLUMNS - 150) < 20
    page, painted = reflected(np.where(is_head, 20, 200), np.where(is_head, 1, 0.3))
    assert (page[painted & GRID.is_margin] > 100).all()
    assert painted[GRID.margin - 1].all() and not painted[0, GRID.margin + 150]


def test_a_deeper_hidden_layer_stays_behind_one_that_was_set_back():
    visible, first, second = (grid_sheet(np.full((3, 3), level, np.float32)) for level in (1, 1.05, 0.999))
    hidden = joined([replace(first, parts=first.parts + 1), replace(second, parts=second.parts + 2)])
    first, second = np.split(kept_behind(hidden, visible, (32, 32), JUMP).inverse_depth, 2)
    assert second.max() < first.min() and first.max() < 1
