"""Depth peeling: finished layers as pictures of what a camera sees, and of what lies behind that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import nearest_fill, resize_area, scale_size, size_of

from unflat.geometry.camera import Camera
from unflat.geometry.meshing.rasterise import rasterise
from unflat.geometry.scene import Layer
from unflat.textures import Texture, decoded

MAX_PARALLAX = 0.07  # of the picture's longer side, between near and far things, in a move to one side
OUTLIER_PERCENT = 3
SLIVER = 1e-4  # square pixels


@dataclass(frozen=True)
class Peel:
    camera: Camera
    inverse_depth: np.ndarray  # float32 (h, w), 0 where nothing is
    rgba: np.ndarray  # uint8 (h, w, 4)
    steepness: np.ndarray  # float32 (h, w): by how much the inverse depth of that face changes in one pixel

    def reach(self, covered_move: float) -> float:
        """How far the camera can go to one side while what it sees here holds up."""
        seen = self.inverse_depth[self.inverse_depth > 0][::16]
        far, near = np.percentile(seen if seen.size else 0, [OUTLIER_PERCENT, 100 - OUTLIER_PERCENT])
        longer_side = max(self.camera.size) / (self.camera.focal * self.camera.width)
        return float(min(covered_move, MAX_PARALLAX * longer_side / max(near - far, 1e-9)))


class Peeler:
    def __init__(self, layers: Sequence[Layer]) -> None:
        textures = list(dict.fromkeys(layer.texture for layer in layers))
        numbers = np.array([textures.index(layer.texture) for layer in layers], np.int16)
        self.textures = {texture: _bled(texture) for texture in textures}
        self._texture_of = numbers.repeat([len(layer.faces) for layer in layers])
        self._corners = np.concatenate([layer.vertices[layer.faces] for layer in layers])
        self._uv = np.concatenate([layer.uv[layer.faces] for layer in layers]) * (1, -1) + (0, 1)

    def peel(self, camera: Camera, behind: np.ndarray | None = None) -> Peel:
        """The nearest faces through a pinhole camera; with `behind`, the nearest of a lower inverse depth than that."""
        points = camera.from_world(self._corners)
        kept = np.flatnonzero((camera.depth_of(points) > 0).all(axis=1))
        xy = camera.project(points[kept]) * camera.size
        kept, xy = kept[has_area := _areas(xy) > SLIVER], xy[has_area]
        uv, nearness = self._uv[kept], 1 / camera.depth_of(points[kept])
        inverse_depth, faces = _nearest(xy, nearness.astype(np.float32), (camera.height, camera.width), behind)

        linear = np.dstack([uv * nearness[..., None], nearness])  # in the picture, as uv and depth are not
        planes = np.linalg.solve(np.dstack([xy - 0.5, np.ones_like(nearness)]), linear).astype(np.float32)
        rgba = np.zeros((*faces.shape, 4), np.uint8)
        texture_at = np.append(self._texture_of[kept], np.int16(-1))[faces]
        for number, texture in enumerate(self.textures.values()):
            if (shown := texture_at == number).any():
                own = self._texture_of[kept] == number
                pixels_per_texel = np.median(_areas(xy[own]) / (_areas(uv[own] * size_of(texture)) + SLIVER**2))
                filtered = resize_area(texture, scale_size(size_of(texture), min(math.sqrt(pixels_per_texel), 1)))
                cv2.copyTo(_looked_up(filtered, shown, planes, faces, inverse_depth), shown.view(np.uint8), rgba)
        steepness = np.append(np.hypot(*planes[:, :2, 2].T), np.float32(0))
        return Peel(camera, inverse_depth, rgba, steepness[faces])


def _bled(texture: Texture) -> np.ndarray:
    """RGBA. Clear texels take the nearest colour, or filtering would give a rim dark and bright fringes."""
    rgba = decoded(texture, "RGBA")
    if not texture.has_alpha:
        return rgba
    return np.dstack([nearest_fill(rgba[..., :3], rgba[..., 3] > 0), rgba[..., 3]])


def _areas(triangles: np.ndarray) -> np.ndarray:
    (x1, y1), (x2, y2) = (triangles[:, 1:] - triangles[:, :1]).transpose(1, 2, 0)
    return np.abs(x1 * y2 - x2 * y1) / 2


def _nearest(
    xy: np.ndarray, nearness: np.ndarray, shape: tuple[int, int], behind: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """A depth buffer: each pixel's inverse depth, and its face or -1."""
    fragments = rasterise(xy, nearness, shape)
    pixels, values = fragments.pixels, fragments.values
    if behind is not None:
        values = values * (values < behind.ravel()[pixels])
    inverse_depth, faces = np.zeros(shape, np.float32), np.full(shape, -1, np.int32)
    np.maximum.at(inverse_depth.ravel(), pixels, values)
    wins = (values == inverse_depth.ravel()[pixels]) & (values > 0)
    owners = fragments.triangles.astype(np.int32).repeat(np.diff(fragments.offsets, append=len(pixels)))
    faces.ravel()[pixels[wins]] = owners[wins]
    return inverse_depth, faces


def _looked_up(
    texture: np.ndarray, shown: np.ndarray, planes: np.ndarray, faces: np.ndarray, inverse_depth: np.ndarray
) -> np.ndarray:
    rows, columns = (index.astype(np.float32) for index in np.nonzero(shown))
    own, depth = faces[shown], 1 / inverse_depth[shown]
    texels = np.full((2, *shown.shape), 2, np.float32)  # lookups at a texture's edge are slow
    for axis, side in enumerate(size_of(texture)):
        per_column, per_row, at_corner = (np.take(each, own) for each in planes[..., axis].T)
        texels[axis][shown] = (per_column * columns + per_row * rows + at_corner) * depth * side - 0.5
    return cv2.remap(texture, texels[0], texels[1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
