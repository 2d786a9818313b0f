"""The `unflat` command. Its modules import little until a command runs, so that help appears at once."""

import gc
import logging
import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import Annotated

import typer

import unflat
from unflat import memory
from unflat.cli import converting, models, photos, serve, terminal, training, video

GC_THRESHOLD = 100_000  # at Python's 700, importing torch spends a fifth of its time looking for cycles

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(photos.mesh)
app.command()(photos.points)
app.command()(photos.splats)
app.command()(photos.depth)
app.command()(serve.serve)
app.command(hidden=True)(video.transcode)
app.command(hidden=True)(converting.convert)
app.add_typer(models.app, name="models")
app.command()(training.render)
app.command()(training.train)
app.command()(training.evaluate)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"Unflat {unflat.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn one photo into a 3D scene that a camera can move through."""


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    memory.reuse_freed_memory()
    warnings.filterwarnings("ignore", module=r"PIL\.")  # about odd tags, which the user can do nothing about
    for package in ("unflat", "unflat_models"):
        logging.getLogger(package).addHandler(terminal.Notes())
    if sys.argv[1:2] not in (["mesh"], ["points"], ["splats"], ["depth"], ["serve"]):
        sys.exit(run_command())
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a file being written is cleared away
    _exit_at_once(run_command())


def run_command(words: list[str] | None = None) -> int:
    """The exit status. Without words it reads the process's own, and expands their wildcards on Windows."""
    try:
        app(words, prog_name="unflat")
    except SystemExit as request:
        if isinstance(request.code, str):
            terminal.say(request.code)
            return 1
        return request.code or 0
    except Exception as error:
        terminal.report(error)
        return 1
    return 0


def _exit_at_once(status: int) -> None:
    """Every file is closed by now, and taking torch apart would cost as long as a draft does."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)
