"""The operators that ask for clicks on a thing, and show its mask until the artist confirms it."""

import json

import bpy
from bpy.props import BoolProperty

from .. import connection
from ..backend.jobs import POLL_SECONDS, Job, JobError
from ..backend.picks import Click
from ..blender import editors, file_choice
from ..controls import picking, progress
from ..controls.bases import NeedsPhoto, photo_of
from ..photo import kinds
from ..setup import preferences
from .operators import NO_OBJECTS

KEYS = "Click adds, Ctrl+Click takes away, Backspace undoes a click. Enter confirms, Esc cancels"
CONFIRM = {"RET", "NUMPAD_ENTER", "SPACE"}


class MaskPicker(NeedsPhoto, bpy.types.Operator):
    """Clicks never wait for the backend: whenever it is free, it is asked about all that there are by then."""

    suits_panorama = False

    def prompt(self) -> str:
        raise NotImplementedError

    def confirmed(self, clicks: str) -> None:
        raise NotImplementedError

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        from . import mask_overlay

        try:
            self._area, self._region, photo = context.area, picking.viewport_region(context), photo_of(context)
            if photo.unflat.mode not in kinds.WITH_OBJECTS:
                raise JobError(NO_OBJECTS)
            editors.leave_edit_mode(context)
            self._find_mask = mask_overlay.mask_finder(connection.backend(), photo, preferences.request_defaults())
        except JobError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self._clicks: tuple[Click, ...] = ()
        self._overlay = mask_overlay.MaskOverlay(photo)
        self._ask()  # with no clicks yet, so that the photo is encoded while the artist aims
        self._drawing = bpy.types.SpaceView3D.draw_handler_add(self._overlay.draw, (), "WINDOW", "POST_VIEW")
        self._timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        self._say()
        context.window.cursor_modal_set("EYEDROPPER")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == "TIMER":
            return self._poll(context)
        is_press = event.value == "PRESS"
        if is_press and event.type in CONFIRM and self._clicks:
            return self._confirm(context)
        if picking.is_navigation(event):
            return {"PASS_THROUGH"}
        if event.type in {"ESC", "RIGHTMOUSE"}:
            self.cancel(context)
            return {"CANCELLED"}
        if is_press and event.type == "LEFTMOUSE":
            self._click(context, event)
        elif is_press and (event.type == "BACK_SPACE" or (event.type == "Z" and (event.ctrl or event.oskey))):
            self._clicks = self._clicks[:-1]
            self._say()
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        if self._job is not None:
            self._job.cancel()
        progress.refresh()
        context.window_manager.event_timer_remove(self._timer)
        bpy.types.SpaceView3D.draw_handler_remove(self._drawing, "WINDOW")
        context.window.cursor_modal_restore()
        self._area.header_text_set(None)
        self._area.tag_redraw()

    def _click(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        hit = picking.hit_under(context, self._region, event, with_background=True)
        adds = not (event.ctrl or event.oskey)
        if hit is not None and (adds or self._clicks):
            self._clicks += ((*hit.picture, adds),)
        self._say("" if hit else "The photo is not there. ")

    def _ask(self) -> None:
        self._asked = self._clicks
        self._job: Job | None = Job(self._find_mask(self._clicks))
        progress.show(self._job, can_escape=True)

    def _poll(self, context: bpy.types.Context) -> set[str]:
        if self._job is not None and self._job.poll():
            job, self._job = self._job, None
            try:
                self._overlay.show(job.result(), self._asked)
            except JobError as error:
                self.cancel(context)
                self.report({"INFO" if job.is_cancelled else "ERROR"}, str(error))
                return {"CANCELLED"}
            self._area.tag_redraw()
        if self._job is None and self._asked != self._clicks:
            self._ask()
        progress.refresh()
        return {"PASS_THROUGH"}

    def _confirm(self, context: bpy.types.Context) -> set[str]:
        self.cancel(context)
        try:
            self.confirmed(json.dumps(self._clicks))
        except RuntimeError as refusal:  # how an operator's error report reaches its caller
            self.report({"ERROR"}, str(refusal).removeprefix("Error: ").strip())
            return {"CANCELLED"}
        return {"FINISHED"}

    def _say(self, remark: str = "") -> None:
        self._area.header_text_set(remark + (KEYS if self._clicks else f"{self.prompt()}  (Esc cancels)"))


class UNFLAT_OT_pick_subject(MaskPicker):
    """Click a person or thing to make it an object of its own, with the scene continued behind it"""

    bl_idname = "unflat.pick_subject"
    bl_label = "Pick Object"

    def prompt(self) -> str:
        return "Click a person or thing"

    def confirmed(self, clicks: str) -> None:
        bpy.ops.unflat.split_subject("INVOKE_DEFAULT", True, clicks=clicks)


class UNFLAT_OT_pick_sky(MaskPicker):
    """Click what the model got wrong: sky that was built as land, or land that was left in the sky"""

    bl_idname = "unflat.pick_sky"
    bl_label = "Mend Sky"

    is_sky: BoolProperty(default=True, options=file_choice.ONCE)

    def prompt(self) -> str:
        return "Click the sky that was built as land" if self.is_sky else "Click what was taken for sky"

    def confirmed(self, clicks: str) -> None:
        bpy.ops.unflat.mend_sky("INVOKE_DEFAULT", True, is_sky=self.is_sky, clicks=clicks)
