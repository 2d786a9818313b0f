"""Titles and atmosphere: their operators and their panel."""

import bpy
from bpy.props import BoolProperty, StringProperty

from ..backend.jobs import JobError
from ..blender import editors, nodes
from ..blender.layouts import greyed, split
from ..controls.bases import Action, NeedsPhoto, photo_of
from ..controls.panels import PhotoPanel
from ..photo import kinds, panoramas

NO_HAZE = "Splats take no haze. Build as Mesh"


class UNFLAT_OT_add_title(NeedsPhoto, Action):
    """Put text behind the selected object of the photo, or behind its subject, where all of the shot can read it"""

    bl_idname = "unflat.add_title"
    bl_label = "Add Title"
    suits_panorama = False

    text: StringProperty(name="Text", default="Title")

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Add")

    def act(self, context: bpy.types.Context) -> list[str]:
        from . import camera, titles

        photo = photo_of(context)
        editors.leave_edit_mode(context)
        return titles.add(context, photo, camera.current(photo), self.text)


class UNFLAT_OT_add_atmosphere(NeedsPhoto, Action):
    """Add haze that grows with distance, in the photo's own far colour. It shows in Material Preview and in renders"""

    bl_idname = "unflat.add_atmosphere"
    bl_label = "Add Atmosphere"

    use_dust: BoolProperty(name="Dust", description="Also add drifting motes", options={"SKIP_SAVE"})

    def act(self, context: bpy.types.Context) -> None:
        from .. import staging
        from . import atmosphere, camera

        photo = photo_of(context)
        if photo.unflat.mode == kinds.SPLATS.id:
            raise JobError(NO_HAZE)
        if self.use_dust and panoramas.is_panorama(photo):
            raise JobError("Dust needs an ordinary photo, not a panorama")
        editors.leave_edit_mode(context)
        atmosphere.add(photo, self.use_dust, camera.played_seconds(photo, context.scene))
        staging.show_colours(context, photo)


class UNFLAT_OT_remove_atmosphere(NeedsPhoto, Action):
    """Remove the photo's haze and dust"""

    bl_idname = "unflat.remove_atmosphere"
    bl_label = "Remove Atmosphere"

    def act(self, context: bpy.types.Context) -> None:
        from . import atmosphere

        editors.leave_edit_mode(context)
        atmosphere.remove(photo_of(context))


class UNFLAT_PT_finishing(PhotoPanel, bpy.types.Panel):
    bl_label = "Title and Atmosphere"
    bl_parent_id = "UNFLAT_PT_shot"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, photo = self.layout, photo_of(context)
        if not panoramas.is_panorama(photo):
            layout.operator("unflat.add_title", text="Add Title…", icon="FONT_DATA")
        column = greyed(layout, photo.unflat.mode == kinds.SPLATS.id and NO_HAZE)
        if photo.unflat_shot.haze is None:
            column.operator("unflat.add_atmosphere", icon="VOLUME_DATA")
        else:
            _draw_atmosphere(column, photo)


def _draw_atmosphere(layout: bpy.types.UILayout, photo: bpy.types.Collection) -> None:
    from ..atmosphere import dust, haze
    from .atmosphere import dust_of

    column = split(layout, animatable=True)
    for name, socket in haze.controls(photo.unflat_shot.haze).items():
        column.prop(socket, "default_value", text=f"Haze {name}")
    if (thing := dust_of(photo)) is None and not panoramas.is_panorama(photo):
        layout.operator("unflat.add_atmosphere", text="Add Dust", icon="PARTICLES").use_dust = True
    modifier = thing and dust.modifier_of(thing)
    for name in dust.CONTROLS if modifier else ():
        if place := nodes.input_property(modifier, name):
            column.prop(*place, text=f"Dust {name}")
    layout.operator("unflat.remove_atmosphere", icon="X")
