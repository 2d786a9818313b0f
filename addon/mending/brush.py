"""The Mend brush. Each stroke ends in `unflat.mend`, which is its step of Undo."""

import json

import bpy
from bpy.props import EnumProperty
from mathutils import Vector

from ..backend.jobs import JobError
from ..controls import picking, progress
from ..controls.bases import NeedsPhoto, photo_of
from .operators import REMEDIES, check_shot

KEYS = "Drag over the fault. [ and ] size the brush, the arrows change the frame, Ctrl+Z undoes. Esc ends"
SIZE_KEYS = {"LEFT_BRACKET": 0.8, "RIGHT_BRACKET": 1.25}
PASSED_KEYS = {"LEFT_ARROW", "RIGHT_ARROW", "Z"}
ENDING_KEYS = {"ESC", "RIGHTMOUSE", "RET"}


class UNFLAT_OT_mend_brush(NeedsPhoto, bpy.types.Operator):
    bl_idname = "unflat.mend_brush"
    bl_label = "Mend"
    suits_panorama = False

    remedy: EnumProperty(items=REMEDIES)

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return next(text for name, _, text in REMEDIES if name == properties.remedy)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        try:
            self._area, self._region = context.area, picking.viewport_region(context)
            check_shot(photo_of(context), context.scene)
        except JobError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self._area.spaces.active.region_3d.view_perspective = "CAMERA"
        self._pointer = Vector((event.mouse_x - self._region.x, event.mouse_y - self._region.y))
        self._path: list[Vector] = []
        self._drawing = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        self._area.header_text_set(KEYS)
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self._pointer = Vector((event.mouse_x - self._region.x, event.mouse_y - self._region.y))
        self._region.tag_redraw()
        is_press = event.value == "PRESS"
        if is_press and event.type in ENDING_KEYS:
            self.cancel(context)
            return {"CANCELLED"}  # which takes no stroke back
        if self._path:
            self._path.append(self._pointer)
            if (event.type, event.value) == ("LEFTMOUSE", "RELEASE"):
                self._end_stroke(context)
        elif picking.is_navigation(event) or event.type in PASSED_KEYS:
            return {"PASS_THROUGH"}
        elif is_press and event.type in SIZE_KEYS:
            context.window_manager.unflat_brush_radius *= SIZE_KEYS[event.type]
        elif is_press and event.type == "LEFTMOUSE" and self._region.data.view_perspective != "CAMERA":
            self._region.data.view_perspective = "CAMERA"
        elif is_press and event.type == "LEFTMOUSE" and not progress.is_busy():
            self._path = [self._pointer]
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._drawing, "WINDOW")
        context.window.cursor_modal_restore()
        self._area.header_text_set(None)
        self._area.tag_redraw()

    def _end_stroke(self, context: bpy.types.Context) -> None:
        from . import views

        pixels, self._path = self._path, []
        try:
            check_shot(photo_of(context), context.scene)  # Undo may have taken either away
            corner, size = views.frame_in(self._region, context.scene)
            path = json.dumps([((x - corner.x) / size.x, (y - corner.y) / size.y) for x, y in pixels])
            radius = context.window_manager.unflat_brush_radius / size.x
            bpy.ops.unflat.mend("INVOKE_DEFAULT", True, remedy=self.remedy, path=path, radius=radius)
        except (JobError, RuntimeError) as refusal:
            self.report({"ERROR"}, str(refusal).removeprefix("Error: ").strip())

    def _draw(self) -> None:
        from gpu_extras.presets import draw_circle_2d

        if bpy.context.region == self._region:
            for centre in self._path or [self._pointer]:
                draw_circle_2d(centre, picking.LINE_COLOUR, bpy.context.window_manager.unflat_brush_radius)
