"""The running jobs: timers that poll them, and their bars in the status bar and in any panel that asks."""

from collections.abc import Callable
from dataclasses import dataclass

import bpy

from ..backend.jobs import POLL_SECONDS, Job

STATUS_BAR_WIDTH_UNITS = 20


@dataclass
class _Bar:
    job: Job
    can_escape: bool
    drawn_text: str = ""

    @property
    def text(self) -> str:
        return f"{self.job.step}  {self.job.progress:.0%}"


_bars: list[_Bar] = []
_ticks: dict[Job, Callable[[], float | None]] = {}


def show(job: Job, *, can_escape: bool) -> None:
    """Shows a job until it is over. Whoever polls it calls refresh."""
    _bars.append(_Bar(job, can_escape))
    refresh()


def drive(job: Job, *, is_shown: bool = True) -> None:
    """By a timer. A modal operator would stop autosave, and end with its window, with the file or at a stray Esc."""

    def tick() -> float | None:
        try:
            return None if job.poll() else POLL_SECONDS
        finally:
            if job.is_over:
                del _ticks[job]
            refresh()

    _ticks[job] = tick
    bpy.app.timers.register(tick, persistent=True)
    if is_shown:
        show(job, can_escape=False)


def is_busy() -> bool:
    return any(not bar.job.is_over for bar in _bars)


def refresh() -> None:
    """Redraws only on a change, as a heavy viewport would slow the job down."""
    if all(bar.text == bar.drawn_text and not bar.job.is_over for bar in _bars):
        return
    _bars[:] = [bar for bar in _bars if not bar.job.is_over]
    for bar in _bars:
        bar.drawn_text = bar.text
    for window in bpy.context.window_manager.windows:
        with bpy.context.temp_override(window=window):
            window.workspace.status_text_set(_draw_status_bar if _bars else None)
    redraw_panels()


def redraw_panels() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if (area.type, region.type) in {("VIEW_3D", "UI"), ("VIEW_3D", "HEADER"), ("PREFERENCES", "WINDOW")}:
                    region.tag_redraw()


def draw(layout: bpy.types.UILayout) -> None:
    for bar in _bars:
        _draw_bar(layout.row(align=True), bar)


def _draw_bar(row: bpy.types.UILayout, bar: _Bar) -> None:
    row.progress(text=bar.text, factor=bar.job.progress, translate=False)
    row.operator(UNFLAT_OT_cancel_job.bl_idname, text="", icon="X").job = str(id(bar.job))


def _draw_status_bar(header: bpy.types.Header, context: bpy.types.Context) -> None:
    for bar in _bars:
        row = header.layout.row(align=True)
        row.ui_units_x = STATUS_BAR_WIDTH_UNITS
        _draw_bar(row, bar)
    if any(bar.can_escape for bar in _bars):
        header.layout.label(text="Esc cancels")


class UNFLAT_OT_cancel_job(bpy.types.Operator):
    """Stop this job"""

    bl_idname = "unflat.cancel_job"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    job: bpy.props.StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    def execute(self, context: bpy.types.Context) -> set[str]:
        for bar in _bars:
            if self.job in {"", str(id(bar.job))}:
                bar.job.cancel()
        refresh()
        return {"FINISHED"}


def unregister() -> None:
    while _ticks:
        job, tick = _ticks.popitem()
        job.cancel()
        bpy.app.timers.unregister(tick)
    for bar in _bars:
        bar.job.cancel()
    refresh()
