"""An estimate as two grey pictures that an artist can paint on, and the way back."""

from dataclasses import dataclass, replace

import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.imaging import dilate, erode, size_of

from unflat.analysis import Analysis

HEADROOM = 0.05  # of the range, at each end, so that things can be painted nearer or farther than any other
UNPAINTED = 0.51 / 255  # what saving as an 8-bit picture alone may change
LEAST_RANGE = 0.1  # of the nearest inverse depth, so that a flat wall can be painted too
WIDEST_SEAM = 2  # pixels each way: where a stroke crosses its own depth, it leaves a line that looks unpainted


@dataclass(frozen=True)
class Paintings:
    """float (h, w), 0..1, of any size, over the whole picture."""

    inverse_depth: np.ndarray | None = None
    sky: np.ndarray | None = None


def as_picture(inverse_depth: np.ndarray, original: Estimate) -> np.ndarray:
    """float32 (h, w), 0..1, white near. The scale is that of the unpainted estimate, so it never drifts."""
    black, white = _scale(original)
    return ((inverse_depth - black) / (white - black)).clip(0, 1)


def painted(analysis: Analysis, paintings: Paintings) -> Estimate:
    """What was painted is fixed in it."""
    estimate = original = analysis.estimate
    if paintings.inverse_depth is not None:
        black, white = _scale(original)
        picture = _tidied(paintings.inverse_depth, analysis)
        is_painted = np.abs(picture - as_picture(original.inverse_depth, original)) > UNPAINTED
        values = np.where(is_painted, black + picture * (white - black), original.inverse_depth)
        estimate = replace(estimate, inverse_depth=values.astype(np.float32))
    if paintings.sky is not None:
        estimate = replace(estimate, sky=_tidied(paintings.sky, analysis))
    if estimate is original:
        return original
    is_changed = (estimate.inverse_depth != original.inverse_depth) | (estimate.is_sky != original.is_sky)
    return replace(estimate, fixed=erode(dilate(is_changed, WIDEST_SEAM), WIDEST_SEAM))


def _scale(estimate: Estimate) -> tuple[float, float]:
    """The inverse depths of black and white."""
    is_ground = ~estimate.is_sky
    ground = estimate.inverse_depth[is_ground] if is_ground.any() else estimate.inverse_depth
    far, near = float(ground.min()), float(ground.max())
    margin = HEADROOM * max(near - far, LEAST_RANGE * near)
    return max(far - margin, far / 2), near + margin


def _tidied(picture: np.ndarray, analysis: Analysis) -> np.ndarray:
    inside = analysis.window.unpad(picture.astype(np.float32), size_of(analysis.estimate.sky))
    return np.nan_to_num(inside).clip(0, 1)
