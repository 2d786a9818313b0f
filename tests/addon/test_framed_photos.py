"""Other tools' depth maps and bordered pictures, from the import operator to a shot."""

import bpy
import numpy as np
import pytest
from PIL import Image

MARGINS = ((12, 40), (16, 16))  # above and below; left and right


@pytest.fixture
def print_photo(make_photo):
    """The room on an instant print. Its depth file shows only the room."""
    path = make_photo(160, 120)
    Image.fromarray(np.pad(Image.open(path), (*MARGINS, (0, 0)), constant_values=255)).save(path)
    return path


def test_the_dialog_overrules_the_depth_kind(addon, import_room):
    distances = []
    for kind in ("METRES", "MILLIMETRES"):
        photo = import_room(depth_kind=kind)
        distances.append(addon("photo.photos").part(photo, "SURFACE").dimensions.y)
    assert distances[0] == pytest.approx(1000 * distances[1], rel=0.05)


@pytest.mark.parametrize("mode", ["MESH", "DISPLACED"])
def test_the_camera_shows_the_picture_where_it_was_and_no_border(mode, scene, import_room, print_photo, render):
    import_room(print_photo, mode=mode)
    scene.render.film_transparent = True
    for _ in ("imported", "rebuilt"):
        shown, wanted = render().astype(int), np.asarray(Image.open(print_photo))
        assert np.abs(shown[14:130, 18:174, :3] - wanted[14:130, 18:174]).mean() < 2
        shown[11:133, 15:177] = 0
        assert not shown[..., 3].any()
        assert bpy.ops.unflat.rebuild() == {"FINISHED"}


def test_the_whole_picture_can_be_kept(import_room, print_photo):
    assert import_room(print_photo, depth_path="", quality="DRAFT", whole_picture=True).unflat.window[:] == (0, 0, 1, 1)


def test_a_shot_stays_inside_the_border(scene, import_room, print_photo, render):
    import_room(print_photo)
    assert bpy.ops.unflat.add_camera_move() == {"FINISHED"}
    scene.render.film_transparent, scene.render.resolution_percentage = True, 10
    for frame in (scene.frame_start, scene.frame_end // 4, scene.frame_end):
        scene.frame_set(frame)
        assert (render()[..., 3] > 0).mean() > 0.995
