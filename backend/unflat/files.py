"""Reading inputs, and writing outputs so that a failure leaves nothing behind."""

import os
import secrets
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from unflat_models.base import UnflatError

MAX_FILE_BYTES = 2 << 30
SHARING_VIOLATION = 32

Content = bytes | Iterable[bytes | memoryview]  # in pieces, where joining them would double a large array


def read_file(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise UnflatError(f"{path} is a folder, not a file.")
        if path.is_char_device() or path.is_block_device():  # it may never end
            raise UnflatError(f"{path} is a device, not a file.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UnflatError(f"{path} is too large: the limit is {MAX_FILE_BYTES >> 30} GiB.")
        return path.read_bytes()
    except FileNotFoundError:
        raise UnflatError(f"{path} does not exist.") from None
    except OSError as error:
        raise UnflatError(f"Cannot read {path}: {error.strerror}.") from error


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    """Where the path will lead. `new/../photo.jpg` leads nowhere until `new` is made, and then to the photo."""
    try:
        yield Path(os.path.realpath(path.parent)) / path.name  # Path.resolve raises no OSError for a loop
    except OSError as error:
        raise UnflatError(f"Cannot write {path}: {error.strerror}.") from error


def _check_writable(path: Path, place: Path) -> None:
    """Says before the work what would otherwise come out after it."""
    if place.is_dir():
        raise UnflatError(f"Cannot write {path}: it is a folder.")
    folder = next((parent for parent in place.parents if parent.exists()), None)
    if folder is None:
        raise UnflatError(f"Cannot write {path}: there is no such drive.")
    if not folder.is_dir():
        raise UnflatError(f"Cannot write {path}: {folder} is a file, not a folder.")
    if not os.access(folder, os.W_OK):
        raise UnflatError(f"Cannot write {path}: the folder is read-only.")


class Writer:
    """Writes the outputs of one run. None replaces an input or another output, whatever name or link leads to it."""

    def __init__(self, inputs: Iterable[Path], overwrite: bool) -> None:
        self._overwrite = overwrite
        self._kept = {_identity(path): "an input" for path in inputs if path.is_file()}

    def check(self, paths: Iterable[Path]) -> None:
        for path in paths:
            with _writing(path) as place:
                _check_writable(path, place)
                if place.exists() and (role := self._kept.get(_identity(place))):
                    raise UnflatError(f"Will not replace {path}: it is {role} of this run.")
                if os.path.lexists(place) and not self._overwrite:
                    raise UnflatError(f"{path} already exists. Ask for --overwrite to replace it.")
                if place.is_file() and _is_in_use(place):
                    raise UnflatError(f"Cannot replace {path}: another program has it open. Close it there first.")

    def write(self, files: Mapping[Path, Content]) -> None:
        """No file takes its name until all of them are written in full."""
        self.check(files)
        drafts: dict[Path, Path] = {}
        new_folders: set[Path] = set()
        try:
            for path, content in files.items():
                with _writing(path) as place:
                    new_folders |= {folder for folder in place.parents if not folder.exists()}
                    place.parent.mkdir(parents=True, exist_ok=True)
                    drafts[path] = place.with_name(f".unflat-{secrets.token_hex(8)}.part")
                    with drafts[path].open("xb") as file:
                        file.writelines([content] if isinstance(content, bytes) else content)
            self.check(files)  # another run may have been quicker
            for path, draft in drafts.items():
                with _writing(path) as place:
                    self._kept[_identity(draft.replace(place))] = "another output"
        finally:
            _clear_away(drafts.values(), new_folders)


def _is_in_use(path: Path) -> bool:
    """Windows replaces no file that a program has open, and will not even give it its own name."""
    try:
        path.rename(path)
    except OSError as error:
        return getattr(error, "winerror", None) == SHARING_VIOLATION
    return False


def _clear_away(drafts: Iterable[Path], new_folders: Iterable[Path]) -> None:
    for draft in drafts:
        with suppress(OSError):
            draft.unlink()
    for folder in sorted(new_folders, reverse=True):
        with suppress(OSError):  # it stays if it holds anything
            folder.rmdir()


def _identity(path: Path) -> Hashable:
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()  # some network drives number no files
