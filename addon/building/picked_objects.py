"""A picked object in Blender: one mesh with its rim and any back, and its origin at its foot."""

from collections.abc import Callable

import bpy
import numpy as np
from mathutils import Matrix

from ..backend.picks import OBJECT, Pick
from ..backend.results import Layer
from ..blender import meshes, slots, transforms
from ..photo import materials, migrations, photos, roles
from ..pictures import made

# By a layer's role: how its material is known, and how it is marked.
OWN_MATERIALS = {
    roles.WISPS: (materials.is_rim, materials.mark_as_rim),
    roles.BACK: (materials.is_back, materials.mark_as_back),
}


def foot(photo: bpy.types.Collection, role: str, vertices: np.ndarray) -> Matrix:
    if migrations.has_first_origin(photo.unflat.parts.get(role)):
        return Matrix()
    return Matrix.Translation(meshes.foot_of(vertices))


def joined_mesh(name: str, layers: list[Layer], vertices: np.ndarray) -> bpy.types.Mesh:
    """`vertices` are those of all the layers."""
    starts = np.cumsum([0, *(len(layer.vertices) for layer in layers)])
    faces = np.concatenate([layer.faces + start for layer, start in zip(layers, starts, strict=False)])
    is_solid = any(layer.role == roles.BACK for layer in layers)
    return meshes.from_faces(name, vertices, faces, np.concatenate([layer.uv for layer in layers]), welds=is_solid)


def fit_materials(mesh: bpy.types.Mesh, layers: list[Layer], new: Callable[[Layer], bpy.types.Material]) -> bool:
    """Its rim and its back each have one, and its front has the first. Returns whether any came or went."""
    before, wanted = list(mesh.materials), {layer.role: layer for layer in layers}
    for role, (_, mark) in OWN_MATERIALS.items():
        slot = _slot(mesh, role)
        if slot is not None and role not in wanted:
            discard_if_unused(mesh.materials.pop(index=slot))
        elif slot is None and role in wanted:
            if not mesh.materials:
                mesh.materials.append(None)
            mesh.materials.append(new(wanted[role]))
            mark(mesh.materials[-1])
    indices = np.repeat([_slot(mesh, layer.role) or 0 for layer in layers], [len(layer.faces) for layer in layers])
    mesh.polygons.foreach_set("material_index", indices.astype(np.int32))
    return list(mesh.materials) != before


def _slot(mesh: bpy.types.Mesh, role: str) -> int | None:
    if role not in OWN_MATERIALS:
        return None
    is_its, _ = OWN_MATERIALS[role]
    return next((index for index, each in enumerate(mesh.materials) if is_its(each)), None)


def delete_dropped(photo: bpy.types.Collection, before: list[Pick], after: list[Pick]) -> None:
    """Those that were joined, removed or made sky. What the artist hung on them stays where it is."""
    kept = {pick.number for pick in after if pick.use == OBJECT}
    for role in (roles.subject(pick.number) for pick in before if pick.number not in kept):
        if (record := photo.unflat.parts.get(role)) is None:
            continue
        if (part := record.object) is not None and part not in photos.objects_of_others(photo):
            for child in part.children:
                where, child.parent = transforms.world_matrix(child), part.parent
                transforms.put(child, where)
            _delete(part)
        photo.unflat.parts.remove(photo.unflat.parts.find(role))


def _delete(part: bpy.types.Object) -> None:
    """With all that only it used, or the next save would still hold its rim's pixels."""
    data, used = part.data, slots.materials_of(part)
    bpy.data.objects.remove(part)
    if isinstance(data, bpy.types.Mesh) and not data.users:
        bpy.data.meshes.remove(data)
    for material in used:
        discard_if_unused(material)


def discard_if_unused(material: bpy.types.Material) -> None:
    if material.users or not materials.is_ours(material):
        return
    shown = {node.image for node in material.node_tree.nodes if node.type == "TEX_IMAGE" and node.image}
    bpy.data.materials.remove(material)
    for image in shown:
        made.discard(image)
