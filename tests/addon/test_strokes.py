"""Strokes on the Fill are kept, and the page under them is not."""

import bpy
import numpy as np
import pytest
from PIL import Image

GREEN, BLUE = (0, 1, 0), (0, 0, 1)


@pytest.fixture
def pixels_of(addon):
    return addon("blender.images").pixels_of


def test_a_painted_fill_gets_the_page_of_an_unpainted_one(figure, pixels_of, tmp_path):
    work = figure.start()
    figure.pick()
    unpainted = pixels_of(work.image("FILL"))
    figure.start().paint(work.image("FILL"), slice(0, 4), slice(0, 4), GREEN)
    work.reopen(tmp_path)
    figure.pick()
    unpainted[:4, :4] = GREEN
    assert np.array_equal(pixels_of(work.image("FILL")), unpainted)


@pytest.mark.parametrize("opacity", [0.2, 0.6, 1])
def test_a_soft_stroke_does_not_keep_what_shows_through_it(figure, pixels_of, opacity):
    work, colour = figure.start(), np.array([0.3, 0.6, 0.5])
    figure.remove()
    wanted = opacity * colour + (1 - opacity) * pixels_of(work.image("FILL"))
    fill = figure.start().image("FILL")
    work.paint(fill, slice(None), slice(None), opacity * colour + (1 - opacity) * pixels_of(fill))
    figure.remove()
    assert np.quantile(np.abs(pixels_of(work.image("FILL")) - wanted), 0.99) < 0.03
    assert figure.colour_in_file() == set()


@pytest.mark.parametrize("layout", ["mirrored", "mirrored, and away meanwhile", "half the size"])
def test_strokes_stay_in_their_place_in_the_scene_when_the_atlas_is_laid_out_anew(addon, work, render, layout):
    def stroke_in_view():
        for part in work.geometry():
            part.hide_render = part != work.part("FILL")
        return render()[..., 1].astype(int) > render()[..., 0].astype(int) + 150

    images, fill = addon("blender.images"), work.start().part("FILL")
    chart, page = addon("pictures.charts").of([fill], fill.active_material), images.rgba_of(work.image("FILL"))
    if layout == "half the size":
        page = np.array(Image.fromarray(page).reduce(2))
    texels, _, sights = chart.texels(page.shape[1::-1])
    is_near_box = (np.abs(sights[:, :2] / sights[:, 2:] - (-0.1, 0)) < (0.04, 0.06)).all(axis=1)
    rows, columns = np.divmod(texels[is_near_box], page.shape[1])
    if layout.startswith("mirrored"):  # as another release might have built it
        page, columns = page[:, ::-1], page.shape[1] - 1 - columns
        for corner in fill.data.uv_layers[0].uv:
            corner.vector.x = 1 - corner.vector.x
    earlier = addon("pictures.made").from_file_bytes(work.photo, "Earlier", images.encoded(page))
    addon("photo.materials").texture_nodes_of(fill)[0].image = earlier
    work.paint(earlier, rows, columns, GREEN)
    before = stroke_in_view()
    work.photo.unflat.mode = "POINTS" if "away" in layout else "MESH"
    bpy.ops.unflat.rebuild(replace_edited=True)
    work.rebuild(mode="MESH")
    after = stroke_in_view()
    assert before.sum() > 30 and (before & after).sum() > 0.7 * (before | after).sum()
    assert work.image("FILL") != earlier == work.photo.unflat.kept_images[0].image


def test_strokes_that_an_earlier_release_kept_no_page_for_are_never_lost(figure, pixels_of, tmp_path):
    work = figure.start()
    fill = work.image("FILL")
    work.paint(fill, slice(0, 4), slice(0, 4), BLUE)
    fill.pack()
    del fill["unflat_unpainted"]
    painted = pixels_of(fill)
    figure.pick()
    assert np.array_equal(pixels_of(work.image("FILL")), painted)
    figure.remove()
    work.reopen(tmp_path)
    assert np.array_equal(pixels_of(work.photo.unflat.kept_images[0].image), painted)


def test_a_page_is_saved_only_under_strokes(work, tmp_path):
    page = work.start().image("FILL").packed_file.data
    assert work.reopen(tmp_path).read_bytes().count(page) == 1
