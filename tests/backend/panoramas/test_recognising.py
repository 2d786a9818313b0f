"""Telling panoramas from photos."""

import io

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from unflat.options import Options
from unflat.panoramas.recognising import recognise
from unflat.photo import open_photo, read_photo
from unflat.photo.window import WHOLE, Window
from unflat.pipeline.layouts import Inputs, lay_out
from unflat_models.base import UnflatError, silent
from unflat_models.projection import Panorama


@pytest.fixture(scope="module")
def sphere(panorama_room):
    return panorama_room.trace(panorama_room.sphere_rays(512, 256))[0]


@pytest.fixture(scope="module")
def otter(sample_photo):
    return np.asarray(Image.open(sample_photo).resize((512, 256)))


def opened(pixels, tags=None):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=85, **tags or {})
    return read_photo(file.getvalue(), "a.jpg")


def found(pixels, tags=None, **options):
    return recognise(opened(pixels, tags), Options(**options))


def is_laid_out_as_a_photo(pixels, tags=None):
    return lay_out(Inputs(opened(pixels, tags), Options()), silent).inside.panorama is None


def gpano(projection, elements=False, **crop):
    fields = {"ProjectionType": projection} | {f"{name}Pixels": value for name, value in crop.items()}
    form = "<GPano:{0}>{1}</GPano:{0}>" if elements else 'GPano:{0}="{1}" '
    return {"xmp": "".join(form.format(*field) for field in fields.items()).encode()}


def apple_sweep():
    exif = Image.Exif()
    exif[Tag.Make] = "Apple"
    exif.get_ifd(IFD.Exif).update({Tag.CustomRendered: 6, Tag.FocalLengthIn35mmFilm: 26})
    return {"exif": exif}


@pytest.mark.parametrize("turn", [0, 77, 300])
def test_a_sphere_is_known_by_its_pixels(sphere, turn):
    assert found(np.roll(sphere, turn, axis=1)) == (Panorama(), WHOLE)


def test_ordinary_pictures_of_the_same_shape_stay_photos(otter):
    on_backdrop = np.repeat(np.linspace(250, 150, 256, dtype=np.uint8), 512 * 3).reshape(256, 512, 3)
    on_backdrop[80:180, 30:300] = otter[80:180, 30:300]
    horizon = np.where(np.arange(256)[:, None, None] < 120, np.uint8([150, 190, 240]), np.uint8([30, 70, 110]))
    pictures = {
        "photo": otter,
        "mirrored": np.hstack([otter[:, :256], otter[:, 255::-1]]),
        "bordered": np.pad(otter[10:-10, 10:-10], ((10, 10), (10, 10), (0, 0))),
        "letterboxed": np.pad(otter[20:-20], ((20, 20), (0, 0), (0, 0))),
        "tiled": np.tile(otter[100:164, 200:264], (4, 8, 1)),
        "on a backdrop": on_backdrop,
        "sea": np.repeat(horizon, 512, axis=1),
    }
    assert [name for name, pixels in pictures.items() if found(pixels)] == []


def test_the_user_overrules_pixels_and_tags(sphere, otter):
    assert found(sphere, gpano("equirectangular"), projection="perspective") is None
    assert found(otter, projection="equirectangular")[0] == Panorama()
    cylinder = found(otter, projection="cylindrical", fov=200)[0]
    assert cylinder.degrees == 200 and cylinder.top == pytest.approx(np.degrees(np.arctan(np.radians(50))))


@pytest.mark.parametrize("elements", [False, True])
def test_crop_tags_hold_after_resizing(otter, elements):
    crop = {"CroppedAreaImageWidth": 2000, "CroppedAreaImageHeight": 1000, "CroppedAreaTop": 1000}
    tags = gpano("equirectangular", elements, FullPanoWidth=8000, FullPanoHeight=4000, **crop)
    assert found(otter, tags)[0] == Panorama("equirectangular", 90, 45, 0)
    assert found(otter[:, :300], tags) is None  # cropped by an editor that kept the tags


@pytest.mark.parametrize("place", [{"CroppedAreaTop": -64}, {"CroppedAreaTop": 448, "FullPanoHeight": 1024}])
def test_a_cylinders_horizon_comes_from_its_tags(otter, place):
    panorama = found(otter, gpano("cylindrical", FullPanoWidth=1024, **place))[0]
    assert panorama.degrees == 180 and panorama.v_of(0.0) == pytest.approx(0.25)


def test_a_view_cut_from_a_sphere_stays_a_photo(otter):
    assert found(otter[:, :384], gpano("equirectangular")) is None


def test_apples_sweep_is_a_cylinder_unless_it_goes_upwards(otter, caplog):
    panorama = found(otter[:160], apple_sweep())[0]
    assert panorama.projection == "cylindrical" and 190 < panorama.degrees < 230
    assert is_laid_out_as_a_photo(otter[:, :100], apple_sweep()) and "upward sweep" in caplog.text


def test_a_very_wide_picture_with_no_mark_gets_a_note(otter, caplog):
    assert is_laid_out_as_a_photo(otter[:150]) and "--projection cylindrical" in caplog.text


@pytest.mark.parametrize("turn", [0, 77, 300])
def test_a_ring_is_known_by_its_ends(sphere, turn):
    band = np.roll(sphere, turn, axis=1)
    for tags, options in (({}, {}), (apple_sweep(), {}), ({}, {"projection": "cylindrical"})):
        assert found(band[64:192], tags, **options)[0] == Panorama.of_square_pixels("cylindrical", 360, (512, 128))
    assert found(band[24:232])[0] == Panorama.of_square_pixels("equirectangular", 360, (512, 208))
    assert found(band[64:192, :440]) is None


def test_long_pictures_whose_ends_are_alike_stay_photos(otter):
    strip = otter[60:188]
    mirrored, tiled = np.hstack([strip[:, :256], strip[:, 255::-1]]), np.tile(strip[:, 200:264], (1, 8, 1))
    assert not any(map(found, (mirrored, tiled, np.pad(strip, ((0, 0), (20, 20), (0, 0))))))


def test_a_stereo_sphere_uses_one_eye(sphere, caplog):
    eyes = sphere, np.roll(sphere, 2, axis=1)
    assert found(np.vstack(eyes)) == found(np.vstack(eyes)[::2]) == (Panorama(), Window(0, 0, 1, 0.5))
    assert found(np.hstack(eyes)) == (Panorama(), Window(0, 0, 0.5, 1))
    assert "stereo panorama" in caplog.text


@pytest.mark.parametrize("lens", [{"fov": 70}, {"focal": 28}])
def test_a_sphere_has_no_lens_to_set(sphere, lens):
    with pytest.raises(UnflatError, match="no lens"):
        found(sphere, **lens)


@pytest.mark.parametrize(
    ("name", "projection", "degrees"),
    [
        *((f"pano360_{place}", "equirectangular", 360) for place in ("courtyard", "garden", "hotel_room")),
        ("gpano_90deg", "equirectangular", 90),
        ("../reported/cylinder_360", "cylindrical", 360),
        ("gpano_cyl", "cylindrical", 200),
        ("sweep200_hotel", "cylindrical", pytest.approx(200, abs=15)),
    ],
)
def test_real_panoramas(shared_data, name, projection, degrees):
    panorama, _ = recognise(open_photo(shared_data / f"misread/panoramas/{name}.jpg"), Options())
    assert (panorama.projection, panorama.degrees) == (projection, degrees)
