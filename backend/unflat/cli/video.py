"""`unflat transcode`, which the add-on runs on a video that Blender rendered."""

from pathlib import Path


def transcode(source: Path, target: Path) -> None:
    """Write a video again as ProRes, WebP or GIF, by the new file's suffix."""
    from unflat.export import video

    video.transcode(source, target)
