"""Which texel of a texture lies where in the photo. It lets strokes follow the scene when an atlas is laid out anew.

A point's *sight* is its offset from the photo's camera, scaled so that neither lens nor real size changes it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree

from ..blender import affine, attributes, meshes
from ..photo import edits, optics, panoramas, photos
from . import made
from .strokes import Strokes

TO_SIGHT = "unflat_to_sight"  # custom property of a mesh: the matrix from its built positions
CHART = "unflat_chart"  # that of a painted image: the faces that it was last on
SAMPLE_FACES = 300
SAME_SIGHT, SAME_LAYOUT = 0.04, 0.9  # between two unit sights; and the share of faces that must have it
SAME_DEPTH = 0.2  # in log distance
PAST_FACE = 0.05  # of a face: a texel this far outside still counts as on it
MOST_LAYERS, WIDEST_DAB = 6, 8


@dataclass(frozen=True)
class Chart:
    uv: np.ndarray  # (n, 3, 2) of each triangle, v down
    sights: np.ndarray  # (n, 3, 3)

    @classmethod
    def empty(cls) -> "Chart":
        return cls(np.empty((0, 3, 2)), np.empty((0, 3, 3)))

    def only(self, faces: np.ndarray) -> "Chart":
        return Chart(self.uv[faces], self.sights[faces])

    def sample(self) -> np.ndarray:
        """bool (n,)"""
        return np.arange(len(self.uv)) % (len(self.uv) // SAMPLE_FACES + 1) == 0

    def texels(self, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each texel that lies on a face, that face, and its sight."""
        corners = self.uv * size - 0.5
        first, last = (each.astype(int).clip(0, np.subtract(size, 1)) for each in (corners.min(1), corners.max(1)))
        widths, counts = last[:, 0] - first[:, 0] + 1, (last - first + 1).prod(axis=1)
        faces = np.repeat(np.arange(len(counts)), counts)
        down, across = np.divmod(np.arange(len(faces)) - np.repeat(counts.cumsum() - counts, counts), widths[faces])
        points = first[faces] + np.column_stack([across, down])
        weights = _barycentric(corners[faces], points)
        is_on = (weights > -PAST_FACE).all(axis=1)
        points, faces = points[is_on], faces[is_on]
        return points[:, 1] * size[0] + points[:, 0], faces, _mixed(self.sights[faces], weights[is_on])

    def texel_sizes(self, size: tuple[int, int]) -> np.ndarray:
        """(n,): how large a texel of each face looks from the photo's camera."""
        return np.sqrt(_areas(_unit(self.sights)) / _areas(_flat(self.uv * size)).clip(1e-12))


def stamp(photo: bpy.types.Collection, shape: bpy.types.ID, to_built: Matrix, camera: Matrix) -> None:
    """For a mesh or splats of the latest build. A piece goes on knowing its sights when the lens has changed."""
    if panoramas.is_panorama(photo):
        to_sight = Matrix.Translation(-camera.translation)
    else:
        width, height = optics.extent_of(photo)
        to_sight = Matrix.Diagonal((1 / width, -1 / height, -1, 1)) @ camera.inverted_safe()
    unit = Matrix.Scale(1 / (photo.unflat.covered_move or 1), 4)
    shape[TO_SIGHT], shape[photos.SOURCE] = np.ravel(unit @ to_sight @ to_built).tolist(), photos.source_of(photo)


def sights_of(mesh: bpy.types.Mesh) -> np.ndarray:
    return affine.transformed(edits.built_positions(mesh), np.reshape(mesh[TO_SIGHT], (4, 4)))


def places(photo: bpy.types.Collection, sights: np.ndarray) -> np.ndarray:
    """(n, 2) across and down the photo."""
    if panoramas.is_panorama(photo):
        return panoramas.in_picture(photo, sights)
    return 0.5 + sights[:, :2] / sights[:, 2:].clip(1e-9)


def places_of(photo: bpy.types.Collection, shape: bpy.types.ID) -> np.ndarray:
    return places(photo, sights_of(shape))


def of(things: list[bpy.types.Object], material: bpy.types.Material) -> Chart:
    """Of their faces with this material."""
    found = [Chart.empty(), *(_of_object(thing, material) for thing in things if thing.type == "MESH")]
    return Chart(np.concatenate([each.uv for each in found]), np.concatenate([each.sights for each in found]))


def _of_object(thing: bpy.types.Object, material: bpy.types.Material) -> Chart:
    mesh = thing.data
    uv = meshes.read(mesh, attributes.UV_MAP, "vector", 2) * (1, -1) + (0, 1)
    if not len(uv) or TO_SIGHT not in mesh:
        return Chart.empty()
    slots = [index for index, slot in enumerate(thing.material_slots) if slot.material == material]
    has_it = np.isin(meshes.array_of(mesh.loop_triangles, "material_index", 1, np.int32).ravel(), slots)
    corners = meshes.triangles_of(mesh, "loops")[has_it]
    corners = corners[_areas(_flat(uv[corners])) > 0]  # a skirt may only draw a texture's edge out
    return Chart(uv[corners], sights_of(mesh)[meshes.corners_of(mesh)[corners]])


def store(image: bpy.types.Image, chart: Chart, strokes: Strokes | None) -> None:
    """Only the faces under strokes, and enough others to know the layout by."""
    is_kept = chart.sample()
    if strokes is not None:
        is_kept |= _under(chart, strokes)
    made.attach(image, CHART, np.concatenate([chart.uv, chart.sights], axis=2)[is_kept].astype(np.float32).tobytes())


def stored(image: bpy.types.Image) -> Chart:
    """Of no faces if it has none."""
    values = np.frombuffer(image.get(CHART, b""), np.float32).reshape(-1, 3, 5)
    return Chart(values[..., :2], values[..., 2:])


def have_same_layout(old: Chart, new: Chart) -> bool:
    """Whether a place in the texture is the same place in the photo. So it is if nothing tells otherwise."""
    old, flat = old.only(old.sample()), _flat(new.uv)
    if not len(old.uv) or not len(flat):
        return True
    tree, agreeing = _tree(flat), []
    for uv, sight in zip(old.uv.mean(axis=1), old.sights.mean(axis=1), strict=True):
        if faces := [found[2] for found in tree.find_nearest_range((*uv, 0), 1e-5)]:
            now = _mixed(new.sights[faces], _barycentric(new.uv[faces], uv))
            agreeing.append(np.linalg.norm(_unit(now) - _unit(sight), axis=1).min() < SAME_SIGHT)
    return bool(agreeing) and bool(np.mean(agreeing) >= SAME_LAYOUT)


def moved(strokes: Strokes, old: Chart, new: Chart, size: tuple[int, int]) -> Strokes:
    """Onto a texture of this size, along the camera's rays. Those that find no face are left out."""
    old = old.only(_under(old, strokes))
    texels, faces, sights = old.texels(strokes.size)
    texels, first = np.unique(texels, return_index=True)
    _, which, found = np.intersect1d(strokes.texels, texels, assume_unique=True, return_indices=True)
    faces, sights = faces[first[found]], sights[first[found]]

    tree = _tree(new.sights)
    hits = [(index, *hit) for index, sight in enumerate(sights) for hit in _level_hits(tree, Vector(sight))]
    table = np.array(hits).reshape(-1, 5)
    sources, hit_faces = table[:, :2].astype(int).T
    centres = _mixed(new.uv[hit_faces], _barycentric(new.sights[hit_faces], table[:, 2:])) * size
    sides = old.texel_sizes(strokes.size)[faces[sources]] / new.texel_sizes(size)[hit_faces].clip(1e-12)
    texels, dabs = _dabs(centres, sides.clip(1, WIDEST_DAB), size)
    which = which[sources[dabs]]
    return Strokes(size, texels, strokes.paint[which], strokes.through[which])


def _under(chart: Chart, strokes: Strokes) -> np.ndarray:
    """bool (n,): the faces whose bounds hold a stroke, by a summed-area table."""
    (width, height), corners = strokes.size, (chart.uv * strokes.size).astype(int)
    table = np.zeros((height + 1, width + 1), np.int32)
    table[strokes.texels // width + 1, strokes.texels % width + 1] = 1
    table = table.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)
    (left, top), (right, bottom) = (each.clip(0, strokes.size).T for each in (corners.min(1), corners.max(1) + 1))
    return table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left] > 0


def _level_hits(tree: BVHTree, sight: Vector) -> list[tuple[float, ...]]:
    """The face and the point of each layer at about this distance along its ray, or else of the closest."""
    hits = [(abs(np.log(point.length / sight.length)), face, *point) for face, point in _hits(tree, sight)]
    limit = max(SAME_DEPTH, min(hits, default=(0,))[0])
    return [hit[1:] for hit in hits if hit[0] <= limit]


def _hits(tree: BVHTree, direction: Vector) -> Iterator[tuple[int, Vector]]:
    point = Vector()
    for _ in range(MOST_LAYERS):
        point, _, face, _ = tree.ray_cast(point * 1.0001, direction)
        if point is None:
            return
        yield face, point


def _dabs(centres: np.ndarray, sides: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The texels under squares with these centres and sides, and for each the index of a square."""
    first, last = (np.floor(centres + sign * (sides[:, None] / 2 - 0.25)).astype(int) for sign in (-1, 1))
    steps = range(int((last - first).max(initial=0)) + 1)
    points = np.concatenate([np.minimum(first + np.array([across, down]), last) for across in steps for down in steps])
    points = points.clip(0, np.subtract(size, 1))
    texels, found = np.unique(points[:, 1] * size[0] + points[:, 0], return_index=True)
    return texels, found % max(len(centres), 1)


def _tree(triangles: np.ndarray) -> BVHTree:
    faces = np.arange(3 * len(triangles)).reshape(-1, 3)
    return BVHTree.FromPolygons(triangles.reshape(-1, 3).tolist(), faces.tolist(), all_triangles=True)


def _barycentric(triangles: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(n, 3), of points in their triangles' planes, in two or three dimensions."""
    origin = triangles[:, 0].astype(float)
    first, second, offset = triangles[:, 1] - origin, triangles[:, 2] - origin, points - origin
    pairs = ((first, first), (first, second), (second, second), (offset, first), (offset, second))
    first_first, first_second, second_second, along_first, along_second = ((a * b).sum(axis=1) for a, b in pairs)
    determinant = (first_first * second_second - first_second**2).clip(1e-30)
    of_first = (second_second * along_first - first_second * along_second) / determinant
    of_second = (first_first * along_second - first_second * along_first) / determinant
    return np.column_stack([1 - of_first - of_second, of_first, of_second])


def _mixed(corners: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.einsum("ncd,nc->nd", corners, weights)


def _flat(triangles: np.ndarray) -> np.ndarray:
    """From two dimensions into three."""
    return np.pad(triangles, ((0, 0), (0, 0), (0, 1)))


def _areas(triangles: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
