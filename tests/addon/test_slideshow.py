"""Several photos in a row: from the button, and from the command line."""

import time
import wave
from fractions import Fraction

import av
import bpy
import numpy as np
import pytest
from PIL import Image

COLOURS = {"1 red": (200, 40, 40), "2 green": (40, 200, 40), "10 blue": (40, 40, 200)}
QUICK = ["--seconds", "0.25", "--size", "36", "--quality", "draft"]


@pytest.fixture
def folder(tmp_path):
    """Three plain photos, of which the second is upright."""
    (tmp_path / "photos").mkdir()
    for (name, colour), size in zip(COLOURS.items(), [(96, 64), (64, 96), (96, 54)], strict=True):
        Image.new("RGB", size, colour).save(tmp_path / "photos" / f"{name}.png")
    return tmp_path / "photos"


@pytest.fixture
def three(scene, import_room, make_photo, folder):
    photos = []
    for name in COLOURS:
        path = folder / f"{name}.png"
        depth = make_photo(*Image.open(path).size).with_suffix(".npy")
        photos.append(import_room(path, depth_path=str(depth), depth_kind="METRES"))
    scene.render.resolution_x, scene.render.resolution_y = 64, 36
    return photos


def middle(frame):
    return frame[12:24, 28:36, :3].mean(axis=(0, 1))


def render_at(render, frame):
    bpy.context.scene.frame_set(frame)
    return render()


def test_shots_follow_each_other_from_the_scenes_first_frame_with_varied_moves(scene, three, render):
    scene.frame_end, scene.frame_start = 1100, 1001
    bpy.ops.unflat.add_slideshow(seconds=1, dissolve=0)
    assert (scene.frame_start, scene.frame_end) == (1001, 1072)
    assert len({photo.unflat_shot.preset for photo in three}) == 3
    for index, colour in enumerate(COLOURS.values()):
        places = []
        for frame in (1001 + 24 * index, 1024 + 24 * index):
            assert middle(render_at(render, frame)) == pytest.approx(colour, abs=2)
            places.append(scene.camera.matrix_world.translation.copy())
        assert (places[0] - places[1]).length > 0.05
    assert len(bpy.data.scenes) == 1


def test_a_dissolve_mixes_neighbours_and_a_second_run_replaces_the_first(addon, scene, three, render):
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    bpy.ops.unflat.add_slideshow(seconds=2)
    bpy.ops.unflat.add_slideshow(seconds=1, use_fit=True)
    assert (len(bpy.data.scenes), len(scene.timeline_markers), len(addon("shots.strips").of(scene))) == (2, 3, 3)
    red, green, blue = np.array(list(COLOURS.values()))
    for frame, colour in ((1, red), (25, (red + green) / 2), (36, green), (49, (green + blue) / 2), (72, blue)):
        assert middle(render_at(render, frame)) == pytest.approx(colour, abs=14)
    assert render_at(render, 36)[:, :18, :3].max() == 0
    bpy.ops.unflat.restore_scene()
    assert (len(bpy.data.scenes), len(scene.timeline_markers), len(addon("shots.strips").of(scene))) == (1, 0, 0)
    assert scene.frame_end == 250


def test_a_shot_keeps_its_turn_through_another_move_and_a_rebuild(addon, scene, three):
    keyframes = addon("blender.keyframes")
    bpy.ops.unflat.add_camera_move(preset="SWAY", seconds=2)
    edited = scene.camera
    edited.keyframe_insert("location", frame=17)
    bpy.ops.unflat.add_slideshow(seconds=1)
    assert (keyframes.span(edited), scene.frame_end) == ((49, 73), 72)
    assert 49 + 16 / 2 in [key.co.x for key in keyframes.curves(edited)[0].keyframe_points]
    bpy.ops.unflat.show_photo(name="2 green")
    bpy.ops.unflat.add_camera_move(preset="CRANE")
    bpy.ops.unflat.rebuild()
    assert (keyframes.first_frame(three[1].unflat_shot.camera), scene.frame_end) == (25, 72)


def test_seconds_moves_the_later_slides_and_an_edited_one_takes_the_slideshows_frame(addon, scene, three, render):
    keyframes, last = addon("blender.keyframes"), three[2].unflat_shot
    bpy.ops.unflat.add_camera_move(preset="SLIDE", seconds=1, shape="TALL")
    last.camera.keyframe_insert("location", frame=9)
    tall_lens = last.camera.data.lens
    bpy.ops.unflat.add_slideshow(shape="WIDE", dissolve=0.1)
    assert last.camera.data.lens < 0.5 * tall_lens and keyframes.span(last.camera) == (193, 216)
    three[0].unflat_shot.seconds = 1
    assert [marker.frame for marker in addon("shots.strips").markers(scene)] == [1, 25, 121]
    assert (keyframes.span(last.camera), scene.frame_end) == ((121, 144), 144)
    assert addon("shots.camera").is_untouched(three[1])
    scene.render.resolution_x, scene.render.resolution_y = 64, 36
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    assert middle(render_at(render, 40)) == pytest.approx(COLOURS["2 green"], abs=8)


def slide_colours(render, frames):
    return np.array([middle(render_at(render, frame)) for frame in frames])


CHANGES = {
    "match light": lambda photos: bpy.ops.unflat.match_light(),
    "catcher": lambda photos: setattr(photos[0].unflat, "look", "CATCHER"),
    "catcher and back": lambda photos: [setattr(photos[1].unflat, "look", look) for look in ("CATCHER", "UNLIT")],
    "another mode": lambda photos: setattr(photos[2].unflat, "mode", "DISPLACED") or bpy.ops.unflat.rebuild(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_slides_show_their_photos_after_a_change(change, scene, three, render):
    bpy.ops.unflat.add_slideshow(seconds=1)
    CHANGES[change](three)
    red, green, blue = np.array([*COLOURS.values()])
    assert slide_colours(render, (10, 25, 62)) == pytest.approx(np.array([red, (red + green) / 2, blue]), abs=14)


def test_slides_are_lit_by_the_world_that_the_scene_has_now(scene, three, render):
    bpy.ops.unflat.add_slideshow(seconds=1)
    three[0].unflat.look = "LIT"
    scene.world = bpy.data.worlds.new("White")
    scene.world.color = (1, 1, 1)
    if scene.world.node_tree is not None:  # from Blender 5 on
        scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (1, 1, 1, 1)
    assert middle(render_at(render, 10))[0] > 100


def delete_the_geometry(photo):
    bpy.data.batch_remove([thing for thing in photo.objects if thing.type == "MESH"])


DELETIONS = {
    "objects": lambda photo: bpy.data.batch_remove(list(photo.objects)),
    "geometry": delete_the_geometry,
    "collection": lambda photo: bpy.data.collections.remove(photo),
    "shot": lambda photo: bpy.data.objects.remove(photo.unflat_shot.camera),
}


@pytest.mark.parametrize(
    ("deletion", "gone", "dissolve"), list(zip(DELETIONS, (1, 0, 1, 2), (0.5, 0, 0, 0.5), strict=True))
)
def test_the_slides_close_up_when_one_is_deleted(deletion, gone, dissolve, addon, scene, three, render):
    bpy.ops.unflat.add_slideshow(seconds=1, dissolve=dissolve)
    DELETIONS[deletion](three.pop(gone))
    first, second = np.delete([*COLOURS.values()], gone, axis=0)
    expected = np.array([first, (first + second) / 2 if dissolve else second, second])
    assert slide_colours(render, (1, 25, 48)) == pytest.approx(expected, abs=14)
    assert scene.frame_end == 48 and addon("blender.keyframes").first_frame(three[1].unflat_shot.camera) == 25
    assert all(map(addon("shots.camera").is_untouched, three))


@pytest.fixture
def vast(scene, import_room, make_photo, folder):
    """Two photos of kilometres, and then one of metres."""
    photos = []
    for name, scale in zip(COLOURS, (50, 200, 1), strict=True):
        path = folder / f"{name}.png"
        np.save(folder / "depth.npy", scale * np.load(make_photo(*Image.open(path).size).with_suffix(".npy")))
        photos.append(import_room(path, depth_path=str(folder / "depth.npy"), depth_kind="METRES"))
    return photos


def test_photos_after_landscapes_stay_near_the_origin_at_their_size_and_each_shows(addon, scene, vast, render):
    for photo, colour in zip(vast, COLOURS.values(), strict=True):
        bpy.ops.unflat.show_photo(name=photo.name)
        assert scene.camera.matrix_world.translation.length < 100
        assert scene.camera.matrix_world.to_scale()[:] == pytest.approx((1, 1, 1))
        assert np.abs(render()[..., :3] - np.array(colour)).max() < 3
    scene.camera = addon("photo.photos").part(vast[0], "CAMERA")
    assert middle(render()) == pytest.approx(COLOURS["1 red"], abs=2)


@pytest.mark.parametrize("dissolve", [0, 0.5])
def test_photos_that_take_turns_make_a_slideshow(dissolve, scene, vast, render, tmp_path):
    scene.render.resolution_x, scene.render.resolution_y = 64, 36
    bpy.ops.unflat.add_slideshow(seconds=1, dissolve=dissolve)
    bpy.ops.unflat.match_light()
    red, green, blue = np.array([*COLOURS.values()])
    expected = np.array([red, (red + green) / 2 if dissolve else green, green, blue])
    assert slide_colours(render, (10, 25, 36, 62)) == pytest.approx(expected, abs=14)
    scene.frame_set(36)
    bpy.context.view_layer.update()
    assert [photo.objects[0].name in bpy.context.view_layer.objects for photo in vast] == [False, True, False]
    bpy.data.collections.remove(vast[0])
    assert slide_colours(render, (10, 36)) == pytest.approx(np.array([green, blue]), abs=6)
    bpy.ops.unflat.remove_slideshow()
    assert len(bpy.data.scenes) == 1


def test_photos_that_take_turns_are_all_in_the_video(addon, scene, vast, read_video, tmp_path):
    bpy.ops.unflat.add_slideshow(seconds=0.125, dissolve=0)
    for _ in addon("video.rendering").render(scene, tmp_path / "show.mp4", 36):
        time.sleep(0.1)
    frames = read_video(tmp_path / "show.mp4")
    assert [middle(frame) for frame in frames[[1, 4, 7]]] == [pytest.approx(c, abs=8) for c in COLOURS.values()]


@pytest.fixture
def command(addon, scene):
    return lambda *words: addon("video.command_line").main(["video", *QUICK, *map(str, words)])


def test_one_command_makes_a_slideshow_and_goes_on_past_a_broken_file(command, folder, read_video, tmp_path, capfd):
    (folder / "3 broken.jpg").write_bytes(b"\xff\xd8 not a photo")
    (folder / "notes.txt").write_text("not meant as one")
    assert command(folder, "-o", tmp_path / "new" / "show.mp4", "--dissolve", 0.1, "--fit") == 1
    output, messages = capfd.readouterr()
    assert str(tmp_path / "new" / "show.mp4") in output
    assert [line for line in messages.splitlines() if line.startswith("Error") and "3 broken.jpg" not in line] == []
    assert "3 broken.jpg" in messages and "%" in messages
    frames = read_video(tmp_path / "new" / "show.mp4")
    assert frames.shape == (18, 36, 64, 3)
    assert [middle(frame) for frame in frames[[2, 9, 15]]] == [pytest.approx(c, abs=8) for c in COLOURS.values()]
    assert max(thing.matrix_world.translation.length for thing in bpy.context.scene.objects) < 10
    assert frames[9, :, :16].max() < 20 < frames[9, :, 22:42, 1].min()


def test_a_folder_gets_a_video_for_each_photo_and_none_is_replaced_unasked(command, folder, tmp_path, capfd):
    Image.open(folder / "1 red.png").save(folder / "1 red.jpg")
    videos = tmp_path / "videos"
    videos.mkdir()
    (videos / "2 green.mp4").write_bytes(b"mine")
    assert command(folder / "1 red.jpg", folder / "1 red.png", folder / "2 green.png", "-o", videos) == 1
    assert "already exists" in capfd.readouterr().err
    assert sorted(path.name for path in videos.iterdir()) == ["1 red.mp4", "1 red_2.mp4", "2 green.mp4"]
    assert (videos / "2 green.mp4").read_bytes() == b"mine"
    assert command(folder / "2 green.png", "-o", videos / "2 green", "--overwrite", "--move", "push_in") == 0
    assert (videos / "2 green.mp4").read_bytes()[4:8] == b"ftyp"


def test_the_command_refuses_what_it_cannot_do(command, folder, tmp_path, capfd):
    Image.open(folder / "1 red.png").save(photo := tmp_path / "photo.webp")
    assert command(photo, "-o", photo, "--overwrite") == 1
    assert command(photo, "-o", tmp_path / "clip.avi") == 1
    assert command(tmp_path / "gone.jpg", "-o", tmp_path / "clip.mp4") == 1
    assert command(photo, "-o", tmp_path / "clip.mp4", "--move", "zigzag") == 2
    messages = capfd.readouterr().err
    assert all(cause in messages for cause in ("one of the photos", "no .avi videos", "gone.jpg", "invalid choice"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["photo.webp", "photos"]


@pytest.mark.parametrize("count", [1, 3])
def test_the_command_takes_a_frame_rate_music_and_captions(command, folder, read_video, tmp_path, count):
    with wave.open(str(tmp_path / "tone.wav"), "wb") as tone:
        tone.setparams((1, 2, 48000, 0, "NONE", ""))
        tone.writeframes((10000 * np.sin(np.arange(3 * 48000) / 20)).astype("<i2").tobytes())
    (folder / "1 red.jpg").write_bytes(b"not a photo")
    (tmp_path / "lines.txt").write_text("Lost\n\nÅland {0} 100%, and a long way to go before it ends\nBlue\n", "utf-8")
    one = [folder / "1 red.png", "--caption", "Red"]
    several = [folder, "--captions", tmp_path / "lines.txt", "--dissolve", 0]
    options = ["--fps", 29.97, "--music", tmp_path / "tone.wav", "--size", 144, "--shape", "tall", "--seconds", 0.4]
    assert command(*(one if count == 1 else several), *options, "-o", tmp_path / "clip.mp4") == (count > 1)
    frames = read_video(tmp_path / "clip.mp4")
    assert len(frames) == 12 * count
    letters = [np.argwhere(frame.min(axis=2) > 130) / frame.shape[:2] for frame in frames[5::12]]
    assert [len(each) > 0 for each in letters] == ([True] if count == 1 else [False, True, True])
    assert (np.vstack(letters) > (0.7, 0.08)).all() and (np.vstack(letters) < 0.92).all()
    assert middle(frames[5]) == pytest.approx(COLOURS["1 red"], abs=8)
    with av.open(str(tmp_path / "clip.mp4")) as clip:
        assert clip.streams.video[0].average_rate == pytest.approx(Fraction(30000, 1001), abs=0.001)
        if bpy.app.build_options.audaspace:
            sound = np.abs(np.hstack([samples.to_ndarray()[0] for samples in clip.decode(audio=0)]))
            assert len(sound) == pytest.approx(0.4 * count * 48000, abs=4000)
            assert sound[:9000].max() > 0.1 > sound[-500:].max()


def test_bad_music_and_captions_are_refused_before_any_work(command, folder, tmp_path, capfd):
    (tmp_path / "song.mp3").write_text("no sound")
    (tmp_path / "lines.txt").write_bytes("Åland\n".encode("latin-1"))
    for words, cause in (
        (["--music", tmp_path / "gone.mp3"], "no music file"),
        (["--music", tmp_path / "song.mp3"], "no sound that Blender can read"),
        (["--music", tmp_path / "song.mp3", "-o", tmp_path / "clip.gif"], "holds no music"),
        (["--caption", "One"], "Photos: 3, captions: 1"),
        (["--captions", tmp_path / "lines.txt"], "UTF-8"),
        (["--captions", tmp_path / "gone.txt"], "gone.txt"),
    ):
        assert command(folder, "-o", tmp_path / "clip.mp4", *words) == 1
        messages = capfd.readouterr().err
        assert cause in messages and "%" not in messages
    assert not list(tmp_path.glob("clip*"))
