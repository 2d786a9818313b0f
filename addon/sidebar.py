"""The top of the Unflat tab: which photo is worked on, and setting the scene up for it and back."""

import bpy

from .blender import editors
from .blender.layouts import LARGE_BUTTON, draw_hint, draw_paragraph
from .controls import progress
from .controls.bases import Action, NeedsPhoto, photo_of
from .controls.panels import Sidebar, draw_outcome
from .looks import catcher
from .looks.panel import draw_look
from .photo import photos
from .setup import preferences, setup_task
from .video import video_task


def _has_replaced_settings(scene: bpy.types.Scene) -> bool:
    return bool(scene.unflat_replaced) or catcher.is_on(scene)


class UNFLAT_OT_show_photo(NeedsPhoto, Action):
    """Look through the photo's own camera, and set the render to its size and colours"""

    bl_idname = "unflat.show_photo"
    bl_label = "View Photo"
    changes_photo = False

    name: bpy.props.StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    def act(self, context: bpy.types.Context) -> None:
        from . import staging

        named = (photo for photo in photos.photos_in(context.scene) if photo.name == self.name)
        photo = next(named, None) or photo_of(context)
        editors.leave_edit_mode(context)
        staging.select(context, photo)
        staging.match_scene(context.scene, photo)
        staging.show_photo(context, photo)


class UNFLAT_OT_restore_scene(Action):
    """Put back the camera, render size, colours, frame range and all else that Unflat replaced in this scene"""

    bl_idname = "unflat.restore_scene"
    bl_label = "Restore Scene Settings"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Unflat has replaced nothing in this scene")
        return _has_replaced_settings(context.scene)

    def act(self, context: bpy.types.Context) -> None:
        from . import staging
        from .shots import slideshow

        slideshow.remove(context.scene)
        staging.restore_scene(context)


class UNFLAT_OT_dismiss_notes(Action):
    """Hide this message"""

    bl_idname = "unflat.dismiss_notes"
    bl_label = "Dismiss"
    bl_options = {"INTERNAL"}

    def act(self, context: bpy.types.Context) -> None:
        setup_task.state.notes, setup_task.state.error = [], ""
        video_task.state.error = ""
        progress.redraw_panels()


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
        if _has_replaced_settings(context.scene):
            layout.operator("unflat.restore_scene", icon="LOOP_BACK")


def _draw_photo(layout: bpy.types.UILayout, context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    row = layout.row(align=True)
    row.menu("UNFLAT_MT_photos", text=photo.name, icon="IMAGE_DATA", translate=False)
    row.operator("unflat.show_photo", text="", icon="VIEW_CAMERA")
    if reason := photos.why_locked(photo):
        draw_paragraph(layout, reason)
    else:
        draw_look(layout, context, photo.unflat)
