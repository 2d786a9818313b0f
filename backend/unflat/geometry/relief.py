"""A closed plaque for 3D printing. It lies on Z = 0 with the picture facing up, and its units are millimetres."""

import math
from dataclasses import replace

import numpy as np
from unflat_models.imaging import resize_linear, size_of

from unflat.geometry import bas_relief
from unflat.geometry.camera import Camera
from unflat.geometry.meshing.mesher import Meshing, mesh_sheet
from unflat.geometry.meshing.outlines import Tolerance
from unflat.geometry.meshing.sheet import Sheet
from unflat.geometry.options import SceneOptions
from unflat.geometry.scene import Layer, Role, Scene
from unflat.geometry.surface.clean import Surface
from unflat.photo import Photo
from unflat.textures import encoded

BASE = 0.02  # of the width
THINNEST_BASE_MM = 1.2
RISE = 0.1  # of the longer side, at a depth strength of 1
MESHING = Meshing(jump=math.inf, tolerance=Tolerance(outline=0.5, depth=0.002, uv_error=math.inf, span=16), rounds=8)
TEXTURE_SIZE = 2048  # for a cut-out, whose own texture would make the solid see-through


def plaque(photo: Photo, surface: Surface, camera: Camera, options: SceneOptions) -> Scene:
    width = options.relief_width_mm
    height = width * photo.height / photo.width
    size = size_of(surface.land)
    rgb = resize_linear(photo.rgb(max(size)), size)
    top, boundary = _top(bas_relief.heights(surface.inverse_depth, surface.land, surface.jump, rgb), options.faces)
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

    distance = width * camera.focal
    above = np.eye(4)
    above[2, 3] = distance + z.max()
    texture = encoded(photo.rgb(TEXTURE_SIZE)) if photo.has_alpha else photo.texture()
    layer = Layer(Role.SURFACE, vertices.astype(np.float32), faces.astype(np.int32), uv.astype(np.float32), texture)
    return Scene(replace(camera, to_world=above), (layer,), subject_distance=distance)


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
