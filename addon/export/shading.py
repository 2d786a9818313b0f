"""What one of our materials shows, after the artist's changes to its nodes. Cycles bakes what no format can say."""

from dataclasses import dataclass

import bpy
import numpy as np

from ..backend.jobs import JobError
from ..scene import images, materials, meshes
from ..scene.nodes import Graph, Socket
from .export_scene import ExportScene

CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)


@dataclass(frozen=True)
class Shading:
    material: bpy.types.Material
    colour: Socket
    alpha: Socket | None
    lit: bpy.types.Node | None  # its Principled shader, or None if it is unlit

    @property
    def source(self) -> bpy.types.Node:
        return materials.source_node(self.material)

    @property
    def is_graded(self) -> bool:
        return self.colour != self.source.outputs["Color"] or self._is_remapped

    @property
    def has_own_alpha(self) -> bool:
        return self.alpha is not None and (self.alpha != self.source.outputs["Alpha"] or self._is_remapped)

    @property
    def _is_remapped(self) -> bool:
        vector = _origin(self.source.inputs["Vector"]) if self.source.inputs else None
        divided = _origin(vector.node.inputs[0]) if vector and vector.node.type == "VECT_MATH" else None
        is_ours = divided and getattr(divided.node, "attribute_name", "") == materials.PICTURE_ATTRIBUTE
        return vector is not None and not is_ours


def shading_of(material: bpy.types.Material | None) -> Shading | None:
    """None for a material, or a shader in one of ours, that is the artist's own."""
    if material is None or not materials.is_ours(material):
        return None
    if (texture := materials.texture_node(material)) is not None and texture.image is None:
        return None
    output = material.node_tree.get_output_node("EEVEE")  # that for Cycles may be a shadow catcher's
    shader, alpha = output and _origin(output.inputs["Surface"]), None
    if shader and shader.node.type == "MIX_SHADER":
        factor, clear, opaque = (_origin(socket) for socket in shader.node.inputs)
        if factor and clear and clear.node.type == "BSDF_TRANSPARENT":
            shader, alpha = opaque, factor
    if shader is None:
        return None
    if shader.node.type == "BSDF_PRINCIPLED" and (colour := _origin(shader.node.inputs["Base Color"])):
        return Shading(material, colour, alpha or _origin(shader.node.inputs["Alpha"]), shader.node)
    if shader.type != "SHADER" or shader.node.type == "EMISSION":
        return Shading(material, shader, alpha, None)
    return None


def _origin(socket: Socket) -> Socket | None:
    """The output that feeds an input, past any reroutes."""
    link = next((link for link in socket.links if not link.is_muted), None)
    if link is None:
        return None
    return _origin(link.from_node.inputs[0]) if link.from_node.type == "REROUTE" else link.from_socket


def texels(stage: ExportScene, shading: Shading, rgba: np.ndarray | None = None) -> np.ndarray:
    """uint8 (h, w, 4), sRGB: the material's texture as it shows. For points, `rgba` stands in for one."""
    source = images.rgba_of(shading.source.image) if rgba is None else rgba
    shown = source.copy()
    if shading.is_graded:
        shown[..., :3] = _bake(stage, shading, shading.colour, source, "sRGB")[..., :3]
    if shading.has_own_alpha:
        shown[..., 3] = _bake(stage, shading, shading.alpha, source, "Non-Color")[..., 0]
    elif shading.alpha is None:
        shown[..., 3] = 255
    return shown


def _bake(stage: ExportScene, shading: Shading, socket: Socket, source: np.ndarray, colour_space: str) -> np.ndarray:
    """The socket's value over the whole texture, as emission from one square."""
    if "cycles" not in bpy.context.preferences.addons:
        raise JobError("Exporting a colour grade needs Cycles. Enable it under Preferences > Add-ons")
    height, width = source.shape[:2]
    target = stage.own(bpy.data.images.new("Unflat bake", width, height))
    target.colorspace_settings.name = colour_space
    with images.scratch(source) as image:
        image.alpha_mode = "CHANNEL_PACKED"  # else Cycles darkens what is see-through
        images.set_rgba(image, source)  # which that has cleared
        square = _square(stage, _emitting(stage, shading, socket, image, target))
        scene = stage.scene
        scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
        with stage.as_context(active_object=square, object=square, selected_objects=[square]):
            bpy.ops.object.bake(type="EMIT", margin=0)
        scene.collection.objects.unlink(square)
    return images.rgba_of(target)


def _emitting(
    stage: ExportScene, shading: Shading, socket: Socket, image: bpy.types.Image, target: bpy.types.Image
) -> bpy.types.Material:
    material = stage.own(shading.material.copy())
    graph, source = Graph(material.node_tree), materials.source_node(material)
    emitted = graph.tree.nodes[socket.node.name].outputs[list(socket.node.outputs).index(socket)]
    for node in [node for node in graph.tree.nodes if node.type == "OUTPUT_MATERIAL"]:
        graph.tree.nodes.remove(node)
    graph.add("ShaderNodeOutputMaterial", {"Surface": emitted})
    if source.type == "TEX_IMAGE":
        source.image = image
    else:
        texture = graph.add("ShaderNodeTexImage", image=image, interpolation="Closest")
        for link in list(source.outputs["Color"].links):
            graph.feed(link.to_socket, texture.outputs["Color"])
    graph.tree.nodes.active = graph.add("ShaderNodeTexImage", image=target)
    return material


def _square(stage: ExportScene, material: bpy.types.Material) -> bpy.types.Object:
    positions = np.column_stack([CORNERS, np.ones(4, np.float32)])
    mesh = stage.own(meshes.from_faces("Unflat bake", positions, np.array([(0, 1, 2, 3)]), CORNERS))
    projected = mesh.attributes.new(materials.PICTURE_ATTRIBUTE, "FLOAT_VECTOR", "POINT")
    projected.data.foreach_set("vector", positions.ravel())
    mesh.materials.append(material)
    square = stage.link("Unflat bake", mesh)
    stage.depsgraph()
    square.select_set(True, view_layer=stage.scene.view_layers[0])
    return square
