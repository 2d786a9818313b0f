"""The add-on's client against the real server, and against small stand-ins for servers that misbehave."""

import json
import os
import select
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from processes import family, has_ended

BACKEND_PACKAGE = Path(__file__).resolve().parents[2] / "addon" / "backend"

# Answers every call from a table, as a server of another version or with a stuck worker would.
STAND_IN = """
import http.server, json, sys
answers = json.loads(sys.argv[1])
class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answers[self.path]).encode())
    do_GET = do_POST = do_DELETE = answer
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(f"Unflat 9.0 is listening on http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
"""


@pytest.fixture(scope="module")
def log_path(tmp_path_factory):
    return tmp_path_factory.mktemp("logs") / "backend.log"


@pytest.fixture(scope="module")
def backend(addon, log_path):
    backend = addon("backend.client").Backend([os.environ["UNFLAT_EXECUTABLE"]], log_path, online=False)
    yield backend
    backend.stop()


@pytest.fixture
def submit(backend, make_photo):
    path = make_photo()
    arrays = {"photo": path.read_bytes(), "depth_file": path.with_suffix(".npy").read_bytes()}
    return lambda **more: backend.submit({"kind": "mesh", "fov": 60, "faces": 1000}, arrays | more)


@pytest.fixture
def stand_in(addon, tmp_path):
    backends = []

    def start(state, protocol=1):
        answers = {
            "/health": {"version": "9.0", "protocol": protocol},
            "/jobs": {"id": "1"},
            "/jobs/1": {"state": state, "step": "Estimating depth", "progress": 0.4, "error": None},
        }
        command = [sys.executable, "-c", STAND_IN, json.dumps(answers)]
        backends.append(addon("backend.client").Backend(command, tmp_path / "log", online=False))
        return backends[-1]

    yield start
    for backend in backends:
        backend.stop()


@pytest.fixture
def failure(addon):
    return lambda pattern: pytest.raises(addon("backend.jobs").BackendError, match=pattern)


def poll_until(job, condition):
    while not condition():
        assert not job.poll()
        time.sleep(0.01)


def test_a_job_gives_its_arrays_without_a_thread(submit):
    threads = threading.active_count()
    manifest, arrays = submit().result()
    assert manifest["camera"]["fov_x_degrees"] == pytest.approx(60)
    assert arrays["Surface.vertices"].shape[1] == 3
    assert threading.active_count() == threads


def test_a_refusal_comes_in_the_servers_own_words(submit, failure):
    with failure("photo") as caught:
        submit(photo=b"not a picture").result()
    assert "\n" not in str(caught.value)


def test_a_proxy_in_the_environment_is_never_called(submit, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        submit().result()
        assert select.select([proxy], [], [], 0)[0] == []


def test_the_token_is_in_no_command_line_and_no_log(backend, submit, log_path):
    submit().result()
    token = backend.server._token
    words = family(backend.server.process.pid)[0].cmdline()
    assert "serve" in words and token not in " ".join(words) + log_path.read_text("utf-8")


def test_a_photo_may_follow_a_warm_up_at_once(addon, backend, submit):
    warming = addon("backend.jobs").Job(backend.warm_up({"model": "builtin", "quality": "draft"}))
    assert not warming.poll()
    assert submit().result()[0]["kind"] == "mesh" and warming.result() is None


def test_a_killed_backend_gives_a_message_and_the_next_job_works(backend, submit, failure):
    submit().result()
    job = submit()
    assert not job.poll()
    family(backend.server.process.pid)[-1].kill()
    with failure("stopped unexpectedly"):
        job.result()
    assert submit().result()[0]["kind"] == "mesh"


def test_a_frozen_backend_never_blocks_and_is_replaced(addon, backend, submit, failure, monkeypatch):
    submit().result()
    frozen = backend.server
    processes = family(frozen.process.pid)
    for process in processes:
        process.suspend()
    job = submit(clean_plate=bytes(30_000_000))  # far more than the system buffers
    with monkeypatch.context() as patch:
        patch.setattr(addon("backend.server"), "SILENCE_SECONDS", 0.5)
        assert not job.poll()
        with failure("stopped answering"):
            job.result()
    assert submit().result()[0]["kind"] == "mesh"
    assert not frozen.is_running and all(has_ended(process.pid) for process in processes)


def test_cancelling_at_any_step_leaves_the_backend_working(backend, submit):
    submit().result()
    server = backend.server
    for polls in range(6):
        job = submit()
        for _ in range(polls):
            job.poll()
        job.cancel()
        assert job.poll()
        assert backend.is_idle
    assert submit().result()[0]["kind"] == "mesh"
    assert backend.server is server


def test_a_backend_of_another_protocol_is_named(stand_in, failure):
    with failure(r"version 9\.0, which does not match this add-on"):
        stand_in("done", protocol=2).submit({"kind": "models"}).result()


def test_a_job_that_makes_no_progress_ends_the_backend(addon, stand_in, failure, monkeypatch):
    monkeypatch.setattr(addon("backend.client"), "STALL_SECONDS", 0.2)
    backend = stand_in("running")
    with failure("hung at the step 'Estimating depth'"):
        backend.submit({"kind": "mesh"}).result()
    assert not backend.server.is_running


def test_a_backend_stuck_in_a_cancelled_job_is_started_again(addon, stand_in, monkeypatch):
    monkeypatch.setattr(addon("backend.client"), "BLOCKED_QUEUE_SECONDS", 0.2)
    backend = stand_in("queued")
    cancelled = backend.submit({"kind": "mesh"})
    poll_until(cancelled, lambda: cancelled.progress > 0)
    cancelled.cancel()
    stuck = backend.server
    job = backend.submit({"kind": "mesh"})
    poll_until(job, lambda: backend.server is not stuck)
    job.cancel()
    assert not stuck.is_running


def test_a_first_job_waits_in_the_queue_for_as_long_as_any_step_may_take(addon, stand_in, failure, monkeypatch):
    monkeypatch.setattr(addon("backend.client"), "BLOCKED_QUEUE_SECONDS", 0.05)
    monkeypatch.setattr(addon("backend.client"), "STALL_SECONDS", 0.5)
    backend = stand_in("queued")
    job = backend.submit({"kind": "mesh"})
    job.poll()
    first = backend.server
    while not job.poll():
        assert backend.server is first
        time.sleep(0.01)
    with failure("hung at the step"):
        job.result()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["/no such folder/unflat"], "Could not start /no such folder/unflat"),
        ([sys.executable, "-c", "import no_such_package"], "did not start.*No module named 'no_such_package'"),
    ],
)
def test_a_backend_that_cannot_start_says_why(addon, tmp_path, failure, command, message):
    with failure(message):
        addon("backend.client").Backend(command, tmp_path / "log", online=False).submit({"kind": "models"}).result()


def test_the_backend_ends_when_its_blender_is_killed(tmp_path):
    shutil.copytree(BACKEND_PACKAGE, tmp_path / "package")
    script = """
import os, pathlib, time
from package.jobs import Job
from package.server import Server
server = Server([os.environ["UNFLAT_EXECUTABLE"]], pathlib.Path("log").resolve(), {})
Job(server.wait_until_ready()).result()
print(os.getpid(), server.process.pid, flush=True)
time.sleep(600)
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE) as launcher:
        blender, server = (family(int(pid)) for pid in launcher.stdout.readline().split())
        blender[0].kill()
    assert all(has_ended(process.pid) for process in server)
