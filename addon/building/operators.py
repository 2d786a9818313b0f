"""Rebuilding a photo from what the .blend holds, and the operators that change a setting and rebuild."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, StringProperty

from .. import connection
from ..backend.jobs import JobError, Steps
from ..blender.file_choice import ONCE, PICTURE_FILTER
from ..controls.bases import JobOperator, NeedsPhoto, photo_of
from ..controls.picking import PickOperator
from ..photo import kinds, photos
from ..photo.optics import Hit
from ..setup import preferences


def _edited_names(context: bpy.types.Context) -> str:
    from . import rebuilding

    return rebuilding.edited_names(photo_of(context))


class Rebuild(NeedsPhoto):
    """A subclass names the settings it changes. They are kept only if the rebuild succeeds."""

    bl_options = {"UNDO"}

    replace_edited: BoolProperty(name="Replace Edited Meshes", options=ONCE)

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        return {}

    def invoke(self: bpy.types.Operator, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        edited = _edited_names(context)
        if not edited:
            return self.execute(context)
        self.replace_edited = True  # the question ends in execute only on a yes
        return context.window_manager.invoke_confirm(
            self,
            event,
            title="Replace your edits?",
            message=f"You have edited {edited}. A rebuild makes a new mesh.",
            confirm_text="Replace",
            icon="WARNING",
        )

    def draw_edit_warning(self: bpy.types.Operator, context: bpy.types.Context) -> None:
        """For a subclass that has a dialog of its own, and so cannot ask in another."""
        if self.edited:
            self.layout.label(text=f"You have edited {self.edited}", icon="ERROR")
            self.layout.prop(self, "replace_edited")

    def work(self: bpy.types.Operator, context: bpy.types.Context) -> Steps[list[str]]:
        from ..shots import camera as shot_camera
        from . import rebuilding

        photo, backend = photo_of(context), connection.backend()
        uid, changes = photo.session_uid, self.changes(photo)
        model = preferences.request_defaults()
        steps = rebuilding.rebuild(backend, photo, changes, self.replace_edited, self.wait_for_gesture, model)
        notes = yield from steps
        shot_camera.refresh(photos.find_again(uid))
        return notes


class UNFLAT_OT_rebuild(Rebuild, JobOperator):
    """Build the photo again with these settings. Names, positions, modifiers, materials and painting are kept"""

    bl_idname = "unflat.rebuild"
    bl_label = "Rebuild"


class UNFLAT_OT_reset_lens(Rebuild, JobOperator):
    """Go back to the lens that was read from the photo"""

    bl_idname = "unflat.reset_lens"
    bl_label = "Reset Lens"

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        return {"use_focal_length": False}


class UNFLAT_OT_add_shell(Rebuild, JobOperator):
    """Add the floor, walls and ceiling of the empty room, and turn the scene so that the walls lie along X and Y"""

    bl_idname = "unflat.add_shell"
    bl_label = "Add Shell"

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        if photo.unflat.mode != kinds.MESH.id:
            raise JobError("A shell goes with a mesh. Set Build As to Mesh first")
        return {"shell": True}


class UNFLAT_OT_remove_shell(Rebuild, JobOperator):
    """Take the shell out of the scene, and turn the scene back"""

    bl_idname = "unflat.remove_shell"
    bl_label = "Remove Shell"

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        return {"shell": False, "is_empty_room": False}


class UNFLAT_OT_set_real_size(Rebuild, JobOperator):
    """Scale the scene so that two points of the photo are a known distance apart"""

    bl_idname = "unflat.set_real_size"
    bl_label = "Real Size"

    first_point: FloatVectorProperty(size=2, min=0, max=1, options=ONCE)  # across and down the photo
    second_point: FloatVectorProperty(size=2, min=0, max=1, options=ONCE)
    distance: FloatProperty(
        name="Real Distance", subtype="DISTANCE", default=1, min=1e-5, precision=3, options={"SKIP_SAVE"}
    )
    edited: StringProperty(options=ONCE)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.edited = _edited_names(context)
        title = "How far apart are they?"
        return context.window_manager.invoke_props_dialog(self, title=title, confirm_text="Set Size")

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(self, "distance")
        self.draw_edit_warning(context)

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        points = {"first_point": tuple(self.first_point), "second_point": tuple(self.second_point)}
        return {"size_from": "DISTANCE", "distance": self.distance, **points}


class UNFLAT_OT_pick_real_size(PickOperator):
    """Click two points whose distance you know, such as the top and bottom of a door"""

    bl_idname = "unflat.pick_real_size"
    bl_label = "Pick Two Points"
    prompts = ("Click one end of something whose size you know", "Click its other end")

    def photo_hits(self, context: bpy.types.Context, photo: bpy.types.Collection, hits: list[Hit]) -> None:
        first, second = hits
        points = {"first_point": first.picture, "second_point": second.picture}
        bpy.ops.unflat.set_real_size("INVOKE_DEFAULT", distance=(first.world - second.world).length, **points)


class AsksForPicture:
    """For a Rebuild that opens the file browser."""

    filepath: StringProperty(subtype="FILE_PATH", options=ONCE)
    filter_glob: StringProperty(default=PICTURE_FILTER, options={"HIDDEN"})
    edited: StringProperty(options=ONCE)

    def invoke(self: bpy.types.Operator, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.edited = _edited_names(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self: bpy.types.Operator, context: bpy.types.Context) -> None:
        self.draw_edit_warning(context)
