"""Add Title."""

import bpy
from bpy.props import StringProperty

from ..backend.jobs import JobError
from ..blender import editors
from ..controls.bases import Action, NeedsPhoto, photo_of


class UNFLAT_OT_add_title(NeedsPhoto, Action):
    """Put text behind the selected object of the photo, or behind its subject, facing the camera"""

    bl_idname = "unflat.add_title"
    bl_label = "Add Title"
    suits_panorama = False

    text: StringProperty(name="Text", default="Title")

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Add")

    def act(self, context: bpy.types.Context) -> None:
        from ..planning import subject
        from ..shots import raycast
        from . import titles

        photo = photo_of(context)
        editors.leave_edit_mode(context)
        if not self.text.strip():
            raise JobError("Type the title's text")
        found = subject.find_subject(raycast.depth_grid(photo))
        title = titles.add(context, photo, self.text, found.whole if len(found.whole) else found.centre[None])
        editors.select_only(context, title)
