import io
import json
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin
from PIL.ExifTags import Base as Tag
from unflat import UnflatError
from unflat.photo import open_photo, read_photo

FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "TGA"]


def texture_of(photo):
    return Image.open(io.BytesIO(photo.texture().data))


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_told_from_its_content(format, picture, saved, difference):
    photo = read_photo(saved(picture, format), "mislabelled.txt")
    assert (photo.width, photo.height, photo.has_alpha) == (96, 64, False)
    assert difference(photo.rgb(), picture) < 2
    assert difference(texture_of(photo), picture) < 2


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(format, orientation, picture, saved, difference):
    shown = picture.copy()
    shown.getexif()[Tag.Orientation] = orientation
    shown = ImageOps.exif_transpose(shown)
    photo = read_photo(saved(picture, format, {Tag.Orientation: orientation}), "a")
    assert (photo.width, photo.height) == shown.size
    assert difference(photo.rgb(), shown) < 2
    assert difference(texture_of(photo), shown) < 2


def test_a_reduced_jpeg_covers_exactly_the_frame(saved):
    stripe = np.zeros((600, 8001), np.uint8)
    stripe[:, 7900:7964] = 255
    profile = read_photo(saved(Image.fromarray(stripe)), "a").rgb(1000)[0, :, 0]
    assert np.average(np.arange(1000) + 0.5, weights=profile) == pytest.approx(7932 / 8.001, abs=0.1)


def test_pixels_do_not_depend_on_what_was_asked_for_before(picture, saved):
    data = saved(picture.resize((2100, 1400)))
    busy = read_photo(data, "a")
    busy.rgb()
    assert np.array_equal(busy.rgb(300), read_photo(data, "a").rgb(300))


@pytest.mark.parametrize("settings", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_clean_jpeg_passes_through_with_nothing_but_its_pixels(settings, picture, saved):
    data = saved(picture, tags={Tag.Artist: "SECRET"}, xmp=b"SECRET", comment="SECRET", **settings)
    photo = read_photo(data + saved(picture, comment="SECRET") + b"SECRET video", "a")
    assert b"SECRET" not in photo.texture().data
    assert np.array_equal(texture_of(photo), Image.open(io.BytesIO(data)))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_an_encoded_texture_has_no_metadata(format, picture, saved):
    data = saved(picture, format, {Tag.Artist: "SECRET", Tag.Orientation: 6}, xmp=b"SECRET", comment="SECRET")
    assert b"SECRET" not in read_photo(data, "a").texture().data


def test_a_jpeg_stored_as_rgb_keeps_its_colours(picture, saved, difference):
    assert difference(texture_of(read_photo(saved(picture, keep_rgb=True), "a")), picture) < 2


def test_a_barely_compressed_large_jpeg_is_shrunk_once(sample_photo, saved, difference, monkeypatch):
    monkeypatch.setattr("unflat.photo.pixels.LARGE_JPEG_BYTES", 100_000)
    monkeypatch.setattr("unflat.textures.SMALL_PIXELS", 0)
    data = saved(Image.open(sample_photo), quality=100, subsampling=0)
    photo = read_photo(data, "a")
    assert len(photo.texture().data) < len(data) / 2 and difference(texture_of(photo), photo.rgb()) < 2
    assert read_photo(photo.texture().data, "a").texture() == photo.texture()


@pytest.mark.parametrize("settings", [{}, {"progressive": True}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(settings, picture, saved):
    data = saved(picture, comment=b"a thumbnail ends with \xff\xd9", **settings)
    assert read_photo(data[:-2], "a").texture() == read_photo(data, "a").texture()
    with pytest.raises(UnflatError, match="cut short"):
        read_photo(data[:-200] + bytes(5000), "a").rgb()  # as a broken download leaves it


def test_a_png_with_a_long_editing_history(picture, saved):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", "<li>layer</li>" * 200_000, zip=True)
    assert np.array_equal(read_photo(saved(picture, "PNG", pnginfo=chunks), "a").rgb(), picture)


def test_a_texture_is_capped(saved):
    assert texture_of(read_photo(saved(Image.new("L", (9000, 600))), "a")).size == (8192, 546)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "TGA"])
def test_colours_under_transparency_change_nothing(format, picture, saved):
    pixels = np.array(picture.convert("RGBA"))
    pixels[:, 48:] = 0
    clean = read_photo(saved(Image.fromarray(pixels), format), "a")
    pixels[:, 48:, :3] = (255, 0, 255)
    streaked = read_photo(saved(Image.fromarray(pixels), format), "a")
    assert clean.has_alpha and clean.texture().has_alpha
    assert np.array_equal(clean.alpha(), pixels[..., 3])
    assert np.array_equal(clean.rgb(48), streaked.rgb(48))
    assert clean.texture() == streaked.texture()


def test_an_opaque_alpha_channel_is_no_alpha(picture, saved):
    assert read_photo(saved(picture.convert("RGBA"), "PNG"), "a").alpha() is None


@pytest.mark.parametrize(
    ("place", "alpha"),
    [(np.s_[5, 5], 254), (np.s_[5, 5], 0), (np.s_[:], 102), (np.s_[:], 13), (np.s_[:30], 240), (np.s_[:, -1], 60)],
    ids=["one pixel at 254", "one clear pixel", "40% opacity", "5% opacity", "a faint veil", "a resampled edge"],
)
def test_alpha_that_cuts_nothing_out_leaves_an_ordinary_photo(picture, saved, place, alpha):
    pixels = np.array(picture.convert("RGBA"))
    pixels[..., 3][place] = alpha
    photo, is_visible = read_photo(saved(Image.fromarray(pixels), "PNG"), "a"), pixels[..., 3] > 0
    assert not photo.has_alpha and not photo.texture().has_alpha
    assert np.array_equal(photo.rgb()[is_visible], pixels[is_visible, :3])


def test_a_cut_out_at_low_opacity_is_the_same_cut_out(picture, saved):
    pixels = np.array(picture.convert("RGBA"))
    pixels[..., 3] = np.repeat([102, 51, 0], 32)
    assert read_photo(saved(Image.fromarray(pixels), "PNG"), "a").alpha()[0, ::32].tolist() == [255, 128, 0]


def test_broken_tags_do_not_spoil_the_picture(picture, saved, difference):
    photo = read_photo(saved(picture, exif=b"Exif\0\0nonsense, not a TIFF header"), "a")
    assert photo.fov_x_degrees is None
    assert difference(photo.rgb(), picture) < 2


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_file_that_is_cut_short_is_refused(format, picture, saved):
    data = saved(picture, format)
    for share in (0.02, 0.5, 0.9):
        with pytest.raises(UnflatError, match=r"^cut\.x is damaged"):
            read_photo(data[: int(share * len(data))], "cut.x").rgb()


def test_a_damaged_tiff_is_refused_without_other_output(picture, saved, capfd):
    data = saved(picture, "TIFF", compression="tiff_lzw")
    with pytest.raises(UnflatError, match="damaged"):
        read_photo(data[:8] + b"\xff" * 99 + data[107:], "a").rgb()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("side", [15_000, 60_000])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_picture_past_the_limit_is_refused_from_its_header(side, picture, saved):
    data = saved(picture, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(UnflatError, match="limit is 205 megapixels"):
        read_photo(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:], "a")


def test_each_unusable_file_has_its_own_message(picture, saved):
    cases = {
        "is empty": b"",
        "not a picture": b"<html>Not found</html>" * 10,
        "fully transparent": saved(Image.new("RGBA", (32, 32)), "PNG"),
        "camera raw": saved(picture, "TIFF", tiffinfo={Tag.DNGVersion: b"\1\4\0\0"}),
        "too small": saved(picture.resize((1, 1))),
        "too narrow": saved(picture.resize((900, 9))),
    }
    for message, data in cases.items():
        with pytest.raises(UnflatError, match=message):
            read_photo(data, "a").rgb()


def test_real_files_have_their_sizes_and_lenses(shared_data):
    for name, expected in json.loads((shared_data / "photos/expected.json").read_text()).items():
        photo = open_photo(shared_data / "photos" / name)
        fov = None if expected.get("fov_misleading") else expected["fov_x_deg"]
        assert (photo.width, photo.height) == (expected["width"], expected["height"]), name
        assert photo.fov_x_degrees == (fov and pytest.approx(fov, rel=0.005)), name


def test_heic_is_decoded(shared_data):
    rgb = open_photo(shared_data / "photos/formats/heic_plain.heif").rgb()
    assert rgb.shape == (426, 640, 3) and rgb.std() > 20
