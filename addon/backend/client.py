"""Jobs on a backend that is started on demand, and again whenever it has died."""

import io
import json
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import windows
from .jobs import BackendError, Job, Status, Steps, Timeout
from .process import Process
from .results import ModelReport, SceneResult, model_report, scene_result
from .server import NEXT_STEP, PROTOCOL, Server

Arrays = Mapping[str, np.ndarray | bytes]
Outcome = tuple[dict[str, Any], dict[str, np.ndarray]]  # the manifest, and the arrays that it names

STALL_SECONDS = 300  # no single step takes this long, even with the largest model on a slow processor
BLOCKED_QUEUE_SECONDS = 15
DELETE_SECONDS = 0.05
ASK_EVERY_SECONDS = 0.015


class Backend:
    """`command` starts Unflat's command line. `prepare` runs before the first job, to update the installation."""

    def __init__(
        self,
        command: Sequence[str],
        log_path: Path,
        online: bool,
        environment: Mapping[str, str] | None = None,
        prepare: Callable[[], Steps[None]] | None = None,
    ) -> None:
        self.command = list(command)
        self.online = online
        self.server: Server | None = None
        self._log_path = log_path
        self._environment = {**(environment or {}), **({} if online else {"HF_HUB_OFFLINE": "1"})}
        self._prepare = prepare
        self._open_jobs = 0

    @property
    def is_idle(self) -> bool:
        return self._open_jobs == 0

    def submit(self, request: Mapping[str, Any], arrays: Arrays | None = None) -> Job[Outcome]:
        """See docs/http-api.md for both arguments. Nothing is sent before the job's first poll."""
        return Job(self._work(_pack(request, arrays or {})))

    def build_scene(self, request: Mapping[str, Any], arrays: Arrays) -> Steps[SceneResult]:
        manifest, members = yield from self.submit(request, arrays)
        return scene_result(manifest, members)

    def manage_models(self, kind: str, device: str, model: str = "auto") -> Steps[ModelReport]:
        """`kind` is models, download or remove."""
        manifest, _ = yield from self.submit({"kind": kind, "model": model, "device": device})
        return model_report(manifest)

    def run_command(self, *words: str) -> Steps[None]:
        """One of the command line's, in a process of its own."""
        yield from self._prepared()
        log_path = self._log_path.with_stem(f"{self._log_path.stem}-command")
        process = Process([*self.command, *words], log_path, self._environment)
        try:
            while process.exit_code is None:
                yield None
            if process.exit_code != 0:
                raise BackendError(process.last_line().removeprefix("Error: "))
        finally:
            process.kill()

    def warm_up(self, request: Mapping[str, Any]) -> Steps[None]:
        """Has the server load what a photo with this model, device and quality will need. An update is left to that."""
        if self._prepare is None:
            yield from self.submit({**request, "kind": "prepare"})

    def stop(self) -> None:
        if self.server is not None:
            self.server.process.kill()
            self.server = None

    def _running_server(self) -> Server:
        if self.server is None or not self.server.is_running:
            self.stop()
            self.server = Server(self.command, self._log_path, self._environment)
        return self.server

    def _prepared(self) -> Steps[None]:
        if self._prepare is not None:
            yield from self._prepare()
            self._prepare = None

    def _work(self, body: bytes) -> Steps[Outcome]:
        self._open_jobs += 1
        try:
            yield from self._prepared()
            while (archive := (yield from self._attempt(self._running_server(), body))) is None:
                self.stop()
        finally:
            self._open_jobs -= 1
        yield None
        return _unpack(archive)

    def _attempt(self, server: Server, body: bytes) -> Steps[bytes | None]:
        """The result's archive, or None if the server is stuck in a job that was cancelled."""
        yield from server.wait_until_ready()
        path = "/jobs/" + json.loads((yield from server.call("POST", "/jobs", body)))["id"]
        is_over = False
        try:
            stall, blocked = Timeout(STALL_SECONDS), Timeout(BLOCKED_QUEUE_SECONDS)
            previous = None
            while True:
                report = json.loads((yield from server.call("GET", path)))
                is_over = report["state"] in {"done", "failed"}
                if report["state"] == "done":
                    return (yield from server.call("GET", f"{path}/result"))
                if report["state"] == "failed":
                    raise BackendError(windows.explained(report["error"]))

                is_queued = report["state"] == "queued"
                is_behind_ours = is_queued and self._open_jobs > 1
                if is_behind_ours or report != previous:
                    stall.reset()
                elif stall.has_expired():
                    raise server.shut_down(f"hung at the step '{report['step']}' and was shut down. {NEXT_STEP}")
                # With no job cancelled, the queue waits only for PyTorch to load, which a restart would repeat.
                if not is_queued or is_behind_ours or not server.has_cancelled_job:
                    blocked.reset()
                elif blocked.has_expired():
                    return None
                previous = report

                ask_again = time.monotonic() + ASK_EVERY_SECONDS
                while time.monotonic() < ask_again:
                    yield Status(report["step"] or "Waiting", report["progress"])
        finally:
            server.has_cancelled_job |= not is_over
            _delete_job(server, path)


def _delete_job(server: Server, path: str) -> None:
    """Cancels a job and frees its memory. A generator that is being closed cannot yield, so this waits, briefly."""
    deletion = Job(server.call("DELETE", path))
    deadline = time.monotonic() + DELETE_SECONDS
    while not deletion.poll() and time.monotonic() < deadline:
        pass
    deletion.cancel()


def _pack(request: Mapping[str, Any], arrays: Arrays) -> bytes:
    everything = {**arrays, "request": json.dumps({"protocol": PROTOCOL, **request}).encode()}
    members: dict[str, Any] = {
        name: np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value
        for name, value in everything.items()
    }
    archive = io.BytesIO()
    np.savez(archive, **members)
    return archive.getvalue()


def _unpack(archive: bytes) -> Outcome:
    with np.load(io.BytesIO(archive), allow_pickle=False) as members:
        arrays = dict(members)
    return json.loads(arrays.pop("manifest").tobytes()), arrays
