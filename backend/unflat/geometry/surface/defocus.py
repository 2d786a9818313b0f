"""A background that is out of focus has no outlines to cut along: its blurred things would tear into shards."""

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, fit_size, resize_linear, resize_nearest, size_of

from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.steps import is_step
from unflat.photo import Photo

BACKGROUNDS = (0.6, 0.45, 0.3)  # inverse depths behind which one may begin, the nearest first
FADING = 0.7  # of that: from here back it is wholly smooth
LEAST_BLUR = 1.5  # pixels: the deviation of a Gaussian
BLUR_RATIO = 1.5  # against what is in front
FINE, COARSE = 0.8, 2.5  # pixels
LEAST_EDGE = 2.0  # of 255 for each pixel, after the coarse blur
FEWEST_EDGES = 0.002  # of the picture
SHARPEST_PERCENT = 30  # fine texture passes for sharper than it is, so not the very sharpest
FOCUS_PERCENT = 5  # a few sharp edges in front show that the blur is not the whole picture's
STANDING_OUT = 0.2  # in log inverse depth: a thing this far before the sheet keeps its place
PAINTED_TRUST = 1e-3
SURVEY_SIZE = 128
SMOOTHING = 0.03  # of the longer side
SKY_TAKEN = 0.05  # of the longer side: blurred things fade into the sky, which goes with them this far


def with_smooth_background(surface: Surface, photo: Photo) -> Surface:
    """If all beyond some depth is out of focus, that becomes one smooth sheet."""
    inverse_depth, longest = surface.inverse_depth, max(surface.inverse_depth.shape)
    edges, blur = _edge_blur(resize_linear(photo.rgb(longest), size_of(inverse_depth)))
    for limit in BACKGROUNDS:
        is_front, is_behind = inverse_depth >= limit, surface.land & (inverse_depth < limit)
        clear_of_front = dilate(is_behind, 2) & ~dilate(is_front, round(SMOOTHING * longest))
        behind, in_front = (blur[mask.take(edges)] for mask in (clear_of_front, erode(is_front, 2)))
        if min(len(behind), len(in_front)) < FEWEST_EDGES * is_front.size:
            continue
        least = max(LEAST_BLUR, BLUR_RATIO * float(np.percentile(in_front, FOCUS_PERCENT)))
        if np.percentile(behind, SHARPEST_PERCENT) > least:
            return surface.tidied(_smoothed(surface, is_behind, limit))
    return surface


def _edge_blur(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flat indices of edges, and their blur in pixels, from the gradient ratio of two blurs (Zhuo and Sim 2011)."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    blurred = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (FINE, COARSE))
    fine, coarse = (
        cv2.magnitude(*(cv2.Sobel(each, cv2.CV_32F, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1))))
        for each in blurred
    )
    edges = np.flatnonzero((coarse > LEAST_EDGE) & (coarse > 0.9 * dilate(coarse, 1)))
    ratio = np.square(np.maximum(fine.take(edges) / coarse.take(edges), 1.01))
    return edges, np.sqrt(np.maximum(COARSE**2 - ratio * FINE**2, 0) / (ratio - 1))


def _smoothed(surface: Surface, is_behind: np.ndarray, limit: float) -> np.ndarray:
    own, size = surface.inverse_depth, size_of(is_behind)
    survey = fit_size(size, SURVEY_SIZE)
    # The farther count for more, or leaves at the back of a plant would draw the sheet up to themselves.
    trust = is_behind * np.square(np.square(np.maximum(1 - own / limit, 0)))
    if surface.fixed is not None:  # a stroke takes nothing round it along
        trust *= np.where(surface.fixed, PAINTED_TRUST, 1)
    sums = (resize_linear(each.astype(np.float32), survey) for each in (own * trust, trust))
    total, weight = (cv2.GaussianBlur(each, (0, 0), SMOOTHING * max(survey)) for each in sums)
    smooth = resize_linear(total / np.maximum(weight, 1e-12), size)
    close_by = dilate(resize_linear(is_behind * np.uint8(255), survey) > 0, round(SKY_TAKEN * max(survey)))
    taken = (own == surface.sky) & erode(resize_nearest(close_by, size), 1) & (smooth > surface.sky)
    share = np.clip((limit - own) / ((1 - FADING) * limit), 0, 1) * (is_behind | taken)
    share *= ~is_step(own, smooth, STANDING_OUT)
    return (own + share * (smooth - own)).astype(np.float32)
