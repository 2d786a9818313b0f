"""Takes what has left the picture out of the images and meshes that no build makes anew."""

from dataclasses import dataclass
from functools import cached_property

import bpy
import numpy as np

from ..backend.results import SceneResult
from ..blender import attributes, images, meshes, srgb, working_space
from . import charts, strokes

MARGIN = 0.02  # of the longer side: rims and points take their colours from this far off
LONGEST_SIDE = 1024  # of the grid on which a texture's places are found


@dataclass(frozen=True)
class Change:
    """Of a photo's picture. The masks are bool, over the whole of it."""

    photo: bpy.types.Collection
    changed: np.ndarray
    removed: np.ndarray | None

    @classmethod
    def of(cls, photo: bpy.types.Collection, result: SceneResult) -> "Change | None":
        masks = [mask for mask in (result.retouched, result.removed) if mask is not None]
        return cls(photo, np.any(masks, axis=0), result.removed) if masks else None

    @cached_property
    def picture(self) -> np.ndarray:
        """float32 (h, w, 3), sRGB: as it is now."""
        with images.scratch(self.photo.unflat.picture) as image:
            return images.pixels_of(image)

    @cached_property
    def surroundings(self) -> np.ndarray:
        return strokes.box_sum(self.changed, round(MARGIN * max(self.changed.shape))) > 0

    @property
    def box(self) -> np.ndarray | None:
        """(2, 2): the first and last place of what was removed. A hole of its own shape would be its outline."""
        if self.removed is None or not self.removed.any():
            return None
        points, size = np.argwhere(self.removed)[:, ::-1], self.removed.shape[::-1]
        margin = MARGIN * max(size)
        return np.array([points.min(axis=0) - margin, points.max(axis=0) + 1 + margin]) / size


def patch(image: bpy.types.Image, change: Change) -> None:
    """Of a second painted picture, or of a sphere's whole range of light."""
    pixels = images.floats_of(image)
    is_changed = _scaled(change.changed, image.size[:])
    colours = _scaled(change.picture, image.size[:])[is_changed]
    pixels[is_changed, :3] = working_space.from_linear_srgb(srgb.to_light(colours)) if image.is_float else colours
    images.set_floats(image, pixels)


def projected(chart: charts.Chart, size: tuple[int, int], change: Change) -> np.ndarray:
    """float32 (h, w, 4): a texture in which each face shows the picture."""
    texels, places, shape = _places_of_texels(chart, size, change)
    pixels = np.ones((shape[0] * shape[1], 4), np.float32)
    pixels[:, :3] = change.picture.mean(axis=(0, 1))
    pixels[texels, :3] = _at(change.picture, places)
    return _scaled(pixels.reshape(*shape, 4), size)


def cleared(rims: np.ndarray, chart: charts.Chart, change: Change) -> np.ndarray:
    """float32 (h, w, 4): a texture of rims, with only those that are on the faces and clear of the change."""
    size = rims.shape[1], rims.shape[0]
    texels, places, shape = _places_of_texels(chart, size, change)
    is_kept = np.zeros(shape, bool)
    is_kept.put(texels[~_at(change.surroundings, places)], True)
    return rims * _scaled(is_kept, size)[..., None]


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
    places, rgba = charts.places(change.photo, charts.sights_of(points)), meshes.array_of(colours.data, "color_srgb", 4)
    is_changed = _at(change.surroundings, places)
    rgba[is_changed, :3] = _at(change.picture, places[is_changed])
    colours.data.foreach_set("color_srgb", rgba.ravel())
    points.update()


def cut(mesh: bpy.types.Mesh, change: Change) -> bool:
    """Deletes the vertices in the box of what was removed. Returns whether there were any."""
    if (box := change.box) is None:
        return False
    places = charts.places(change.photo, charts.sights_of(mesh))
    is_inside = ((box[0] <= places) & (places <= box[1])).all(axis=1)
    meshes.delete_vertices(mesh, is_inside)
    return bool(is_inside.any())


def _places_of_texels(
    chart: charts.Chart, size: tuple[int, int], change: Change
) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
    """On a grid of the shape that is returned with them."""
    shrink = min(1, LONGEST_SIDE / max(size))
    width, height = (max(1, round(side * shrink)) for side in size)
    texels, _, sights = chart.texels((width, height))
    return texels, charts.places(change.photo, sights), (height, width)


def _at(grid: np.ndarray, places: np.ndarray) -> np.ndarray:
    size = np.array(grid.shape[1::-1])
    columns, rows = (places * size).clip(0, size - 1).astype(int).T
    return grid[rows, columns]


def _scaled(grid: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    rows, columns = (
        (2 * np.arange(side) + 1) * old // (2 * side) for side, old in zip(size[::-1], grid.shape, strict=False)
    )
    return grid[rows][:, columns]
