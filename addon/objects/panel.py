"""The Objects panel."""

import bpy

from ..backend.picks import LAND, OBJECT, SKY, Pick
from ..blender.layouts import LARGE_BUTTON, draw_hint
from ..controls import progress
from ..controls.bases import photo_of
from ..controls.panels import PhotoPanel
from ..photo import kinds, panoramas, picks, roles
from .operators import STEP

MENDS = {SKY: "Made sky", LAND: "Taken out of the sky"}


class UNFLAT_PT_objects(PhotoPanel, bpy.types.Panel):
    bl_label = "Objects"
    bl_order = 12

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and not panoramas.is_panorama(photo_of(context))

    def draw(self, context: bpy.types.Context) -> None:
        layout, photo = self.layout, photo_of(context)
        if photo.unflat.mode != kinds.MESH.id:
            draw_hint(layout, "Build as a mesh to pick objects")
            return
        layout.enabled = not progress.is_busy()
        row = layout.row(align=True)
        row.scale_y = LARGE_BUTTON
        row.operator("unflat.pick_subject", icon="EYEDROPPER")
        row.operator("unflat.split_mask", text="", icon="MOD_MASK")
        selected, column = picks.selected(context, photo), layout.column(align=True)
        for pick in picks.stored(photo):
            _draw_row(column.row(align=True), photo, pick, pick == selected)
        if selected is not None:
            _draw_edits(layout.column(align=True), selected)
        row = layout.row(align=True)
        if selected is not None and picks.part_of(photo, selected) == context.view_layer.objects.active:
            row.operator("unflat.mend_sky")
        else:
            row.operator("unflat.pick_sky", text="This Is Sky")
        row.operator("unflat.pick_sky", text="This Is Not").is_sky = False
        layout.operator("unflat.export_layers", text="Export Layers…", icon="RENDERLAYERS")


def _draw_row(row: bpy.types.UILayout, photo: bpy.types.Collection, pick: Pick, is_selected: bool) -> None:
    if pick.use == OBJECT:
        part = picks.part_of(photo, pick)
        name = part.name if part else roles.subject(pick.number).title()
        row.operator("unflat.select_object", text=name, translate=False, depress=is_selected).number = pick.number
    else:
        row.label(text=MENDS.get(pick.use, ""), icon="WORLD")
    row.operator("unflat.join_subject", text="", icon="X").number = pick.number


def _draw_edits(column: bpy.types.UILayout, pick: Pick) -> None:
    row = column.row(align=True)
    row.operator("unflat.move_object", text="Nearer").factor = 1 / STEP
    row.operator("unflat.move_object", text="Farther").factor = STEP
    row = column.row(align=True)
    row.operator("unflat.flatten_object", depress=pick.is_flat)
    row.operator("unflat.remove_object", icon="TRASH")
