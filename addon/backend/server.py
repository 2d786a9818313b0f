"""One running backend process, and the calls to it."""

import json
import re
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import loopback, windows
from .jobs import BackendError, Status, Steps, Timeout
from .process import Process

PROTOCOL = 1
SERVE_ARGUMENTS = ("serve", "--port", "0", "--exit-with-stdin")
ADDRESS_LINE = re.compile(r"is listening on http://127\.0\.0\.1:(\d+)\s")
START_SECONDS = 90
SILENCE_SECONDS = 45  # loading PyTorch past a virus scanner holds a healthy server up for many seconds
NEXT_STEP = "Try again; the log in Unflat's preferences has the details"


class Server:
    def __init__(self, command: Sequence[str], log_path: Path, environment: Mapping[str, str]) -> None:
        self._token = secrets.token_urlsafe(32)
        self._port = 0
        self._is_checked = False
        self.has_cancelled_job = False  # which it may still be busy with
        self.process = Process([*command, *SERVE_ARGUMENTS], log_path, {**environment, "UNFLAT_TOKEN": self._token})

    @property
    def is_running(self) -> bool:
        return self.process.exit_code is None

    def wait_until_ready(self) -> Steps[None]:
        timeout = Timeout(START_SECONDS)
        while not self._port:
            if found := ADDRESS_LINE.search(self.process.output()):
                self._port = int(found[1])
            elif not self.is_running:
                raise self.shut_down(
                    f"did not start ({self.process.last_line()}). Press Repair in Unflat's preferences"
                )
            elif timeout.has_expired():
                raise self.shut_down(f"did not start within {START_SECONDS} seconds. {NEXT_STEP}")
            else:
                yield Status("Starting Unflat", 0.0)
        if not self._is_checked:
            health = json.loads((yield from self.call("GET", "/health")))
            if health.get("protocol") != PROTOCOL:
                raise self.shut_down(
                    f"is version {health.get('version')}, which does not match this add-on. "
                    "Press Repair in Unflat's preferences, or update the one that UNFLAT_EXECUTABLE names"
                )
            self._is_checked = True

    def call(self, method: str, path: str, body: bytes = b"") -> Steps[bytes]:
        """The body of a good answer. A server that gives none at all is ended, so the next job gets a new one."""
        try:
            if not self.is_running:  # another program may have its port by now
                raise ConnectionError
            response = yield from loopback.call(self._port, self._token, method, path, body, SILENCE_SECONDS)
        except TimeoutError:
            raise self.shut_down(f"stopped answering and was shut down. {NEXT_STEP}") from None
        except OSError:
            raise self.shut_down(f"stopped unexpectedly, perhaps for lack of memory. {NEXT_STEP}") from None
        if response.status >= 300:
            raise BackendError(_refusal(response))
        return response.body

    def shut_down(self, reason: str) -> BackendError:
        self.process.kill()
        return BackendError(windows.explained(f"Unflat's backend {reason}"))


def _refusal(response: loopback.Response) -> str:
    try:
        return json.loads(response.body)["error"]
    except (ValueError, KeyError):
        return f"Unflat's backend failed with HTTP status {response.status}. {NEXT_STEP}"
