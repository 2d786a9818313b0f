import numpy as np
import pytest
from unflat_models.checks.metrics import measure


def box_before_a_wall(left=300):
    depth = np.full((500, 1000), 4, np.float32)
    depth[:, left:700] = 2
    return depth


def test_the_truth_at_any_scale_is_perfect():
    figures = measure(3 * box_before_a_wall(), box_before_a_wall(), 800)
    perfect = {"delta1": 100, "normals_within": 100, "edge_f1": 100}
    assert len(figures) == 10
    assert figures == pytest.approx(dict.fromkeys(figures, 0) | perfect, abs=0.05)


def test_a_shift_is_not_forgiven():
    assert measure(box_before_a_wall() + 4, box_before_a_wall(), 800)["absrel"] == pytest.approx(0.4 * 50)


def test_a_moved_outline_is_measured_in_pixels():
    figures = measure(box_before_a_wall(left=306), box_before_a_wall(), 800)
    assert figures["edge_f1"] == pytest.approx(50)
    assert figures["dbe_accuracy"] == figures["dbe_completeness"] == pytest.approx(5.5 / 2)


def test_a_flat_guess_misses_every_outline():
    figures = measure(np.ones((500, 1000), np.float32), box_before_a_wall(), 800)
    assert (figures["d3r"], figures["edge_f1"]) == (1, 0)


def test_sparse_truth_gives_no_figures_for_edges():
    truth = np.zeros((500, 1000), np.float32)
    truth[::50, ::50] = 2
    assert measure(box_before_a_wall(), truth, 800).keys() == {"rmse", "absrel", "delta1", "ordinal"}
