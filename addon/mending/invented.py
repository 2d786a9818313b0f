"""Which of a photo's triangles show what the photo did not, and the frame that sees the most of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ..blender import affine, meshes
from ..photo import materials, photos, roles, surface
from . import views

RAYS = 64  # along each side of the frame
MOST_FRAMES = 13  # that are tried
BEFORE_SKY = 0.999  # of its distance


@dataclass(frozen=True)
class Patch:
    part: bpy.types.Object
    points: np.ndarray  # (n, 3), in the part's space
    triangles: np.ndarray
    is_invented: bool


def patches(photo: bpy.types.Collection) -> Iterator[Patch]:
    for role, part in meshes_of(photo):
        points, triangles = meshes.positions_of(part.data), meshes.triangles_of(part.data, "vertices")
        backs = [index for index, material in enumerate(part.data.materials) if materials.is_back(material)]
        slots = meshes.array_of(part.data.loop_triangles, "material_index", 1, np.int32).ravel()
        is_invented = np.isin(slots, backs) | (role == roles.FILL)
        yield from (Patch(part, points, triangles[is_invented == each], each) for each in set(is_invented.tolist()))
        if role == roles.SKY:
            yield from _behind_land(photo, part)


def meshes_of(photo: bpy.types.Collection) -> list[tuple[str, bpy.types.Object]]:
    known = [(role, part) for role, part in photos.members(photo) if role in photo.unflat.parts]
    return [(role, part) for role, part in known if role != roles.SHELL and part.visible_get() and part.data.polygons]


def _behind_land(photo: bpy.types.Collection, sky: bpy.types.Object) -> Iterator[Patch]:
    """The shadows that the land would cast on the Sky, from a lamp in the photo's camera."""
    to_camera = surface.to_camera(photo, roles.SKY, sky.data)
    sky_z = affine.transformed(meshes.positions_of(sky.data), to_camera)[:, 2].max()
    for role, part in photos.parts(photo).items():
        if role not in (*roles.BACKGROUND, *roles.SEE_THROUGH):
            seen = affine.transformed(meshes.positions_of(part.data), surface.to_camera(photo, role, part.data))
            shadow = affine.transformed(seen * (BEFORE_SKY * sky_z / seen[:, 2:]), to_camera.inverted_safe())
            yield Patch(sky, shadow, meshes.triangles_of(part.data, "vertices"), is_invented=True)


def worst_frame(photo: bpy.types.Collection, scene: bpy.types.Scene, first: int, last: int) -> tuple[int, float]:
    """With the share of it that is invented. The scene is left on any frame."""
    trees = [(each, BVHTree.FromPolygons(each.points.tolist(), each.triangles.tolist())) for each in patches(photo)]
    places = (np.indices((RAYS, RAYS)).reshape(2, -1).T + 0.5) / RAYS
    shares = {}
    for frame in np.unique(np.linspace(first, last, MOST_FRAMES).round()).astype(int).tolist():
        scene.frame_set(frame)
        nearest, is_invented = np.full(len(places), np.inf), np.zeros(len(places), bool)
        for patch, tree in trees:
            distances = _distances(tree, patch.part, scene, places)
            is_invented[distances < nearest] = patch.is_invented
            nearest = np.fmin(nearest, distances)
        shares[frame] = float(is_invented.mean())
    return max(shares.items(), key=lambda item: item[1])


def _distances(tree: BVHTree, part: bpy.types.Object, scene: bpy.types.Scene, places: np.ndarray) -> np.ndarray:
    """In lengths of the rays, which no scale of the part changes. nan for a miss."""
    origin, directions = views.rays(scene, places)
    to_part = part.matrix_world.inverted_safe()
    origin, directions = to_part @ origin, directions @ np.array(to_part.to_3x3()).T
    lengths = np.array([tree.ray_cast(origin, direction)[3] for direction in directions.tolist()], float)
    return lengths / np.linalg.norm(directions, axis=1)
