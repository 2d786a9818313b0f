"""The pitch that a drone states."""

import numpy as np
import pytest
import unflat
from PIL import Image
from unflat import pipeline
from unflat.analysis import stored
from unflat.analysis.pitch import pitched
from unflat.geometry.camera import Camera
from unflat.options import Options, SceneKind
from unflat.photo import open_photo, read_photo
from unflat.photo.exif_lens import CAMERA_ELEVATION, stated_pitch
from unflat.pipeline.layouts import Inputs
from unflat_models.base import silent
from unflat_models.estimate import Estimate
from unflat_models.imaging import pixel_centres

DRAFT = {"model": "builtin", "quality": "draft"}
CROPPED = ' crs:CropLeft="0.5"'
RAYS = Camera(80, 60, 70, np.eye(4)).rays(pixel_centres((80, 60)))


@pytest.mark.parametrize(
    ("xmp", "pitch"),
    [
        ('drone-dji:FlightPitchDegree="+4.10" drone-dji:GimbalPitchDegree="-89.90"', -89.9),
        ("<drone-parrot:CameraPitchDegree>-35.5</drone-parrot:CameraPitchDegree>", -35.5),
        ('<s:VehicleOrientationNED s:Pitch="3"/><s:CameraOrientationNED s:Roll="0" s:Pitch="-40"/>', -40),
        ('drone-dji:GimbalPitchDegree="-90.1"' + CROPPED, -90),
        ('drone-dji:GimbalPitchDegree="-20"' + CROPPED, None),
        ('drone-dji:GimbalPitchDegree="+0.00"', None),
        ('drone-dji:GimbalPitchDegree="900"', None),
    ],
)
def test_the_gimbals_pitch_is_read(xmp, pitch):
    assert stated_pitch({}, xmp.encode(), 600, 400) == pitch


def test_so_is_exifs_elevation():
    assert stated_pitch({CAMERA_ELEVATION: -30}, b"", 600, 400) == -30


def up_at(pitch):
    return np.array([0, np.cos(np.radians(pitch)), -np.sin(np.radians(pitch))], np.float32)


@pytest.mark.parametrize(("guessed", "stated"), [(-45, -90), (-50, -35), (-10, -18)])
def test_the_ground_is_level_and_a_house_still_stands_on_it(guessed, stated):
    ground = np.maximum(-RAYS @ up_at(guessed), 1e-3) / 50
    ground[40:48, 30:40] *= 1.3
    estimate = Estimate(ground, np.float32(ground < 1e-4), 70, up_at(guessed), "any")
    heights = -RAYS @ up_at(stated) / pitched(estimate, stated).inverse_depth
    below = np.median(heights[30:])
    assert heights[30:, :25] == pytest.approx(below, rel=0.02) and (heights[40:48, 30:40] < 0.85 * below).all()


def test_a_wall_is_not_laid_flat():
    wall = Estimate(RAYS @ up_at(-110).astype(np.float32) * -0.1, 0 * RAYS[..., 0], 70, up_at(-20), "any")
    assert np.array_equal(pitched(wall, -24).inverse_depth, wall.inverse_depth)


def test_it_holds_through_another_lens_and_a_rebuild(sample_photo, tmp_path):
    Image.open(sample_photo).resize((240, 160)).save(tmp_path / "a.jpg", xmp=b'drone-dji:GimbalPitchDegree="-55"')
    first = pipeline.scene(SceneKind.POINTS, Inputs(open_photo(tmp_path / "a.jpg"), Options(**DRAFT)), silent)
    picture = read_photo(first.edited.photo.texture().data, "stored")
    inputs = Inputs(picture, Options(fov=90, **DRAFT), stored=stored.restore(stored.store(first.analysis)))
    for built in (first, pipeline.scene(SceneKind.POINTS, inputs, silent)):
        assert built.scene.camera.to_world[2, :3] == pytest.approx(up_at(-55), abs=1e-5)


def test_land_seen_straight_down_is_no_ramp(shared_data, tmp_path):
    aerial = Image.open(shared_data / "misread/reported/nadir_aerial.jpg")
    aerial.save(tmp_path / "a.jpg", quality=95, xmp=b'drone-dji:GimbalPitchDegree="-90.00"')
    result = unflat.depth(tmp_path / "a.jpg", fov=42, **DRAFT)
    bands = [np.median(band) for band in np.array_split(result.values, 5)]
    assert result.info["up"][2] > 0.95 and max(bands) < 1.15 * min(bands)
