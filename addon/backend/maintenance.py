"""Set-up, repair and removal, each from start to end."""

from dataclasses import replace

from .client import Backend
from .files import delete
from .installation import Installation
from .installer import Installer
from .jobs import BackendError, Steps, as_part
from .results import ModelReport


def set_up(installer: Installer, python: str, device: str) -> Steps[ModelReport]:
    installed = installer.installation
    notes = yield from as_part(installer.install(python), 0.0, 0.75)
    backend = Backend(installed.command(), installer.log_path, installer.online, installed.variables())
    try:
        report = yield from as_part(fetch_models(backend, device), 0.75, 1.0)
    finally:
        backend.stop()
    installed.mark_ready()
    return replace(report, notes=notes + report.notes)


def fetch_models(backend: Backend, device: str) -> Steps[ModelReport]:
    """The built-in model, which must arrive, then the MoGe-2 that suits the device, which need not."""
    report = yield from as_part(backend.manage_models("download", device, "builtin"), 0.0, 0.3)
    try:
        return (yield from as_part(backend.manage_models("download", device, "auto"), 0.3, 1.0))
    except BackendError as error:
        note = f"MoGe-2 could not be installed, so Unflat uses its built-in model. {error}"
        return replace(report, notes=[*report.notes, note])


def repair(installer: Installer, python: str, device: str) -> Steps[ModelReport]:
    """Downloads the packages anew, since an installed file and its copy in uv's cache are one file on disk."""
    installed = installer.installation
    installer.check_needs(python)
    installed.record.unlink(missing_ok=True)
    yield from as_part(delete([installed.downloads, installed.pythons]), 0.0, 0.03)
    return (yield from as_part(set_up(installer, python, device), 0.03, 1.0))


def remove(installed: Installation) -> Steps[None]:
    installed.record.unlink(missing_ok=True)
    yield from delete(installed.folders)
