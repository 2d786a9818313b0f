"""Solid view shows a material's active image and cannot blend it, so Wisps have a second one that nothing renders."""

import bpy
import numpy as np

from ..blender.nodes import Graph
from ..photo import materials
from . import made, textures

NODE = "Unflat Solid View"
NODE_OFFSET = (0, 320)  # from the texture's node


def node_of(material: bpy.types.Material) -> bpy.types.Node | None:
    return material.node_tree.nodes.get(NODE) if materials.is_ours(material) else None


def show(photo: bpy.types.Collection, role: str, name: str, file: bytes) -> None:
    own = textures.materials_for(role, photo.unflat.parts[role].object)
    for material in list(filter(materials.is_rim, own)) or own:  # a picked object's other material shows the picture
        if (texture := materials.texture_node(material)) is None:
            continue
        nodes = material.node_tree.nodes
        node = nodes.get(NODE) or Graph(material.node_tree).add("ShaderNodeTexImage", name=NODE, extension="EXTEND")
        node.label, node.location = "Solid view only", np.add(texture.location, NODE_OFFSET)
        old, node.image = node.image, made.from_file_bytes(photo, f"{name} in Solid View", file)
        made.release(photo, old, node.image)
        nodes.active = node


def put(material: bpy.types.Material, image: bpy.types.Image | None) -> None:
    """With no image the node goes, or Solid view would show nothing."""
    node = material.node_tree.nodes[NODE]
    node.image = image
    if image is None:
        material.node_tree.nodes.remove(node)
