"""Finds the shadow that a thing casts where it stands."""

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, hysteresis, masked_blur

from unflat.geometry.disocclusion.support import Support

REACH = 0.3  # of the thing's longer side: how far a shadow is followed that runs into a wider shade
DARKER = 0.75  # than the ground's usual brightness, in sRGB codes
UMBRA = 0.5  # so dark that its hue says nothing
HUE_APART = 0.15  # in chromaticity: a shadow keeps the ground's hue
PENUMBRA = 0.02  # of the thing's longer side


def shadow_of(thing: np.ndarray, rgb: np.ndarray, support: Support) -> np.ndarray:
    """A mask like `thing`: ground that touches its foot and is darker than the ground around."""
    if not support.contact.any():
        return np.zeros_like(thing)
    side = max(cv2.boundingRect(thing.view(np.uint8))[2:])
    reach, penumbra = (max(round(share * side), 2) for share in (REACH, PENUMBRA))
    colour = masked_blur(rgb, support.plane, 3).astype(np.float32) + 8  # black has no hue
    usual = np.median(colour[support.plane & dilate(support.contact, 2 * reach)], axis=0)
    brightness = colour.sum(axis=2)
    hue_apart = np.abs(colour / brightness[..., None] - usual / usual.sum()).max(axis=2)
    has_its_hue = (hue_apart < HUE_APART) | (brightness < UMBRA * usual.sum())
    is_dark = support.plane & (brightness < DARKER * usual.sum()) & has_its_hue
    is_dark = dilate(erode(is_dark, 1), 1) | (is_dark & support.contact)  # a crack or a joint is no shadow
    shadow = hysteresis(dilate(is_dark, penumbra), support.contact & is_dark)
    if np.sum(shadow & is_dark) > thing.sum():  # then it is not the thing's alone
        shadow &= dilate(support.contact, reach)
    return shadow & ~thing
