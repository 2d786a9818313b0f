import json
import os
import subprocess
import sys

import bpy
import numpy as np
import pytest
from PIL import Image

RENDER_FARM = """
import os, sys, bpy
for path in sys.argv[1:]:
    bpy.ops.wm.open_mainfile(filepath=path)
    assert not hasattr(bpy.types.Collection, "unflat")
    bpy.context.scene.render.filepath = path + ".png"
    bpy.ops.render.render(write_still=True)
os._exit(0)
"""


def test_a_saved_file_renders_the_same_without_the_addon(import_room, make_photo, render, tmp_path):
    expected = {}
    for mode, look in (("MESH", "UNLIT"), ("MESH", "CATCHER"), ("DISPLACED", "UNLIT"), ("POINTS", "UNLIT")):
        bpy.ops.wm.read_homefile(use_empty=True)
        photo_path, path = make_photo(sky=True), str(tmp_path / f"{mode}-{look}.blend")
        import_room(photo_path, mode=mode).unflat.look = look
        photo_path.unlink()
        bpy.context.scene.camera.location.x += 0.3
        expected[path] = render()
        bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    (tmp_path / "profile").mkdir()
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path / "profile")}
    subprocess.run([sys.executable, "-c", RENDER_FARM, *expected], env=environment, check=True, timeout=300)
    for path, pixels in expected.items():
        assert np.array_equal(Image.open(f"{path}.png").convert("RGBA"), pixels)


def test_a_photo_from_a_newer_release_is_left_alone(addon, import_room):
    photo = import_room()
    assert photo.unflat.format_version == addon("photo.photos").FORMAT_VERSION
    photo.unflat.format_version += 1
    with pytest.raises(RuntimeError, match="newer Unflat"):
        bpy.ops.unflat.rebuild()


def test_a_strangers_file_chooses_no_program_model_or_host(addon, import_room, monkeypatch, tmp_path):
    photo, planted = import_room(), str(tmp_path / "planted")
    for owner in (photo, photo.unflat, bpy.context.scene, *photo.objects):
        for name in ("model", "device", "executable", "python", "command", "host", "url", "port"):
            owner[name] = planted
    for item in photo.unflat.bl_rna.properties:
        if item.type == "STRING" and item.subtype != "BYTE_STRING":
            setattr(photo.unflat, item.identifier, planted)
    photo.unflat.built_request = json.dumps({"kind": "download", "model": planted})
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "stranger.blend"))

    connection, commands, requests = addon("connection"), [], []
    client, popen = addon("backend.client").Backend, subprocess.Popen
    submit = client.submit
    monkeypatch.setattr(subprocess, "Popen", lambda command, **rest: commands.append(command) or popen(command, **rest))
    monkeypatch.setattr(client, "submit", lambda *arguments: requests.append(arguments[1]) or submit(*arguments))
    connection.shutdown()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "stranger.blend"))
    assert not commands  # opening a file starts nothing
    bpy.ops.unflat.rebuild()

    assert [command[0] for command in commands] == [os.environ["UNFLAT_EXECUTABLE"]]
    assert planted not in json.dumps([commands, requests])
    assert not {"model", "device"} & set(requests[0])


@pytest.mark.parametrize("name", ["estimate", "picture", "maps"])
def test_damaged_data_in_a_file_is_refused_in_one_line(import_room, name):
    setattr(import_room().unflat, name, b"\x80\x04damaged")
    with pytest.raises(RuntimeError) as refusal:
        bpy.ops.unflat.paint(canvas="SKY") if name == "maps" else bpy.ops.unflat.rebuild()
    assert len(str(refusal.value).strip().splitlines()) == 1
