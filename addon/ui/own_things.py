"""The artist's own things in the photo: light that matches it, and titles."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import FloatVectorProperty, StringProperty

from ..backend.jobs import JobError
from ..scene import panoramas
from .file_choice import ONCE
from .layouts import PhotoPanel
from .photo_operator import NeedsPhoto, photo_of
from .picking import PickOperator

if TYPE_CHECKING:
    from ..scene.surface import Hit


def _match_light(operator: bpy.types.Operator, context: bpy.types.Context, points: tuple | None) -> set[str]:
    from ..lighting import matching

    try:
        matching.match(context.scene, photo_of(context), points)
    except JobError as error:
        operator.report({"ERROR"}, str(error))
        return {"CANCELLED"}
    return {"FINISHED"}


class UNFLAT_OT_match_light(NeedsPhoto, bpy.types.Operator):
    """Light your own objects with a world made from the photo and its sky. For a photo with no sharp shadows"""

    bl_idname = "unflat.match_light"
    bl_label = "Match Light"
    bl_options = {"UNDO"}

    # Across and down the photo. With both, there is a sun as well.
    top: FloatVectorProperty(size=2, min=0, max=1, options=ONCE)
    shadow_tip: FloatVectorProperty(size=2, min=0, max=1, options=ONCE)

    def execute(self, context: bpy.types.Context) -> set[str]:
        given = [self.properties.is_property_set(name) for name in ("top", "shadow_tip")]
        if any(given) != all(given):
            self.report({"ERROR"}, "A sun needs both a thing's top and its shadow's tip")
            return {"CANCELLED"}
        return _match_light(self, context, (tuple(self.top), tuple(self.shadow_tip)) if all(given) else None)


class UNFLAT_OT_pick_sun(PickOperator):
    """Match the photo's light and its sun: click the top of a thing, then the tip of its shadow"""

    bl_idname = "unflat.pick_sun"
    bl_label = "Match Light and Sun"
    bl_options = {"UNDO"}
    suits_panorama = False
    prompts = ("Click the top of something that casts a shadow on the ground", "Click the tip of that shadow")

    def photo_hits(self, context: bpy.types.Context, photo: bpy.types.Collection, hits: "list[Hit]") -> set[str]:
        return _match_light(self, context, tuple(hit.picture for hit in hits))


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
        from ..scene import staging, titles
        from ..shots import raycast, subject

        photo = photo_of(context)
        staging.leave_edit_mode(context)
        try:
            if not self.text.strip():
                raise JobError("Type the title's text")
            found = subject.find_subject(raycast.depth_grid(photo))
            title = titles.add(context, photo, self.text, found.whole if len(found.whole) else found.centre[None])
        except JobError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        staging.select_only(context, title)
        return {"FINISHED"}


class UNFLAT_PT_own_things(PhotoPanel, bpy.types.Panel):
    bl_label = "Your Own Things"
    bl_order = 20
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        column = self.layout.column(align=True)
        photo = photo_of(context)
        is_photo = not panoramas.is_panorama(photo)
        if is_photo or panoramas.is_sphere(photo):
            column.operator("unflat.match_light", icon="WORLD")
        if is_photo:
            column.operator("unflat.pick_sun", icon="EYEDROPPER")
        column.operator("unflat.add_sun", icon="LIGHT_SUN")
        if is_photo:
            self.layout.operator("unflat.add_title", text="Add Title…", icon="FONT_DATA")


CLASSES = (UNFLAT_OT_match_light, UNFLAT_OT_pick_sun, UNFLAT_OT_add_title, UNFLAT_PT_own_things)
