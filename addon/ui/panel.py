"""The Unflat tab of the 3D Viewport's sidebar."""

import bpy

from ..scene import catcher, grades, kinds, nodes, options, photos, requests
from . import preferences, progress, video_task
from .layouts import LARGE_BUTTON, PhotoPanel, Sidebar, draw_hint, draw_options, draw_outcome, draw_paragraph, split
from .photo_operator import NeedsPhoto, photo_of

LENS_SOURCES = {"exif": "Read from the photo", "model": "Estimated from the picture"}
EXPORT_CONTENTS = {
    "GLB": "Textures, camera and its move",
    "FBX": "Textures, camera and its move",
    "USDZ": "Textures, camera and its move",
    "OBJ": "Textures, in files beside it",
    "PLY": "Vertex colours, without the sky",
    "STL": "Shape only, without the sky",
}


def _has_replaced_settings(scene: bpy.types.Scene) -> bool:
    return bool(scene.unflat_replaced) or catcher.is_on(scene)


class UNFLAT_OT_show_photo(NeedsPhoto, bpy.types.Operator):
    """Look through the photo's own camera, and set the render to its size and colours"""

    bl_idname = "unflat.show_photo"
    bl_label = "View Photo"
    bl_options = {"UNDO"}
    changes_photo = False

    name: bpy.props.StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene import staging

        named = (photo for photo in photos.photos_in(context.scene) if photo.name == self.name)
        photo = next(named, None) or photo_of(context)
        staging.leave_edit_mode(context)
        staging.select(context, photo)
        staging.match_scene(context.scene, photo)
        staging.show_photo(context, photo)
        return {"FINISHED"}


class UNFLAT_OT_add_sun(NeedsPhoto, bpy.types.Operator):
    """Add a sun behind the camera's left shoulder. Turn it until its shadows match those in the photo"""

    bl_idname = "unflat.add_sun"
    bl_label = "Add a Sun"
    bl_options = {"UNDO"}
    changes_photo = False

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene import staging

        staging.add_sun(context, photo_of(context))
        return {"FINISHED"}


class UNFLAT_OT_share_grade(NeedsPhoto, bpy.types.Operator):
    """Give all of the photo's parts the colour nodes that its surface has before the reroute labelled Photo"""

    bl_idname = "unflat.share_grade"
    bl_label = "Grade All Parts Alike"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene import sharing

        photo = photo_of(context)
        sharing.make_single_user(photo)
        grades.share(photo)
        return {"FINISHED"}


class UNFLAT_OT_restore_scene(bpy.types.Operator):
    """Put back the camera, render size, colours, frame range and all else that Unflat replaced in this scene"""

    bl_idname = "unflat.restore_scene"
    bl_label = "Restore Scene Settings"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Unflat has replaced nothing in this scene")
        return _has_replaced_settings(context.scene)

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene import staging
        from ..shots import slideshow

        slideshow.remove(context.scene)
        staging.restore_scene(context)
        return {"FINISHED"}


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
        if _has_replaced_settings(context.scene):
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
        row = column.row(align=True)
        row.prop(settings, "focal_length")
        if settings.use_focal_length:
            row.operator("unflat.reset_lens", text="", icon="LOOP_BACK")
        elif settings.lens_from in LENS_SOURCES:
            draw_hint(column, LENS_SOURCES[settings.lens_from], "RIGHT")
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
        row = column.row(align=True)
        row.operator("unflat.pick_subject", icon="EYEDROPPER")
        if settings.use_subject:
            row.operator("unflat.join_subject", text="", icon="X")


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
    if settings.look != "UNLIT" and not any(light.type == "SUN" and light.users for light in bpy.data.lights):
        layout.operator("unflat.add_sun", icon="LIGHT_SUN")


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
    UNFLAT_OT_show_photo,
    UNFLAT_OT_add_sun,
    UNFLAT_OT_share_grade,
    UNFLAT_OT_restore_scene,
    UNFLAT_MT_photos,
    UNFLAT_PT_main,
    UNFLAT_PT_adjust,
    UNFLAT_PT_correct,
    UNFLAT_PT_export,
)
