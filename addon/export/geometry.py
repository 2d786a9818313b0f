"""A photo's objects as plain meshes, the way that a render has them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..blender import affine, attributes, meshes, slots
from ..building import points
from ..photo import edits, photos, roles, splats
from ..photo.materials import PICTURE_ATTRIBUTE, is_back, is_rim
from .export_scene import ExportScene
from .files import plain_name

TABLE_TOP_METRES = 0.5  # the longest side


@dataclass
class Item:
    name: str
    role: str | None  # None for an object of the artist's own
    mesh: bpy.types.Mesh
    matrices: list[Matrix] = field(default_factory=list)  # one for each instance

    @property
    def materials(self) -> list[bpy.types.Material | None]:
        return list(self.mesh.materials)


def rendered_objects(view_layer: bpy.types.ViewLayer, photo: bpy.types.Collection) -> list[bpy.types.Object]:
    def walk(layer: bpy.types.LayerCollection) -> Iterator[bpy.types.Object]:
        if not layer.collection.hide_render:
            yield from () if layer.exclude else layer.collection.objects
            for child in layer.children:
                yield from walk(child)

    enabled = {thing for thing in walk(view_layer.layer_collection) if not thing.hide_render and thing.visible_camera}
    return [thing for thing in photos.contents(photo) if splats.shown_as(photo, thing) in enabled]


def evaluate(stage: ExportScene, things: list[bpy.types.Object]) -> list[Item]:
    items: dict[tuple[object, int], Item] = {}
    with stage.stand_ins(things) as originals:
        for copy in originals:
            _set_up_as_for_a_render(copy)
        depsgraph = stage.depsgraph()
        for instance in depsgraph.object_instances:
            evaluated, owner = instance.object, (instance.parent if instance.is_instance else instance.object).original
            if evaluated.type != "MESH" or not evaluated.data.vertices or not instance.show_self:
                continue
            key = owner, evaluated.data.as_pointer()
            if key not in items:
                items[key] = _item(stage, originals[owner], evaluated)
            items[key].matrices.append(stage.in_file(instance.matrix_world, depsgraph))
    for item in items.values():
        if item.role != roles.POINTS:
            meshes.remove_loose(item.mesh)  # no render shows them, but other programs would, as dots
    return [item for item in items.values() if item.mesh.vertices]


def _set_up_as_for_a_render(copy: bpy.types.Object) -> None:
    for modifier in copy.modifiers:
        modifier.show_viewport = modifier.show_render
        if hasattr(modifier, "render_levels"):
            modifier.levels = modifier.render_levels
    if (to_points := points.modifier_of(copy)) is not None:
        to_points.show_viewport = False  # exporters drop a point cloud, but keep loose vertices


def _item(stage: ExportScene, original: bpy.types.Object, evaluated: bpy.types.Object) -> Item:
    role, mesh = photos.role_of(stage.photo, original), stage.own(bpy.data.meshes.new_from_object(evaluated))
    materials = [slot.material and slot.material.original for slot in evaluated.material_slots]
    if role == roles.POINTS:
        materials = slots.materials_of(original)[-1:]  # the modifier's
        mesh.materials.clear()
    for slot, material in enumerate(materials):  # clearing the slots would reset each face's
        if slot == len(mesh.materials):
            mesh.materials.append(None)
        mesh.materials[slot] = material or mesh.materials[slot]
    return Item(plain_name(original.name), role, mesh)


def stand_on_table(stage: ExportScene, items: list[Item]) -> None:
    """Scales them to one size, with the middle of their underside at the origin. A camera added later follows."""
    placed = _positions(items)
    low, high = placed.min(axis=0), placed.max(axis=0)
    _fit(stage, items, Vector((*((low + high) / 2)[:2], low[2])), TABLE_TOP_METRES / max((high - low).max(), 1e-9))


def stand_on_origin(stage: ExportScene, items: list[Item], height: float, units_per_metre: float) -> None:
    """On their foot. With a `height` of 0 they keep their own."""
    placed = _positions(items)
    scale = height / max(np.ptp(placed[:, 2]), 1e-9) if height else 1
    _fit(stage, items, meshes.foot_of(placed), scale * units_per_metre)


def drop_rims_of_solids(items: list[Item]) -> None:
    """Away from the photo's camera a rim is only a loose fin on a closed mesh."""
    for item in (item for item in items if any(map(is_back, item.materials))):
        for slot in reversed([slot for slot, each in enumerate(item.materials) if is_rim(each)]):
            meshes.delete_vertices(item.mesh, np.isin(range(len(item.mesh.vertices)), triangles(item.mesh, slot)[0]))
            item.mesh.materials.pop(index=slot)


def _positions(items: list[Item]) -> np.ndarray:
    placed = [affine.transformed(meshes.positions_of(item.mesh), each) for item in items for each in item.matrices]
    return np.concatenate(placed)


def _fit(stage: ExportScene, items: list[Item], foot: Vector, scale: float) -> None:
    fit = Matrix.Scale(scale, 4) @ Matrix.Translation(-foot)
    stage.to_file = fit @ stage.to_file
    for item in items:
        item.matrices = [fit @ each for each in item.matrices]


def link(stage: ExportScene, items: list[Item], file_format: str) -> None:
    for item in items:
        mesh = item.mesh
        if len(item.matrices) == 1:  # in the mesh, since an object cannot be sheared
            matrix = item.matrices[0]
            meshes.transform(mesh, matrix)
            if matrix.is_negative and mesh.polygons:
                mesh.flip_normals()
        if file_format == "PLY" and item.role == roles.POINTS:
            _name_normals_as_ply_does(mesh)
        for_nodes = attributes.FOR_NODES if item.role == roles.POINTS else ()
        for name in (edits.BUILT_POSITION, PICTURE_ATTRIBUTE, attributes.NORMAL_ATTRIBUTE, *for_nodes):
            if name in mesh.attributes:
                mesh.attributes.remove(mesh.attributes[name])
        for matrix in item.matrices if len(item.matrices) > 1 else [Matrix()]:
            thing = stage.link(item.name, mesh)
            thing.matrix_basis = matrix
        mesh.name = thing.name


def _name_normals_as_ply_does(mesh: bpy.types.Mesh) -> None:
    normals = meshes.read(mesh, attributes.NORMAL_ATTRIBUTE, "vector", 3)
    for name, values in zip(("nx", "ny", "nz"), normals.T if len(normals) else (), strict=False):
        mesh.attributes.new(name, "FLOAT", "POINT").data.foreach_set("value", np.ascontiguousarray(values))


def triangles(mesh: bpy.types.Mesh, slot: int) -> tuple[np.ndarray, np.ndarray]:
    """Those with this material: their vertices (n, 3), and their UVs (n, 3, 2), v up."""
    slots = meshes.array_of(mesh.loop_triangles, "material_index", 1, np.int32).ravel()
    corners = meshes.triangles_of(mesh, "loops")[slots == slot]
    layer = next((layer for layer in mesh.uv_layers if layer.active_render), None)
    uv = meshes.read(mesh, layer.name, "vector", 2) if layer else np.zeros((len(mesh.loops), 2), np.float32)
    return meshes.corners_of(mesh)[corners], uv[corners]
