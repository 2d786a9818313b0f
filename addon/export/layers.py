"""Writes the pictures of a photo that the backend has taken apart."""

from collections.abc import Mapping
from pathlib import Path

import bpy

from ..backend.client import Backend
from ..backend.jobs import JobError, Steps
from ..backend.scratch import scratch_folder
from ..blender.file_choice import free_path
from ..building import rebuilding
from ..photo import kinds, requests
from ..pictures import textures
from .files import plain_name


def write(files: Mapping[str, bytes], parent: Path, photo_name: str) -> Path:
    """Into a new folder, which appears only once it is whole. So nothing is ever replaced."""
    try:
        with scratch_folder(parent) as draft:
            for name, data in files.items():
                (draft / plain_name(name)).write_bytes(data)
            return draft.rename(free_path(parent, f"{plain_name(photo_name)}_layers"))
    except OSError as error:
        raise JobError(f"Cannot write into {parent}: {error.strerror}") from error


def layer_files(backend: Backend, photo: bpy.types.Collection) -> Steps[dict[str, bytes]]:
    """The photo taken apart, by file name. It changes nothing."""
    request = requests.rebuild_request(photo, {"mode": kinds.MESH.id}) | {"kind": "layers"}
    manifest, arrays = yield from backend.submit(*rebuilding.job_of(photo, request, {}, textures.painting_of(photo)))
    return {name: arrays[name].tobytes() for name in manifest["files"]}
