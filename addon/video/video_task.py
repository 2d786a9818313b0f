"""This session's videos, and how the last render in the background ended."""

from dataclasses import dataclass, field
from pathlib import Path

import bpy

from ..backend.jobs import Job, JobError, Steps
from ..blender import file_choice
from ..controls import progress
from . import formats


@dataclass
class VideoState:
    videos: list[Path] = field(default_factory=list)  # the last one last. A path to open never comes from a .blend.
    error: str = ""


state = VideoState()


def render(scene: bpy.types.Scene, target: Path, short_side: int, stereo: str | None = None, *, wait: bool) -> None:
    """Raises JobError for a failure before it returns. A later one is kept for the panel."""
    job = Job(_recorded(scene, target, short_side, stereo))
    if not wait and not job.poll():  # the first poll copies the scene, which needs the operator's context
        progress.drive(job)
        return
    try:
        job.result()
    finally:
        state.error = ""  # the caller reports it


def free_path(scene: bpy.types.Scene) -> Path:
    """Beside the last video or the .blend, under a name that no file has yet."""
    videos = state.videos
    neighbour = videos[-1] if videos else Path(bpy.data.filepath) if bpy.data.filepath else None
    folder = neighbour.parent if neighbour else Path.home()
    suffix = videos[-1].suffix if videos and videos[-1].suffix not in formats.STILLS else formats.MP4
    return file_choice.free_path(folder, bpy.path.clean_name(scene.camera.name), suffix)


def _recorded(scene: bpy.types.Scene, target: Path, short_side: int, stereo: str | None) -> Steps[None]:
    from . import rendering

    state.error = ""
    try:
        yield from rendering.render(scene, target, short_side, stereo)
    except JobError as error:
        state.error = str(error)
        raise
    state.videos.append(target)
