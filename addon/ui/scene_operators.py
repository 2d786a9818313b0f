"""The buttons that set the scene up for a photo, and back."""

import bpy

from ..scene import catcher, grades, photos
from .photo_operator import NeedsPhoto, photo_of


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
        from ..scene import staging

        named = (photo for photo in photos.photos_in(context.scene) if photo.name == self.name)
        photo = next(named, None) or photo_of(context)
        staging.leave_edit_mode(context)
        staging.select(context, photo)
        staging.match_scene(context.scene, photo)
        staging.show_photo(context, photo)
        return {"FINISHED"}


class UNFLAT_OT_add_sun(NeedsPhoto, bpy.types.Operator):
    """Add a sun behind the camera's left shoulder. Turn it until its shadows match those in the photo"""

    bl_idname = "unflat.add_sun"
    bl_label = "Add a Sun"
    bl_options = {"UNDO"}
    changes_photo = False

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene import staging

        staging.add_sun(context, photo_of(context))
        return {"FINISHED"}


class UNFLAT_OT_share_grade(NeedsPhoto, bpy.types.Operator):
    """Give all of the photo's parts the colour nodes that its surface has before the reroute labelled Photo"""

    bl_idname = "unflat.share_grade"
    bl_label = "Grade All Parts Alike"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene import sharing

        photo = photo_of(context)
        sharing.make_single_user(photo)
        grades.share(photo)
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
        from ..scene import staging
        from ..shots import slideshow

        slideshow.remove(context.scene)
        staging.restore_scene(context)
        return {"FINISHED"}


CLASSES = (UNFLAT_OT_show_photo, UNFLAT_OT_add_sun, UNFLAT_OT_share_grade, UNFLAT_OT_restore_scene)
