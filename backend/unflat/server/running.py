"""The server as a process: its socket, and what it does between jobs."""

import asyncio
import os
import socket
from pathlib import Path

import uvicorn
from unflat_models.base import UnflatError

import unflat
from unflat import memory
from unflat.server.app import create_app
from unflat.server.jobs import Jobs

HOST = "127.0.0.1"
TIDY_EVERY_SECONDS = 15.0


def run_server(port: int, token: str, model_folder: Path | None) -> None:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UnflatError(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for its body
    print(f"Unflat {unflat.__version__} is listening on http://{HOST}:{listener.getsockname()[1]}", flush=True)
    asyncio.run(serve_on(listener, token, Jobs(), model_folder))


async def serve_on(listener: socket.socket, token: str, jobs: Jobs, model_folder: Path | None) -> None:
    config = uvicorn.Config(
        create_app(token, jobs, model_folder),
        access_log=False,
        log_level="warning",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
        ws="none",
    )
    housekeeping = asyncio.create_task(_keep_house(jobs))
    await uvicorn.Server(config).serve([listener])
    housekeeping.cancel()


async def _keep_house(jobs: Jobs) -> None:
    while True:
        await asyncio.sleep(TIDY_EVERY_SECONDS)
        jobs.forget_abandoned()
        if jobs.is_idle:
            memory.give_back_freed_memory()
