"""The panel for the artist's own things: their light, and titles."""

import bpy

from ..controls.panels import PhotoPanel
from ..controls.photo_operator import photo_of
from ..photo import panoramas


class UNFLAT_PT_own_things(PhotoPanel, bpy.types.Panel):
    bl_label = "Your Own Things"
    bl_order = 20
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        column = self.layout.column(align=True)
        photo = photo_of(context)
        is_photo = not panoramas.is_panorama(photo)
        if is_photo or panoramas.is_sphere(photo):
            column.operator("unflat.match_light", icon="WORLD")
        if is_photo:
            column.operator("unflat.pick_sun", icon="EYEDROPPER")
        column.operator("unflat.add_sun", icon="LIGHT_SUN")
        if is_photo:
            self.layout.operator("unflat.add_title", text="Add Title…", icon="FONT_DATA")
