"""This Blender's backend. The program comes from the environment or from set-up, never from a .blend file."""

import contextlib
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import bpy

from .backend.installation import Installation, State
from .backend.installer import Installer
from .backend.jobs import BackendError
from .backend.platforms import Platform, absolute, data_folder

if TYPE_CHECKING:
    from .backend.client import Backend

LOGS_KEPT = 5

_backend: "Backend | None" = None


def own_executable() -> str:
    """A backend that the user installed themselves, which set-up leaves alone."""
    named = os.environ.get("UNFLAT_EXECUTABLE", "")
    return named and str(absolute(shutil.which(named) or named))


def installation() -> Installation:
    return Installation(data_folder(os.environ), Path(__file__).with_name("bundle"), Platform.current())


def installer() -> Installer:
    return Installer(installation(), log_path(), bpy.app.online_access)


def is_set_up() -> bool:
    return bool(own_executable()) or installation().state() in {State.READY, State.OUTDATED}


def log_path() -> Path:
    """One log for each Blender, since two may run at once."""
    return Path(bpy.utils.extension_path_user(__package__, path="logs", create=True)) / f"unflat-{os.getpid()}.log"


def logs() -> list[Path]:
    """Newest first."""
    return sorted(log_path().parent.glob("unflat-*.log"), key=lambda path: path.stat().st_mtime, reverse=True)


def backend() -> "Backend":
    """Raises BackendError before set-up."""
    global _backend
    from .backend.client import Backend

    if not is_set_up():
        raise BackendError("Unflat is not set up yet. Press Set Up in the sidebar's Unflat tab, or in its preferences")
    installed = installation()
    command = [own_executable()] if own_executable() else installed.command()
    online = bpy.app.online_access
    if _backend is not None and _backend.is_idle and (_backend.command, _backend.online) != (command, online):
        shutdown()
    if _backend is None:
        _delete_old_logs()
        if own_executable():
            _backend = Backend(command, log_path(), online)
        else:
            update = installer().update if installed.state() is State.OUTDATED else None
            _backend = Backend(command, log_path(), online, installed.variables(), update)
    return _backend


def shutdown() -> None:
    global _backend
    if _backend is not None:
        _backend.stop()
        _backend = None


def _delete_old_logs() -> None:
    for path in logs()[LOGS_KEPT:]:
        with contextlib.suppress(OSError):  # another Blender on Windows still writes to it
            path.unlink()
