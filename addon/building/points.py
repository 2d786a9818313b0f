"""Points: loose vertices, and the modifier that shows them."""

import bpy

from ..backend.results import Points
from ..blender import attributes, meshes
from ..blender.attributes import COLOUR_ATTRIBUTE, RADIUS_ATTRIBUTE
from ..blender.nodes import Graph, ModifierGraph, Socket, add_first, modifier_with
from ..photo.edits import BUILT_POSITION

DECODING_NODE = "Unflat Colour"


def mesh_of(name: str, cloud: Points, units_per_metre: float) -> bpy.types.Mesh:
    radii, depths = cloud.radii * units_per_metre, cloud.depths * units_per_metre
    mesh = meshes.from_points(name, cloud.positions * units_per_metre, cloud.colours, cloud.normals, radii)
    mesh.attributes.new(attributes.PLACE_ATTRIBUTE, "FLOAT2", "POINT").data.foreach_set("vector", cloud.uv.ravel())
    mesh.attributes.new(attributes.DEPTH_ATTRIBUTE, "FLOAT", "POINT").data.foreach_set("value", depths)
    mesh.attributes.new(attributes.OBJECT_ATTRIBUTE, "INT", "POINT").data.foreach_set("value", cloud.objects)
    return mesh


def ensure_modifier(cloud: bpy.types.Object, material: bpy.types.Material | None) -> None:
    """The artist may have applied the last one, and that of an earlier release lacks a node."""
    modifier = modifier_of(cloud)
    tree = modifier.node_group if modifier else _add_modifier(cloud, material)
    if DECODING_NODE not in tree.nodes and tree.library is None:
        _decode_colours(Graph(tree))


def _decode_colours(graph: Graph) -> None:
    """From bytes into the working space, which Geometry Nodes do and a renderer does not."""
    for to_points in [node for node in graph.tree.nodes if node.bl_idname == "GeometryNodeMeshToPoints"]:
        for link in to_points.inputs["Mesh"].links:
            colour = graph.output("GeometryNodeInputNamedAttribute", {0: COLOUR_ATTRIBUTE}, data_type="FLOAT_COLOR")
            inputs: dict[str | int, Socket] = {0: link.from_socket, "Name": COLOUR_ATTRIBUTE, "Value": colour}
            store = graph.add("GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT_COLOR", name=DECODING_NODE)
            graph.feed(to_points.inputs["Mesh"], store.outputs[0])
    graph.arrange()


def _add_modifier(cloud: bpy.types.Object, material: bpy.types.Material | None) -> bpy.types.NodeTree:
    graph = ModifierGraph("Unflat Points")
    description = "At 1 the points just cover the photo"
    size = graph.input("Point Size", "Float", default_value=1.0, min_value=0.0, max_value=20.0, description=description)
    radius = graph.math("MULTIPLY", graph.stored(RADIUS_ATTRIBUTE, "FLOAT"), size)
    radius = graph.math("MULTIPLY", radius, _applied_scale(graph))
    points = graph.output("GeometryNodeMeshToPoints", {"Mesh": graph.geometry, "Radius": radius})
    add_first(cloud, "Points", graph.finish(points, material))
    return graph.tree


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
