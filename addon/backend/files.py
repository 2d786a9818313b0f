"""Work on the disk that neither holds Blender up nor ends in a traceback."""

import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .jobs import JobError, Status, Steps, Timeout
from .platforms import Platform

SLICE_SECONDS = 0.04
SHARING_VIOLATION = 32
IN_USE_SECONDS = 10  # Windows keeps the libraries of a killed process mapped for a while


@contextmanager
def disk_errors_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise JobError(f"Could not change {error.filename or 'a file'}: {error.strerror or error}") from error


def refuse_if_in_use(path: Path) -> None:
    """Windows replaces no file that a program has open, and will not even give it its own name."""
    try:
        path.rename(path)
    except OSError as error:
        if getattr(error, "winerror", None) == SHARING_VIOLATION:
            raise JobError(f"Cannot replace {path}: another program has it open. Close it there first") from error


def delete(folders: list[Path]) -> Steps[None]:
    """Deletes a little at a time: an environment has tens of thousands of files."""
    platform = Platform.current()
    slice_end = time.monotonic() + SLICE_SECONDS
    for index, folder in enumerate(folders):
        for is_waiting in _delete_entries(platform.long_path(folder)) if folder.is_dir() else ():
            if is_waiting or time.monotonic() > slice_end:
                yield Status("Removing files", index / len(folders))
                slice_end = time.monotonic() + SLICE_SECONDS


def _delete_entries(folder: str) -> Iterator[bool]:
    if _is_link(folder):
        yield from _once_free(Path(folder).unlink)
        return
    with os.scandir(folder) as listing:
        entries = list(listing)
    for entry in entries:
        yield from _delete_entries(entry.path) if entry.is_dir() else _once_free(Path(entry.path).unlink)
    yield from _once_free(Path(folder).rmdir)


def _once_free(remove: Callable[[], None]) -> Iterator[bool]:
    """Yields True after each try that found the entry in use, and False once it is gone."""
    timeout = Timeout(IN_USE_SECONDS)
    while True:
        try:
            remove()
        except OSError as error:
            # A deleted file that is still open keeps its folder from being empty.
            is_in_use = isinstance(error, PermissionError) or error.errno == errno.ENOTEMPTY
            if not is_in_use or timeout.has_expired():
                raise
        else:
            break
        yield True
    yield False


def _is_link(folder: str) -> bool:
    """Also true of the junctions that uv makes on Windows, which is_symlink overlooks."""
    status = os.lstat(folder)
    return Path(folder).is_symlink() or bool(getattr(status, "st_reparse_tag", 0))
