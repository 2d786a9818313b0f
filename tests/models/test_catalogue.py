"""Downloading, testing, choosing and removing models, against a hub of our own on loopback."""

import hashlib
import io
import socket
import socketserver
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from huggingface_hub import close_session, constants
from unflat_models import estimator, loaded, manager
from unflat_models.base import Quality, UnflatError
from unflat_models.checks import self_test
from unflat_models.checks.random_models import moge_config, random_moge
from unflat_models.networks.whole_picture import WholePicture
from unflat_models.runtime import devices
from unflat_models.runtime.runner import Runner
from unflat_models.store import catalogue, downloading, hub
from unflat_models.store.network_files import network_bytes, read_network
from unflat_models.store.stage_files import SHIPPED, Stage

NAME = "moge-2-s"
ROOM = self_test.render_room(96, 72)


class FakeHub(BaseHTTPRequestHandler):
    def do_GET(self):
        server, start = self.server, int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        server.requests += 1
        server.starts.append(start)
        start *= server.knows_ranges
        self.send_response(206 if start and server.status == 200 else server.status)
        self.send_header("Content-Length", len(server.content) - start)
        self.end_headers()
        self.wfile.write(server.content[start:][: server.bytes_sent.pop(0) if server.bytes_sent else None])

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def checkpoint():
    config = moge_config("s") | {"num_tokens_range": [24, 24]}
    file = io.BytesIO()
    torch.save({"model_config": config, "model": random_moge(config).half().state_dict()}, file)
    return file.getvalue()


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """An empty cache but for the built-in backbones, and a function that puts a file on the hub as MoGe-2 Small."""
    backbones, in_cache = {file: file.fetch() for file in hub.BACKBONES}, hub.HubFile.path.fget
    monkeypatch.setattr(hub.HubFile, "path", property(lambda file: backbones.get(file) or in_cache(file)))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)

    server = ThreadingHTTPServer(("127.0.0.1", 0), FakeHub)
    server.status, server.requests, server.bytes_sent, server.starts, server.knows_ranges = 200, 0, [], [], True
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")

    def put(content):
        spec = catalogue.MODELS[NAME]
        file = replace(spec.file, sha256=hashlib.sha256(content).hexdigest(), size_bytes=len(content))
        monkeypatch.setitem(catalogue.MODELS, NAME, replace(spec, file=file))
        server.content = content
        return server

    yield put
    server.shutdown()
    server.server_close()


@pytest.fixture
def lenient(monkeypatch):
    """Limits that random weights can meet."""
    monkeypatch.setattr(self_test, "LEAST_CORRELATION", -1)
    monkeypatch.setattr(self_test, "MOST_ABSREL", np.inf)


def status():
    return next(model for model in catalogue.models() if model.name == NAME)


def model_used(model="auto"):
    """As at standard quality, without waiting for its later stages."""
    name = manager.best_working("cpu") if model == "auto" else model
    return estimator.estimate(ROOM.rgb, model=name, quality=Quality.DRAFT, device="cpu").model


def test_a_model_that_passes_is_taken_by_auto_until_it_is_removed(publish, checkpoint, lenient):
    server = publish(checkpoint)
    assert model_used() == "builtin" and server.requests == 0
    with pytest.raises(UnflatError, match="not downloaded"):
        model_used(NAME)

    shares = []
    assert manager.download("recommended", lambda step, done: shares.append(done), device="cpu") == NAME
    assert any(0 < share < 1 for share in shares)
    assert (status().installed, status().problem, status().removable) == (True, None, True)
    requests = server.requests
    assert model_used() == NAME and server.requests == requests
    for quality, expected in ((Quality.STANDARD, NAME), (Quality.DRAFT, "builtin")):
        steps = []
        found = estimator.estimate(ROOM.rgb, quality=quality, device="cpu", progress=lambda *step: steps.append(step))  # noqa: B023
        assert found.model == expected and len(set(steps)) == len(steps)

    manager.remove(NAME)
    assert not status().installed and model_used() == "builtin"
    assert not catalogue.MODELS[NAME].file.path.parents[2].exists()


def test_auto_passes_over_a_model_that_fails_and_says_why_but_a_name_is_never_swapped(publish, checkpoint, caplog):
    publish(checkpoint)
    with pytest.raises(UnflatError, match="failed its self-test: its depth does not follow"):
        manager.download(NAME, device="cpu")
    assert "does not follow" in status().problem
    assert model_used() == "builtin"
    assert "MoGe-2 Small was passed over" in caplog.text and "does not follow" in caplog.text
    assert model_used(NAME) == NAME


def test_a_file_that_another_program_cached_is_tested_before_auto_takes_it(publish, caplog):
    publish(b"not weights")
    catalogue.MODELS[NAME].file.fetch()
    assert model_used() == "builtin"
    assert "damaged" in caplog.text


def test_a_damaged_file_is_tested_once_and_downloading_it_again_mends_it(publish, checkpoint, lenient):
    publish(checkpoint)
    catalogue.MODELS[NAME].file.fetch().write_bytes(checkpoint[:999])
    assert model_used() == "builtin" and "damaged" in status().problem
    manager.download(NAME, device="cpu")
    assert status().problem is None and model_used() == NAME


def test_a_passing_read_error_is_not_held_against_a_model(publish, checkpoint, lenient, monkeypatch, caplog):
    publish(checkpoint)
    catalogue.MODELS[NAME].file.fetch()
    with monkeypatch.context() as scanning:
        scanning.setattr(torch, "load", Mock(side_effect=PermissionError(13, "Access is denied")))
        assert model_used() == "builtin" and "could not be read: Access is denied" in caplog.text
    assert status().problem is None and model_used() == NAME


def test_a_model_that_fails_only_at_half_precision_is_used_at_full(publish, checkpoint, monkeypatch):
    publish(checkpoint)
    runner, half = Runner(), devices.Device(torch.device("cpu"), torch.bfloat16)
    monkeypatch.setattr(loaded, "runner", lambda: runner)
    monkeypatch.setattr(manager, "_passed_elsewhere", set())
    monkeypatch.setattr(devices, "choose", lambda name: half)
    monkeypatch.setattr(self_test, "fault", Mock(side_effect=["it bends the test scene", None]))
    manager.download(NAME, device="cpu")
    assert manager.best_working("cpu") == NAME and not catalogue.stored_verdict(NAME)
    assert runner.run(lambda device, quality: device.dtype, half, Quality.DRAFT) == torch.float32


def test_downloading_again_repairs_a_damaged_file(publish):
    publish(b"as published")
    path = catalogue.MODELS[NAME].file.fetch()
    path.write_bytes(b"rotten")
    with pytest.raises(UnflatError, match="self-test"):
        manager.download(NAME, device="cpu")
    assert path.read_bytes() == b"as published"


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ({"content": b"another file"}, "checksum"),
        ({"status": 404}, "Could not download MoGe-2 Small"),
        ({"bytes_sent": [0]}, "Could not download MoGe-2 Small"),
    ],
)
def test_a_failed_download_gives_one_line_and_installs_nothing(publish, trouble, message, caplog):
    vars(publish(b"as published")).update(trouble)
    with pytest.raises(UnflatError, match=message) as failure:
        manager.download(NAME, device="cpu")
    assert "\n" not in str(failure.value) and not status().installed
    assert not caplog.records


def test_no_connection_is_reported_without_waiting(publish, monkeypatch):
    server, pauses = publish(b"as published"), []
    server.shutdown()
    server.server_close()
    monkeypatch.setattr("time.sleep", pauses.append)
    with pytest.raises(UnflatError, match="Check the internet connection"):
        manager.download(NAME, device="cpu")
    assert not pauses


def test_what_a_killed_download_left_is_cleared_by_the_next(publish):
    publish(b"as published")
    file = catalogue.MODELS[NAME].file
    leftover = file.path.parents[2] / f"blobs/{file.sha256}.0123abcd.incomplete"
    leftover.parent.mkdir(parents=True)
    leftover.write_bytes(b"as pub")
    assert file.fetch().read_bytes() == b"as published" and not leftover.exists()


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_a_download_outlasts_an_outage(publish, knows_ranges, monkeypatch):
    server = publish(b"as published")
    server.bytes_sent, server.knows_ranges = [6] + [0] * 20, knows_ranges
    monkeypatch.setattr(downloading, "PAUSE_SECONDS", 0)
    assert catalogue.MODELS[NAME].file.fetch().read_bytes() == b"as published"
    assert server.starts == [0] + [6] * 21


def test_a_download_that_was_given_up_goes_on_where_it_stopped(publish, monkeypatch):
    server = publish(b"as published")
    server.bytes_sent = [6]
    monkeypatch.setattr(downloading, "PATIENCE_SECONDS", -1)
    with pytest.raises(UnflatError, match="Check the internet connection"):
        catalogue.MODELS[NAME].file.fetch()
    assert catalogue.MODELS[NAME].file.fetch().read_bytes() == b"as published" and server.starts == [0, 6]


class Socks(socketserver.BaseRequestHandler):
    """As much of SOCKS 5 as takes one request to our own hub."""

    def handle(self):
        for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
            self.request.recv(512)
            self.request.sendall(answer)
        with socket.create_connection(self.server.hub) as hub_line:
            hub_line.sendall(self.request.recv(4096))
            self.request.sendall(hub_line.makefile("rb").read())


def test_a_socks_proxy_is_used_and_one_of_an_unknown_kind_is_named(publish, monkeypatch, request):
    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.hub = publish(b"as published").server_address
        for name in ("no_proxy", "http_proxy", "all_proxy"):
            monkeypatch.delenv(name, raising=False)
            monkeypatch.delenv(name.upper(), raising=False)
        request.addfinalizer(close_session)
        close_session()
        monkeypatch.setenv("ALL_PROXY", f"socks4://ann:secret@127.0.0.1:{proxy.server_address[1]}")
        with pytest.raises(UnflatError, match="proxy is of a kind") as failure:
            catalogue.MODELS[NAME].file.fetch()
        assert "secret" not in str(failure.value)
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        serving = threading.Thread(target=proxy.handle_request, daemon=True)
        serving.start()
        assert catalogue.MODELS[NAME].file.fetch().read_bytes() == b"as published"
        serving.join(10)
        assert not serving.is_alive()


def test_offline_mode_is_kept(publish, monkeypatch):
    server = publish(b"as published")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UnflatError, match="online access is switched off"):
        manager.download(NAME, device="cpu")
    assert server.requests == 0


def test_cancelling_a_download_reaches_the_caller_as_it_was_raised(publish):
    class Cancelled(Exception):
        pass

    def cancel(step, done):
        if done:
            raise Cancelled

    publish(b"as published")
    with pytest.raises(Cancelled):
        manager.download(NAME, cancel, device="cpu")
    assert not status().installed


def test_a_folder_is_a_model_named_after_it(checkpoint, tmp_path):
    (tmp_path / "model.pt").write_bytes(checkpoint)
    assert model_used(str(tmp_path)) == tmp_path.name


def test_a_folder_from_training_replaces_the_stages_that_it_holds(tmp_path):
    network = read_network(Stage.DRAFT.file_in(SHIPPED), WholePicture)
    network.camera.bias[1] -= 1  # a longer lens
    Stage.WHOLE_PICTURE.file_in(tmp_path).write_bytes(network_bytes(network))
    trained, shipped = (
        estimator.estimate(ROOM.rgb, model=model, quality=Quality.DRAFT) for model in (str(tmp_path), "builtin")
    )
    assert trained.model == tmp_path.name and trained.fov_x_degrees < shipped.fov_x_degrees - 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda folder: catalogue.locate("moge"), "neither a folder nor a model"),
        (lambda folder: catalogue.locate(""), "neither a folder nor a model"),
        (lambda folder: catalogue.locate(str(folder)), "must hold"),
        (lambda folder: manager.download("moge"), "no model called"),
        (lambda folder: manager.remove("builtin"), "cannot be removed"),
    ],
)
def test_impossible_requests_are_refused(call, message, tmp_path):
    with pytest.raises(UnflatError, match=message):
        call(tmp_path)
