"""`unflat transcode`, which the add-on runs on a video that Blender rendered."""

from pathlib import Path

from unflat.cli import serve


def transcode(
    source: Path, target: Path, display: str = "sRGB", packing: str = "", exit_with_stdin: bool = False
) -> None:
    """Write a video again as MP4, ProRes, WebP or GIF, by the new file's suffix."""
    from unflat.export import video

    if exit_with_stdin:
        serve.watch_stdin()
    video.transcode(source, target, display, packing)
