"""What the artist paints or marks is built as it is, whatever else is tidied."""

import cv2
import numpy as np
import pytest
from unflat import pipeline
from unflat.analysis import Analysis, painting
from unflat.objects.picks import Pick, PickSettings, Use
from unflat.options import Options, SceneKind
from unflat.pipeline.layouts import Inputs
from unflat_models.base import silent

SIDE = 320
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE]
HEAD = np.hypot(ROWS - 200, COLUMNS - 160) < 90
DEPTH = np.where(HEAD, 2.0, np.where(ROWS < 40, np.inf, 8.0))


@pytest.fixture
def built(as_photo, as_estimate):
    """A sharp head before a blurred wall and some sky, with this depth painted over the estimate."""
    squares = (ROWS // 30 + COLUMNS // 30) % 2 == 0
    grey = np.where(HEAD, 40 + 60 * squares, cv2.GaussianBlur(np.where(squares, 90.0, 220.0), (0, 0), 3))
    analysis = Analysis(as_estimate(DEPTH, measured=False), SIDE, SIDE, 60, "model")

    def build(depth, kind=SceneKind.MESH, picks=(), alpha=()):
        wanted = as_estimate(depth)
        inverse_depth = np.where(wanted.is_sky, analysis.estimate.inverse_depth, wanted.inverse_depth)
        paintings = painting.Paintings(painting.as_picture(inverse_depth, analysis.estimate), wanted.sky)
        photo = as_photo(np.dstack([grey, grey, grey, *alpha]))
        inputs = Inputs(photo, Options(faces=30_000), stored=analysis, paintings=paintings, picks=picks)
        return pipeline.scene(kind, inputs, silent).scene

    return build


def painted(where, metres):
    depth = DEPTH.copy()
    depth[where] = metres
    return depth


def pick(mask, **settings):
    return Pick(PickSettings(1, **settings), coverage=np.uint8(255) * mask)


STROKES = {
    "nearer on the blur": (np.s_[60:100, 20:60], 6.4),
    "farther on the blur": (np.s_[60:100, 20:60], 8.45),
    "a ledge beside an outline": (np.s_[190:210, 248:253], 4),
    "a wire that slants in depth": (np.s_[70:75, 40:280], np.where(np.arange(240) // 20 % 2, 4.0, 4.8)),
    "land in the sky": (np.s_[26:40, 100:140], 6.5),
}


@pytest.mark.parametrize("stroke", STROKES)
def test_a_stroke_is_built_at_its_depth(stroke, built, look):
    where, metres = STROKES[stroke]
    depth = painted(where, metres)
    assert np.median(np.abs(look(built(depth))[0][where] / depth[where] - 1)) < 0.02


def test_points_keep_a_ledge_too(built, project):
    where, metres = STROKES["a ledge beside an outline"]
    scene = built(painted(where, metres), SceneKind.POINTS)
    assert np.isclose(project(scene, scene.points.positions)[1], metres, rtol=0.01).sum() >= 0.9 * DEPTH[where].size


@pytest.mark.parametrize("is_picked", [False, True])
def test_sky_that_was_painted_or_picked_stays_sky_beside_a_blur(is_picked, built, look):
    is_sky = (ROWS >= 60) & (ROWS < 85) & (COLUMNS >= 30) & (COLUMNS < 55)
    scene = built(DEPTH, picks=[pick(is_sky, use=Use.SKY)]) if is_picked else built(painted(is_sky, np.inf))
    assert np.isinf(look(scene, only=["Surface"])[0][66:79, 36:49]).all()


def test_sky_can_be_painted_on_a_cut_out(built, look):
    scene = built(painted(np.s_[100:140, 20:60], np.inf), alpha=[255 * (COLUMNS < 300)])
    depth = look(scene, only=["Surface"])[0]
    assert np.isinf(depth[106:134, 26:54]).all() and np.isfinite(depth[5:30, 5:290]).all()


@pytest.mark.parametrize("distance", [1, 0.8])
def test_strokes_on_and_beside_a_picked_object_stay(distance, built, look):
    depth = painted(np.s_[190:210, 150:170], 2.8)
    depth[190:210, 250:254] = 2.1
    seen = look(built(depth, picks=[pick(HEAD, distance=distance)]))[0]
    assert np.median(seen[190:210, 150:170]) == pytest.approx(2.8 * distance, rel=0.02)
    assert np.median(seen[193:207, 252:254]) == pytest.approx(2.1, rel=0.02)
