"""Telling what the artist has done to a mesh since it was built.

Set Origin and Apply Transforms move every vertex by one affine map. That is no edit: each vertex remembers where it was
built, which gives the map, and a new mesh is moved by the same one.
"""

import zlib

import bpy
import numpy as np
from mathutils import Matrix

from ..blender import affine, attributes, meshes
from . import photos, roles, sharing

BUILT_POSITION = "unflat_built_position"  # an attribute of the vertices

# Attributes that the first checksum covers, or that change with selecting and hiding.
_COVERED = ("position", attributes.UV_MAP, "material_index", BUILT_POSITION)
_TRANSIENT = (".corner_", ".edge_verts", ".select", ".hide", ".uv_select", ".vs.", ".es.")
_AS_STORED = {"FLOAT_COLOR": "color", "BYTE_COLOR": "color_srgb"}  # whatever the working space
_FIELDS = {  # by which each type of attribute is read; any other counts by its name alone
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, np.bool_),
    "INT16_2D": ("value", 2, np.int32),  # custom normals, from Blender 4.5 on
    "FLOAT_VECTOR": ("vector", 3, np.float32),
}


def mark_built_positions(mesh: bpy.types.Mesh) -> None:
    positions = meshes.positions_of(mesh)
    mesh.attributes.new(BUILT_POSITION, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", positions.ravel())


def has_built_positions(mesh: bpy.types.Mesh) -> bool:
    attribute = mesh.attributes.get(BUILT_POSITION)
    return attribute is not None and (attribute.domain, attribute.data_type) == ("POINT", "FLOAT_VECTOR")


def applied_transform(mesh: bpy.types.Mesh) -> Matrix:
    """From where its vertices were built to where they are now, in the object's own space."""
    if not has_built_positions(mesh):
        return Matrix()
    return Matrix(affine.fit(built_positions(mesh), meshes.positions_of(mesh)).tolist())


def record_build(record: bpy.types.PropertyGroup) -> None:
    mesh = record.object.data
    record.built_mesh, record.built_attributes = fingerprint(mesh), attributes_of(mesh)


def edited_parts(photo: bpy.types.Collection) -> dict[str, bpy.types.Object]:
    """Those whose mesh holds work that a rebuild would lose, by role. Call it in Object Mode."""
    return {role: part for role, part in photos.parts(photo).items() if _is_edited(photo, role)}


def _is_edited(photo: bpy.types.Collection, role: str) -> bool:
    record = photo.unflat.parts[role]
    mesh = record.object.data
    if any(map(has_work_on_its_vertices, sharing.with_linked_duplicates(photo, record.object))):
        return True
    if fingerprint(mesh) != record.built_mesh or is_deformed(mesh):
        return True
    return record.built_attributes not in ("", attributes_of(mesh))


def is_deformed(mesh: bpy.types.Mesh) -> bool:
    return not affine.agrees(built_positions(mesh), meshes.positions_of(mesh), np.array(applied_transform(mesh))).all()


def has_work_on_its_vertices(part: bpy.types.Object) -> bool:
    """Work that lies outside the mesh's arrays, but means nothing on another mesh."""
    is_sculpted = any(modifier.type == "MULTIRES" and modifier.total_levels for modifier in part.modifiers)
    has_hook = any(modifier.type == "HOOK" and modifier.vertex_indices for modifier in part.modifiers)
    is_combed = any(system.is_edited for system in part.particle_systems)
    has_vertex_child = any(child.parent_type in {"VERTEX", "VERTEX_3"} for child in part.children)
    built_groups = roles.SHELL_GROUPS if part.get(photos.ROLE) == roles.SHELL else ()
    is_marked = set(part.vertex_groups.keys()) - set(built_groups) or part.data.skin_vertices
    return bool(is_marked or is_sculpted or has_hook or is_combed or has_vertex_child)


def built_positions(mesh: bpy.types.Mesh) -> np.ndarray:
    return meshes.read(mesh, BUILT_POSITION if has_built_positions(mesh) else "position", "vector", 3)


def fingerprint(mesh: bpy.types.Mesh) -> str:
    """Of the shape, the UV map and the colours. Saved files hold it, so it must not change."""
    material_indices = meshes.read(mesh, "material_index", "value", 1, np.int32).ravel()
    checksum = 0
    for values in (
        built_positions(mesh),
        meshes.corners_of(mesh),
        meshes.read(mesh, attributes.UV_MAP, "vector", 2),
        material_indices[material_indices != 0],
        *(meshes.read(mesh, colours.name, _AS_STORED[colours.data_type], 4) for colours in mesh.color_attributes),
    ):
        checksum = zlib.crc32(values.tobytes(), checksum)
    return f"{checksum:08x} {len(mesh.uv_layers)} {mesh.shape_keys is not None}"


def state_of(mesh: bpy.types.Mesh) -> str:
    """Changes with any edit, and with Set Origin too."""
    return f"{fingerprint(mesh)} {zlib.crc32(meshes.positions_of(mesh).tobytes()):08x} {attributes_of(mesh)}"


def attributes_of(mesh: bpy.types.Mesh) -> str:
    return f"{len(mesh.edges)} edges, {sorted(other_attributes(mesh).items())}" + ", normals" * mesh.has_custom_normals


def other_attributes(mesh: bpy.types.Mesh) -> dict[str, int]:
    """Checksums of seams, creases, weights, sharp edges, masks and the artist's own attributes."""
    checksums = {}
    for attribute in mesh.attributes:
        name = attribute.name
        if name in _COVERED or name.startswith(_TRANSIENT) or name in mesh.color_attributes:
            continue
        field = _FIELDS.get(attribute.data_type)
        values = meshes.read(mesh, name, *field) if field else np.ones(1)
        is_flag = attribute.data_type == "BOOLEAN" and name.startswith((".", "sharp_", "uv_seam"))
        is_only_shading = name == "sharp_face" and values.all()  # which a new mesh takes over
        if not (is_flag and not values.any()) and not is_only_shading:
            checksums[name] = zlib.crc32(values.tobytes())
    return checksums
