"""Match Light, adding a sun, and the panel for the artist's own things."""

import bpy
from bpy.props import FloatVectorProperty

from ..backend.jobs import JobError
from ..blender.file_choice import ONCE
from ..controls.bases import Action, NeedsPhoto, photo_of
from ..controls.panels import PhotoPanel
from ..controls.picking import PickOperator
from ..photo import kinds, panoramas, photos, roles
from ..photo.optics import Hit


class UNFLAT_OT_match_light(NeedsPhoto, Action):
    """Light your own objects with a world made from the photo and its sky. For a photo with no sharp shadows"""

    bl_idname = "unflat.match_light"
    bl_label = "Match Light"

    # Across and down the photo. With both, there is a sun as well.
    top: FloatVectorProperty(size=2, min=0, max=1, options=ONCE)
    shadow_tip: FloatVectorProperty(size=2, min=0, max=1, options=ONCE)

    def act(self, context: bpy.types.Context) -> None:
        from . import matching

        given = [self.properties.is_property_set(name) for name in ("top", "shadow_tip")]
        if any(given) != all(given):
            raise JobError("A sun needs both a thing's top and its shadow's tip")
        points = (tuple(self.top), tuple(self.shadow_tip)) if all(given) else None
        matching.match(context.scene, photo_of(context), points)


class UNFLAT_OT_pick_sun(PickOperator):
    """Match the photo's light and its sun: click the top of a thing, then the tip of its shadow"""

    bl_idname = "unflat.pick_sun"
    bl_label = "Match Light and Sun"
    bl_options = {"UNDO"}
    suits_panorama = False
    prompts = ("Click the top of something that casts a shadow on the ground", "Click the tip of that shadow")

    def photo_hits(self, context: bpy.types.Context, photo: bpy.types.Collection, hits: list[Hit]) -> None:
        from . import matching

        matching.match(context.scene, photo, (hits[0].picture, hits[1].picture))


class UNFLAT_OT_add_sun(NeedsPhoto, Action):
    """Add a sun behind the camera's left shoulder. Turn it until its shadows match those in the photo"""

    bl_idname = "unflat.add_sun"
    bl_label = "Add a Sun"
    changes_photo = False

    def act(self, context: bpy.types.Context) -> None:
        from . import matching

        matching.add_sun(context, photo_of(context))


class UNFLAT_PT_own_things(PhotoPanel, bpy.types.Panel):
    bl_label = "Your Own Things"
    bl_order = 20
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        photo = photo_of(context)
        _draw_shell(self.layout.row(align=True), photo)
        column = self.layout.column(align=True)
        is_photo = not panoramas.is_panorama(photo)
        if is_photo or panoramas.is_sphere(photo):
            column.operator("unflat.match_light", icon="WORLD")
        if is_photo:
            column.operator("unflat.pick_sun", icon="EYEDROPPER")
        column.operator("unflat.add_sun", icon="LIGHT_SUN")
        if is_photo:
            self.layout.operator("unflat.add_relief", text="Add a Relief…", icon="MOD_SOLIDIFY")


def _draw_shell(row: bpy.types.UILayout, photo: bpy.types.Collection) -> None:
    if photos.part(photo, roles.SHELL) or photo.unflat.is_empty_room:
        row.prop(photo.unflat, "is_empty_room", icon="MESH_CUBE")
    elif photo.unflat.mode == kinds.MESH.id:
        row.operator("unflat.add_shell", icon="MESH_CUBE")
    if photo.unflat.shell:
        row.operator("unflat.remove_shell", text="", icon="X")
