"""What the panels and the preferences are drawn with."""

import textwrap
from typing import Literal

import bpy

LARGE_BUTTON = 1.4
PIXELS_PER_LETTER = 6.0
MARGIN_PIXELS = 65


def split(layout: bpy.types.UILayout, *, animatable: bool = False) -> bpy.types.UILayout:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, animatable
    return column


def greyed(layout: bpy.types.UILayout, reason: str | Literal[False]) -> bpy.types.UILayout:
    """For controls that cannot act while there is a reason, which is drawn under them."""
    whole = layout.column()
    controls = whole.column()
    if reason:
        whole.enabled = False
        draw_paragraph(whole, reason)
    return controls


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
