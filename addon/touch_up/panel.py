"""The Touch Up panel."""

import bpy

from ..blender.layouts import greyed
from ..controls import progress
from ..controls.bases import photo_of
from ..controls.panels import PhotoPanel
from ..photo import kinds


class UNFLAT_PT_correct(PhotoPanel, bpy.types.Panel):
    bl_label = "Touch Up"
    bl_order = 15
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, photo_of(context).unflat
        layout.enabled = not progress.is_busy()
        for canvas, image, icon in (
            ("DEPTH", settings.depth_canvas, "BRUSH_DATA"),
            ("SKY", settings.sky_canvas, "WORLD"),
        ):
            row = layout.row(align=True)
            row.operator("unflat.paint", text=f"Paint {canvas.title()}", icon=icon).canvas = canvas
            if image is not None:
                row.operator("unflat.discard_painting", text="", icon="X").canvas = canvas
        column = greyed(layout, settings.mode not in kinds.WITH_FILL and "Build as Mesh to use a clean plate.")
        row = column.row(align=True)
        text = "Replace Clean Plate…" if settings.use_clean_plate else "Add Clean Plate…"
        row.operator("unflat.set_clean_plate", text=text, icon="IMAGE_BACKGROUND")
        if settings.use_clean_plate:
            row.operator("unflat.remove_clean_plate", text="", icon="X")
