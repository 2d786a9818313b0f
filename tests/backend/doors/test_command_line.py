import errno
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import trimesh
import unflat
from unflat.cli import run_command
from unflat.cli.batch import pair_up
from unflat.failures import describe
from unflat.files import Writer


@pytest.fixture
def command(capfd, monkeypatch):
    monkeypatch.setattr("unflat.cli.terminal.LOG_EVERY_SECONDS", float("inf"))

    def run(*words):
        status = run_command([str(word) for word in words])
        return status, [line for line in capfd.readouterr().err.splitlines() if "<model-viewer>" not in line]

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_help_loads_nothing_heavy():
    code = "import sys; from unflat.cli import run_command; run_command(['mesh', '--help']); print(*sys.modules)"
    words = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "unflat.cli.photos" in words
    assert not words & {"numpy", "cv2", "PIL", "torch", "fastapi"}


@pytest.mark.parametrize(
    ("verb", "suffix"),
    [("mesh", "glb"), ("mesh", "obj"), ("mesh", "ply"), ("mesh", "stl"), ("points", "ply"), ("points", "glb")],
)
def test_each_format_is_written_without_the_photos_metadata(verb, suffix, yard, command, tmp_path):
    out = tmp_path / f"new folder/é [red] $(x).{suffix}"
    assert command(verb, yard.photo, "--depth", yard.depth, "-o", out, "--quality", "draft") == (0, [])
    assert np.isfinite(trimesh.load(out).bounds).all()
    assert not any(b"SECRET" in data for data in contents(out.parent).values())


def test_the_command_and_python_write_the_same_file(yard, command, tmp_path):
    words = ["--faces", 900, "--focal", 24, "--no-level", "--depth-strength", 0.5, "--layers", "surface, Sky"]
    words += ["--known-distance", 0.1, 0.9, 0.9, 0.9, 3, "--subject", 0.5, 0.6, "--quality", "draft"]
    assert command("mesh", yard.photo, "--depth", yard.depth, "-o", tmp_path / "a.glb", *words) == (0, [])
    options = {"faces": 900, "focal": 24, "level": False, "depth_strength": 0.5, "layers": ["surface", "sky"]}
    options |= {"known_distance": (0.1, 0.9, 0.9, 0.9, 3), "subject": (0.5, 0.6), "quality": "draft"}
    scene = unflat.mesh(yard.photo, tmp_path / "b.glb", depth=yard.depth, **options)
    assert (tmp_path / "a.glb").read_bytes() == (tmp_path / "b.glb").read_bytes()
    assert scene.camera.fov_x_degrees == pytest.approx(73.74, abs=0.01)


def test_a_relief_has_its_width(yard, command, tmp_path):
    out = tmp_path / "a.stl"
    assert command("mesh", yard.photo, "--depth", yard.depth, "-o", out, "--relief-width", 80, "--faces", 2000)[0] == 0
    assert trimesh.load(out).extents[0] == pytest.approx(80, abs=0.01)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("mesh missing.jpg -o a.glb", "missing.jpg does not exist"),
        ("mesh true.npy -o a.glb", "not a picture"),
        ("mesh yard.jpg -o a.fbx", "must end in .glb"),
        ("mesh yard.jpg -o a.glb --format obj", "does not end in .obj"),
        ("mesh yard.jpg -o a.glb --fov 180", "field of view"),
        ("mesh yard.jpg -o a.glb --fov nan", "field of view"),
        ("mesh yard.jpg -o a.glb --focal 0", "focal length"),
        ("mesh yard.jpg -o a.glb --fov 50 --focal 50", "not both"),
        ("mesh yard.jpg -o a.glb --faces 0", "face budget"),
        ("mesh yard.jpg -o a.glb --layers roof", "no layer called"),
        ("mesh yard.jpg -o a.glb --model none", "neither a folder nor a model"),
        ("mesh yard.jpg -o yard.jpg/a.glb", "is a file, not a folder"),
        ("mesh yard.jpg true.npy -o a.glb", "need a folder"),
        ("mesh yard.jpg true.npy -o out --depth true.npy", "belongs to one photo"),
        ("depth yard.jpg -o true.npy", "already exists"),
        ("depth yard.jpg -o true.npy --depth true.npy --overwrite", "an input of this run"),
        ("depth yard.jpg -o new/../true.npy", "already exists"),
        ("depth yard.jpg -o new/../true.npy --depth true.npy --overwrite", "an input of this run"),
        ("depth yard.jpg -o a.npy --map colour", "must end in .png"),
        ("models remove none", "no model called"),
        ("serve", "Set UNFLAT_TOKEN"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(words, cause, yard, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("UNFLAT_TOKEN", raising=False)
    before = contents(tmp_path)
    status, lines = command(*words.split())
    assert status == 1 and len(lines) == 1 and cause in lines[0]
    assert contents(tmp_path) == before


def test_overwrite_replaces_a_file_but_no_link_to_an_input(yard, command, tmp_path):
    out = tmp_path / "a.npy"
    out.write_text("old")
    assert command("depth", yard.photo, "--depth", yard.depth, "-o", out, "--overwrite") == (0, [])
    assert np.array_equal(np.load(out), yard.metres)
    os.link(yard.photo, tmp_path / "b.png")
    assert command("depth", yard.photo, "--depth", yard.depth, "-o", tmp_path / "b.png", "--overwrite")[0] == 1


def test_no_output_replaces_another(tmp_path):
    writer = Writer([], overwrite=True)
    writer.write({tmp_path / "a": b"first"})
    with pytest.raises(unflat.UnflatError, match="another output"):
        writer.write({tmp_path / "b": b"second", tmp_path / "a": b"second"})
    assert contents(tmp_path) == {tmp_path / "a": b"first"}


def test_the_slower_of_two_runs_keeps_off_the_others_file(tmp_path):
    def overtaken():
        Writer([], overwrite=False).write({tmp_path / "a": b"quick"})
        yield b"slow"

    with pytest.raises(unflat.UnflatError, match="already exists"):
        Writer([], overwrite=False).write({tmp_path / "a": overtaken(), tmp_path / "b": b"slow"})
    assert contents(tmp_path) == {tmp_path / "a": b"quick"}


def test_an_interrupted_write_leaves_nothing(tmp_path):
    def interrupted():
        yield b"half"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Writer([], overwrite=False).write({tmp_path / "new/a": b"whole", tmp_path / "new/b": interrupted()})
    assert not any(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there, and devices have no such path")
def test_a_broken_link_exists_and_a_device_is_no_photo(yard, command, tmp_path):
    (tmp_path / "a.glb").symlink_to("elsewhere")
    assert "already exists" in command("mesh", yard.photo, "-o", tmp_path / "a.glb")[1][0]
    assert "is a device" in command("mesh", os.devnull, "-o", tmp_path / "b.glb")[1][0]


def test_a_write_that_runs_out_of_room_leaves_the_old_file(yard, command, tmp_path):
    resource = pytest.importorskip("resource")
    out = tmp_path / "a.npy"
    out.write_text("old")
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        status, lines = command("depth", yard.photo, "--depth", yard.depth, "-o", out, "--overwrite")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, lines) == (1, [f"Error: Cannot write {out}: File too large."])
    assert contents(tmp_path) == before


def test_a_failed_write_leaves_no_new_folder(tmp_path):
    def full_disk():
        yield b"half"
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(unflat.UnflatError, match="No space left"):
        Writer([], overwrite=False).write({tmp_path / "new/deeper/a": full_disk()})
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"quality": "high"}, "no quality"),
        ({"output": "a" * 300 + ".glb"}, "Cannot write a" if os.name == "nt" else "too long"),
    ],
)
def test_python_raises_our_own_error(choices, cause, yard):
    with pytest.raises(unflat.UnflatError, match=cause):
        unflat.mesh(yard.photo, **choices)


def test_a_read_only_folder_is_named(yard, command, tmp_path, monkeypatch):
    (tmp_path / "locked").mkdir(0o555)
    if os.access(tmp_path / "locked", os.W_OK):  # root may write anywhere
        monkeypatch.setattr(os, "access", lambda path, mode: os.path.basename(path) != "locked")  # noqa: PTH119
    status, lines = command("mesh", yard.photo, "-o", tmp_path / "locked/a.glb")
    assert status == 1 and "read-only" in lines[0]


def test_a_folder_means_its_photos_whatever_their_names(yard, tmp_path):
    for name in ("no suffix", "v1.2.dat", "._yard.jpg"):
        shutil.copy(yard.photo, tmp_path / name)
    for name in ("broken.png", "broken.psd", "plate.exr", "map.exr", "map.json"):
        (tmp_path / name).touch()
    outputs = pair_up([tmp_path, yard.photo], "out", None, ["glb"])
    assert sorted(path.name for path in outputs.values()) == [
        "broken.glb",
        "no suffix.glb",
        "plate.glb",
        "v1.2.glb",
        "yard.glb",
    ]


@pytest.mark.parametrize(("code", "library"), [(126, "torch"), (1114, "torch"), (126, "other"), (5, "torch")])
def test_a_missing_redistributable_is_named(code, library):
    error = OSError(errno.EINVAL, f'Error loading "site-packages/{library}/lib/c10.dll" or one of its dependencies.')
    error.winerror = code
    assert ("Visual C++ Redistributable" in describe(error)) == (library == "torch" and code != 5)


@pytest.mark.skipif(os.name != "nt", reason="only Windows keeps an open file from being replaced")
def test_an_obj_whose_materials_are_open_elsewhere_stays_as_it_was(command, yard, tmp_path):
    words = ("mesh", yard.photo, "--depth", yard.depth, "-o", tmp_path / "a.obj", "--quality", "draft", "--overwrite")
    assert command(*words, "--faces", 500)[0] == 0
    before = contents(tmp_path)
    with (tmp_path / "a.mtl").open("rb"):
        status, lines = command(*words, "--faces", 900)
    assert status == 1 and "another program has it open" in lines[-1] and contents(tmp_path) == before


def test_a_strange_name_stays_one_harmless_line(command, tmp_path):
    _, lines = command("mesh", tmp_path / "a\n\x1b[2J\udcff.jpg", "-o", tmp_path / "a.glb")
    assert len(lines) == 1 and "a ?[2J?.jpg" in lines[0]
    assert os.name == "nt" or lines[0].endswith("a ?[2J?.jpg does not exist.")  # Windows refuses the name itself
