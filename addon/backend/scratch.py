"""Folders for files on their way to the artist's. None outlasts Blender, and no message names one."""

import errno
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from .jobs import JobError
from .platforms import Platform

JANITOR = Path(__file__).with_name("janitor.py")
SCRATCH_PATH = re.compile(r"""(\b[A-Za-z]:)?[\\/][^":\n]*?\.unflat-[0-9a-f]{8}[^\s'":,]*""")
FULL_BYTES = 1 << 16  # a disk with less left is full


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Tells whatever goes wrong as a fault in writing the target."""
    try:
        yield
    except OSError as error:
        raise JobError(f"Cannot write {target}: {error.strerror or error}") from error
    except JobError as error:
        raise type(error)(SCRATCH_PATH.sub(lambda _: str(target), str(error))) from error


@contextmanager
def scratch_folder(parent: Path, mode: int = 0o777) -> Iterator[Path]:
    """For files that are then moved out. On Windows, those from one of tempfile's would stay their owner's alone."""
    folder = parent.absolute() / f".unflat-{secrets.token_hex(4)}"
    with _janitor_of(folder):
        folder.mkdir(mode)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def private_folder(temporary_files: str) -> Iterator[Path]:
    """For Blender to write in. It seldom says that the disk is full, so any failure is checked for that."""
    with scratch_folder(Path(temporary_files), 0o700) as folder:
        try:
            yield folder
        except (OSError, RuntimeError, JobError):
            refuse_if_full(folder)
            raise


def check_writable(folder: Path) -> None:
    """Says before long work what would otherwise come out after it."""
    with scratch_folder(folder):
        pass


def refuse_if_full(private: Path) -> None:
    """Some of Blender's writers leave a file cut short, and report nothing."""
    if shutil.disk_usage(private).free < FULL_BYTES:
        raise OSError(errno.ENOSPC, "No space left on the disk that holds temporary files")


@contextmanager
def _janitor_of(folder: Path) -> Iterator[None]:
    command = [sys.executable, "-I", "-S", str(JANITOR), str(folder)]
    flags = Platform.current().process_flags()
    with Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, **flags) as janitor:
        try:
            yield
        finally:
            janitor.kill()
