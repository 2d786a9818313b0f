import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from unflat.export import scene_files
from unflat.geometry.build import mesh_scene, point_scene, relief_scene
from unflat.geometry.options import SceneOptions
from unflat.geometry.scene import Role
from unflat.options import MESH_FORMATS, POINT_FORMATS
from unflat_models.base import UnflatError

VALIDATOR = "gltf-validator@2.0.0-dev.3.10"
VALIDATE = """
const bytes = new Uint8Array(require("fs").readFileSync(0));
require("gltf-validator").validateBytes(bytes).then(report => console.log(JSON.stringify(report.issues)));
"""


@pytest.fixture
def inputs(yard, as_photo, as_estimate):
    return as_photo(yard.rgb, "JPEG"), as_estimate(yard.depth), SceneOptions(faces=3000, points=3000)


def bounds(clouds):
    points = np.concatenate(clouds)
    return np.array([points.min(axis=0), points.max(axis=0)])


def test_every_format_arrives_in_blender_upright_and_equally_large(inputs, tmp_path):
    mesh, cloud = mesh_scene(*inputs), point_scene(*inputs)
    scenes = {tmp_path / f"-my yard #2 é.{suffix}": mesh for suffix in MESH_FORMATS if suffix != "html"}
    scenes |= {tmp_path / f"points.{suffix}": cloud for suffix in POINT_FORMATS}
    for path, scene in scenes.items():
        for file, data in scene_files(scene, path).items():
            file.write_bytes(data)
    subprocess.run([sys.executable, Path(__file__).with_name("import_in_blender.py"), *scenes], check=True)

    for path, scene in scenes.items():
        arrived = json.loads(Path(f"{path}.json").read_text())
        layers = [layer for layer in scene.layers if layer.name != "Sky" or path.suffix == ".glb"]
        expected = bounds([layer.vertices for layer in layers] or [scene.points.positions])
        assert np.allclose(arrived["bounds"], expected, atol=1e-4), path.name
        if layers and path.suffix in (".glb", ".obj"):
            assert arrived["names"] == sorted(layer.name for layer in layers)
            assert arrived["textures"] == len(layers)
        assert arrived["coloured"] or path.suffix != ".ply"
        if path.suffix == ".glb":
            assert np.allclose(arrived["camera"], scene.camera.to_world, atol=1e-5)


@pytest.mark.skipif(not shutil.which("npm"), reason="the Khronos validator needs Node.js")
def test_the_khronos_validator_finds_no_fault(inputs, yard, as_photo, tmp_path):
    subprocess.run([shutil.which("npm"), "install", "--no-audit", "--prefix", tmp_path, VALIDATOR], check=True)
    photo, estimate, options = inputs
    cut_out = as_photo(np.dstack([yard.rgb, yard.post * 200]))
    scenes = [build(*inputs) for build in (mesh_scene, point_scene, relief_scene)]
    scenes += [
        mesh_scene(cut_out, estimate, options),
        mesh_scene(photo, estimate, options, objects={1: yard.post * np.uint8(255)}),
    ]
    for scene in scenes:
        (glb,) = scene_files(scene, Path("scene.glb")).values()
        done = subprocess.run(["node", "-e", VALIDATE], input=glb, cwd=tmp_path, capture_output=True, check=True)
        issues = json.loads(done.stdout)
        assert issues["numErrors"] == issues["numWarnings"] == 0, issues["messages"]


def test_only_wisps_are_blended(inputs, yard, as_photo):
    scene = mesh_scene(as_photo(np.dstack([yard.rgb, yard.post * 255])), *inputs[1:])
    surface = scene.layers[0]
    layers = (surface, replace(surface, role=Role.WISPS), replace(surface, role=Role.FILL, texture=inputs[0].texture()))
    (glb,) = scene_files(replace(scene, layers=layers), Path("scene.glb")).values()
    materials = json.loads(glb[20 : 20 + int.from_bytes(glb[12:16], "little")])["materials"]
    assert [material["alphaMode"] for material in materials] == ["MASK", "BLEND", "OPAQUE"]


def test_two_objs_never_share_a_file(inputs):
    scene = relief_scene(*inputs)
    assert not scene_files(scene, Path("a b.obj")).keys() & scene_files(scene, Path("a%20b.obj")).keys()


def test_a_relief_is_still_watertight_as_an_stl(inputs):
    (stl,) = scene_files(relief_scene(*inputs), Path("plaque.STL")).values()
    assert trimesh.load(io.BytesIO(stl), "stl").is_volume


def test_layers_can_be_left_out(inputs):
    scene = mesh_scene(*inputs)
    (glb,) = scene_files(scene, Path("scene.glb"), ["Surface", "sky"]).values()
    assert set(trimesh.load(io.BytesIO(glb), "glb").geometry) == {"Surface", "Sky"}
    with pytest.raises(UnflatError, match="no layer called 'ground'"):
        scene_files(scene, Path("scene.glb"), ["ground"])
    with pytest.raises(UnflatError, match="None of the chosen"):
        scene_files(scene, Path("scene.glb"), ["subject"])


@pytest.mark.parametrize("suffix", [".glb", ".obj"])
def test_a_subject_alone_takes_no_other_part_of_the_photo_along(inputs, yard, as_photo, suffix):
    rgb = yard.rgb.copy()
    rgb[-20:, :20] = (255, 0, 255)
    scene = mesh_scene(as_photo(rgb, "PNG"), inputs[1], SceneOptions(), objects={1: yard.post * np.uint8(255)})
    files = b"".join(scene_files(scene, Path("subject" + suffix), ["subject"]).values())
    textures = [np.asarray(Image.open(io.BytesIO(b"\x89PNG" + rest))) for rest in files.split(b"\x89PNG")[1:]]
    assert np.array_equal(textures[0][72, 96], rgb[72, 96])
    assert not any((texture[..., :3] == (255, 0, 255)).all(axis=-1).any() for texture in textures)


def test_a_format_that_cannot_hold_the_scene_is_refused(inputs):
    with pytest.raises(UnflatError, match=r"\.ply or \.glb"):
        scene_files(point_scene(*inputs), Path("points.stl"))


def test_writing_a_glb_needs_neither_torch_nor_trimesh():
    check = "import sys, unflat.export, unflat.geometry.build; assert not {'torch', 'trimesh'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
