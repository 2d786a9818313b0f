"""The Unflat tab of the 3D Viewport's sidebar."""

import bpy

from ..scene import grades, kinds, materials, nodes, options, panoramas, photos, requests
from . import preferences, progress, video_task
from .layouts import LARGE_BUTTON, PhotoPanel, Sidebar, draw_hint, draw_options, draw_outcome, draw_paragraph, split
from .photo_operator import photo_of
from .scene_operators import has_replaced_settings

LENS_SOURCES = {"exif": "Read from the photo", "model": "Estimated from the picture"}
EXPORT_CONTENTS = {
    "GLB": "Textures, camera and its move",
    "FBX": "Textures, camera and its move",
    "USDZ": "Textures, camera and its move",
    "OBJ": "Textures, in files beside it",
    "PLY": "Vertex colours, without the sky",
    "STL": "Shape only, without the sky",
}


class UNFLAT_MT_photos(bpy.types.Menu):
    """The photo that this panel works on"""

    bl_label = "Photos"

    def draw(self, context: bpy.types.Context) -> None:
        for photo in photos.photos_in(context.scene):
            entry = self.layout.operator("unflat.show_photo", text=photo.name, icon="IMAGE_DATA", translate=False)
            entry.name = photo.name


class UNFLAT_PT_main(Sidebar, bpy.types.Panel):
    bl_label = "Unflat"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        photo = photos.active_photo(context)
        if not preferences.draw_setup(layout):
            row = layout.row(align=True)
            row.scale_y = LARGE_BUTTON
            row.operator("unflat.import_photo", text="Import Photo…", icon="IMPORT")
            row.operator("unflat.import_image", text="", icon="IMAGE_DATA")
            if photo is None and not progress.is_busy():
                draw_hint(layout, "Or drop one into the viewport")
            progress.draw(layout)
        draw_outcome(layout, video_task.state.error)
        if photo is not None:
            _draw_photo(layout, context, photo)
        if has_replaced_settings(context.scene):
            layout.operator("unflat.restore_scene", icon="LOOP_BACK")


class UNFLAT_PT_adjust(PhotoPanel, bpy.types.Panel):
    bl_label = "Shape"
    bl_order = 10

    def draw(self, context: bpy.types.Context) -> None:
        photo = photo_of(context)
        layout, settings = self.layout, photo.unflat
        _draw_live_inputs(layout, photo)
        column = split(layout)
        draw_options(column, settings, options.PANEL_OPTIONS)
        if panoramas.is_panorama(photo):
            draw_hint(column, f"A panorama of {settings.panorama_degrees[0]:.0f}°", "RIGHT")
        else:
            _draw_lens(column, settings)
        _draw_size(column, settings)
        is_due = requests.is_rebuild_due(photo)
        row = layout.row()
        row.scale_y = LARGE_BUTTON
        row.enabled = not progress.is_busy()
        row.operator(
            "unflat.rebuild", text="Apply Changes" if is_due else "Rebuild", icon="FILE_REFRESH", depress=is_due
        )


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
        column = layout.column()
        column.enabled = settings.mode == kinds.MESH.id
        row = column.row(align=True)
        text = "Replace Clean Plate…" if settings.use_clean_plate else "Add Clean Plate…"
        row.operator("unflat.set_clean_plate", text=text, icon="IMAGE_BACKGROUND")
        if settings.use_clean_plate:
            row.operator("unflat.remove_clean_plate", text="", icon="X")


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
        row = self.layout.row()
        row.scale_y = LARGE_BUTTON
        row.operator("unflat.export", text="Export…", icon="EXPORT")
        if panoramas.is_panorama(photo_of(context)):
            return
        row = self.layout.row(align=True)
        row.operator("unflat.export_relief", text="Relief for Printing…", icon="MOD_SOLIDIFY")
        row.operator("unflat.add_relief", text="", icon="ADD")


def _draw_photo(layout: bpy.types.UILayout, context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    row = layout.row(align=True)
    row.menu("UNFLAT_MT_photos", text=photo.name, icon="IMAGE_DATA", translate=False)
    row.operator("unflat.show_photo", text="", icon="VIEW_CAMERA")
    if reason := photos.why_locked(photo):
        draw_paragraph(layout, reason)
    else:
        _draw_look(layout, context, photo.unflat)
        if grades.is_uneven(photo):
            layout.operator("unflat.share_grade", icon="COLOR")


def _draw_look(layout: bpy.types.UILayout, context: bpy.types.Context, settings: bpy.types.PropertyGroup) -> None:
    split(layout).prop(settings, "look")
    if settings.look == "CATCHER" and context.scene.render.engine != "CYCLES":
        layout.label(text="Only Cycles catches shadows", icon="ERROR")
        split(layout).prop(context.scene.render, "engine", text="Engine")
    elif settings.look == "CATCHER" and context.space_data.shading.type != "RENDERED":
        draw_hint(layout, "Shadows show in Rendered view", "RIGHT")
    # Material Preview has lights of its own, which hides that a render would be dark.
    has_sun = any(light.type == "SUN" and light.users for light in bpy.data.lights)
    world = context.scene.world
    is_matched = world is not None and (materials.EXTRA_ALBEDO in world or world == settings.world)
    if settings.look != "UNLIT" and not has_sun and not is_matched:
        is_sweep = settings.projection and settings.world is None
        layout.operator("unflat.add_sun" if is_sweep else "unflat.match_light", icon="WORLD")


def _draw_live_inputs(layout: bpy.types.UILayout, photo: bpy.types.Collection) -> None:
    for kind in kinds.KINDS:
        part = photos.part(photo, kind.role)
        modifier = nodes.modifier_with(part, kind.live_inputs[0]) if part and kind.live_inputs else None
        if modifier is None:
            continue
        column = split(layout, animatable=True)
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
        draw_hint(column, LENS_SOURCES[settings.lens_from], "RIGHT")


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


CLASSES = (
    UNFLAT_MT_photos,
    UNFLAT_PT_main,
    UNFLAT_PT_adjust,
    UNFLAT_PT_correct,
    UNFLAT_PT_export,
)
