"""Add Title."""

import bpy
from bpy.props import StringProperty

from ..backend.jobs import JobError
from ..controls.photo_operator import NeedsPhoto, photo_of


class UNFLAT_OT_add_title(NeedsPhoto, bpy.types.Operator):
    """Put text behind the selected object of the photo, or behind its subject, facing the camera"""

    bl_idname = "unflat.add_title"
    bl_label = "Add Title"
    bl_options = {"UNDO"}
    suits_panorama = False

    text: StringProperty(name="Text", default="Title")

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Add")

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..blender import editors
        from ..planning import subject
        from ..shots import raycast
        from . import titles

        photo = photo_of(context)
        editors.leave_edit_mode(context)
        try:
            if not self.text.strip():
                raise JobError("Type the title's text")
            found = subject.find_subject(raycast.depth_grid(photo))
            title = titles.add(context, photo, self.text, found.whole if len(found.whole) else found.centre[None])
        except JobError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        editors.select_only(context, title)
        return {"FINISHED"}
