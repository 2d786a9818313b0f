import numpy as np
from unflat.geometry.disocclusion.patchmatch import Guide, patchmatch_inpaint
from unflat_models.imaging import push_pull_fill

HOLE = np.zeros((96, 96), bool)
HOLE[32:64, 40:56] = True


def inpaint(picture, sources):
    features, flat = np.dstack([picture, np.zeros(HOLE.shape, np.uint8)]), np.zeros(HOLE.shape, np.float32)
    guess = Guide(push_pull_fill(features, sources).astype(np.uint8), flat)
    return patchmatch_inpaint(picture, HOLE, sources, Guide(features, flat), guess, flat + 1, 0.04, 2)


def test_a_plain_picture_stays_plain():
    picture = np.full((96, 96, 3), (40, 90, 200), np.uint8)
    assert np.abs(inpaint(picture, ~HOLE)[HOLE] - (40, 90, 200)).max() <= 2


def test_only_the_sources_are_copied():
    picture = np.random.default_rng(0).integers(60, 120, (96, 96, 3), np.uint8)
    sources = ~HOLE
    sources[:, 56:70] = False
    picture[~sources] = (255, 0, 0)
    filled = inpaint(picture, sources)[HOLE]
    assert filled[:, 0].max() < 140
    assert filled.std() > 5
