"""A solid's two layers: its front shows the photo, and its sides and back carry on the colours of its outline."""

import cv2
import numpy as np
from unflat_models.imaging import erode, push_pull_fill
from unflat_models.inpainting.holes import Holes
from unflat_models.painter import Painter

from unflat.geometry.meshing.surface_nets import edges_of, sums_at
from unflat.geometry.objects.solids import Solid
from unflat.geometry.placement import Placement
from unflat.geometry.rims.sides import DENSEST
from unflat.geometry.scene import Layer, Role
from unflat.photo import Photo
from unflat.textures import Texture, encoded

SIDE = 384  # of the back's texture
SOURCE_SIZE = 2048
BAND = 0.035  # of the crop: so much of the front goes on round the outline, which is too little for a face or a word
GRAZING = 0.25  # the cosine below which the photo would be drawn out into streaks
GRAZING_CELLS = 2.5  # from the outline; farther in, such faces can be seen from the camera
ITERATIONS = 120


def solid_layers(solid: Solid, photo: Photo, placed: Placement, painter: Painter) -> list[Layer]:
    """They share the vertices of their seam, and are one closed surface together."""
    crop, camera, quads, cutout = solid.crop, placed.camera, solid.quads, solid.cutout
    coverage = crop.of(cutout.coverage, SIDE)
    pure = (coverage >= min(DENSEST, coverage.max())) & ~crop.is_beyond(SIDE)
    uv = camera.project(solid.points)
    places = (uv - crop.corner) / crop.extent
    columns, rows = (places * SIDE).astype(int).clip(0, SIDE - 1).T
    inset = cv2.distanceTransform(pure.view(np.uint8), cv2.DIST_L2, 3)[rows, columns][quads].min(axis=1) / SIDE
    a, b, c, d = solid.points[quads.T]
    normals = np.cross(c - a, d - b)
    is_facing = -(normals * a).sum(axis=1) > GRAZING * np.linalg.norm(normals, axis=1) * np.linalg.norm(a, axis=1)
    is_front = solid.is_nearer_half[quads].any(axis=1) & (inset > np.where(is_facing, 0, GRAZING_CELLS * solid.cell))
    is_free = np.ones(len(uv), bool)
    is_free[quads[is_front]] = False

    vertices = camera.world_points(uv, camera.depth_of(solid.points) * placed.subject_distance)

    def layer(role: Role, chosen: np.ndarray, texture_uv: np.ndarray, texture: Texture) -> Layer:
        used, faces = np.unique(_triangles(quads[chosen], vertices), return_inverse=True)
        flipped = (texture_uv[used] * (1, -1) + (0, 1)).astype(np.float32)
        return Layer(
            role, vertices[used], faces.reshape(-1, 3).astype(np.int32), flipped, texture, uv[used], cutout.number
        )

    back = encoded(_back_picture(crop.of(photo.rgb(SOURCE_SIZE), SIDE), pure, painter))
    front = [layer(Role.SUBJECT, is_front, uv, photo.texture())] if is_front.any() else []
    return [*front, layer(Role.BACK, ~is_front, _harmonic(places, quads, is_free) if front else places, back)]


def _triangles(quads: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    """Each quad is split along its shorter diagonal."""
    first, second = (np.linalg.norm(vertices[quads[:, at]] - vertices[quads[:, at + 2]], axis=1) for at in (0, 1))
    return np.where((first > second)[:, None], np.roll(quads, 1, axis=1), quads)[:, [0, 1, 2, 0, 2, 3]]


def _harmonic(places: np.ndarray, quads: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """Tutte's embedding, by conjugate gradients: each free vertex lies amid its neighbours, so no face is drawn out."""
    start, end = (each[is_free[quads.ravel()]] for each in edges_of(quads))
    degrees = np.bincount(start, minlength=len(places))[:, None]

    def laplacian(values: np.ndarray) -> np.ndarray:
        return degrees * values - sums_at(start, values.take(end, axis=0), len(places))

    direction = residual = -laplacian(places)
    for _ in range(ITERATIONS):
        change, before = laplacian(direction), np.square(residual).sum() + 1e-30
        step = before / ((direction * change).sum() + 1e-30)
        places, residual = places + step * direction, residual - step * change
        direction = residual + np.square(residual).sum() / before * direction
    return places


def _back_picture(rgb: np.ndarray, pure: np.ndarray, painter: Painter) -> np.ndarray:
    """All but a band along the outline is painted anew, so it holds nothing of the front's middle or of the scene."""
    band = pure & ~erode(pure, round(BAND * SIDE))
    blend = cv2.convertScaleAbs(push_pull_fill(rgb, band))
    return painter.paint(blend, Holes.on_a_plane(~band), SIDE)
