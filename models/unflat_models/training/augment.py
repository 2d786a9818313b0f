"""Making renders look like the many things that users bring: other cameras, other light, and art."""

from statistics import NormalDist

import cv2
import numpy as np

from unflat_models.imaging import size_of
from unflat_models.training import art
from unflat_models.training.rng import Rng

NORMAL_QUANTILES = np.array([NormalDist().inv_cdf((level + 0.5) / 256) for level in range(256)])


def augment(rgb: np.ndarray, rng: Rng, blur: float = 1.0, art_share: float = 0.05) -> np.ndarray:
    """A uint8 picture as some camera, or some painter, might have given it. `blur` is the most, in pixels."""
    rgb = _jitter_colours(rgb, rng)
    if rng.chance(art_share):
        rgb = art.stylise(rgb, rng)
    if rng.chance(0.3):
        rgb = _uneven_light(rgb, rng)
    rgb = cv2.GaussianBlur(rgb, (0, 0), rng.log_uniform(0.35 * blur, blur))
    if rng.chance(0.3):
        amount = rng.uniform(0.2, 1)
        rgb = cv2.addWeighted(rgb, 1 + amount, cv2.GaussianBlur(rgb, (0, 0), rng.uniform(1, 2)), -amount, 0)
    if rng.chance(0.6):
        rgb = _noisy(rgb, rng.log_uniform(1, 15), rng)
    if rng.chance(0.04):
        rgb = art.caption(rgb, rng)
    if rng.chance(0.4):
        jpeg = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(50, 95)])[1]
        rgb = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return rgb


def replace_sky(rgb: np.ndarray, is_sky: np.ndarray, rng: Rng) -> np.ndarray:
    """Now and then a sky that the renderer lacks: burnt out to white, or painted along with all the rest."""
    if not is_sky.any() or rng.chance(0.85):
        return rgb
    if rng.chance(0.6):
        white, share = rng.uniform(215, 255), rng.uniform(0.75, 1)
        return np.where(is_sky[..., None], (share * white + (1 - share) * rgb).astype(np.uint8), rgb)
    painted = cv2.addWeighted(art.paint(rgb, rng), 0.75, art.brushwork(size_of(rgb), rng), 0.25, 0)
    return np.where(is_sky[..., None], art.brushwork(size_of(rgb), rng), painted)


def _jitter_colours(rgb: np.ndarray, rng: Rng) -> np.ndarray:
    levels = (np.arange(256) / 255)[:, None] ** rng.log_uniform(0.7, 1.5)
    levels += rng.uniform(-0.2, 0.6) * levels * (1 - levels) * (2 * levels - 1)  # contrast
    cast = rng.uniform(0.93, 1.07, 3) if rng.chance(0.95) else np.array(rng.colour(darkest=0.8))
    levels = levels * rng.log_uniform(0.8, 1.25) * cast + rng.uniform(-0.04, 0.05)
    rgb = cv2.LUT(rgb, np.clip(255 * levels, 0, 255).astype(np.uint8)[None])
    saturation = 0 if rng.chance(0.05) else rng.log_uniform(0.6, 1.6)
    return cv2.transform(rgb, saturation * np.eye(3) + (1 - saturation) / 3)


def _uneven_light(rgb: np.ndarray, rng: Rng) -> np.ndarray:
    """Vignetting, and patches of light and shade."""
    off_centre = np.linspace(-1, 1, 7) ** 2
    gain = (1 - rng.uniform(0, 0.2) * (off_centre + off_centre[:, None])) * rng.lognormal(0, 0.1, (7, 7))
    gains = np.dstack([(128 * gain).clip(0, 255).astype(np.uint8)] * 3)
    return cv2.multiply(rgb, cv2.resize(gains, size_of(rgb)), scale=1 / 128)


def _noisy(rgb: np.ndarray, deviation: float, rng: Rng) -> np.ndarray:
    """Gaussian noise from random bytes and a table, which is several times as fast as drawing it."""
    table = np.rint(deviation * NORMAL_QUANTILES).astype(np.int8)
    return cv2.add(rgb, cv2.LUT(rng.integers(0, 256, rgb.shape, np.uint8), table), dtype=cv2.CV_8U)
