import numpy as np
import pytest
from unflat_models.panorama.sky import agreed_sky
from unflat_models.projection import Panorama


@pytest.mark.parametrize(("doubted", "is_sky"), [(np.s_[:60], True), (np.s_[:200], False)])
def test_views_that_disagree_leave_no_seam_in_a_plain_sky_and_a_tower_stays(doubted, is_sky):
    rgb = np.full((128, 256, 3), (120, 160, 220), np.uint8)
    rgb[64:], rgb[20:, 220:240] = (90, 80, 40), (150, 90, 60)
    sky = (rgb[..., 2] == 220).astype(np.float32)
    sky[:50, doubted] = 0
    agreed = agreed_sky(sky, rgb, Panorama(), np.array([0, 1, 0], np.float32))
    assert (agreed[:50, :215] == is_sky).all()
    assert not agreed[64:].any() and not agreed[24:, 224:236].any()
