"""The visible surface as evenly spread points."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from unflat_models.imaging import Size, dilate, pixel_centres, resize_linear, resize_nearest, scale_size, size_of

from unflat.geometry.placement import Placement
from unflat.geometry.rims.sides import HALF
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

    inverse_depth = resize_nearest(surface.inverse_depth, size)
    if size[0] > land.shape[1]:  # mixing depths across a cut would make points fly
        at_cut = resize_nearest(dilate(find_cuts(surface.inverse_depth * land, surface.jump).beside(), 1), size)
        inverse_depth = np.where(at_cut, inverse_depth, resize_linear(surface.inverse_depth, size))
    depth = placed.subject_distance / inverse_depth[chosen]
    normals = resize_nearest(camera.normals(np.maximum(surface.inverse_depth, surface.sky)), size)[chosen]
    places = pixel_centres(size)[chosen]
    return Points(
        positions=camera.world_points(places, depth),
        colours=resize_linear(photo.rgb(max(size)), size)[chosen],
        normals=normals @ camera.to_world[:3, :3].T.astype(np.float32),
        radii=RADIUS * camera.pixel_footprint(depth, size[0]),
        uv=np.column_stack([places[:, 0], 1 - places[:, 1]]).astype(np.float32),
        depths=depth.astype(np.float32),
        objects=np.zeros(len(depth), np.int32),
    )


def with_objects(points: Points, coverages: Mapping[int, np.ndarray]) -> Points:
    """`coverages` are the uint8 ones of picked objects, by number."""
    objects = points.objects.copy()
    for number, coverage in coverages.items():
        columns, rows = (np.abs(points.uv - (0, 1)) * size_of(coverage)).astype(np.int32).T
        objects[coverage[rows, columns] > HALF] = number
    return replace(points, objects=objects)


def _shown(photo: Photo, land: np.ndarray, size: Size) -> np.ndarray:
    alpha = photo.alpha(max(size))
    return (
        resize_nearest(land, size) if alpha is None else resize_nearest(land, size) & (resize_linear(alpha, size) > 127)
    )
