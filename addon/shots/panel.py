"""The sidebar's Parallax Shot panel, with its parts for motion and focus."""

import bpy

from ..blender.layouts import draw_paragraph, greyed, split
from ..controls.bases import photo_of
from ..controls.panels import PhotoPanel
from ..photo import kinds, panoramas, photos
from .shot_properties import PRESETS

OWN_PATH = "You have edited the path. Choosing a move makes a new camera, and keeps yours."


class UNFLAT_PT_shot(PhotoPanel, bpy.types.Panel):
    bl_label = "Parallax Shot"
    bl_order = 5

    def draw(self, context: bpy.types.Context) -> None:
        from . import camera, slideshow

        photo = photo_of(context)
        layout, settings, is_ours = self.layout, photo.unflat_shot, camera.is_untouched(photo)
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for preset, label, _, icon, _ in PRESETS:
            if preset == "LOOK_AROUND" and not panoramas.is_panorama(photo):
                continue
            is_chosen = is_ours and preset == settings.preset
            grid.operator("unflat.add_camera_move", text=label, icon=icon, depress=is_chosen).preset = preset
        _draw_slideshow(layout, context.scene, slideshow.exists(context.scene))
        if camera.current(photo) is None:
            return
        if context.scene.camera != camera.current(photo):
            layout.operator("unflat.show_shot", icon="OUTLINER_OB_CAMERA")
        if photo.unflat.mode not in kinds.WITH_FILL:
            draw_paragraph(layout, "Build as Mesh to fill the gaps behind objects.")

        is_slide = camera.is_in_slideshow(photo, context.scene)
        frame = greyed(layout, is_slide and "Line Up Slides Again sets the frame.")
        frame.row().prop(settings, "shape", expand=True)
        if not panoramas.is_panorama(photo):
            split(frame).prop(settings, "use_fit")
        split(layout).prop(settings, "seconds")
        split(greyed(layout, not is_ours and OWN_PATH)).prop(settings, "strength")
        text, icon = ("Pause", "PAUSE") if context.screen.is_animation_playing else ("Play", "PLAY")
        layout.operator("screen.animation_play", text=text, icon=icon)


class ShotPart(PhotoPanel):
    bl_parent_id = "UNFLAT_PT_shot"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        from . import camera

        return super().poll(context) and camera.current(photo_of(context)) is not None


class UNFLAT_PT_motion(ShotPart, bpy.types.Panel):
    bl_label = "Motion"

    def draw(self, context: bpy.types.Context) -> None:
        from ..planning.moves import MOVES
        from . import camera

        photo = photo_of(context)
        layout, settings, is_ours = self.layout, photo.unflat_shot, camera.is_untouched(photo)
        split(layout).prop(settings, "use_reverse")
        path = greyed(layout, not is_ours and "You have edited the path.")
        split(path).prop(settings, "push")
        is_loop = is_ours and MOVES[settings.preset].is_loop
        split(greyed(path, is_loop and "A loop has no ends to ease.")).prop(settings, "easing")
        _draw_point(path, settings, "PIVOT", "Pick the Pivot")
        column = layout.column(align=True)
        column.operator("unflat.set_shot_end", text="Start at This View").end = "FIRST"
        column.operator("unflat.set_shot_end", text="End at This View").end = "LAST"


class UNFLAT_PT_focus(ShotPart, bpy.types.Panel):
    bl_label = "Depth of Field"

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(photo_of(context).unflat_shot, "use_blur", text="")

    def draw(self, context: bpy.types.Context) -> None:
        from . import keys

        photo = photo_of(context)
        settings, keyed = photo.unflat_shot, keys.artists(photo)
        layout = greyed(self.layout, not settings.use_blur and "Tick Depth of Field first.")
        split(greyed(layout, "dof.aperture_fstop" in keyed and "You have keyed the F-Stop.")).prop(settings, "blur")
        is_artists = "dof.focus_distance" in keyed or settings.camera.data.dof.focus_object is not None
        points = greyed(layout, is_artists and "The focus follows your own keys or object.")
        _draw_point(points, settings, "FOCUS", "Pick the Focus")
        _draw_point(points, settings, "FOCUS_END", "Pull the Focus To…")


def _draw_slideshow(layout: bpy.types.UILayout, scene: bpy.types.Scene, exists: bool) -> None:
    if exists or len(photos.photos_in(scene)) > 1:
        row, text = layout.row(align=True), "Line Up Slides Again" if exists else "Make a Slideshow"
        row.operator("unflat.add_slideshow", text=text, icon="SEQUENCE")
        if exists:
            row.operator("unflat.remove_slideshow", text="", icon="X")


def _draw_point(layout: bpy.types.UILayout, settings: bpy.types.PropertyGroup, purpose: str, text: str) -> None:
    flag, row = f"use_{purpose.lower()}", layout.row(align=True)
    is_picked = getattr(settings, flag)
    row.operator("unflat.pick_shot_point", text=text, icon="EYEDROPPER", depress=is_picked).purpose = purpose
    if is_picked:
        row.prop(settings, flag, text="", icon="X", invert_checkbox=True)
