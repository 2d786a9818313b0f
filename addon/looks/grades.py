"""A colour grade: the nodes that the artist has put before the reroute labelled Photo, as data that can be copied."""

from dataclasses import dataclass
from typing import Any

import bpy

from ..blender import slots
from ..blender.nodes import upstream
from ..photo import materials, photos

SOURCE = -1  # in place of a node's index: the texture, or the points' colours
CLIP_SETTINGS = ("use_clip", "clip_min_x", "clip_min_y", "clip_max_x", "clip_max_y")
CURVE_SETTINGS = ("tone", "extend", "black_level", "white_level", *CLIP_SETTINGS)
RAMP_SETTINGS = ("color_mode", "interpolation", "hue_interpolation")

Output = tuple[int, int]  # of a node, and of its socket


@dataclass(frozen=True)
class GradeNode:
    kind: str
    settings: dict[str, Any]
    inputs: list[Any]
    outputs: list[Any]  # the values of a Value or an RGB node
    links: dict[int, Output]  # by input
    ramp: tuple[dict[str, Any], list[tuple[float, Any]]] | None
    curves: tuple[dict[str, Any], list[list[tuple[Any, str]]]] | None


@dataclass(frozen=True)
class Grade:
    nodes: tuple[GradeNode, ...] = ()
    result: Output | None = (SOURCE, 0)


PLAIN = Grade()


def of_part(part: bpy.types.Object) -> Grade | None:
    """None if it has only materials of the artist's own."""
    return next((read(material) for material in slots.materials_of(part) if materials.is_ours(material)), None)


def of_photo(photo: bpy.types.Collection) -> Grade | None:
    main = photos.main_role(photo)
    return of_part(photo.unflat.parts[main].object) if main else None


def is_uneven(photo: bpy.types.Collection) -> bool:
    """Whether its main part is graded, and another is not graded alike."""
    grade = of_photo(photo)
    return grade not in (None, PLAIN) and any(of_part(part) not in (None, grade) for part in photos.geometry(photo))


def share(photo: bpy.types.Collection) -> None:
    grade = of_photo(photo)
    for _, part in photos.members(photo):
        give(part, grade)


def give(part: bpy.types.Object, grade: Grade | None) -> None:
    for material in slots.materials_of(part):
        if grade is not None and materials.is_ours(material) and read(material) != grade:
            _write(material, grade)


def read(material: bpy.types.Material) -> Grade:
    source = materials.source_node(material)
    nodes = upstream(materials.colour_node(material), but=source)  # equal grades list alike

    def origin(socket: bpy.types.NodeSocket) -> Output | None:
        link = next((link for link in socket.links if not link.is_muted), None)
        if link is None:
            return None
        if link.from_node == source:
            return SOURCE, int(link.from_socket.name == "Alpha")
        return nodes.index(link.from_node), list(link.from_node.outputs).index(link.from_socket)

    described = []
    for node in nodes:
        links = {index: found for index, socket in enumerate(node.inputs) if (found := origin(socket))}
        inputs, outputs = ([_value(socket, "default_value") for socket in side] for side in (node.inputs, node.outputs))
        described.append(GradeNode(node.bl_idname, _settings(node), inputs, outputs, links, _ramp(node), _curves(node)))
    return Grade(tuple(described), origin(materials.colour_node(material).inputs[0]))


def _value(owner: Any, name: str) -> Any:
    value: Any = getattr(owner, name, None)
    return value if isinstance(value, (str, bpy.types.ID)) or not hasattr(value, "__len__") else tuple(value)


def _settings(node: bpy.types.Node) -> dict[str, Any]:
    common = set(bpy.types.ShaderNode.bl_rna.properties.keys()) - {"mute", "label"}
    own = [item for item in node.bl_rna.properties if item.identifier not in common and not item.is_readonly]
    return {item.identifier: _value(node, item.identifier) for item in own}


def _ramp(node: bpy.types.Node) -> Any:
    ramp = getattr(node, "color_ramp", None)
    if ramp is None:
        return None
    stops = [(stop.position, tuple(stop.color)) for stop in ramp.elements]
    return {name: _value(ramp, name) for name in RAMP_SETTINGS}, stops


def _curves(node: bpy.types.Node) -> Any:
    mapping = getattr(node, "mapping", None)
    if not isinstance(mapping, bpy.types.CurveMapping):
        return None
    curves = [[(tuple(point.location), point.handle_type) for point in curve.points] for curve in mapping.curves]
    return {name: _value(mapping, name) for name in CURVE_SETTINGS}, curves


def _write(material: bpy.types.Material, grade: Grade) -> None:
    tree, source, target = material.node_tree, materials.source_node(material), materials.colour_node(material)
    for node in upstream(target, but=source):  # nearest first, so that only what is also used elsewhere stays linked
        if all(link.to_node == target for socket in node.outputs for link in socket.links):
            tree.nodes.remove(node)
    made = [_new_node(tree, described) for described in grade.nodes]

    def socket_at(node: int, socket: int) -> bpy.types.NodeSocket:
        return source.outputs[("Color", "Alpha")[socket]] if node == SOURCE else made[node].outputs[socket]

    for place, (node, described) in enumerate(zip(made, grade.nodes, strict=True), 1):
        node.location = (target.location.x - 260 * place, target.location.y + 420)
        for index, origin in described.links.items():
            tree.links.new(socket_at(*origin), node.inputs[index])
    if grade.result is not None:
        tree.links.new(socket_at(*grade.result), target.inputs[0])
    tree.nodes.active = source


def _new_node(tree: bpy.types.NodeTree, described: GradeNode) -> bpy.types.Node:
    node = tree.nodes.new(described.kind)
    _assign(node, described.settings)
    for sockets, values in ((node.inputs, described.inputs), (node.outputs, described.outputs)):
        for socket, value in zip(sockets, values, strict=False):
            _assign(socket, {"default_value": value})
    if described.ramp is not None:
        _set_ramp(node.color_ramp, *described.ramp)
    if described.curves is not None:
        _set_curves(node.mapping, *described.curves)
    return node


def _assign(owner: Any, settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        if hasattr(owner, name) and _value(owner, name) != value:
            setattr(owner, name, value)


def _set_ramp(ramp: bpy.types.ColorRamp, settings: dict[str, Any], stops: list[tuple[float, Any]]) -> None:
    _assign(ramp, settings)
    ramp.elements.remove(ramp.elements[1])
    ramp.elements[0].position, ramp.elements[0].color = stops[0]
    for position, colour in stops[1:]:
        ramp.elements.new(position).color = colour


def _set_curves(mapping: bpy.types.CurveMapping, settings: dict[str, Any], curves: list[list[tuple[Any, str]]]) -> None:
    _assign(mapping, settings)
    for curve, points in zip(mapping.curves, curves, strict=True):
        while len(curve.points) < len(points):
            curve.points.new(0.5, 0.5)
        for point, (location, handle_type) in zip(curve.points, points, strict=True):
            point.location, point.handle_type = location, handle_type
    mapping.update()
