"""The video sequencer's strips, in every Blender version."""

from typing import Any

import bpy

STAGE = "unflat_slides"  # custom property of the scene that a slideshow's strips show
MARKER_PREFIX = "Slide: "


def of(scene: bpy.types.Scene) -> Any:
    editor = scene.sequence_editor
    if editor is None:
        return ()
    return editor.strips if hasattr(editor, "strips") else editor.sequences  # before Blender 4.4


def free_channel(scene: bpy.types.Scene) -> int:
    """Above all strips."""
    return 1 + max((strip.channel for strip in of(scene)), default=0)


def slides(scene: bpy.types.Scene) -> list[bpy.types.bpy_struct]:
    """The strips of a slideshow."""
    return [strip for strip in of(scene) if strip.type == "SCENE" and strip.scene and STAGE in strip.scene]


def markers(scene: bpy.types.Scene) -> list[bpy.types.TimelineMarker]:
    """Those of a slideshow, in order of time."""
    found = [marker for marker in scene.timeline_markers if marker.name.startswith(MARKER_PREFIX)]
    return sorted(found, key=lambda marker: marker.frame)


def rendered_scenes(scene: bpy.types.Scene) -> list[bpy.types.Scene]:
    return list(dict.fromkeys([scene, *(strip.scene for strip in slides(scene))]))


def replace_camera(scene: bpy.types.Scene, old: bpy.types.Object, new: bpy.types.Object) -> None:
    """Gives one camera's turns in a slideshow to another."""
    for marker in scene.timeline_markers:
        if marker.camera == old:
            marker.camera = new
    for strip in slides(scene):
        if strip.scene_camera == old:
            strip.scene_camera = new
