"""The modifier that turns loose vertices into points."""

import bpy

from .meshes import RADIUS_ATTRIBUTE
from .nodes import ModifierGraph, add_first, modifier_with


def add_modifier(cloud: bpy.types.Object, material: bpy.types.Material) -> None:
    graph = ModifierGraph("Unflat Points")
    description = "At 1 the points just cover the photo"
    size = graph.input("Point Size", "Float", default_value=1.0, min_value=0.0, max_value=20.0, description=description)
    radius = graph.math("MULTIPLY", graph.stored(RADIUS_ATTRIBUTE, "FLOAT"), size)
    points = graph.output("GeometryNodeMeshToPoints", {"Mesh": graph.geometry, "Radius": radius})
    add_first(cloud, "Points", graph.finish(points, material))


def modifier_of(cloud: bpy.types.Object) -> bpy.types.Modifier | None:
    return modifier_with(cloud, "Point Size")
