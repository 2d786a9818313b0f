"""What is removed or painted out is in nothing that a job returns. A clean plate shows what was behind it."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from unflat.analysis import stored
from unflat.archives import pack
from unflat.server import requests, work
from unflat_models.base import silent

BOX, IN_BOX = np.s_[28:50, 30:60], np.s_[31:47, 33:57]
POSTER = np.s_[52:60, 70:90]
BLUE, MAGENTA = (0, 0, 255), (255, 0, 255)


def job(arrays, **request):
    request = {"protocol": 1, "kind": "mesh", "quality": "draft", "faces": 2000, "focal": 35} | request
    return work.perform(requests.parse(pack(arrays | {"request": request}), None), silent)[1]


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def pixels_of(data):
    return np.array(Image.open(io.BytesIO(data)))


def coloured(pixels, place, colour):
    pixels = pixels.copy()
    pixels[place] = colour
    return pixels


def mask_of(place, shape=(64, 96)):
    return png(coloured(np.zeros(shape, np.uint8), place, 255))


def count(data, colour):
    return np.count_nonzero(np.abs(pixels_of(data)[..., :3].astype(int) - colour).max(axis=2) < 35)


def imported(pixels, metres, **request):
    depth = io.BytesIO()
    np.save(depth, metres)
    result = job({"photo": png(pixels), "depth_file": depth.getvalue()}, depth_kind="metres", **request)
    return {"photo": result["picture"], "estimate": result["estimate"]}


@pytest.fixture
def kept(yard):
    return imported(yard.pixels, yard.metres)


def test_remove_and_layers_show_the_clean_plate(yard, kept):
    arrays = kept | {"1.mask": mask_of(BOX), "clean_plate": png(coloured(yard.pixels, BOX, BLUE))}
    assert (pixels_of(job(arrays, picks=[{"number": 1, "use": "remove"}])["picture"])[IN_BOX] == BLUE).all()
    background = job(arrays, kind="layers", picks=[{"number": 1}])["Background.png"]
    assert (pixels_of(background)[IN_BOX][..., :3] == BLUE).all()


@pytest.mark.parametrize("exposure", [1, 0.75])
def test_a_plate_that_has_the_removed_thing_too_loses_it(yard, kept, exposure):
    plate = (exposure * coloured(yard.pixels, POSTER, BLUE)).astype(np.uint8)
    result = job(kept | {"1.mask": mask_of(BOX), "clean_plate": png(plate)}, picks=[{"number": 1, "use": "remove"}])
    for name in ("picture", "clean_plate", "Fill.texture"):
        assert not count(result[name], plate[40, 40]) + count(result[name], yard.pixels[40, 40]), name
    assert (pixels_of(result["clean_plate"])[POSTER] == plate[POSTER]).all()


def test_a_plate_takes_the_strokes_on_what_it_shows_and_no_others(yard):
    earlier = coloured(yard.pixels, POSTER, MAGENTA)
    kept, plate = imported(earlier, yard.metres), png(coloured(earlier, BOX, BLUE))
    painted = png(coloured(yard.pixels, IN_BOX, (0, 255, 0)))
    result = job(kept | {"photo": painted, "earlier_photo": kept["photo"], "clean_plate": plate})
    assert not count(result["clean_plate"], MAGENTA) + count(result["Fill.texture"], MAGENTA)
    assert (pixels_of(result["clean_plate"])[IN_BOX] == BLUE).all()
    assert result["retouched"][POSTER].all() and not result["retouched"][:20].any()


@pytest.mark.parametrize("margins", [((12, 40), (16, 16)), ((0, 0), (0, 0))], ids=["in the photo too", "of its own"])
def test_a_plate_is_stored_without_its_page(yard, margins):
    def on_page(pixels, margins):
        page = np.pad(pixels.repeat(2, 0).repeat(2, 1), (*margins, (0, 0)), constant_values=255)
        return coloured(page, np.s_[-6:-4, 40:50], MAGENTA) if margins[0][0] else page

    kept = imported(on_page(yard.pixels, margins), yard.metres)
    plate = png(on_page(coloured(yard.pixels, BOX, BLUE), ((12, 40), (16, 16))))
    first = job(kept | {"clean_plate": plate})["clean_plate"]
    assert count(first, BLUE) == 4 * 22 * 30 and not count(first, MAGENTA) + count(first, (255, 255, 255))
    assert np.array_equal(pixels_of(job(kept | {"clean_plate": first})["clean_plate"]), pixels_of(first))


def test_a_side_by_side_photo_takes_a_plate_and_a_mask_of_its_files_size(request):
    eye = np.array(Image.open(request.config.rootpath / "samples/otter.jpg").resize((196, 128)))
    pair = np.hstack([eye[:, :192], eye[:, 4:]])
    kept = imported(pair, np.linspace(9, 3, 128, dtype=np.float32)[:, None].repeat(192, axis=1))
    assert pixels_of(kept["photo"]).shape == (128, 192, 3)
    arrays = {"clean_plate": png(coloured(pair, BOX, BLUE)), "1.mask": mask_of(BOX, (128, 384))}
    result = job(kept | arrays, picks=[{"number": 1}])
    assert np.array_equal(pixels_of(result["clean_plate"]), coloured(pair, BOX, BLUE)[:, :192])
    assert (pixels_of(result["1.coverage"])[IN_BOX] > 127).all()


def test_no_outline_stays_in_the_depth_under_the_sky_or_in_the_doubt_about_it(yard):
    mast = np.s_[4:40, 70:78]
    kept = imported(coloured(yard.pixels, mast, MAGENTA), coloured(yard.metres, mast, yard.metres[40, 0]))
    analysis = stored.restore(kept["estimate"])
    analysis.estimate.sky[3:12, 69] = 0.7
    arrays = kept | {"estimate": stored.store(analysis), "1.mask": mask_of(mast)}
    result = job(arrays, picks=[{"number": 1, "use": "remove"}])
    estimate = stored.restore(result["estimate"]).estimate
    for values in (estimate.inverse_depth, estimate.sky, result["inverse_depth"], result["unpainted.inverse_depth"]):
        assert np.ptp(values[:12]) == 0


def test_a_removed_hat_leaves_its_wearers_outline_and_a_kept_one_outlasts_its_wearer(yard):
    hat = np.s_[18:28, 40:50]
    wearer = coloured(pixels_of(mask_of(BOX)), hat, 255)
    arrays = imported(coloured(yard.pixels, hat, MAGENTA), coloured(yard.metres, hat, yard.metres[50, 0]))
    arrays |= {"1.coverage": png(wearer), "2.coverage": mask_of(hat)}
    result = job(arrays, picks=[{"number": 1}, {"number": 2, "use": "remove"}])
    assert not pixels_of(result["1.coverage"])[18:22].any() and pixels_of(result["1.coverage"])[IN_BOX].all()
    result = job(arrays, picks=[{"number": 1, "use": "remove"}, {"number": 2}])
    assert count(result["picture"], MAGENTA) == 100 and not count(result["picture"], yard.pixels[40, 40])


def test_hair_that_is_painted_out_leaves_every_coverage_and_alpha():
    def portrait(with_hair):
        picture = Image.new("RGB", (768, 768), (200, 205, 210))
        ImageDraw.Draw(picture).ellipse((224, 224, 544, 544), (50, 30, 20))
        for top in range(320, 450, 24) if with_hair else ():
            ImageDraw.Draw(picture).line((500, top, 566, top - 6), (50, 30, 20), 4)
        return np.array(picture.resize((384, 384), Image.Resampling.BOX))

    def hair_in(levels):
        return np.array(Image.fromarray(levels).resize((384, 384)))[150:230, 275:283].max()

    is_head = portrait(False)[..., 0] < 128
    fine = {"quality": "standard", "faces": 20_000}
    kept = imported(portrait(True), np.where(is_head, 2, 6).astype(np.float32), **fine)
    coverage = job(kept | {"1.mask": png(is_head * np.uint8(255))}, picks=[{"number": 1}], **fine)["1.coverage"]
    assert min(hair_in(stored.restore(kept["estimate"]).coverage), hair_in(pixels_of(coverage))) > 60

    painted = kept | {"photo": png(portrait(False)), "earlier_photo": kept["photo"]}
    whole, picked = job(painted, **fine), job(painted | {"1.coverage": coverage}, picks=[{"number": 1}], **fine)
    assert hair_in(stored.restore(whole["estimate"]).coverage) < 20
    assert hair_in(pixels_of(whole["Wisps.texture"])[..., 3]) < 20
    assert hair_in(pixels_of(picked["1.coverage"])) < 20
    assert hair_in(pixels_of(picked["Subject Wisps.texture"])[..., 3]) < 20
