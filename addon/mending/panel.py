"""The Mend panel, and the two settings of the window that it has."""

import bpy
from bpy.props import BoolProperty, FloatProperty

from ..blender.layouts import greyed, split
from ..controls import progress
from ..controls.bases import photo_of
from ..photo import kinds, options, panoramas, photos
from ..shots.panel import ShotPart
from .operators import NO_MESH, REMEDIES

_drawings: list[object] = []


class UNFLAT_PT_mend(ShotPart, bpy.types.Panel):
    bl_label = "Mend"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and not panoramas.is_panorama(photo_of(context))

    def draw(self, context: bpy.types.Context) -> None:
        settings = photo_of(context).unflat
        layout = greyed(self.layout, settings.mode != kinds.MESH.id and NO_MESH)
        layout.enabled = not progress.is_busy()
        column = layout.column(align=True)
        column.prop(context.window_manager, "unflat_show_invented", icon="OVERLAY")
        column.operator("unflat.go_to_worst_frame", icon="TIME")
        column = layout.column(align=True)
        for remedy, label, _ in REMEDIES:
            column.operator("unflat.mend_brush", text=label, icon="BRUSH_DATA").remedy = remedy
        split(layout).prop(context.window_manager, "unflat_brush_radius")
        if count := len(options.strokes_in(settings.strokes)):
            row = layout.row(align=True)
            row.operator("unflat.remove_strokes", text=f"Take Back Stroke {count}", icon="LOOP_BACK")
            row.operator("unflat.remove_strokes", text="", icon="X").use_all = True


def _draw_tint() -> None:
    photo = bpy.context.window_manager.unflat_show_invented and photos.active_photo(bpy.context)
    if photo and photo.unflat.mode == kinds.MESH.id and not panoramas.is_panorama(photo):
        from . import tint

        tint.draw(photo)


def _redraw(window_manager: bpy.types.WindowManager, context: bpy.types.Context) -> None:
    for area in context.screen.areas:
        area.tag_redraw()


def register() -> None:
    bpy.types.WindowManager.unflat_show_invented = BoolProperty(
        name="Show Invented", description="Tint all that the photo did not show, in the viewport alone", update=_redraw
    )
    bpy.types.WindowManager.unflat_brush_radius = FloatProperty(
        name="Radius", subtype="PIXEL", default=12, min=2, max=100, precision=0, description="Of the Mend brush"
    )
    _drawings.append(bpy.types.SpaceView3D.draw_handler_add(_draw_tint, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_drawings.pop(), "WINDOW")
    del bpy.types.WindowManager.unflat_brush_radius
    del bpy.types.WindowManager.unflat_show_invented
