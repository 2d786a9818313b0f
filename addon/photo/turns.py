"""Photos that would stand in each other are shown one at a time.

Single precision shakes a close-up far from the origin, and near it there is no room for two landscapes. Those that wait
are excluded from the view layers. None of this needs the add-on's properties, which a second Blender may lack.
"""

from collections.abc import Iterator

import bpy

TAKES_TURNS = "unflat_takes_turns"  # custom property of a photo's collection


def takes_turns(photo: bpy.types.Collection | None) -> bool:
    return photo is not None and TAKES_TURNS in photo


def layers_in(layer: bpy.types.LayerCollection) -> Iterator[bpy.types.LayerCollection]:
    for child in layer.children:
        yield child
        yield from layers_in(child)


def give(scene: bpy.types.Scene, photo: bpy.types.Collection | None) -> None:
    if not takes_turns(photo):
        return
    for view_layer in scene.view_layers:
        changed = [layer for layer in _layers(view_layer) if layer.exclude == (layer.collection == photo)]
        for layer in changed:
            layer.exclude = layer.collection != photo


def follow_camera(scene: bpy.types.Scene) -> None:
    """Gives the turn to the photo that the scene's camera belongs to."""
    for photo in filter(takes_turns, scene.camera.users_collection if scene.camera else ()):
        give(scene, photo)


def waiting_objects(view_layer: bpy.types.ViewLayer) -> set[bpy.types.Object]:
    return {thing for layer in _layers(view_layer) if layer.exclude for thing in layer.collection.all_objects}


def end(scene: bpy.types.Scene) -> None:
    """Shows them all, for good."""
    for layer in [layer for view_layer in scene.view_layers for layer in _layers(view_layer)]:
        layer.exclude = False
        layer.collection.pop(TAKES_TURNS, None)


def _layers(view_layer: bpy.types.ViewLayer) -> list[bpy.types.LayerCollection]:
    return [layer for layer in layers_in(view_layer.layer_collection) if takes_turns(layer.collection)]
