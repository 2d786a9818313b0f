"""Depth as a sculptor carves it: steps are made small and detail is kept.

Gradient-domain compression: slopes are levelled off, then integrated again. The photo's own light and dark is engraved
on top, as no depth map has eyes, lips or hair.
"""

import cv2
import numpy as np
from unflat_models.imaging import erode

LOWEST_LAND = 0.08  # of the rise, so that a skyline stands out
STEP = 0.05  # what is left of an outline's step, in longer sides at the usual slope
STEEPEST = 4.0  # usual slopes: steeper ones are levelled off towards this
FLATTEST_SLOPE = 1e-5  # in log inverse depth a pixel: below this, a picture is flat and its slopes are noise
ORDER_SHARE = 0.3  # of the height goes by order of depth alone, so that near things stand highest
ENGRAVING = ((0.001, 0.018), (0.003, 0.035), (0.009, 0.05))  # bands: blur in longer sides, and depth in rises
ENGRAVING_CONTRAST = 0.06  # of lightness: stronger marks are cut hardly any deeper
PRINTER_BLUR = 0.8  # pixels: no printer makes a sharper step


def heights(inverse_depth: np.ndarray, land: np.ndarray, jump: float, rgb: np.ndarray) -> np.ndarray:
    """float32 (h, w), 0..1, and 0 off the land. `jump` is the step in log inverse depth that is an outline."""
    log_inverse_depth = np.log(np.where(land, inverse_depth, inverse_depth[land].min()))
    form = _normalised(_compressed(log_inverse_depth, land, jump), land)
    form = (1 - ORDER_SHARE) * form + ORDER_SHARE * _depth_order(log_inverse_depth, land)
    carved = form + _engraving(rgb) * erode(land, 1)
    carved = (carved - carved[land].min()) / max(np.ptp(carved[land]), 1)
    raised = (LOWEST_LAND + (1 - LOWEST_LAND) * carved) * land
    return cv2.GaussianBlur(raised.astype(np.float32), (0, 0), PRINTER_BLUR)


def _compressed(log_inverse_depth: np.ndarray, land: np.ndarray, jump: float) -> np.ndarray:
    slopes = [np.diff(log_inverse_depth, axis=axis) for axis in (0, 1)]
    on_land = [land[1:] & land[:-1], land[:, 1:] & land[:, :-1]]
    gentle = np.abs(np.concatenate([slope[inside] for slope, inside in zip(slopes, on_land, strict=True)]))
    gentle = gentle[gentle < jump]
    usual = max(float(gentle.mean()) if gentle.size else 0, FLATTEST_SLOPE)
    step = STEP * max(land.shape)
    return _integrated(
        *(
            np.where(np.abs(slope) < jump, STEEPEST * np.tanh(slope / (STEEPEST * usual)), np.sign(slope) * step)
            for slope in slopes
        )
    )


def _integrated(down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """The surface whose slopes are nearest these: Poisson's equation with free edges, by FFT of its mirror image."""
    divergence = np.diff(np.pad(down, ((1, 1), (0, 0))), axis=0) + np.diff(np.pad(across, ((0, 0), (1, 1))), axis=1)
    height, width = divergence.shape
    mirrored = np.pad(divergence, ((0, height), (0, width)), "symmetric")
    rows, columns = np.fft.fftfreq(2 * height)[:, None], np.fft.rfftfreq(2 * width)
    laplacian = 2 * np.cos(2 * np.pi * rows) + 2 * np.cos(2 * np.pi * columns) - 4
    laplacian[0, 0] = 1
    return np.fft.irfft2(np.fft.rfft2(mirrored) / laplacian, mirrored.shape)[:height, :width]


def _normalised(values: np.ndarray, land: np.ndarray) -> np.ndarray:
    """A nearly flat picture stays nearly flat."""
    low, high = np.quantile(values[land], (0.002, 0.998))
    return ((values - low) / max(high - low, STEP * max(land.shape))).clip(0, 1)


def _depth_order(log_inverse_depth: np.ndarray, land: np.ndarray) -> np.ndarray:
    """Histogram equalisation, which squeezes out the empty depth between things."""
    even = np.linspace(0, 1, 17)
    steps = np.quantile(log_inverse_depth[land], 0.002 + 0.996 * even)
    if steps[-1] - steps[0] < 1e-4:
        return np.ones_like(log_inverse_depth)
    return np.interp(log_inverse_depth, steps + 1e-6 * even, even)


def _engraving(rgb: np.ndarray) -> np.ndarray:
    """Dark is deep, in a few bands of fine detail. Large areas keep their height whatever their colour."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32) / 255
    lightness, engraving = cv2.bilateralFilter(grey, 5, 0.05, 2), np.zeros(rgb.shape[:2], np.float32)  # without grain
    for blur, depth in ENGRAVING:
        finer, coarser = (cv2.GaussianBlur(lightness, (0, 0), each * max(rgb.shape)) for each in (blur, 3 * blur))
        engraving += depth * np.tanh((finer - coarser) / ENGRAVING_CONTRAST)
    return engraving
