"""What the panels and the preferences are drawn with."""

import textwrap
from collections.abc import Sequence

import bpy

from ..scene import kinds, photos
from ..scene.options import Option

LARGE_BUTTON = 1.4
PIXELS_PER_LETTER = 6.0
MARGIN_PIXELS = 65


class Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Unflat"


class PhotoPanel(Sidebar):
    bl_parent_id = "UNFLAT_PT_main"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        photo = photos.active_photo(context)
        return photo is not None and photos.why_locked(photo) is None


def split(layout: bpy.types.UILayout, *, animatable: bool = False) -> bpy.types.UILayout:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, animatable
    return column


def draw_options(layout: bpy.types.UILayout, owner: bpy.types.bpy_struct, options: Sequence[Option]) -> None:
    """Those that apply to the kind of scene that the operator or the photo's settings name."""
    for option in options:
        if kinds.named(owner.mode) in option.kinds:
            layout.prop(owner, option.name)


def draw_hint(layout: bpy.types.UILayout, text: str, alignment: str = "CENTER") -> None:
    row = layout.row()
    row.active, row.alignment = False, alignment
    row.label(text=text)


def draw_paragraph(layout: bpy.types.UILayout, text: str) -> None:
    """Blender's labels do not wrap by themselves."""
    width = bpy.context.region.width / (bpy.context.preferences.system.ui_scale or 1) - MARGIN_PIXELS
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(20, int(width / PIXELS_PER_LETTER))):
        column.label(text=line, translate=False)


def draw_outcome(layout: bpy.types.UILayout, error: str, notes: Sequence[str] = ()) -> None:
    """For a job that a timer drove, which has no operator left to report through."""
    if not error and not notes:
        return
    box = layout.box()
    row = box.row()
    row.label(text="That did not work" if error else "Ready, with a note", icon="ERROR" if error else "INFO")
    row.operator("unflat.dismiss_notes", text="", icon="X", emboss=False)
    for message in [error] if error else notes:
        draw_paragraph(box, message)
    if error:
        box.operator("unflat.open_log", icon="TEXT")
