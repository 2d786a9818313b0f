"""Writes the pictures of a photo that the backend has taken apart."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

from ..backend.files import scratch_folder
from ..backend.jobs import JobError
from .files import plain_name


def write(files: Mapping[str, bytes], parent: Path, photo_name: str) -> Path:
    """Into a new folder, which appears only once it is whole. So nothing is ever replaced."""
    stem = f"{plain_name(photo_name)}_layers"
    folders = (parent / (stem if number == 1 else f"{stem}_{number}") for number in count(1))
    try:
        with scratch_folder(parent) as draft:
            for name, data in files.items():
                (draft / plain_name(name)).write_bytes(data)
            return draft.rename(next(folder for folder in folders if not folder.exists()))
    except OSError as error:
        raise JobError(f"Cannot write into {parent}: {error.strerror}") from error
