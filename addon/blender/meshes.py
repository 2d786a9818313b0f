"""Arrays into meshes and back. Attributes with float32 and int32 are Blender's fastest way in."""

from itertools import compress

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector

from . import attributes

FOOT_SHARE = 0.05  # of the height


def _flat(values: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    return np.ascontiguousarray(values, dtype).ravel()


def _with_vertices(name: str, positions: np.ndarray) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(positions))
    mesh.attributes["position"].data.foreach_set("vector", _flat(positions))
    return mesh


def from_faces(
    name: str, positions: np.ndarray, faces: np.ndarray, uv: np.ndarray, welds: bool = False
) -> bpy.types.Mesh:
    """positions (n, 3), faces (m, corners), uv (n, 2). `welds` makes one vertex of those that share a place."""
    corners = _flat(faces, np.int32)
    corner_uv = uv[corners]
    if welds:
        positions, indices = np.unique(positions, axis=0, return_inverse=True)
        corners = _flat(indices.ravel()[corners], np.int32)
    mesh = _with_vertices(name, positions)
    mesh.loops.add(len(corners))
    mesh.polygons.add(len(faces))
    mesh.attributes[".corner_vert"].data.foreach_set("value", corners)
    mesh.polygons.foreach_set("loop_start", np.arange(0, len(corners), faces.shape[1], dtype=np.int32))
    mesh.uv_layers.new(name=attributes.UV_MAP, do_init=False).uv.foreach_set("vector", _flat(corner_uv))
    mesh.update(calc_edges=True)
    return mesh


def from_points(
    name: str, positions: np.ndarray, colours: np.ndarray, normals: np.ndarray, radii: np.ndarray
) -> bpy.types.Mesh:
    """Loose vertices, since a PointCloud cannot be sized from Python before Blender 5.1."""
    mesh = _with_vertices(name, positions)
    set_colours(mesh, colours)
    mesh.attributes.new(attributes.NORMAL_ATTRIBUTE, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", _flat(normals))
    mesh.attributes.new(attributes.RADIUS_ATTRIBUTE, "FLOAT", "POINT").data.foreach_set("value", _flat(radii))
    mesh.update()
    return mesh


def set_colours(mesh: bpy.types.Mesh, colours: np.ndarray) -> None:
    """One sRGB colour for each vertex: uint8 (n, 3). As bytes, they mean the same in every working space."""
    rgba = np.ones((len(colours), 4), np.float32)
    np.divide(colours, np.float32(255), out=rgba[:, :3])
    attribute = mesh.color_attributes.new(attributes.COLOUR_ATTRIBUTE, "BYTE_COLOR", "POINT")
    attribute.data.foreach_set("color_srgb", rgba.ravel())
    mesh.color_attributes.active_color = attribute
    mesh.color_attributes.render_color_index = mesh.color_attributes.active_color_index


def array_of(items: bpy.types.bpy_prop_collection, field: str, width: int, dtype: type = np.float32) -> np.ndarray:
    values: np.ndarray = np.empty((len(items), width), dtype)
    items.foreach_get(field, values.ravel())
    return values


def read(mesh: bpy.types.Mesh, name: str, field: str, width: int, dtype: type = np.float32) -> np.ndarray:
    """An attribute as (n, width); empty if the mesh has none of that name."""
    attribute = mesh.attributes.get(name)
    return np.empty((0, width), dtype) if attribute is None else array_of(attribute.data, field, width, dtype)


def positions_of(mesh: bpy.types.Mesh) -> np.ndarray:
    return read(mesh, "position", "vector", 3)


def corners_of(mesh: bpy.types.Mesh) -> np.ndarray:
    return read(mesh, ".corner_vert", "value", 1, np.int32).ravel()


def triangles_of(mesh: bpy.types.Mesh, field: str) -> np.ndarray:
    """(n, 3), the `loops` or the `vertices` of each."""
    return array_of(mesh.loop_triangles, field, 3, np.int32)


def centre_of(mesh: bpy.types.Mesh) -> Vector:
    return Vector(np.median(positions_of(mesh), axis=0))


def foot_of(positions: np.ndarray) -> Vector:
    """The middle of what they stand on."""
    heights = positions[:, 2]
    lowest = positions[heights <= heights.min() + FOOT_SHARE * np.ptp(heights)]
    x, y, _ = (lowest.min(axis=0) + lowest.max(axis=0)) / 2
    return Vector((x, y, heights.min()))


def is_flat_shaded(mesh: bpy.types.Mesh) -> bool:
    is_sharp = read(mesh, "sharp_face", "value", 1, np.bool_)
    return bool(is_sharp.size and is_sharp.all())


def remove_loose(mesh: bpy.types.Mesh) -> None:
    """The vertices that belong to no face."""
    delete_vertices(mesh, np.bincount(corners_of(mesh), minlength=len(mesh.vertices)) == 0)


def delete_vertices(mesh: bpy.types.Mesh, is_deleted: np.ndarray, fills_holes: bool = False) -> None:
    """`fills_holes` keeps a solid closed."""
    if is_deleted.any():
        editable = bmesh.new()
        editable.from_mesh(mesh)
        closed = [edge for edge in editable.edges if not edge.is_boundary] if fills_holes else []
        bmesh.ops.delete(editable, geom=list(compress(editable.verts, is_deleted)), context="VERTS")
        patches = bmesh.ops.holes_fill(editable, edges=[edge for edge in closed if edge.is_valid])
        bmesh.ops.triangulate(editable, faces=patches["faces"])
        editable.to_mesh(mesh)
        editable.free()


def transform(mesh: bpy.types.Mesh, matrix: Matrix) -> None:
    """With the normals of points, which Blender takes for plain numbers."""
    if matrix == Matrix():
        return
    mesh.transform(matrix)
    if attributes.NORMAL_ATTRIBUTE in mesh.attributes:
        normals = read(mesh, attributes.NORMAL_ATTRIBUTE, "vector", 3) @ np.array(matrix.to_3x3().inverted_safe())
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
        mesh.attributes[attributes.NORMAL_ATTRIBUTE].data.foreach_set("vector", _flat(normals))
