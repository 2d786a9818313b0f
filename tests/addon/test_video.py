"""Videos of real shots, read back by FFmpeg's libraries."""

import os
import time
import wave
from types import SimpleNamespace

import av
import bpy
import numpy as np
import pytest
from PIL import Image, ImageSequence
from processes import family, has_ended

BOX_COLOUR = (200, 50, 40)


@pytest.fixture
def short_shot(scene, import_room, make_photo):
    """Three frames."""
    photo = import_room(make_photo(97, 64))
    bpy.ops.unflat.add_camera_move(preset="SLIDE", seconds=0.125)
    scene.render.engine = "CYCLES"
    scene.render.threads_mode, scene.render.threads = "FIXED", 1
    return photo


def box_colour(frame):
    rows, columns = frame.shape[:2]
    return frame[round(0.5 * rows) : round(0.65 * rows), round(0.45 * columns) : round(0.55 * columns)].mean((0, 1))


@pytest.mark.parametrize("name", ["loop.gif", "//loop.webp"])
def test_a_relative_name_is_written_where_blender_runs(short_shot, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert bpy.ops.unflat.render_video(filepath=name, size="480") == {"FINISHED"}
    assert [path.name for path in tmp_path.iterdir()] == [name.lstrip("/")]


@pytest.mark.parametrize(("suffix", "codec"), [(".mp4", "h264"), (".MOV", "prores"), (".webp", None), (".gif", None)])
def test_each_format_has_its_size_frames_and_colours_and_changes_no_setting(
    scene, short_shot, read_video, tmp_path, suffix, codec
):
    target = tmp_path / f"take #1 {{x}} é%d{suffix}"
    before = (scene.render.filepath, scene.render.resolution_x, scene.render.image_settings.file_format)
    assert bpy.ops.unflat.render_video(filepath=str(target), size="480") == {"FINISHED"}
    assert list(tmp_path.iterdir()) == [target]
    if codec is None:
        with Image.open(target) as loop:
            assert (loop.format.lower(), loop.info["loop"]) == (suffix[1:], 0)
            frames = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(loop)]
            assert loop.info["duration"] == pytest.approx(1000 / 24, abs=9)
    else:
        with av.open(str(target)) as clip:
            assert (clip.streams.video[0].codec.name, clip.streams.video[0].average_rate) == (codec, 24)
        frames = read_video(target)
    assert np.shape(frames) == (3, 480, 728, 3)
    assert box_colour(frames[1]) == pytest.approx(BOX_COLOUR, abs=6)
    assert (scene.render.filepath, scene.render.resolution_x, scene.render.image_settings.file_format) == before
    assert bpy.data.filepath == ""


def test_the_file_browsers_name_and_format_follow_each_other(addon):
    check = addon("video.operators").UNFLAT_OT_render_video.check
    dialog = SimpleNamespace(filepath="take", format=".mp4")
    assert check(dialog, bpy.context) and dialog.filepath == "take.mp4"
    dialog.format = ".gif"
    assert check(dialog, bpy.context) and dialog.filepath == "take.gif"
    dialog.filepath = "take.MOV"
    assert not check(dialog, bpy.context) and dialog.format == ".mov"


@pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="this build of Blender has no sound")
def test_sound_strips_are_heard(scene, short_shot, tmp_path, addon):
    with wave.open(str(tmp_path / "tone.wav"), "wb") as tone:
        tone.setparams((1, 2, 48000, 0, "NONE", ""))
        tone.writeframes((10000 * np.sin(np.arange(48000) / 20)).astype("<i2").tobytes())
    scene.sequence_editor_create()
    addon("shots.strips").of(scene).new_sound("Tone", str(tmp_path / "tone.wav"), 1, 1)
    for name in ("take.mp4", "take.mov"):
        addon("backend.jobs").Job(addon("video.rendering").render(scene, tmp_path / name, 32)).result()
        with av.open(str(tmp_path / name)) as clip:
            assert max(np.abs(samples.to_ndarray()).max() for samples in clip.decode(audio=0)) > 0.1


def test_a_name_gets_a_suffix_only_if_it_names_no_format(addon, short_shot, tmp_path):
    assert addon("video.formats").video_path(tmp_path / "take.2").name == "take.2.mp4"
    with pytest.raises(RuntimeError, match=r"no \.avi videos"):
        bpy.ops.unflat.render_video(filepath=str(tmp_path / "take.avi"))


@pytest.fixture
def render_small(addon, scene, read_video, tmp_path):
    def run(stereo=None):
        addon("backend.jobs").Job(addon("video.rendering").render(scene, tmp_path / "small.mov", 128, stereo)).result()
        return read_video(tmp_path / "small.mov")

    return run


def shift_between(left, right):
    """In pixels, to the right."""
    errors = {shift: np.abs(np.roll(left, shift, 1) - right)[:, 8:-8].mean() for shift in range(-8, 9)}
    return min(errors, key=errors.get)


@pytest.mark.parametrize("is_scenes_own", [False, True])
def test_stereo_converges_on_the_subject_with_a_comfortable_depth(scene, short_shot, render_small, is_scenes_own):
    scene.render.use_multiview = is_scenes_own
    frame = render_small(None if is_scenes_own else "SIDE_BY_SIDE")[1].astype(float)
    assert frame.shape == (128, 2 * 194, 3)
    left, right = np.split(frame, 2, axis=1)
    assert shift_between(left[64:84, 76:118], right[64:84, 76:118]) == 0
    assert 1 <= shift_between(left[:25], right[:25]) <= 0.03 * 194  # the wall lies behind the screen


def test_an_anaglyph_takes_red_from_the_left_eye(short_shot, render_small):
    frame = render_small("ANAGLYPH")[1].astype(float)
    left, right = np.split(render_small("SIDE_BY_SIDE")[1].astype(float), 2, axis=1)
    assert np.abs(frame - left)[..., 0].mean() < np.abs(frame - right)[..., 0].mean()
    assert np.abs(frame - right)[..., 1].mean() < np.abs(frame - left)[..., 1].mean()


def test_a_whole_photo_stands_between_black_bars(short_shot, render_small):
    bpy.ops.unflat.add_camera_move(shape="TALL", use_fit=True)
    is_lit = render_small()[1].max(axis=2) > 20
    assert is_lit.all(axis=1).sum() == pytest.approx(128 * 64 / 97, abs=2)
    assert is_lit.any(axis=1).sum() == pytest.approx(128 * 64 / 97, abs=2)
    assert len(bpy.context.scene.camera.data.background_images) == 1
    short_shot.unflat_shot.use_fit = False
    assert not bpy.context.scene.camera.data.background_images and not bpy.context.scene.render.use_border
    assert ".Unflat Bars" not in bpy.data.images


def test_an_unlit_shot_takes_few_samples_and_matches_a_full_render(addon, scene, sample_photo, psnr, tmp_path):
    bpy.ops.unflat.import_photo(filepath=str(sample_photo), quality="DRAFT")
    bpy.ops.unflat.add_camera_move(preset="PUSH_IN", shape="WIDE", seconds=0.1)
    render = scene.render
    render.engine, render.dither_intensity, render.use_border, render.use_crop_to_border = "CYCLES", 0, True, True
    render.border_min_x, render.border_max_x, render.border_min_y, render.border_max_y = 0.35, 0.45, 0.55, 0.7
    scene.cycles.samples, scene.cycles.use_denoising, render.filepath = 64, False, str(tmp_path / "full.png")
    bpy.ops.render.render(write_still=True)
    addon("video.sampling").economise(scene, has_gpu=False)
    scene.frame_set(1)
    render.filepath = str(tmp_path / "fast.png")
    bpy.ops.render.render(write_still=True)
    assert scene.cycles.samples <= 2
    assert psnr(np.asarray(Image.open(tmp_path / "fast.png")), tmp_path / "full.png") >= 38


def test_eevee_is_kept_only_with_a_graphics_card_and_lit_things_keep_their_samples(addon, scene, import_room):
    economise, eevee = addon("video.sampling").economise, scene.render.engine
    photo = import_room()
    bpy.ops.unflat.add_camera_move(seconds=0.2)
    bpy.ops.mesh.primitive_cube_add(location=(0, 3, 1), size=0.3)
    cube = bpy.context.object
    economise(scene, has_gpu=False)
    assert (scene.render.engine, scene.eevee.taa_render_samples) == (eevee, 64)
    cube.location.y, photo.unflat.look = -5, "LIT"
    economise(scene, has_gpu=False)
    assert (scene.render.engine, scene.eevee.taa_render_samples) == (eevee, 64)
    photo.unflat.look = "UNLIT"
    economise(scene, has_gpu=True)
    assert (scene.render.engine, scene.eevee.taa_render_samples) == (eevee, 12)
    economise(scene, has_gpu=False)
    assert scene.render.engine == "CYCLES"


def test_a_failure_names_its_cause(addon, short_shot, tmp_path, monkeypatch):
    monkeypatch.setattr(addon("video.rendering"), "frame_size", lambda *_: (33, 32))
    with pytest.raises(RuntimeError, match="not divisible by 2"):
        bpy.ops.unflat.render_video(filepath=str(tmp_path / "take.mp4"), size="480")
    assert not list(tmp_path.iterdir())


def test_a_renderer_that_is_killed_is_not_explained_by_its_last_line(addon, scene, started, tmp_path):
    job, process = started(tmp_path / "take.mp4")
    process._child.kill()
    with pytest.raises(addon("backend.jobs").JobError, match=r"lack of memory|ended with status"):
        job.result()


@pytest.fixture
def started(addon, scene, short_shot, monkeypatch):
    """A long render that is under way, and its process."""

    def run(target):
        video, launching, processes = addon("video.rendering"), addon("background.launching"), []
        process_class = launching.Process
        monkeypatch.setattr(
            launching, "Process", lambda *given: processes.append(process_class(*given)) or processes[-1]
        )
        scene.frame_end = 1000
        job = addon("backend.jobs").Job(video.render(scene, target, 32))
        while job.progress == 0:
            assert not job.poll()
            time.sleep(0.02)
        return job, processes[0]

    return run


def test_a_cancelled_video_ends_its_renderer_and_keeps_the_old_file(started, tmp_path):
    target = tmp_path / "take.mp4"
    target.write_bytes(b"the last take")
    job, process = started(target)
    processes = family(process.pid)
    job.cancel()
    assert all(has_ended(each.pid) for each in processes)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"the last take"]


def test_a_video_whose_name_was_taken_meanwhile_is_kept_beside_it(addon, scene, short_shot, read_video, tmp_path):
    job = addon("backend.jobs").Job(addon("video.rendering").render(scene, tmp_path / "take.mp4", 32, replace=False))
    assert not job.poll()  # so short a video may be done before it reports any progress
    (tmp_path / "take.mp4").write_bytes(b"another take")
    with pytest.raises(addon("backend.jobs").JobError, match=r"The new video is take 2\.mp4"):
        job.result()
    assert len(read_video(tmp_path / "take 2.mp4")) == 3 and (tmp_path / "take.mp4").read_bytes() == b"another take"


@pytest.mark.skipif(os.name != "nt", reason="only Windows keeps an open file from being replaced")
def test_a_video_that_a_player_has_open_is_refused_before_rendering(addon, scene, short_shot, tmp_path):
    with (tmp_path / "take.mp4").open("wb"), pytest.raises(addon("backend.jobs").JobError, match="has it open"):
        next(addon("video.rendering").render(scene, tmp_path / "take.mp4", 32))


def test_a_video_for_a_missing_folder_is_refused_before_rendering(short_shot, tmp_path):
    with pytest.raises(RuntimeError, match="No such file or directory"):
        bpy.ops.unflat.render_video(filepath=str(tmp_path / "gone" / "take.mp4"))


def test_a_timer_renders_the_video_and_outlasts_the_file(addon, scene, short_shot, tmp_path):
    task, target = addon("video.video_task"), tmp_path / "take.mp4"
    task.render(scene, target, 32, wait=False)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "other.blend"), copy=True)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "other.blend"))
    assert addon("controls.progress").is_busy()
    run_timer(addon)
    assert (task.state.error, task.state.videos[-1], target.exists()) == ("", target, True)


@pytest.mark.parametrize("is_cancelled", [True, False])
def test_a_timed_video_that_fails_leaves_a_message_and_a_cancelled_one_none(
    addon, scene, tmp_path, monkeypatch, is_cancelled
):
    def failing(*_):
        yield None
        raise addon("backend.jobs").JobError("No graphics driver")

    task = addon("video.video_task")
    monkeypatch.setattr(addon("video.rendering"), "render", failing)
    task.render(scene, tmp_path / "take.mp4", 32, wait=False)
    if is_cancelled:
        bpy.ops.unflat.cancel_job()
    run_timer(addon)
    assert task.state.error == ("" if is_cancelled else "No graphics driver")
    assert not addon("controls.progress").is_busy()


def run_timer(addon):
    """As Blender would: the bpy module fires no timers."""
    [tick] = addon("controls.progress")._ticks.values()
    assert bpy.app.timers.is_registered(tick)
    bpy.app.timers.unregister(tick)
    while (seconds := tick()) is not None:
        time.sleep(seconds)
