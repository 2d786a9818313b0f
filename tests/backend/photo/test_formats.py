"""GIF, PSD, HEIC, EXR and HDR, and the formats that are only named."""

import io
import struct

import cv2
import numpy as np
import OpenEXR
import pillow_heif
import pytest
from unflat import UnflatError
from unflat.photo import read_photo
from unflat.srgb import LIGHT_OF_CODE


def exr(channels, **header):
    file = io.BytesIO()
    planes = {name: np.ascontiguousarray(plane) for name, plane in channels.items()}
    OpenEXR.File({"type": OpenEXR.scanlineimage} | header, planes).write(file)
    return file.getvalue()


def planes(pixels, prefix=""):
    return {prefix + letter: plane for letter, plane in zip("RGBA", np.moveaxis(pixels, 2, 0), strict=False)}


def psd(pixels, layers=b"", bits=8):
    height, width, channels = pixels.shape
    header = struct.pack(">4sH6xHIIHH", b"8BPS", 1, channels, height, width, bits, 3)
    return header + bytes(8) + len(layers).to_bytes(4) + layers + bytes(2) + np.moveaxis(pixels, 2, 0).tobytes()


def test_the_heic_decoder_is_past_its_code_execution_flaw():
    assert tuple(map(int, pillow_heif.libheif_version().split("."))) >= (1, 23, 7)  # CVE-2026-84383


def test_each_gives_the_picture(picture, saved, difference):
    light = LIGHT_OF_CODE[np.asarray(picture)]
    files = {
        "gif": saved(picture, "GIF", save_all=True, append_images=[picture.rotate(90)]),
        "psd": psd(np.asarray(picture)),
        "heic": saved(picture, "HEIF", quality=95, chroma=444),
        "hdr": cv2.imencode(".hdr", light[..., ::-1])[1].tobytes(),
        "half floats": exr(planes(light.astype(np.float16))),
        "layers": exr(
            planes(light * 0, "View.Albedo.") | planes(light, "View.Combined.") | {"View.Depth.Z": light[..., 0]}
        ),
    }
    for name, data in files.items():
        assert difference(read_photo(data, name).rgb(), picture) < 4, name


def test_an_exr_is_read_in_the_colour_space_that_it_names():
    red = planes(np.full((16, 16, 3), (0.3659, 0.0701, 0.0339), np.float16))  # in ACEScg
    acescg = (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767)
    for header in ({"colorInteropID": "lin_ap1_scene"}, {"colorInteropID": "studio:own", "chromaticities": acescg}):
        assert read_photo(exr(red, **header), "a").rgb()[0, 0].tolist() == pytest.approx((200, 50, 40), abs=3)
    with pytest.raises(UnflatError, match="colour space that Unflat does not know: studio:own"):
        read_photo(exr(red, colorInteropID="studio:own"), "a").rgb()


def test_light_in_other_units_is_exposed_to_be_seen(picture):
    for scale in (1e-4, 1e4):
        light = LIGHT_OF_CODE[np.asarray(picture)] * np.float32(scale)
        assert np.median(read_photo(exr(planes(light)), "a").rgb()[..., 1]) == pytest.approx(118, abs=15)


def test_an_exr_fills_its_display_window_and_keeps_its_alpha(picture, difference):
    light = np.dstack([LIGHT_OF_CODE[np.asarray(picture)], np.ones((64, 96), np.float32)])
    light[:8] *= 0.5
    corners = {"dataWindow": [(10, 20), (105, 83)], "displayWindow": [(0, 0), (119, 99)]}
    windows = {name: tuple(np.array(each, np.int32)) for name, each in corners.items()}
    photo = read_photo(exr(planes(light), **windows), "a")
    assert photo.size == (120, 100) and photo.alpha()[[0, 22, 50], 50].tolist() == [0, 128, 255]
    assert difference(photo.rgb()[20:84, 10:106], picture) < 1


def test_a_saved_selection_in_a_psd_is_no_transparency(picture):
    pixels = np.array(picture.convert("RGBA"))
    pixels[:, :40] = (255, 255, 255, 0)
    assert not read_photo(psd(pixels), "a").has_alpha
    assert read_photo(psd(pixels, layers=struct.pack(">Ih", 2, -1)), "a").has_alpha


def test_a_sound_file_of_another_format_is_named(picture, saved):
    cases = {
        "JPEG XL": b"\xff\x0a" + bytes(200),
        "JPEG2000": saved(picture, "JPEG2000"),
        "ICO": saved(picture, "ICO"),
        "PDF": saved(picture, "PDF"),
        "SVG": b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>',
        "video": b"\0\0\0\x18ftypisom" + bytes(200),
        "camera raw": b"\0\0\0\x18ftypcrx " + bytes(200),
        "over 8 bits": psd(np.asarray(picture).astype(">u2"), bits=16),
    }
    for words, data in cases.items():
        with pytest.raises(UnflatError, match=f"{words}.*does not read") as refusal:
            read_photo(data, "a")
        assert "damaged" not in str(refusal.value)


def test_one_that_is_cut_short_is_damaged(picture, saved, capfd):
    light = LIGHT_OF_CODE[np.asarray(picture)]
    for data in (saved(picture, "GIF"), psd(np.asarray(picture)), exr(planes(light)), cv2.imencode(".hdr", light)[1]):
        with pytest.raises(UnflatError, match="damaged"):
            read_photo(bytes(data)[: len(data) // 2], "a").rgb()
    assert capfd.readouterr() == ("", "")
