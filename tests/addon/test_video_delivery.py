"""What a player needs besides the pictures: colour tags, stereo flags, and an index that it meets first."""

import wave

import av
import bpy
import numpy as np
import pytest
from PIL import Image

RED = (200, 50, 40)
CONTAINERS = {b"moov": 8, b"trak": 8, b"edts": 8, b"mdia": 8, b"minf": 8, b"stbl": 8, b"stsd": 16}  # and their headers
SAMPLE_ENTRIES = {b"avc1": 86, b"apch": 86}
LUMA_WEIGHTS = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}  # of red and blue, by ITU-T H.273's code for the matrix


def boxes(data):
    """Each kind with its content, in the file's order. Every size must add up."""
    while data:
        size, kind = int.from_bytes(data[:4]), data[4:8]
        assert 8 <= size <= len(data)
        yield kind, data[8:size]
        if header := (CONTAINERS | SAMPLE_ENTRIES).get(kind):
            yield from boxes(data[header:size])
        data = data[size:]


def first_frame(path):
    with av.open(str(path)) as clip:
        return next(clip.decode(video=0))


@pytest.fixture
def make(addon, scene, tmp_path):
    """Renders six frames of a red world."""
    scene.world = addon("pictures.worlds").new_world("Red")
    background = scene.world.node_tree.nodes["Background"].inputs["Color"]
    scene.world.node_tree.links.remove(background.links[0])
    background.default_value = (*addon("blender.srgb").to_light(np.divide(RED, 255)), 1)
    bpy.ops.object.camera_add()
    scene.camera, scene.frame_end, scene.view_settings.view_transform = bpy.context.object, 6, "Standard"
    scene.render.engine, scene.render.dither_intensity = "CYCLES", 0

    def run(name, stereo=None):
        addon("backend.jobs").Job(addon("video.rendering").render(scene, tmp_path / name, 36, stereo)).result()
        return tmp_path / name

    return run


@pytest.mark.parametrize(("name", "stereo"), [("a.mp4", None), ("a.mp4", "SIDE_BY_SIDE"), ("a.mov", None)])
def test_a_video_starts_at_once(addon, scene, make, tmp_path, name, stereo):
    with wave.open(str(tmp_path / "tone.wav"), "wb") as tone:
        tone.setparams((1, 2, 48000, 0, "NONE", ""))
        tone.writeframes(bytes(48000))
    if bpy.app.build_options.audaspace:
        scene.sequence_editor_create()
        addon("shots.strips").of(scene).new_sound("Tone", str(tmp_path / "tone.wav"), 1, 1)
    kinds = [kind for kind, _ in boxes(make(name, stereo).read_bytes())]
    assert kinds.index(b"moov") < kinds.index(b"mdat") and b"elst" not in kinds
    assert (b"st3d" in kinds) == bool(stereo)
    with av.open(str(tmp_path / name)) as clip:
        assert len(clip.streams.audio) == bpy.app.build_options.audaspace
        times = np.array([frame.time for frame in clip.decode(video=0)])
    assert times == pytest.approx(np.arange(6) / 24, abs=1e-3)


def test_an_mp4_is_still_written_with_no_set_up(addon, make, monkeypatch):
    monkeypatch.setattr(addon("connection"), "is_set_up", lambda: False)
    assert first_frame(make("a.mp4", "SIDE_BY_SIDE")).width == 128


@pytest.mark.parametrize("name", ["a.mp4", "a.mov"])
@pytest.mark.parametrize(
    ("display", "codes", "shown"),
    [
        ("sRGB", (1, 1, 1), RED),
        ("Display P3", (12, 13, 1), (184, 63, 50)),
        ("Rec.2020", (9, 1, 9), (169, 84, 60)),
        ("Rec.2100-PQ", (9, 16, 9), (105, 69, 55)),
    ],
)
def test_a_video_is_tagged_for_its_display(scene, make, name, display, codes, shown):
    if display == "Rec.2100-PQ" and bpy.app.version < (5, 0):
        pytest.skip("this Blender has no HDR display")
    scene.display_settings.display_device = display
    path = make(name)
    tags = dict(boxes(path.read_bytes()))[b"colr"]
    assert tuple(np.frombuffer(tags[4:10], ">u2")) == codes
    frame, (red, blue) = first_frame(path), LUMA_WEIGHTS[codes[2]]
    bits = frame.format.components[0].bits
    assert bits == (8 if name == "a.mp4" and display != "Rec.2100-PQ" else 10)
    luma, u, v = (np.frombuffer(plane, "u1" if bits == 8 else "<u2")[4] / 2 ** (bits - 8) for plane in frame.planes)
    luma = (luma - 16) / 219
    r, b = luma + (v - 128) / 112 * (1 - red), luma + (u - 128) / 112 * (1 - blue)
    assert 255 * np.array([r, (luma - red * r - blue * b) / (1 - red - blue), b]) == pytest.approx(shown, abs=3)


@pytest.mark.parametrize("name", ["a.gif", "a.webp"])
def test_a_loop_is_in_srgb_whatever_the_display(scene, make, name):
    scene.display_settings.display_device = "Display P3"
    with Image.open(make(name)) as loop:
        assert loop.convert("RGB").getpixel((5, 5)) == pytest.approx(RED, abs=3)
    assert scene.display_settings.display_device == "Display P3"


@pytest.mark.parametrize(
    ("name", "stereo", "size", "mode"),
    [
        ("a.mov", "SIDE_BY_SIDE", (128, 36), 2),
        ("a.mp4", "HALF_SIDE_BY_SIDE", (64, 36), 2),
        ("a.mp4", None, (64, 72), 1),
        ("a.mp4", "ANAGLYPH", (64, 36), None),
    ],
)
def test_a_stereo_video_says_how_its_eyes_are_packed(scene, make, name, stereo, size, mode):
    settings = scene.render.image_settings
    scene.render.use_multiview, settings.views_format = True, "STEREO_3D"
    settings.stereo_3d_format.display_mode, settings.stereo_3d_format.use_squeezed_frame = "TOPBOTTOM", False
    frame = first_frame(path := make(name, stereo))
    assert (frame.width, frame.height) == size
    assert dict(boxes(path.read_bytes())).get(b"st3d") == (mode and bytes([0, 0, 0, 0, mode]))
    assert (frame.side_data.get("STEREO3D") is not None) == bool(mode)  # as FFmpeg reads it
    assert (b"frame-packing=" in path.read_bytes()) == (mode is not None and name == "a.mp4")


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_stereo_still_is_the_current_frame_and_names_no_path(scene, make, name):
    strength = scene.world.node_tree.nodes["Background"].inputs["Strength"]
    for frame, value in ((1, 0), (4, 1), (6, 0)):
        strength.default_value = value
        strength.keyframe_insert("default_value", frame=frame)
    scene.frame_set(4)
    with Image.open(path := make(name, "SIDE_BY_SIDE")) as still:
        assert still.size == (128, 36) and still.getpixel((100, 5)) == pytest.approx(RED, abs=2)
    assert b".blend" not in path.read_bytes()


def test_a_still_for_one_eye_is_refused(addon, make):
    with pytest.raises(addon("backend.jobs").JobError, match="only stereo stills"):
        make("a.png")
