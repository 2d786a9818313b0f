"""The Unflat tab of the 3D Viewport's sidebar."""

import bpy

from ..blender.layouts import LARGE_BUTTON, draw_hint, draw_paragraph
from ..controls import progress
from ..controls.panels import Sidebar, draw_outcome
from ..looks import grades
from ..looks.panel import draw_look
from ..photo import photos
from ..setup import preferences
from ..video import video_task
from .operators import has_replaced_settings


class UNFLAT_MT_photos(bpy.types.Menu):
    """The photo that this panel works on"""

    bl_label = "Photos"

    def draw(self, context: bpy.types.Context) -> None:
        for photo in photos.photos_in(context.scene):
            entry = self.layout.operator("unflat.show_photo", text=photo.name, icon="IMAGE_DATA", translate=False)
            entry.name = photo.name


class UNFLAT_PT_main(Sidebar, bpy.types.Panel):
    bl_label = "Unflat"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        photo = photos.active_photo(context)
        if not preferences.draw_setup(layout):
            row = layout.row(align=True)
            row.scale_y = LARGE_BUTTON
            row.operator("unflat.import_photo", text="Import Photo…", icon="IMPORT")
            row.operator("unflat.import_image", text="", icon="IMAGE_DATA")
            if photo is None and not progress.is_busy():
                draw_hint(layout, "Or drop one into the viewport")
            progress.draw(layout)
        draw_outcome(layout, video_task.state.error)
        if photo is not None:
            _draw_photo(layout, context, photo)
        if has_replaced_settings(context.scene):
            layout.operator("unflat.restore_scene", icon="LOOP_BACK")


def _draw_photo(layout: bpy.types.UILayout, context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    row = layout.row(align=True)
    row.menu("UNFLAT_MT_photos", text=photo.name, icon="IMAGE_DATA", translate=False)
    row.operator("unflat.show_photo", text="", icon="VIEW_CAMERA")
    if reason := photos.why_locked(photo):
        draw_paragraph(layout, reason)
    else:
        draw_look(layout, context, photo.unflat)
        if grades.is_uneven(photo):
            layout.operator("unflat.share_grade", icon="COLOR")
