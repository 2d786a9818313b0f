"""Long jobs that leave the scene alone, each polled by a timer.

A modal operator would turn autosave off while it runs, and end with its window, with the file or at a stray Esc.
"""

from collections.abc import Callable

import bpy

from ..backend.jobs import POLL_SECONDS, Job
from . import progress

_ticks: dict[Job, Callable[[], float | None]] = {}


def drive(job: Job, *, is_shown: bool = True) -> None:
    """Polls the job until it is over."""

    def tick() -> float | None:
        try:
            return None if job.poll() else POLL_SECONDS
        finally:
            if job.is_over:
                del _ticks[job]
            progress.refresh()

    _ticks[job] = tick
    bpy.app.timers.register(tick, persistent=True)
    if is_shown:
        progress.show(job, can_escape=False)


def unregister() -> None:
    while _ticks:
        job, tick = _ticks.popitem()
        job.cancel()
        bpy.app.timers.unregister(tick)
