"""The real server process, on loopback."""

import io
import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
import unflat
from PIL import Image
from unflat.archives import pack

TOKEN = "a-token-for-tests"
COMMAND = [sys.executable, "-m", "unflat", "serve", "--exit-with-stdin"]
ENVIRONMENT = os.environ | {"UNFLAT_TOKEN": TOKEN}


@pytest.fixture(scope="module")
def server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*COMMAND, "--port", "0"], env=ENVIRONMENT, text=True, **pipes) as process:
        url = httpx.URL(process.stdout.readline().split()[-1])
        headers = {"Authorization": f"Bearer {TOKEN}"}
        with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
            yield SimpleNamespace(client=client, url=url)
        log = process.communicate(timeout=30)[0]  # closing its input ends it
    assert TOKEN not in log and "Traceback" not in log, log


def submit(server, arrays, **request):
    request = {"protocol": 1, "kind": "mesh", "quality": "draft", "faces": 500} | request
    return server.client.post("/jobs", content=pack(arrays | {"request": request}))


def finish(server, arrays, **request):
    """The manifest and the arrays, or the error."""
    path = "/jobs/" + submit(server, arrays, **request).raise_for_status().json()["id"]
    while (status := server.client.get(path).json())["state"] in ("queued", "running"):
        time.sleep(0.05)
    answer = server.client.get(f"{path}/result")
    assert server.client.delete(path).status_code == 204
    if status["state"] == "failed":
        assert answer.status_code == 409
        return status["error"]
    result = dict(np.load(io.BytesIO(answer.content)))
    return json.loads(result.pop("manifest").tobytes()), result


def kept(result):
    return {"photo": result["picture"], "estimate": result["estimate"]}


@pytest.fixture
def files(yard):
    return {"photo": yard.photo.read_bytes(), "depth_file": yard.depth.read_bytes()}


def test_splats_come_as_the_file_that_python_writes(server, files, yard, tmp_path):
    manifest, result = finish(server, files, kind="splats", splats=5000)
    unflat.splats(yard.photo, tmp_path / "a.ply", depth=yard.depth, quality="draft", faces=500, splats=5000)
    assert result["splats"].tobytes() == (tmp_path / "a.ply").read_bytes()
    assert manifest["kind"] == "splats" and manifest["layers"]


def test_it_listens_on_loopback_and_is_healthy(server):
    assert server.url.host == "127.0.0.1"
    assert server.client.get("/health").json() == {"version": unflat.__version__, "protocol": 1}


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", f"Basic {TOKEN}", b"Bearer \xe9"])
def test_every_path_needs_the_token(authorization, server):
    for path in ("/", "/health", "/docs", "/openapi.json", "/jobs", "/jobs/1/result", f"/health?token={TOKEN}"):
        for method in ("GET", "POST", "DELETE", "OPTIONS"):
            assert server.client.request(method, path, headers={"Authorization": authorization}).status_code == 401


@pytest.mark.parametrize(
    "headers", [{"Host": "example.test"}, {"Host": "127.0.0.1.example.test"}, {"Origin": "http://example.test"}]
)
def test_a_foreign_host_or_origin_is_refused(headers, server):
    assert server.client.get("/health", headers=headers).status_code == 403


def test_the_server_gives_the_same_mesh_as_python(server, yard, files):
    manifest, result = finish(server, files)
    scene = unflat.mesh(yard.photo, depth=yard.depth, faces=500, quality="draft")
    assert [layer["name"] for layer in manifest["layers"]] == [layer.name for layer in scene.layers]
    for layer, entry in zip(scene.layers, manifest["layers"], strict=True):
        assert np.array_equal(result[f"{layer.name}.vertices"], layer.vertices)
        assert result[entry["texture"]["array"]].tobytes() == layer.texture.data
    assert (manifest["fov_from"], manifest["focal_35mm"]) == ("exif", pytest.approx(35))
    assert not any(b"SECRET" in array.tobytes() for array in result.values())


@pytest.mark.parametrize("lens", [{}, {"focal": 20}])
@pytest.mark.parametrize("source", ["depth file", "model"])
def test_a_rebuild_is_the_same_as_an_import(source, lens, server, files, sample_photo):
    files = files if source == "depth file" else {"photo": sample_photo.read_bytes()}
    _, first = finish(server, files, model="builtin", fov=70, kind="displaced")
    manifest, imported = finish(server, files, model="builtin", **lens)
    again, rebuilt = finish(server, kept(first), model="no longer installed", **lens)
    assert again == manifest | {"notes": []}
    assert all(np.array_equal(rebuilt[name], imported[name]) for name in imported)


def test_points_keep_their_budget(server, files):
    _, result = finish(server, files, kind="points", points=1000)
    assert 0 < len(result["positions"]) == len(result["colours"]) == len(result["radii"]) <= 1000


def test_painting_changes_only_what_was_painted(server, yard, files):
    _, first = finish(server, files, kind="displaced")
    depth, sky = np.rint(first["inverse_depth"] * 255) / 255, first["sky"].copy()  # as an 8-bit image holds it
    depth[20:26, 70:90] = depth[40, 40]
    sky[16:20, :20] = 1
    _, second = finish(server, kept(first) | {"inverse_depth": depth, "sky": sky}, kind="displaced")
    assert second["depth"][23, 80] == pytest.approx(yard.metres[40, 40], rel=0.01)
    assert np.isinf(second["depth"][18, 10])
    assert np.array_equal(second["depth"][30:], first["depth"][30:])
    assert np.array_equal(second["estimate"], first["estimate"])


def test_notes_reach_their_own_job_alone(server, yard, files):
    yard.metres[60] = 0
    np.save(yard.depth, yard.metres)
    assert "has gaps" in finish(server, files | {"depth_file": yard.depth.read_bytes()})[0]["notes"][0]
    assert finish(server, files, depth_kind="metres")[0]["notes"] == []


def test_a_failed_job_names_its_cause(server, files):
    assert finish(server, {"photo": files["photo"][:900]}, name="mine.jpg").startswith("mine.jpg is damaged")
    assert "stored with this photo is damaged" in finish(server, {"photo": files["photo"], "estimate": b"PK"})


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"protocol": 0}, 409, "does not match"),
        ({"kind": "run"}, 400, "kind"),
        ({"path": "photo.jpg"}, 400, "unknown field: path"),
        ({"model": "."}, 400, "no such model"),
        ({"model": "folder"}, 400, "no such model"),
        ({"faces": "many"}, 400, "'faces'"),
        ({"faces": -1}, 400, "face budget"),
        ({"fov": 400}, 400, "field of view"),
    ],
)
def test_a_wrong_request_is_refused_at_once(request_, status, cause, server, files):
    answer = submit(server, files, **request_)
    assert answer.status_code == status and cause in answer.json()["error"]


def test_a_wrong_body_is_refused(server):
    assert server.client.post("/jobs", content=b"not an archive").status_code == 400
    assert server.client.post("/jobs", content=iter([b"no length"])).status_code == 411
    assert submit(server, {"photo": np.array([{}])}).status_code == 400  # a pickle
    assert submit(server, {}).status_code == 400


def start_upload(server, length):
    line = socket.create_connection((server.url.host, server.url.port), timeout=60)
    head = f"POST /jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {length}"
    line.sendall(f"{head}\r\n\r\nPK".encode())
    return line


def test_a_huge_body_is_refused_before_it_is_sent(server):
    with start_upload(server, 1 << 31) as line:
        assert b" 413 " in line.recv(100)


def test_twenty_clients_each_get_their_own_result_while_others_leave(server, files):
    def client(number):
        start_upload(server, 5000).close()
        cancelled = "/jobs/" + submit(server, files, kind="displaced").json()["id"]
        server.client.delete(cancelled)
        assert server.client.get(cancelled).status_code == 404
        return finish(server, files, kind="displaced", fov=40 + number)[0]["camera"]["fov_x_degrees"]

    with ThreadPoolExecutor(20) as clients:
        assert list(clients.map(client, range(20))) == list(range(40, 60))


def test_models_are_listed_with_the_device(server):
    manifest, _ = finish(server, {}, kind="models")
    assert manifest["device"] and "builtin" in [model["name"] for model in manifest["models"]]


def test_a_port_in_use_gets_one_line(server):
    words = [*COMMAND[:-1], "--port", str(server.url.port)]
    second = subprocess.run(words, env=ENVIRONMENT, capture_output=True, text=True, timeout=60)
    assert second.returncode == 1 and second.stderr.startswith("Error: Cannot listen on port")


@pytest.mark.parametrize("kind", ["mesh", "points", "displaced"])
def test_an_estimate_that_the_first_release_stored_rebuilds(server, sample_photo, kind):
    stored, photo = Path(__file__).parents[2] / "released" / "estimate.npz", io.BytesIO()
    Image.open(sample_photo).resize((128, 72)).save(photo, "PNG")
    manifest, result = finish(server, {"photo": photo.getvalue(), "estimate": stored.read_bytes()}, kind=kind)
    with np.load(stored) as original:
        facts = json.loads(original["facts"].tobytes())
        assert manifest["camera"]["fov_x_degrees"] == pytest.approx(facts["photo_fov_x_degrees"])
        assert (manifest["model"], manifest["fov_from"]) == ("builtin", "model")
        assert result["sky"] == pytest.approx(original["sky"] / 255)
        is_solid = original["sky"] < 128
        assert np.corrcoef(result["inverse_depth"][is_solid], original["inverse_depth"][is_solid])[0, 1] > 0.999
