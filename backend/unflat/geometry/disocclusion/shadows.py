"""Finds the shadow that a thing casts where it stands."""

import cv2
import numpy as np
from unflat_models.imaging import (
    dilate,
    erode,
    fit_size,
    hysteresis,
    masked_blur,
    nearest_fill,
    resize_linear,
    resize_nearest,
    size_of,
)

WORKING_SIZE = 512
REACH = 0.3  # of the thing's longer side: how far a contact shadow is followed
CONTACT = 1.12  # the greatest ratio of distances at which a thing touches what is beside it
NEARBY = 1.35  # and at which that is still the ground round its foot
DARKER = 0.75  # than the ground's usual brightness, in sRGB codes
UMBRA = 0.5  # so dark that its hue says nothing
HUE_APART = 0.15  # in chromaticity: a shadow keeps the ground's hue
PENUMBRA = 0.02  # of the thing's longer side


def contact_shadow(rgb: np.ndarray, inverse_depth: np.ndarray, thing: np.ndarray) -> np.ndarray:
    """A mask like `thing`, at the depth's size: ground that touches its foot and is darker than the ground around."""
    size = fit_size(size_of(thing), WORKING_SIZE)
    mask, depth = resize_nearest(thing, size), resize_nearest(inverse_depth, size)
    core = erode(mask, 2) if erode(mask, 2).any() else mask
    if not mask.any():
        return np.zeros_like(thing)
    _, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    reach, penumbra = (max(round(share * max(width, height)), 2) for share in (REACH, PENUMBRA))
    ratio = np.abs(np.log(np.maximum(depth, 1e-9) / np.maximum(nearest_fill(depth, core), 1e-9)))
    foot = dilate(mask, 3) & ~dilate(mask, 1) & (ratio < np.log(CONTACT))
    foot[: top + height // 2] = False
    ground = ~dilate(mask, 1) & (ratio < np.log(NEARBY))
    around = ground & dilate(foot, 2 * reach)
    if not around.any():
        return np.zeros_like(thing)

    colour = masked_blur(resize_linear(rgb, size), ground, 3).astype(np.float32) + 8  # black has no hue
    usual = np.median(colour[around], axis=0)
    brightness = colour.sum(axis=2)
    hue_apart = np.abs(colour / brightness[..., None] - usual / usual.sum()).max(axis=2)
    is_dark = (
        ground & (brightness < DARKER * usual.sum()) & ((hue_apart < HUE_APART) | (brightness < UMBRA * usual.sum()))
    )
    is_dark = dilate(erode(is_dark, 1), 1) | (is_dark & foot)  # a crack or a joint is no shadow
    touching = hysteresis(is_dark & dilate(foot, reach), foot)
    return resize_nearest(dilate(touching, penumbra), size_of(thing)) & ~thing
