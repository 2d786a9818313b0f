"""A photo, its light and its exports have the same colours in each of Blender 5's working spaces."""

import io

import bpy
import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 0), reason="this Blender has one working space")
WIDE_SPACES = ["ACEScg", "Linear Rec.2020"]
RED = (200, 50, 40)
UNNAMED = ("Rec.2100-PQ", "Rec.2100-HLG")  # Blender leaves their names out of an EXR
WITH_A_LOOK = ("Filmic sRGB", "AgX Base sRGB", "ACES 1.3 sRGB", "ACES 2.0 sRGB", "Khronos PBR Neutral sRGB")


def switch_to(space):
    bpy.ops.wm.set_working_color_space(working_space=space, convert_colors=True)
    assert bpy.data.colorspace.working_space == space


@pytest.fixture(autouse=True)
def back_to_the_usual_space():
    yield
    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.fixture
def start_in(work, import_room, make_photo):
    def start(space, **options):
        bpy.ops.wm.read_homefile(use_empty=True)
        switch_to(space)
        return import_room(make_photo(sky=True), quality="DRAFT", **options)

    return start


def difference(first, second):
    return np.abs(first[..., :3].astype(float) - second[..., :3]).mean()


@pytest.mark.parametrize("space", WIDE_SPACES)
@pytest.mark.parametrize("mode", ["MESH", "DISPLACED", "POINTS"] + ["SPLATS"] * (bpy.app.version >= (5, 3)))
def test_a_photo_renders_alike_if_imported_in_a_space_or_switched_to_it(start_in, render, space, mode):
    start_in("Linear Rec.709", mode=mode)
    usual = render()
    switch_to(space)
    assert difference(render(), usual) < 0.3
    assert bpy.ops.unflat.rebuild() == {"FINISHED"}  # and no part counts as edited
    start_in(space, mode=mode)
    assert difference(render(), usual) < 0.3


def test_matched_light_keeps_its_colour(addon, start_in, work, render, monkeypatch):
    sunlight = addon("lighting.sunlight")
    warm = sunlight.Shadow(np.array([0, 0.6, 0.8]), np.array([0.5, 0.3, 0.1]), np.array([6.0, 4.0, 2.0]))
    monkeypatch.setattr(sunlight, "measure", lambda *_: warm)

    def world_and_sun():
        for part in work.geometry():
            part.hide_render = True
        addon("looks.catcher").switch(bpy.context.scene, catching=False)
        sun = bpy.data.lights["Sun"]
        return render(), np.array(sun.color.from_scene_linear_to_rec709_linear()) * sun.energy

    def match_in(space):
        photo = start_in(space)
        addon("lighting.matching").match(bpy.context.scene, photo, ((0.5, 0.42), (0.5, 0.9)))

    match_in("Linear Rec.709")
    usual_world, usual_sun = world_and_sun()
    switch_to("ACEScg")
    assert difference(world_and_sun()[0], usual_world) < 0.3
    match_in("ACEScg")
    world, sun = world_and_sun()
    assert difference(world, usual_world) < 0.3
    assert sun == pytest.approx(usual_sun, rel=0.01)


@pytest.mark.parametrize("space", ["Linear Rec.709", "ACEScg"])
def test_the_world_of_a_sphere_of_light_keeps_its_colour(addon, start_in, render, space):
    radiance = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n" + bytes([148, 8, 5, 128]) * 8
    photo = start_in(space)
    photo.unflat.projection, photo.unflat.panorama_degrees = "equirectangular", (360, 90, -90)
    addon("pictures.worlds").build(photo, radiance)
    photo.hide_render, bpy.context.scene.world = True, photo.unflat.world
    assert render()[5, 5, :3].tolist() == pytest.approx(RED, abs=2)


@pytest.mark.parametrize(("mode", "suffix"), [("POINTS", "glb"), ("POINTS", "ply"), ("POINTS", "obj"), ("MESH", "ply")])
@pytest.mark.parametrize("is_graded", [False, True])
def test_exported_vertex_colours_are_srgb(addon, start_in, work, tmp_path, mode, suffix, is_graded):
    def exported(space):
        start_in(space, mode=mode, points=500)
        if is_graded:  # by a step that is the same in every space
            tree = addon("blender.slots").materials_of(work.main())[0].node_tree
            graph, colour = addon("blender.nodes").Graph(tree), tree.nodes["Unflat Colour"].inputs[0]
            graph.feed(colour, graph.vector_math("MULTIPLY", colour.links[0].from_socket, (0.5, 0.5, 0.5)))
        work.export(path := tmp_path / f"room.{suffix}")
        bpy.ops.wm.read_homefile(use_empty=True)
        with work.imported(path) as scene:
            [mesh] = [thing.data for thing in scene.objects if thing.type == "MESH"]
            return 255 * np.array([each.color_srgb for each in mesh.color_attributes[0].data])

    assert difference(exported("ACEScg"), exported("Linear Rec.709")) < 0.3


def test_the_plain_colour_of_an_artists_material_is_exported_in_srgb(start_in, work, tmp_path):
    photo = start_in("Linear Rec.709")
    bpy.ops.mesh.primitive_cube_add()
    photo.objects.link(cube := bpy.context.object)
    cube.data.materials.append(bpy.data.materials.new("Red"))
    cube.active_material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (0.6, 0.03, 0.02, 1)
    switch_to("ACEScg")
    work.export(tmp_path / "room.obj")
    colour = (tmp_path / "room.mtl").read_text().partition("newmtl Red")[2].partition("Kd ")[2].split()[:3]
    assert [float(each) for each in colour] == pytest.approx((0.6, 0.03, 0.02), abs=0.002)


@pytest.mark.parametrize("is_float", [False, True])
@pytest.mark.parametrize("image_space", ["sRGB", "Display P3"])
def test_an_unsaved_image_is_imported_as_it_shows(addon, scene, tmp_path, is_float, image_space):
    switch_to("ACEScg")
    image = bpy.data.images.new("Painted", 4, 4, float_buffer=is_float)
    image.colorspace_settings.name = image_space
    stored = np.divide(RED if image_space == "sRGB" else (184.4, 62.9, 50.4), 255)
    image.pixels[:] = [*((0.3659, 0.0701, 0.0339) if is_float else stored), 1] * 16
    (tmp_path / "sent.png").write_bytes(addon("importing.importing").image_source("Painted").read())
    assert np.asarray(Image.open(tmp_path / "sent.png"))[0, 0, :3].tolist() == pytest.approx(RED, abs=1)


def test_an_exr_is_read_in_every_colour_space_that_blender_writes(addon, scene, tmp_path):
    colours = np.repeat([[RED, (60, 160, 90), (70, 90, 190), (128, 128, 128)]], 32, 0).repeat(8, 1)
    light = np.dstack([addon("blender.srgb").to_light(colours / 255), np.ones((32, 32))])
    image = bpy.data.images.new("Light", 32, 32, float_buffer=True)
    image.pixels[:] = light.ravel()
    np.save(depth := io.BytesIO(), np.linspace(2, 3, 1024, dtype=np.float32).reshape(32, 32))
    settings = scene.render.image_settings
    settings.file_format, settings.color_management = "OPEN_EXR", "OVERRIDE"
    spaces = settings.linear_colorspace_settings.bl_rna.properties["name"].enum_items.keys()
    errors = {}
    for space in [each for each in spaces if each not in WITH_A_LOOK + UNNAMED]:
        settings.linear_colorspace_settings.name = space
        image.save_render(str(tmp_path / "light.exr"), scene=scene)
        arrays = {"photo": (tmp_path / "light.exr").read_bytes(), "depth_file": depth.getvalue()}
        request = {"kind": "displaced", "quality": "draft", "whole_picture": True, "fov": 50}
        result = addon("backend.jobs").Job(addon("connection").backend().build_scene(request, arrays)).result()
        errors[space] = np.abs(np.asarray(Image.open(io.BytesIO(result.picture.data)))[..., :3] - colours).max()
    assert len(errors) >= 20
    assert {space: error for space, error in errors.items() if error > 2} == {}
