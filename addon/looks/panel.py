"""Choosing the look, and sharing a grade."""

import bpy

from ..blender.layouts import draw_hint, split
from ..controls.bases import Action, NeedsPhoto, photo_of
from ..photo import materials
from . import grades


def draw_look(layout: bpy.types.UILayout, context: bpy.types.Context, settings: bpy.types.PropertyGroup) -> None:
    split(layout).prop(settings, "look")
    if settings.look == "CATCHER" and context.scene.render.engine != "CYCLES":
        layout.label(text="Only Cycles catches shadows", icon="ERROR")
        split(layout).prop(context.scene.render, "engine", text="Engine")
    elif settings.look == "CATCHER" and context.space_data.shading.type != "RENDERED":
        draw_hint(layout, "Shadows show in Rendered view", "RIGHT")
    elif settings.look == "LAMPLIT" and context.scene.world is not None:
        layout.label(text="The World brightens the photo too", icon="ERROR")
    # Material Preview has lights of its own, which hides that a render would be dark.
    has_sun = any(light.type == "SUN" and light.users for light in bpy.data.lights)
    world = context.scene.world
    is_matched = world is not None and (materials.EXTRA_ALBEDO in world or world == settings.world)
    if settings.look in ("LIT", "CATCHER") and not has_sun and not is_matched:
        is_sweep = settings.projection and settings.world is None
        layout.operator("unflat.add_sun" if is_sweep else "unflat.match_light", icon="WORLD")
    if grades.is_uneven(settings.id_data):
        layout.operator("unflat.share_grade", icon="COLOR")


class UNFLAT_OT_share_grade(NeedsPhoto, Action):
    """Give all of the photo's parts the colour nodes that its surface has before the reroute labelled Photo"""

    bl_idname = "unflat.share_grade"
    bl_label = "Grade All Parts Alike"

    def act(self, context: bpy.types.Context) -> None:

        from ..photo import sharing

        photo = photo_of(context)
        sharing.make_single_user(photo)
        grades.share(photo)
