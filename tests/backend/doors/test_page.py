"""The web page in headless Chromium. tests/addon/test_delivering.py holds it to Blender's renders."""

import base64
import io
import math
import re
import shutil
import subprocess
import time
from dataclasses import replace

import numpy as np
import pytest
import unflat
from PIL import Image
from unflat.cli import run_command
from unflat.export.page import page_bytes
from unflat.textures import encoded

SIZE = (96, 64)
NO_WEBGL = "HTMLCanvasElement.prototype.getContext = () => null"
HEADSET = ";window.headset = new IWER.XRDevice(IWER.metaQuest3); headset.installRuntime({forceInstall: true});"


@pytest.fixture
def page(yard, tmp_path):
    unflat.mesh(yard.photo, tmp_path / "page.html", depth=yard.depth)
    return tmp_path / "page.html"


def decibels(picture, path):
    return 10 * np.log10(255**2 / np.mean((picture.astype(float) - np.asarray(Image.open(path))) ** 2))


def pictures_in(page):
    """The still, and then the textures."""
    return [base64.b64decode(text) for text in re.findall(rb'data:image/\w+;base64,([^"]+)', page)]


def from_npm(package, file, folder):
    if not shutil.which("npm"):
        pytest.skip(f"{package} needs Node.js")
    subprocess.run([shutil.which("npm"), "pack", "--silent", package], cwd=folder, check=True)
    subprocess.run(["tar", "xzf", next(folder.glob("*.tgz")), f"package/{file}"], cwd=folder, check=True)
    return folder / "package" / file


def test_it_opens_as_the_photo_and_holds_nothing_else(browser, yard, tmp_path):
    name = '"><img src=x onerror=alert(1)> $data &amp; <!--é'
    photo = shutil.copy(yard.photo, tmp_path / f"{name}.jpg")
    assert run_command(["mesh", str(photo), "--depth", str(yard.depth), "-o", str(tmp_path), "--format", "html"]) == 0
    browser.open(page := tmp_path / f"{name}.html", SIZE)
    assert decibels(browser.picture(), yard.photo) > 32
    assert browser.run("return [document.title, document.images.length]") == [name, 1]
    assert browser.run("return performance.getEntriesByType('resource').length") == 0 and not browser.complaints()
    assert "SECRET" not in page.read_text("utf-8") and str(tmp_path) not in page.read_text("utf-8")
    assert b"SECRET" in yard.photo.read_bytes() and b"SECRET" not in b"".join(pictures_in(page.read_bytes()))
    assert browser.run("return document.querySelector('button').hidden")


def test_twelve_megapixels_fit_in_five_megabytes_and_only_more_faces_add_to_that(yard):
    scene = unflat.mesh(yard.photo, depth=yard.depth, quality="draft")
    random, (surface, *others) = np.random.default_rng(0), scene.layers
    surface = replace(surface, texture=encoded(random.integers(0, 256, (3000, 4000, 3), np.uint8)))
    light = page_bytes(replace(scene, layers=(surface, *others)), "")
    assert len(light) <= 5_000_000 and Image.open(io.BytesIO(pictures_in(light)[1])).width >= 2048
    loose = random.normal(surface.vertices.mean(axis=0), 0.1, (500_000, 3)).astype(np.float32)
    surface = replace(surface, vertices=np.vstack([surface.vertices, loose]), uv=np.vstack([surface.uv, loose[:, :2]]))
    heavy = page_bytes(replace(scene, layers=(surface, *others)), "")
    assert len(heavy) > 5_000_000 and Image.open(io.BytesIO(pictures_in(heavy)[1])).width >= 2048


def test_without_webgl_it_shows_the_still_picture(browser, page, yard):
    browser.open(page, SIZE, first=NO_WEBGL, waits=False).until(browser.complaints)
    assert browser.pose() is None and decibels(browser.picture(), yard.photo) > 24  # it is a JPEG of pure noise


@pytest.mark.parametrize("size", [(200, 40), (40, 160)])
def test_it_fills_any_frame_wherever_the_mouse_is(size, browser, page):
    browser.open(page, size).run("document.documentElement.style.background = '#0f0'; document.images[0].remove()")
    for u, v in ((0, 0), (1, 0.5), (0.5, 1)):
        browser.mouse(u, v)
        x, y, _ = browser.settled()["position"].values()
        assert x * (u - 0.5) + y * (0.5 - v) > 0.01
        assert browser.picture()[..., 1].max() < 180


def test_it_follows_a_finger_and_a_tilt(browser, page):
    browser.open(page, SIZE)
    for action, points in (("Start", [{"x": 48, "y": 32}]), ("Move", [{"x": 2, "y": 32}]), ("End", [])):
        browser.cdp("Input.dispatchTouchEvent", {"type": f"touch{action}", "touchPoints": points})
    assert browser.settled()["position"]["x"] < -0.01
    browser.open(page, SIZE, is_still=False)
    tilt = "dispatchEvent(new DeviceOrientationEvent('deviceorientation', {alpha: 0, beta: 40, gamma: arguments[0]}))"
    for gamma in (0, -60):
        browser.run(tilt, gamma)
    assert browser.settled()["position"]["x"] > 0.01


def test_left_alone_it_plays_unless_the_reader_prefers_not(browser, page):
    rest = browser.open(page, SIZE).pose()
    time.sleep(1.5)
    assert browser.settled() == rest
    browser.open(page, SIZE, is_still=False).until(lambda: abs(browser.pose()["position"]["x"]) > 0.01)


def test_it_works_in_a_sandboxed_iframe(browser, page, yard):
    frame = '<body style="margin: 0"><iframe src="page.html" sandbox="allow-scripts" width=96 height=64 frameborder=0>'
    (outer := page.with_name("outer.html")).write_text(frame)
    browser.open(outer, SIZE, waits=False).driver.switch_to.frame(0)
    browser.until(browser.pose)
    browser.settled()
    browser.driver.switch_to.default_content()
    assert decibels(browser.picture(), yard.photo) > 32


def test_a_panorama_is_looked_round(browser, panorama_room, tmp_path):
    sphere = panorama_room.write_sphere(tmp_path, width=256)
    options = {"projection": "equirectangular", "depth_kind": "metres", "quality": "draft", "faces": 8000}
    unflat.mesh(sphere, tmp_path / "page.html", depth=sphere.with_suffix(".npy"), **options)
    browser.open(tmp_path / "page.html", (128, 72))
    for _ in range(2):
        for u, action, buttons in ((0, "mousePressed", 1), (0.95, "mouseMoved", 1), (0.95, "mouseReleased", 0)):
            browser.mouse(u, 0.5, action, buttons)
    browser.mouse(0.5, 0.5)
    assert abs(browser.settled()["quaternion"][1]) > math.sin(math.radians(170) / 2)
    _, green, blue = browser.picture()[50, 64].astype(int)
    assert green > blue + 50  # the box behind the camera


def test_a_headset_is_offered_vr_and_sees_the_scene(browser, page, tmp_path):
    emulator = from_npm("iwer@2.5.0", "build/iwer.min.js", tmp_path).read_text("utf-8")
    browser.open(page, (256, 128), first=emulator + HEADSET).run("headset.stereoEnabled = true")
    button = browser.driver.find_element("tag name", "button")
    browser.until(button.is_displayed)
    button.click()
    browser.until(lambda: browser.run("return !!headset.activeSession"))
    browser.settled()
    for head_x in (0, 5):  # far past the reach, it is still in front of the box
        browser.run("headset.position.x += arguments[0]", head_x)
        browser.settled()
        for eye in np.hsplit(browser.picture().astype(int), 2):
            assert 0.01 < np.mean(eye[..., 0] > eye[..., 1] + 100) < 0.1 and not eye[0, 0].any()
    browser.run("headset.activeSession.end()")
    browser.mouse(1, 0.5)
    browser.until(lambda: browser.pose()["position"]["x"] > 0.01)
    assert not browser.complaints()


def test_model_viewer_opens_at_the_photos_camera(browser, yard, tmp_path, capfd):
    library = from_npm("@google/model-viewer@4.4.0", "dist/model-viewer-umd.min.js", tmp_path)
    photo, depth, glb = tmp_path / "askew.png", tmp_path / "askew.npy", tmp_path / "scene.glb"
    smooth = Image.open(yard.photo).resize((24, 16)).resize(SIZE, Image.Resampling.BICUBIC)
    smooth.save(photo)
    rows, columns = np.mgrid[:64, :96]
    np.save(depth, 200 / (rows + columns / 5 + 10).astype(np.float32))  # a floor, under a camera that rolls
    assert run_command(["mesh", str(photo), "--depth", str(depth), "--fov", "60", "-o", str(glb)]) == 0
    attributes = capfd.readouterr().err.partition("<model-viewer>: ")[2]
    source = f"data:model/gltf-binary;base64,{base64.b64encode(glb.read_bytes()).decode()}"
    (page := tmp_path / "stock.html").write_text(
        f'<body style="margin: 0"><script src="{library.as_uri()}"></script><model-viewer src="{source}" {attributes} '
        'interaction-prompt="none" style="width: 96px; height: 64px"></model-viewer>'
    )
    browser.open(page, SIZE, waits=False).until(lambda: decibels(browser.picture(), photo) > 32)
    browser.complaints()
