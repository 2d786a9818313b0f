"""The kinds of video file, and the ways to pack two eyes into one picture."""

from pathlib import Path

import bpy

from ..backend.files import refuse_if_in_use
from ..backend.jobs import JobError
from ..backend.scratch import writing

MP4, LOSSLESS = ".mp4", ".mkv"  # Blender writes these itself. The backend makes the others from the second.
STILLS = {".jpg": "JPEG", ".png": "PNG"}
TAGGED = (MP4, ".mov")  # these say which display they are for, and the others are in sRGB
SUFFIXES = (*TAGGED, ".webp", ".gif", *STILLS)
# A name that ends in one of these asks for that format, and is not a name with a dot in it.
UNSUPPORTED = (".avi", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".ogv", ".apng", ".jpeg")
# Ours, and Blender's name for each.
STEREO_MODES = {"SIDE_BY_SIDE": "SIDEBYSIDE", "HALF_SIDE_BY_SIDE": "SIDEBYSIDE", "ANAGLYPH": "ANAGLYPH"}
PACKINGS = {"SIDEBYSIDE": "side-by-side", "TOPBOTTOM": "top-bottom"}  # those that a file can flag


def eye_layout(render: bpy.types.RenderSettings, stereo: str | None) -> dict[str, str | bool]:
    """Settings of Blender's Stereo 3D, or none for one eye. One file holds both, even if the scene would write two."""
    if stereo == "NONE" or (stereo is None and not render.use_multiview):
        return {}
    own = render.image_settings.stereo_3d_format
    if stereo is None and render.image_settings.views_format == "STEREO_3D":
        mode, is_squeezed, is_crossed = own.display_mode, own.use_squeezed_frame, own.use_sidebyside_crosseyed
    else:
        mode, is_squeezed, is_crossed = STEREO_MODES[stereo or "SIDE_BY_SIDE"], stereo == "HALF_SIDE_BY_SIDE", False
    return {"display_mode": mode, "use_squeezed_frame": is_squeezed, "use_sidebyside_crosseyed": is_crossed}


def packing_of(layout: dict[str, str | bool]) -> str:
    """As the backend takes it. Empty if no flag describes it."""
    is_crossed = layout.get("display_mode") == "SIDEBYSIDE" and layout["use_sidebyside_crosseyed"]
    return "" if is_crossed else PACKINGS.get(str(layout.get("display_mode")), "")


def display_of(scene: bpy.types.Scene) -> bpy.types.ColorManagedDisplaySettings:
    """That for which its files are written."""
    settings = scene.render.image_settings
    return (settings if settings.color_management == "OVERRIDE" else scene).display_settings


def names_a_format(path: Path) -> bool:
    return path.suffix.lower() in (*SUFFIXES, *UNSUPPORTED)


def video_path(path: Path, default_suffix: str = MP4) -> Path:
    """With a suffix, if it lacks one."""
    if path.suffix.lower() in UNSUPPORTED:
        raise JobError(f"Unflat writes no {path.suffix} videos. End the name in one of {', '.join(SUFFIXES)}")
    return path if names_a_format(path) else Path(f"{path}{default_suffix}")


def with_format(path: Path, suffix: str) -> Path:
    return path.with_suffix(suffix) if names_a_format(path) else video_path(path, suffix)


def check_target(target: Path, replace: bool) -> None:
    with writing(target):
        if target.is_dir():
            raise JobError(f"Cannot write {target}: it is a folder")
        if not replace and (target.exists() or target.is_symlink()):
            raise JobError(f"{target} already exists. Ask for --overwrite to replace it")
        refuse_if_in_use(target)
        nearest = next((folder for folder in target.parents if folder.exists()), None)
        if nearest is not None and not nearest.is_dir():
            raise JobError(f"Cannot write {target}: {nearest} is a file, not a folder")
