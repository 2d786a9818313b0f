"""Borders, pairs, captions and a wrong lens, through the Python door."""

import cv2
import numpy as np
import pytest
import unflat
from PIL import Image, ImageDraw, ImageFont
from unflat import UnflatError
from unflat.analysis import Analysis
from unflat.analysis.lens_check import believed_lens
from unflat.borders.captions import find_captions
from unflat.borders.finding import find_window
from unflat.borders.pairs import find_pair
from unflat.lens import fov_from_focal
from unflat.options import Options
from unflat.photo import open_photo
from unflat.photo.window import WHOLE, Window
from unflat.pipeline.layouts import Inputs, lay_out
from unflat_models.base import silent
from unflat_models.checks.self_test import render_room
from unflat_models.estimate import Estimate

DRAFT = {"model": "builtin", "quality": "draft"}
WIDTH, HEIGHT = 480, 270
SLOPE = np.arange(HEIGHT)[:, None] / 15  # the parallax of a floor
BORDERS = {  # left, top, right, bottom; colour
    "letterbox": ((0, 45, 0, 45), 0),
    "pillarbox": ((120, 0, 120, 0), 16),
    "print": ((30, 30, 30, 30), 255),
    "instant print": ((24, 24, 24, 100), (236, 230, 215)),
    "phone": ((0, 150, 0, 330), 255),
    "desktop": ((90, 120, 400, 110), 245),
}


@pytest.fixture(scope="module")
def otter(sample_photo):
    return np.asarray(Image.open(sample_photo).resize((WIDTH, HEIGHT)))


@pytest.fixture
def saved(tmp_path):
    def save(pixels, name="a.jpg"):
        Image.fromarray(pixels).save(tmp_path / name, quality=85)
        return tmp_path / name

    return save


def lettered(pixels, place, size, colour, **style):
    image = Image.fromarray(pixels)
    ImageDraw.Draw(image).text(place, "WORDS BESIDE A PHOTO", colour, ImageFont.load_default(size), **style)
    return np.array(image)


def framed(picture, kind):
    (left, top, right, bottom), colour = BORDERS[kind]
    page = np.full((top + HEIGHT + bottom, left + WIDTH + right, 3), colour, np.uint8)
    if kind in ("phone", "desktop"):
        page[:50] = (40, 90, 200)
        for row in (70, top + HEIGHT + 20, top + HEIGHT + 60):
            page = lettered(page, (20, row), 20, "black")
    if kind == "instant print":
        page = np.random.default_rng(0).normal(page, 5).clip(0, 255).astype(np.uint8)
    page[top : top + HEIGHT, left : left + WIDTH] = picture
    return page, (left, top, left + WIDTH, top + HEIGHT)


@pytest.mark.parametrize("kind", BORDERS)
def test_each_kind_of_border_is_found(kind, otter, saved):
    page, box = framed(otter, kind)
    photo = open_photo(saved(page))
    assert find_window(photo).box(photo.size) == pytest.approx(box, abs=3)
    assert find_pair(photo) is None


def test_a_backdrop_a_night_sky_snow_and_tiles_are_left_alone(otter, saved):
    rows, columns = np.mgrid[:HEIGHT, :WIDTH][..., None]
    in_oval = np.hypot(rows / HEIGHT - 0.5, columns / WIDTH - 0.5) < 0.4
    skyline = 80 + np.random.default_rng(0).integers(-25, 25, WIDTH // 20).repeat(20)[:, None]
    pictures = [
        *(np.where(in_oval, otter, backdrop) for backdrop in (0, 255)),
        np.where((rows < skyline) | (rows > 220), 0, otter),
        np.where(rows < 80, (120, 170, 240), np.where(rows > 190, 255, otter)),
        np.tile(otter[::3, ::3], (4, 6, 1)),
        np.hstack([otter, otter[:, ::-1]]),
    ]
    for picture in pictures:
        photo = open_photo(saved(picture.astype(np.uint8)))
        assert (find_window(photo), find_pair(photo)) == (WHOLE, None)


PANES = {  # where the dividers begin and end: across, and down
    "two panes": ([(230, 250)], []),
    "a wide and a narrow pane": ([(340, 352)], []),
    "three panes": ([(100, 112), (368, 380)], []),
    "a transom": ([], [(70, 82)]),
    "four panes": ([(330, 340)], [(60, 70)]),
}


@pytest.mark.parametrize("panes", PANES)
@pytest.mark.parametrize(("wall", "grain", "margins"), [(4, 0, (30, 50)), (14, 4, (30, 50)), (250, 0, (0, 50))])
def test_a_window_with_panes_is_a_scene_and_its_wall_no_border(panes, wall, grain, margins, otter, saved):
    view, (across, down) = otter // 2 + 60, PANES[panes]
    for start, end in across:
        view[:, start:end] = wall
    for start, end in down:
        view[start:end] = wall
    room = np.pad(view, [(margins[0],) * 2, (margins[1],) * 2, (0, 0)], constant_values=wall)
    room = np.random.default_rng(0).normal(room, grain).clip(0, 255).astype(np.uint8)
    assert find_window(open_photo(saved(room))) == WHOLE


def test_a_dark_room_keeps_what_else_is_lit_in_it(otter, saved):
    room = np.pad(otter // 2 + 60, [(30, 30), (30, 200), (0, 0)])
    cv2.circle(room, (610, 200), 50, (230, 190, 120), cv2.FILLED)
    photo = open_photo(saved(room))
    left, _, right, _ = find_window(photo).box(photo.size)
    assert left <= 32 and right >= 660


def test_real_photos_are_neither_bordered_nor_pairs(shared_data):
    for path in [*shared_data.glob("pictures/*.jpg"), *shared_data.glob("mattes/*/image.jpg")]:
        photo = open_photo(path)
        assert (find_window(photo) != WHOLE, find_pair(photo)) == (path.stem == "old_glass_plate", None), path


@pytest.mark.parametrize("kind", ["letterbox", "desktop"])
def test_a_border_has_no_depth_and_sways_none(kind, otter, saved, caplog):
    page, (left, top, right, bottom) = framed(otter, kind)
    alone, result = (unflat.depth(saved(pixels, "a.png"), **DRAFT) for pixels in (otter, page))
    assert result.values.shape == page.shape[:2] == (result.info["height"], result.info["width"])
    assert np.array_equal(result.values[top:bottom, left:right], alone.values)
    assert np.count_nonzero(result.values) == alone.values.size and "left out" in caplog.text
    assert result.info["focal_35mm"] == pytest.approx(alone.info["focal_35mm"])
    assert unflat.depth(saved(page), whole_picture=True, **DRAFT).values.all()


def test_the_camera_frames_the_whole_file_and_nothing_stands_on_the_border(otter, saved):
    page, box = framed(otter, "desktop")
    scene = unflat.mesh(saved(page, "a.png"), fov=80, faces=3000, **DRAFT)
    camera = scene.camera
    assert (camera.height, camera.width, camera.fov_x_degrees) == (*page.shape[:2], pytest.approx(80))
    for layer in scene.layers:
        points = (layer.vertices - camera.to_world[:3, 3]) @ camera.to_world[:3, :3]
        pixels = camera.project(points) * (camera.width, camera.height)
        assert (pixels >= np.array(box[:2]) - 0.1).all() and (pixels <= np.array(box[2:]) + 0.1).all()
        if layer.name == "Surface":
            assert pixels == pytest.approx((box[0], box[3]) + layer.uv * (WIDTH, -HEIGHT), abs=0.1)
    with pytest.raises(UnflatError, match="lies on the picture's border"):
        unflat.mesh(saved(page), subject=(0.95, 0.5), **DRAFT)


def test_padding_a_map_can_be_undone():
    random = np.random.default_rng(0)
    for _ in range(50):
        window = Window(*random.uniform(0, 0.4, 2), *random.uniform(0.6, 1, 2))
        grid = random.random(random.integers(5, 90, 2), np.float32)
        assert np.array_equal(window.unpad(window.pad(grid), grid.shape[::-1]), grid)


def stereo(picture, parallax):
    rows, columns = np.indices(picture.shape[:2], np.float32)
    shifted = columns + np.float32(parallax)
    return picture, cv2.remap(picture, shifted, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def laid_out(file, analysis=None, plate=None, **options):
    return lay_out(Inputs(open_photo(file), Options(**options), clean_plate=plate, stored=analysis), silent)


@pytest.mark.parametrize(("stack", "words"), [(np.hstack, "side by side"), (np.vstack, "one above the other")])
def test_a_stereo_pair_gives_its_first_half(stack, words, otter, saved, caplog):
    metres = unflat.depth(saved(stack(stereo(otter, SLOPE)), "a.png"), **DRAFT).values
    assert np.array_equal(metres, unflat.depth(saved(otter, "b.png"), **DRAFT).values) and words in caplog.text
    assert "sweep" not in caplog.text and "--pair" not in caplog.text


@pytest.mark.parametrize("stack", [np.hstack, np.vstack])
def test_a_squeezed_pair_is_stretched_back_also_in_a_rebuild_and_a_plate(stack, otter, saved, caplog):
    file = saved(cv2.resize(stack(stereo(otter, SLOPE)), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), "a.png")
    layout, ones = laid_out(file, plate=open_photo(file)), np.ones((9, 16), np.float32)
    assert cv2.PSNR(layout.inside.rgb(), otter) > 27 and "--pair full" in caplog.text
    analysis = layout.of_whole(Analysis(Estimate(ones, 0 * ones, 60, np.array([0, 1, 0]), "any"), 1, 1, 60, "model"))
    again = [laid_out(each, analysis).inside for each in (file, saved(layout.inside.rgb(), "b.png"))]
    assert all(np.array_equal(photo.rgb(), layout.inside.rgb()) for photo in (*again, layout.plate))
    assert laid_out(file, pair="full").inside.rgb().size == otter.size // 2


def test_two_upright_photos_are_stretched_only_when_asked(otter, saved, caplog):
    file = saved(np.hstack([eye[:, 150:350] for eye in stereo(otter, SLOPE)]))
    assert laid_out(file).inside.size == (200, HEIGHT) and "--pair half" in caplog.text
    assert laid_out(file, pair="half").inside.size == (400, HEIGHT)


@pytest.mark.parametrize(("relief", "is_pair"), [(0, False), (2.5, True), (30, False)])
@pytest.mark.parametrize("backdrop", [255, 0])
def test_a_thing_on_a_backdrop_is_a_pair_only_with_a_little_parallax(relief, is_pair, backdrop, otter, saved):
    from_middle = np.hypot(*np.mgrid[-200:200, -200:200]) / 55
    thing = np.where(from_middle[..., None] < 1, cv2.resize(otter, (400, 400)) // 2 + 60, np.uint8(backdrop))
    file = saved(np.hstack(stereo(thing, 9 + relief * np.maximum(1 - from_middle**2, 0))))
    assert bool(find_pair(open_photo(file))) == is_pair


@pytest.mark.parametrize(
    ("name", "size"), [("half_sbs", (1024, 577)), ("pair_on_white", (1024, 1024)), ("pair_16x9", (800, 450))]
)
def test_real_pairs(name, size, shared_data, caplog):
    assert laid_out(shared_data / f"misread/reported/{name}.jpg").inside.size == size
    assert len(caplog.messages) == 1 and "side by side" in caplog.text


@pytest.mark.parametrize("order", [1, -1])
def test_a_photo_beside_its_depth_is_given_that_depth(order, saved, caplog):
    room = render_room(256, 192)
    grey = cv2.normalize(room.truth.inverse_depth, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    both = saved(np.hstack([room.rgb, np.dstack([grey] * 3)][::order]), "both.png")
    apart = unflat.depth(saved(room.rgb, "a.png"), depth=saved(grey, "b.png"), **DRAFT)
    assert np.array_equal(unflat.depth(both, **DRAFT).values, apart.values) and "side by side" in caplog.text


@pytest.mark.parametrize("colour", ["white", "yellow"])
def test_a_caption_stands_whole_before_the_scene(colour, otter, saved):
    assert not find_captions(otter)
    style = {"stroke_width": 2, "stroke_fill": "black"}
    letters = lettered(np.zeros_like(otter), (30, 130), 36, "white")[..., 0] == 255
    metres = unflat.depth(saved(lettered(otter, (30, 130), 36, colour, **style), "a.png"), **DRAFT).values
    assert np.ptp(metres[letters]) == 0 and metres[letters][0] < np.percentile(metres[135:170][~letters[135:170]], 60)


@pytest.mark.parametrize(
    ("stated_mm", "seen_mm", "source", "has_note"),
    [(177, 24, "model", True), (400, 50, "exif", False), (50, 24, "exif", False), (14, 90, "exif", True)],
)
def test_only_a_plainly_wide_view_overrules_the_exif_lens(stated_mm, seen_mm, source, has_note, otter, saved, caplog):
    photo, ones = open_photo(saved(otter)), np.ones((9, 16), np.float32)
    photo.fov_x_degrees = fov_from_focal(stated_mm, WIDTH, HEIGHT)
    estimate = Estimate(ones, 0 * ones, fov_from_focal(seen_mm, WIDTH, HEIGHT), np.array([0, 1, 0]), "any")
    assert believed_lens(photo, estimate, is_overruled=False)[1] == source
    assert ("mm lens" in caplog.text) == has_note


@pytest.mark.parametrize("turns", range(4))
def test_a_scans_thin_white_edge_is_trimmed(otter, saved, turns):
    scan = np.pad(otter // 2, ((3, 0), (0, 0), (0, 0)), constant_values=245)
    photo = open_photo(saved(np.rot90(scan, turns)))
    left, top, right, bottom = find_window(photo).box(photo.size)
    insets = np.roll([top, left, photo.height - bottom, photo.width - right], -turns)
    assert 3 <= insets[0] <= 5 and not insets[1:].any()
