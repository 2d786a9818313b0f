"""A closed plaque for 3D printing. It lies on Z = 0 with the picture facing up, and its units are millimetres."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from unflat_models.imaging import Size, fit_size, resize_linear, size_of

from unflat.geometry import bas_relief
from unflat.geometry.camera import Camera
from unflat.geometry.meshing.mesher import Meshing, mesh_sheet
from unflat.geometry.meshing.outlines import Tolerance
from unflat.geometry.meshing.sheet import Sheet
from unflat.geometry.objects.depth import own_depth
from unflat.geometry.options import SceneOptions
from unflat.geometry.rims.sides import HALF
from unflat.geometry.scene import Layer, Role, Scene
from unflat.geometry.surface.clean import Surface
from unflat.photo import Photo
from unflat.photo.window import WHOLE, Window
from unflat.textures import encoded

BASE = 0.02  # of the width
THINNEST_BASE_MM = 1.2
RISE = 0.1  # of the longer side, at a depth strength of 1
MESHING = Meshing(jump=math.inf, tolerance=Tolerance(outline=0.5, depth=0.002, uv_error=math.inf, span=16), rounds=8)
TEXTURE_SIZE, PLAIN = 2048, 235  # for a figure; and the grey round it
MARGIN = 0.08  # of an object's longer side
OUTLINE_BLUR = 1.0  # pixels


def plaque(
    photo: Photo, surface: Surface, camera: Camera, options: SceneOptions, figures: Sequence[np.ndarray] = ()
) -> Scene:
    """`figures` are uint8 coverages. With any, they alone rise from a plaque that frames them."""
    rgb, coverage = photo.rgb(TEXTURE_SIZE), photo.alpha(TEXTURE_SIZE)
    window, size = WHOLE, size_of(surface.land)
    if figures:
        figure = np.maximum.reduce([resize_linear(each, size_of(rgb)) for each in figures])
        coverage = figure if coverage is None else np.minimum(figure, coverage)
        own = own_depth(surface.inverse_depth, surface.sky, resize_linear(coverage, size) > HALF, surface.fixed)
        surface, window = replace(surface, inverse_depth=own), _framing(coverage > HALF)
        size = fit_size(window.size_in(size_of(rgb)), max(size))
    top, boundary = _top(_heights(surface, rgb, coverage, window, size), options.faces)
    width = options.relief_width_mm
    height = width * photo.height * window.extent[1] / (photo.width * window.extent[0])
    base = max(BASE * width, THINNEST_BASE_MM)

    # Under each vertex of the boundary stands one on the bed, and the underside is a fan round the middle.
    count = len(top.uv)
    under = np.zeros(count, np.int64)
    under[boundary[:, 0]] = count + np.arange(len(boundary))
    (start, end), middle = boundary.T, np.full(len(boundary), count + len(boundary))
    closing = [(end, start, under[start]), (end, under[start], under[end]), (under[end], under[start], middle)]
    faces = np.vstack([top.faces, *map(np.column_stack, closing)])
    uv = np.vstack([top.uv, top.uv[start], (0.5, 0.5)]) * (1, -1) + (0, 1)
    z = np.zeros(len(uv))
    z[:count] = base + (top.inverse_depth - 1) * RISE * max(width, height) * options.depth_strength
    vertices = np.column_stack([(uv - 0.5) * (width, height), z])

    camera = replace(camera.through(window, window.size_in(camera.size)[0]), principal_point=(0.5, 0.5))
    distance = width * camera.focal
    above = np.eye(4)
    above[2, 3] = distance + z.max()
    texture = photo.texture() if coverage is None else encoded(_on_plain(rgb, coverage))
    uv = uv * window.extent + (window.left, 1 - window.bottom)
    layer = Layer(Role.SURFACE, vertices.astype(np.float32), faces.astype(np.int32), uv.astype(np.float32), texture)
    return Scene(replace(camera, to_world=above), (layer,), subject_distance=distance)


def _framing(figure: np.ndarray) -> Window:
    left, top, width, height = cv2.boundingRect(figure.view(np.uint8))
    margin, size = round(MARGIN * max(width, height)), size_of(figure)
    box = np.clip([left - margin, top - margin, left + width + margin, top + height + margin], 0, size * 2)
    return Window.of(tuple(box), size)


def _heights(surface: Surface, rgb: np.ndarray, coverage: np.ndarray | None, window: Window, size: Size) -> np.ndarray:
    """Of the window. A coverage draws the outline, and finer than a pixel."""
    inverse_depth, rgb = (resize_linear(window.crop(each), size) for each in (surface.inverse_depth, rgb))
    land = inverse_depth > surface.sky
    if coverage is None:
        return bas_relief.heights(inverse_depth, land, surface.jump, rgb)
    share = cv2.GaussianBlur(resize_linear(window.crop(coverage), size) / np.float32(255), (0, 0), OUTLINE_BLUR)
    share = (2 * share / share.max() - 0.5).clip(0, 1)  # a faint shadow or a strand is no figure
    return bas_relief.heights(inverse_depth, land & (share > 0), surface.jump, rgb) * share


def _on_plain(rgb: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    opacity = coverage[..., None] / np.float32(255)
    return cv2.convertScaleAbs(opacity * rgb + (1 - opacity) * PLAIN)


def _top(heights: np.ndarray, budget: int) -> tuple[Sheet, np.ndarray]:
    """The picture side, whose inverse depth is 1 + height, and the int (n, 2) edges of its boundary, anticlockwise."""
    share = budget - 3 * math.isqrt(8 * budget)  # each edge of the boundary brings three more faces
    while True:
        sheet = mesh_sheet(1 + heights, max(share, 8), MESHING)
        edges = np.column_stack([sheet.faces.ravel(), np.roll(sheet.faces, -1, axis=1).ravel()])
        start, end = sheet.uv[edges.T]
        boundary = edges[((start == end) & ((start == 0) | (start == 1))).any(axis=1)]
        excess = len(sheet.faces) + 3 * len(boundary) - budget
        if excess <= 0:
            return sheet, boundary
        share = min(share, len(sheet.faces)) - max(excess // 2, 1)
