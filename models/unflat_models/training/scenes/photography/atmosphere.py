"""Putting the sky behind a render, and haze and low cloud before it."""

import math

import cv2
import numpy as np

from unflat_models.imaging import resize_area
from unflat_models.training.rng import Rng
from unflat_models.training.scenes.modelling.textures import fractal_noise
from unflat_models.training.scenes.photography.cameras import Setting
from unflat_models.training.scenes.photography.sky import sample_sky

BLUE_SCATTERS_MORE = np.array([0.8, 1.0, 1.3], np.float32)
LOST = 0.015  # land that shows less than this counts as sky
FAINT = 0.05  # and the depth of land that shows less than this is unknown


def through_air(
    light: np.ndarray,
    coverage: np.ndarray,
    depth: np.ndarray,
    setting: Setting,
    eye: np.ndarray,
    rays: np.ndarray,
    sky_zoom: float,
    rng: Rng,
) -> tuple[np.ndarray, np.ndarray]:
    """The light that reaches the lens, and the depth of what can still be seen. Rays are of unit depth."""
    is_sky = np.isinf(depth)
    if not is_sky.any() and math.isinf(setting.visibility):
        return light, depth
    sky = sample_sky(setting.sky, rays, sky_zoom)
    smooth = cv2.blur(resize_area(setting.sky, (96, 16)), (5, 5))
    air = sample_sky(smooth, rays, sky_zoom)
    fog = math.exp(-setting.visibility / 700)
    sky += fog * (air - sky)

    # A pixel whose centre sees sky may be partly covered by its neighbour's surface.
    reach = np.where(is_sky, cv2.erode(np.minimum(depth, 1e6), np.ones((3, 3))), depth)
    clear = np.exp(-reach[..., None] * BLUE_SCATTERS_MORE / np.float32(setting.visibility))
    shown = 1 - _cloud(eye[2] + rays[..., 2] * reach, reach, setting.cloud_base, rng)
    land = light * clear + air * (1 - clear) * coverage[..., None]
    seen = land * shown[..., None] + sky * (1 - coverage * shown)[..., None]
    contrast = clear[..., 1] * shown
    depth = np.where(is_sky | (contrast < LOST), np.inf, np.where(contrast < FAINT, 0, depth))
    return seen.astype(np.float32), depth.astype(np.float32)


def _cloud(heights: np.ndarray, depth: np.ndarray, base: float, rng: Rng) -> np.ndarray:
    """How much of each point a ragged layer of cloud hides."""
    if math.isinf(base):
        return np.zeros_like(depth)
    ragged = cv2.resize(fractal_noise(rng, 256, 1.7, 2), depth.shape[::-1], interpolation=cv2.INTER_CUBIC)
    inside = np.clip(2.5 * (heights / base - 1) + 0.5 * ragged, 0, 1)
    return inside * (2 - inside) * np.clip(depth / 300 - 1, 0, 1)
