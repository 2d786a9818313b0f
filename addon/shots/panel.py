"""The sidebar's Parallax Shot panel."""

import bpy

from ..blender.layouts import draw_paragraph, split
from ..controls.bases import photo_of
from ..controls.panels import PhotoPanel
from ..photo import panoramas, photos
from .shot_properties import PRESETS


class UNFLAT_PT_shot(PhotoPanel, bpy.types.Panel):
    bl_label = "Parallax Shot"
    bl_order = 5

    def draw(self, context: bpy.types.Context) -> None:
        from . import camera, slideshow

        photo = photo_of(context)
        layout, settings = self.layout, photo.unflat_shot
        has_shot, is_ours = camera.current(photo) is not None, camera.is_untouched(photo)
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for preset, label, _, icon, _ in PRESETS:
            if preset == "LOOK_AROUND" and not panoramas.is_panorama(photo):
                continue
            is_chosen = is_ours and preset == settings.preset
            grid.operator("unflat.add_camera_move", text=label, icon=icon, depress=is_chosen).preset = preset
        _draw_slideshow(layout, context.scene, slideshow.exists(context.scene))
        if not has_shot:
            return
        if context.scene.camera != camera.current(photo):
            layout.operator("unflat.show_shot", icon="OUTLINER_OB_CAMERA")
        if not is_ours:
            draw_paragraph(layout, "You have edited this shot's keys, so it is kept. A move above makes a new camera.")
        elif photo.unflat.mode != "MESH":
            draw_paragraph(layout, "Build as Mesh to fill the gaps behind objects.")

        has_own_shape = not camera.is_in_slideshow(photo, context.scene)
        if has_own_shape:
            layout.row().prop(settings, "shape", expand=True)
        column = split(layout)
        if has_own_shape and not panoramas.is_panorama(photo):
            column.prop(settings, "use_fit")
        column.prop(settings, "seconds")
        column.prop(settings, "strength")
        _draw_point(column, settings, "PIVOT", "Subject")
        column.prop(settings, "use_blur")
        if settings.use_blur:
            column.prop(settings, "blur")
            _draw_point(column, settings, "FOCUS", "Pivot")
        row = _labelled_row(column, "From View")
        row.operator("unflat.set_shot_end", text="First").end = "FIRST"
        row.operator("unflat.set_shot_end", text="Last").end = "LAST"


def _draw_slideshow(layout: bpy.types.UILayout, scene: bpy.types.Scene, exists: bool) -> None:
    if exists or len(photos.photos_in(scene)) > 1:
        row = layout.row(align=True)
        row.operator("unflat.add_slideshow", text="Line Up Again" if exists else "Slideshow", icon="SEQUENCE")
        if exists:
            row.operator("unflat.remove_slideshow", text="", icon="X")


def _labelled_row(column: bpy.types.UILayout, text: str) -> bpy.types.UILayout:
    halves = column.split(factor=0.4)
    halves.use_property_split = False
    label = halves.row()
    label.alignment = "RIGHT"
    label.label(text=text)
    return halves.row(align=True)


def _draw_point(column: bpy.types.UILayout, settings: bpy.types.PropertyGroup, purpose: str, unpicked: str) -> None:
    flag = f"use_{purpose.lower()}"
    row = _labelled_row(column, purpose.title())
    text = "Picked" if getattr(settings, flag) else unpicked
    row.operator("unflat.pick_shot_point", text=text, icon="EYEDROPPER").purpose = purpose
    if getattr(settings, flag):
        row.prop(settings, flag, text="", icon="X", invert_checkbox=True)
