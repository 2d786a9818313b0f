"""Fisheyes: their tags, their circle, and scenes of a room whose depth is known."""

import io
import json

import numpy as np
import pytest
import unflat
from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from unflat import pipeline
from unflat.analysis import stored
from unflat.archives import unpack
from unflat.depth_maps.reading import read_depth
from unflat.options import Options, SceneKind
from unflat.photo import open_photo, read_photo
from unflat.pipeline.layouts import Inputs, lay_out
from unflat_models.base import UnflatError, silent
from unflat_models.panorama.views import sharpening_views, survey_views
from unflat_models.projection import Fisheye

DRAFT = {"model": "builtin", "quality": "draft"}
SONY = {Tag.LensModel: "16mm F2.8 Fisheye", Tag.FocalLengthIn35mmFilm: 16}


def exif_of(tags):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif).update(tags)
    return exif.tobytes()


def laid_out(pixels, tags, xmp=b"", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", exif=exif_of(tags), xmp=xmp)
    return lay_out(Inputs(read_photo(file.getvalue(), "a.jpg"), Options(**options)), silent)


@pytest.fixture(scope="module")
def full_frame(panorama_room):
    return panorama_room.trace(Fisheye.across(137, (360, 240)).pixel_rays((360, 240)))


@pytest.fixture(scope="module")
def circular(panorama_room):
    """A hemisphere 200 pixels across, a little off the middle of the frame."""
    rays = Fisheye.across(180, (200, 200)).pixel_rays((200, 200))
    colours, distance = panorama_room.trace(rays)
    margins = [(18, 22), (84, 76), (0, 0)]
    return np.pad(colours * (rays[..., 2:] < 0), margins), np.pad(distance, margins[:2], "edge")


def written(picture, folder):
    Image.fromarray(picture[0]).save(folder / "a.png", exif=exif_of(SONY))
    np.save(folder / "a.npy", picture[1])
    return folder / "a.png"


@pytest.mark.parametrize(("degrees", "size"), [(60, (48, 32)), (150, (48, 32)), (91, (32, 48)), (220, (40, 40))])
def test_its_rays_come_back_and_every_one_in_front_is_in_some_view(degrees, size):
    fisheye, uv = Fisheye.across(degrees, size), np.random.default_rng(0).random((200, 2))
    assert fisheye.project(3 * fisheye.rays(uv)) == pytest.approx(uv)
    assert fisheye.rays(np.array([1, 0.5]))[0] == pytest.approx(np.sin(np.radians(degrees / 2)))
    rays = fisheye.pixel_rays(size)
    for views in (survey_views(fisheye), sharpening_views(fisheye)):
        is_seen = np.max([view.meet(rays).weight for view in views], axis=0) > 2e-7
        assert is_seen[rays[..., 2] < 0].mean() > 0.97


@pytest.mark.parametrize(
    ("tags", "xmp", "degrees"),
    [
        (SONY, b"", 137),
        ({Tag.LensModel: "smc PENTAX-DA FISH-EYE 10-17mm", Tag.FocalLengthIn35mmFilm: 25}, b"", 84),
        ({Tag.LensModel: "10.5 mm f/2.8", Tag.FocalLengthIn35mmFilm: 15}, b"", 147),
        ({Tag.LensModel: "SAMYANG 12mm Fisheye", Tag.FocalLengthIn35mmFilm: 12}, b"", 150),
        ({}, b'aux:Lens="EF15mm f/2.8 Fisheye"', 137),
        (SONY, b'crs:LensProfileEnable="1" crs:LensProfileDistortionScale="0"', 137),
        (SONY, b'crs:LensProfileEnable="1" crs:LensProfileDistortionScale="100"', None),
        ({Tag.FocalLengthIn35mmFilm: 4}, b"<dc:subject>fisheye</dc:subject>", None),
    ],
)
def test_its_tags_name_it_and_give_its_angle(full_frame, tags, xmp, degrees, caplog):
    photo = laid_out(full_frame[0], tags, xmp).inside
    assert (photo.panorama and round(photo.panorama.degrees), "fisheye" in caplog.text) == (degrees, bool(degrees))
    assert photo.fov_x_degrees is None and not photo.has_alpha


def test_the_user_overrules_the_tags(full_frame):
    assert laid_out(full_frame[0], SONY, projection="perspective").inside.panorama is None
    assert laid_out(full_frame[0], {}, projection="fisheye", fov=170).inside.panorama.degrees == 170
    assert laid_out(full_frame[0], SONY, focal=25).inside.panorama.degrees == pytest.approx(84, abs=1)
    with pytest.raises(UnflatError, match="a fisheye takes in 5° to 250°"):
        laid_out(full_frame[0], {}, projection="fisheye", fov=300)


def test_a_circle_is_cut_out_and_dark_corners_are_not(circular, full_frame):
    photo = laid_out(circular[0], {Tag.FocalLengthIn35mmFilm: 8}).inside
    assert photo.size == pytest.approx((200, 200), abs=3) and photo.panorama.degrees == pytest.approx(180, abs=2)
    assert photo.rgb()[photo.alpha() > 0].max(axis=1).min() > 40 and 0.7 < photo.alpha().mean() / 255 < 0.785
    night = np.zeros_like(full_frame[0])
    night[90:150, 40:320] = full_frame[0][90:150, 40:320]
    assert not laid_out(night, SONY).inside.has_alpha


@pytest.mark.parametrize("kind", ["full_frame", "circular"])
def test_walls_are_straight_and_it_rebuilds_the_same(kind, request, panorama_room, tmp_path):
    file = written(request.getfixturevalue(kind), tmp_path)
    options = Options(depth_kind="metres", faces=20_000, quality="draft")
    depth = read_depth((tmp_path / "a.npy").read_bytes(), "a.npy")
    first = pipeline.scene(SceneKind.MESH, Inputs(open_photo(file), options, depth), silent)
    camera, surface = first.scene.camera, first.scene.layers[0]
    assert camera.to_world[2, 3] == pytest.approx(panorama_room.EYE_HEIGHT, rel=0.02)
    middles = camera.from_world(surface.vertices[surface.faces].mean(axis=1))
    distances = np.linalg.norm(middles, axis=1)
    assert np.median(np.abs(distances / panorama_room.trace(middles / distances[:, None])[1] - 1)) < 0.015
    slide = camera.project(middles) - (surface.uv[surface.faces].mean(axis=1) * (1, -1) + (0, 1))
    assert np.percentile(np.abs(slide) * camera.size, 90) < 0.2

    data = stored.store(first.analysis)
    assert json.loads(unpack(data, len(data) * 99)["facts"].tobytes())["version"] == 3
    for photo in (open_photo(file), read_photo(first.edited.photo.texture().data, "stored")):
        again = pipeline.scene(SceneKind.MESH, Inputs(photo, options, stored=stored.restore(data)), silent)
        assert np.array_equal(again.scene.layers[0].vertices, surface.vertices)


def test_its_normals_are_the_walls(full_frame, tmp_path):
    normals = unflat.depth(written(full_frame, tmp_path), map="normals", depth=tmp_path / "a.npy", **DRAFT).values
    assert normals[[5, 230, 100], [180, 260, 350]] == pytest.approx(
        np.array([(0, -1, 0), (0, 1, 0), (-1, 0, 0)]), abs=0.03
    )


def test_what_needs_a_straight_lens_is_still_made_and_says_so(full_frame, tmp_path, caplog):
    file = written(full_frame, tmp_path)
    assert unflat.depth(file, map="ssi-low", **DRAFT).values.shape == (240, 360) and "lines bend" in caplog.text
    with pytest.raises(UnflatError, match="fisheye"):
        unflat.mesh(file, relief=True, projection="fisheye")


def test_the_model_finds_a_real_rooms_wall_straight(shared_data):
    result = unflat.depth(shared_data / "misread/reported/fisheye_room.jpg", **DRAFT)
    assert (result.info["projection"], result.info["fov_x_degrees"]) == ("fisheye", pytest.approx(135, abs=3))
    wall = (Fisheye.across(135, (900, 600)).pixel_rays((900, 600)) * result.values[..., None])[120:420:9, 260:720:9]
    extents = np.linalg.svd((wall - wall.mean(axis=(0, 1))).reshape(-1, 3), compute_uv=False)
    assert extents[2] < 0.04 * extents[0]


def test_a_round_picture_keeps_its_sky(shared_data):
    scene = unflat.mesh(shared_data / "photos/formats/f35_8mm_fisheye.jpg", faces=5000, **DRAFT)
    assert 180 < scene.camera.fov_x_degrees < 220 and "Sky" in [layer.name for layer in scene.layers]
