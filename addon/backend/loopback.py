"""HTTP calls to this computer that never wait.

http.client blocks on a server that has stopped reading, and urllib obeys proxy settings, so the bytes go over a
non-blocking socket and http.client only parses the answer.
"""

import http.client
import io
import select
import socket
import time
from dataclasses import dataclass

from .jobs import Steps, Timeout

HOST = "127.0.0.1"
SLICE_SECONDS = 0.04  # the longest that one step keeps moving bytes
READY_SECONDS = 0.005  # a healthy server answers within this, which saves a whole poll
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes


def call(port: int, token: str, method: str, path: str, body: bytes, silence_seconds: float) -> Steps[Response]:
    """Raises TimeoutError when no byte moves for silence_seconds, and another OSError when the line breaks."""
    head = (
        f"{method} {path} HTTP/1.1\r\nHost: {HOST}:{port}\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: application/octet-stream\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    unsent = memoryview(head.encode("ascii") + body)
    received = _Received()
    timeout = Timeout(silence_seconds)
    with socket.socket() as sock:
        sock.setblocking(False)
        sock.connect_ex((HOST, port))
        slice_end = time.monotonic() + SLICE_SECONDS
        while True:
            # Windows reports a refused connection in the third list.
            readable, writable, failed = select.select([sock], [sock] if unsent else [], [sock], READY_SECONDS)
            if failed:
                raise ConnectionRefusedError
            if readable:  # before sending more, since a refusal may come ahead of the body's end
                chunk = sock.recv(CHUNK_BYTES)
                received.write(chunk)
                if not chunk:
                    return received.response()
                unsent = unsent[:0]
            elif writable:
                unsent = unsent[sock.send(unsent[:CHUNK_BYTES]) :]

            has_moved = bool(readable or writable)
            if has_moved:
                timeout.reset()
            elif timeout.has_expired():
                raise TimeoutError
            if not has_moved or time.monotonic() > slice_end:
                yield None
                slice_end = time.monotonic() + SLICE_SECONDS


class _Received(io.BytesIO):
    """The server's bytes, in the shape of the socket that http.client expects to read them from."""

    def makefile(self, mode: str) -> io.BytesIO:
        self.seek(0)
        return self

    def response(self) -> Response:
        answer = http.client.HTTPResponse(self)  # type: ignore[arg-type]
        try:
            answer.begin()
            return Response(answer.status, answer.read())
        except http.client.HTTPException as error:
            raise ConnectionError("the answer broke off") from error
