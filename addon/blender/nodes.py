"""Writing node trees as expressions, and the inputs of Geometry Nodes modifiers in every version of Blender."""

from typing import Any, TypeAlias

import bpy

COLUMN_WIDTH = 220
ROW_HEIGHT = 240

Socket: TypeAlias = bpy.types.NodeSocket


class Graph:
    """Adds nodes to a tree. Wherever an input is given, a socket is linked and anything else becomes its value."""

    def __init__(self, tree: bpy.types.NodeTree) -> None:
        self.tree = tree

    def add(self, kind: str, inputs: dict[str | int, Any] | None = None, **settings: Any) -> bpy.types.Node:
        node = self.tree.nodes.new(kind)
        for name, value in settings.items():  # first, as they decide which sockets exist
            setattr(node, name, value)
        for key, value in (inputs or {}).items():
            self.feed(node.inputs[key], value)
        return node

    def output(self, kind: str, inputs: dict[str | int, Any] | None = None, **settings: Any) -> Socket:
        return next(socket for socket in self.add(kind, inputs, **settings).outputs if socket.enabled)

    def feed(self, socket: Socket, value: Any) -> None:
        if isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, socket)
        else:
            socket.default_value = value

    def math(self, operation: str, *operands: Any) -> Socket:
        return self.output("ShaderNodeMath", dict(enumerate(operands)), operation=operation)

    def vector_math(self, operation: str, *operands: Any) -> Socket:
        return self.output("ShaderNodeVectorMath", dict(enumerate(operands)), operation=operation)

    def split(self, vector: Socket) -> list[Socket]:
        return list(self.add("ShaderNodeSeparateXYZ", {0: vector}).outputs)

    def combine(self, x: Any, y: Any, z: Any) -> Socket:
        return self.output("ShaderNodeCombineXYZ", {0: x, 1: y, 2: z})

    def arrange(self) -> None:
        """Lays the nodes out in columns, flowing to the right, for an artist who opens the tree."""
        column = {node.name: 0 for node in self.tree.nodes}
        links = [(link.from_node.name, link.to_node.name) for link in self.tree.links]
        for _ in column:
            for source, target in links:
                column[source] = max(column[source], column[target] + 1)
        rows = dict.fromkeys(column.values(), 0)
        for node in self.tree.nodes:
            index = column[node.name]
            node.location = (-index * COLUMN_WIDTH, -rows[index] * ROW_HEIGHT)
            node.select = False
            rows[index] += 1


class ModifierGraph(Graph):
    """A new Geometry Nodes group that takes and gives geometry."""

    def __init__(self, name: str) -> None:
        super().__init__(bpy.data.node_groups.new(name, "GeometryNodeTree"))
        self.tree.is_modifier = True
        self._inputs = self.add("NodeGroupInput")
        self.geometry = self.input("Geometry", "Geometry")

    def input(self, name: str, kind: str, **settings: Any) -> Socket:
        socket = self.tree.interface.new_socket(name, in_out="INPUT", socket_type=f"NodeSocket{kind}")
        for key, value in settings.items():
            setattr(socket, key, value)
        return self._inputs.outputs[name]

    def choose(self, kind: str, condition: Socket, if_true: Any, if_false: Any) -> Socket:
        inputs: dict[str | int, Any] = {"Switch": condition, "True": if_true, "False": if_false}
        return self.output("GeometryNodeSwitch", inputs, input_type=kind)

    def store(self, geometry: Socket, name: str, value: Socket, data_type: str, domain: str) -> Socket:
        inputs: dict[str | int, Any] = {"Geometry": geometry, "Name": name, "Value": value}
        return self.output("GeometryNodeStoreNamedAttribute", inputs, data_type=data_type, domain=domain)

    def stored(self, name: str, data_type: str) -> Socket:
        return self.output("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=data_type)

    def finish(self, geometry: Socket, material: bpy.types.Material) -> bpy.types.NodeTree:
        self.tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
        coloured = self.output(
            "GeometryNodeSetMaterial",
            {"Geometry": geometry, "Material": self.input("Material", "Material", default_value=material)},
        )
        self.add("NodeGroupOutput", {0: coloured})
        self.arrange()
        return self.tree


def upstream(node: bpy.types.Node, but: bpy.types.Node | None = None) -> list[bpy.types.Node]:
    """All that feed it, breadth first, except by way of that one."""
    found = [node]
    for each in found:
        for link in (link for socket in each.inputs for link in socket.links):
            if link.from_node != but and link.from_node not in found:
                found.append(link.from_node)
    return found[1:]


def of_type(owner: bpy.types.Material | bpy.types.World | None, kind: str) -> list[bpy.types.Node]:
    return [node for node in owner.node_tree.nodes if node.type == kind] if owner and owner.node_tree else []


def add_first(owner: bpy.types.Object, name: str, tree: bpy.types.NodeTree) -> None:
    """Ahead of any modifiers of the artist's."""
    owner.modifiers.new(name, "NODES").node_group = tree
    owner.modifiers.move(len(owner.modifiers) - 1, 0)


def _identifier(modifier: bpy.types.Modifier, name: str) -> str | None:
    if modifier.type != "NODES" or modifier.node_group is None:
        return None
    socket = modifier.node_group.interface.items_tree.get(name)
    return getattr(socket, "identifier", None)


def modifier_with(owner: bpy.types.Object, input_name: str) -> bpy.types.Modifier | None:
    """Our modifier is known by its inputs, as the artist may rename or move it."""
    return next((modifier for modifier in owner.modifiers if _identifier(modifier, input_name)), None)


def input_property(modifier: bpy.types.Modifier, name: str) -> tuple[Any, str] | None:
    """The data and property name by which an input is drawn, read or given a keyframe."""
    identifier = _identifier(modifier, name)
    if identifier is None:
        return None
    if bpy.app.version >= (5, 2):
        return getattr(modifier.properties.inputs, identifier), "value"
    return modifier, f'["{identifier}"]'


def get_input(modifier: bpy.types.Modifier, name: str) -> Any:
    place = input_property(modifier, name)
    return place[0].path_resolve(place[1]) if place else None


def set_input(modifier: bpy.types.Modifier, name: str, value: Any) -> None:
    place = input_property(modifier, name)
    if place is None:
        return
    if bpy.app.version >= (5, 2):
        place[0].value = value
    else:
        modifier[_identifier(modifier, name)] = value
    modifier.id_data.update_tag()
