"""Painting on the depth or the sky mask: the viewport turns into an image editor, and back."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from ..building.operators import Rebuild
from ..controls.bases import Action, JobOperator, NeedsPhoto, photo_of
from ..photo import photos

CANVASES = (
    ("DEPTH", "Depth", "Paint where the depth is wrong: lighter is nearer, darker is farther"),
    ("SKY", "Sky", "Paint white where the sky was missed, and black over what was mistaken for it"),
)
HINTS = {
    "DEPTH": ("Lighter is nearer, darker is farther.", "Shift X picks a depth."),
    "SKY": ("White is sky.", "Black is solid."),
}
CORNERS = ((0, 0), (1, 0), (0, 1), (1, 1))

_drawing: list[object] = []


def _canvas_in_view(context: bpy.types.Context) -> str | None:
    photo, image = photos.active_photo(context), getattr(context.space_data, "image", None)
    if photo is None or image is None:
        return None
    return {photo.unflat.depth_canvas: "DEPTH", photo.unflat.sky_canvas: "SKY"}.get(image)


class UNFLAT_OT_paint(NeedsPhoto, Action):
    bl_idname = "unflat.paint"
    bl_label = "Paint"

    canvas: EnumProperty(items=CANVASES)

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return next(text for canvas, _, text in CANVASES if canvas == properties.canvas)

    def act(self, context: bpy.types.Context) -> None:
        from ..pictures import canvases, textures

        image = (canvases.depth_canvas if self.canvas == "DEPTH" else canvases.sky_canvas)(photo_of(context))
        textures.load_picture(photo_of(context))
        area = context.area
        if area is not None and area.type == "VIEW_3D":
            area.ui_type = "IMAGE_EDITOR"
            space = area.spaces.active
            space.image, space.ui_mode = image, "PAINT"
            space.show_region_toolbar = space.show_region_tool_header = True
            with context.temp_override(region=next(region for region in area.regions if region.type == "WINDOW")):
                bpy.ops.image.view_all(fit_view=True)


class UNFLAT_OT_finish_painting(Rebuild, JobOperator):
    """Go back to the 3D view and rebuild the photo with your painting"""

    bl_idname = "unflat.finish_painting"
    bl_label = "Apply Painting"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        from ..pictures import owner

        owner.keep_painting()
        if context.area is not None and context.area.type == "IMAGE_EDITOR":
            context.area.ui_type = "VIEW_3D"
        return Rebuild.invoke(self, context, event)


class UNFLAT_OT_discard_painting(Rebuild, JobOperator):
    """Throw your painting away and go back to what Unflat estimated"""

    bl_idname = "unflat.discard_painting"
    bl_label = "Discard Painting"

    canvas: EnumProperty(items=CANVASES)

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        return {f"{self.canvas.lower()}_canvas": None}


def _draw_painting_bar(header: bpy.types.Header, context: bpy.types.Context) -> None:
    if canvas := _canvas_in_view(context):
        header.layout.operator(UNFLAT_OT_finish_painting.bl_idname, icon="CHECKMARK", depress=True)
        if canvas == "DEPTH":
            header.layout.prop(photo_of(context).unflat, "photo_opacity")
        # In Blender 4.2, reading the context's own tool_settings leaves it a pointer that dangles in the next file.
        if context.scene.tool_settings.image_paint.brush is None:  # Debian's Blender 4.3 comes without any
            header.layout.label(text="No brush is active, so strokes do nothing", icon="ERROR")
        else:
            header.layout.label(text=" ".join(HINTS[canvas]))


def _draw_photo_over_depth() -> None:
    """Only on the screen, so that it also shows over strokes and never gets into the depth."""
    context = bpy.context
    if _canvas_in_view(context) != "DEPTH":
        return
    import gpu
    from gpu_extras.batch import batch_for_shader

    from ..pictures import textures

    photo = photo_of(context)
    if (picture := textures.image_to_show(photo)) is None:
        return
    corners = [context.region.view2d.view_to_region(*corner, clip=False) for corner in CORNERS]
    shader = gpu.shader.from_builtin("IMAGE_COLOR")
    shader.bind()
    shader.uniform_sampler("image", gpu.texture.from_image(picture))
    shader.uniform_float("color", (1, 1, 1, photo.unflat.photo_opacity))
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "TRI_STRIP", {"pos": corners, "texCoord": CORNERS}).draw(shader)
    gpu.state.blend_set("NONE")


def register() -> None:
    _drawing.append(bpy.types.SpaceImageEditor.draw_handler_add(_draw_photo_over_depth, (), "WINDOW", "POST_PIXEL"))
    bpy.types.IMAGE_MT_editor_menus.append(_draw_painting_bar)


def unregister() -> None:
    bpy.types.SpaceImageEditor.draw_handler_remove(_drawing.pop(), "WINDOW")
    bpy.types.IMAGE_MT_editor_menus.remove(_draw_painting_bar)
