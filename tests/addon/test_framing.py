"""Framing, on drawn depth grids: figures whose heads are known."""

from dataclasses import replace

import numpy as np
import pytest

MOVES = ["PUSH_IN", "PULL_OUT", "SLIDE", "CRANE", "ORBIT", "DOLLY_ZOOM", "LOOP", "SWAY"]
ASPECTS = [None, 16 / 9, 9 / 16, 1, 4 / 5]


@pytest.fixture
def draw(addon):
    """Figures (across, top, bottom, head radius) 2 m before a wall at 6 m. Gives the grid and their cells."""
    grids = addon("planning.depth_grid")

    def run(aspect, *figures):
        down, across = np.meshgrid(*[np.linspace(0, 1, grids.GRID)] * 2, indexing="ij")
        heads = bodies = np.zeros(down.shape, bool)
        for middle, top, bottom, radius in figures:
            aside = (across - middle) * aspect
            heads = heads | (np.hypot(aside, down - top - radius) < radius)
            bodies = bodies | ((np.abs(aside) < 1.4 * radius) & (down > top + 1.8 * radius) & (down < bottom))
        half = 0.4 * np.array([aspect, 1]) / max(aspect, 1)
        outer = 6 * grids.edges_of(grids.unproject(grids.grid_tangents(half + 0.04)))
        depth = np.where(heads | bodies, 2.0, 6.0)
        return grids.DepthGrid(half, np.array([0.0, 1, 0]), depth, depth < 0, 0.2, None, outer), heads, heads | bodies

    return run


@pytest.fixture
def plan(addon):
    def run(grid, move, aspect, **more):
        planning, aspect = addon("planning.planning"), aspect or grid.half_tangents[0] / grid.half_tangents[1]
        request = planning.Request(addon("planning.moves").MOVES[move], aspect, **more)
        return planning.plan(grid, addon("planning.subject").find_subject(grid, request.pivot), request)

    return run


def on_screen(shot, points):
    """(times, n, 2), from -1 to 1 within the frame, also between the times that planning looks at."""
    seen = np.array(
        [pose.to_camera(points) * (pose.zoom, pose.zoom, 1) for pose in map(shot.pose, np.linspace(0, 1, 24))]
    )
    return (seen[..., :2] / np.where(seen[..., 2:] < 0, -seen[..., 2:], np.nan) - shot.centre) / shot.half_tangents


def assert_moves_and_shows_no_edge(grid, shot):
    wall = on_screen(shot, np.array([[0.0, 0.0, -6.0], [1.0, 1.0, -6.0]]))
    figure = on_screen(shot, np.array([[0.0, 0.0, -2.0], [1 / 3, 1 / 3, -2.0]]))
    assert np.ptp(wall - figure, axis=0).max() > 0.025
    assert np.abs(on_screen(shot, grid.edges.reshape(-1, 3))).max(axis=-1).min() >= 1


@pytest.mark.parametrize("move", MOVES)
def test_a_portrait_keeps_its_head_with_headroom_in_every_shape(draw, plan, move):
    for top in (0.05, 0.2):
        grid, head, _ = draw(2 / 3, (0.42, top, 1.1, 0.13))
        for aspect in ASPECTS:
            shot = plan(grid, move, aspect)
            places = on_screen(shot, grid.points[head])
            assert np.abs(places).max() < 1
            assert places[..., 1].max() < 0.98
            assert_moves_and_shows_no_edge(grid, shot)


@pytest.mark.parametrize("move", MOVES)
def test_a_figure_that_fills_the_photo_stays_whole(draw, plan, move):
    grid, _, figure = draw(1.6, (0.3, 0.06, 0.94, 0.13))
    for aspect in (None, 9 / 16, 1):
        shot = plan(grid, move, aspect)
        assert np.abs(on_screen(shot, grid.points[figure])).max() < 1
        assert_moves_and_shows_no_edge(grid, shot)


@pytest.mark.parametrize("move", MOVES)
def test_a_group_keeps_all_its_heads_or_says_so(draw, plan, move):
    people = [(0.1, 0.3, 1.1, 0.06), (0.3, 0.2, 1.1, 0.06), (0.55, 0.35, 1.1, 0.07), (0.9, 0.25, 1.1, 0.06)]
    grid, heads, _ = draw(1.5, *people)
    for aspect in (None, 16 / 9):
        shot = plan(grid, move, aspect)
        assert shot.is_roomy and np.abs(on_screen(shot, grid.points[heads])).max() < 1
        assert_moves_and_shows_no_edge(grid, shot)
    assert not plan(grid, move, 9 / 16).is_roomy


@pytest.mark.parametrize("move", MOVES)
def test_a_hat_stays_in_frame_but_a_branch_behind_the_head_does_not_count(addon, draw, plan, move):
    grid, _, _ = draw(3 / 4, (0.5, 0.25, 1.1, 0.15))
    hat = np.zeros_like(grid.is_sky)
    hat[4:26, 45:51] = grid.depth[4:26, 45:51] > 2
    grid.depth[hat] = 2.4
    for aspect in ASPECTS:
        assert np.abs(on_screen(plan(grid, move, aspect), grid.points[hat])).max() < 1

    grid, _, _ = draw(3 / 4, (0.5, 0.25, 1.1, 0.15))
    grid.depth[:] = np.where(hat, 10, np.where(grid.depth > 2, 40, 2))
    assert addon("planning.subject").find_subject(grid).top[0, 2] == -2


@pytest.mark.parametrize("move", MOVES)
def test_a_head_that_touches_the_top_edge_is_cut_there_by_a_sliver_at_most(draw, plan, move):
    grid, head, _ = draw(2 / 3, (0.42, 0.005, 1.1, 0.13))
    shot = plan(grid, move, None)
    assert on_screen(shot, grid.points[head])[..., 1].max() < 1.07
    assert_moves_and_shows_no_edge(grid, shot)


@pytest.mark.parametrize(("move", "axis"), [("ORBIT", 0), ("SLIDE", 0), ("CRANE", 1)])
def test_a_risky_move_is_smaller_and_leans_to_its_safe_side(draw, plan, move, axis):
    grid, _, _ = draw(1.5, (0.5, 0.35, 0.75, 0.06))

    def travel(risks, **more):
        shot = plan(replace(grid, risks=np.array(risks)), move, None, **more)
        return np.array([pose.position[axis] for pose in shot.poses])

    safe, risky, one_sided = travel([0, 0, 0, 0]), travel([0.1] * 4), travel([0.1, 0.1, 0, 0])
    assert 0.5 * np.ptp(safe) < np.ptp(risky) < 0.7 * np.ptp(safe)
    assert one_sided.max() > -2 * one_sided.min() > 0
    assert np.sign(one_sided[-1]) == np.sign(safe[-1])
    assert np.ptp(travel([0.1] * 4, strength=2)) == pytest.approx(2 * np.ptp(risky), rel=0.05)


def test_an_orbit_takes_no_margin_for_more_headroom_than_the_photo_has(draw, plan):
    grid, _, _ = draw(1, (0.5, 0.04, 1.1, 0.15))
    assert on_screen(plan(grid, "ORBIT", None), grid.points[0, 40:56])[..., 1].min() > 1


@pytest.mark.parametrize("move", MOVES)
def test_no_margin_shows_above_a_head_that_the_photo_cuts_off(draw, plan, move):
    grid, _, _ = draw(1.5, (0.5, -0.15, 1.1, 0.35))
    shot = plan(grid, move, None)
    assert on_screen(shot, grid.points[0, 40:56])[..., 1].min() > 0.99
    assert_moves_and_shows_no_edge(grid, shot)


def test_a_picked_pivot_stays_in_a_narrow_frame(draw, plan):
    grid, _, _ = draw(2 / 3, (0.5, 0.05, 0.95, 0.1))
    shoes = grid.point_at(0.5, 0.9)
    assert np.abs(on_screen(plan(grid, "PUSH_IN", 16 / 9, pivot=shoes), shoes[None])).max() < 1


def test_in_any_scene_and_at_any_strength_the_frame_stays_inside_the_photo(addon, plan):
    grids, random = addon("planning.depth_grid"), np.random.default_rng(5)
    for index in range(32):
        blocks = np.exp(random.uniform(0, random.uniform(0.1, 5), (4, 4)))
        depth = np.kron(blocks, np.ones((grids.GRID // 4,) * 2)) * 10 ** random.uniform(-2, 3)
        pitch = random.uniform(-1.6, 1)
        up = np.array([0, np.cos(pitch), -np.sin(pitch)])
        grid = grids.DepthGrid(random.uniform(0.15, 1, 2), up, depth, depth < 0, 0.1 * np.median(depth))
        pivot = grid.point_at(*random.uniform(0.1, 0.9, 2)) if index % 3 else None
        aspect, strength = random.choice([9 / 16, 1, 16 / 9]), random.choice([1, 5])
        shot = plan(grid, MOVES[index % len(MOVES)], aspect, strength=strength, pivot=pivot)
        assert shot.amplitude > 0 and shot.half_tangents.min() > 0
        assert np.nanmin(np.abs(on_screen(shot, grid.edges.reshape(-1, 3))).max(axis=-1)) >= 1
