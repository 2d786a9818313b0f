"""Flat walls and straight edges, on drawn depth with the faults that estimates have."""

import numpy as np
import pytest
from unflat.geometry.camera import Camera
from unflat.geometry.placement import Placement
from unflat.geometry.surface import planes
from unflat.geometry.surface.clean import clean_surface
from unflat_models.checks.self_test import render_room
from unflat_models.estimate import Estimate
from unflat_models.refinement.plumb_lines import Plumb
from unflat_models.refinement.poles import with_whole_poles
from unflat_models.refinement.wires import with_whole_wires

HEIGHT, WIDTH = 768, 1024
ROWS, COLUMNS = np.indices((HEIGHT, WIDTH), np.float32)
NO_SKY = np.zeros((HEIGHT, WIDTH), np.float32)


def picture_of(mask):
    return np.dstack([np.where(mask, 40, 200).astype(np.uint8)] * 3)


def flattened(inverse_depth, sky):
    return planes.flattened(Estimate(inverse_depth, sky, 60, np.array([0, 1, 0]), "test")).inverse_depth


@pytest.fixture
def straightened(as_photo):
    def run(rgb, inverse_depth, sky, pitch=0.0):
        """The inverse depth after the solve, and the sky."""
        size, up = sky.shape[::-1], np.array([0, np.cos(pitch), np.sin(pitch)])
        inverse_depth, sky = with_whole_poles(rgb, inverse_depth, sky, Plumb(size, 60, up))
        camera, is_sky = Camera(*size, 60, np.eye(4)), sky > 0.5
        placed = Placement(camera, inverse_depth, ~is_sky, is_sky, 1.0, up, False, np.zeros_like(is_sky))
        surface = clean_surface(as_photo(rgb), placed, max(size), is_solved=True)
        return surface.inverse_depth, ~surface.land

    return run


def waviness(values):
    places = np.arange(len(values))
    return np.abs(values / np.polyval(np.polyfit(places, values, 1), places) - 1).max()


@pytest.mark.parametrize("lean", [0, 0.4, -1.5])
def test_a_wavering_pole_is_straightened_and_keeps_its_slope(straightened, lean):
    is_pole = (np.abs(COLUMNS - 512 - lean * (ROWS - 384)) < 5 * np.hypot(1, lean)) & (np.abs(ROWS - 384) < 250)
    true = 0.7 + ROWS / 2000
    wavering = np.where(is_pole, true * (1 + 0.05 * np.sin(ROWS / 15)), 0.3).astype(np.float32)
    found, _ = straightened(picture_of(is_pole), wavering, NO_SKY)
    middle = is_pole & (np.abs(ROWS - 384) < 230)
    assert np.abs(found / true - 1)[middle].mean() < np.abs(wavering / true - 1)[middle].mean() / 3
    is_beside = np.abs(COLUMNS - 512 - lean * (ROWS - 384)) > 9 * np.hypot(1, lean)
    is_beyond = np.abs(ROWS - 384) > 262  # a tip that is cut at a slant is squared off
    assert (found[is_beside | is_beyond] < 0.31).all()


@pytest.mark.parametrize("into_sky", [False, True])
def test_a_stretch_of_pole_that_has_melted_comes_back(straightened, into_sky):
    is_pole = (np.abs(COLUMNS - 500) < 4) & (ROWS > 100)
    is_kept = is_pole & (np.abs(ROWS - 300) > 60)
    sky = np.float32(~is_kept & into_sky)
    found, found_sky = straightened(picture_of(is_pole), np.where(is_kept, 1, 0.3).astype(np.float32), sky)
    assert found[120:750, 500] == pytest.approx(1, abs=0.01)
    assert not found_sky[120:750, 500].any()
    assert (found_sky[:, 510] == into_sky).all()


def test_a_pole_is_straightened_through_the_places_where_its_edge_is_lost(straightened):
    is_pole = (np.abs(COLUMNS - 500) < 5) & (np.abs(ROWS - 384) < 300)
    picture = picture_of(is_pole | (ROWS % 60 < 15))  # no piece of its edge is long enough by itself
    sagging = np.where(is_pole, 1 - 0.3 * np.exp(-(((ROWS - 400) / 40) ** 2)), 0.3).astype(np.float32)
    found, _ = straightened(picture, sagging, NO_SKY)
    assert found[150:620, 500].min() > 0.93


@pytest.mark.parametrize("pitch", [0, 0.4, -0.3])
def test_a_post_whose_depth_follows_its_background_stands_upright(straightened, pitch):
    is_post = (np.abs(COLUMNS - 512) < 5) & (np.abs(ROWS - 384) < 300)
    terraced = np.where(is_post, np.select([ROWS < 250, ROWS < 450], [0.5, 1], 0.8), 0.2).astype(np.float32)
    found, _ = straightened(picture_of(is_post), terraced, NO_SKY, pitch)
    rise = (384 - ROWS[110:660, 512]) / (512 / np.tan(np.pi / 6))
    along_the_ground = (np.cos(pitch) + rise * np.sin(pitch)) / found[110:660, 512]
    assert np.ptp(along_the_ground) < 0.02 * along_the_ground.mean()


def two_towers_and_a_wire():
    is_tower = (np.abs(COLUMNS - 100) < 30) | (np.abs(COLUMNS - 900) < 30)
    is_wire = (np.abs(ROWS - 300 + ((COLUMNS - 500) / 40) ** 2) < 0.8) & (np.abs(COLUMNS - 500) < 400)
    return is_tower, is_wire, np.where(COLUMNS < 500, 1, 0.5).astype(np.float32)


def test_a_wire_that_was_found_in_pieces_runs_whole_from_one_end_to_the_other():
    is_tower, is_wire, depth = two_towers_and_a_wire()
    sky = np.float32(~(is_tower | (is_wire & (COLUMNS % 200 < 20))))
    found, found_sky = with_whole_wires(picture_of(is_tower | is_wire), depth, sky)
    assert not found_sky[is_wire].any() and (found_sky[~is_wire & ~is_tower] == 1).all()
    along = (found * is_wire).max(axis=0)[140:860]
    assert along[0] > 0.9 and along[-1] < 0.6 and np.abs(np.diff(along)).max() < 0.01
    assert (found[is_tower] == depth[is_tower]).all()


def test_vapour_trails_and_brush_strokes_stay_in_the_sky():
    is_tower, is_wire, depth = two_towers_and_a_wire()
    sky = np.float32(~is_tower)
    for is_line in (is_wire & (np.abs(COLUMNS - 500) < 200), ROWS % 5 < 2):
        assert (with_whole_wires(picture_of(is_tower | is_line), depth, sky)[1] == sky).all()


def test_the_edge_of_a_wall_is_straightened_with_the_wall_beside_it(straightened):
    is_wall = COLUMNS > 400
    wavering = np.where(is_wall, 1 + 0.03 * np.sin(ROWS / 40), 0.3).astype(np.float32)
    found, _ = straightened(picture_of(is_wall), wavering, NO_SKY)
    assert waviness(found[20:-20, 403]) < 0.005
    assert np.abs(np.diff(found[:, 402:], axis=1)).max() < 0.006  # and no ledge is left


def test_a_wavy_wall_is_flattened_and_a_head_before_it_is_not():
    wall, from_centre = 0.3 + COLUMNS / 8000, np.hypot(ROWS - 384, COLUMNS - 512)
    waves = 1 + 0.005 * np.sin(ROWS / 12) * np.sin(COLUMNS / 12)
    scene = np.where(from_centre < 130, 1 + np.sqrt(np.abs(130**2 - from_centre**2)) / 1000, wall * waves)
    found, is_wall = flattened(scene.astype(np.float32), NO_SKY), from_centre > 140
    assert np.abs(found / wall - 1)[is_wall].mean() < 0.25 * np.abs(waves - 1).mean()
    assert np.ptp(found[from_centre < 120]) > 0.9 * np.ptp(scene[from_centre < 120])


def test_true_depth_is_left_as_it_is(straightened):
    room = render_room(768, 576)
    true, sky = room.truth.inverse_depth.astype(np.float32), room.truth.sky
    found, _ = straightened(room.rgb, flattened(true, sky), sky)
    assert found.dtype == np.float32 and np.abs(found / true - 1).mean() < 0.002


@pytest.mark.parametrize("shape", [(8, 8), (8, 128), (144, 9), (40, 30)])
@pytest.mark.parametrize("sky_share", [0, 0.1])
def test_noise_of_any_shape_stays_a_sound_estimate(straightened, shape, sky_share):
    rng = np.random.default_rng(0)
    sky = np.float32(rng.random(shape) < sky_share)
    stripes = picture_of(np.indices(shape)[1] % 16 < 8)
    noise = rng.lognormal(0, 1, shape).astype(np.float32)
    found, found_sky = straightened(stripes, flattened(noise, sky), sky)
    assert found.shape == found_sky.shape == shape and np.isfinite(found).all() and found.min() > 0
