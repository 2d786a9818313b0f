"""Settling a panorama's sky where its views disagree, which would leave a straight seam across a plain sky."""

import math

import cv2
import numpy as np

from unflat_models.imaging import dilate, erode, resize_linear, size_of
from unflat_models.projection import Panorama

PLAIN = 10  # levels in 255, across three pixels
LEAST_RISE = math.sin(math.radians(12))  # lower down, haze can join land to the sky without an edge


def agreed_sky(sky: np.ndarray, rgb: np.ndarray, panorama: Panorama, up: np.ndarray) -> np.ndarray:
    """Each plain region overhead is all sky or all land, as most of its area says."""
    size = size_of(sky)
    picture = cv2.blur(resize_linear(rgb, size), (3, 3))
    is_plain = (dilate(picture, 1) - erode(picture, 1)).max(axis=2) < PLAIN
    is_plain &= panorama.pixel_rays(size) @ up > LEAST_RISE
    turns = 3 if panorama.is_ring else 1  # so that a region goes on across the join
    _, regions = cv2.connectedComponents(np.tile(is_plain, turns).view(np.uint8), connectivity=4)
    votes = np.bincount(regions.ravel(), np.tile((sky - 0.5) * panorama.pixel_areas(size), turns).ravel())
    own_regions = np.hsplit(regions, turns)[turns // 2]
    return np.where(is_plain, (votes > 0).astype(np.float32)[own_regions], sky)
