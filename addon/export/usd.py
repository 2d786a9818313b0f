"""A USDZ as Apple's viewers want it: Y up, and with no second lighting of what is unlit."""

from typing import Any

import bpy

from ..blender.nodes import Graph, Socket

Y_UP = {"convert_orientation": True, "export_global_forward_selection": "NEGATIVE_Z", "export_global_up_selection": "Y"}
LEFT_OUT = {"convert_world_material": False, "export_custom_properties": False}
MATT_BLACK: dict[str | int, Any] = {"Base Color": (0, 0, 0, 1), "Roughness": 1, "IOR": 1, "Specular IOR Level": 0}
LINEAR_SRGB = "lin_rec709_scene"


def unlit_shader(graph: Graph, colour: Socket | tuple[float, ...]) -> bpy.types.Node:
    """USD has no unlit surface, but a black one can glow."""
    return graph.add("ShaderNodeBsdfPrincipled", {**MATT_BLACK, "Emission Color": colour, "Emission Strength": 1})


def keep_plain_colour(material: bpy.types.Material) -> None:
    """One that is wired straight to the output, as a title's is. The exporter would drop it."""
    output = material.node_tree and material.node_tree.get_output_node("EEVEE")
    for link in output.inputs["Surface"].links if output else ():
        if link.from_node.type == "RGB":
            graph = Graph(material.node_tree)
            graph.feed(link.to_socket, unlit_shader(graph, tuple(link.from_socket.default_value)).outputs[0])


class _Retagging(bpy.types.USDHook):
    """Blender 5 says that colours are in its working space, but ours have been converted."""

    bl_idname = bl_label = "unflat_retagging"

    @staticmethod
    def on_export(context: Any) -> bool:
        for prim in context.get_stage().Traverse():
            space = prim.GetAttribute("colorSpace:name")
            if space and space.Get() == bpy.data.colorspace.working_space_interop_id:
                space.Set(LINEAR_SRGB)
        return True


def write(path: str, is_animated: bool) -> None:
    is_wide = bpy.app.version >= (5, 0) and bpy.data.colorspace.working_space_interop_id != LINEAR_SRGB
    if is_wide:
        bpy.utils.expose_bundled_modules()  # a hook needs USD's own, which Blender as a Python module hides
        bpy.utils.register_class(_Retagging)
    try:
        bpy.ops.wm.usd_export(filepath=path, export_animation=is_animated, **Y_UP, **LEFT_OUT)
    finally:
        if is_wide:
            bpy.utils.unregister_class(_Retagging)
