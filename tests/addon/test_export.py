import json
import os
import struct

import bpy
import numpy as np
import pytest

IMPORTERS = {
    "glb": lambda path: bpy.ops.import_scene.gltf(filepath=path),
    "fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0),
    "usdz": lambda path: bpy.ops.wm.usd_import(filepath=path),
    "obj": lambda path: bpy.ops.wm.obj_import(filepath=path),
    "ply": lambda path: bpy.ops.wm.ply_import(filepath=path),
    "stl": lambda path: bpy.ops.wm.stl_import(filepath=path),
}
FRAMES = (1, 4, 8)


def of_type(kind):
    return [each for each in bpy.context.scene.objects if each.type == kind]


def world_positions(addon, part):
    evaluated = part.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = evaluated.data if len(evaluated.data.vertices) else part.data  # points leave no mesh behind
    return addon("blender.affine").transformed(addon("blender.meshes").positions_of(mesh), evaluated.matrix_world)


def extent(addon, objects):
    positions = np.concatenate([world_positions(addon, each) for each in objects])
    return np.array([positions.min(axis=0), positions.max(axis=0)])


def path_of(camera):
    """Position and view direction at each of FRAMES."""
    poses = []
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        poses.append([camera.matrix_world.translation[:], camera.matrix_world.col[2].xyz.normalized()[:]])
    return np.array(poses)


def round_trip(path):
    assert bpy.ops.unflat.export(filepath=str(path)) == {"FINISHED"}
    bpy.ops.wm.read_homefile(use_empty=True)
    moved = path.parent.rename(path.parent.with_name("sent on"))
    IMPORTERS[path.suffix[1:]](str(moved / path.name))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def moving_camera(scene):
    def move():
        scene.frame_end = FRAMES[-1]
        for frame, step in ((FRAMES[0], 0), (FRAMES[-1], 0.3)):
            scene.camera.location.x += step
            scene.camera.rotation_euler.z += step
            scene.camera.data.lens += 30 * step
            for owner, name in (
                (scene.camera, "location"),
                (scene.camera, "rotation_euler"),
                (scene.camera.data, "lens"),
            ):
                owner.keyframe_insert(name, frame=frame)
        return path_of(scene.camera)

    return move


@pytest.mark.parametrize("suffix", IMPORTERS)
@pytest.mark.usefixtures("either_exporter")
def test_a_mesh_comes_back_with_all_its_format_can_hold(addon, import_room, moving_camera, folder, suffix):
    parts = addon("photo.photos").geometry(import_room())
    poses, box, faces = moving_camera(), extent(addon, parts), sum(len(part.data.polygons) for part in parts)
    picture = np.array(bpy.data.images["room"].pixels)
    round_trip(folder / f"my room.{suffix}")

    assert sum(len(each.data.polygons) for each in of_type("MESH")) == faces
    assert np.allclose(extent(addon, of_type("MESH")), box, atol=1e-3)
    if suffix in {"glb", "fbx", "usdz", "obj"}:
        surface = next(each for each in of_type("MESH") if "Surface" in each.name)
        texture = next(node for node in surface.active_material.node_tree.nodes if node.type == "TEX_IMAGE")
        assert surface.data.uv_layers
        assert np.allclose(texture.image.pixels, picture, atol=1 / 255)
    if suffix == "ply":
        colours = np.array([each.color_srgb for each in of_type("MESH")[0].data.color_attributes[0].data])
        assert (colours[:, 0] > colours[:, 1] + 0.3).any()  # the red box
    if suffix in {"glb", "fbx", "usdz"}:
        assert np.allclose(path_of(of_type("CAMERA")[0]), poses, atol=2e-3)


@pytest.mark.parametrize("suffix", ["glb", "fbx", "usdz"])
def test_a_zoom_comes_back(scene, import_room, moving_camera, folder, suffix):
    if suffix == "usdz" and bpy.app.version < (4, 5):
        pytest.skip("this Blender does not bring a lens's keys back from USD")
    import_room()
    moving_camera()
    angle = scene.camera.data.angle_y
    round_trip(folder / f"room.{suffix}")
    bpy.context.scene.frame_set(FRAMES[-1])
    camera = of_type("CAMERA")[0].evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert camera.data.angle_y == pytest.approx(angle, rel=0.01)


@pytest.mark.parametrize("suffix", ["glb", "ply", "obj"])
def test_points_come_back_with_their_colours(addon, import_room, folder, suffix):
    if suffix == "glb" and bpy.app.version < (4, 5):
        pytest.skip("this Blender writes the colours of glTF points, but drops them on import")

    def colours(mesh):
        return np.array([each.color_srgb for each in mesh.color_attributes[0].data])

    before = colours(addon("photo.photos").part(import_room(mode="POINTS", points=1000), "POINTS").data)
    round_trip(folder / f"room.{suffix}")
    assert np.allclose(colours(of_type("MESH")[0].data), before, atol=0.01)


def test_a_displaced_grid_in_centimetres_is_exported_in_metres_and_unlit(addon, scene, import_room, folder):
    scene.unit_settings.scale_length = 0.01
    box = extent(addon, addon("photo.photos").geometry(import_room(mode="DISPLACED")))
    round_trip(folder / "room.glb")
    assert np.allclose(extent(addon, of_type("MESH")), box / 100, atol=1e-3)
    data = (folder.with_name("sent on") / "room.glb").read_bytes()
    material = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])["materials"][0]
    assert "KHR_materials_unlit" in material["extensions"]
    assert "baseColorTexture" in material["pbrMetallicRoughness"]


def test_exporting_leaves_only_its_files_and_changes_nothing(scene, import_room, moving_camera, folder):
    def state():
        kinds = ("scenes", "objects", "meshes", "materials", "images", "cameras", "actions")
        return [getattr(bpy.data, kind).keys() for kind in kinds], bpy.context.scene, scene.frame_current

    import_room()
    moving_camera()
    before = state()
    for file_format in ("GLB", "FBX", "USDZ"):
        bpy.ops.unflat.export(filepath=str(folder / "take 1.5"), file_format=file_format)
    assert state() == before
    assert {path.name for path in folder.iterdir()} == {"take 1.5.glb", "take 1.5.fbx", "take 1.5.usdz"}


@pytest.mark.parametrize(("name", "message"), [("room.stl", "only faces"), ("nowhere/room.ply", "Cannot write")])
def test_an_impossible_export_names_its_cause(import_room, folder, name, message):
    import_room(mode="POINTS", points=1000)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.unflat.export(filepath=str(folder / name))
    assert not list(folder.iterdir())


def test_a_cancelled_export_leaves_the_scene_and_the_old_file(addon, import_room, folder):
    photo, path = import_room(), folder / "room.glb"
    path.write_bytes(b"the last one")
    job = addon("backend.jobs").Job(addon("export.exporting").export(bpy.context, photo, path, "GLB", True))
    assert not job.poll() and len(bpy.data.scenes) == 1  # the artist may undo or save from here on
    job.cancel()
    assert [file.read_bytes() for file in folder.iterdir()] == [b"the last one"]


@pytest.mark.skipif(os.name != "nt", reason="only Windows keeps an open file from being replaced")
def test_an_obj_that_is_open_elsewhere_keeps_its_own_textures(import_room, make_photo, folder):
    import_room()
    bpy.ops.unflat.export(filepath=str(folder / "room.obj"))
    before = {file: file.read_bytes() for file in folder.iterdir()}
    import_room(make_photo(80, 64))
    with (folder / "room.obj").open("rb"), pytest.raises(RuntimeError, match="another program has it open"):
        bpy.ops.unflat.export(filepath=str(folder / "room.obj"))
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
