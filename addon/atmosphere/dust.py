"""Motes that drift through the view of the photo's camera, in whose space they lie.

Each fades in, drifts in a line and fades out, once in every Life. So a loop of that length joins without a jump.
"""

from typing import Any

import bpy
import numpy as np

from ..blender import nodes
from ..blender.nodes import ModifierGraph, Socket
from ..photo import materials

CONTROLS = ("Motes", "Size", "Speed")
MOTES = 250
RADIUS = 0.004  # of the view's longer side, at Size 1; smaller ones would flicker at one sample
DRIFT = 0.012  # of the view's longer side in a second, at Speed 1
NEAREST, FARTHEST = 0.55, 1.5  # times the distances at which the haze starts, and at which it is half as thick
OPACITY = 0.4
PALENESS = 0.7  # from the haze's colour to white
FADE = "fade"  # an attribute of the points


def new(name: str, colour: np.ndarray) -> bpy.types.Object:
    dust = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    dust.visible_shadow = dust.visible_diffuse = dust.visible_glossy = False
    nodes.add_first(dust, "Dust", _motes(_material(name, colour + PALENESS * (1 - colour))))
    return dust


def modifier_of(dust: bpy.types.Object) -> bpy.types.Modifier | None:
    return nodes.modifier_with(dust, "Motes")


def fit(dust: bpy.types.Object, half_tangents: np.ndarray, start: float, half: float, seconds: float) -> None:
    width, height = (2 * half_tangents).tolist()
    values = {"Width": width, "Height": height, "Nearest": NEAREST * start, "Farthest": FARTHEST * half}
    if (modifier := modifier_of(dust)) is not None:
        for name, value in (values | {"Life": seconds}).items():
            nodes.set_input(modifier, name, value)


def _material(name: str, colour: np.ndarray) -> bpy.types.Material:
    """Clear at its rim, so that it needs no more samples than a photo's soft outlines do."""
    material, graph = materials.new_graph(name)
    glow = graph.output("ShaderNodeRGB")
    glow.default_value = (*colour, 1)
    facing = graph.math("SUBTRACT", 1, graph.add("ShaderNodeLayerWeight").outputs["Facing"])
    fade = graph.add("ShaderNodeAttribute", attribute_name=FADE).outputs["Fac"]
    materials.add_output(graph, glow, graph.math("MULTIPLY", graph.math("POWER", facing, 4), fade))
    material.surface_render_method = "BLENDED"
    materials.mark_as_soft(material)
    return material


def _motes(material: bpy.types.Material) -> bpy.types.NodeTree:
    graph = ModifierGraph("Unflat Dust")
    count = graph.input("Motes", "Int", default_value=MOTES, min_value=0, max_value=100_000)
    size, speed, life, width, height, nearest, farthest = (
        graph.input(name, "Float", default_value=1.0, min_value=0.0)
        for name in ("Size", "Speed", "Life", "Width", "Height", "Nearest", "Farthest")
    )
    seeds = iter(range(100))

    def random(low: Any, high: Any) -> Socket:
        node = graph.add("FunctionNodeRandomValue", {"Seed": next(seeds)}, data_type="FLOAT")
        for socket in (each for each in node.inputs if each.enabled and each.name in ("Min", "Max")):
            graph.feed(socket, low if socket.name == "Min" else high)
        return next(socket for socket in node.outputs if socket.enabled)

    def product(first: Any, *others: Any) -> Socket:
        return graph.math("MULTIPLY", first, product(*others)) if others else first

    depth = product(nearest, graph.math("POWER", graph.math("DIVIDE", farthest, nearest), random(0, 1)))
    side = product(depth, graph.math("MAXIMUM", width, height))
    lives = graph.math("DIVIDE", graph.output("GeometryNodeInputSceneTime"), life)
    age = graph.math("FRACT", graph.math("ADD", lives, random(0, 1)))
    travel = product(graph.math("SUBTRACT", age, 0.5), life, speed, DRIFT, side)

    def place(extent: Socket, least: float, most: float) -> Socket:
        return graph.math("MULTIPLY_ADD", travel, random(least, most), product(random(-0.5, 0.5), extent, depth))

    position = graph.combine(place(width, -0.3, 1), place(height, -0.8, 0.4), product(depth, -1))
    radius = product(random(0.5, 1.5), size, RADIUS, side)
    points = graph.output("GeometryNodePoints", {"Count": count, "Position": position, "Radius": radius})
    fade = product(graph.math("SINE", product(age, np.pi)), random(0.2, 1), OPACITY)
    return graph.finish(graph.store(points, FADE, fade, "FLOAT", "POINT"), material)
