"""Named arrays as one .npz, which is how requests, results and stored estimates travel."""

import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

Members = Mapping[str, np.ndarray | bytes | dict[str, Any]]  # a dict travels as JSON


class TooLarge(ValueError):
    pass


def pack(members: Members) -> bytes:
    arrays: dict[str, Any] = {}
    for name, member in members.items():
        content = json.dumps(member).encode() if isinstance(member, dict) else member
        arrays[name] = np.frombuffer(content, np.uint8) if isinstance(content, bytes) else content
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    return archive.getvalue()


def unpack(data: bytes, max_bytes: int) -> dict[str, np.ndarray]:
    """Raises ValueError for anything but a sound archive. Never runs a pickle."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > max_bytes:
                raise TooLarge
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
    except TooLarge:
        raise
    except Exception as error:  # zip, zlib and numpy each have errors of their own
        raise ValueError(str(error)) from error
