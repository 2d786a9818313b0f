"""The web page and splats, against Blender's own renders."""

import json
import re
import runpy
from pathlib import Path

import bpy
import numpy as np
import pytest
from PIL import Image

has_splats = pytest.mark.skipif(bpy.app.version < (5, 3), reason="Blender reads splats from 5.3 on")
BOX = (0, 4.5, 1)
look_as_the_page = runpy.run_path(str(Path(__file__).parents[1] / "page_camera.py"))["look_as_the_page"]


def decibels(one, other):
    return 10 * np.log10(255**2 / np.mean((one[..., :3].astype(float) - other[..., :3]) ** 2))


@pytest.fixture
def room(make_photo):
    """With a grain that is coarser than a pixel, since two renderers never filter alike."""
    path = make_photo(192, 128, sky=True)
    with Image.open(path) as picture:
        picture.resize((64, 43)).resize(picture.size).save(path)
    return path


def data_of(page):
    return json.loads(re.search(r'id="scene">(.*?)</script>', page.read_text("utf-8"))[1])


def test_the_page_is_blenders_render_at_rest_and_moved(browser, work, room, render, tmp_path):
    work.start(room, quality="STANDARD", faces=20_000)
    work.grade(work.part("SURFACE"))
    work.part("ROOT").rotation_euler, work.part("ROOT").location = (0.1, 0.2, 1), (3, 2, 1)
    bpy.ops.unflat.add_title(text="I")
    browser.open(work.export(tmp_path / "room.html"), (192, 128))
    assert decibels(browser.picture(), render(16)) > 32
    browser.mouse(1, 0.3)
    look_as_the_page(work.part("CAMERA"), pose := browser.settled())
    assert pose["position"]["x"] > 0.1 and decibels(browser.picture(), render(16)) > 32
    assert not browser.complaints()


@pytest.mark.parametrize(("preset", "is_loop"), [("DOLLY_ZOOM", False), ("LOOP", True)])
def test_the_page_has_the_shot(preset, is_loop, work, room, render, tmp_path, either_exporter):
    work.start(room)
    bpy.ops.unflat.add_camera_move(preset=preset, seconds=0.5)
    shot = data_of(work.export(tmp_path / "room.html"))["shot"]
    assert (len(shot["poses"]), shot["fps"], shot["isLoop"]) == (12, 24, is_loop)
    first, pose = render(), shot["poses"][0]
    pose = {"position": dict(enumerate(pose[:3])), "quaternion": pose[3:7], "frame": pose[7:]}
    look_as_the_page(work.part("CAMERA"), pose)
    assert decibels(first, render()) > 40


def test_a_panoramas_page_plays_look_around(browser, work, panorama_room, tmp_path):
    sphere = panorama_room.write_sphere(tmp_path, width=256)
    known = {"depth_path": str(sphere.with_suffix(".npy")), "depth_kind": "METRES", "projection": "EQUIRECTANGULAR"}
    bpy.ops.unflat.import_photo(filepath=str(sphere), faces=8000, **known)
    bpy.ops.unflat.add_camera_move(preset="LOOK_AROUND", seconds=3)
    page = work.export(tmp_path / "sphere.html")
    assert data_of(page)["panorama"]["degrees"] == 360
    browser.open(page, (128, 72), is_still=False).until(lambda: abs(browser.pose()["quaternion"][1]) > 0.3)


def test_a_page_needs_faces(work, tmp_path):
    work.start(mode="POINTS")
    with pytest.raises(RuntimeError, match="Rebuild it as a mesh"):
        work.export(tmp_path / "room.html")


def test_no_blank_page_shows_through_a_grids_gaps(browser, work, tmp_path):
    work.start(mode="DISPLACED")
    page = work.export(tmp_path / "room.html")
    assert 4 < data_of(page)["pivot"] < 10
    browser.open(page, (96, 64)).mouse(1, 0.3)
    assert browser.settled()["position"]["x"] > 0.1 and browser.picture()[..., 2].max() < 220


def test_a_glbs_export_gives_the_backends_attributes(addon, work, tmp_path):
    unflat = pytest.importorskip("unflat")
    from unflat.export import model_viewer

    path = work.start().path
    rows, columns = np.mgrid[:64, :96]
    np.save(path.with_suffix(".npy"), 200 / (rows + columns / 5 + 10).astype(np.float32))  # the camera rolls
    steps = addon("export.exporting").export(bpy.context, work.start(path).photo, tmp_path / "a.glb", "GLB", False)
    ours = addon("backend.jobs").Job(steps).result().attributes
    scene = unflat.mesh(path, depth=path.with_suffix(".npy"), focal=work.photo.unflat.focal_length, quality="draft")
    (words, numbers), (backends_words, backends) = (
        (parts[::2], np.array(parts[1::2], float))
        for parts in (re.split(r"(-?\d[\d.]*)", each) for each in (ours, model_viewer.attributes(scene)))
    )
    assert words == backends_words and numbers == pytest.approx(backends, abs=1e-3) and abs(numbers[0]) > 0.05


def test_exported_splats_lack_what_is_disabled_in_renders(work, tmp_path):
    def has_box():
        assert bpy.ops.unflat.export(filepath=str(tmp_path / "room"), file_format="SPLATS") == {"FINISHED"}
        rows = np.frombuffer((tmp_path / "room.ply").read_bytes().partition(b"end_header\n")[2], "<f4").reshape(-1, 14)
        return (np.abs(rows[:, :3] - BOX).max(axis=1) < 0.3).sum() > 100

    work.start()
    assert has_box()
    work.part("SURFACE").hide_render = True
    assert not has_box()


@has_splats
def test_splats_are_the_photo_and_the_mesh_in_every_move(addon, work, room, render, tmp_path):
    work.start(room, mode="SPLATS", quality="STANDARD", faces=20_000, unit=0.1)
    shown = [
        thing for thing in bpy.context.scene.objects if thing.type in {"MESH", "POINTCLOUD"} and thing.visible_get()
    ]
    assert [thing.data.type for thing in shown] == ["GAUSSIAN_SPLAT"]
    bpy.context.scene.render.film_transparent = True
    assert decibels(render(32), np.asarray(Image.open(room))) > 30
    for preset in set(addon("planning.moves").MOVES) - {"LOOK_AROUND"}:
        assert bpy.ops.unflat.add_camera_move(preset=preset) == {"FINISHED"}
    bpy.ops.unflat.add_camera_move(preset="ORBIT")
    moved = render(32)
    work.rebuild(mode="MESH")
    assert not bpy.data.pointclouds and all(part.visible_get() for part in work.geometry())
    assert decibels(moved, render(32)) > 28 and moved[..., 3].min() > 220


@has_splats
def test_blenders_importer_reads_the_exported_splats(work, room, render, tmp_path):
    work.start(room, mode="SPLATS")
    built = render(32)
    work.export(tmp_path / "room.ply")
    work.addon("photo.splats").cloud_of(work.photo).hide_render = True
    bpy.ops.wm.ply_import(filepath=str(tmp_path / "room.ply"))
    assert bpy.context.object.data.type == "GAUSSIAN_SPLAT" and decibels(built, render(32)) > 35


@has_splats
def test_splats_follow_the_painting_and_edited_ones_are_kept(work, render, tmp_path):
    work.start(mode="SPLATS")
    work.paint(work.image(), slice(0, 16), slice(0, 16), (0, 0, 1))
    work.reopen(tmp_path)
    assert render(8)[8, 8, :3] == pytest.approx((0, 0, 255), abs=12)
    work.addon("photo.splats").cloud_of(work.photo).data.points[0].co.x += 1
    for operator in (bpy.ops.unflat.rebuild, lambda: work.export(tmp_path / "room.html")):
        with pytest.raises(RuntimeError, match="You have edited"):
            operator()


@has_splats
def test_a_video_of_splats_takes_few_samples(addon, work):
    work.start(mode="SPLATS")
    bpy.context.scene.frame_end = 2
    addon("video.sampling").economise(bpy.context.scene, has_gpu=False)
    assert bpy.context.scene.cycles.samples == addon("video.sampling").GENERAL_SAMPLES


@has_splats
def test_splats_stay_as_they_are_under_matched_light(work, room, render):
    work.start(room, mode="SPLATS")
    before = render(8)
    bpy.ops.unflat.match_light()
    assert np.abs(before.astype(int) - render(8)).mean() < 2
