"""The Shape panel."""

import bpy

from ..blender import layouts, nodes
from ..controls import progress
from ..controls.bases import photo_of
from ..controls.panels import PhotoPanel, draw_options
from ..photo import kinds, options, panoramas, photos, requests

LENS_SOURCES = {"exif": "Read from the photo", "model": "Estimated from the picture"}


class UNFLAT_PT_adjust(PhotoPanel, bpy.types.Panel):
    bl_label = "Shape"
    bl_order = 10
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        photo = photo_of(context)
        layout, settings = self.layout, photo.unflat
        _draw_live_inputs(layout, photo)
        column = layouts.split(layout)
        draw_options(column, settings, options.PANEL_OPTIONS)
        if panoramas.is_panorama(photo):
            kind = "fisheye" if panoramas.is_fisheye(photo) else "panorama"
            layouts.draw_hint(column, f"A {kind} of {settings.panorama_degrees[0]:.0f}°", "RIGHT")
        else:
            _draw_lens(column, settings)
        _draw_size(column, settings)
        is_due = requests.is_rebuild_due(photo)
        row = layout.row()
        row.scale_y = layouts.LARGE_BUTTON
        row.enabled = not progress.is_busy()
        row.operator(
            "unflat.rebuild", text="Apply Changes" if is_due else "Rebuild", icon="FILE_REFRESH", depress=is_due
        )


def _draw_live_inputs(layout: bpy.types.UILayout, photo: bpy.types.Collection) -> None:
    for kind in kinds.KINDS:
        part = photos.part(photo, kind.role)
        modifier = nodes.modifier_with(part, kind.live_inputs[0]) if part and kind.live_inputs else None
        if modifier is None:
            continue
        column = layouts.split(layout, animatable=True)
        for name in kind.live_inputs:
            if place := nodes.input_property(modifier, name):
                column.prop(*place, text=name.removeprefix("Depth "))  # the keyframe dots leave little room
        layout.separator(type="LINE")


def _draw_lens(column: bpy.types.UILayout, settings: bpy.types.PropertyGroup) -> None:
    row = column.row(align=True)
    row.prop(settings, "focal_length")
    if settings.use_focal_length:
        row.operator("unflat.reset_lens", text="", icon="LOOP_BACK")
    elif settings.lens_from in LENS_SOURCES:
        layouts.draw_hint(column, LENS_SOURCES[settings.lens_from], "RIGHT")


def _draw_size(column: bpy.types.UILayout, settings: bpy.types.PropertyGroup) -> None:
    row = column.row(align=True)
    row.prop(settings, "size_from")
    row.operator("unflat.pick_real_size", text="", icon="EYEDROPPER")
    if settings.size_from == "HEIGHT":
        column.prop(settings, "camera_height")
    elif settings.size_from == "DISTANCE" and settings.distance > 0:
        column.prop(settings, "distance")
    elif settings.size_from == "DISTANCE":
        column.operator("unflat.pick_real_size", icon="EYEDROPPER")
