"""The scenes that a slideshow's strips show, since a scene cannot have a strip of itself. Each mirrors the artist's.

One is empty, and has the artist's scene as its background. A photo that takes turns needs one of its own, which holds
the same collections and shows no other such photo.
"""

from contextlib import suppress

import bpy

from ..looks import catcher
from ..photo import turns
from . import strips

MIRRORS = "unflat_mirrors"  # custom property of a photo's own stage: the artist's scene
SETTINGS = ("render", "cycles", "eevee", "display_settings", "view_settings")
PLAIN_TYPES = {"BOOLEAN", "INT", "FLOAT", "ENUM"}


def new(scene: bpy.types.Scene, photo: bpy.types.Collection | None) -> bpy.types.Scene:
    """For this photo's turn, or with None for all that take none."""
    stage = scene.copy()
    stage.name, stage[strips.STAGE] = f"{scene.name} Slides", True
    stage.sequence_editor_clear()
    stage.animation_data_clear()
    stage.timeline_markers.clear()
    if photo is None:
        for members in (stage.collection.children, stage.collection.objects):
            for member in list(members):
                members.unlink(member)
        stage.background_set = scene
    else:
        stage[MIRRORS] = scene
        turns.give(stage, photo)
    if (tree := getattr(stage, "compositing_node_group", None)) is not None:  # from Blender 5 on, a copy shares it
        stage.compositing_node_group = tree.copy()
    _composite_itself(scene, stage)
    return stage


def keep_up(scene: bpy.types.Scene) -> None:
    """Gives its stages whatever has changed in the scene since."""
    for stage in strips.rendered_scenes(scene)[1:]:
        if scene not in (stage.background_set, stage.get(MIRRORS)):  # it is that of a copy's original
            continue
        _scale_crops(scene, stage)
        catcher.switch(stage, catcher.is_on(scene))
        _composite_itself(scene, stage)
        if stage.world != scene.world:
            stage.world = scene.world
        for name in (name for name in SETTINGS if hasattr(scene, name)):
            _mirror_settings(getattr(scene, name), getattr(stage, name))
        if MIRRORS in stage:
            _mirror_contents(scene, stage)


def _composite_itself(scene: bpy.types.Scene, stage: bpy.types.Scene) -> None:
    """A Render Layers node starts on the artist's scene, and would show that through the wrong camera."""
    if (tree := catcher.compositor_of(stage)) is None or tree == catcher.compositor_of(scene):
        return
    for node in tree.nodes:
        if node.type == "R_LAYERS" and node.scene == scene:
            node.scene = stage


def _scale_crops(scene: bpy.types.Scene, stage: bpy.types.Scene) -> None:
    """A crop is in pixels."""
    for axis in "xy":
        scale = getattr(scene.render, f"resolution_{axis}") / getattr(stage.render, f"resolution_{axis}")
        for crop in (strip.crop for strip in strips.slides(scene) if strip.scene == stage and scale != 1):
            for side in (f"min_{axis}", f"max_{axis}"):
                setattr(crop, side, round(getattr(crop, side) * scale))


def _mirror_settings(source: bpy.types.bpy_struct, target: bpy.types.bpy_struct) -> None:
    plain = (each for each in source.bl_rna.properties if each.type in PLAIN_TYPES and not each.is_readonly)
    names = [each.identifier for each in plain if not getattr(each, "is_array", False)]
    changed = [name for name in names if getattr(source, name) != getattr(target, name)]
    for name in changed * 2:  # twice, since one may rule out another
        with suppress(TypeError):
            setattr(target, name, getattr(source, name))


def _mirror_contents(scene: bpy.types.Scene, stage: bpy.types.Scene) -> None:
    for kind in ("children", "objects"):
        wanted, members = set(getattr(scene.collection, kind)), getattr(stage.collection, kind)
        for member in set(members) - wanted:
            members.unlink(member)
        for member in wanted - set(members):
            members.link(member)
    cameras = [strip.scene_camera for strip in strips.slides(scene) if strip.scene == stage and strip.scene_camera]
    own = {photo for camera in cameras for photo in camera.users_collection}
    excluded = {layer.collection for layer in turns.layers_in(scene.view_layers[0].layer_collection) if layer.exclude}
    inside_own = {each for photo in own for each in photo.children_recursive}
    for layer in list(turns.layers_in(stage.view_layers[0].layer_collection)):
        collection = layer.collection
        is_excluded = collection not in own if turns.takes_turns(collection) else collection in excluded - inside_own
        if layer.exclude != is_excluded:
            layer.exclude = is_excluded
