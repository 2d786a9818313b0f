"""What an artist does to a photo's objects outlives a rebuild, or is asked about first."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector
from PIL import Image

MODES = ("MESH", "DISPLACED", "POINTS")


def place_the_root(work):
    root = work.part("ROOT")
    root.location, root.rotation_euler, root.scale = (3, -2, 1), (0.1, 0.2, 0.9), (2, 2, 2)


def apply_all(work):
    place_the_root(work)
    work.run(bpy.ops.object.transform_apply, *work.photo.objects)


def apply_the_root(work):
    place_the_root(work)
    work.run(bpy.ops.object.transform_apply, work.part("ROOT"))


def origins_to_geometry(work):
    place_the_root(work)
    work.run(bpy.ops.object.origin_set, *work.geometry(), type="ORIGIN_GEOMETRY")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("operation", [apply_all, apply_the_root, origins_to_geometry])
def test_setting_origins_and_applying_transforms_is_no_edit_and_moves_nothing(work, operation, mode):
    work.start(mode=mode)
    expected = {}
    for other in (*(each for each in MODES if each != mode), mode):
        work.rebuild(mode=other)
        expected[other] = work.positions(relative_to=work.part("CAMERA"))
    operation(work)
    assert work.positions(relative_to=work.part("CAMERA")) == pytest.approx(expected[mode], abs=2e-3)
    origin = work.main().matrix_world.translation.copy()
    for other in (mode, *MODES, mode):
        work.rebuild(mode=other)
        assert work.positions(relative_to=work.part("CAMERA")) == pytest.approx(expected[other], abs=2e-3)
    assert (work.main().matrix_world.translation - origin).length < 1e-3


@pytest.mark.parametrize("mode", MODES)
def test_new_parts_and_new_settings_land_right_after_all_was_applied(work, mode):
    def changed():
        work.rebuild(mode=mode, level=False, size_from="HEIGHT", camera_height=3)
        if mode == "MESH":
            bpy.ops.unflat.split_subject(point=(0.5, 0.6))
        return work.positions()

    work.start(mode="DISPLACED")
    place_the_root(work)
    expected = changed()
    work.start(mode="DISPLACED")
    apply_all(work)
    assert changed() == pytest.approx(expected, abs=2e-3)


def test_an_edited_mesh_with_a_new_origin_is_replaced_in_place(work):
    expected = work.start().positions()
    piece = work.separate(work.main())
    work.main().data.vertices[0].co.z += 1
    work.run(bpy.ops.object.origin_set, work.main(), type="ORIGIN_GEOMETRY")
    bpy.ops.unflat.rebuild(replace_edited=True)
    assert work.positions() == pytest.approx(expected, abs=1e-3)
    assert piece.users_collection


@pytest.mark.parametrize("is_marked", [True, False], ids=["on opening", "never"])
def test_a_mesh_of_the_first_release_takes_a_new_origin_too(work, tmp_path, is_marked):
    expected = work.start().positions()
    for part in work.geometry():
        part.data.attributes.remove(part.data.attributes["unflat_built_position"])
    if is_marked:
        work.reopen(tmp_path)
    work.run(bpy.ops.object.origin_set, *work.geometry(), type="ORIGIN_GEOMETRY")
    bpy.ops.unflat.rebuild(replace_edited=not is_marked)
    assert work.positions() == pytest.approx(expected, abs=1e-3)


def test_a_smoothed_mesh_is_replaced_by_an_exact_one(work):
    expected = work.start().positions()
    for vertex, step in zip(work.main().data.vertices, np.random.default_rng(0).random((9999, 3)), strict=False):
        vertex.co += Vector(0.05 * step)
    bpy.ops.unflat.rebuild(replace_edited=True)
    assert work.positions() == pytest.approx(expected, abs=1e-5)


def test_a_click_finds_its_point_of_the_picture_after_a_new_origin(addon, work):
    work.start()
    work.run(bpy.ops.object.origin_set, work.main(), type="ORIGIN_GEOMETRY")
    camera = work.part("CAMERA").matrix_world
    ray = camera.translation, -camera.col[2].xyz
    hit = addon("photo.surface").hit(work.photo, bpy.context.evaluated_depsgraph_get(), *ray)
    assert hit.picture == pytest.approx((0.5, 0.5), abs=1e-3)


def test_a_click_lands_anywhere_on_the_photo_also_on_its_wisps_and_pieces(addon, work, make_photo):
    work.start(make_photo(192, 128), quality="STANDARD", faces=30_000)
    assert work.part("WISPS")
    work.separate(work.main())
    camera, depsgraph = work.part("CAMERA").matrix_world, bpy.context.evaluated_depsgraph_get()
    for across in np.linspace(0.02, 0.98, 150):
        ray = camera.translation, camera.to_3x3() @ Vector(((across - 0.5) / 0.9, -0.05, -1))
        assert addon("photo.surface").hit(work.photo, depsgraph, *ray).picture[0] == pytest.approx(across, abs=1e-3)


def test_an_applied_displacement_is_asked_about_and_comes_back_live(work, render):
    expected, picture = work.start(mode="DISPLACED").positions(), render()
    work.run(bpy.ops.object.modifier_apply, work.main(), modifier="Displace")
    work.run(bpy.ops.object.origin_set, work.main(), type="ORIGIN_GEOMETRY")
    work.main().modifiers.new("Mine", "WEIGHTED_NORMAL")
    with pytest.raises(RuntimeError, match="edited"):
        bpy.ops.unflat.rebuild()
    bpy.ops.unflat.rebuild(replace_edited=True)
    assert work.main().modifiers.keys() == ["Displace", "Mine"]
    assert work.positions() == pytest.approx(expected, abs=1e-3)
    assert np.abs(render().astype(int) - picture).mean() < 0.5


def in_edit_mode(operator, **properties):
    def edit(part):
        bpy.context.view_layer.objects.active = part
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        operator(**properties)
        bpy.ops.object.mode_set(mode="OBJECT")

    return edit


def hang_on_a_vertex(part):
    bpy.ops.object.empty_add()
    bpy.context.object.parent, bpy.context.object.parent_type = part, "VERTEX"


EDITS = {
    "seam": in_edit_mode(bpy.ops.mesh.mark_seam),
    "sharp edge": in_edit_mode(bpy.ops.mesh.mark_sharp),
    "crease": in_edit_mode(bpy.ops.transform.edge_crease, value=1),
    "bevel weight": in_edit_mode(bpy.ops.transform.edge_bevelweight, value=1),
    "attribute": lambda part: part.data.attributes.new("wear", "FLOAT", "FACE"),
    "colours": lambda part: part.data.color_attributes.new("dirt", "BYTE_COLOR", "CORNER"),
    "one flat face": lambda part: setattr(part.data.polygons[0], "use_smooth", False),
    "custom normals": lambda part: part.data.normals_split_custom_set([(0, 0, 1)] * len(part.data.loops)),
    "loose edge": lambda part: part.data.edges.add(1),
    "shape key": lambda part: part.shape_key_add(),
    "nudged vertex": lambda part: setattr(part.data.vertices[5].co, "x", part.data.vertices[5].co.x + 0.002),
    "vertex parent": hang_on_a_vertex,
}


@pytest.mark.parametrize("edit", EDITS)
def test_work_on_a_mesh_is_never_lost_unasked(work, edit):
    EDITS[edit](work.start().main())
    for mode in ("MESH", "POINTS"):
        with pytest.raises(RuntimeError, match="edited “room Surface”"):
            work.rebuild(mode=mode)


def test_shading_custom_properties_linked_duplicates_and_the_cameras_lens_are_kept(work):
    surface, camera = work.start().main(), work.part("CAMERA").data
    in_edit_mode(bpy.ops.mesh.hide)(surface)
    surface.data.shade_flat()
    surface.data["note"], camera.lens, camera.shift_x, camera.clip_end = "mine", 80, 0.1, 1e6
    twin = work.duplicate(surface, linked=True)
    work.rebuild(faces=500)
    assert twin.data == surface.data
    assert (surface.data["note"], surface.data.polygons[0].use_smooth) == ("mine", False)
    assert (camera.lens, camera.shift_x, camera.clip_end) == pytest.approx((80, 0.1, 1e6))


def test_a_part_comes_back_to_its_collection_with_its_wiring(work, scene):
    surface, own = work.start().main(), bpy.data.collections.new("Set")
    bpy.context.scene.collection.children.link(own)
    own.objects.link(surface)
    work.photo.objects.unlink(surface)
    tree = surface.active_material.node_tree
    tree.links.new(tree.nodes.new("ShaderNodeEmission").outputs[0], tree.nodes["Unflat Shader"].inputs[0])
    work.rebuild(mode="POINTS").rebuild(mode="MESH")
    assert surface.users_collection == (own,)
    assert tree.nodes["Unflat Shader"].inputs[0].links[0].from_node.type == "EMISSION"


def test_points_keep_their_size_when_a_scale_is_applied(work, render):
    expected = work.start(mode="POINTS", points=1000) and render().astype(float)
    apply_all(work)
    assert np.abs(render() - expected).mean() < 1
    assert work.rebuild() and np.abs(render() - expected).mean() < 1


def test_a_rebuild_can_be_undone_and_done_again(work):
    work.start()
    apply_all(work)
    expected = work.positions()
    bpy.ops.ed.undo_push()
    work.photo.unflat.mode = "DISPLACED"
    bpy.ops.unflat.rebuild("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert work.rebuild().positions() == pytest.approx(expected, abs=1e-3)


def test_a_real_size_is_in_the_units_that_the_scene_has_now(work, tmp_path):
    work.start()
    bpy.context.scene.unit_settings.scale_length = 0.01
    work.rebuild(size_from="HEIGHT", camera_height=200)
    with work.imported(work.export(tmp_path / "room.glb")) as scene:
        assert scene.camera.matrix_world.translation.z == pytest.approx(2)


def test_a_displaced_grid_of_the_first_release_takes_the_new_nodes_and_keeps_its_keys(work):
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "released" / "photos.blend"))
    scene = bpy.context.window.scene = bpy.data.scenes["displaced"]
    nodes, modifier = work.addon("blender.nodes"), work.main().modifiers[0]
    owner, name = nodes.input_property(modifier, "Edge Cutting")
    for frame, value in ((9, 0.25), (1, 0.5)):
        nodes.set_input(modifier, "Edge Cutting", value)
        owner.keyframe_insert(name, frame=frame)
    scene.frame_set(1)
    expected = work.positions()
    assert work.rebuild().positions() == pytest.approx(expected, abs=0.02)
    work.run(bpy.ops.object.origin_set, work.main(), type="ORIGIN_GEOMETRY")
    assert work.positions() == pytest.approx(expected, abs=0.02)
    scene.frame_set(9)
    assert nodes.get_input(modifier, "Edge Cutting") == 0.25


def test_deleted_parts_come_back_in_place(work):
    work.start()
    work.run(bpy.ops.object.delete, fill := work.part("FILL"))
    apply_all(work)
    work.run(bpy.ops.object.delete, work.part("ROOT"))
    work.rebuild()
    assert fill.users_collection
    placed = work.addon("photo.placement").part_to_world
    assert np.allclose(placed(work.photo, "FILL"), placed(work.photo, "SURFACE"), atol=1e-4)


def test_a_grade_follows_the_photo_through_every_mode(work, render):
    plain = work.start(sky=True) and render()[..., :3].astype(float)
    work.grade(work.main())
    bpy.ops.unflat.share_grade()
    graded = render()[..., :3].astype(float)
    assert np.abs(graded - plain)[:10].mean() > 20  # the sky too
    for mode in ("DISPLACED", "POINTS", "MESH"):
        work.rebuild(mode=mode)
        assert np.median(np.abs(render()[20:, :, :3] - graded[20:])) <= 1

    work.rebuild(mode="DISPLACED")
    work.addon("looks.grades").give(work.main(), work.addon("looks.grades").PLAIN)
    work.rebuild(mode="MESH")
    assert np.abs(render()[..., :3] - plain).mean() < 0.5


def test_a_part_with_a_grade_of_its_own_keeps_it(work):
    grades = work.addon("looks.grades")
    work.grade(work.start().part("FILL"))
    own = grades.of_part(work.part("FILL"))
    work.rebuild(mode="POINTS")
    work.rebuild(mode="MESH")
    assert (grades.of_part(work.part("FILL")), grades.of_photo(work.photo)) == (own, grades.PLAIN)


def set_clean_plate(work, folder):
    Image.new("RGB", (96, 64), (0, 0, 255)).save(folder / "plate.png")
    bpy.ops.unflat.set_clean_plate(filepath=str(folder / "plate.png"))


def paint_the_depth(work, folder):
    bpy.ops.unflat.paint(canvas="DEPTH")
    work.paint(work.photo.unflat.depth_canvas, slice(4, 40), slice(4, 40), 0.9)
    bpy.ops.unflat.finish_painting()


def grade_as_points(work, folder):
    work.rebuild(mode="POINTS")
    work.grade(work.main())
    work.rebuild(mode="MESH")


CHANGES = {
    "clean plate": set_clean_plate,
    "lit": lambda work, folder: setattr(work.photo.unflat, "look", "LIT"),
    "catcher": lambda work, folder: setattr(work.photo.unflat, "look", "CATCHER"),
    "painted depth": paint_the_depth,
    "another mode": grade_as_points,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("changed", ["copy", "original"])
def test_a_full_copy_of_the_scene_is_independent(work, render, tmp_path, change, changed):
    def views():
        pictures = [render()]
        for mode in ("POINTS", "MESH"):
            work.rebuild(mode=mode)
            pictures.append(render())
        return np.array(pictures)

    work.start()
    bpy.ops.unflat.paint(canvas="DEPTH")
    work.part("CAMERA").location.x += 0.6  # so that the Fill shows
    expected, original = views(), bpy.context.scene
    bpy.ops.scene.new(type="FULL_COPY")
    first, second = (bpy.context.scene, original)[:: 1 if changed == "copy" else -1]
    bpy.context.window.scene = first
    work.part("ROOT").location.x += 50
    CHANGES[change](work, tmp_path)
    bpy.context.window.scene = second
    assert np.array_equal(views(), expected)
    assert not set(first.objects) & set(second.objects)


def test_a_look_reaches_the_pieces(work):
    piece = work.separate(work.start().main())
    work.photo.unflat.look = "CATCHER"
    assert piece.is_shadow_catcher


def test_an_appended_photo_rebuilds_where_it_stands(work, tmp_path):
    work.start(mode="POINTS").rebuild(mode="MESH")
    apply_all(work)
    expected = work.positions()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=str(tmp_path / "library.blend" / "Collection"), filename="room")
    assert work.positions() == pytest.approx(expected)
    work.rebuild(mode="POINTS")
    assert set(bpy.context.scene.objects) == set(work.photo.objects)
    work.rebuild(mode="MESH")
    assert work.positions() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("strength", [0.0, 0.4, 2.5])
def test_depth_strength_means_the_same_for_a_mesh_and_a_displaced_grid(work, scene, strength):
    def depths():
        camera, depsgraph = work.part("CAMERA").matrix_world, bpy.context.evaluated_depsgraph_get()
        rays = (camera.to_3x3() @ Vector((x, y, -1)) for x, y in ((0, -0.1), (-0.4, 0.2), (0.4, -0.33)))
        return [(work.main().ray_cast(*local(camera.translation, ray), depsgraph=depsgraph)[1]) for ray in rays]

    def local(origin, ray):
        to_local = work.main().matrix_world.inverted()
        return to_local @ origin, to_local.to_3x3() @ ray

    work.start().rebuild(depth_strength=strength)
    expected = np.array([work.main().matrix_world @ hit for hit in depths()])
    work.rebuild(mode="DISPLACED")
    assert np.array([work.main().matrix_world @ hit for hit in depths()]) == pytest.approx(expected, rel=0.03, abs=0.03)


@pytest.mark.parametrize("is_set", [True, False], ids=["new", "of the first release"])
def test_the_camera_height_starts_at_eye_height_in_centimetres_too(work, is_set):
    work.start(unit=0.01)
    if not is_set:
        work.photo.unflat.property_unset("camera_height")
    work.rebuild(size_from="HEIGHT")
    assert work.part("CAMERA").matrix_world.translation.z == pytest.approx(160)


@pytest.mark.parametrize("is_flat", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_an_affine_map_is_found_among_edited_points(addon, seed, is_flat):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(3000, 3)) * (5, 5, 0 if is_flat else 5) + (0, 20, 3)
    scale = (2, 2, 2) if is_flat else rng.uniform(0.2, 3, 3)
    matrix = np.array(Matrix.LocRotScale(rng.normal(size=3) * 9, Vector(rng.normal(size=3)).to_track_quat(), scale))
    moved = addon("blender.affine").transformed(points, matrix)
    moved[:600] += rng.normal(size=(600, 3))
    assert addon("blender.affine").fit(points, moved) == pytest.approx(matrix, abs=1e-3)
