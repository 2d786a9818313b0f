"""Long work without threads: a generator that yields whenever it would wait, and a Job that steps it."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Generic, TypeVar

Result = TypeVar("Result")

POLL_SECONDS = 0.02
LONGEST_COUNTED_GAP_SECONDS = 1.0


class JobError(Exception):
    """A failure that the artist can act on. Its text is one line that names the cause."""


class BackendError(JobError):
    """The backend refused a job, or could not be installed, started or reached."""


@dataclass(frozen=True)
class Status:
    step: str
    progress: float  # 0 to 1


# Yields a Status, or None to keep the last one. Cancelling closes it, so it cleans up in `finally`.
Steps = Generator[Status | None, None, Result]


class Job(Generic[Result]):
    """Work in progress. Poll it from a timer, wait for it in a script, or `yield from` it in other steps."""

    _result: Result

    def __init__(self, steps: Steps[Result]) -> None:
        self.step = "Starting"
        self.progress = 0.0
        self.is_over = False
        self.is_cancelled = False
        self._steps = steps
        self._error: JobError | None = None

    def poll(self) -> bool:
        """Does a short stretch of the work. True once the job is over, however it ended."""
        if self.is_over:
            return True
        self.is_over = True  # stays so if the steps raise
        try:
            status = next(self._steps)
        except StopIteration as end:
            self._result = end.value
        except JobError as error:
            self._error = error
        else:
            self.is_over = False
            if status is not None:
                self.step, self.progress = status.step, status.progress
        return self.is_over

    def result(self) -> Result:
        """What the job made, waiting for it if need be. Raises the JobError of a job that failed."""
        try:
            while not self.poll():
                time.sleep(POLL_SECONDS)
        finally:
            self.cancel()  # Ctrl+C must not leave the work running
        if self._error is not None:
            raise self._error
        return self._result

    def cancel(self) -> None:
        if not self.is_over:
            self.is_over = self.is_cancelled = True
            self._error = JobError("Cancelled")
            self._steps.close()

    def __iter__(self) -> Steps[Result]:
        try:
            while not self.poll():
                yield Status(self.step, self.progress)
        finally:
            self.cancel()
        return self.result()


def as_part(steps: Steps[Result], start: float, end: float, label: str = "{}") -> Steps[Result]:
    """Runs steps as the stretch from start to end of a longer job. The label's {} stands for their own text."""
    job = Job(steps)
    try:
        while not job.poll():
            yield Status(label.replace("{}", job.step, 1), start + (end - start) * job.progress)
    finally:
        job.cancel()
    return job.result()


class Timeout:
    """A time limit that stands still while nobody polls it: a sleeping laptop or a busy Blender is no hang."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.reset()

    def reset(self) -> None:
        self._left = self._seconds
        self._last_poll = time.monotonic()

    def has_expired(self) -> bool:
        now = time.monotonic()
        self._left -= min(now - self._last_poll, LONGEST_COUNTED_GAP_SECONDS)
        self._last_poll = now
        return self._left <= 0
