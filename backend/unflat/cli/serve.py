"""`unflat serve`."""

import os
import secrets
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer
from unflat_models.base import UnflatError

from unflat.cli import terminal


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8642,
    exit_with_stdin: Annotated[
        bool, typer.Option("--exit-with-stdin", help="End when standard input closes, as it does with its parent.")
    ] = False,
    model_folder: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A model that requests may name as 'folder'.")
    ] = None,
) -> None:
    """Answer the Blender add-on, on this computer only. The token comes from UNFLAT_TOKEN."""
    token = os.environ.pop("UNFLAT_TOKEN", "").strip() or _show_new_token()
    if exit_with_stdin:
        watch_stdin()

    from unflat.server.running import run_server

    run_server(port, token, model_folder)


def _show_new_token() -> str:
    if not sys.stderr.isatty():
        raise UnflatError("Set UNFLAT_TOKEN: there is no terminal to show a new token on, and a log must not hold one.")
    token = secrets.token_urlsafe(32)
    terminal.say(f"Token: {token}")
    return token


def watch_stdin() -> None:
    # On Windows, loading a library can hang while a thread waits on standard input itself, so wait on a copy.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        try:
            while os.read(pipe, 4096):
                pass
        finally:
            os._exit(0)

    threading.Thread(target=watch, name="parent", daemon=True).start()
