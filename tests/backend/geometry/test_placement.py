import math

import numpy as np
import pytest
from unflat.geometry.build import mesh_scene, place
from unflat.geometry.options import SceneOptions
from unflat.geometry.placement import EYE_HEIGHT, FAR_LIMIT
from unflat_models.base import UnflatError
from unflat_models.imaging import pixel_centres


@pytest.fixture
def placed(yard, as_photo, as_estimate):
    def run(depth=yard.depth, up=(0, 1, 0), **options):
        """The camera, and each pixel's place in the world."""
        scene, metres = place(as_photo(yard.rgb), as_estimate(depth, up=up), SceneOptions(**options))
        camera = scene.camera
        return camera, camera.world_points(pixel_centres((192, 144)), np.where(np.isinf(metres), 0, metres))

    return run


@pytest.mark.parametrize("up", [(0, 1, 0), (0.12, 1, -0.15)])
def test_the_floor_is_level_at_zero_even_if_the_up_vector_is_off(yard, placed, up):
    camera, points = placed(up=up)
    assert np.abs(points[yard.floor][:, 2]).max() < 0.02
    assert camera.to_world[2, 3] == pytest.approx(1.2, abs=0.01)
    assert points[yard.post][:, 1] == pytest.approx(3.5, abs=0.02)


def test_a_table_top_is_not_the_floor(yard, placed):
    depth = yard.depth.copy()
    depth[110:, :150] = np.minimum(depth[110:, :1] * 0.4, depth[110:, :150])
    assert placed(depth)[0].to_world[2, 3] == pytest.approx(1.2, abs=0.02)


@pytest.mark.parametrize(("columns", "is_floor"), [(30, False), (192, True)])
def test_only_a_large_slope_is_the_floor_of_a_pitched_camera(yard, placed, columns, is_floor):
    down = math.radians(35)
    heights = (71.5 - np.arange(104, 144)[:, None]) / yard.focal
    depth = np.full((144, 192), 2.0)
    depth[104:, :columns] = 1.4 / (math.sin(down) - heights * math.cos(down))
    assert placed(depth)[0].to_world[2, 2] == pytest.approx(math.sin(down) * is_floor, abs=0.01)


@pytest.mark.parametrize("up", [(0.2, 1, 0.3), (0, 0, -1)])
def test_without_a_floor_the_up_vector_and_eye_height_serve(placed, up):
    camera, _ = placed(np.full((144, 192), 3.0), up)
    turn = camera.to_world[:3, :3]
    assert turn @ up == pytest.approx((0, 0, np.linalg.norm(up)), abs=1e-5)
    assert np.linalg.det(turn) == pytest.approx(1)
    assert camera.to_world[2, 3] == EYE_HEIGHT


def test_levelling_can_be_turned_off(placed):
    camera, _ = placed(np.full((144, 192), 3.0), (0.2, 1, 0.3), level=False)
    assert camera.to_world[:3, 2] == pytest.approx((0, -1, 0))


def test_the_cameras_height_sets_the_size(yard, placed):
    camera, points = placed(camera_height=3)
    assert camera.to_world[2, 3] == pytest.approx(3)
    assert np.abs(points[yard.floor][:, 2]).max() < 0.05


def test_a_known_distance_sets_the_size(yard, placed):
    _, points = placed(known_distance=(96.5 / 192, 40.5 / 144, 10.5 / 192, 130.5 / 144, 7))
    assert math.dist(points[40, 96], points[130, 10]) == pytest.approx(7, rel=1e-5)
    assert np.abs(points[yard.floor][:, 2]).max() < 0.05
    with pytest.raises(UnflatError, match="sky"):
        placed(known_distance=(0.1, 0.01, 0.5, 0.5, 7))


def test_depth_strength_deepens_and_flattens(yard, placed):
    ranges = [np.ptp(placed(depth_strength=strength)[1][~yard.sky][:, 1]) for strength in (0, 0.5, 1, 2)]
    assert ranges == sorted(ranges)
    assert ranges[0] < 0.02


@pytest.mark.parametrize(
    "options",
    [
        {"faces": 0},
        {"points": -1},
        {"points": 1e6},
        {"known_distance": (0, 1, 1)},
        {"known_distance": (0, 1, 1e-9, 1, 1)},
        {"depth_strength": math.nan},
        {"camera_height": 0},
        {"relief_width_mm": math.inf},
        {"known_distance": (0.5, 0.5, 0.5, 0.5, 1)},
        {"known_distance": (0.1, 0.5, 0.5, 0.5, 1), "camera_height": 2},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(UnflatError):
        SceneOptions(**options)


@pytest.mark.parametrize("measured", [False, True])
def test_a_far_horizon_and_its_sky_do_not_dwarf_the_scene(yard, as_photo, as_estimate, measured):
    drop = (np.arange(144.0)[:, None].repeat(192, axis=1) - 39.95) / 200
    depth = np.where(drop > 0, 1.6 / drop, np.inf)  # a plain that ends 6 km away
    photo, estimate = as_photo(yard.rgb), as_estimate(depth, measured=measured)
    scene, metres = place(photo, estimate, SceneOptions())
    assert metres[60:] == pytest.approx(depth[60:], rel=1e-4)
    assert (np.diff(metres[40:, 0]) < 0).all()
    assert (metres[40:].max() > FAR_LIMIT * scene.subject_distance) == measured
    *land, sky = mesh_scene(photo, estimate, SceneOptions(faces=2000, quality="draft", level=False)).layers
    assert 1.1 < sky.vertices[:, 1].min() / max(layer.vertices[:, 1].max() for layer in land) < 1.3
