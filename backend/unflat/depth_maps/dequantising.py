"""Dequantisation: a map of few levels gets back the slopes that rounding turned into terraces."""

import cv2
import numpy as np

# A blur's width as a share of the longer side, and the levels by which it may move a value. The narrower ones mend
# what the wider leave at creases, and the last has room for the jitter of compression and resizing.
PASSES = ((0.08, 0.5), (0.03, 0.5), (0.012, 1.0))
OUTLINE = 2.5  # levels between neighbours; a larger step is no terrace
SAMPLE_STRIDE = 3
TERRACED_LEVELS = (24, 256)  # fewer are an artist's flat planes


def level_step(values: np.ndarray) -> float:
    """The step between the levels of a map that once had 8 bits, whatever holds it now; else 0."""
    levels = np.unique(values[::SAMPLE_STRIDE, ::SAMPLE_STRIDE])
    return float(np.median(np.diff(levels))) if TERRACED_LEVELS[0] <= len(levels) <= TERRACED_LEVELS[1] else 0.0


def dequantised(values: np.ndarray, step: float) -> np.ndarray:
    """Alternates smoothing with projection back to near the file's own values."""
    levels = values / np.float32(step)
    smooth = levels
    for width, room in PASSES:
        radius = max(round(width * max(values.shape) / 2), 1)
        smooth = _along_rows(smooth, radius).clip(levels - room, levels + room)
        smooth = _along_rows(smooth.T, radius).T.clip(levels - room, levels + room)
    return np.ascontiguousarray(smooth * np.float32(step))


def _along_rows(smooth: np.ndarray, radius: int) -> np.ndarray:
    """Outlines are taken out of each row before it is blurred, so they stay as sharp as they were."""
    steps = np.diff(smooth, axis=1, prepend=smooth[:, :1])
    joined = np.cumsum(steps * (np.abs(steps) < OUTLINE), axis=1)
    padded = np.pad(joined, ((0, 0), (radius, radius)), "reflect", reflect_type="odd")  # a slope goes on straight
    blurred = cv2.blur(padded, (2 * radius + 1, 1))[:, radius:-radius]
    return smooth + (blurred - joined)
