"""The scene's side of the Lamplit look. No shader can tell a World's light from a lamp's, so the World is put aside."""

import bpy

_WORLD = "unflat_world_put_aside"  # custom property of the scene


def switch(scene: bpy.types.Scene, is_lamplit: bool) -> None:
    if is_lamplit and scene.world is not None:
        scene[_WORLD], scene.world = scene.world, None
    elif not is_lamplit and _WORLD in scene:
        scene.world = scene.world or scene[_WORLD]
        del scene[_WORLD]
