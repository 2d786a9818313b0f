"""The scene's side of shadow catching.

Cycles renders a catcher as nothing but its shadows. The photo's colours come in a pass of their own, and a few
compositor nodes lay the render over them, which holds from any camera.
"""

import bpy

from ..blender.nodes import Graph
from ..photo import replaced
from ..photo.materials import PHOTO_PASS

_BEFORE = "unflat_before_catching"  # custom property of the scene: the settings to go back to
_NODE_PREFIX = "Unflat Catcher"
_OVER = f"{_NODE_PREFIX} Over"


def is_on(scene: bpy.types.Scene) -> bool:
    return _BEFORE in scene


def switch(scene: bpy.types.Scene, catching: bool) -> None:
    if catching == is_on(scene):
        return
    if bpy.app.version >= (5, 0) and (tree := compositor_of(scene)) is not None and tree.users > 1 + tree.use_fake_user:
        scene.compositing_node_group = tree.copy()  # a copy of a scene shares it
    (_start if catching else _stop)(scene)


def compositor_of(scene: bpy.types.Scene) -> bpy.types.NodeTree | None:
    if bpy.app.version >= (5, 0):
        return scene.compositing_node_group
    return scene.node_tree if scene.use_nodes else None


def _new_compositor(scene: bpy.types.Scene) -> bpy.types.NodeTree:
    if bpy.app.version < (5, 0):
        scene.use_nodes = True
        return scene.node_tree
    tree = bpy.data.node_groups.new("Compositor", "CompositorNodeTree")
    tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    scene.compositing_node_group = tree
    graph = Graph(tree)
    graph.add("NodeGroupOutput", {0: graph.output("CompositorNodeRLayers", scene=scene)})
    graph.arrange()
    return tree


def _start(scene: bpy.types.Scene) -> None:
    existing = compositor_of(scene)
    graph = Graph(existing or _new_compositor(scene))
    scene[_BEFORE] = {
        "transparent": scene.render.film_transparent,
        "composited": existing is not None,
        "nodes": len(graph.tree.nodes),
    }
    replaced.assign(scene, {"render.engine": "CYCLES"})
    scene.render.film_transparent = True
    for view_layer in scene.view_layers:
        if PHOTO_PASS not in view_layer.aovs:
            view_layer.aovs.add().name = PHOTO_PASS
    for render in [node for node in graph.tree.nodes if node.type == "R_LAYERS" and PHOTO_PASS in node.outputs]:
        _lay_over_photo(graph, render)


def _lay_over_photo(graph: Graph, render: bpy.types.Node) -> None:
    readers = [link.to_socket for link in render.outputs["Image"].links]
    # Where an object covers part of a pixel the pass is dimmed by as much, which would outline it in black.
    straight = graph.add("CompositorNodePremulKey", {0: render.outputs[PHOTO_PASS]})
    if bpy.app.version >= (5, 0):
        straight.inputs["Type"].default_value = "To Straight"
    else:
        straight.mapping = "PREMUL_TO_STRAIGHT"
    channels = graph.add("CompositorNodeSeparateColor", {0: straight.outputs[0]})
    opaque = graph.add("CompositorNodeCombineColor", dict(enumerate(channels.outputs[:3])))
    over = graph.add("CompositorNodeAlphaOver")
    background, foreground = _colour_inputs(over)
    graph.feed(background, opaque.outputs[0])
    graph.feed(foreground, render.outputs["Image"])
    for reader in readers:
        graph.feed(reader, over.outputs[0])
    for column, node in enumerate((straight, channels, opaque, over)):
        node.name = _OVER if node == over else _NODE_PREFIX
        node.location = (render.location.x + 200 * column, render.location.y + 260)


def _colour_inputs(node: bpy.types.Node) -> list[bpy.types.NodeSocket]:
    return [socket for socket in node.inputs if socket.type == "RGBA"]


def _stop(scene: bpy.types.Scene) -> None:
    before = scene[_BEFORE].to_dict()
    del scene[_BEFORE]
    scene.render.film_transparent = bool(before["transparent"])
    if (tree := compositor_of(scene)) is not None:
        _remove_nodes(tree)
        if not before["composited"] and len(tree.nodes) == before["nodes"]:  # the artist has added nothing since
            _remove_compositor(scene, tree)
    for view_layer in scene.view_layers:
        if PHOTO_PASS in view_layer.aovs:
            view_layer.aovs.remove(view_layer.aovs[PHOTO_PASS])


def _remove_nodes(tree: bpy.types.NodeTree) -> None:
    for node in [node for node in tree.nodes if node.name.startswith(_NODE_PREFIX)]:
        if node.name.startswith(_OVER):
            for source in [link.from_socket for link in _colour_inputs(node)[1].links]:
                for reader in [link.to_socket for link in node.outputs[0].links]:
                    tree.links.new(source, reader)
        tree.nodes.remove(node)


def _remove_compositor(scene: bpy.types.Scene, tree: bpy.types.NodeTree) -> None:
    if bpy.app.version >= (5, 0):
        bpy.data.node_groups.remove(tree)
    else:
        scene.use_nodes = False
