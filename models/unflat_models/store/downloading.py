"""Downloads that outlast a broken connection. The hub's own client gives up after five seconds, and starts anew."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.request import getproxies

from huggingface_hub import constants, get_session

PATIENCE_SECONDS = 120  # without a byte
PAUSE_SECONDS = 2
SILENCE_SECONDS = 20
WHOLE, NOTHING_LEFT = 200, 416  # HTTP statuses, in answer to a range
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


class DownloadFailed(Exception):
    """Its text is the cause, for the user."""


class _Interrupted(DownloadFailed):
    pass


def download(url: str, part: Path, report: Callable[[int], None]) -> None:
    """Appends to `part` what it lacks. `report` gets its size, also while the connection is awaited."""
    deadline = 0.0  # with no connection at all there is nothing to wait for
    with part.open("ab") as file:
        while True:
            try:
                for offset, chunk in _chunks(url, file.tell()):
                    if offset < file.tell():
                        file.seek(file.truncate(offset))
                    file.write(chunk)
                    deadline = time.monotonic() + PATIENCE_SECONDS
                    report(file.tell())
                return
            except _Interrupted:
                if time.monotonic() > deadline:
                    raise
            report(file.tell())
            time.sleep(PAUSE_SECONDS)


def _chunks(url: str, offset: int) -> Iterator[tuple[int, bytes]]:
    """Each with its place in the file. A server may ignore the range, and begin at 0."""
    headers = {"Range": f"bytes={offset}-", "Accept-Encoding": "identity"}
    try:
        with get_session().stream("GET", url, headers=headers, timeout=SILENCE_SECONDS) as response:
            if response.is_success:
                offset *= response.status_code != WHOLE
                for chunk in response.iter_bytes():
                    yield offset, chunk
                    offset += len(chunk)
    except Exception as error:  # the client passes on the errors of whichever transport it used
        raise _Interrupted(_cause(error)) from error
    if not response.is_success and response.status_code != NOTHING_LEFT:
        failure = _Interrupted if response.status_code in PASSING_STATUSES else DownloadFailed
        raise failure(f"the model hub answered with HTTP status {response.status_code}. Try again later.")


def _cause(error: Exception) -> str:
    """It never quotes a proxy's address, which may hold a password."""
    if constants.HF_HUB_OFFLINE:
        return "online access is switched off."
    if isinstance(error, ValueError) and "proxy" in str(error):
        return "this computer's proxy is of a kind that cannot be used. Give it as http:// or socks5://."
    if getproxies().keys() & {"all", "https"}:
        return "the model hub could not be reached through this computer's proxy. Check the proxy and try again."
    return "the model hub did not send it. Check the internet connection and try again."
