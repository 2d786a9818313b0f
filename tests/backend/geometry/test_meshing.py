"""Outlines, the triangulation that is open along them, and the rasteriser."""

import numpy as np
import pytest
from unflat.geometry.meshing.outlines import Tolerance, simplified, trace
from unflat.geometry.meshing.rasterise import rasterise
from unflat.geometry.meshing.triangulation import CutTriangulation
from unflat.geometry.surface.cuts import find_cuts

TOLERANCE = Tolerance(outline=0.4, depth=0.01, uv_error=1, span=100)
SIDE, RADIUS = 40, 12


@pytest.fixture
def disc():
    """A disc before a wall: the padded inverse depth, the outlines, and which of their points are kept."""
    x, y = np.mgrid[:SIDE, :SIDE] + 0.5 - SIDE / 2
    inverse_depth = np.where(np.hypot(x, y) < RADIUS, 1, 0.5).astype(np.float32)
    padded, outlines = np.pad(inverse_depth, 1), trace(find_cuts(inverse_depth, jump=0.04))
    return padded, outlines, simplified(outlines, padded, TOLERANCE)


def areas(corners):
    (ax, ay), (bx, by) = (corners[:, 1] - corners[:, 0]).T, (corners[:, 2] - corners[:, 0]).T
    return (ax * by - ay * bx) / 2


def test_an_outline_follows_the_shape_with_few_corners(disc):
    padded, outlines, kept = disc
    on_disc = padded.take(outlines.sides).max(axis=1) == 1
    assert np.hypot(*(outlines.xy[on_disc] - SIDE / 2).T) == pytest.approx(RADIUS, abs=0.6)
    assert 8 <= np.count_nonzero(kept & on_disc) <= on_disc.sum() / 3
    assert len(np.unique(outlines.name[kept & ~on_disc])) == 4  # the photo's corners


def test_the_triangulation_is_open_along_its_outlines(disc):
    padded, outlines, kept = disc
    mesh = CutTriangulation(outlines, kept)
    mesh.add(np.array([21 * (SIDE + 2) + 21, 4 * (SIDE + 2) + 4]), SIDE + 2)
    faces = mesh.faces()
    corner_values = padded.take(faces.pixels)
    near, far = (corner_values == 1).all(axis=1), (corner_values == 0.5).all(axis=1)
    area = areas(mesh.xy()[faces.points])
    assert area[near | far].sum() == pytest.approx(SIDE**2)
    assert area[near].sum() == pytest.approx(np.pi * RADIUS**2, rel=0.05)
    assert len(np.intersect1d(faces.points[near], faces.points[far])) >= 8
    assert not len(np.intersect1d(faces.vertices[near], faces.vertices[far]))


@pytest.mark.parametrize("seed", range(5))
def test_a_fan_of_triangles_covers_each_pixel_once_with_the_planes_value(seed):
    rim = np.array([(-3, -2), (19, -1), (18, 14), (-2, 13)], float)
    centre = np.random.default_rng(seed).uniform(1, 11, 2)
    xy = np.stack([rim, np.roll(rim, -1, axis=0), np.tile(centre, (4, 1))], axis=1)
    fragments = rasterise(xy, xy @ (2, 3), (12, 16))
    assert np.array_equal(np.sort(fragments.pixels), np.arange(12 * 16))
    rows, columns = np.divmod(fragments.pixels, 16)
    assert fragments.values == pytest.approx(2 * (columns + 0.5) + 3 * (rows + 0.5), abs=1e-3)


def test_triangles_between_pixel_centres_or_off_the_picture_cover_nothing():
    xy = np.array([[(0.6, 0.6), (1.4, 0.6), (1, 1.4)], [(9, 9), (12, 9), (9, 12)], [(0, 0), (2, 0), (0, 1.9)]])
    assert rasterise(xy, np.ones((3, 3)), (4, 4)).triangles.tolist() == [2]
