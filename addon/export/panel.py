"""The Export panel, which has all that writes a file."""

import bpy

from ..blender.layouts import LARGE_BUTTON, draw_hint, greyed, split
from ..controls.bases import photo_of
from ..controls.panels import PhotoPanel
from ..photo import kinds, panoramas, photos
from ..video.operators import draw_video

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
    bl_order = 8

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return photos.active_photo(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        settings = photo_of(context).unflat
        draw_video(self.layout, context)
        self.layout.separator(type="LINE")
        split(self.layout).prop(settings, "export_format")
        draw_hint(self.layout, EXPORT_CONTENTS[settings.export_format], "RIGHT")
        if settings.export_format == "SPLATS":
            split(self.layout).prop(settings, "splats")
        row = self.layout.row()
        row.scale_y = LARGE_BUTTON
        row.operator("unflat.export", text="Export 3D Scene…", icon="EXPORT")
        row = self.layout.row()
        row.enabled = bool(context.view_layer.objects.selected)
        row.operator("unflat.export", text="Export Selected…", icon="RESTRICT_SELECT_OFF").use_selection = True


class UNFLAT_PT_export_more(PhotoPanel, bpy.types.Panel):
    bl_label = "Layers and Relief"
    bl_parent_id = "UNFLAT_PT_export"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and not panoramas.is_panorama(photo_of(context))

    def draw(self, context: bpy.types.Context) -> None:
        is_grid = photo_of(context).unflat.mode not in kinds.WITH_OBJECTS
        column = greyed(self.layout, is_grid and "A Displaced grid has no layers.")
        column.operator("unflat.export_layers", text="Export Layers…", icon="RENDERLAYERS")
        self.layout.operator("unflat.export_relief", text="Export Relief for Printing…", icon="MOD_SOLIDIFY")
