"""What one of our materials shows, after the artist's changes to its nodes."""

from dataclasses import dataclass

import bpy

from ...blender.nodes import Socket
from ...photo import materials

POINTWISE_NODES = {  # those whose result follows from their inputs alone
    *("BRIGHTCONTRAST", "CURVE_RGB", "GAMMA", "HUE_SAT", "INVERT", "MIX", "MIX_RGB", "RGBTOBW", "VALTORGB", "EMISSION"),
    *("CLAMP", "CURVE_FLOAT", "MAP_RANGE", "MATH", "VECT_MATH", "COMBINE_COLOR", "SEPARATE_COLOR", "BLACKBODY"),
    *("RGB", "VALUE", "REROUTE", "FRAME", "GROUP_INPUT", "GROUP_OUTPUT"),
}
FOR_THE_SCENE = (materials.ALBEDO_NODE, materials.HAZE_NODE, *materials.LAMPLIT_NODES)  # names of nodes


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
    def is_graded_by_colour_alone(self) -> bool:
        """Whether equal texels come out equal, wherever they lie."""
        return not self._is_remapped and _depends_on_colour_alone(self.colour, self.source)

    @property
    def _is_remapped(self) -> bool:
        vector = _origin(self.source.inputs["Vector"]) if self.source.type == "TEX_IMAGE" else None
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


def _depends_on_colour_alone(output: Socket, source: bpy.types.Node) -> bool:
    if output.node == source:
        return output.name == "Color"
    origins = filter(None, map(_origin, output.node.inputs))
    return _is_pointwise(output.node) and all(_depends_on_colour_alone(origin, source) for origin in origins)


def _is_pointwise(node: bpy.types.Node) -> bool:
    if node.type == "GROUP":
        return node.node_tree is not None and all(_is_pointwise(inner) for inner in node.node_tree.nodes)
    return node.type in POINTWISE_NODES


def _origin(socket: Socket) -> Socket | None:
    """The output that feeds an input, past any reroutes, and past what only suits the scene's own light and camera."""
    link = next((link for link in socket.links if not link.is_muted), None)
    if link is None:
        return None
    is_passed = link.from_node.type == "REROUTE" or link.from_node.name in FOR_THE_SCENE
    return _origin(link.from_node.inputs[0]) if is_passed else link.from_socket
