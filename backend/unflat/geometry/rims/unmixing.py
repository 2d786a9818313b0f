"""Solves the compositing equation along the rims: photo = opacity * near + (1 - opacity) * background.

One step of Bayesian matting (Chuang et al. 2001) shares out what the painted background and the coverage leave
unexplained. The background takes only as much as its own texture hides, and the rim the rest: a trace of an outline
that stays behind is seen at once, and a trace of background that travels is hardly seen at all.
Colours mix in linear light, as renderers blend them.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import dilate, push_pull_fill, resize_linear, resize_nearest, size_of

from unflat.geometry.rims.layering import Matte
from unflat.geometry.rims.sides import DENSEST
from unflat.srgb import LIGHT_OF_CODE, codes_from_light

# How far each guess may be off. Colours are in codes, of 255.
GRAIN = 1  # of even a plain background
NEAR_DEVIATION = 25
OPACITY_DEVIATION = 0.12  # at half coverage
LEAST_OPACITY_DEVIATION = 0.02
KEPT_DEVIATIONS = 3  # the most that the background departs from its guess
COLOUR_SLACK = 80  # how far a rim's colour may depart from its guess before it is made more opaque instead


@dataclass(frozen=True)
class Guess:
    """uint8 (n, channels), for some pixels of the rims."""

    shown: np.ndarray
    coverage: np.ndarray
    near: np.ndarray
    far: np.ndarray
    far_deviation: np.ndarray  # the mean, of its texture

    def only(self, chosen: np.ndarray) -> "Guess":
        return Guess(*(values.take(chosen, axis=0) for values in vars(self).values()))


def lift_rim(rgb: np.ndarray, background: np.ndarray, matte: Matte) -> np.ndarray:
    """uint8 RGBA, empty away from the rim. `rgb` is left with what is seen through it, which is about `background`."""
    pixels = np.flatnonzero(resize_nearest(dilate(matte.rim, 1), size_of(rgb)))
    is_inside = resize_nearest(matte.rim, size_of(rgb)).take(pixels)
    guess = _guessed(rgb, background, matte, pixels)
    is_opaque = guess.coverage >= DENSEST
    texels = np.hstack([np.where(is_opaque, guess.shown, guess.near), is_opaque * np.uint8(255)])
    behind = np.where(is_opaque & is_inside[:, None], guess.far, guess.shown)

    departure = cv2.absdiff(guess.shown, guess.far)
    departure = np.maximum.reduce([*departure.T])[:, None]
    is_mixed = (guess.coverage > 0) | (is_inside[:, None] & (departure > guess.far_deviation + np.int16(GRAIN)))
    mixed = np.flatnonzero(is_mixed & ~is_opaque)
    guess = guess.only(mixed)
    opacity, explained = _explained(guess)
    texels[mixed] = _lifted(guess, opacity, explained)
    behind[mixed] = np.where(is_inside[mixed, None], explained, guess.shown)

    rim = np.zeros((*rgb.shape[:2], 4), np.uint8)
    rim.reshape(-1, 4)[pixels], rgb.reshape(-1, 3)[pixels] = texels, behind
    return rim


def _guessed(rgb: np.ndarray, background: np.ndarray, matte: Matte, pixels: np.ndarray) -> Guess:
    """The near side's colour is the mean of its pure pixels close by (as in blur fusion, Forte 2021)."""
    size, half = size_of(rgb), size_of(matte.rim[::2, ::2])
    coverage = matte.opacity(size)
    purity = (resize_linear(coverage, half) / np.float32(255)) ** 16
    near = cv2.convertScaleAbs(push_pull_fill(resize_linear(rgb, half), purity))
    grey = cv2.cvtColor(background, cv2.COLOR_RGB2GRAY)
    texture = cv2.absdiff(grey, resize_linear(resize_linear(grey, half), size))
    deviation = cv2.blur(resize_linear(texture, half), (3, 3))
    maps = rgb, coverage, resize_linear(near, size), background, resize_linear(deviation, size)
    return Guess(*(each.reshape(size[0] * size[1], -1).take(pixels, axis=0) for each in maps))


def _explained(guess: Guess) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest opacity, float32 (n, 1), and background, uint8 (n, 3)."""
    shown, near, far = (LIGHT_OF_CODE.take(each) for each in (guess.shown, guess.near, guess.far))
    near_deviation = _brightened(guess.near, NEAR_DEVIATION) - near
    far_deviation = _brightened(guess.far, guess.far_deviation.astype(np.int16) + GRAIN) - far
    opacity = guess.coverage / np.float32(255)
    doubt = LEAST_OPACITY_DEVIATION + 4 * OPACITY_DEVIATION * opacity * (1 - opacity)

    contrast = near - far
    precision = 1 / (np.square(opacity * near_deviation) + np.square((1 - opacity) * far_deviation))
    pull = contrast * precision
    evidence, certainty = _dot(shown - far - opacity * contrast, pull), _dot(contrast, pull)
    opacity = np.clip(opacity + evidence / (certainty + 1 / np.square(doubt)), 0, 1)

    unexplained = shown - far - opacity * contrast
    deviations = np.clip(unexplained * precision * (1 - opacity) * far_deviation, -KEPT_DEVIATIONS, KEPT_DEVIATIONS)
    return opacity, codes_from_light(far + deviations * far_deviation)


def _lifted(guess: Guess, opacity: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """uint8 (n, 4) that gives the photo when laid over `behind`."""
    under = LIGHT_OF_CODE.take(behind)
    change = LIGHT_OF_CODE.take(guess.shown) - under
    lightest = LIGHT_OF_CODE.take(np.maximum(guess.near, guess.shown).astype(np.int16) + COLOUR_SLACK, mode="clip")
    darkest = LIGHT_OF_CODE.take(np.minimum(guess.near, guess.shown).astype(np.int16) - COLOUR_SLACK, mode="clip")
    needed = np.abs(change) / (np.abs(np.where(change > 0, lightest, darkest) - under) + 1e-6)
    alpha = np.rint(255 * np.maximum.reduce([opacity[:, 0], *needed.T]))[:, None]
    colour = codes_from_light(under + change * (255 / np.maximum(alpha, 1)))
    # Texture filters mix in the colour of clear texels too.
    return np.hstack([np.where(alpha > 0, colour, guess.near), alpha.astype(np.uint8)])


def _brightened(codes: np.ndarray, steps: np.ndarray | int) -> np.ndarray:
    """The light of codes this much higher, even past white."""
    raised = codes.astype(np.int16) + steps
    return LIGHT_OF_CODE.take(raised, mode="clip") + np.maximum(raised - 255, 0) * (1 - LIGHT_OF_CODE[254])


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)[:, None]
