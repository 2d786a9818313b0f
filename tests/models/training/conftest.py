import pytest
from unflat_models.checks.self_test import render_room
from unflat_models.estimate import half_width
from unflat_models.training.views import View, write_view


@pytest.fixture(scope="session")
def room_views(tmp_path_factory):
    """One data set of two views whose depth is known."""
    folder = tmp_path_factory.mktemp("frames")
    for width, height in ((256, 192), (192, 256)):
        room = render_room(width, height)
        focal = width / 2 / half_width(room.truth.fov_x_degrees)
        write_view(
            folder / "rooms" / str(width), View(room.rgb, 1 / room.truth.inverse_depth, focal, room.truth.up), "room"
        )
    return folder
