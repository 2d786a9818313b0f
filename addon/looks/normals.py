"""Smooth shading for the Lit and Lamplit looks. Estimated depth is rough, which only a lamp shows.

Normals are averaged in a bilateral grid over direction and log distance from the camera. All parts share it, so no seam
shows between them, and nothing is mixed across an outline.
"""

import itertools

import bpy
import numpy as np

from ..blender import affine, meshes
from ..photo import edits, materials, migrations, photos, roles

CELLS = 56  # along the wider angle that the photo spans
DISTANCE_CELL = 0.12  # in log distance
MOST_DISTANCE_CELLS = 64
INVENTED_WEIGHT = 0.005  # so that the Fill follows what the photo shows, and not the other way round
UNSMOOTHED = (roles.SKY, roles.SHELL, roles.POINTS, roles.DISPLACED)


def smooth_if_lit(photo: bpy.types.Collection) -> None:
    """Gives custom normals to each mesh that is as it was built. They count as built, too."""
    if photo.unflat.look not in materials.LIT_LOOKS:
        return
    migrations.upgrade(photo)
    edited = edits.edited_parts(photo)
    parts = {role: part for role, part in photos.parts(photo).items() if role not in (*UNSMOOTHED, *edited)}
    parts = {role: part for role, part in parts.items() if not part.data.is_editmode and not part.data.library}
    parts = {role: part for role, part in parts.items() if not materials.has_back(part)}  # a solid is smooth already
    if all(part.data.has_custom_normals for part in parts.values()):
        return
    records = photo.unflat.parts
    to_camera = {role: records[roles.CAMERA].built_matrix.inverted() @ records[role].built_matrix for role in parts}
    points = [affine.transformed(edits.built_positions(parts[role].data), to_camera[role]) for role in parts]
    weights = [INVENTED_WEIGHT if role in roles.BACKGROUND else 1 for role in parts]
    weighted = [
        weight * _weighted_normals(own, part.data)
        for weight, own, part in zip(weights, points, parts.values(), strict=True)
    ]
    smoothed = _bilateral(np.concatenate(points), np.concatenate(weighted))
    splits = np.cumsum([len(each) for each in points])[:-1]
    for (role, part), normals in zip(parts.items(), np.split(smoothed, splits), strict=True):
        normals = normals @ np.array((to_camera[role] @ edits.applied_transform(part.data).inverted_safe()).to_3x3())
        part.data.normals_split_custom_set_from_vertices(_unit(normals).tolist())
        edits.record_build(records[role])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def _sums(indices: np.ndarray, vectors: np.ndarray, count: int) -> np.ndarray:
    return np.column_stack([np.bincount(indices, values, count) for values in vectors.T])


def _weighted_normals(points: np.ndarray, mesh: bpy.types.Mesh) -> np.ndarray:
    """By how large each face looks, so that the steep slivers along an outline hardly count."""
    faces = meshes.corners_of(mesh).reshape(-1, 3)
    first, second, third = points[faces.T].astype(float)
    areas = np.cross(second - first, third - first)
    solid_angles = np.abs((areas * first).sum(axis=1)) / np.linalg.norm(first, axis=1) ** 3
    return _sums(faces.ravel(), np.repeat(_unit(areas) * solid_angles[:, None], 3, axis=0), len(points))


def _bilateral(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Splats each normal into the eight cells round its point, and reads them back the same way."""
    distances = np.linalg.norm(points, axis=1)
    angles = np.column_stack([np.arctan2(points[:, 0], -points[:, 2]), np.arcsin(points[:, 1] / distances)])
    layers = (np.log(distances / distances.min()) / DISTANCE_CELL).clip(0, MOST_DISTANCE_CELLS)
    places = np.column_stack([(angles - angles.min(axis=0)) * CELLS / np.ptp(angles, axis=0).max(), layers])
    cells, fractions = places.astype(int), places % 1
    shape = tuple(cells.max(axis=0) + 2)
    corners = [
        (np.ravel_multi_index((cells + step).T, shape), np.where(step, fractions, 1 - fractions).prod(axis=1)[:, None])
        for step in itertools.product((0, 1), repeat=3)
    ]
    grid = np.sum([_sums(index, share * normals, int(np.prod(shape))) for index, share in corners], axis=0)
    return np.sum([share * grid[index] for index, share in corners], axis=0)
