"""The Export panel."""

import bpy

from ..blender.layouts import LARGE_BUTTON, draw_hint, split
from ..controls.bases import photo_of
from ..controls.panels import PhotoPanel
from ..photo import panoramas, photos

EXPORT_CONTENTS = {
    "GLB": "Textures, camera and its move",
    "FBX": "Textures, camera and its move",
    "USDZ": "Textures, camera and its move",
    "OBJ": "Textures, in files beside it",
    "PLY": "Vertex colours, without the sky",
    "STL": "Shape only, without the sky",
    "HTML": "One file, which plays the move",
    "SPLATS": "All layers, without the camera",
}


class UNFLAT_PT_export(PhotoPanel, bpy.types.Panel):
    bl_label = "Export"
    bl_order = 30
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return photos.active_photo(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        settings = photo_of(context).unflat
        split(self.layout).prop(settings, "export_format")
        draw_hint(self.layout, EXPORT_CONTENTS[settings.export_format], "RIGHT")
        if settings.export_format == "SPLATS":
            split(self.layout).prop(settings, "splats")
        row = self.layout.row()
        row.scale_y = LARGE_BUTTON
        row.operator("unflat.export", text="Export…", icon="EXPORT")
        if panoramas.is_panorama(photo_of(context)):
            return
        row = self.layout.row(align=True)
        row.operator("unflat.export_relief", text="Relief for Printing…", icon="MOD_SOLIDIFY")
        row.operator("unflat.add_relief", text="", icon="ADD")
