"""The visible surface as evenly spread points."""

import math

import numpy as np
from unflat_models.estimate import half_width
from unflat_models.imaging import Size, dilate, pixel_centres, resize_linear, resize_nearest, scale_size, size_of

from unflat.geometry.placement import Placement
from unflat.geometry.rays import in_world, surface_normals
from unflat.geometry.scene import Points
from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.cuts import find_cuts
from unflat.photo import Photo

RADIUS = 0.75  # of the spacing: just over half a diagonal


def surface_points(photo: Photo, placed: Placement, surface: Surface, budget: int) -> Points:
    """One for each pixel of the photo, or of the largest copy of it that fits the budget."""
    camera, land = placed.camera, surface.land
    scale = min(math.sqrt(budget / (max(land.mean(), 0.02) * photo.width * photo.height)), 1)
    size = scale_size((photo.width, photo.height), scale)
    while np.count_nonzero(chosen := _shown(photo, land, size)) > budget:
        scale *= min(math.sqrt(budget / np.count_nonzero(chosen)), 0.999)
        size = scale_size((photo.width, photo.height), scale)
    if not chosen.any():  # a very small budget can fall between the things in the picture
        size = size_of(land)
        chosen = np.zeros_like(land)
        chosen.ravel()[np.flatnonzero(land)[:: math.ceil(land.sum() / budget)]] = True

    nearness = resize_nearest(surface.nearness, size)
    if size[0] > land.shape[1]:  # mixing depths across a cut would make points fly
        at_cut = resize_nearest(dilate(find_cuts(surface.nearness * land, surface.jump).beside(), 1), size)
        nearness = np.where(at_cut, nearness, resize_linear(surface.nearness, size))
    depth = placed.subject_distance / nearness[chosen]
    normals = resize_nearest(surface_normals(camera, np.maximum(surface.nearness, surface.sky)), size)[chosen]
    return Points(
        positions=in_world(camera, pixel_centres(size)[chosen], depth),
        colours=resize_linear(photo.rgb(max(size)), size)[chosen],
        normals=normals @ camera.to_world[:3, :3].T.astype(np.float32),
        radii=depth * np.float32(RADIUS * 2 * half_width(camera.fov_x_degrees) / size[0]),
    )


def _shown(photo: Photo, land: np.ndarray, size: Size) -> np.ndarray:
    alpha = photo.alpha(max(size))
    return (
        resize_nearest(land, size) if alpha is None else resize_nearest(land, size) & (resize_linear(alpha, size) > 127)
    )
