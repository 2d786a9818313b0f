"""Set-up with the real uv and a tiny stand-in for the backend's wheel, so that nothing is downloaded."""

import contextlib
import os
import re
import runpy
import shutil
import struct
import subprocess
import sys
import time
import tomllib
import zipfile
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from unittest.mock import Mock

import bpy
import pytest
from processes import has_ended

ROOT = Path(__file__).resolve().parents[2]
REAL_UV = shutil.which("uv", path=Path(os.environ["UNFLAT_EXECUTABLE"]).parent)

# Enough of the HTTP API for set-up. Like a computer that cannot reach MoGe-2, it refuses to download that.
BACKEND = """
import http.server, io, json, os, sys, zipfile
class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        reply = {"protocol": 1, "id": "moge" if b'"model": "auto"' in body and b"download" in body else "other"}
        reply |= {"state": "failed" if "moge" in self.path else "done", "error": "The hub is out of reach."}
        content = json.dumps(reply).encode()
        if self.path.endswith("result"):
            text = json.dumps({"device": BUILD, "models": [], "notes": []}).encode()
            head = repr({"descr": "|u1", "fortran_order": False, "shape": (len(text),)}).encode()
            archive = io.BytesIO()
            with zipfile.ZipFile(archive, "w") as members:
                members.writestr("manifest.npy", b"\\x93NUMPY\\1\\0" + len(head).to_bytes(2, "little") + head + text)
            content = archive.getvalue()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(content)
    do_GET = do_POST = do_DELETE = answer
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(f"Unflat is listening on http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
"""


class Bundle:
    """The wheels of an add-on's zip."""

    def __init__(self, folder, wheel_tag):
        self.folder, self.wheel_tag = folder, wheel_tag
        folder.mkdir()
        self.set_backend("first")
        self.pack_uv(b"")
        self.set_uv("")

    def set_backend(self, build):
        with zipfile.ZipFile(self.folder / "unflat-0.1.0-py3-none-any.whl", "w") as wheel:
            wheel.writestr("unflat/__main__.py", f"BUILD = {build!r}\n{BACKEND}")
            wheel.writestr("unflat-0.1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: unflat\nVersion: 0.1.0\n")
            wheel.writestr("unflat-0.1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr("unflat-0.1.0.dist-info/RECORD", "")

    def pack_uv(self, program):
        with zipfile.ZipFile(self.folder / f"uv-1-py3-none-{self.wheel_tag}.whl", "w") as wheel:
            wheel.writestr(f"uv-1.data/scripts/{Path(REAL_UV).name.lower()}", program)

    def set_uv(self, first):
        """Some Python lines that run before uv, with its `words`, and may act in its place."""
        lines = ["import os, subprocess, sys, time", "words = sys.argv[1:]", first]
        self.uv = [sys.executable, "-c", "\n".join([*lines, f"sys.exit(subprocess.call([{REAL_UV!r}, *words]))"])]

    def fail_uv(self, output, if_given="venv"):
        self.set_uv(f"if {if_given!r} in words: sys.exit({output!r})")


@pytest.fixture
def bundle(addon, tmp_path, monkeypatch):
    """A Blender that is online and has no backend yet."""
    if REAL_UV is None:
        pytest.skip("uv is not installed beside the backend")
    connection = addon("connection")
    platform = addon("backend.platforms").Platform.current()
    bundle = Bundle(tmp_path / "the #1 bundle", platform.wheel_tag)
    process = addon("backend.process").Process

    def start_uv(command, *arguments, **keywords):
        return process([*(bundle.uv or command[:1]), *command[1:]], *arguments, **keywords)

    monkeypatch.setattr(addon("backend.installer"), "Process", start_uv)
    monkeypatch.setenv("UV_OFFLINE", "1")
    installation = addon("backend.installation").Installation(tmp_path / "Zoë's #1 data", bundle.folder, platform)
    monkeypatch.setattr(connection, "installation", lambda: installation)
    monkeypatch.setattr(addon("backend.torch_build"), "size_for", lambda _: addon("backend.torch_build").Size(0.1, 0.1))
    for name in ("UNFLAT_EXECUTABLE", "UV_TORCH_BACKEND", *addon("backend.torch_build").MIRROR_VARIABLES):
        monkeypatch.delenv(name, raising=False)
    preferences = addon("setup.operators").preferences()
    preferences.python = sys.executable
    bpy.context.preferences.system.use_online_access = True
    yield bundle
    bpy.context.preferences.system.use_online_access = False
    preferences.python = ""
    connection.shutdown()


@pytest.fixture
def state(addon):
    return lambda: addon("connection").installation().state().name


def device(addon):
    bpy.ops.unflat.list_models()
    return addon("setup.setup_task").state.report.device


def test_set_up_finishes_with_the_built_in_model_when_moge_is_out_of_reach(addon, bundle, state):
    bundle.pack_uv(Path(REAL_UV).read_bytes())
    bundle.uv = None
    assert state() == "MISSING"
    with pytest.raises(RuntimeError, match="not set up yet"):
        bpy.ops.unflat.list_models()
    assert bpy.ops.unflat.set_up() == {"FINISHED"}
    assert state() == "READY"
    [note] = addon("setup.setup_task").state.notes
    assert "MoGe-2 could not be installed, so Unflat uses its built-in model. The hub is out of reach." in note
    assert device(addon) == "first"


def test_a_newer_add_on_updates_its_backend_even_offline(addon, bundle, state):
    bpy.ops.unflat.set_up()
    bundle.set_backend("second")
    bpy.context.preferences.system.use_online_access = False
    assert state() == "OUTDATED"
    assert device(addon) == "second"
    assert state() == "READY"


def test_a_changed_pin_updates_the_backend_and_removes_a_package_that_it_no_longer_needs(
    addon, bundle, state, tmp_path, monkeypatch
):
    bpy.ops.unflat.set_up()
    packages = next(addon("connection").installation().environment.rglob("site-packages"))
    decoder = packages / "old_decoder-1.dist-info"
    decoder.mkdir()
    (decoder / "METADATA").write_text("Metadata-Version: 2.1\nName: old-decoder\nVersion: 1\n")
    (decoder / "RECORD").write_text(f"{decoder.name}/METADATA,,\n{decoder.name}/RECORD,,\n")
    (tmp_path / "constraints.txt").write_text("new-decoder==2\n")
    monkeypatch.setattr(addon("backend.installation"), "CONSTRAINTS", tmp_path / "constraints.txt")
    assert state() == "OUTDATED"
    assert device(addon) == "first"
    assert state() == "READY" and not decoder.exists()


def test_set_up_honours_the_online_access_setting(addon, bundle, state):
    bpy.context.preferences.system.use_online_access = False
    with pytest.raises(RuntimeError, match="Allow online access"):
        bpy.ops.unflat.set_up()
    assert state() == "MISSING"


def test_a_cancelled_set_up_ends_uv_and_can_be_resumed(addon, bundle, state):
    downloads = r"print('Downloading numpy (16.0MiB)\nDownloading torch (2.0GiB)')"
    bundle.set_uv(f"if 'pip' in words: open('pid', 'w').write(str(os.getpid())); {downloads}; time.sleep(600)")
    connection = addon("connection")
    job = addon("backend.jobs").Job(addon("backend.maintenance").set_up(connection.installer(), sys.executable, "auto"))
    while job.step != "Downloading torch (2,147 MB)":
        assert not job.poll()
        time.sleep(0.01)
    job.cancel()
    assert has_ended(int(connection.installation().uv.with_name("pid").read_text()))
    assert state() == "UNFINISHED"
    bundle.set_uv("")
    bpy.ops.unflat.set_up()
    assert state() == "READY"


def test_repair_mends_a_damaged_backend_and_remove_takes_only_ours(addon, bundle, state):
    bpy.ops.unflat.set_up()
    installed = addon("connection").installation()
    next(installed.environment.rglob("unflat/__main__.py")).write_text("raise SystemExit('damaged')")
    with pytest.raises(RuntimeError, match=r"did not start \(damaged\). Press Repair"):
        device(addon)
    bpy.ops.unflat.repair()
    assert device(addon) == "first"

    keepsake = installed.home / "own folder" / "keepsake"
    keepsake.parent.mkdir()
    keepsake.touch()
    with contextlib.suppress(OSError):  # on Windows it takes a privilege
        (installed.environment / "link").symlink_to(keepsake.parent, target_is_directory=True)
    bpy.ops.unflat.remove_backend()
    assert state() == "MISSING"
    assert sorted(installed.home.rglob("*")) == [keepsake.parent, keepsake]


def test_the_users_own_folders_in_unflat_home_survive_repair_and_remove(addon, bundle, tmp_path, monkeypatch):
    theirs = [tmp_path / "work" / name / "keepsake" for name in ("models", "downloads", "environment", "unflat/models")]
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.touch()
    monkeypatch.chdir(tmp_path)
    home = addon("backend.platforms").data_folder({"UNFLAT_HOME": "work"})
    assert home == tmp_path / "work" / "unflat-backend"
    installed = replace(addon("connection").installation(), home=home)
    monkeypatch.setattr(addon("connection"), "installation", lambda: installed)
    for operator in (bpy.ops.unflat.set_up, bpy.ops.unflat.repair, bpy.ops.unflat.remove_backend):
        assert operator() == {"FINISHED"}
    assert all(path.exists() for path in theirs)


def test_windows_without_the_visual_cpp_runtime_is_told_before_anything_is_touched(addon, tmp_path, monkeypatch):
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path))
    platform = addon("backend.platforms").Platform("Windows", "amd64")
    installed = addon("backend.installation").Installation(tmp_path, tmp_path, platform)
    installer = addon("backend.installer").Installer(installed, tmp_path / "log", online=False)
    installed.record.touch()
    for steps in (installer.install(), addon("backend.maintenance").repair(installer, "", "auto")):
        with pytest.raises(addon("backend.jobs").BackendError, match=r"Visual C\+\+ Redistributable"):
            next(steps)
    assert list(tmp_path.iterdir()) == [installed.record]
    (tmp_path / "System32").mkdir()
    library = tmp_path / "System32" / "msvcp140.dll"
    library.write_bytes(b"MZ" + struct.pack("<IIHH", 0xFEEF04BD, 0x10000, 36, 14))
    with pytest.raises(addon("backend.jobs").BackendError, match=r"14\.40 or newer"):
        installer.check_needs("")
    library.write_bytes(b"MZ" + struct.pack("<IIHH", 0xFEEF04BD, 0x10000, 40, 14))
    installer.check_needs("")


def test_on_a_mac_uv_finds_no_developer_tools_to_call(addon, bundle, monkeypatch):
    installer = addon("connection").installer()
    mac = replace(installer.installation, platform=addon("backend.platforms").Platform("Darwin", "arm64"))
    mac.uv.parent.mkdir(parents=True)
    bundle.set_uv("sys.exit(os.environ['PATH'])")
    with pytest.raises(addon("backend.jobs").BackendError) as failure:
        addon("backend.jobs").Job(replace(installer, installation=mac)._uv(["venv"], "")).result()
    assert failure.value.output.strip() == str(mac.uv.parent)


def test_a_backend_whose_python_is_gone_asks_for_set_up_again(addon, bundle, state):
    bpy.ops.unflat.set_up()
    (addon("connection").installation().environment / "pyvenv.cfg").write_text("home = /an/uninstalled/python\n")
    assert state() == "UNFINISHED"


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("error: Failed to write\n  cause: No space left on device (os error 28)", "the disk is full"),
        ("error: Failed to fetch\n  cause: dns error", "Check the internet connection"),
        ("error: Failed to fetch\n  cause: invalid peer certificate: UnknownIssuer", "company proxy"),
        ("error: No solution found when resolving dependencies", "macOS 13"),
        ("error: Failed to fetch\n  cause: tunnel error: unsuccessful", "this computer's proxy"),
        ("error: Failed to query Python\n  cause: Eine Richtlinie hat sie blockiert. (os error 4551)", "Smart App"),
        ("error: Something\n  new", "error: Something new"),
    ],
)
def test_a_failure_of_uv_becomes_one_line_of_advice(bundle, state, output, message):
    bundle.fail_uv(output)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.unflat.set_up()
    assert state() == "UNFINISHED"


@pytest.mark.skipif(sys.platform == "darwin", reason="PyTorch has a single build for macOS")
def test_the_general_torch_is_taken_only_when_pytorchs_server_was_never_reached(addon, bundle, monkeypatch):
    refusal = "error: Failed to fetch download.pytorch.org"
    bundle.fail_uv(f"Downloading torch (2.0GiB)\n{refusal}", if_given="--torch-backend")
    with pytest.raises(RuntimeError, match="the download failed"):
        bpy.ops.unflat.set_up()
    bundle.fail_uv(refusal, if_given="--torch-backend")
    bpy.ops.unflat.set_up()
    assert "general build" in addon("setup.setup_task").state.notes[0]
    monkeypatch.setenv("UV_TORCH_BACKEND", "cu126")  # a build that was asked for is never swapped
    with pytest.raises(RuntimeError, match="the download failed"):
        bpy.ops.unflat.set_up()


@pytest.mark.parametrize("python", ["/no/such/python", "python3"])
def test_a_wrong_python_is_refused_before_anything_is_touched(addon, bundle, state, python):
    bpy.ops.unflat.set_up()
    addon("setup.operators").preferences().python = python
    with pytest.raises(RuntimeError, match="no Python program"):
        bpy.ops.unflat.repair()
    assert state() == "READY"


def test_too_small_a_disk_is_refused_at_once(addon, bundle, state, monkeypatch):
    monkeypatch.setattr(addon("backend.torch_build"), "size_for", lambda _: addon("backend.torch_build").Size(1, 1e9))
    with pytest.raises(RuntimeError, match="GB is free"):
        bpy.ops.unflat.set_up()
    assert state() == "MISSING"


def test_the_real_backend_lists_models_with_size_and_licence(addon):
    bpy.ops.unflat.list_models()
    report = addon("setup.setup_task").state.report
    assert report.device
    assert {"builtin", "moge-2-s"} <= {model.name for model in report.models}
    for model in report.models:
        assert model.title and model.size_bytes > 0 and model.licence


@pytest.mark.parametrize(
    ("system", "home", "environ", "python"),
    [
        (
            "Windows",
            PureWindowsPath(r"C:\Users\Zoë B"),
            {"LOCALAPPDATA": r"D:\Local"},
            r"D:\Local\Unflat\Scripts\python.exe",
        ),
        ("Windows", PureWindowsPath(r"C:\Users\Zoë B"), {}, r"C:\Users\Zoë B\AppData\Local\Unflat\Scripts\python.exe"),
        ("Darwin", PurePosixPath("/Users/zoë"), {}, "/Users/zoë/Library/Application Support/Unflat/bin/python"),
        ("Linux", PurePosixPath("/home/zoë"), {}, "/home/zoë/.local/share/unflat/bin/python"),
        ("Linux", PurePosixPath("/home/zoë"), {"XDG_DATA_HOME": "/data"}, "/data/unflat/bin/python"),
    ],
)
def test_each_system_has_its_own_paths(addon, system, home, environ, python):
    platform = addon("backend.platforms").Platform(system, "any")
    assert str(platform.python_in(platform.data_folder(home, environ))) == python


@pytest.mark.parametrize(
    ("system", "flags"), [("Windows", {"creationflags": 0x08000000}), ("Darwin", {"start_new_session": True})]
)
def test_children_get_no_console_and_none_of_blenders_python(addon, tmp_path, monkeypatch, system, flags):
    calls = []
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr(subprocess, "Popen", lambda command, **keywords: calls.append(keywords) or Mock(pid=0))
    monkeypatch.setenv("PYTHONPATH", "blender/python")
    addon("backend.process").Process(["unflat"], tmp_path / "log", {})
    [keywords] = calls
    assert {name: keywords[name] for name in keywords.keys() & {"creationflags", "start_new_session"}} == flags
    assert "PYTHONPATH" not in keywords["env"]
    assert keywords["stdin"] == subprocess.PIPE != keywords["stdout"]


@pytest.mark.parametrize(
    ("bundle_file", "is_kept"),
    [("python/lib/certifi/cacert.pem", False), ("python/share/company.pem", True), ("own/certifi/cacert.pem", True)],
)
def test_children_get_the_users_certificates_but_not_blenders(addon, tmp_path, monkeypatch, bundle_file, is_kept):
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "python"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / bundle_file))
    assert ("SSL_CERT_FILE" in addon("backend.process").child_environment({})) == is_kept


def test_relative_paths_in_the_environment_start_from_blenders_folder(addon, tmp_path, monkeypatch):
    program = tmp_path / "bin" / addon("backend.platforms").Platform.current().program("own-unflat")
    program.parent.mkdir()
    program.touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(program.parent))
    for named in (f"bin/{program.name}", f"./bin/{program.name}", program.name):
        monkeypatch.setenv("UNFLAT_EXECUTABLE", named)
        assert addon("connection").own_executable() == str(program)
    monkeypatch.setenv("HF_HOME", "hub")
    assert addon("backend.process").child_environment({})["HF_HOME"] == str(tmp_path / "hub")


@pytest.mark.parametrize(("system", "machine", "program"), [("Windows", "amd64", "uv.exe"), ("Darwin", "arm64", "uv")])
def test_each_system_unpacks_its_own_uv(addon, tmp_path, system, machine, program):
    platforms = addon("backend.platforms")
    for (owner, _), tag in platforms.WHEEL_TAGS.items():
        with zipfile.ZipFile(tmp_path / f"uv-1-py3-none-{tag}.whl", "w") as wheel:
            for name in ("uvx", "uv"):
                wheel.writestr(f"uv-1.data/scripts/{name}{'.exe' * (owner == 'Windows')}", f"{name} for {owner}")
    installed = addon("backend.installation").Installation(tmp_path, tmp_path, platforms.Platform(system, machine))
    list(addon("backend.installer").Installer(installed, tmp_path / "log", online=False)._unpack_uv())
    assert (installed.uv.name, installed.uv.read_text()) == (program, f"uv for {system}")


def test_an_intel_mac_is_told_so(addon, tmp_path):
    platform = addon("backend.platforms").Platform("Darwin", "x86_64")
    installed = addon("backend.installation").Installation(tmp_path, tmp_path, platform)
    with pytest.raises(addon("backend.jobs").BackendError, match="Mac with Apple silicon"):
        list(addon("backend.installer").Installer(installed, tmp_path / "log", online=False).install())


def test_every_dependency_has_a_tested_version_and_every_python_is_checked(addon):
    def name(requirement):
        return re.match(r"[\w-]*", requirement)[0].lower().replace("_", "-")

    installer = addon("backend.installer")
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert set(map(name, dependencies)) <= set(map(name, installer.CONSTRAINTS.read_text("utf-8").splitlines()))
    assert runpy.run_path(str(ROOT / "scripts" / "check_wheels.py"))["PYTHONS"] == installer.PYTHONS
