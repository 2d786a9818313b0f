"""A clean Blender profile with the built zip installed, and one backend for the whole session.

These tests also run where only bpy, numpy, Pillow, av, psutil and pytest are installed.
UNFLAT_EXECUTABLE then names the backend.
"""

import atexit
import importlib
import os
import runpy
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = "bl_ext.user_default.unflat"

PROFILE = Path(tempfile.mkdtemp(prefix="unflat-profile-"))
os.environ["BLENDER_USER_RESOURCES"] = str(PROFILE)  # read once, as bpy is first imported
os.environ.setdefault("UNFLAT_EXECUTABLE", str(Path(sysconfig.get_path("scripts")) / "unflat"))

import bpy  # noqa: E402

EXIT_STATUS = pytest.StashKey[int]()


def pytest_sessionfinish(session, exitstatus):
    session.config.stash[EXIT_STATUS] = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    """The bpy wheel can crash or hang while Python shuts down, so leave just before that, with pytest's status."""
    shutil.rmtree(PROFILE, ignore_errors=True)
    if EXIT_STATUS in config.stash:
        sys.stdout.flush()
        sys.stderr.flush()
        atexit.register(os._exit, config.stash[EXIT_STATUS])


@pytest.fixture(scope="session")
def addon(tmp_path_factory):
    """Imports a module of the installed add-on by its name there: addon("photo.photos")."""
    archive = runpy.run_path(str(ROOT / "build_addon.py"))["build"](tmp_path_factory.mktemp("zip"), with_backend=False)
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    assert PACKAGE in bpy.context.preferences.addons
    bpy.context.preferences.system.use_online_access = True  # a bare machine has no models yet
    yield lambda name: importlib.import_module(f"{PACKAGE}.{name}")
    bpy.ops.preferences.addon_disable(module=PACKAGE)


@pytest.fixture
def scene(addon):
    """An empty scene in a new file."""
    bpy.ops.wm.read_homefile(use_empty=True)
    return bpy.context.scene


@pytest.fixture(scope="session")
def make_photo(tmp_path_factory):
    """Writes a small room with a box in it. Gives the PNG, and beside it the true depth in metres as .npy."""

    def make(width=96, height=64, name="room", sky=False):
        rows, columns = np.mgrid[:height, :width] + 0.5
        focal = 0.9 * max(width, height)
        drop = np.maximum(rows - height / 2, 1e-6) / focal
        depth = np.minimum(1.5 / drop, 8.0)  # a floor 1.5 m below the camera, up to a wall
        colours = np.where((depth < 8)[..., None], (150, 120, 80), (170, 180, 170))
        box = (abs(columns / width - 0.5) < 0.15) & (rows / height > 0.4) & (drop < 1.5 / 4.5)
        depth[box], colours[box] = 4.5, (200, 50, 40)
        if sky:
            above = rows / height < 0.25
            depth[above], colours[above] = np.inf, (110, 160, 225)
        grain = np.random.default_rng(0).integers(-25, 26, colours.shape)  # so that a slipped pixel shows
        path = tmp_path_factory.mktemp("photo") / f"{name}.png"
        Image.fromarray((colours + grain).astype(np.uint8)).save(path)
        np.save(path.with_suffix(".npy"), depth.astype(np.float32))
        return path

    return make


@pytest.fixture
def import_room(addon, scene, make_photo):
    """Imports that room with its true depth and lens, so that no network runs. Gives the photo's collection."""

    def run(path=None, **options):
        path = path or make_photo()
        with Image.open(path) as picture:
            focal_length = 0.9 * max(picture.size) * np.hypot(36, 24) / np.hypot(*picture.size)
        defaults = {"depth_path": str(path.with_suffix(".npy")), "focal_length": focal_length, "faces": 4000}
        if "depth_path" not in options:
            defaults["depth_kind"] = "METRES"  # to guess it would take a network
        assert bpy.ops.unflat.import_photo(filepath=str(path), **defaults | options) == {"FINISHED"}
        return addon("photo.photos").active_photo(bpy.context)

    return run


@pytest.fixture(params=["here", "in a second Blender"])
def either_exporter(request, addon, monkeypatch):
    """From a window, an export is written by a second Blender."""
    operator = addon("export.operators").UNFLAT_OT_export
    monkeypatch.setattr(operator, "in_background", lambda self: request.param != "here")


@pytest.fixture
def work(addon, import_room, make_photo):
    return runpy.run_path(str(Path(__file__).with_name("workbench.py")))["Workbench"](addon, import_room, make_photo)


@pytest.fixture
def figure(work, make_photo, tmp_path):
    return runpy.run_path(str(Path(__file__).with_name("marked_figure.py")))["Figure"](work, make_photo, tmp_path)


@pytest.fixture
def render(tmp_path):
    """Renders the scene's camera with Cycles at pixel centres. Gives uint8 (h, w, 4), rows from the top down."""

    def run(samples=1):
        scene = bpy.context.scene
        scene.render.engine = "CYCLES"
        scene.cycles.samples = samples
        scene.cycles.use_denoising = False
        scene.cycles.filter_width = 0.01
        scene.render.dither_intensity = 0
        scene.render.threads_mode, scene.render.threads = "FIXED", 1
        scene.render.image_settings.color_mode = "RGBA"
        scene.render.filepath = str(tmp_path / "render.png")
        bpy.ops.render.render(write_still=True)
        with Image.open(scene.render.filepath) as picture:
            return np.asarray(picture.convert("RGBA"))

    return run


@pytest.fixture
def read_video():
    """Gives uint8 (frames, h, w, 3), by the colour matrix that the file names."""

    def read(path):
        with av.open(str(path)) as clip:
            frames = list(clip.decode(video=0))
        is_bt709 = frames[0].colorspace == av.video.reformatter.Colorspace.ITU709
        red, blue = (0.2126, 0.0722) if is_bt709 else (0.299, 0.114)
        luma, u, v = np.moveaxis([frame.to_ndarray(format="yuv444p") for frame in frames], 1, 0) - 128.0
        luma = (luma + 112) / 219
        r, b = luma + v / 112 * (1 - red), luma + u / 112 * (1 - blue)
        g = (luma - red * r - blue * b) / (1 - red - blue)
        return np.rint(255 * np.stack([r, g, b], axis=-1).clip(0, 1)).astype(np.uint8)

    return read


@pytest.fixture
def psnr():
    """Decibels between the colours of a render and those of a picture file."""

    def measure(rendered, path):
        with Image.open(path) as picture:
            error = rendered[..., :3].astype(float) - np.asarray(picture.convert("RGB"))
        return 10 * np.log10(255**2 / max(np.mean(error**2), 1e-9))

    return measure
