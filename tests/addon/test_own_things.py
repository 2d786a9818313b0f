"""Match Light against a rendered scene whose light is known; smooth shading, titles and reliefs."""

import math

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from PIL import Image

SIZE, LENS = (240, 160), 30
TOP = Vector((0.3, 6, 1.2))  # of a post
BALL = Vector((-1.3, 4.6, 0.35))
CHROME = {"colour": (0.9,) * 3, "metallic": 1.0, "roughness": 0.0}


def add_painted(addon, add, colour, metallic=0.0, roughness=1.0, **shape):
    add(**shape)
    material, graph = addon("photo.materials").new_graph("Paint")
    surface = {"Base Color": (*colour, 1), "Metallic": metallic, "Roughness": roughness, "Specular IOR Level": 0.0}
    graph.add("ShaderNodeOutputMaterial", {0: graph.output("ShaderNodeBsdfPrincipled", surface)})
    bpy.context.object.data.materials.append(material)
    return bpy.context.object


def in_picture(point):
    seen = world_to_camera_view(bpy.context.scene, bpy.context.scene.camera, point)
    return seen.x, 1 - seen.y


def true_depth(scene):
    depsgraph, matrix, depth = (
        bpy.context.evaluated_depsgraph_get(),
        scene.camera.matrix_world,
        np.full(SIZE[::-1], np.inf),
    )
    for row, column in np.ndindex(depth.shape):
        ray = Vector((column + 0.5 - SIZE[0] / 2, SIZE[1] / 2 - row - 0.5, -LENS / 36 * SIZE[0]))
        is_hit, location, *_ = scene.ray_cast(depsgraph, matrix.translation, matrix.to_3x3() @ ray)
        depth[row, column] = -(matrix.inverted() @ location).z if is_hit else np.inf
    return depth.astype(np.float32)


@pytest.fixture
def ball_light(addon, render):
    """The mean linear colour of a ball that is put into the scene."""

    def measure(**paint):
        paint = {"colour": (0.18,) * 3} | paint
        ball = add_painted(addon, bpy.ops.mesh.primitive_uv_sphere_add, **paint, radius=BALL.z, location=BALL)
        ball.data.shade_smooth()
        (across, down), pixels = in_picture(BALL), render(4)
        rows, columns = np.mgrid[: SIZE[1], : SIZE[0]] + 0.5
        is_ball = np.hypot(columns - across * SIZE[0], rows - down * SIZE[1]) < 12
        bpy.data.objects.remove(ball)
        return addon("blender.srgb").to_light(pixels[is_ball, :3] / 255).mean(axis=0)

    return measure


@pytest.fixture
def photograph(addon, scene, render, tmp_path):
    """Builds a post on the ground under a sun and a sky, and renders it. Gives the photo, with its depth beside it."""

    def take(to_sun, strength, ground):
        scene.world = bpy.data.worlds.new("Sky")
        if scene.world.node_tree is None:
            scene.world.use_nodes = True
        scene.world.node_tree.nodes["Background"].inputs[0].default_value = (0.3, 0.42, 0.65, 1)
        add_painted(addon, bpy.ops.mesh.primitive_plane_add, ground, size=120)
        post = {"radius": 0.12, "depth": TOP.z, "location": (TOP.x, TOP.y, TOP.z / 2)}
        add_painted(addon, bpy.ops.mesh.primitive_cylinder_add, (0.5, 0.1, 0.1), **post)
        bpy.ops.object.light_add(type="SUN", rotation=to_sun.to_track_quat("Z", "Y").to_euler())
        bpy.context.object.data.energy, bpy.context.object.data.color = strength, (1, 0.92, 0.8)
        bpy.ops.object.camera_add(location=(0, 0, 1.7), rotation=(math.radians(80), 0, 0))
        scene.camera, bpy.context.object.data.lens = bpy.context.object, LENS
        scene.render.resolution_x, scene.render.resolution_y = SIZE
        scene.view_settings.view_transform = "Standard"
        Image.fromarray(render(16)[..., :3]).save(tmp_path / "yard.png")
        np.save(tmp_path / "yard.npy", true_depth(scene))
        return tmp_path / "yard.png"

    return take


@pytest.mark.parametrize(
    ("azimuth", "elevation", "strength", "ground", "post_error"),
    [(-150, 35, 4, (0.25, 0.22, 0.18), 1), (20, 50, 8, (0.08, 0.14, 0.05), 1), (-40, 25, 2, (0.5, 0.5, 0.5), 1.2)],
)
def test_two_clicks_find_the_sun_and_a_grey_ball_has_its_true_brightness(
    work, photograph, ball_light, render, azimuth, elevation, strength, ground, post_error
):
    azimuth, elevation = math.radians(azimuth), math.radians(elevation)
    to_sun = Vector((math.cos(azimuth), math.sin(azimuth), math.tan(elevation))).normalized()
    path = photograph(to_sun, strength, ground)
    clicks = {"top": in_picture(TOP), "shadow_tip": in_picture(TOP - to_sun * TOP.z / to_sun.z)}
    grey, chrome = ball_light(), ball_light(**CHROME)

    depth = np.load(path.with_suffix(".npy"))
    depth[np.asarray(Image.open(path), float) @ (1, -1.5, 0) > 0] *= post_error  # the red post
    np.save(path.with_suffix(".npy"), depth)
    work.start(path, focal_length=LENS, quality="STANDARD")
    bpy.ops.unflat.match_light(**clicks)
    bpy.context.view_layer.update()
    error = math.degrees(bpy.data.objects["Sun"].matrix_world.col[2].xyz.angle(to_sun))
    stops = np.log2(ball_light() / grey)
    assert error < 5
    assert np.abs(stops).max() < 1 / 3
    assert ball_light(**CHROME) == pytest.approx(chrome, rel=0.15)

    work.photo.unflat.look = "LIT"
    floor = np.s_[-30:, :, :3]
    assert render(4)[floor].mean() == pytest.approx(np.asarray(Image.open(path))[floor].mean(), rel=0.08)


def test_the_world_shows_the_photo_where_the_camera_looks_also_when_it_is_turned(work, render):
    work.start(sky=True).part("ROOT").rotation_euler.z = 2
    bpy.context.view_layer.update()
    photo = render()[:, 12:-12, :3].astype(float)
    bpy.ops.unflat.match_light()
    work.photo.unflat.look = "UNLIT"
    for part in work.geometry():
        part.hide_render = True
    world = render()[:, 12:-12, :3].astype(float)
    assert np.corrcoef(photo[32:].ravel(), world[32:].ravel())[0, 1] > 0.9
    assert "Sun" not in bpy.data.objects


def test_matching_again_piles_nothing_up_and_the_artists_world_comes_back(work, tmp_path):
    work.start()
    bpy.context.scene.world = bpy.data.worlds.new("Mine")
    bpy.ops.unflat.match_light()
    count = len(bpy.data.user_map())
    bpy.ops.unflat.match_light()
    assert len(bpy.data.user_map()) == count
    work.reopen(tmp_path)
    bpy.ops.unflat.restore_scene()
    assert bpy.context.scene.world.name == "Mine"


@pytest.mark.parametrize(
    ("clicks", "message"),
    [
        ({"top": (0.2, 0.95), "shadow_tip": (0.5, 0.45)}, "must be higher"),
        ({"top": (0.5, 0.1), "shadow_tip": (0.2, 0.95)}, "Nothing solid"),
        ({"top": (0.5, 0.45)}, "needs both"),
    ],
)
def test_clicks_that_give_no_sun_are_explained_and_change_nothing(work, clicks, message):
    work.start(sky=True)
    before = set(bpy.data.user_map())
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.unflat.match_light(**clicks)
    assert set(bpy.data.user_map()) == before and work.photo.unflat.look == "UNLIT"


def test_a_rough_floor_shades_smoothly_under_a_low_sun_and_still_rebuilds_unasked(work, make_photo, render):
    path = make_photo(288, 192)
    Image.new("RGB", (288, 192), (150, 150, 150)).save(path)
    depth = np.load(path.with_suffix(".npy"))
    np.save(
        path.with_suffix(".npy"), depth * (1 + 0.004 * np.random.default_rng(0).normal(size=depth.shape)).astype("f4")
    )
    work.start(path, quality="STANDARD", faces=40_000, depth_kind="METRES").photo.unflat.look = "LIT"
    bpy.ops.object.light_add(type="SUN", rotation=(1.1, 0, 0.8))
    bpy.context.object.data.energy = 4
    bpy.context.scene.cycles.diffuse_bounces = 0  # which would be noise
    for _ in range(2):
        floor = render(4)[-40:, :90, 0].astype(float)
        assert floor.std() < 0.04 * floor.mean()
        work.run(bpy.ops.object.origin_set, work.part("SURFACE"), type="ORIGIN_GEOMETRY")
        work.rebuild()
    work.run(bpy.ops.mesh.customdata_custom_splitnormals_clear, work.part("SURFACE"))
    assert render(4)[-40:, :90, 0].std() > 2 * floor.std()


@pytest.mark.parametrize("is_picked", [True, False])
def test_a_title_shows_on_both_sides_of_the_thing_and_not_on_it(work, render, is_picked):
    work.start().part("ROOT").rotation_euler.z = 1
    if is_picked:
        bpy.ops.unflat.split_subject(point=(0.5, 0.6))
    before = render()
    bpy.ops.unflat.add_title(text="IMMMMMI")
    is_text = (render() != before).any(axis=2)
    assert is_text[:, :30].any() and is_text[:, -30:].any()
    assert not is_text[28:, 36:60].any()
    assert is_text[28:].any() and not is_text[:, [0, -1]].any()
    title, camera = bpy.context.object.matrix_world, work.part("CAMERA").matrix_world
    assert np.allclose(title.to_3x3(), camera.to_3x3(), atol=1e-4)


def test_a_relief_is_a_closed_solid_of_the_asked_width_as_an_object_and_as_a_file(work, tmp_path):
    import bmesh

    work.start(unit=0.01, mode="POINTS")
    bpy.ops.unflat.add_relief(width_mm=80)
    assert bpy.context.object.dimensions.x == pytest.approx(8)
    bpy.ops.unflat.export_relief(filepath=str(tmp_path / "plaque"), width_mm=80)
    bpy.ops.wm.stl_import(filepath=str(tmp_path / "plaque.stl"))
    solid = bmesh.new()
    solid.from_mesh(bpy.context.object.data)
    assert all(edge.is_manifold for edge in solid.edges) and solid.calc_volume(signed=True) > 0
    assert bpy.context.object.dimensions.x == pytest.approx(80)
