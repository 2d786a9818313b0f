"""What is exported is what is seen, and the add-on's files are the command line's."""

import json
import os
import subprocess

import bpy
import numpy as np
import pytest
from PIL import Image

ALIKE = 1.0  # mean difference of two renders, of 255


def gltf_of(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])


@pytest.fixture
def difference(work, render, tmp_path):
    """Between the scene's render and that of its GLB."""

    def measure():
        seen = render()[..., :3].astype(float)
        with work.imported(work.export(tmp_path / "scene.glb")):
            return np.abs(render()[..., :3] - seen).mean()

    return measure


@pytest.mark.parametrize("suffix", ["glb", "fbx", "usdz"])
@pytest.mark.parametrize("is_disabled", [False, True])
def test_a_still_camera_is_where_it_stood(work, tmp_path, suffix, is_disabled):
    camera = work.start().part("CAMERA")
    camera.location.x = 0.4
    bpy.context.view_layer.update()
    expected, camera.hide_viewport = np.array(camera.matrix_world), is_disabled
    with work.imported(work.export(tmp_path / f"room.{suffix}")) as scene:
        assert np.array(scene.camera.matrix_world.normalized()) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("size", [(96, 64), (64, 96)])
@pytest.mark.parametrize("mode", ["MESH", "DISPLACED"])
def test_a_glb_renders_like_the_scene(work, make_photo, difference, size, mode):
    work.start(make_photo(*size, sky=True), mode=mode)
    assert difference() < ALIKE


@pytest.mark.parametrize("suffix", ["glb", "fbx", "usdz"])
def test_a_lens_shift_keeps_its_framing(work, tmp_path, capfd, suffix):
    from bpy_extras.object_utils import world_to_camera_view

    camera = work.start().part("CAMERA")
    camera.data.lens, camera.data.shift_x, camera.data.shift_y = 70, -0.1, 0.25
    corners = [camera.matrix_world @ (5 * corner) for corner in camera.data.view_frame(scene=bpy.context.scene)]
    middle = sum(corners[1:], corners[0]) / 4
    with work.imported(work.export(tmp_path / f"room.{suffix}")) as scene:
        seen = [world_to_camera_view(scene, scene.camera, point)[:2] for point in (middle, *corners)]
    assert seen[0] == pytest.approx((0.5, 0.5), abs=1e-3)
    assert np.array(seen[1:]) == pytest.approx(np.array([(1, 1), (1, 0), (0, 0), (0, 1)]), abs=0.03)


@pytest.mark.parametrize(("preset", "suffix"), [("DOLLY_ZOOM", "glb"), ("ORBIT", "glb"), ("DOLLY_ZOOM", "fbx")])
def test_only_a_zoom_in_a_glb_is_warned_of(addon, work, tmp_path, preset, suffix):
    work.start()
    bpy.ops.unflat.add_camera_move(preset=preset, seconds=0.25)
    path = tmp_path / f"room.{suffix}"
    steps = addon("export.exporting").export(bpy.context, work.photo, path, suffix.upper(), in_background=False)
    notes = addon("backend.jobs").Job(steps).result().notes
    is_warned = any("three.js" in note for note in notes)
    assert is_warned == (b"KHR_animation_pointer" in path.read_bytes()) == ((preset, suffix) == ("DOLLY_ZOOM", "glb"))


def separated(work):
    work.separate(work.main()).location.z += 0.3


def duplicated_into_another_collection(work):
    piece = work.duplicate(work.main(), linked=True)
    piece.location.y, piece.scale.x = -1, -0.5
    work.photo.objects.unlink(piece)
    bpy.context.scene.collection.objects.link(piece)


def graded(work):
    work.grade(work.main())


def graded_after_the_reroute(work):
    tree = work.main().active_material.node_tree
    graph = work.addon("blender.nodes").Graph(tree)
    inverted = graph.output("ShaderNodeInvert", {"Color": tree.nodes["Unflat Colour"].outputs[0]})
    graph.feed(tree.nodes["Unflat Shader"].inputs[0], graph.output("ShaderNodeEmission", {0: inverted, 1: 0.5}))


def with_a_vignette(work):
    tree = work.main().active_material.node_tree
    graph, reroute = work.addon("blender.nodes").Graph(tree), tree.nodes["Unflat Colour"].inputs[0]
    falloff = graph.output("ShaderNodeTexGradient", {0: graph.output("ShaderNodeUVMap")}, gradient_type="SPHERICAL")
    graph.feed(reroute, graph.vector_math("MULTIPLY", reroute.links[0].from_socket, falloff))


def disabled_in_viewports(work):
    work.main().hide_viewport = True
    for modifier in work.main().modifiers:
        modifier.show_viewport = False


def with_a_modifier_for_renders_only(work):
    array = work.main().modifiers.new("More", "ARRAY")
    array.relative_offset_displace, array.show_viewport = (0.05, -0.05, 0.05), False


def in_a_collection_that_does_not_render(work):
    spare = bpy.data.collections.new("Spare")
    work.photo.children.link(spare)
    piece = work.duplicate(work.main())
    piece.location.y -= 1
    work.photo.objects.unlink(piece)
    spare.objects.link(piece)
    spare.hide_render = True


def with_a_material_on_the_object(work):
    material = work.main().active_material.copy()
    work.main().material_slots[0].link = "OBJECT"
    work.main().material_slots[0].material = material
    work.grade(work.main())


def with_vertex_paint_that_nothing_shows(work):
    work.addon("blender.meshes").set_colours(work.main().data, np.zeros((len(work.main().data.vertices), 3), np.uint8))


def with_a_title(work):
    bpy.ops.object.text_add(location=(-1, 3, 1), rotation=(1.57, 0, 0))
    material, graph = work.addon("photo.materials").new_graph("Title")
    graph.add("ShaderNodeOutputMaterial", {0: graph.output("ShaderNodeRGB")})
    bpy.context.object.data.materials.append(material)
    bpy.context.object.parent = work.part("ROOT")


@pytest.mark.parametrize(
    ("mode", "change"),
    [
        *(
            ("MESH", change)
            for change in (separated, duplicated_into_another_collection, with_a_material_on_the_object)
        ),
        *(("MESH", change) for change in (graded, graded_after_the_reroute, in_a_collection_that_does_not_render)),
        *(("MESH", change) for change in (with_a_modifier_for_renders_only, with_vertex_paint_that_nothing_shows)),
        ("MESH", with_a_title),
        ("MESH", with_a_vignette),
        ("DISPLACED", with_a_vignette),
        ("DISPLACED", graded),
        ("DISPLACED", disabled_in_viewports),
    ],
)
def test_a_glb_shows_the_artists_work(addon, work, difference, monkeypatch, mode, change):
    monkeypatch.setattr(addon("export.colours.baking"), "STRIP_TEXELS", 2500)
    change(work.start(mode=mode))
    assert difference() < ALIKE


@pytest.mark.parametrize(("mode", "suffix"), [("POINTS", "ply"), ("POINTS", "glb"), ("MESH", "ply")])
@pytest.mark.usefixtures("either_exporter")
def test_a_grade_is_in_vertex_colours(addon, work, tmp_path, mode, suffix):
    if suffix == "glb" and bpy.app.version < (4, 5):
        pytest.skip("this Blender drops the colours of glTF points on import")

    def linear_colours():
        with work.imported(work.export(tmp_path / f"room.{suffix}")) as scene:
            mesh = next(thing for thing in scene.objects if thing.type == "MESH").data
            return np.array([each.color[:3] for each in mesh.color_attributes[0].data])

    plain = work.start(mode=mode, points=1000) and linear_colours()
    tree = work.main().active_material.node_tree
    graph, reroute = addon("blender.nodes").Graph(tree), tree.nodes["Unflat Colour"].inputs[0]
    graph.feed(reroute, graph.output("ShaderNodeInvert", {"Color": reroute.links[0].from_socket}))
    bpy.ops.unflat.share_grade()
    assert linear_colours() == pytest.approx(1 - plain, abs=0.025)


@pytest.mark.parametrize("suffix", ["fbx", "usdz", "obj"])
@pytest.mark.usefixtures("either_exporter")
def test_a_grade_is_in_every_formats_texture(work, render, tmp_path, suffix):
    work.grade(work.start().main())
    seen = render()[..., :3] / 255
    with work.imported(work.export(tmp_path / f"room.{suffix}")) as scene:
        nodes = next(thing for thing in scene.objects if "Surface" in thing.name).active_material.node_tree.nodes
        texture = work.addon("blender.images").pixels_of(next(node.image for node in nodes if node.type == "TEX_IMAGE"))
    assert np.median(np.abs(texture - seen)) <= 1 / 255


def command_line(verb, photo, output, *options):
    focal = 0.9 * 96 * np.hypot(36, 24) / np.hypot(96, 64)
    inputs = [photo, "--depth", photo.with_suffix(".npy"), "--focal", str(focal), "--quality", "draft"]
    subprocess.run([os.environ["UNFLAT_EXECUTABLE"], verb, *inputs, "-o", output, *options], check=True)
    return output


def test_a_cut_out_is_masked_as_on_the_command_line(work, make_photo, tmp_path):
    def alpha_modes(path):
        gltf = gltf_of(path)
        materials = {mesh["name"]: gltf["materials"][mesh["primitives"][0]["material"]] for mesh in gltf["meshes"]}
        return {name.removeprefix("room_"): each.get("alphaMode", "OPAQUE") for name, each in materials.items()}

    path = make_photo()
    pixels = np.array(Image.open(path).convert("RGBA"))
    pixels[:, :30, 3] = 0
    Image.fromarray(pixels).save(path)
    ours = alpha_modes(work.start(path).export(tmp_path / "ours.glb"))
    assert ours["Surface"] == "MASK"
    assert ours == alpha_modes(command_line("mesh", path, tmp_path / "theirs.glb", "--faces", "4000"))


def ply_vertices(path):
    header, body = path.read_bytes().split(b"end_header\n", 1)
    lines = [line.split() for line in header.decode().partition("element vertex ")[2].split("element")[0].splitlines()]
    fields = [(name, {"float": "<f4", "uchar": "u1"}[kind]) for _, kind, name in lines[1:]]
    return np.frombuffer(body, fields, int(lines[0][0]))


@pytest.mark.parametrize(("verb", "budget"), [("mesh", "faces"), ("points", "points")])
def test_a_ply_is_that_of_the_command_line(work, tmp_path, verb, budget):
    work.start(sky=True, mode=verb.upper(), **{budget: 4000})
    ours = ply_vertices(work.export(tmp_path / "ours.ply"))
    theirs = ply_vertices(command_line(verb, work.path, tmp_path / "theirs.ply", f"--{budget}", "4000"))
    assert len(ours) == len(theirs)
    names = [name for name in theirs.dtype.names if name != "alpha"]
    ours, theirs = (np.column_stack([rows[name] for name in names]) for rows in (ours, theirs))
    assert max(np.abs(theirs - vertex).max(axis=1).min() for vertex in ours) < 1e-3


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_an_obj_replaces_only_its_own_files(work, tmp_path):
    (tmp_path / "my_scene.mtl").write_text("newmtl Theirs")
    (tmp_path / "my_scene_2_surface.png").write_text("theirs")
    work.start(sky=True).export(tmp_path / "my scene.obj")
    before = files_in(tmp_path)
    assert (before["my_scene.mtl"], before["my_scene_2_surface.png"]) == (b"newmtl Theirs", b"theirs")

    work.paint(work.image(), slice(None), slice(None), (0, 1, 0))
    work.export(tmp_path / "my_scene.obj")
    assert files_in(tmp_path).items() > before.items()
    with work.imported(tmp_path / "my_scene.obj") as scene:
        nodes = scene.objects["room_Surface"].active_material.node_tree.nodes
        assert next(node.image for node in nodes if node.type == "TEX_IMAGE").pixels[:3] == (0, 1, 0)

    names = files_in(tmp_path).keys()
    work.part("SKY").hide_render = True
    work.export(tmp_path / "my scene.obj")
    assert {name.rpartition(".")[0] for name in names ^ files_in(tmp_path).keys()} == {"my_scene_3_sky"}


@pytest.mark.parametrize("suffix", ["glb", "fbx", "usdz", "obj", "ply", "stl"])
def test_any_name_that_the_system_allows_can_be_exported_to(work, tmp_path, suffix):
    odd = "-é #1 {x} 50%" + " long" * 30 + ("" if os.name == "nt" else ' a\\b"')
    folder = tmp_path / odd[-20:]
    folder.mkdir()
    path = work.start().export(folder / f"{odd}.{suffix}")
    assert path.stat().st_size > 1000
    if suffix == "obj":
        library = folder / path.read_text("utf-8").split()[1]
        textures = [line.split()[1] for line in library.read_text("utf-8").splitlines() if line.startswith("map_Kd")]
        assert textures and all((folder / name).exists() for name in textures)


@pytest.mark.parametrize("suffix", ["glb", "fbx", "usdz", "obj", "ply"])
def test_loose_vertices_are_left_out(work, tmp_path, suffix):
    mesh = work.start().main().data
    used = len(work.positions())
    mesh.vertices.add(2)
    mesh.vertices[-1].co = mesh.vertices[-2].co = (0, 0, 50)
    mesh.edges.add(1)
    mesh.edges[-1].vertices = (0, len(mesh.vertices) - 1)
    dust = bpy.data.meshes.new("Dust")
    dust.from_pydata([(0, 0, 60)], [], [])
    work.photo.objects.link(bpy.data.objects.new("Dust", dust))
    with work.imported(work.export(tmp_path / f"room.{suffix}")) as scene:
        found = [(thing, vertex) for thing in scene.objects if thing.type == "MESH" for vertex in thing.data.vertices]
        assert len(found) >= used
        assert max((thing.matrix_world @ vertex.co).z for thing, vertex in found) < 40
