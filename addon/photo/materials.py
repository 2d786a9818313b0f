"""The photo's materials. Each holds the nodes of every look; switching the look only moves a link."""

from typing import Any

import bpy

from ..blender.attributes import COLOUR_ATTRIBUTE, NORMAL_ATTRIBUTE
from ..blender.nodes import Graph, Socket, of_type
from ..blender.slots import materials_of

PICTURE_ATTRIBUTE = "picture_position"  # (u·z, v·z, z)
PHOTO_PASS = "Unflat Photo"
# A custom property of a matched world. The photo's colours hold its light already, so to be lit again they are
# multiplied by one plus this.
EXTRA_ALBEDO = "unflat_extra_albedo"
ALBEDO_NODE, HAZE_NODE = "Unflat Albedo", "Unflat Haze"
LAMPLIT_NODES = (
    "Unflat Lamplit",
    "Unflat Lamplit Photo",
    "Unflat Lamplit Lamps",
    "Unflat Lamplit Ray",
    "Unflat Lamplit Seen",
)
LIT_LOOKS = ("LIT", "LAMPLIT")

# Names of nodes. An artist's colour correction between the first two acts on every look.
_TEXTURE, _COLOUR, _LIT, _SHADER = "Unflat Texture", "Unflat Colour", "Unflat Lit", "Unflat Shader"
_CATCHER_NODES = ("Unflat Catcher", "Unflat Catcher Output", "Unflat Catcher Pass")
_LOOK = "unflat_look"  # custom property of a material: the look that it is wired for
_RIM = "unflat_rim"  # another: it is that of a picked object's rim
_BACK = "unflat_back"  # or of a solid's back
_SOFT = "unflat_soft"  # another: it has no texture and no hard edge


def new_graph(name: str) -> tuple[bpy.types.Material, Graph]:
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    material.node_tree.nodes.clear()
    return material, Graph(material.node_tree)


def textured(name: str, image: bpy.types.Image, *, has_alpha: bool, projected: bool = False) -> bpy.types.Material:
    """`projected` divides by depth at each pixel, so that no face, however deep, bends the picture."""
    material, graph = new_graph(name)
    texture = graph.add("ShaderNodeTexImage", name=_TEXTURE, image=image, extension="EXTEND")
    if projected:
        position = graph.add("ShaderNodeAttribute", attribute_name=PICTURE_ATTRIBUTE).outputs["Vector"]
        graph.feed(texture.inputs["Vector"], graph.vector_math("DIVIDE", position, graph.split(position)[2]))
    _add_looks(material, graph, texture.outputs["Color"], texture.outputs["Alpha"] if has_alpha else None)
    graph.tree.nodes.active = texture  # the one that Solid view shows and Texture Paint paints
    return material


def for_points(name: str) -> bpy.types.Material:
    material, graph = new_graph(name)
    colour = graph.add("ShaderNodeAttribute", attribute_name=COLOUR_ATTRIBUTE).outputs["Color"]
    normal = graph.add("ShaderNodeAttribute", attribute_name=NORMAL_ATTRIBUTE).outputs["Vector"]
    spaces = {"vector_type": "NORMAL", "convert_from": "OBJECT", "convert_to": "WORLD"}
    _add_looks(material, graph, colour, None, graph.output("ShaderNodeVectorTransform", {0: normal}, **spaces))
    return material


def lit_shader(graph: Graph, colour: Socket) -> bpy.types.Node:
    return graph.add("ShaderNodeBsdfPrincipled", {"Base Color": colour, "Roughness": 0.9, "Specular IOR Level": 0.1})


def add_output(graph: Graph, shader: Socket, alpha: Socket | None) -> None:
    if alpha is not None:
        shader = graph.output(
            "ShaderNodeMixShader", {0: alpha, 1: graph.output("ShaderNodeBsdfTransparent"), 2: shader}
        )
    graph.add("ShaderNodeOutputMaterial", {"Surface": shader})
    graph.arrange()


def _add_looks(
    material: bpy.types.Material, graph: Graph, colour: Socket, alpha: Socket | None, normal: Socket | None = None
) -> None:
    colour = graph.output("NodeReroute", {0: colour}, name=_COLOUR, label="Photo")
    lit = lit_shader(graph, colour)
    lit.name = _LIT
    if normal is not None:
        graph.feed(lit.inputs["Normal"], normal)
    add_output(graph, graph.output("NodeReroute", {0: lit.outputs[0]}, name=_SHADER, label="Look"), alpha)
    if hasattr(material, "cycles"):
        material.cycles.emission_sampling = "NONE"  # else every triangle becomes a lamp to sample


def _node(material: bpy.types.Material | None, name: str) -> bpy.types.Node | None:
    return material.node_tree.nodes.get(name) if material and material.node_tree else None


def texture_node(material: bpy.types.Material | None) -> bpy.types.Node | None:
    """None in a material of the artist's own."""
    return _node(material, _TEXTURE)


def source_node(material: bpy.types.Material | None) -> Any:
    """Where its colours come from: the texture, or the attribute of points. None unless it is ours."""
    attributes = (node for node in of_type(material, "ATTRIBUTE") if node.attribute_name == COLOUR_ATTRIBUTE)
    return texture_node(material) or next(attributes, None)


def colour_node(material: bpy.types.Material | None) -> Any:
    """The reroute labelled Photo, which has those colours after any grade."""
    return _node(material, _COLOUR)


def is_ours(material: bpy.types.Material | None) -> bool:
    return colour_node(material) is not None and source_node(material) is not None


def environment_nodes(world: bpy.types.World | None) -> list[bpy.types.Node]:
    return [node for node in of_type(world, "TEX_ENVIRONMENT") if node.image]


def matched_light_nodes(world: bpy.types.World | None) -> list[bpy.types.Node]:
    """Those that hold the map of a World that Match Light made in this file."""
    return environment_nodes(world) if world and EXTRA_ALBEDO in world and world.library is None else []


def mark_as_rim(material: bpy.types.Material) -> None:
    material[_RIM] = True


def is_rim(material: bpy.types.Material | None) -> bool:
    return material is not None and _RIM in material


def mark_as_back(material: bpy.types.Material) -> None:
    material[_BACK] = True


def is_back(material: bpy.types.Material | None) -> bool:
    return material is not None and _BACK in material


def has_back(part: bpy.types.Object) -> bool:
    return any(map(is_back, materials_of(part)))


def mark_as_soft(material: bpy.types.Material) -> None:
    material[_SOFT] = True


def is_soft(material: bpy.types.Material) -> bool:
    return _SOFT in material


def has_alpha(material: bpy.types.Material) -> bool:
    return material.node_tree.nodes[_TEXTURE].outputs["Alpha"].is_linked


def _shown_colour(material: bpy.types.Material | None) -> bpy.types.Node | None:
    """The node that every look takes its colour from."""
    return _node(material, HAZE_NODE) or _node(material, _COLOUR)


def set_haze(material: bpy.types.Material, group: bpy.types.NodeTree | None) -> None:
    """After the reroute labelled Photo, so that it is no part of a grade."""
    if not is_ours(material):
        return
    graph, colour, haze = Graph(material.node_tree), colour_node(material), _node(material, HAZE_NODE)
    if haze is not None and group is not None:
        haze.node_tree = group
    elif haze is not None:
        _hand_over(graph, haze, colour)
        graph.tree.nodes.remove(haze)
    elif group is not None:
        haze = graph.add("ShaderNodeGroup", node_tree=group, name=HAZE_NODE, label="Haze")
        haze.location = (colour.location.x, colour.location.y + 200)
        graph.feed(haze.inputs[0], colour.outputs[0])
        _hand_over(graph, colour, haze)


def _hand_over(graph: Graph, old: bpy.types.Node, new: bpy.types.Node) -> None:
    for link in [link for socket in old.outputs for link in socket.links if link.to_node != new]:
        graph.feed(link.to_socket, new.outputs[0])


def set_look(material: bpy.types.Material | None, look: str) -> None:
    colour, lit, shader = _shown_colour(material), _node(material, _LIT), _node(material, _SHADER)
    if material is None or colour is None or lit is None or shader is None:
        return
    if material.get(_LOOK) == look:  # and the artist may have added to its wiring
        return
    material[_LOOK], graph = look, Graph(material.node_tree)
    # A colour wired straight to the output is emission, and is what glTF exports as unlit.
    graph.feed(shader.inputs[0], (lit if look == "LIT" else colour).outputs[0])
    for name in (*_CATCHER_NODES, *LAMPLIT_NODES):
        if (node := _node(material, name)) is not None:
            graph.tree.nodes.remove(node)
    if look == "CATCHER":  # for Cycles alone: EEVEE goes on showing the photo
        diffuse = graph.add("ShaderNodeBsdfDiffuse", {"Color": colour.outputs[0]})
        output = graph.add("ShaderNodeOutputMaterial", {"Surface": diffuse.outputs[0]}, target="CYCLES")
        photo_pass = graph.add("ShaderNodeOutputAOV", {"Color": colour.outputs[0]})
        for row, (node, name) in enumerate(zip((diffuse, output, photo_pass), _CATCHER_NODES, strict=True)):
            node.name = name
            node.location = (shader.location.x + 200 * row, 250)
        photo_pass.aov_name = PHOTO_PASS
    elif look == "LAMPLIT":
        _wire_for_lamps(graph, colour.outputs[0], lit, shader)


def _wire_for_lamps(graph: Graph, colour: Socket, lit: bpy.types.Node, shader: bpy.types.Node) -> None:
    """The photo plus what it reflects. Diffuse rays do not see the photo, or it would light itself."""
    ray = graph.add("ShaderNodeLightPath")
    is_seen = graph.math("SUBTRACT", 1, ray.outputs["Is Diffuse Ray"])
    photo = graph.add("ShaderNodeEmission", {"Color": colour, "Strength": is_seen})
    lamps = graph.add("ShaderNodeBsdfDiffuse", {"Color": colour})
    for link in lit.inputs["Normal"].links:
        graph.feed(lamps.inputs["Normal"], link.from_socket)
    both = graph.add("ShaderNodeAddShader", {0: photo.outputs[0], 1: lamps.outputs[0]})
    graph.feed(shader.inputs[0], both.outputs[0])
    for column, (node, name) in enumerate(zip((both, photo, lamps, ray, is_seen.node), LAMPLIT_NODES, strict=True)):
        node.name, node.location = name, (shader.location.x - 200 * column, 450)


def allow_for_matched_light(material: bpy.types.Material) -> None:
    """Under any other world this changes nothing."""
    colour, diffuse = _shown_colour(material), (_node(material, name) for name in (_LIT, _CATCHER_NODES[0]))
    if colour is None:
        return
    graph, albedo = Graph(material.node_tree), _node(material, ALBEDO_NODE)
    if albedo is None:
        extra = graph.add("ShaderNodeAttribute", attribute_type="VIEW_LAYER", attribute_name=EXTRA_ALBEDO)
        inputs: dict[str | int, Any] = {0: colour.outputs[0], 1: extra.outputs["Vector"], 2: colour.outputs[0]}
        albedo = graph.add("ShaderNodeVectorMath", inputs, operation="MULTIPLY_ADD", name=ALBEDO_NODE, label="Albedo")
        extra.location, albedo.location = (colour.location.x - 220, -420), (colour.location.x, -420)
    for shader in filter(None, diffuse):
        if [link.from_node for link in shader.inputs[0].links] == [colour]:
            graph.feed(shader.inputs[0], albedo.outputs[0])


def texture_nodes_of(part: bpy.types.Object) -> list[bpy.types.Node]:
    return [node for material in materials_of(part) if (node := texture_node(material))]
