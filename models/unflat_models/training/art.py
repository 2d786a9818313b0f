"""Making a render look painted, drawn, printed long ago or captioned. Its depth stays what it was."""

import string

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from unflat_models.imaging import Size, size_of
from unflat_models.training.rng import Rng


def stylise(rgb: np.ndarray, rng: Rng) -> np.ndarray:
    return rng.pick([paint, paint, _dabs, _dabs, _sketch, _old_print, _old_print])(rgb, rng)


def paint(rgb: np.ndarray, rng: Rng) -> np.ndarray:
    """Flat patches in shifted hues, with brush marks or inked lines."""
    hsv = cv2.cvtColor(cv2.medianBlur(rgb, rng.pick([3, 5])), cv2.COLOR_RGB2HSV_FULL)
    hsv[..., 0] = (hsv[..., 2] * rng.uniform(0, 0.4) + hsv[..., 0] + rng.pick([0, rng.randint(0, 255)])) % 256
    hsv[..., 1] = cv2.add(hsv[..., 1], np.full_like(hsv[..., 1], rng.randint(0, 90)))
    step = rng.pick([1, 16, 32])
    flat = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL) // step * step
    if rng.chance(0.4):
        flat[cv2.Canny(rgb, 80, 160) > 0] //= 3
    marks = rng.normal(0, rng.uniform(0, 16), (rng.randint(12, 120), rng.randint(12, 120), 3))
    return cv2.add(flat, cv2.resize(marks, size_of(rgb)), dtype=cv2.CV_8U)


def brushwork(size: Size, rng: Rng) -> np.ndarray:
    """Long, wavy strokes of two or three colours."""
    palette = 255 * np.array([rng.colour(darkest=0.4) for _ in range(rng.randint(2, 3))])
    shares = rng.dirichlet([0.5] * len(palette), (rng.randint(15, 90), rng.randint(2, 10)))
    strokes = cv2.resize((shares @ palette).astype(np.uint8), size)
    x, y = _pixel_grid(size)
    waves = smooth_noise(size, (4, 6), rng) * size[1] * rng.uniform(0, 0.05)
    return cv2.remap(strokes, x, y + waves, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)


def caption(rgb: np.ndarray, rng: Rng) -> np.ndarray:
    """Lettering laid over the picture. It is given the depth of what it covers, so that no letter floats off."""
    picture = Image.fromarray(rgb)
    draw, height = ImageDraw.Draw(picture), rng.log_uniform(0.03, 0.14) * min(picture.size)
    colour = rng.pick([(255, 255, 255), (255, 255, 255), (0, 0, 0), tuple(int(255 * c) for c in rng.colour())])
    letters = [*rng.pick([string.ascii_uppercase, string.ascii_letters]), *" " * 6]
    weight = rng.uniform(0, 0.06) * height
    edges = [(weight + 0.06 * height, (0, 0, 0))] * rng.chance(0.5) + [(weight, colour)]
    for _ in range(rng.randint(1, 3)):
        words = "".join(rng.choice(letters, rng.randint(5, 22)))
        place = picture.width * rng.uniform(0.35, 0.65), picture.height * rng.pick([0.1, 0.9, rng.random()])
        for width, fill in edges:
            draw.text(place, words, fill, ImageFont.load_default(max(height, 6)), "mm", stroke_width=round(width))
    return np.asarray(picture)


def _dabs(rgb: np.ndarray, rng: Rng) -> np.ndarray:
    """Short brush strokes, each of one colour that is a little off."""
    width, height = size = size_of(rgb)
    across = rng.uniform(2, 5)
    sides = rng.permutation([across, across * rng.log_uniform(1, 3.5)])
    cells = cv2.resize(rgb, (max(round(width / sides[0]), 1), max(round(height / sides[1]), 1)))
    cells = cv2.add(cells, rng.normal(0, rng.uniform(4, 30), cells.shape), dtype=cv2.CV_8U)
    x, y = (
        each + 0.4 * across * smooth_noise(size, (height // 6 + 1, width // 6 + 1), rng) for each in _pixel_grid(size)
    )
    dabs = cv2.resize(cells, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.addWeighted(cv2.remap(dabs, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT), 0.75, rgb, 0.25, 0)


def _sketch(rgb: np.ndarray, rng: Rng) -> np.ndarray:
    """Pencil or ink lines over a wash."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32) + 8
    lines = np.minimum(grey / cv2.GaussianBlur(grey, (0, 0), rng.uniform(1, 4)), 1) ** rng.uniform(2, 6)
    wash = rng.uniform(0.1, 0.7)
    colours = cv2.medianBlur(rgb, 5) if rng.chance(0.5) else grey[..., None] - 8
    return (lines[..., None] * (wash * colours + (1 - wash) * 255 * np.array(rng.pale()))).astype(np.uint8)


def _old_print(rgb: np.ndarray, rng: Rng) -> np.ndarray:
    """Toned black and white, faded unevenly."""
    grey = rgb @ rng.dirichlet([1, 1, 2]).astype(np.float32)  # early plates saw mostly blue
    faded = grey * rng.uniform(0.7, 0.95) + 12 * smooth_noise(size_of(rgb), (5, 5), rng) + rng.uniform(0, 35)
    tone = 1 + rng.uniform(0, 1) * np.array([0.1, 0, -0.18], np.float32)
    return (faded[..., None] * tone).clip(0, 255).astype(np.uint8)


def _pixel_grid(size: Size) -> tuple[np.ndarray, ...]:
    return tuple(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size)))


def smooth_noise(size: Size, cells: tuple[int, int], rng: Rng) -> np.ndarray:
    return cv2.resize(rng.standard_normal(cells, np.float32), size, interpolation=cv2.INTER_CUBIC)
