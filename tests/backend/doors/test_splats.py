"""Splats as plyfile reads them, composited as a viewer would."""

import numpy as np
import plyfile
import pytest
import unflat
from PIL import Image
from unflat.cli import run_command
from unflat.geometry.camera import Camera
from unflat.geometry.scene import Layer, Role, Scene
from unflat.geometry.splats import splats_of
from unflat.textures import encoded
from unflat_models.base import silent


def read(path):
    rows = plyfile.PlyData.read(path)["vertex"]
    names = ["x y z", "f_dc_0 f_dc_1 f_dc_2", "opacity", "scale_0 scale_1 scale_2", "rot_0 rot_1 rot_2 rot_3"]
    positions, harmonics, logits, scales, turns = (np.column_stack([rows[n] for n in each.split()]) for each in names)
    assert np.isfinite(np.hstack([positions, harmonics, logits, scales])).all() and (turns == (1, 0, 0, 0)).all()
    return positions, 255 * (0.5 + 0.2820948 * harmonics), 1 / (1 + np.exp(-logits[:, 0])), np.exp(scales[:, 0])


def seen(splats, origin, rays):
    """Each ray's colour and opacity."""
    positions, colours, opacities, deviations = splats
    offsets, found = positions - origin, []
    squares = (offsets**2).sum(axis=1)
    for ray in rays / np.linalg.norm(rays, axis=1, keepdims=True):
        along = offsets @ ray
        distances = (squares - along**2) / deviations**2
        hit = np.flatnonzero((distances < 9) & (along > 0))
        hit = hit[np.argsort(along[hit])]
        alpha = opacities[hit] * np.exp(-distances[hit] / 2)
        weights = alpha * np.cumprod(np.append(1, 1 - alpha))[:-1]
        found.append([*(weights @ colours[hit]), weights.sum()])
    return np.array(found)


def test_they_show_the_photo_and_what_it_hides(yard, tmp_path):
    scene = unflat.splats(yard.photo, tmp_path / "a.ply", depth=yard.depth)
    splats, camera = read(tmp_path / "a.ply"), scene.camera
    rows, columns = np.mgrid[1:64:4, 1:96:4].reshape(2, -1)
    rays = camera.rays((np.column_stack([columns, rows]) + 0.5) / camera.size) @ camera.to_world[:3, :3].T
    error = seen(splats, camera.to_world[:3, 3], rays)[:, :3] - np.asarray(Image.open(yard.photo))[rows, columns]
    assert 10 * np.log10(255**2 / np.mean(error**2)) > 30
    beside = camera.to_world[:3, 3] + camera.to_world[:3, 0] * 0.04 * scene.subject_distance
    assert seen(splats, beside, rays)[:, 3].min() > 0.95


@pytest.mark.parametrize("budget", [1000, 8000])
def test_the_command_keeps_to_the_budget(budget, yard, tmp_path):
    words = ["splats", yard.photo, "--depth", yard.depth, "-o", tmp_path / "a.ply", "--splats", budget]
    assert run_command(list(map(str, words))) == 0
    assert budget / 2 < len(read(tmp_path / "a.ply")[0]) <= budget
    assert b"SECRET" not in (tmp_path / "a.ply").read_bytes()


def test_a_rim_keeps_its_colour_beside_clear_texels():
    rim = np.zeros((512, 512, 4), np.uint8)
    rim[:, 250:263] = 200
    uv, faces = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32), np.array([(0, 1, 2), (0, 2, 3)])
    card = Layer(Role.WISPS, np.column_stack([uv - 0.5, -np.ones(4, np.float32)]), faces, uv, encoded(rim))
    colours = splats_of(Scene(Camera(512, 512, 60, np.eye(4)), (card,)), 10_000, silent).colours
    assert len(colours) > 100 and np.abs(255 * colours[:, :3] - 200).max() < 2


def test_another_format_or_count_is_refused(yard, tmp_path):
    with pytest.raises(unflat.UnflatError, match=r"must end in \.ply"):
        unflat.splats(yard.photo, tmp_path / "a.glb")
    with pytest.raises(unflat.UnflatError, match="splat budget"):
        unflat.splats(yard.photo, splats=0)


def test_a_sphere_is_closed_all_round(panorama_room, tmp_path):
    sphere = panorama_room.write_sphere(tmp_path, width=256, roofless=True)
    options = {"projection": "equirectangular", "depth_kind": "metres", "quality": "draft", "faces": 8000}
    scene = unflat.splats(sphere, tmp_path / "a.ply", depth=sphere.with_suffix(".npy"), splats=60_000, **options)
    joins = Camera(1, 1, 90, np.eye(4)).rays(np.random.default_rng(0).random((50, 2)).round() * (1, 0.3))
    rays, to_world = np.vstack([panorama_room.sphere_rays(24, 12).reshape(-1, 3), joins]), scene.camera.to_world
    found = seen(read(tmp_path / "a.ply"), to_world[:3, 3], rays @ to_world[:3, :3].T)
    true, _ = panorama_room.trace(rays / np.linalg.norm(rays, axis=1, keepdims=True) + 1e-9, roofless=True)
    assert found[:, 3].min() > 0.9 and np.median(np.abs(found[:, :3] - true)) < 4
