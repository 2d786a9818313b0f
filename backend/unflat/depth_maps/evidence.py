"""A depth map held against our own estimate of the same photo, on a grid of samples."""

from functools import cached_property

import cv2
import numpy as np
from unflat_models.alignment import FARTHEST_OVER_OWN, fit_line
from unflat_models.estimate import Estimate
from unflat_models.imaging import dilate, erode, fit_size, pixel_centres, resize_linear, resize_nearest, size_of

SURVEY_SIDE = 128
LEAST_SAMPLES = 30
AGREES, AGREES_CLOSELY = 0.5, 0.9  # rank correlations; true maps of rendered scenes reach 0.68 in 98 of 100
DETAIL_AGREES = 0.25  # the same, once the overall slant is taken out of both
NO_DETAIL = 0.01  # share of a map's variance
LEAST_LEVELS = 32  # in a map with fewer, black is one of an artist's flat planes
APART = 0.04  # of the range: a zero this far from every other value is a mark, not the end of the scale
BEND = 0.1  # of the range, within three samples
LEAP = 0.08  # of the value there
ROUGH = 0.25  # share of samples with such a bend; true maps of leaves and railings come near it
OUTLINED = 0.02  # the same share, for a map with any outlines to speak of
MOSTLY_KNOWN = 0.6
ON_EDGES = 0.6  # their mean rank in the photo's contrast; chance gives 0.5
SAME_SHADING = 0.8  # correlation of the map's fine detail with the photo's
OPEN_SKY = 0.05  # share of the picture
REACH = 6  # samples over which straightness is judged
STRAIGHTNESS_WEIGHT = 3.0


class Evidence:
    def __init__(self, values: np.ndarray, own: Estimate, rgb: np.ndarray) -> None:
        size = fit_size(size_of(values), SURVEY_SIDE)
        self._grid, self._rgb = resize_nearest(values, size).astype(np.float64), rgb
        self._own = resize_nearest(own.inverse_depth, size).astype(np.float64)
        self._is_sky = resize_nearest(own.is_sky, size)
        self.zero_is_a_mark = _zero_is_a_mark(values[np.isfinite(values)])
        self._is_known = np.isfinite(self._grid) & ((self._grid > 0) | (not self.zero_is_a_mark))
        solid = self._is_known & ~self._is_sky
        self._is_solid = solid if np.count_nonzero(solid) >= LEAST_SAMPLES else self._is_known

    @cached_property
    def agreement(self) -> float:
        """Spearman's correlation: 1 if the map's values rise towards the camera, -1 if they fall."""
        return _correlation(*self._ranks)

    @cached_property
    def is_strong(self) -> bool:
        """Nearly every photo is nearer at the bottom, so a plain gradient proves little either way."""
        if abs(self.agreement) < AGREES:
            return False
        places = pixel_centres(size_of(self._grid))[self._is_known]
        slants = np.column_stack([places, np.ones(len(places))])
        given, own = (ranks - slants @ np.linalg.lstsq(slants, ranks, rcond=None)[0] for ranks in self._ranks)
        agrees_closely = abs(self.agreement) >= AGREES_CLOSELY
        if given.var() < NO_DETAIL * self._ranks[0].var():
            return agrees_closely and own.var() < 10 * NO_DETAIL * self._ranks[1].var()
        return agrees_closely or _correlation(given, own) * np.sign(self.agreement) >= DETAIL_AGREES

    @cached_property
    def units_per_metre(self) -> float:
        """If its values are distances."""
        ratios = (self._grid * self._own)[self._is_solid]
        return float(np.median(ratios[ratios > 0])) if (ratios > 0).any() else 1.0

    @property
    def has_open_sky(self) -> bool:
        """Whether the estimate sees sky where the map, as distances, has nothing or its far half."""
        is_far = ~self._is_known | (self._grid > np.median(self._grid[self._is_known]))
        return bool((self._is_sky & is_far).mean() >= OPEN_SKY)

    @cached_property
    def is_shading(self) -> bool:
        """Whether it is the photo's own brightness, in any curve: a render's picture, not its depth."""
        grey = resize_nearest(cv2.cvtColor(self._rgb, cv2.COLOR_RGB2GRAY), size_of(self._grid))
        given = np.where(self._is_known, self._grid, 0)
        if min(len(np.unique(each)) for each in (grey, given)) < LEAST_LEVELS:
            return False
        ranks = [_ranked(each.ravel()).reshape(each.shape) for each in (grey, given)]
        details = [cv2.GaussianBlur(each, (0, 0), 1) - cv2.GaussianBlur(each, (0, 0), 3) for each in ranks]
        return min(_correlation(*details), _correlation(*ranks)) > SAME_SHADING

    @property
    def is_rough(self) -> bool:
        return bool(self._outlines.mean() > ROUGH)

    @property
    def has_foreign_outlines(self) -> bool:
        """Whether it has outlines, and they lie on the photo's edges no more than by chance."""
        is_outlined = self._outlines.sum() >= max(OUTLINED * self._grid.size, LEAST_SAMPLES)
        if not is_outlined or self._is_known.mean() < MOSTLY_KNOWN:
            return False
        small = resize_linear(self._rgb, size_of(self._grid))
        edges = (dilate(small, 1) - erode(small, 1)).max(axis=2)
        return bool(_ranked(edges.ravel())[self._outlines.ravel()].mean() < ON_EDGES)

    def as_distance(self, rising: np.ndarray, sign: int) -> np.ndarray:
        """Metres for values that are linear in distance. `rising` is the map times `sign`, and grows with it."""
        own = 1 / self._own[self._is_solid]
        scale, shift = fit_line(sign * self._grid[self._is_solid], own)
        return np.maximum(np.float32(scale) * rising + np.float32(shift), np.float32(own.min() / FARTHEST_OVER_OWN))

    def favours_distance(self, sign: int) -> float:
        """Above 0 if the map times `sign` is more likely linear in distance than in inverse distance.

        The right reading lies closer to our estimate, and makes planes of floors and walls.
        """
        own = self._own[self._is_solid]
        scale, shift = fit_line(-sign * self._grid[self._is_solid], own)
        grid = np.where(self._is_solid, sign * self._grid, np.nan)
        readings = np.maximum(shift - scale * grid, own.min() / FARTHEST_OVER_OWN), 1 / self.as_distance(grid, sign)
        errors = [np.abs(np.log(each[self._is_solid] / own)).mean() + 1e-6 for each in readings]
        curvatures = [_curvature(each) for each in readings]
        return float(np.log(errors[0] / errors[1]) + STRAIGHTNESS_WEIGHT * (curvatures[0] - curvatures[1]))

    @property
    def is_comparable(self) -> bool:
        return np.count_nonzero(self._is_solid) >= LEAST_SAMPLES and np.ptp(self._grid[self._is_solid]) > 0

    @cached_property
    def _outlines(self) -> np.ndarray:
        ranks = np.zeros(self._grid.shape)
        ranks[self._is_known] = self._ranks[0]
        # Ranks give near and far outlines one measure, but they also leap at the edge of anything flat.
        values = np.where(self._is_known, self._grid, 0)
        leaps = np.abs(cv2.Laplacian(values, -1)) > LEAP * np.abs(values)
        return (np.abs(cv2.Laplacian(ranks, -1)) > BEND) & leaps & erode(self._is_known, 1)

    @cached_property
    def _ranks(self) -> tuple[np.ndarray, np.ndarray]:
        return _ranked(self._grid[self._is_known]), _ranked(np.where(self._is_sky, 0, self._own)[self._is_known])


def _zero_is_a_mark(values: np.ndarray) -> bool:
    """Sensors write 0 or -1 for what they missed, and models 0 for the sky."""
    sample = values[:: max(len(values) // 200_000, 1)]
    above, others = sample[sample > 0], sample[sample <= 0]
    if len(np.unique(others)) > 2 or len(np.unique(above)) < LEAST_LEVELS:
        return False
    return bool(above.min() > APART * np.median(above))


def _ranked(values: np.ndarray) -> np.ndarray:
    """From 0 to 1; equal values share a rank."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[index] / max(len(values), 1)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    if one.size < LEAST_SAMPLES or not one.std() or not other.std():
        return 0.0
    return float(np.corrcoef(one.ravel(), other.ravel())[0, 1])


def _curvature(inverse_depth: np.ndarray) -> float:
    """The mean log of bend over slope. A plane's inverse depth is straight in the picture; outlines count little."""
    ratios = []
    for grid in (inverse_depth, inverse_depth.T):
        before, middle, after = grid[:, : -2 * REACH], grid[:, REACH:-REACH], grid[:, 2 * REACH :]
        slope, bend = np.abs(after - before), np.abs(before + after - 2 * middle)
        is_sloped = np.isfinite(bend) & (slope > 0)
        ratios.append(bend[is_sloped] / slope[is_sloped])
    logs = np.log(np.concatenate(ratios) + 0.01).clip(max=-1)
    return float(logs.mean()) if logs.size else 0.0
