"""What a moved camera uncovers."""

import math

import numpy as np
import pytest
from unflat.geometry.build import mesh_scene
from unflat.geometry.options import SceneOptions
from unflat.geometry.scene import COVERED_MOVE
from unflat_models.base import Quality
from unflat_models.imaging import erode

ROWS, COLUMNS = np.mgrid[:180, :240]
BLUE, GREEN, RED = (60, 90, 250), (40, 150, 40), (240, 10, 10)


def covered_moves(scene):
    sideways = [(math.cos(angle), math.sin(angle), 0) for angle in np.arange(8) * math.pi / 4]
    return COVERED_MOVE * scene.subject_distance * np.array([*sideways, (0, 0, 1), (0, 0, -1)])


@pytest.mark.parametrize("quality", [Quality.DRAFT, Quality.STANDARD])
def test_no_sky_shows_behind_a_ridge_and_the_near_ground_does_not_run_out(as_photo, as_estimate, look, quality):
    skyline = 50 + 8 * np.sin(COLUMNS / 17)
    inverse_depth = 0.002 * np.exp((ROWS - 50) / 22)  # from 500 m to under 2
    ridge = 0.008 * np.square(COLUMNS - 40) < ROWS - 85
    depth = np.where(skyline > ROWS, np.inf, 1 / (inverse_depth + 0.12 * ridge))
    rgb = np.where(np.isinf(depth)[..., None], BLUE, GREEN)
    scene = mesh_scene(as_photo(rgb), as_estimate(depth), SceneOptions(quality=quality))
    for move in covered_moves(scene):
        if move[1:].min() > -0.1:  # or the camera would be under the ground, or past it
            seen_depth, seen = look(scene, move)
            assert np.isfinite(seen_depth).all()
            assert np.abs(seen[70:, :, :3] - GREEN).max() < 40


def test_a_long_lens_sees_no_edge_of_the_scene(as_photo, as_estimate, look):
    estimate = as_estimate(np.where(ROWS < 60, np.inf, 10.0)).through_lens(15)
    scene = mesh_scene(as_photo(np.where(ROWS[..., None] < 60, BLUE, GREEN)), estimate, SceneOptions())
    for move in covered_moves(scene):
        seen_depth, seen = look(scene, move)
        assert np.isfinite(seen_depth).all()
        assert seen[165:, :, 2].max() < 100


def test_the_fill_holds_no_copy_of_a_large_near_thing(as_photo, as_estimate, look):
    thing = np.hypot(ROWS - 90, COLUMNS - 120) < 70
    rgb = np.where(thing[..., None], RED, GREEN)
    scene = mesh_scene(as_photo(rgb), as_estimate(np.where(thing, 2.0, 3.0)), SceneOptions())
    depth, colour = look(scene, only=["Fill"])
    assert colour[erode(thing, 1), 0].max() < 70
    assert depth.min() > 2.9


def test_a_move_is_risky_only_to_the_side_where_it_uncovers_a_busy_background(as_photo, as_estimate):
    thing = (np.abs(ROWS - 90) < 50) & (np.abs(COLUMNS - 120) < 40)
    busy = (COLUMNS > 120) & (ROWS // 4 % 2 == 0)
    rgb = np.where(thing[..., None], RED, np.dstack([100 + 100 * busy] * 3))
    left, _, right, _ = mesh_scene(as_photo(rgb), as_estimate(np.where(thing, 2.0, 4.0)), SceneOptions()).risks
    assert right > 3 * left >= 0


@pytest.mark.parametrize("turns", range(4))
def test_a_thing_that_the_edge_cuts_has_no_hairline_there(as_photo, as_estimate, look, turns):
    table = (ROWS > 60) & (ROWS < 120) & (COLUMNS > 170)
    rgb, depth = (np.rot90(each, turns) for each in (np.dstack([250 * ~table] * 3), np.where(table, 3.0, 8.0)))
    scene = mesh_scene(as_photo(rgb), as_estimate(depth, measured=False), SceneOptions())
    outwards = np.array([math.cos(turns * math.pi / 2), math.sin(turns * math.pi / 2), 0])
    for distance in (0.2, 0.205, 0.21):
        depth, colour = look(scene, distance * outwards)
        assert colour[erode(depth < 4, 8), :3].max() < 30


def test_a_hidden_surface_leaves_no_line_on_the_one_behind_it(as_photo, as_estimate, look):
    rows, columns = np.mgrid[:600, :800]
    distance = np.hypot(rows - 300, columns - 400)
    head, face = distance < 160, distance < 130
    rgb = np.where(face[..., None], RED, np.dstack([250 * ~head] * 3))
    depth = np.select([face, head], [2.0, 2.5], 8.0)[::2, ::2]
    scene = mesh_scene(as_photo(rgb), as_estimate(depth, measured=False), SceneOptions())
    for move in covered_moves(scene):
        depth, colour = look(scene, move)
        assert colour[erode(depth > 7, 4), :3].min() > 200
