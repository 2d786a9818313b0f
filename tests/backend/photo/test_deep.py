"""TIFFs and linear-light files as editors save them, written here by libraries other than those that read them."""

import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import ImageCms
from PIL.ExifTags import Base as Tag
from unflat import UnflatError
from unflat.photo import read_photo
from unflat.srgb import LIGHT_OF_CODE

LEVELS = np.tile(np.arange(256, dtype=np.uint8), (32, 1))
RGB = np.dstack([LEVELS, LEVELS[:, ::-1], LEVELS // 2])
GREY = np.dstack([LEVELS] * 3)
LIGHT = LIGHT_OF_CODE[RGB].astype(np.float32)
LIGHT_16 = np.rint(LIGHT * 65535).astype(np.uint16)
SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def tiff(*pages):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for pixels, settings in pages:
            writer.write(pixels, **{"photometric": "rgb"} | settings)
    return file.getvalue()


def linear_profile(swap_red_and_blue=False):
    """sRGB's, with a power of 1 for its curve."""
    profile = SRGB_PROFILE
    curve = struct.unpack_from(">I", profile, profile.index(b"rTRC") + 4)[0]
    profile = profile[:curve] + b"para" + struct.pack(">4xH2xI", 0, 1 << 16) + profile[curve + 16 :]
    if swap_red_and_blue:
        profile = profile.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    return profile


CASES = {
    "float": (LIGHT, {}, RGB),
    "float grey": (LIGHT[..., 0], {"photometric": "minisblack"}, GREY),
    "float with a curve": (RGB / np.float32(255), {"iccprofile": SRGB_PROFILE}, RGB),
    "float with a linear profile": (LIGHT, {"iccprofile": linear_profile()}, RGB),
    "float, turned": (LIGHT, {"extratags": [(Tag.Orientation, 3, 1, 6)]}, np.rot90(RGB, -1)),
    "linear, other primaries": (LIGHT_16[..., ::-1], {"iccprofile": linear_profile(swap_red_and_blue=True)}, RGB),
    "channel by channel": (RGB.transpose(2, 0, 1) * np.uint16(257), {"planarconfig": "separate"}, RGB),
    "double precision": (LIGHT.astype(np.float64), {}, RGB),
    "16 bits, big end first": ((RGB * np.uint16(257)).astype(">u2"), {}, RGB),
    "16-bit grey stored in 32": (LEVELS * np.int32(257), {"photometric": "minisblack"}, GREY),
    "white is zero": (~LEVELS * np.uint16(257), {"photometric": "miniswhite"}, GREY),
}


@pytest.mark.parametrize("case", CASES)
def test_a_deep_tiff_keeps_every_level(case):
    pixels, settings, shown = CASES[case]
    assert np.abs(read_photo(tiff((pixels, settings)), "a").rgb().astype(int) - shown).max() <= 1


def test_a_linear_png_has_no_bands_in_its_shadows():
    plain = cv2.imencode(".png", LIGHT_16[..., ::-1])[1].tobytes()
    gamma = b"gAMA" + struct.pack(">I", 100_000)
    data = plain[:33] + struct.pack(">I", 4) + gamma + struct.pack(">I", zlib.crc32(gamma)) + plain[33:]
    assert np.array_equal(read_photo(data, "a").rgb(), RGB)


def test_premultiplied_alpha_is_undone():
    photo = read_photo(tiff((np.dstack([LIGHT, np.ones_like(LEVELS)]) * np.float32(0.8), {"extrasamples": [1]})), "a")
    assert np.abs(photo.rgb().astype(int) - RGB).max() <= 1
    grey = np.dstack([LEVELS * 0.8, np.full_like(LEVELS, 204)]).round().astype(np.uint8)
    photo = read_photo(tiff((grey, {"photometric": "minisblack", "extrasamples": [1]})), "a")
    assert np.abs(photo.rgb().astype(int) - GREY).max() <= 1


def test_a_thumbnail_before_the_picture_is_passed_over():
    assert np.array_equal(read_photo(tiff((RGB[::2, ::2], {"subfiletype": 1}), (RGB, {})), "a").rgb(), RGB)


def test_a_tiff_that_cannot_be_read_says_how_to_save_it(capfd):
    with pytest.raises(UnflatError, match="Save it as 8- or 16-bit RGB"):
        read_photo(tiff((LIGHT.astype(np.float16), {})), "a")
    assert capfd.readouterr() == ("", "")


def test_a_deep_tiff_past_the_limit_is_refused_from_its_header(monkeypatch):
    monkeypatch.setattr("unflat.photo.decoding.MAX_PIXELS", 1000)
    with pytest.raises(UnflatError, match="too large"):
        read_photo(tiff((LIGHT, {})), "a")
