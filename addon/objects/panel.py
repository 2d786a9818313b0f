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
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and not panoramas.is_panorama(photo_of(context))

    def draw(self, context: bpy.types.Context) -> None:
        layout, photo = self.layout, photo_of(context)
        if photo.unflat.mode not in kinds.WITH_OBJECTS:
            draw_hint(layout, "Build as a mesh or points to pick objects")
            return
        layout.enabled = not progress.is_busy()
        row = layout.row(align=True)
        row.scale_y = LARGE_BUTTON
        row.operator("unflat.pick_subject", icon="EYEDROPPER")
        row.operator("unflat.split_mask", text="", icon="MOD_MASK")
        is_points = photo.unflat.mode == kinds.POINTS.id  # its objects cannot be selected, so each has its buttons
        selected, column = None if is_points else picks.selected(context, photo), layout.column(align=True)
        for pick in picks.stored(photo):
            _draw_row(column.row(align=True), photo, pick, pick == selected)
            if is_points and pick.use == OBJECT:
                _draw_edits(column, pick)
        if selected is not None:
            _draw_edits(layout.column(align=True), selected)
        if selected is not None and selected.is_solid:
            _draw_solid(layout.column(align=True), photo, selected)
        elif selected is not None or picks.is_unpicked_cut_out(photo):
            layout.operator("unflat.make_solid", icon="MESH_CUBE")
        column = layout.column(align=True)
        if selected is not None and picks.part_of(photo, selected) == context.view_layer.objects.active:
            column.operator("unflat.mend_sky")
        else:
            column.operator("unflat.pick_sky", text="Turn Land into Sky", icon="EYEDROPPER")
        column.operator("unflat.pick_sky", text="Turn Sky into Land", icon="EYEDROPPER").is_sky = False


def _draw_row(row: bpy.types.UILayout, photo: bpy.types.Collection, pick: Pick, is_selected: bool) -> None:
    if pick.use == OBJECT and photo.unflat.mode == kinds.POINTS.id:
        row.label(text=f"Object {pick.number}", icon=kinds.POINTS.icon)
    elif pick.use == OBJECT:
        part = picks.part_of(photo, pick)
        name = part.name if part else roles.subject(pick.number).title()
        row.operator("unflat.select_object", text=name, translate=False, depress=is_selected).number = pick.number
    else:
        row.label(text=MENDS.get(pick.use, ""), icon="WORLD")
    row.operator("unflat.join_subject", text="", icon="X").number = pick.number


def _draw_edits(column: bpy.types.UILayout, pick: Pick) -> None:
    row = column.row(align=True)
    for text, factor in (("Move Nearer", 1 / STEP), ("Move Farther", STEP)):
        button = row.operator("unflat.move_object", text=text)
        button.number, button.factor = pick.number, factor
    row = column.row(align=True)
    row.operator("unflat.flatten_object", depress=pick.is_flat).number = pick.number
    row.operator("unflat.remove_object", icon="TRASH").number = pick.number


def _draw_solid(column: bpy.types.UILayout, photo: bpy.types.Collection, pick: Pick) -> None:
    column.prop(next(each for each in photo.unflat.picks if each.number == pick.number), "thickness", slider=True)
    row = column.row(align=True)
    row.operator("unflat.make_solid", text="Apply Thickness")
    row.operator("unflat.make_solid", text="Front Only").is_solid = False
