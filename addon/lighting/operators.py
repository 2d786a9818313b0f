"""The artist's own things in the photo: light that matches it, and titles."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import FloatVectorProperty

from ..backend.jobs import JobError
from ..blender.file_choice import ONCE
from ..controls.photo_operator import NeedsPhoto, photo_of
from ..controls.picking import PickOperator

if TYPE_CHECKING:
    from ..photo.surface import Hit


def _match_light(operator: bpy.types.Operator, context: bpy.types.Context, points: tuple | None) -> set[str]:
    from . import matching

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


class UNFLAT_OT_add_sun(NeedsPhoto, bpy.types.Operator):
    """Add a sun behind the camera's left shoulder. Turn it until its shadows match those in the photo"""

    bl_idname = "unflat.add_sun"
    bl_label = "Add a Sun"
    bl_options = {"UNDO"}
    changes_photo = False

    def execute(self, context: bpy.types.Context) -> set[str]:
        from . import matching

        matching.add_sun(context, photo_of(context))
        return {"FINISHED"}
