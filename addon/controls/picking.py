"""The base of operators that ask for clicks on the photo."""

import bpy

from ..backend.jobs import JobError
from ..photo.optics import Hit
from .bases import NeedsPhoto, photo_of, reported

NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "TIMER"}
LINE_COLOUR = (1.0, 0.7, 0.1, 1.0)


def is_navigation(event: bpy.types.Event) -> bool:
    return event.type in NAVIGATION or event.type.startswith(("NUMPAD", "NDOF"))


def viewport_region(context: bpy.types.Context) -> bpy.types.Region:
    if context.area is None or context.area.type != "VIEW_3D":
        raise JobError("Start this from a 3D Viewport, to click on the photo there")
    return next(region for region in context.area.regions if region.type == "WINDOW")


def hit_under(
    context: bpy.types.Context, region: bpy.types.Region, event: bpy.types.Event, with_background: bool = False
) -> Hit | None:
    from bpy_extras import view3d_utils

    from ..photo import surface

    view = (region, region.data, (event.mouse_x - region.x, event.mouse_y - region.y))
    ray = view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)
    return surface.hit(photo_of(context), context.evaluated_depsgraph_get(), *ray, with_background)


class PickOperator(NeedsPhoto, bpy.types.Operator):
    """Asks for one click for each of its prompts, then calls `photo_hits`."""

    prompts: tuple[str, ...] = ("Click on the photo",)

    def photo_hits(self, context: bpy.types.Context, photo: bpy.types.Collection, hits: list[Hit]) -> None:
        raise NotImplementedError

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        try:
            self._area, self._region = context.area, viewport_region(context)
        except JobError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self._hits: list[Hit] = []
        self._pointer = (0, 0)
        self._drawing = bpy.types.SpaceView3D.draw_handler_add(self._draw_line, (), "WINDOW", "POST_PIXEL")
        self._prompt()
        context.window.cursor_modal_set("EYEDROPPER")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self._pointer = (event.mouse_x - self._region.x, event.mouse_y - self._region.y)
        if self._hits:
            self._region.tag_redraw()
        if is_navigation(event):
            return {"PASS_THROUGH"}
        if event.type in {"ESC", "RIGHTMOUSE"}:
            self.cancel(context)
            return {"CANCELLED"}
        if (event.type, event.value) == ("LEFTMOUSE", "PRESS"):
            self._click(context, event)
        if len(self._hits) < len(self.prompts):
            return {"RUNNING_MODAL"}
        self.cancel(context)
        return reported(self, lambda: self.photo_hits(context, photo_of(context), self._hits))

    def cancel(self, context: bpy.types.Context) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._drawing, "WINDOW")
        context.window.cursor_modal_restore()
        self._area.header_text_set(None)
        self._area.tag_redraw()

    def _click(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        hit = hit_under(context, self._region, event)
        if hit is None:
            self._prompt("Nothing solid is there. ")
            return
        self._hits.append(hit)
        if len(self._hits) < len(self.prompts):
            self._prompt()

    def _prompt(self, remark: str = "") -> None:
        self._area.header_text_set(f"{remark}{self.prompts[len(self._hits)]}  (Esc cancels)")

    def _draw_line(self) -> None:
        """From the last click to the pointer."""
        import gpu
        from bpy_extras import view3d_utils
        from gpu_extras.batch import batch_for_shader

        if not self._hits or bpy.context.region != self._region:
            return
        start = view3d_utils.location_3d_to_region_2d(self._region, self._region.data, self._hits[-1].world)
        if start is None:
            return
        shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", 2 * bpy.context.preferences.system.ui_scale)
        shader.uniform_float("color", LINE_COLOUR)
        batch_for_shader(shader, "LINES", {"pos": [(*start, 0), (*self._pointer, 0)]}).draw(shader)
