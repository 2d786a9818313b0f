"""Importing a model's OBJ file, once in each process, at its true size and standing on the origin."""

import math
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from unflat_models.training.rng import linear
from unflat_models.training.scenes.assets import Model

SMOOTHEST = 0.28  # below this roughness, one sample a pixel leaves specks in all but metals


def points_of(mesh: Any) -> np.ndarray:
    points = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.attributes["position"].data.foreach_get("vector", points)
    return points.reshape(-1, 3)


def model_mesh(model: Model) -> Any:
    name = "/".join(model.file.parts[-3:])[-60:]
    if name not in bpy.data.meshes:
        bpy.ops.wm.obj_import(filepath=str(model.file), use_split_objects=False)
        mesh = bpy.context.selected_objects[0].data
        mesh.name, mesh.use_fake_user = name, True
        bpy.data.batch_remove(bpy.context.selected_objects)
        mesh.transform(Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix(np.reshape(model.rotation, (3, 3))).to_4x4())
        points = points_of(mesh)
        low, high = points.min(axis=0), points.max(axis=0)
        foot = np.append((low + high)[:2] / 2, low[2])
        mesh.transform(Matrix.Diagonal((*(model.size / np.maximum(high - low, 1e-6)), 1)) @ Matrix.Translation(-foot))
        body = _bodywork(mesh) if model.category == "Vehicles" else None
        for material in filter(None, mesh.materials):
            _make_tintable(material, tinted=body in (None, material))
    return bpy.data.meshes[name]


def _bodywork(mesh: Any) -> Any:
    """Make a vehicle's paint, the largest opaque material above its wheels, white and glossy, and return it."""
    top = points_of(mesh)[:, 2].max()
    areas = np.zeros(len(mesh.materials))
    for face in mesh.polygons:
        areas[face.material_index] += face.area * (face.center.z > 0.35 * top)
    for index in np.argsort(-areas):
        inputs = mesh.materials[int(index)].node_tree.nodes["Principled BSDF"].inputs
        is_trim = max(inputs["Base Color"].default_value[:3]) < 0.25 and not inputs["Base Color"].links
        if inputs["Alpha"].default_value == 1 and not is_trim:
            inputs["Base Color"].default_value, inputs["Roughness"].default_value = (1, 1, 1, 1), 0.3
            inputs["IOR"].default_value = 1.9
            return mesh.materials[int(index)]
    return None


def _make_tintable(material: Any, tinted: bool) -> None:
    """Multiply an imported material by its object's colour, and undo the shine that the importer guesses."""
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    inputs = nodes["Principled BSDF"].inputs
    nodes["Principled BSDF"].distribution = "GGX"
    inputs["Metallic"].default_value = inputs["Emission Strength"].default_value = 0
    inputs["Specular IOR Level"].default_value = 0.4
    inputs["Roughness"].default_value = max(inputs["Roughness"].default_value, SMOOTHEST)
    tint = nodes.new("ShaderNodeVectorMath")
    tint.operation = "MULTIPLY"
    tint.inputs[0].default_value = np.minimum(linear(inputs["Base Color"].default_value[:3]), 0.85)
    for source in [connection.from_node for connection in inputs["Base Color"].links]:
        if not (source.image and Path(source.image.filepath).is_file()):
            continue
        link(source.outputs["Color"], tint.inputs[0])
        if source.image.filepath.lower().endswith(".png"):  # leaves and hair are cut out
            cut = nodes.new("ShaderNodeMath")
            cut.operation = "ROUND"
            link(source.outputs["Alpha"], cut.inputs[0])
            link(cut.outputs[0], inputs["Alpha"])
    if not inputs["Alpha"].links and inputs["Alpha"].default_value < 1:  # glass is a shiny surface with a depth
        inputs["Alpha"].default_value = inputs["Metallic"].default_value = 1
        inputs["Roughness"].default_value = 0.03
        tint.inputs[0].default_value = 0.04 + np.array(tint.inputs[0].default_value) * 0.15
    tint.inputs[1].default_value = (1, 1, 1)
    if tinted:
        link(nodes.new("ShaderNodeObjectInfo").outputs["Color"], tint.inputs[1])
    link(tint.outputs[0], inputs["Base Color"])
