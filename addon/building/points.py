"""The modifier that turns loose vertices into points."""

import bpy

from ..blender.attributes import RADIUS_ATTRIBUTE
from ..blender.nodes import ModifierGraph, Socket, add_first, modifier_with
from ..photo.edits import BUILT_POSITION


def add_modifier(cloud: bpy.types.Object, material: bpy.types.Material) -> None:
    graph = ModifierGraph("Unflat Points")
    description = "At 1 the points just cover the photo"
    size = graph.input("Point Size", "Float", default_value=1.0, min_value=0.0, max_value=20.0, description=description)
    radius = graph.math("MULTIPLY", graph.stored(RADIUS_ATTRIBUTE, "FLOAT"), size)
    radius = graph.math("MULTIPLY", radius, _applied_scale(graph))
    points = graph.output("GeometryNodeMeshToPoints", {"Mesh": graph.geometry, "Radius": radius})
    add_first(cloud, "Points", graph.finish(points, material))


def _applied_scale(graph: ModifierGraph) -> Socket:
    """Apply Transforms moves the points apart, but takes their radii for plain numbers."""

    def spread(positions: Socket) -> Socket:
        inputs: dict[str | int, Socket] = {"Geometry": graph.geometry, "Attribute": positions}
        deviation = graph.add("GeometryNodeAttributeStatistic", inputs, data_type="FLOAT_VECTOR")
        return graph.vector_math("LENGTH", deviation.outputs["Standard Deviation"])

    now, built = spread(graph.output("GeometryNodeInputPosition")), spread(graph.stored(BUILT_POSITION, "FLOAT_VECTOR"))
    return graph.choose("FLOAT", graph.math("GREATER_THAN", built, 0), graph.math("DIVIDE", now, built), 1)


def modifier_of(cloud: bpy.types.Object) -> bpy.types.Modifier | None:
    return modifier_with(cloud, "Point Size")
