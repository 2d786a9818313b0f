"""What the sidebar's panels share."""

from collections.abc import Sequence

import bpy

from ..blender.layouts import draw_paragraph
from ..photo import kinds, photos
from ..photo.options import Option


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


def draw_options(layout: bpy.types.UILayout, owner: bpy.types.bpy_struct, options: Sequence[Option]) -> None:
    """Those that apply to the kind of scene that the operator or the photo's settings name."""
    for option in options:
        if kinds.named(owner.mode) in option.kinds:
            layout.prop(owner, option.name)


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
