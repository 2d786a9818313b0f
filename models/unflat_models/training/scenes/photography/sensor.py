"""What a lens and a camera do to light: defocus, vignetting, glare, white balance, exposure and the tone curve."""

import cv2
import numpy as np

from unflat_models.imaging import resize_area
from unflat_models.training.rng import Rng


def defocus(light: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Blur each pixel by its radius, from pixels that are about as blurred, so that sharp things do not bleed."""
    result, level = light.copy(), 0.7
    while (behind := radius > level).any():
        weight = behind.astype(np.float32)[..., None]
        blurred = cv2.GaussianBlur(np.dstack([light * weight, weight]), (0, 0), 0.8 * level)
        result[behind] = blurred[behind][:, :3] / blurred[behind][:, 3:]
        level *= 1.5
    return result


def vignette(light: np.ndarray, rng: Rng) -> np.ndarray:
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in light.shape[:2])
    return light * (1 - rng.uniform(0, 0.22) * (x**2 + y[:, None] ** 2))[..., None]


def tone_map(light: np.ndarray, rng: Rng, night: bool) -> np.ndarray:
    """Linear light to uint8 sRGB, exposed for its mean as a camera would."""
    light = np.maximum(light, 0).astype(np.float32)
    sample = light[::4, ::4]
    cast = np.sqrt(sample).mean(axis=(0, 1)) ** 2 + 1e-6  # between the mean and the median
    white_balance = (cast.mean() / cast) ** rng.uniform(0.1, 0.6)
    light *= white_balance * rng.log_uniform(0.11, 0.32) * (0.35 if night else 1) / cast.mean()
    light += rng.uniform(0, 0.07) * _glare(light)
    knee = rng.pick([2, 3, 6])
    light = np.minimum(light, 20)
    levels = np.minimum(1.03 * light / (1 + light**knee) ** (1 / knee), 1) ** (1 / 2.2)
    levels += rng.uniform(0.1, 0.8) * levels * (1 - levels) * (2 * levels - 1)  # the S curve
    return (255 * levels + 0.5).astype(np.uint8)


def _glare(light: np.ndarray) -> np.ndarray:
    small = resize_area(np.clip(light - 1, 0, 15), (96, 96))
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), 1.5), light.shape[1::-1])


def antialias(rgb: np.ndarray) -> np.ndarray:
    """Smooth the steps of one sample a pixel by blurring along each edge, as FXAA does, so that no edge moves."""
    grey = cv2.GaussianBlur(rgb.astype(np.float32).mean(axis=2), (0, 0), 0.7)
    dx, dy = cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)
    xx, xy, yy = (cv2.GaussianBlur(product, (0, 0), 2) for product in (dx * dx, dx * dy, dy * dy))
    across = np.arctan2(2 * xy, xx - yy) / 2  # the structure tensor's main axis
    coherence = np.hypot(2 * xy, xx - yy) / (xx + yy + 50)
    reach = 0.25 + coherence**3
    right, down = -np.sin(across) * reach, np.cos(across) * reach
    y, x = np.indices(grey.shape, np.float32)
    before = cv2.remap(rgb, x - right, y - down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    after = cv2.remap(rgb, x + right, y + down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return cv2.addWeighted(rgb, 0.36, cv2.addWeighted(before, 0.5, after, 0.5, 0), 0.64, 0)
