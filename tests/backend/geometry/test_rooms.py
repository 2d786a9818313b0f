"""Finding a room, holding depth to it, and its shell. Rooms are ray-traced, so that their true walls are known."""

import runpy
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import trimesh
import unflat
from unflat.analysis import Analysis, stored
from unflat.geometry.camera import Camera
from unflat.geometry.disocclusion.continuation import continued
from unflat.geometry.rooms.finding import with_room
from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.walls import wall_targets
from unflat_models.base import UnflatError
from unflat_models.estimate import Estimate
from unflat_models.imaging import pixel_centres
from unflat_models.refinement.vanishing_points import with_axes

TRACED = runpy.run_path(str(Path(__file__).parents[2] / "panorama_room.py"))
SIZE = (256, 192)
CAMERA = Camera(*SIZE, 85.0, np.eye(4))
RAYS = CAMERA.rays(pixel_centres(SIZE))
AXES = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)]) @ cv2.Rodrigues(np.array([-0.1, 0.25, 0]))[0]


def l_shaped_room():
    """Its picture, with a grid on every plane, and its inverse depth. A block fills the far right corner."""
    along = RAYS @ AXES.T
    depth = np.maximum((-2, -1, -1.5) / along, (3, 6, 1.2) / along).min(axis=-1)
    low, high = (1, 4, -2) / along, (4, 7, 2) / along
    enters, leaves = np.minimum(low, high).max(axis=-1), np.maximum(low, high).min(axis=-1)
    depth = np.where((enters > 0) & (enters < leaves), np.minimum(enters, depth), depth)
    squares = np.floor(along * depth[..., None] / 0.7 + 0.123).sum(axis=-1) % 2
    return cv2.blur(np.dstack([80 + 100 * squares] * 3).astype(np.uint8), (2, 2)), (1 / depth).astype(np.float32)


@pytest.fixture(scope="module")
def skewed():
    """As a model might give it: its corners are out of square, and its up vector is wrong by 3°."""
    rgb, inverse_depth = l_shaped_room()
    up = cv2.Rodrigues(np.array([0.05, 0, 0]))[0] @ AXES[2]
    inverse_depth = inverse_depth + RAYS @ np.array([0.02, 0.02, -0.02], np.float32)
    return with_axes(Estimate(inverse_depth, np.zeros_like(inverse_depth), 85.0, up, "test"), rgb)


def error(inverse_depth):
    ratios = inverse_depth / l_shaped_room()[1]
    return np.abs(ratios / np.median(ratios) - 1).mean()


def test_a_skewed_room_is_made_square_and_keeps_its_inner_corner(skewed):
    squared = with_room(skewed, CAMERA)
    room = squared.room
    assert np.abs(room.axes - AXES).max() < 0.01
    assert error(squared.inverse_depth) < error(skewed.inverse_depth) / 2
    assert error(room.cast(RAYS)[0]) < 0.02
    ahead = room.faces[room.normals[:, 1] == -1, 0, 1] * 1.5 / room.camera_height
    assert np.unique(ahead) == pytest.approx([4, 6], rel=0.05)


def test_the_axes_are_stored_and_damaged_ones_are_refused(skewed):
    analysis = Analysis(skewed, *SIZE, 85.0, "model")
    assert np.array_equal(stored.restore(stored.store(analysis)).estimate.axes, skewed.axes)
    with pytest.raises(UnflatError, match="damaged"):
        stored.restore(stored.store(replace(analysis, estimate=replace(skewed, axes=skewed.axes * np.nan))))


def test_a_bulge_in_a_wall_is_drawn_flat(skewed):
    room = with_room(skewed, CAMERA).room
    flat = room.cast(RAYS)[0]
    bulging = flat * (1 + 0.04 * np.exp(-np.square((pixel_centres(SIZE) - (0.5, 0.4)) / 0.2).sum(axis=-1)))
    target, _ = wall_targets(room, CAMERA, bulging.astype(np.float32))
    assert np.abs(target / flat - 1).max() < 0.01


@pytest.mark.parametrize(("far_side", "expected"), [(0.5, 0.7), (0.2, 0.2)], ids=["a wall", "a view through a window"])
def test_what_is_hidden_ends_on_the_rooms_planes(far_side, expected):
    inverse_depth, bounds = np.full((40, 60), far_side, np.float32), np.full((40, 60), 0.5, np.float32)
    inverse_depth[:, 20:], bounds[:, 30:] = 2, 0.7
    surface = Surface(inverse_depth, sky=0.05, jump=0.04, stray=0, bounds=bounds)
    assert continued(surface, 100, np.zeros((40, 60), bool)).inverse_depth[20, 45] == pytest.approx(expected)


def test_a_sphere_gives_the_closed_room(tmp_path):
    photo = TRACED["write_sphere"](tmp_path, 256)
    options = {"depth": photo.with_suffix(".npy"), "projection": "equirectangular", "quality": "draft", "faces": 3000}
    unflat.mesh(photo, tmp_path / "shell.stl", shell=True, layers=["shell"], **options)
    shell = trimesh.load(tmp_path / "shell.stl")
    assert shell.is_watertight
    assert len(shell.faces) == 12
    assert shell.volume < 0  # it faces inwards
    assert shell.bounds == pytest.approx(np.array([(-2, -3.5, 0), (3, 4, 2.7)]), abs=0.05)


def test_a_shell_goes_only_with_a_mesh(tmp_path):
    with pytest.raises(UnflatError, match="only with a mesh"):
        unflat.mesh(TRACED["write_corner"](tmp_path), shell=True, relief=True)
