"""The jobs that a server holds: their queues, progress, cancelling and limits."""

import logging
import secrets
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from typing import Any

from unflat_models.base import UnflatError

from unflat.archives import pack
from unflat.failures import describe, printable
from unflat.server import Refusal
from unflat.server.requests import MODEL_KINDS, JobRequest
from unflat.server.work import perform

MAX_JOBS = 64
MAX_HELD_BYTES = 2 << 30
ABANDONED_SECONDS = 300

# How many steps will follow is not known, so each new one takes this share of what is left.
STEP_SHARE = 0.25
DOWNLOAD_STEP_SHARE = 0.9


class Cancelled(Exception):
    pass


class Job:
    def __init__(self, request: JobRequest) -> None:
        self.request: JobRequest | None = request
        self.state = "queued"
        self.result = b""
        self.is_cancelled = False
        self.last_asked = time.monotonic()
        self._error: str | None = None
        self._step = "Waiting"
        self._step_share = DOWNLOAD_STEP_SHARE if request.kind == "download" else STEP_SHARE
        self._step_start = self._progress = 0.0

    @property
    def size_bytes(self) -> int:
        request = self.request
        return len(self.result) + (request.size_bytes if request else 0)

    def status(self) -> dict[str, Any]:
        return {"state": self.state, "step": self._step, "progress": self._progress, "error": self._error}

    def cancel(self) -> None:
        self.is_cancelled = True
        self.request = None

    def run(self) -> None:
        request = self.request
        if request is None:
            return
        self.state = "running"
        try:
            with _collected_notes() as records:
                manifest, members = perform(request, self._report)
            notes = dict.fromkeys(printable(record.getMessage()) for record in records)
            self.result = pack(members | {"manifest": manifest | {"notes": list(notes)}})
            self._progress, self.state = 1.0, "done"
        except Cancelled:
            pass
        except Exception as error:
            if not isinstance(error, UnflatError):
                traceback.print_exception(error)  # for the log
            self._error, self.state = describe(error), "failed"
        finally:
            self.request = None

    def _report(self, step: str, done: float) -> None:
        if self.is_cancelled:
            raise Cancelled
        if step != self._step:
            self._step, self._step_start = step, self._progress
        reached = self._step_start + (1 - self._step_start) * self._step_share * (0.1 + 0.9 * float(done))
        self._progress = max(self._progress, reached)


class Jobs:
    """Its methods are for the event loop alone, so they need no lock."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._uploads: list[int] = []  # bytes
        self.photo_queue = ThreadPoolExecutor(1, "photos")
        self._model_queue = ThreadPoolExecutor(1, "models")  # so that a download holds up no photo

    @property
    def is_idle(self) -> bool:
        return not self._jobs and not self._uploads

    @contextmanager
    def room_for_upload(self, size_bytes: int) -> Iterator[None]:
        self._check_room(size_bytes)
        self._uploads.append(size_bytes)
        try:
            yield
        finally:
            self._uploads.remove(size_bytes)

    def submit(self, request: JobRequest) -> str:
        self._check_room(request.size_bytes)
        job_id = secrets.token_hex(16)
        job = self._jobs[job_id] = Job(request)
        (self._model_queue if request.kind in MODEL_KINDS else self.photo_queue).submit(job.run)
        return job_id

    def find(self, job_id: str) -> Job:
        if job_id not in self._jobs:
            raise Refusal(404, "The backend no longer has this job. Try again.")
        job = self._jobs[job_id]
        job.last_asked = time.monotonic()
        return job

    def forget(self, job_id: str) -> None:
        self.find(job_id).cancel()
        del self._jobs[job_id]

    def forget_abandoned(self) -> None:
        for job_id, job in list(self._jobs.items()):
            if time.monotonic() - job.last_asked > ABANDONED_SECONDS:
                self.forget(job_id)

    def _check_room(self, size_bytes: int) -> None:
        held = sum(self._uploads) + sum(job.size_bytes for job in self._jobs.values())
        if len(self._jobs) + len(self._uploads) >= MAX_JOBS or held + size_bytes > MAX_HELD_BYTES:
            raise Refusal(503, "The backend has too many jobs. Try again when some have finished.")


@contextmanager
def _collected_notes() -> Iterator[list[logging.LogRecord]]:
    """The warnings that this thread logs meanwhile."""
    collector, thread = BufferingHandler(capacity=sys.maxsize), threading.get_ident()
    collector.addFilter(lambda record: record.thread == thread and record.levelno >= logging.WARNING)
    loggers = [logging.getLogger(package) for package in ("unflat", "unflat_models")]
    for logger in loggers:
        logger.addHandler(collector)
    try:
        yield collector.buffer
    finally:
        for logger in loggers:
            logger.removeHandler(collector)
