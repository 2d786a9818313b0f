"""A child process whose output goes to a log file, since a pipe cannot be read on Windows without blocking."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import windows
from .jobs import BackendError
from .platforms import Platform, absolute

# These describe Blender's Python, and would mix its packages into the backend's.
HOST_PYTHON_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "CONDA_PREFIX")
PATH_VARIABLES = ("HF_HOME", "SSL_CERT_FILE")
EXIT_SECONDS = 0.1
BACKGROUND_NICENESS = 5


def child_environment(additions: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in HOST_PYTHON_VARIABLES}
    inherited |= {name: str(absolute(inherited[name])) for name in PATH_VARIABLES if inherited.get(name)}
    if _is_blenders_bundle(inherited.get("SSL_CERT_FILE", "")):
        del inherited["SSL_CERT_FILE"]
    return {**inherited, "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1", "NO_COLOR": "1", **additions}


def _is_blenders_bundle(certificates: str) -> bool:
    """blender.org's builds name their own certifi bundle, which would hide the system's certificates.

    The prefix alone does not tell: for a Linux distribution's Blender it is /usr, where a company's bundle may lie.
    """
    path = Path(certificates)
    return path.parent.name == "certifi" and path.resolve().is_relative_to(Path(sys.prefix).resolve())


class Process:
    """Its standard input is a pipe that only we hold, so it sees the end of input even if Blender crashes."""

    def __init__(
        self, command: Sequence[str], log_path: Path, environment: Mapping[str, str], folder: Path | None = None
    ) -> None:
        self._log_path = log_path
        try:
            log_path.parent.mkdir(parents=True, exist_ok=True)
            with log_path.open("ab", buffering=0) as log:
                log.write(f"\n> {subprocess.list2cmdline(command)}\n".encode(errors="replace"))
                self._log_start = log.tell()
                self._child = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=subprocess.STDOUT,
                    cwd=folder or log_path.parent,
                    env=child_environment(environment),
                    **Platform.current().process_flags(),
                )
        except OSError as error:
            raise BackendError(
                windows.explained(f"Could not start {command[0]}: {error.strerror}", str(error))
            ) from error
        self._end_family = windows.tie_family(self.pid)

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""
        return self._child.poll()

    def output(self) -> str:
        """All that it has written so far."""
        with contextlib.suppress(OSError), self._log_path.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")
        return ""

    def last_line(self) -> str:
        lines = self.output().strip().splitlines()
        return lines[-1].strip() if lines else f"exit code {self.exit_code}"

    def give_way(self) -> None:
        """Lets Blender's interface go first. Windows favours the window in front by itself."""
        if hasattr(os, "setpriority"):
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.pid, os.getpriority(os.PRIO_PROCESS, 0) + BACKGROUND_NICENESS)

    def kill(self) -> None:
        assert self._child.stdin is not None
        self._child.stdin.close()
        self._child.kill()
        self._end_family()
        with contextlib.suppress(subprocess.TimeoutExpired):  # subprocess reaps a slow one later
            self._child.wait(EXIT_SECONDS)
