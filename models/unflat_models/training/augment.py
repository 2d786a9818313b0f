"""Making renders look like the many things that users bring: other cameras, other light, and paint."""

import cv2
import numpy as np

from unflat_models.training.rng import Rng


def _jitter_colours(rgb: np.ndarray, rng: Rng) -> np.ndarray:
    levels = (np.arange(256) / 255)[:, None] ** rng.log_uniform(0.7, 1.5)
    levels += rng.uniform(-0.2, 0.6) * levels * (1 - levels) * (2 * levels - 1)  # contrast
    levels = levels * rng.log_uniform(0.8, 1.25) * rng.uniform(0.93, 1.07, 3) + rng.uniform(-0.04, 0.05)
    rgb = cv2.LUT(rgb, np.clip(255 * levels, 0, 255).astype(np.uint8)[None])
    saturation = 0 if rng.chance(0.06) else rng.log_uniform(0.6, 1.6)
    return cv2.transform(rgb, saturation * np.eye(3) + (1 - saturation) / 3)


def _paint(rgb: np.ndarray, rng: Rng) -> np.ndarray:
    """Flat patches in shifted hues, with brush marks or inked lines."""
    hsv = cv2.cvtColor(cv2.medianBlur(rgb, rng.pick([3, 5, 7])), cv2.COLOR_RGB2HSV_FULL)
    hsv[..., 0] = (hsv[..., 2] * rng.uniform(0, 0.4) + hsv[..., 0] + rng.randint(0, 255)) % 256
    hsv[..., 1] = cv2.add(hsv[..., 1], np.full_like(hsv[..., 1], rng.randint(0, 90)))
    step = rng.pick([1, 16, 32])
    flat = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL) // step * step
    if rng.chance(0.4):
        flat[cv2.Canny(rgb, 80, 160) > 0] //= 3
    marks = cv2.resize(
        rng.normal(0, rng.uniform(0, 16), (rng.randint(12, 120), rng.randint(12, 120), 3)), rgb.shape[1::-1]
    )
    return cv2.add(flat, marks, dtype=cv2.CV_8U)


def _brushwork(size: tuple[int, ...], rng: Rng) -> np.ndarray:
    """Long, wavy strokes of two or three colours."""
    palette = 255 * np.array([rng.colour(darkest=0.4) for _ in range(rng.randint(2, 3))])
    shares = rng.dirichlet([0.5] * len(palette), (rng.randint(15, 90), rng.randint(2, 10)))
    strokes = cv2.resize((shares @ palette).astype(np.uint8), size)
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size))
    waves = cv2.resize(rng.standard_normal((4, 6), np.float32), size, interpolation=cv2.INTER_CUBIC)
    return cv2.remap(strokes, x, y + waves * size[1] * rng.uniform(0, 0.05), cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)


def replace_sky(rgb: np.ndarray, is_sky: np.ndarray, rng: Rng) -> np.ndarray:
    """Now and then a sky that the renderer lacks: burnt out to white, or painted along with all the rest."""
    if not is_sky.any() or rng.chance(0.7):
        return rgb
    if rng.chance(0.6):
        white, share = rng.uniform(215, 255), rng.uniform(0.75, 1)
        return np.where(is_sky[..., None], (share * white + (1 - share) * rgb).astype(np.uint8), rgb)
    strokes = _brushwork(rgb.shape[1::-1], rng)
    painted = cv2.addWeighted(_paint(rgb, rng), 0.75, _brushwork(rgb.shape[1::-1], rng), 0.25, 0)
    return np.where(is_sky[..., None], strokes, painted)


def augment(rgb: np.ndarray, rng: Rng, blur: float = 1.0) -> np.ndarray:
    """A uint8 picture as some camera, or some painter, might have given it. `blur` is the most, in pixels."""
    rgb = _jitter_colours(rgb, rng)
    if rng.chance(0.05):
        rgb = _paint(rgb, rng)
    rgb = cv2.GaussianBlur(rgb, (0, 0), rng.log_uniform(0.35 * blur, blur))
    if rng.chance(0.3):
        amount = rng.uniform(0.2, 1)
        rgb = cv2.addWeighted(rgb, 1 + amount, cv2.GaussianBlur(rgb, (0, 0), rng.uniform(1, 3)), -amount, 0)
    if rng.chance(0.6):
        rgb = cv2.add(rgb, rng.standard_normal(rgb.shape, np.float32) * rng.log_uniform(1, 15), dtype=cv2.CV_8U)
    if rng.chance(0.4):
        rgb = np.asarray(cv2.imdecode(cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(50, 95)])[1], 1))
    return rgb
