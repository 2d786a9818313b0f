"""The end of the Parallax Shot panel: playing and rendering."""

import bpy

from ..blender.layouts import LARGE_BUTTON, split
from ..controls import progress
from ..controls.panels import PhotoPanel
from ..controls.photo_operator import photo_of
from . import video_task


class UNFLAT_PT_video(PhotoPanel, bpy.types.Panel):
    bl_label = "Video"
    bl_parent_id = "UNFLAT_PT_shot"
    bl_options = {"HIDE_HEADER"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        from ..shots import camera

        return super().poll(context) and camera.current(photo_of(context)) is not None

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        split(layout).prop(photo_of(context).unflat_shot, "video_size")
        row = layout.row(align=True)
        row.scale_y = LARGE_BUTTON
        row.operator("screen.animation_play", text="", icon="PAUSE" if context.screen.is_animation_playing else "PLAY")
        button = row.row(align=True)
        button.enabled = not progress.is_busy()
        button.operator("unflat.render_video", text="Render Video…", icon="RENDER_ANIMATION")
        if videos := video_task.state.videos:
            layout.operator("unflat.open_video", text=videos[-1].name, icon="FILE_MOVIE", translate=False)
