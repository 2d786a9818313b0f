"""The visible surface as a clean map, ready to be cut."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from unflat_models.base import UnflatError
from unflat_models.imaging import (
    dilate,
    erode,
    fit_size,
    nearest_fill,
    pixel_centres,
    resize_linear,
    resize_nearest,
    size_of,
)

from unflat.geometry.camera import PanoramaCamera
from unflat.geometry.placement import ALL_SKY, Placement
from unflat.geometry.rooms.survey import SURVEY_SIZE
from unflat.geometry.surface.cuts import Cuts, find_cuts, sharpened, without_crumbs
from unflat.geometry.surface.evidence import weighed
from unflat.geometry.surface.lines import line_targets
from unflat.geometry.surface.solve import Targets, solved
from unflat.geometry.surface.walls import wall_targets
from unflat.photo import Photo

MEASURED_JUMP, ESTIMATED_JUMP = 0.025, 0.04  # in log inverse depth; an estimate has more noise
SHARP_RAMP = 5  # pixels
SOFT_RAMP = 0.014  # of the longer side: how wide an estimate's edge may be
CRUMB = 0.004  # of the longer side: the side of a square as large as the largest crumb
SKY_DISTANCE = 2  # as a multiple of the farthest land's
SKY_EDGE = 1.1  # times the sky's inverse depth: where land begins


@dataclass(frozen=True)
class Surface:
    inverse_depth: np.ndarray  # float32 (h, w): `sky` in the sky, and 0 where the photo is transparent
    sky: float
    jump: float
    stray: int  # pixels by which its outlines may miss the photo's
    fixed: np.ndarray | None = None  # bool (h, w): the artist's own
    outlines: np.ndarray | None = None  # bool (h, w): close to the steps that the solve has left open
    bounds: np.ndarray | None = None  # float32, of a small size: the inverse depth at which a room ends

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


def clean_surface(photo: Photo, placed: Placement, longest: int, is_solved: bool) -> Surface:
    """Edges are one pixel sharp and nothing flies or crumbles. A measured depth is never solved."""
    size = fit_size(size_of(placed.solid), longest)
    solid, is_sky, fixed = (resize_nearest(mask, size) for mask in (placed.solid, placed.sky, placed.fixed))
    long_side = max(size) / placed.camera.size_factor
    jump = MEASURED_JUMP if placed.measured else ESTIMATED_JUMP
    ramp = SHARP_RAMP if placed.measured else max(round(SOFT_RAMP * long_side), SHARP_RAMP) | 1
    stray = 0 if placed.measured else ramp // 4

    # An estimate curls away towards the sky or a transparent background. Thin things are all rim, and keep theirs.
    core = erode(solid, stray) | (solid & fixed)
    inverse_depth = resize_nearest(placed.inverse_depth, size) * np.float32(placed.subject_distance)
    inverse_depth = nearest_fill(inverse_depth, core | (solid & ~dilate(core, 2 * stray)))
    sky = float(inverse_depth.min() / np.float32(SKY_DISTANCE))

    land = sharpened(inverse_depth, jump, ramp) * ~is_sky
    land = without_crumbs(land, find_cuts(land, jump), max(round((CRUMB * long_side) ** 2), 3))
    painted = sharpened(inverse_depth, jump, SHARP_RAMP) * ~is_sky if fixed.any() else land  # a brush's edge is sharp
    land, outlines = np.where(fixed, painted, land), None
    if is_solved and not placed.measured:
        land, cuts = _solved(resize_linear(photo.rgb(max(size)), size), land, sky, fixed, placed)
        land, outlines = np.where(fixed, painted, land), dilate(cuts.beside(), ramp // 2)
    if not land.any():
        raise UnflatError(ALL_SKY)
    inverse_depth = np.maximum(land, np.float32(sky))
    if (alpha := photo.alpha(max(size))) is not None:
        inverse_depth *= dilate(resize_linear(alpha, size) > 0, 2)  # the texture's alpha draws the outline
    bounds = placed.room.bounds(placed.camera.rays(pixel_centres(fit_size(size, SURVEY_SIZE)))) if placed.room else None
    return Surface(inverse_depth, sky, jump, stray, fixed, outlines, bounds)


def _solved(
    rgb: np.ndarray, land: np.ndarray, sky: float, fixed: np.ndarray, placed: Placement
) -> tuple[np.ndarray, Cuts]:
    """Sky that land has drawn towards itself is land from then on."""
    is_sky, own = land == 0, np.maximum(land, np.float32(sky))
    problem = weighed(rgb, own, is_sky, fixed, max(land.shape) / placed.camera.size_factor)
    has_targets = placed.room or not isinstance(placed.camera, PanoramaCamera)
    settled = solved(own, problem, partial(_targets, rgb, fixed, placed) if has_targets else None)
    farthest = np.float32(SKY_EDGE * sky)
    return np.maximum(settled, farthest) * (~is_sky | (settled > farthest)), problem.cuts


def _targets(rgb: np.ndarray, fixed: np.ndarray, placed: Placement, inverse_depth: np.ndarray) -> Targets:
    """The lines are fitted to what the walls ask for. In a panorama, straight things look bent."""
    if placed.room is None:
        return line_targets(rgb, inverse_depth)
    walls, wall_trust = wall_targets(placed.room, placed.camera, inverse_depth)
    if isinstance(placed.camera, PanoramaCamera):
        return walls, wall_trust * ~fixed
    target, trust = line_targets(rgb, walls)
    return target, np.maximum(trust, wall_trust * ~fixed)
