"""A sun from a shadow: its direction from the shadow's length, and its strength from how dark the shadow is."""

import math
from dataclasses import dataclass

import numpy as np

from ..backend.jobs import JobError
from .surroundings import LUMINANCE, View

LOWEST_SUN = math.radians(3)
IN_SHADOW = np.linspace(-0.35, -0.04, 16)  # from the tip, in lengths of the shadow
PAST_SHADOW = np.linspace(0.06, 0.3, 16)
BESIDE = np.linspace(-0.04, 0.04, 9)  # a thin shadow is easily missed by a little
DARKEST_SHARE = 0.15
CONTRASTS = (1.1, 30)  # of sunlit ground to shadow: the least that is a shadow, and the most that a photo can show
MOST_TINT = 1.6
DEPTH_ERRORS = np.exp(np.linspace(-0.7, 0.7, 281))  # factors on the top's distance; the middle one is 1
ALONG_SHADOW = np.linspace(0.1, 0.9, 48)  # from the foot to the tip
NEARLY_BEST = 0.9
LEAST_DARKNESS = 0.15  # of the way from the ground's brightness to black


@dataclass(frozen=True)
class Shadow:
    to_sun: np.ndarray  # (3,), unit length
    lit: np.ndarray  # (3,), the ground's colour in the sun
    contrast: np.ndarray  # (3,), that over its colour in the shadow


def measure(view: View, top: np.ndarray, tip: np.ndarray) -> Shadow:
    """From the top of a thing and the tip of its shadow, as offsets from the camera."""
    top = _over_its_foot(view, top, tip)
    to_sun = (top - tip) / max(float(np.linalg.norm(top - tip)), 1e-12)
    if to_sun[2] < math.sin(LOWEST_SUN):
        raise JobError("The first point must be higher than the second. Click a thing's top, then its shadow's tip")
    along = (tip - top) * (1, 1, 0)
    aside = np.cross(along, (0, 0, 1))

    def ground(steps: np.ndarray) -> np.ndarray:
        return view.at(tip + steps[:, None, None] * along + BESIDE[:, None] * aside)[0].reshape(-1, 3)

    shaded, lit = ground(IN_SHADOW), np.median(ground(PAST_SHADOW), axis=0)
    darkest = shaded[np.argsort(shaded @ LUMINANCE)[: round(DARKEST_SHARE * len(shaded))]].mean(axis=0)
    contrast = float(lit @ LUMINANCE) / max(float(darkest @ LUMINANCE), 1e-4)
    if contrast < CONTRASTS[0]:
        raise JobError("No shadow ends at the second point. Click the very tip of one that lies on level ground")
    tint = (lit / np.maximum(darkest, 1e-4) / contrast).clip(1 / MOST_TINT, MOST_TINT)
    return Shadow(to_sun, lit, np.maximum(min(contrast, CONTRASTS[1]) * tint, 1))


def _over_its_foot(view: View, top: np.ndarray, tip: np.ndarray) -> np.ndarray:
    """Slides the top along its ray until the line from under it to the tip runs along the shadow.

    A small error in estimated depth turns a sun by tens of degrees, whereas the shadow is there to be seen.
    """
    tops = top * DEPTH_ERRORS[:, None]
    feet = tops * (1, 1, 0) + tip * (0, 0, 1)
    lines = feet[:, None] + ALONG_SHADOW[:, None] * (tip - feet)[:, None]
    brightness = view.at(lines)[0] @ LUMINANCE
    darkness = (1 - brightness / max(float(np.quantile(brightness, 0.6)), 1e-4)).clip(0, 1)
    scores = np.quantile(darkness, 0.25, axis=1) * (tops[:, 2] > tip[2])  # high only if most of the line is dark
    fits = scores >= NEARLY_BEST * scores.max()
    if scores.max() < LEAST_DARKNESS or fits[len(fits) // 2]:
        return top
    runs = np.split(np.flatnonzero(fits), np.flatnonzero(np.diff(np.flatnonzero(fits)) > 2) + 1)
    nearest = min(runs, key=lambda run: np.abs(run - len(fits) // 2).min())
    return tops[nearest].mean(axis=0)
