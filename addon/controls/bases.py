"""The bases of operators: those that act at once, those that wait for the backend, and those that need a photo."""

from collections.abc import Callable

import bpy

from ..backend.jobs import POLL_SECONDS, Job, JobError, Status, Steps
from ..photo import panoramas, photos
from . import progress

# The modal operators that hold scene data while they run. Not any modal one: some add-ons run one for ever.
GESTURE_FAMILIES = {
    *("TRANSFORM", "MESH", "GIZMOGROUP"),
    *("SCULPT", "SCULPT_CURVES", "PAINT", "PAINTCURVE"),
    *("CURVE", "CURVES", "GPENCIL", "GREASE_PENCIL"),
}


def is_mid_gesture(window_manager: bpy.types.WindowManager) -> bool:
    """Whether a Grab, a brush stroke or the like is under way. Duplicate's Grab shows only as a step of its macro."""
    running = [operator for window in window_manager.windows for operator in window.modal_operators if operator]
    steps = [step for operator in running for step in (operator, *operator.macros)]
    return any(step.bl_idname.partition("_OT_")[0] in GESTURE_FAMILIES for step in steps)


def reported(operator: bpy.types.Operator, work: Callable[[], list[str] | None]) -> set[str]:
    """`work` may return notes for the artist, or raise JobError to fail with a message."""
    try:
        for note in work() or ():
            operator.report({"WARNING"}, note)
    except JobError as error:
        operator.report({"ERROR"}, str(error))
        return {"CANCELLED"}
    return {"FINISHED"}


class Action(bpy.types.Operator):
    """Its `act(context)` is reported, and is one step to undo."""

    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        return reported(self, lambda: self.act(context))


class JobOperator(bpy.types.Operator):
    """Runs `work`. From a script it blocks until done; from the interface it shows progress and Esc cancels it."""

    def work(self, context: bpy.types.Context) -> Steps[list[str] | None]:
        """The whole job. The artist may do anything at a yield, so look Blender's data up again after each.

        Its last yield, before it changes the scene, is `wait_for_gesture`.
        It is `reported`, so it may return notes or raise JobError.
        """
        raise NotImplementedError

    def wait_for_gesture(self) -> Steps[None]:
        """Timer events arrive underneath other modal operators, which a change of mode or an undo step would break."""
        is_modal = getattr(self, "_timer", None) is not None  # a script would wait for ever
        while is_modal and is_mid_gesture(bpy.context.window_manager):
            yield Status("Waiting for your edit to end", 1.0)

    def is_interactive(self) -> bool:
        # is_invoke lasts through a file browser or a dialog, which both end by calling execute.
        return self.options.is_invoke and not self.options.is_repeat and not bpy.app.background

    def execute(self, context: bpy.types.Context) -> set[str]:
        self._job = Job(self.work(bpy.context))
        if not self.is_interactive() or self._job.poll():
            return self._outcome()
        self._timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        progress.show(self._job, can_escape=True)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == "ESC" and event.value == "PRESS":
            self._job.cancel()
        elif event.type != "TIMER":
            return {"PASS_THROUGH"}
        try:
            self._job.poll()
        finally:
            if self._job.is_over:
                self.cancel(context)
        if self._job.is_over:
            return self._outcome()
        progress.refresh()
        return {"PASS_THROUGH"}

    def cancel(self, context: bpy.types.Context) -> None:
        """Blender calls this too, when the window closes or another file is opened."""
        if getattr(self, "_timer", None) is None:  # a file browser or a dialog was dismissed
            return
        context.window_manager.event_timer_remove(self._timer)
        self._timer = None
        self._job.cancel()
        progress.refresh()

    def _outcome(self) -> set[str]:
        if self._job.is_cancelled:
            self.report({"INFO"}, "Cancelled")
            return {"CANCELLED"}
        return reported(self, self._job.result)


def photo_of(context: bpy.types.Context) -> bpy.types.Collection:
    photo = photos.active_photo(context)
    if photo is None:
        raise JobError("Import a photo first")
    return photo


class NeedsPhoto:
    changes_photo = True
    suits_panorama = True

    @classmethod
    def poll(cls: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
        photo = photos.active_photo(context)
        reason = "Import a photo first" if photo is None else cls.changes_photo and photos.why_locked(photo)
        if not reason and not cls.suits_panorama and panoramas.is_panorama(photo):
            reason = "This can be done only with an ordinary photo, not with a panorama or a fisheye"
        if reason:
            cls.poll_message_set(reason)
        return not reason
