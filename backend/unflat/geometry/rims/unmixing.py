"""Solves the compositing equation along the rims: photo = opacity * near + (1 - opacity) * background.

Each side's colour is guessed from its pure pixels close by (as in blur fusion, Forte 2021), and one step of Bayesian
matting (Chuang et al. 2001) shares out what the guesses and the coverage leave unexplained. The background takes only
as much as its own texture hides, and the rim the rest: a trace of an outline that stays behind is seen at once, and
a trace of background that travels is hardly seen at all. Colours mix in linear light, as renderers blend them.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import dilate, resize_linear, resize_nearest, size_of

from unflat.geometry.rims.layering import Layering
from unflat.geometry.rims.sides import DENSEST, FAINTEST
from unflat.srgb import LIGHT_OF_CODE, codes_from_light

# How far each guess may be off. Colours are in codes, of 255.
GRAIN = 2  # of even a plain background
NEAR_DEVIATION = 25
OPACITY_DEVIATION = 0.25  # at half coverage
LEAST_OPACITY_DEVIATION = 0.02
KEPT_DEVIATIONS = 2.5  # the most that the background departs from its guess
COLOUR_SLACK = 80  # how far a rim's colour may depart from its guess before it is made more opaque instead
COARSER_WEIGHT = 0.03  # of each level of the pyramid, against the one below
PURITY = np.linspace(0, 1, 256, dtype=np.float32) ** 16  # by coverage: how much a pixel says of the near colour


@dataclass(frozen=True)
class Unmixed:
    rim: np.ndarray  # uint8 (H, W, 4), over the whole photo, and empty away from the rims
    background: np.ndarray  # uint8 (H, W, 3): the photo, with the near sides taken out of the rims


@dataclass(frozen=True)
class _Guess:
    """uint8 (n, channels), for some pixels of the rims."""

    shown: np.ndarray
    coverage: np.ndarray
    near: np.ndarray
    far: np.ndarray
    far_deviation: np.ndarray


def unmixed(rgb: np.ndarray, layering: Layering) -> Unmixed:
    size = size_of(rgb)
    coverage = layering.opacity(size)
    small_coverage = resize_linear(coverage, size_of(layering.rim)) * layering.zone
    is_clear = layering.zone & ~dilate(small_coverage > FAINTEST, 1)
    small = resize_linear(rgb, size_of(is_clear))
    near = _local_mean(small, cv2.LUT(small_coverage, PURITY))
    far = _local_mean(small, is_clear.astype(np.float32))
    detail = cv2.absdiff(small, cv2.blur(far, (5, 5)))
    far_deviation = _local_mean(cv2.transform(detail, np.full((1, 3), 1 / 3)), is_clear.astype(np.float32), finest=2)

    near, far, far_deviation = (resize_linear(each, size) for each in (near, far, far_deviation))
    textured = resize_nearest(dilate(layering.rim, 1), size)
    is_opaque = textured & (coverage >= DENSEST)
    rim, background = np.zeros((*rgb.shape[:2], 4), np.uint8), rgb.copy()
    cv2.copyTo(_with_alpha(near, 0), textured.view(np.uint8), rim)  # texture filters mix in clear texels too
    cv2.copyTo(_with_alpha(rgb, 255), is_opaque.view(np.uint8), rim)
    cv2.copyTo(far, is_opaque.view(np.uint8), background)

    pixels = np.flatnonzero(textured & ~is_opaque & resize_nearest(~is_clear, size))
    guess = _Guess(*(_at(each, pixels) for each in (rgb, coverage, near, far, far_deviation)))
    opacity, behind = _explained(guess)
    rim.reshape(-1, 4)[pixels] = _lifted(guess, opacity, behind)
    background.reshape(-1, 3)[pixels] = behind
    return Unmixed(rim, background)


def _explained(guess: _Guess) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest opacity, float32 (n, 1), and background, uint8 (n, 3)."""
    shown, near, far = (LIGHT_OF_CODE.take(each) for each in (guess.shown, guess.near, guess.far))
    near_deviation = _brightened(guess.near, NEAR_DEVIATION) - near
    far_deviation = _brightened(guess.far, guess.far_deviation.astype(np.int16) + GRAIN) - far
    opacity = guess.coverage * (guess.coverage > FAINTEST) / np.float32(255)
    doubt = LEAST_OPACITY_DEVIATION + 4 * OPACITY_DEVIATION * opacity * (1 - opacity)

    contrast = near - far
    precision = 1 / (np.square(opacity * near_deviation) + np.square((1 - opacity) * far_deviation))
    pull = contrast * precision
    evidence, certainty = _dot(shown - far - opacity * contrast, pull), _dot(contrast, pull)
    opacity = np.clip(opacity + evidence / (certainty + 1 / np.square(doubt)), 0, 1)

    unexplained = shown - far - opacity * contrast
    deviations = np.clip(unexplained * precision * (1 - opacity) * far_deviation, -KEPT_DEVIATIONS, KEPT_DEVIATIONS)
    return opacity, codes_from_light(far + deviations * far_deviation)


def _lifted(guess: _Guess, opacity: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """uint8 (n, 4) that gives the photo when laid over `behind`."""
    under = LIGHT_OF_CODE.take(behind)
    change = LIGHT_OF_CODE.take(guess.shown) - under
    lightest = LIGHT_OF_CODE.take(np.maximum(guess.near, guess.shown).astype(np.int16) + COLOUR_SLACK, mode="clip")
    darkest = LIGHT_OF_CODE.take(np.minimum(guess.near, guess.shown).astype(np.int16) - COLOUR_SLACK, mode="clip")
    needed = np.abs(change) / (np.abs(np.where(change > 0, lightest, darkest) - under) + 1e-6)
    alpha = np.rint(255 * np.maximum.reduce([opacity[:, 0], *needed.T]))[:, None]
    colour = codes_from_light(under + change * (255 / np.maximum(alpha, 1)))
    return np.hstack([np.where(alpha > 0, colour, guess.near), alpha.astype(np.uint8)])


def _local_mean(picture: np.ndarray, weight: np.ndarray, finest: int = 0) -> np.ndarray:
    """uint8: the weighted mean round each pixel, over as small a window as holds some weight."""
    levels = [cv2.merge([*(channel * weight for channel in cv2.split(picture)), weight])]
    while min(levels[-1].shape[:2]) > 2 or len(levels) <= finest:
        levels.append(cv2.pyrDown(levels[-1]))
    total = levels.pop()
    while len(levels) > finest:
        level = levels.pop()
        total = cv2.scaleAdd(cv2.resize(total, size_of(level)), COARSER_WEIGHT, cv2.blur(level, (3, 3)))
    *sums, count = cv2.split(total)
    return cv2.resize(cv2.merge([cv2.convertScaleAbs(each / (count + 1e-30)) for each in sums]), size_of(weight))


def _brightened(codes: np.ndarray, steps: np.ndarray | int) -> np.ndarray:
    """The light of codes this much higher, even past white."""
    raised = codes.astype(np.int16) + steps
    return LIGHT_OF_CODE.take(raised, mode="clip") + np.maximum(raised - 255, 0) * (1 - LIGHT_OF_CODE[254])


def _with_alpha(rgb: np.ndarray, alpha: int) -> np.ndarray:
    rgba = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
    rgba[..., 3] = alpha
    return rgba


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)[:, None]


def _at(picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """(n, channels), at flat pixel indices."""
    return picture.reshape(picture.shape[0] * picture.shape[1], -1).take(pixels, axis=0)
