"""The visible surface as a clean map, ready to be cut."""

from dataclasses import dataclass, replace

import numpy as np
from unflat_models.base import UnflatError
from unflat_models.imaging import dilate, erode, fit_size, nearest_fill, resize_linear, resize_nearest, size_of

from unflat.geometry.placement import ALL_SKY, Placement
from unflat.geometry.surface.cuts import find_cuts, sharpened, without_crumbs
from unflat.geometry.surface.evidence import weighed
from unflat.geometry.surface.lines import line_targets
from unflat.geometry.surface.planes import flattened
from unflat.geometry.surface.solve import solved
from unflat.photo import Photo

MEASURED_JUMP, ESTIMATED_JUMP = 0.025, 0.04  # in log inverse depth; an estimate has more noise
SHARP_RAMP = 5  # pixels
SOFT_RAMP = 0.014  # of the longer side: how wide an estimate's edge may be
CRUMB = 0.004  # of the longer side: the side of a square as large as the largest crumb
SKY_DISTANCE = 2  # as a multiple of the farthest land's


@dataclass(frozen=True)
class Surface:
    inverse_depth: np.ndarray  # float32 (h, w): `sky` in the sky, and 0 where the photo is transparent
    sky: float
    jump: float
    stray: int  # pixels by which its outlines may miss the photo's
    fixed: np.ndarray | None = None  # bool (h, w): the artist's own

    outlines: np.ndarray | None = None

    def tidied(self, inverse_depth: np.ndarray) -> "Surface":
        """With this depth wherever the artist has set none."""
        if self.fixed is not None:
            inverse_depth = np.where(self.fixed, self.inverse_depth, inverse_depth)
        return replace(self, inverse_depth=inverse_depth)

    @property
    def land(self) -> np.ndarray:
        return self.inverse_depth > self.sky

    @property
    def farthest_land(self) -> float:
        return self.sky * SKY_DISTANCE


def clean_surface(photo: Photo, placed: Placement, longest: int, is_solved: bool = False) -> Surface:
    """Edges are one pixel sharp and nothing flies or crumbles."""
    size = fit_size(size_of(placed.solid), longest)
    solid, is_sky = resize_nearest(placed.solid, size), resize_nearest(placed.sky, size)
    long_side = max(size) / placed.camera.size_factor
    jump = MEASURED_JUMP if placed.measured else ESTIMATED_JUMP
    ramp = SHARP_RAMP if placed.measured else max(round(SOFT_RAMP * long_side), SHARP_RAMP) | 1
    stray = 0 if placed.measured else ramp // 4

    # An estimate curls away towards the sky or a transparent background. Thin things are all rim, and keep theirs.
    fixed = resize_nearest(placed.fixed, size)
    core = erode(solid, stray) | (solid & fixed)
    inverse_depth = resize_nearest(placed.inverse_depth, size) * np.float32(placed.subject_distance)
    inverse_depth = nearest_fill(inverse_depth, core | (solid & ~dilate(core, 2 * stray)))
    sky = float(inverse_depth.min() / np.float32(SKY_DISTANCE))

    land = sharpened(inverse_depth, jump, ramp) * ~is_sky
    land = without_crumbs(land, find_cuts(land, jump), max(round((CRUMB * long_side) ** 2), 3))
    is_sky = land == 0
    outlines = None
    if is_solved:
        rgb = resize_linear(photo.rgb(max(size)), size)
        own = np.maximum(flattened(np.maximum(land, sky), is_sky.astype(np.float32)) * ~is_sky, np.float32(sky))
        problem = weighed(rgb, own, is_sky, long_side)
        cuts = problem.cuts
        land = solved(own, problem, lambda depth: line_targets(rgb, depth))
        land *= ~is_sky | (land > 1.1 * sky)
        land = np.maximum(land, 1.1 * sky) * (land > 0)
        outlines = dilate(cuts.beside(), ramp // 2)
    if fixed.any():  # a brush's own edge is as sharp as a measured one
        land = np.where(fixed, sharpened(inverse_depth, jump, SHARP_RAMP) * ~is_sky, land)
    if not land.any():
        raise UnflatError(ALL_SKY)
    inverse_depth = np.maximum(land, np.float32(sky))
    if (alpha := photo.alpha(max(size))) is not None:
        inverse_depth *= dilate(resize_linear(alpha, size) > 0, 2)  # the texture's alpha draws the outline
    return Surface(inverse_depth, sky, jump, stray, fixed=fixed, outlines=outlines)
