"""Scenes and maps of panoramas whose depth is known."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
import unflat
from PIL import Image
from unflat import pipeline
from unflat.analysis import stored
from unflat.depth_maps.reading import read_depth
from unflat.geometry.meshing.rasterise import rasterise
from unflat.options import Options, SceneKind
from unflat.photo import open_photo, read_photo
from unflat.pipeline.layouts import Inputs
from unflat.textures import decoded
from unflat_models.base import UnflatError, silent
from unflat_models.panorama.views import View
from unflat_models.projection import Panorama

CUBE = [View(yaw, pitch, 92, 92) for yaw, pitch in ((0, 0), (90, 0), (180, 0), (270, 0), (0, 90), (0, -90))]
SIDE = 160
MEASURED = {"depth_kind": "metres", "quality": "draft"}


@pytest.fixture(scope="module", params=[False, True], ids=["room", "yard"])
def sphere(request, panorama_room, tmp_path_factory):
    return panorama_room.write_sphere(tmp_path_factory.mktemp("sphere"), roofless=request.param)


@pytest.fixture(scope="module")
def scene(sphere):
    return unflat.mesh(sphere, depth=sphere.with_suffix(".npy"), faces=60_000, **MEASURED)


def look(scene, view, move=(0, 0, 0), without=()):
    """Inverse depth, 0 in holes, and colours."""
    nearest, colours = np.zeros(SIDE * SIDE), np.zeros((SIDE * SIDE, 3), np.uint8)
    to_world = scene.camera.to_world
    for layer in (layer for layer in scene.layers if layer.name not in without):
        points = ((layer.vertices - to_world[:3, 3]) @ to_world[:3, :3] - move) @ view.axes.T
        faces = layer.faces[(-points[:, 2] > 0.1 * np.linalg.norm(points, axis=1))[layer.faces].all(axis=1)]
        inverse_depth = -1 / np.minimum(points[:, 2], -1e-6)
        xy = (points[:, :2] * inverse_depth[:, None] / view.half_tangents * (1, -1) + 1) * SIDE / 2
        drawn = [rasterise(xy[faces], (inverse_depth * each)[faces], (SIDE, SIDE)) for each in (1, *layer.uv.T)]
        order = np.argsort(drawn[0].values)
        own, u, v = maps = np.zeros((3, SIDE * SIDE), np.float32)
        maps[:, drawn[0].pixels[order]] = [each.values[order] for each in drawn]
        texture = decoded(layer.texture)
        x, y = u / (own + 1e-20) * texture.shape[1] - 0.5, (1 - v / (own + 1e-20)) * texture.shape[0] - 0.5
        shown = cv2.remap(texture, x[None], y[None], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
        colours[own > nearest], nearest = shown[own > nearest], np.maximum(own, nearest)
    return nearest.reshape(SIDE, SIDE), colours.reshape(SIDE, SIDE, 3)


def test_from_the_centre_every_direction_shows_the_panorama(sphere, scene):
    picture = np.asarray(Image.open(sphere))
    for view in CUBE:
        assert cv2.PSNR(look(scene, view)[1], view.take(picture, Panorama(), (SIDE, SIDE), cv2.INTER_LINEAR)) > 38


@pytest.mark.parametrize("way", [(1, 0, 0), (-0.6, 0.8, 0), (0, -0.6, 0.8)])
def test_a_moved_camera_sees_no_hole(scene, way):
    assert all(look(scene, view, 0.1 * scene.subject_distance * np.array(way))[0].all() for view in CUBE)


def test_the_surface_alone_is_closed_at_the_join_and_the_poles(panorama_room, tmp_path):
    """In a round room, every edge has a face on both sides."""
    path = panorama_room.write_sphere(tmp_path, width=250)
    rays = panorama_room.sphere_rays(250, 125)
    np.save(tmp_path / "bare.npy", 3 + rays @ (0.5, 0.7, -0.4))
    surface = unflat.mesh(path, depth=tmp_path / "bare.npy", faces=20_000, **MEASURED).layers[0]
    assert trimesh.Trimesh(surface.vertices, surface.faces).is_watertight


def test_it_stands_level_on_its_floor_at_its_real_size(scene, panorama_room):
    assert scene.camera.to_world[2, 3] == pytest.approx(panorama_room.EYE_HEIGHT, rel=0.01)
    vertices = scene.layers[0].vertices
    assert vertices.min(axis=0) == pytest.approx((-2, -3.5, 0), abs=0.06)
    assert vertices.max(axis=0) == pytest.approx((3, 4, 2.7), abs=0.1)


@pytest.mark.parametrize("faces", [2000, 9000])
def test_the_face_budget_holds(sphere, faces):
    scene = unflat.mesh(sphere, depth=sphere.with_suffix(".npy"), faces=faces, **MEASURED)
    assert faces / 2 < sum(len(layer.faces) for layer in scene.layers) <= faces
    assert all(look(scene, view)[0].all() for view in CUBE)


def test_the_sky_is_a_dome_round_everything(sphere, scene):
    distances = {
        each.name: np.linalg.norm(each.vertices - scene.camera.to_world[:3, 3], axis=1) for each in scene.layers
    }
    assert ("Sky" in distances) == np.isinf(np.load(sphere.with_suffix(".npy"))).any()
    if "Sky" in distances:
        assert np.ptp(distances["Sky"]) < 1e-3 and distances["Sky"].min() > distances["Surface"].max()
        assert all(look(scene, view, without=("Surface", "Fill"))[0].all() for view in CUBE)


def test_a_sweep_is_a_cylinder(panorama_room, tmp_path):
    panorama = Panorama.of_square_pixels("cylindrical", 200, (480, 150))
    colours, distance = panorama_room.trace(panorama.pixel_rays((480, 150)))
    Image.fromarray(colours).save(tmp_path / "sweep.png")
    np.save(tmp_path / "sweep.npy", distance)
    options = {"projection": "cylindrical", "fov": 200, "depth": tmp_path / "sweep.npy", **MEASURED}
    scene = unflat.mesh(tmp_path / "sweep.png", **options)
    for view in (View(-70, 0, 45, 45), View(10, 0, 45, 45)):
        assert cv2.PSNR(look(scene, view)[1], view.take(colours, panorama, (SIDE, SIDE), cv2.INTER_LINEAR)) > 38
    assert scene.camera.view.fov_y_radians < np.radians(2 * panorama.top)


def test_a_pole_that_was_not_photographed_stays_open(sphere, tmp_path):
    picture = np.array(Image.open(sphere).convert("RGBA"))
    picture[220:, :, 3] = 0
    Image.fromarray(picture).save(tmp_path / "open.png")
    scene = unflat.mesh(tmp_path / "open.png", depth=sphere.with_suffix(".npy"), faces=9000, **MEASURED)
    assert look(scene, CUBE[2])[0].all()
    assert not look(scene, CUBE[5], without=["Sky"])[0][SIDE // 2, SIDE // 2]


def test_points_and_normals_lie_on_the_walls(sphere):
    cloud = unflat.points(sphere, depth=sphere.with_suffix(".npy"), points=20_000, **MEASURED).points
    on_floor, on_wall = cloud.positions[:, 2] < 0.01, cloud.positions[:, 1] < -3.48
    assert np.median(cloud.normals[on_floor], axis=0) == pytest.approx((0, 0, 1), abs=0.02)
    assert np.median(cloud.normals[on_wall], axis=0) == pytest.approx((0, 1, 0), abs=0.02)


def test_a_map_names_its_projection(sphere, tmp_path):
    unflat.depth(sphere, tmp_path / "out.npy", depth=sphere.with_suffix(".npy"), **MEASURED)
    info = json.loads((tmp_path / "out.json").read_text())
    assert (info["projection"], info["fov_x_degrees"]) == ("equirectangular", 360)
    assert np.array_equal(np.load(tmp_path / "out.npy"), np.load(sphere.with_suffix(".npy")))


def test_a_glb_has_an_ordinary_camera_that_clips_nothing(sphere, tmp_path):
    unflat.mesh(sphere, tmp_path / "out.glb", depth=sphere.with_suffix(".npy"), faces=5000, **MEASURED)
    data = (tmp_path / "out.glb").read_bytes()
    lens = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])["cameras"][0]["perspective"]
    assert 0.5 < lens["yfov"] < 1.2 and 0 < lens["znear"] < 0.5 and lens["zfar"] > 6


def test_a_stored_panorama_with_soft_outlines_rebuilds_the_same(sphere):
    depth = read_depth(sphere.with_suffix(".npy").read_bytes(), "sphere.npy")
    options = Options(depth_kind="metres", faces=40_000)
    first = pipeline.scene(SceneKind.MESH, Inputs(open_photo(sphere), options, depth), silent)
    picture, analysis = (
        read_photo(first.edited.photo.texture().data, "stored"),
        stored.restore(stored.store(first.analysis)),
    )
    scene, again = first.scene, pipeline.scene(SceneKind.MESH, Inputs(picture, options, stored=analysis), silent).scene
    assert "Wisps" in [layer.name for layer in scene.layers]
    assert all(
        np.array_equal(one.vertices, other.vertices) for one, other in zip(scene.layers, again.layers, strict=True)
    )
    damaged = replace(first.analysis, estimate=first.analysis.estimate.of_panorama(Panorama(top=-95)))
    with pytest.raises(UnflatError, match="damaged"):
        stored.restore(stored.store(damaged))


def test_what_cannot_apply_is_refused_before_any_network_runs(sphere):
    def no_model(stage, share):
        assert stage == "Reading the photo"

    for verb, options in (
        (unflat.mesh, {"relief": True}),
        (unflat.mesh, {"subject": (0.5, 0.5)}),
        (unflat.mesh, {"faces": 500}),
        (unflat.depth, {"map": "ssi-low"}),
    ):
        with pytest.raises(UnflatError, match="panorama"):
            verb(sphere, progress=no_model, **options)


def test_the_model_gives_a_map_with_no_step_at_the_join(sphere):
    values = unflat.depth(sphere, quality="draft").values
    steps = np.abs(np.diff(1 / np.roll(values, 4, axis=1)[:, :8], axis=1)).mean(axis=0)
    assert values.shape == (256, 512) and steps[3] < 3 * steps.mean()
