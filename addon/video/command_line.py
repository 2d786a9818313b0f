"""`blender -c unflat video`: photos to videos with no window."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from .. import connection
from ..backend.files import disk_errors_explained
from ..backend.jobs import POLL_SECONDS, Job, JobError, Steps
from ..blender.file_choice import PICTURE_SUFFIXES
from ..importing.operators import PAIR_SIZES, PROJECTIONS
from ..photo import options
from ..setup import preferences
from ..shots import shot_properties
from . import formats

LOG_EVERY_SECONDS = 5
INTERRUPTED = 130
READING = ("whole_picture", "projection", "pair")  # the options that say how a file is laid out

_handles: list[Any] = []


def _word(identifier: str) -> str:
    return identifier.lower().replace("_", "-")


def _identifier(word: str) -> str:
    return word.upper().replace("-", "_")


def _choice(items: Any) -> dict[str, Any]:
    return {"type": _word, "choices": [_word(item[0]) for item in items]}


def _within(kind: type, low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low:g} to {high:g}")
        return kind(text)

    return number


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="blender -c unflat")
    about = "Turn photos into parallax videos: one each, or one slideshow."
    video = parser.add_subparsers(required=True).add_parser("video", help=about, description=about)
    add = video.add_argument
    add("photos", nargs="+", type=Path, metavar="PHOTO", help="a picture file, or a folder of them")
    add("-o", "--output", required=True, type=Path, metavar="OUT", help="a video, or a folder for one video a photo")
    add("--move", **_choice(shot_properties.PRESETS), help="default: orbit, or varied moves in a slideshow")
    add("--shape", **_choice(shot_properties.SHAPES), default="wide", help="default: wide; portrait is 4:5")
    add("--fit", action="store_true", help="show the whole photo, between black bars")
    add("--seconds", type=_within(float, *shot_properties.SECONDS), default=4, help="for each photo; default: 4")
    add("--fps", type=_within(float, 1, 120), default=24, help="frames a second, such as 25 or 29.97; default: 24")
    add("--music", type=Path, metavar="FILE", help="a sound file, which fades out as the video ends")
    captions = video.add_mutually_exclusive_group().add_argument
    captions("--caption", action="append", metavar="TEXT", help="give it once for each photo, in their order")
    captions("--captions", type=Path, metavar="FILE", help="a text file, with a line for each photo")
    add("--size", type=_within(int, 16, 4320), default=1080, help="pixels on the shorter side; default: 1080")
    add("--dissolve", type=_within(float, 0, 60), default=shot_properties.DISSOLVE_SECONDS, help="seconds; 0 cuts")
    add("--stereo", **_choice(shot_properties.STEREO_MODES), default="none")
    add("--format", choices=[suffix[1:] for suffix in formats.SUFFIXES], default="mp4", help="where OUT has no suffix")
    add("--quality", **_choice(options.QUALITIES), default="standard", help="of the depth")
    add("--whole-picture", action="store_true", help="keep a border or bars that are part of the file")
    add("--projection", choices=[name.lower() for name, *_ in PROJECTIONS], default="auto", help="the kind of picture")
    add("--pair", choices=[name.lower() for name, *_ in PAIR_SIZES], default="auto", help="half if a pair is squeezed")
    add("--overwrite", action="store_true", help="replace videos that exist")
    return parser


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _run(title: str, steps: Steps[Any]) -> Any:
    job, last_line = Job(steps), -float("inf")
    try:
        while not job.poll():
            if time.monotonic() - last_line > LOG_EVERY_SECONDS:
                last_line = time.monotonic()
                _say(f"{title}: {job.step}, {job.progress:.0%}")
            time.sleep(POLL_SECONDS)
    finally:
        job.cancel()
    return job.result()


def _videos(arguments: argparse.Namespace) -> dict[Path, list[Path]]:
    from . import batch

    files = list(batch.photo_files([path.absolute() for path in arguments.photos], PICTURE_SUFFIXES.split(";")))
    if not files:
        raise JobError(f"There are no photos in {', '.join(map(str, arguments.photos))}")
    output, suffix = arguments.output.absolute(), f".{arguments.format}"
    is_one_photo = len(arguments.photos) == 1 and not arguments.photos[0].is_dir()
    if not output.is_dir() and (is_one_photo or formats.names_a_format(output)):
        return {formats.video_path(output, suffix): files}
    return batch.one_each(files, output, suffix)


def _captions(arguments: argparse.Namespace, files: list[Path]) -> dict[Path, str]:
    if (texts := arguments.caption) is None and arguments.captions is None:
        return {}
    if texts is None:
        try:
            with disk_errors_explained():
                texts = arguments.captions.read_text("utf-8-sig").splitlines()
        except UnicodeDecodeError as error:
            raise JobError(f"Save {arguments.captions} as UTF-8 text") from error
    if len(texts) < len(files) or any(text.strip() for text in texts[len(files) :]):
        raise JobError(
            f"Give one caption for each photo, or an empty one. Photos: {len(files)}, captions: {len(texts)}"
        )
    return {file: text.strip() for file, text in zip(files, texts, strict=False)}


def _make_videos(arguments: argparse.Namespace, fail: Callable[[str], None]) -> None:
    from ..importing import importing
    from . import batch

    values = {option.name: option.definition.keywords["default"] for option in options.IMPORT_OPTIONS}
    values["quality"] = arguments.quality.upper()
    shot = {"shape": _identifier(arguments.shape), "use_fit": arguments.fit, "seconds": arguments.seconds}
    videos = _videos(arguments)
    recipe = batch.Recipe(
        choices=importing.Choices(
            values, preferences.request_defaults() | {name: getattr(arguments, name) for name in READING}
        ),
        shot=shot | ({"preset": _identifier(arguments.move)} if arguments.move else {}),
        dissolve_seconds=arguments.dissolve,
        short_side=arguments.size,
        stereo=_identifier(arguments.stereo),
        overwrite=arguments.overwrite,
        fps=arguments.fps,
        music=arguments.music and arguments.music.absolute(),
        captions=_captions(arguments, [file for files in videos.values() for file in files]),
    )
    reporter = batch.Reporter(_run, lambda note: _say(f"Note: {note}"), fail, lambda path: print(path, flush=True))
    batch.make_videos(videos, recipe, reporter)


def main(words: list[str]) -> int:
    """The exit status: 1 if any photo or video failed."""
    failures = []

    def fail(message: str) -> None:
        failures.append(message)
        _say(f"Error: {message}")

    try:
        _make_videos(_parser().parse_args(words), fail)
    except SystemExit as request:  # from the parser
        return int(request.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except JobError as error:
        fail(str(error))
    finally:
        connection.shutdown()
    return int(bool(failures))


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("unflat", main))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
