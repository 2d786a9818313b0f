"""The choice among SAM's masks, on drawn ones."""

import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.picking.choice import as_mask, best_offer, has_collapsed, least_change
from unflat_models.picking.clicks import Click, Offer

FLOOR = np.linspace(0.2, 0.4, 256, dtype=np.float32)[:, None].repeat(256, axis=1)


def logits(*boxes):
    values = np.full((256, 256), -9, np.float32)
    for box in boxes:
        values[box] = 9
    return values


def chosen(inverse_depth, *offers):
    estimate = Estimate(inverse_depth, np.zeros_like(FLOOR), 60, np.array([0, 1, 0]), "test")
    best = best_offer(offers, estimate)
    return [offer is best for offer in offers].index(True)


def test_depth_tells_a_part_of_a_thing_from_a_thing_before_another():
    small, large = Offer(logits(np.s_[90:190, 105:145]), 0.95), Offer(logits(np.s_[60:200, 100:150]), 0.8)
    assert chosen(np.where(large.logits > 0, FLOOR[200], FLOOR), small, large) == 1
    assert chosen(np.where(small.logits > 0, FLOOR[250], FLOOR), small, large) == 0


def test_an_empty_offer_is_passed_over():
    assert chosen(FLOOR, Offer(logits(), 0.99), Offer(logits(np.s_[:9, :9]), 0.1)) == 1


def test_specks_go_unless_they_were_clicked_or_are_sure_holes():
    values = logits(np.s_[50:150, 50:150], np.s_[200:203, 200:203], np.s_[10:13, 10:13])
    values[60:63, 60:63], values[90:93, 90:93] = -1, -9
    mask = as_mask(values, [Click(0.5, 0.5), Click(0.045, 0.045)], (256, 256))
    assert (mask[201, 201], mask[11, 11], mask[61, 61], mask[91, 91]) == (False, True, True, False)


def test_a_correction_changes_as_little_as_obeys_the_clicks():
    so_far, clicks = logits(np.s_[50:150, 50:150]), [Click(0.3, 0.3), Click(0.55, 0.55, adds=False)]
    speck, trimmed = Offer(logits(np.s_[70:80, 70:80]), 0.9), Offer(logits(np.s_[50:130, 50:150]), 0.5)
    assert has_collapsed(speck, so_far) and not has_collapsed(trimmed, so_far)
    assert least_change([speck, Offer(so_far, 0.9), trimmed], so_far, clicks) is trimmed
