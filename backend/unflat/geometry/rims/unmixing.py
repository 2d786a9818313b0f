"""Solves the compositing equation along the rims: photo = opacity * near + (1 - opacity) * background.

One step of Bayesian matting (Chuang et al. 2001) shares out what the guessed colours and the coverage leave
unexplained. The background takes only as much as its own texture hides, and the rim the rest: a trace of an outline
that stays behind is seen at once, and a trace of background that travels is hardly seen at all.
Colours mix in linear light, as renderers blend them.
"""

from dataclasses import dataclass

import numpy as np
from unflat_models.imaging import resize_nearest, size_of

from unflat.geometry.rims.guesses import TAIL_TINT, Guess, guessed
from unflat.geometry.rims.layering import Layering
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
class Unmixed:
    rim: np.ndarray  # uint8 (H, W, 4), over the whole photo, and empty away from the rims
    background: np.ndarray  # uint8 (H, W, 3): the photo, with the near sides taken out of the rims


def unmixed(rgb: np.ndarray, layering: Layering) -> Unmixed:
    pixels, guess = guessed(rgb, layering)
    texels, behind = np.column_stack([guess.shown, np.full(len(pixels), 255, np.uint8)]), guess.far.copy()
    mixed = np.flatnonzero(guess.coverage < DENSEST)
    guess = Guess(*(values.take(mixed, axis=0) for values in vars(guess).values()))
    opacity, behind[mixed] = _explained(guess)
    texels[mixed] = _lifted(guess, opacity, behind[mixed])

    rim, background = np.zeros((*rgb.shape[:2], 4), np.uint8), rgb.copy()
    rim.reshape(-1, 4)[pixels] = texels
    is_replaced = resize_nearest(layering.rim | layering.is_near, size_of(rgb)).take(pixels)
    background.reshape(-1, 3)[pixels[is_replaced]] = behind[is_replaced]
    return Unmixed(rim, background)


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
    behind = codes_from_light(far + deviations * far_deviation)
    behind = np.clip(behind, guess.shown - guess.tint.astype(np.int16), guess.shown + guess.tint.astype(np.int16))
    return opacity * (guess.tint > TAIL_TINT), behind.astype(np.uint8)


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
