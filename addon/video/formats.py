"""The kinds of video file, and the ways to pack two eyes into one picture."""

from pathlib import Path

from ..backend.files import disk_errors_explained, refuse_if_in_use
from ..backend.jobs import JobError

MP4 = ".mp4"  # Blender writes this itself. The backend makes the others from a lossless render.
SUFFIXES = (MP4, ".mov", ".webp", ".gif")
# A name that ends in one of these asks for that format, and is not a name with a dot in it.
UNSUPPORTED = (".avi", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".ogv", ".apng", ".png", ".jpg", ".jpeg")
STEREO_MODES = {"SIDE_BY_SIDE": "SIDEBYSIDE", "ANAGLYPH": "ANAGLYPH"}  # ours, and Blender's name for each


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
    with disk_errors_explained():
        if target.is_dir():
            raise JobError(f"Cannot write {target}: it is a folder")
        if not replace and (target.exists() or target.is_symlink()):
            raise JobError(f"{target} already exists. Ask for --overwrite to replace it")
        refuse_if_in_use(target)
        nearest = next((folder for folder in target.parents if folder.exists()), None)
        if nearest is not None and not nearest.is_dir():
            raise JobError(f"Cannot write {target}: {nearest} is a file, not a folder")
