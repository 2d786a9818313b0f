"""A picked object in Blender: one mesh with its rim, and its origin at its foot."""

import bpy
import numpy as np
from mathutils import Matrix

from ..backend.picks import OBJECT, Pick
from ..backend.results import Layer
from ..blender import meshes, slots, transforms
from ..photo import materials, migrations, photos, roles
from ..pictures import made

FOOT_SHARE = 0.05  # of its height


def foot(photo: bpy.types.Collection, role: str, vertices: np.ndarray) -> Matrix:
    if migrations.has_first_origin(photo.unflat.parts.get(role)):
        return Matrix()
    heights = vertices[:, 2]
    lowest = vertices[heights <= heights.min() + FOOT_SHARE * np.ptp(heights)]
    x, y, _ = (lowest.min(axis=0) + lowest.max(axis=0)) / 2
    return Matrix.Translation((x, y, heights.min()))


def rim_slot(photo: bpy.types.Collection, role: str) -> int:
    """Where the rim's material is, or will be once it is added to the object's others."""
    record = photo.unflat.parts.get(role)
    slots = record.object.data.materials if record and record.object and record.object.type == "MESH" else ()
    return next((index for index, each in enumerate(slots) if materials.is_rim(each)), max(len(slots), 1))


def joined_mesh(name: str, layers: list[Layer], vertices: np.ndarray, slots: list[int]) -> bpy.types.Mesh:
    """`vertices` are those of all the layers, each of which gets its material slot."""
    starts = np.cumsum([0, *(len(layer.vertices) for layer in layers)])
    faces = np.concatenate([layer.faces + start for layer, start in zip(layers, starts, strict=False)])
    mesh = meshes.from_faces(name, vertices, faces, np.concatenate([layer.uv for layer in layers]))
    indices = np.repeat(slots, [len(layer.faces) for layer in layers]).astype(np.int32)
    mesh.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", indices)
    return mesh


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
