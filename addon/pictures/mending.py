"""Takes what has left the picture out of the images and meshes that no build makes anew."""

from dataclasses import dataclass
from functools import cached_property

import bpy
import numpy as np

from ..backend.results import SceneResult
from ..blender import attributes, images, meshes, srgb, working_space
from ..photo import splats
from . import charts, grids

MARGIN = 0.02  # of the longer side: rims and points take their colours from this far off


@dataclass(frozen=True)
class Change:
    """Of a photo's picture. The masks are bool, over the whole of it."""

    photo: bpy.types.Collection
    changed: np.ndarray
    removed: np.ndarray | None = None

    @classmethod
    def of(cls, photo: bpy.types.Collection, result: SceneResult) -> "Change | None":
        masks = [mask for mask in (result.retouched, result.removed) if mask is not None]
        return cls(photo, np.any(masks, axis=0), result.removed) if masks else None

    @cached_property
    def picture(self) -> np.ndarray:
        """float32 (h, w, 3), sRGB: as it is now."""
        return images.floats_in(self.photo.unflat.picture)[..., :3]

    @cached_property
    def surroundings(self) -> np.ndarray:
        return grids.grown(self.changed, round(MARGIN * max(self.changed.shape)))

    @property
    def box(self) -> np.ndarray | None:
        """(2, 2): the first and last place of what was removed. A hole of its own shape would be its outline."""
        if self.removed is None or not self.removed.any():
            return None
        points, size = np.argwhere(self.removed)[:, ::-1], self.removed.shape[::-1]
        margin = MARGIN * max(size)
        return np.array([points.min(axis=0) - margin, points.max(axis=0) + 1 + margin]) / size

    def is_in_box(self, places: np.ndarray) -> np.ndarray:
        box = self.box
        return np.zeros(len(places), bool) if box is None else ((box[0] <= places) & (places <= box[1])).all(axis=1)


def patch(image: bpy.types.Image, change: Change) -> None:
    """Of a second painted picture, or of a sphere's whole range of light."""
    pixels = images.floats_of(image)
    is_changed = grids.scaled(change.changed, image.size[:])
    colours = grids.scaled(change.picture, image.size[:])[is_changed]
    pixels[is_changed, :3] = working_space.from_linear_srgb(srgb.to_light(colours)) if image.is_float else colours
    images.set_floats(image, pixels)


def projected(chart: charts.Chart, size: tuple[int, int], change: Change) -> np.ndarray:
    """float32 (h, w, 4): a texture in which each face shows the picture."""
    texels, places, shape = _places_of_texels(chart, size, change)
    pixels = np.ones((shape[0] * shape[1], 4), np.float32)
    pixels[:, :3] = change.picture.mean(axis=(0, 1))
    pixels[texels, :3] = grids.at(change.picture, places)
    return grids.scaled(pixels.reshape(*shape, 4), size)


def cleared(rims: np.ndarray, chart: charts.Chart, change: Change) -> np.ndarray:
    """float32 (h, w, 4): a texture of rims, with only those that are on the faces and clear of the change."""
    size = rims.shape[1], rims.shape[0]
    texels, places, shape = _places_of_texels(chart, size, change)
    is_kept = np.zeros(shape, bool)
    is_kept.put(texels[~grids.at(change.surroundings, places)], True)
    return rims * grids.scaled(is_kept, size)[..., None]


def bridged(depth: np.ndarray, change: Change) -> np.ndarray:
    """float32 (h, w): in the box of what was removed, each row has the farther of the depths at its ends."""
    if (box := change.box) is None:
        return depth
    (left, top), (right, bottom) = np.rint(box.clip(0, 1) * depth.shape[::-1]).astype(int)
    ends = depth[top:bottom, [column for column in (left - 1, right) if 0 <= column < depth.shape[1]]]
    depth = depth.copy()
    depth[top:bottom, left:right] = ends.max(axis=1, keepdims=True) if ends.size else depth.max()
    return depth


def recolour(points: bpy.types.Mesh, change: Change) -> None:
    colours = points.color_attributes.get(attributes.COLOUR_ATTRIBUTE)
    if colours is None or colours.domain != "POINT":
        return
    places, rgba = charts.places_of(change.photo, points), meshes.array_of(colours.data, "color_srgb", 4)
    is_changed = grids.at(change.surroundings, places)
    rgba[is_changed, :3] = grids.at(change.picture, places[is_changed])
    colours.data.foreach_set("color_srgb", rgba.ravel())
    points.update()


def cut(mesh: bpy.types.Mesh, change: Change) -> bool:
    """Deletes the vertices in the box of what was removed. Returns whether there were any."""
    is_inside = change.is_in_box(charts.places_of(change.photo, mesh))
    meshes.delete_vertices(mesh, is_inside)
    return bool(is_inside.any())


def mend_splats(cloud: bpy.types.ID, change: Change) -> bool:
    """Returns the same. Each shows the picture, since a hidden one may have its colour from anywhere."""
    places = charts.places_of(change.photo, cloud)
    is_inside = change.is_in_box(places)
    splats.repaint(cloud, grids.at(change.picture, places), is_inside)
    return bool(is_inside.any())


def _places_of_texels(
    chart: charts.Chart, size: tuple[int, int], change: Change
) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
    """On a grid of the shape that is returned with them."""
    texels, _, sights = chart.texels(grids.small(size))
    return texels, charts.places(change.photo, sights), grids.small(size)[::-1]
