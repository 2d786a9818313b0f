import io
import json
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from unflat.geometry.build import mesh_scene, point_scene, relief_scene
from unflat.geometry.options import SceneOptions
from unflat.geometry.scene import COVERED_MOVE, EDGE_MARGIN
from unflat.photo import open_photo
from unflat_models.base import Quality, UnflatError
from unflat_models.imaging import dilate, erode, nearest_fill

SHOWN = ("Surface", "Wisps")


@pytest.fixture
def build(as_photo, as_estimate):
    def scene_of(rgb, depth, measured=True, clean_plate=None, objects=None, **options):
        inputs = as_photo(rgb), as_estimate(depth, measured), SceneOptions(**options)
        return mesh_scene(*inputs, clean_plate=clean_plate, objects=objects)

    return scene_of


def named(scene, name):
    return next(layer for layer in scene.layers if layer.name == name)


def is_red(colour):
    return colour[..., 0] > colour[..., 1] + 60


def softened(depth):
    return np.where(np.isinf(depth), np.inf, 1 / cv2.GaussianBlur(1 / np.minimum(depth, 10), (0, 0), 0.7))


@pytest.mark.parametrize("quality", Quality)
def test_the_cameras_view_is_the_photo(yard, build, look, quality):
    scene = build(yard.rgb, yard.depth, quality=quality)
    depth, colour = look(scene)
    assert [layer.name for layer in scene.layers if layer.name != "Wisps"] == ["Surface", "Fill", "Sky"]
    assert any(layer.name == "Wisps" for layer in scene.layers) == (quality != Quality.DRAFT)
    assert np.abs(colour[..., :3] - yard.rgb).mean() < 0.3
    away_from_edges = ~dilate(yard.post | yard.sky, 4)  # a rim carries the near side past its outline
    assert np.allclose(depth[away_from_edges], yard.depth[away_from_edges], rtol=0.025)


def test_a_clean_jpeg_is_not_encoded_again(yard, as_photo, as_estimate):
    photo = as_photo(yard.rgb, "JPEG")
    assert mesh_scene(photo, as_estimate(yard.depth), SceneOptions()).layers[0].texture is photo.texture()


@pytest.mark.parametrize("soft", [False, True])
def test_no_face_stretches_between_near_and_far(yard, build, project, soft):
    scene = build(yard.rgb, softened(yard.depth) if soft else yard.depth, measured=not soft)
    surface = named(scene, "Surface")
    xy, depth = project(scene, surface.vertices)
    above_the_floor = depth[surface.faces][xy[surface.faces, 1].max(axis=1) < 85]
    assert (above_the_floor.max(axis=1) < 1.1 * above_the_floor.min(axis=1)).all()


def test_a_grazing_floor_is_not_cut(build):
    depth = np.tile(200 / (np.arange(100.0)[:, None] + 1), (1, 120))
    scene = build(np.full((100, 120, 3), 99), depth, measured=False)
    uv = named(scene, "Surface").uv
    assert len(np.unique(uv, axis=0)) == len(uv)


def test_a_slanted_cut_is_a_line_and_not_stairs(build, project):
    rows, columns = np.mgrid[:120, :120]
    scene = build(np.full((120, 120, 3), 99), np.where(columns < 30 + 0.4 * rows, 2.0, 4.0), faces=10_000)
    xy, depth = project(scene, named(scene, "Surface").vertices)
    off_line = xy[depth < 3, 0] - 30 - 0.4 * xy[depth < 3, 1]
    on_cut = off_line[off_line > -0.5]
    assert 2 <= len(on_cut) < 25
    assert np.ptp(on_cut) < 1


def test_a_wire_survives_whole_and_crumbs_do_not(build, look):
    depth = np.full((100, 100), 5.0)
    wire = np.arange(10, 90), np.arange(10, 90) // 2 + 20
    depth[wire] = depth[20, 80] = 2
    seen = look(build(np.full((100, 100, 3), 99), depth))[0]
    assert np.allclose(seen[wire], 2, rtol=0.01)
    assert seen[20, 80] == pytest.approx(5, rel=0.01)


@pytest.mark.parametrize("quality", [Quality.DRAFT, Quality.STANDARD])
def test_each_of_three_overlapping_surfaces_goes_on(build, look, quality):
    def cards(shift):
        """Where the camera has moved so that a thing 1 m away shifts by this many pixels."""
        rgb, depth = np.full((120, 160, 3), (20, 20, 220)), np.full((120, 160), 12.0)
        for distance, colour, rows, (left, right) in (
            (4, (20, 220, 20), slice(0, 60), (-99, 999)),
            (2, (220, 20, 20), slice(30, 90), (50, 110)),
        ):
            columns = slice(max(round(left - shift / distance), 0), round(right - shift / distance))
            rgb[rows, columns], depth[rows, columns] = colour, distance
        return rgb, depth

    scene = build(*cards(0), quality=quality)
    move = COVERED_MOVE * scene.subject_distance
    shift = move * 80 / math.tan(math.radians(30))
    for side in (-1, 1):
        rgb, depth = cards(side * shift)
        seen_depth, seen = look(scene, (side * move, 0, 0))
        clear = dilate(depth, 3) == erode(depth, 3)
        is_unstretched = dilate(depth, 6) == erode(depth, 6)  # a hidden step is a slope this wide
        assert shift * np.abs(1 / seen_depth - 1 / depth)[is_unstretched].max() < 1  # pixel
        assert np.abs(seen[..., :3] - rgb)[clear].max() < 40
    for angle in np.arange(8) * math.pi / 4:  # also behind the border between the two hidden ones
        seen_depth, _ = look(scene, (move * math.cos(angle), move * math.sin(angle), 0))
        assert shift * (1 / 12 - 1 / seen_depth.max()) < 1
        is_on_one = np.isclose(seen_depth[..., None], (2, 4, 12), rtol=0.08).any(axis=2)
        assert is_on_one.mean() > 0.99  # the rest is where one hidden surface is stretched into the other


def test_the_fill_continues_lines_without_the_near_colour(yard, build, look):
    scene = build(cv2.blur(yard.rgb.astype(np.uint8), (3, 1)), yard.depth)
    move = (COVERED_MOVE * scene.subject_distance, 0, 0)
    depth, colour = look(scene, move)
    assert not is_red(colour)[depth > 9].any()
    uncovered = (depth > look(scene, move, SHOWN)[0] + 1) | np.isinf(look(scene, move, SHOWN)[0])
    uncovered[:28] = uncovered[85:] = uncovered[:, 150:] = False
    stripes = np.broadcast_to(yard.rgb[:, :1, 1], uncovered.shape)
    assert uncovered.sum() > 300
    assert np.corrcoef(colour[uncovered][:, 1], stripes[uncovered])[0, 1] > 0.85


def test_the_fill_is_as_textured_as_its_surface(build, look):
    gravel = cv2.GaussianBlur(np.random.default_rng(0).normal(128, 90, (160, 200)), (0, 0), 1).clip(0, 255)
    rgb, depth = np.dstack([gravel] * 3), np.full((160, 200), 9.0)
    rgb[30:130, 60:140], depth[30:130, 60:140] = (250, 0, 0), 2
    colour = look(build(rgb, depth), only=["Fill"])[1]
    assert colour[40:120, 125:138, 1].std() > 0.5 * gravel.std()


def test_the_picture_goes_on_past_its_edge(yard, build, project):
    scene = build(yard.rgb, yard.depth)
    xy, _ = project(scene, named(scene, "Fill").vertices)
    assert scene.margin == EDGE_MARGIN
    assert xy[:, 0].min() < -EDGE_MARGIN * 192
    assert (xy.max(axis=0) > np.add((192, 144), EDGE_MARGIN * 192)).all()


def test_the_sky_is_whole_and_behind_everything(yard, build, look):
    scene = build(yard.rgb, yard.depth)
    depth, colour = look(scene, only=["Sky"])
    assert depth.min() > 15
    assert np.percentile(np.abs(colour[..., :3] - (90, 140, 250)), 99.9) < 8  # but where three surfaces meet


@pytest.mark.parametrize("speck", [np.inf, 3])
def test_a_picture_that_is_all_sky_is_refused(build, speck):
    depth = np.full((20, 20), np.inf)
    depth[9, 9] = speck
    with pytest.raises(UnflatError, match="all sky"):
        build(np.zeros((20, 20, 3)), depth)


def test_painting_on_the_fill_fits_every_rebuild(yard, build):
    choices = [{}, {"faces": 100}, {"depth_strength": 0}, {"objects": {1: yard.post * np.uint8(255)}}]
    textures = [named(build(yard.rgb, yard.depth, **options), "Fill").texture for options in choices]
    assert len({Image.open(io.BytesIO(texture.data)).size for texture in textures}) == 1


def test_a_transparent_photo_is_a_cut_out(yard, as_photo, as_estimate, look, project):
    photo, estimate = as_photo(np.dstack([yard.rgb, yard.post * 255])), as_estimate(softened(yard.depth), False)
    scene = mesh_scene(photo, estimate, SceneOptions())
    depth, colour = look(scene)
    assert np.array_equal(colour[..., 3] > 127, yard.post)
    assert np.isinf(depth[~dilate(yard.post, 3)]).all()
    assert np.allclose(depth[np.isfinite(depth)], 3.5, rtol=0.05)
    assert len(point_scene(photo, estimate, SceneOptions()).points.positions) == yard.post.sum()


def test_a_clean_plate_shows_behind_what_it_removes(yard, build, look, as_photo):
    plate = np.where(yard.post[..., None], (250, 250, 0), yard.rgb)
    colour = look(build(yard.rgb, yard.depth, clean_plate=as_photo(plate)), only=["Fill", "Sky"])[1]
    assert np.abs(colour[erode(yard.post, 8)][:, :3] - (250, 250, 0)).max() < 12


@pytest.mark.parametrize("enlargement", [1, 3])
def test_points_cover_the_land_and_none_flies(yard, as_photo, as_estimate, project, enlargement):
    photo = as_photo(yard.rgb.repeat(enlargement, axis=0).repeat(enlargement, axis=1))
    scene = point_scene(photo, as_estimate(softened(yard.depth), False), SceneOptions())
    points = scene.points
    xy, depth = project(scene, points.positions)
    columns, rows = (xy / enlargement).astype(int).T
    assert len(depth) == np.count_nonzero(~yard.sky) * enlargement**2
    assert np.array_equal(points.colours, yard.rgb[rows, columns])
    assert np.isclose(depth[rows < 85, None], (3.5, 10), rtol=0.08).any(axis=1).all()
    assert points.normals[erode(yard.floor, 4)[rows, columns], 2].min() > 0.95


def test_near_things_stand_highest_on_the_relief(yard, as_photo, as_estimate):
    (layer,) = relief_scene(as_photo(yard.rgb), as_estimate(yard.depth), SceneOptions(relief_width_mm=192)).layers
    x, y, z = layer.vertices[layer.vertices[:, 2] > 0].T
    post, wall, sky = (z[np.argmin(np.hypot(x - at_x, y - at_y))] for at_x, at_y in ((0, 20), (70, 20), (70, 68)))
    assert post > wall > sky > 1


def test_a_real_room_from_a_second_camera(shared_data, as_estimate, look):
    folder = shared_data / "rgbd/middlebury/Teddy"
    meta = json.loads((folder / "meta.json").read_text())
    depth = cv2.imread(str(folder / "depth.png"), cv2.IMREAD_UNCHANGED) * meta["depth_unit_m"]
    photo, right = open_photo(folder / "image.jpg"), open_photo(folder / "right.jpg").rgb()
    fov = math.degrees(2 * math.atan(photo.width / 2 / meta["fx"]))
    estimate = replace(as_estimate(nearest_fill(depth, depth > 0)), fov_x_degrees=fov)
    scene = mesh_scene(photo, estimate, SceneOptions(faces=50_000))
    seen_depth, seen = look(scene, (meta["baseline_m"], 0, 0))
    shift = round(meta["cx_right"] - meta["cx"])
    assert np.isfinite(seen_depth[:, :380]).all()
    assert cv2.PSNR(seen[:, :380, :3].astype(np.uint8), right[:, shift : 380 + shift].copy()) > 26
