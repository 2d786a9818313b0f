"""Solid view shows a material's active image and cannot blend it, so Wisps have a second one that nothing renders."""

import bpy
import numpy as np

from ..blender import slots
from ..blender.nodes import Graph
from ..photo import materials
from . import made

NODE = "Unflat Solid View"
NODE_OFFSET = (0, 320)  # from the texture's node


def show(photo: bpy.types.Collection, part: bpy.types.Object, name: str, file: bytes) -> None:
    own = slots.materials_of(part)
    for material in list(filter(materials.is_rim, own)) or own:  # a picked object's other material shows the picture
        if (texture := materials.texture_node(material)) is None:
            continue
        nodes = material.node_tree.nodes
        node = nodes.get(NODE) or Graph(material.node_tree).add("ShaderNodeTexImage", name=NODE, extension="EXTEND")
        node.label, node.location = "Solid view only", np.add(texture.location, NODE_OFFSET)
        old, node.image = node.image, made.from_file_bytes(f"{name} in Solid View", file)
        made.release(photo, old, node.image)
        nodes.active = node


def drop_unseen(photo: bpy.types.Collection) -> None:
    """A part that is out of the scene must not keep what was painted out of the photo."""
    holders = [record.object for record in photo.unflat.parts if record.object and not record.object.users_collection]
    for material in (material for holder in holders for material in slots.materials_of(holder) if material.users == 1):
        if materials.is_ours(material) and (node := material.node_tree.nodes.get(NODE)):
            image = node.image
            material.node_tree.nodes.remove(node)
            if image is not None and not image.users and not made.is_painted(image):
                bpy.data.images.remove(image)
