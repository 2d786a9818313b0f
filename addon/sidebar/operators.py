"""The buttons that set the scene up for a photo, and back."""

import bpy

from ..controls import progress
from ..controls.photo_operator import NeedsPhoto, photo_of
from ..looks import catcher
from ..photo import photos
from ..setup import setup_task
from ..video import video_task


def has_replaced_settings(scene: bpy.types.Scene) -> bool:
    return bool(scene.unflat_replaced) or catcher.is_on(scene)


class UNFLAT_OT_show_photo(NeedsPhoto, bpy.types.Operator):
    """Look through the photo's own camera, and set the render to its size and colours"""

    bl_idname = "unflat.show_photo"
    bl_label = "View Photo"
    bl_options = {"UNDO"}
    changes_photo = False

    name: bpy.props.StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    def execute(self, context: bpy.types.Context) -> set[str]:
        from .. import staging
        from ..blender import editors

        named = (photo for photo in photos.photos_in(context.scene) if photo.name == self.name)
        photo = next(named, None) or photo_of(context)
        editors.leave_edit_mode(context)
        staging.select(context, photo)
        staging.match_scene(context.scene, photo)
        staging.show_photo(context, photo)
        return {"FINISHED"}


class UNFLAT_OT_restore_scene(bpy.types.Operator):
    """Put back the camera, render size, colours, frame range and all else that Unflat replaced in this scene"""

    bl_idname = "unflat.restore_scene"
    bl_label = "Restore Scene Settings"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Unflat has replaced nothing in this scene")
        return has_replaced_settings(context.scene)

    def execute(self, context: bpy.types.Context) -> set[str]:
        from .. import staging
        from ..shots import slideshow

        slideshow.remove(context.scene)
        staging.restore_scene(context)
        return {"FINISHED"}


class UNFLAT_OT_dismiss_notes(bpy.types.Operator):
    """Hide this message"""

    bl_idname = "unflat.dismiss_notes"
    bl_label = "Dismiss"
    bl_options = {"INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        setup_task.state.notes, setup_task.state.error = [], ""
        video_task.state.error = ""
        progress.redraw_panels()
        return {"FINISHED"}
