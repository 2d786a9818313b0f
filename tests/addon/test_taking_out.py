"""What is painted out, removed or deleted is in nothing that the first save holds."""

import io

import bmesh
import bpy
import numpy as np
import pytest
from PIL import Image

FINE = {"quality": "STANDARD", "faces": 20_000}  # with Wisps


def own_material(work, image):
    material, graph = work.addon("photo.materials").new_graph("Mine")
    graph.add("ShaderNodeOutputMaterial", {0: graph.output("ShaderNodeTexImage", image=image)})
    return material


def own_plane(work, image):
    bpy.ops.mesh.primitive_plane_add()
    plane = bpy.context.object
    plane.data.materials.append(own_material(work, image))
    return plane


def duplicate_all(work, linked=False):
    return [work.duplicate(part, linked) for part in work.geometry()]


def stroke_all(work):
    for image in [image for image in bpy.data.images if image.size[0]]:
        work.paint(image, slice(0, 3), slice(40, 44), (0, 1, 0))


def duplicates(work, figure):
    figure.pick()
    duplicate_all(work)
    duplicate_all(work, linked=True)


def painted_duplicates_of_every_mode(work, figure):
    for mode in ("DISPLACED", "POINTS", "MESH"):
        duplicate_all(work.rebuild(mode=mode))
    stroke_all(work)


def duplicates_out_of_the_collection(work, figure):
    for piece in duplicate_all(work):
        piece.parent = None
        work.photo.objects.unlink(piece)
        bpy.context.scene.collection.objects.link(piece)
    work.rebuild(depth_strength=1.3, focal_length=50)


def an_applied_grid(work, figure):
    piece = work.duplicate(work.rebuild(mode="DISPLACED").main())
    work.run(bpy.ops.object.convert, piece, target="MESH")
    work.rebuild(mode="MESH")


def deleted_points(work, figure):
    work.duplicate(work.main())  # or the photo would be gone
    work.run(bpy.ops.object.delete, work.rebuild(mode="POINTS").main())
    work.rebuild(mode="MESH")


def light_and_catcher(work, figure):
    bpy.ops.unflat.match_light()
    bpy.context.scene.world.use_fake_user = True
    bpy.ops.unflat.match_light()
    bpy.ops.unflat.add_camera_move()
    stroke_all(work)


def restored_scene(work, figure):
    bpy.ops.unflat.match_light()
    bpy.ops.unflat.restore_scene()


def canvases_in_an_editor(work, figure):
    for canvas in ("DEPTH", "SKY"):
        bpy.ops.unflat.paint(canvas=canvas)
    stroke_all(work)
    for area, image in zip(bpy.context.screen.areas, list(bpy.data.images)[::-1], strict=False):
        area.ui_type = "IMAGE_EDITOR"
        area.spaces.active.image = image


def strokes_that_were_packed_and_replaced(work, figure):
    work.reopen(figure.folder)
    stroke_all(work)
    work.image("FILL").pack()
    figure.set_plate()
    stroke_all(work)
    work.rebuild(quality="DRAFT")


def pack_strokes_on_all_but_the_picture(work):
    for image in [image for image in bpy.data.images if image.size[0] and image != work.image()]:
        work.paint(image, slice(0, 3), slice(40, 44), (0, 1, 0))
        image.pack()


def packed_strokes_on_a_new_grid_and_world(work, figure):
    bpy.ops.unflat.match_light()
    work.paint(work.image(), slice(60, 64), slice(90, 96), (0, 1, 0))
    work.rebuild(mode="DISPLACED")
    pack_strokes_on_all_but_the_picture(work)
    work.rebuild(mode="MESH")


def packed_strokes_on_an_appended_photo(work, figure):
    bpy.ops.wm.save_as_mainfile(filepath=str(figure.folder / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=str(figure.folder / "library.blend/Collection"), filename="room")
    pack_strokes_on_all_but_the_picture(work)


def unpacked_textures(work, figure):
    work.reopen(figure.folder)
    bpy.ops.file.unpack_all(method="WRITE_LOCAL")
    work.image().pack()  # Blender would not save strokes on it


def a_plaque_in_a_full_copy(work, figure):
    bpy.ops.unflat.add_relief()
    work.run(bpy.ops.object.transform_apply, bpy.context.object)
    work.duplicate(bpy.context.object, linked=True)
    a_full_copy_whose_original_is_deleted(work, figure)


def joined_pieces(work, figure):
    for order in (1, -1):
        work.run(bpy.ops.object.join, *duplicate_all(work)[::order])
    stroke_all(work)


def own_materials(work, figure):
    picture, fill = work.image(), work.image("FILL")
    own_plane(work, picture), own_plane(work, fill)
    work.part("FILL").data.materials[0] = own_material(work, fill)
    work.main().data.materials[0] = own_material(work, picture)


def a_full_copy_whose_original_is_deleted(work, figure):
    bpy.ops.unflat.match_light()
    original = bpy.context.scene
    bpy.ops.scene.new(type="FULL_COPY")
    bpy.data.scenes.remove(original)


BEFORE = (
    *(duplicates, painted_duplicates_of_every_mode, duplicates_out_of_the_collection, an_applied_grid, deleted_points),
    *(light_and_catcher, restored_scene, canvases_in_an_editor, strokes_that_were_packed_and_replaced, own_materials),
    *(packed_strokes_on_a_new_grid_and_world, packed_strokes_on_an_appended_photo, unpacked_textures),
    *(a_full_copy_whose_original_is_deleted, a_plaque_in_a_full_copy, joined_pieces),
)


@pytest.mark.parametrize("how", ["paint_out", "paint_out with no backend", "remove"])
@pytest.mark.parametrize("before", BEFORE, ids=lambda step: step.__name__)
def test_the_figure_is_in_nothing_of_the_first_save(figure, tmp_path, before, how):
    work = figure.start(**FINE if before in (duplicates, strokes_that_were_packed_and_replaced) else {})
    before(work, figure)
    assert figure.colour_in_file() and figure.outline_in_file()
    names = {thing.name for thing in bpy.context.scene.objects} - {"room Subject"}
    getattr(figure, how.split()[0])()
    figure.save_without_the_backend() if "no backend" in how else work.reopen(tmp_path)
    assert figure.colour_in_file() == set()
    assert how != "remove" or figure.outline_in_file() == set()
    assert names <= set(bpy.context.scene.objects.keys())


@pytest.mark.parametrize("mode", ["DISPLACED", "POINTS"])
def test_pieces_and_strokes_follow_while_their_part_is_out_of_the_scene(figure, tmp_path, mode):
    work = figure.start(**FINE)
    duplicate_all(work)
    stroke_all(work)
    work.rebuild(mode=mode)
    figure.paint_out()
    assert not figure.colour_in_export("glb")
    work.reopen(tmp_path)
    assert figure.colour_in_file() == set()
    work.rebuild(mode="MESH")
    for role in ("FILL", "SKY", "WISPS"):
        pixels = figure.images.pixels_of(work.image(role))
        assert (pixels[:3, 40:44] == (0, 1, 0)).all() and not (pixels[3:] == 128 / 255).all(axis=2).any()


def test_parts_that_are_joined_into_one_keep_their_own_textures(figure, tmp_path):
    def fill_after_saving(is_joined):
        work = figure.start()
        work.paint(work.image("FILL"), slice(0, 3), slice(40, 44), (0, 1, 0))
        if is_joined:
            work.run(bpy.ops.object.join, *work.geometry())
        picture = work.photo.unflat.picture
        work.reopen(tmp_path)
        assert work.photo.unflat.picture == picture
        figure.paint_out()
        work.reopen(tmp_path)
        assert figure.colour_in_file() == set()
        fill = work.addon("photo.materials").texture_nodes_of(work.main())[1].image if is_joined else work.image("FILL")
        return figure.images.pixels_of(fill)

    assert np.array_equal(fill_after_saving(is_joined=True), fill_after_saving(is_joined=False))


@pytest.mark.parametrize("suffix", ["glb", "fbx", "usdz", "obj", "ply", "layers"])
def test_the_figure_is_in_no_export(figure, suffix):
    work = figure.start(**FINE)
    figure.set_plate()
    duplicates(work, figure)
    assert figure.colour_in_export(suffix)
    figure.paint_out()
    assert not figure.colour_in_export(suffix)


def test_the_original_of_a_retouched_copy_leaves_too(figure, make_photo, tmp_path):
    work = figure.start()
    figure.pick()
    work.photo.unflat.look = "CATCHER"
    copy = bpy.data.images.load(str(make_photo(sky=True)))
    work.addon("photo.materials").texture_nodes_of(work.part("SURFACE"))[0].image = copy
    work.reopen(tmp_path)
    assert figure.colour_in_file() == set()
    assert work.part("CAMERA").data.background_images[0].image == work.image("SUBJECT") == work.image("SURFACE")


def test_a_full_copy_leaves_its_original_alone_and_undo_brings_the_figure_back(figure, render, tmp_path):
    work, name, view = figure.start(), bpy.context.scene.name, render()
    bpy.ops.scene.new(type="FULL_COPY")
    bpy.ops.ed.undo_push()
    figure.remove()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert np.array_equal(render(), view)
    bpy.ops.ed.redo()
    work.reopen(tmp_path)
    assert not figure.colour_in_export("glb")
    copy, bpy.context.window.scene = bpy.context.scene, bpy.data.scenes[name]
    assert np.array_equal(render(), view)
    bpy.context.window.scene = copy
    bpy.data.scenes.remove(bpy.data.scenes[name])
    work.reopen(tmp_path)
    assert figure.colour_in_file() == figure.outline_in_file() == set()


@pytest.mark.parametrize("mode", ["EDIT", "TEXTURE_PAINT"])
def test_saving_keeps_the_artists_mode_and_edits(figure, tmp_path, mode):
    work = figure.start()
    work.main().data.vertices[0].co.z = 99
    figure.paint_out()
    work.run(bpy.ops.object.mode_set, work.main(), mode=mode)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert work.main().mode == mode
    bpy.ops.object.mode_set(mode="OBJECT")
    assert work.main().data.vertices[0].co.z == 99 and figure.colour_in_file() == set()


@pytest.mark.parametrize("mode", ["MESH", "POINTS", "DISPLACED"])
def test_a_save_without_the_backend_is_made_good_by_the_next_with_it(figure, render, capsys, tmp_path, mode):
    def outcome(first_save):
        work = figure.start(**FINE)
        figure.set_plate()
        work.duplicate(work.part("FILL")).location.x += 50
        figure.pick()
        own_plane(work, work.image("FILL")).location.x += 50
        stroke_all(work)
        work.rebuild(mode=mode)
        figure.paint_out()
        first_save()
        assert figure.colour_in_file() == set()
        work.reopen(tmp_path)
        work.rebuild(mode="MESH")  # nothing counts as edited
        assert (figure.images.pixels_of(work.image("FILL"))[:3, 40:44] == (0, 1, 0)).all()
        work.part("CAMERA").location.x += 0.5
        return render().astype(float), figure.images.floats_in(work.photo.unflat.clean_plate)

    (view, plate), (wanted_view, wanted_plate) = (
        outcome(figure.save_without_the_backend),
        outcome(lambda: figure.work.reopen(tmp_path)),
    )
    assert "only a stand-in until it is rebuilt. Unflat is not set up" in capsys.readouterr().out
    assert np.abs(view - wanted_view).mean() < 0.5 and np.abs(plate - wanted_plate).mean() < 0.002


@pytest.mark.parametrize("failure", ["a damaged request", "a damaged estimate", "an unforeseen error"])
def test_the_figure_leaves_however_the_backend_fails(addon, figure, monkeypatch, tmp_path, failure):
    work = figure.start()
    figure.paint_out()
    if failure == "an unforeseen error":
        monkeypatch.setattr(addon("connection"), "backend", lambda: 1 / 0)
    elif failure == "a damaged request":
        work.photo.unflat.built_request = "["
    else:
        work.photo.unflat.estimate = b"damaged"
    work.reopen(tmp_path)
    assert figure.colour_in_file() == set()


def test_painted_out_hair_is_in_no_outline_that_is_saved_without_the_backend(figure):
    work = figure.start(**FINE)
    figure.pick()
    pick, file = work.photo.unflat.picks[0], io.BytesIO()
    coverage = np.array(Image.open(io.BytesIO(pick.coverage)).resize((96, 64)))
    coverage[33, 19:23] = coverage[50, 60:70] = 200
    Image.fromarray(coverage).save(file, "PNG")
    pick.coverage = file.getvalue()
    work.paint(work.image(), slice(32, 35), slice(19, 24), (0, 0, 0))
    figure.save_without_the_backend()
    coverage = np.array(Image.open(io.BytesIO(work.photo.unflat.picks[0].coverage)))
    assert not coverage[33, 20:23].any() and coverage[50, 60:70].all() and coverage[30:36, 15:17].all()
    assert "coverage" not in np.load(io.BytesIO(work.photo.unflat.estimate))
    assert work.rebuild().part("SUBJECT")


def heights_of(plaque):
    """Of its top, at the middle of each pixel."""
    rows, columns = np.mgrid[:64, :96] + 0.5
    starts = np.dstack([(columns - 48) / 960, (32 - rows) / 960, np.ones_like(rows)]).reshape(-1, 3)
    return np.reshape([plaque.ray_cast(start, (0, 0, -1))[1].z for start in starts], rows.shape)


@pytest.mark.parametrize("how", ["remove", "paint_out", "paint_out with no backend at first"])
def test_a_plaque_is_carved_again_and_an_edited_one_only_there(figure, tmp_path, how):
    def plaque(name):
        bpy.ops.unflat.add_relief()
        bpy.context.object.name = name
        return bpy.context.object

    work = figure.start()
    before = heights_of(plaque("Plain"))
    edited = work.duplicate(bpy.context.object)
    edited.name = "Edited"
    max(edited.data.vertices, key=lambda vertex: vertex.co.x + vertex.co.z).co.z = 1
    assert "room Relief" in figure.outline_in_file()
    getattr(figure, how.split()[0])()
    if "no backend" in how:
        figure.save_without_the_backend()
        assert np.ptp(heights_of(bpy.data.objects["Plain"])[22:38, 8:24]) < 1e-5
    work.reopen(tmp_path)
    wanted, plain, edited = map(heights_of, (plaque("New"), bpy.data.objects["Plain"], bpy.data.objects["Edited"]))
    change = np.abs(before - wanted)[22:38, 8:24].mean()
    assert np.abs(plain - wanted)[22:38, 8:24].mean() < (0.5 if "no backend" in how else 1e-3) * change
    on_it = figure.mask[22:38, 8:24]
    left, first = ((each - wanted)[22:38, 8:24] for each in (edited, before))
    assert abs(left[on_it].mean() - left[~on_it].mean()) < 0.2 * abs(first[on_it].mean() - first[~on_it].mean())
    assert (
        edited[:, 40:80] == pytest.approx(before[:, 40:80], abs=1e-6) and bpy.data.objects["Edited"].dimensions.z == 1
    )
    assert how != "remove" or figure.outline_in_file() == set()
    solid = bmesh.new()
    solid.from_mesh(bpy.data.objects["Edited"].data)
    assert all(edge.is_contiguous for edge in solid.edges)


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="Blender has splats from 5.3 on")
@pytest.mark.parametrize("how", ["paint_out", "paint_out with no backend", "remove", "delete", "collection removed"])
def test_the_figure_is_in_no_splats(figure, tmp_path, how):
    work = figure.start(mode="SPLATS")
    cloud = work.addon("photo.splats").cloud_of(work.photo)
    work.duplicate(cloud).name = "A Copy"
    assert {"room Splats", "room Splats.001"} <= figure.colour_in_file()
    if how == "delete":
        work.run(bpy.ops.object.delete, *bpy.context.visible_objects)
    elif how == "collection removed":
        bpy.data.collections.remove(work.photo)
    elif how == "remove":
        figure.remove()
    else:
        cloud.data.points[0].co.z = 99
        figure.paint_out()
    figure.save_without_the_backend() if "no backend" in how else work.reopen(tmp_path)
    assert figure.colour_in_file() == set()
    if how == "remove":
        positions = work.addon("blender.meshes").positions_of(bpy.data.objects["A Copy"].data)
        assert not ((np.abs(positions[:, 1] - 3) < 0.2) & (positions[:, 2] > 1)).any()
        assert work.rebuild(mode="MESH") and [cloud.users for cloud in bpy.data.pointclouds] == [1]
    elif how.startswith("paint_out"):
        assert bpy.data.objects["room Splats"].data.points[0].co.z == 99


DELETIONS = {
    "the Delete key": lambda work, photo: work.run(bpy.ops.object.delete, *photo.objects),
    "objects removed": lambda work, photo: bpy.data.batch_remove(photo.objects),
    "objects unlinked": lambda work, photo: [photo.objects.unlink(thing) for thing in list(photo.objects)],
    "collection removed": lambda work, photo: bpy.data.collections.remove(photo),
    "collection unlinked": lambda work, photo: bpy.context.scene.collection.children.unlink(photo),
    "hierarchy deleted": lambda work, photo: bpy.data.batch_remove([*photo.objects, photo]),
}


@pytest.mark.parametrize(("how", "is_alone"), [*((how, False) for how in DELETIONS), ("collection removed", True)])
def test_a_deleted_photo_is_in_nothing_of_the_first_save(figure, import_room, tmp_path, how, is_alone):
    work = figure.start()
    bpy.ops.unflat.match_light()
    bpy.ops.unflat.paint(canvas="SKY")
    stroke_all(work)
    for mode in ("DISPLACED", "POINTS", "MESH"):
        work.duplicate(work.rebuild(mode=mode).main())
    photo = work.photo
    private = [photo.unflat.picture, photo.unflat.estimate, photo.unflat.maps]
    before = set(bpy.data.meshes.keys()), set(bpy.data.images.keys())
    other = None if is_alone else import_room(quality="DRAFT", match_scene=False).name
    for thing in photo.objects:
        thing.hide_set(False)
    DELETIONS[how](work, photo)
    saved = work.reopen(tmp_path).read_bytes()
    assert not any(data in saved for data in private) and figure.colour_in_file() == set()
    assert not before[0] & set(bpy.data.meshes.keys())
    assert before[1] & set(bpy.data.images.keys()) - {"Viewer Node"} == {"room World"}
    assert is_alone or work.rebuild().photo.name == other


def test_a_material_that_is_set_aside_outlasts_a_save(figure, tmp_path):
    work = figure.start()
    stroke_all(work)
    ours = [part.data.materials[0] for part in work.geometry()]
    for part in work.geometry():
        part.data.materials[0] = None
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert all(work.addon("photo.materials").texture_node(material).image for material in ours)


@pytest.mark.parametrize("suffix", ["png", "exr"])
@pytest.mark.parametrize("how", ["painted out", "painted out with no backend", "deleted"])
def test_a_spheres_world_loses_the_figure_and_keeps_its_light(figure, panorama_room, tmp_path, suffix, how):
    path, place = panorama_room.write_sphere(tmp_path, width=256), np.s_[60:70, 100:110]
    pixels = np.array(Image.open(path).convert("L").convert("RGBA"))
    pixels[place] = (255, 0, 255, 255)
    Image.fromarray(pixels[..., :3]).save(path)
    if suffix == "exr":
        image = bpy.data.images.new("Light", 256, 128, float_buffer=True, is_data=True)
        image.pixels.foreach_set(((pixels[::-1] / 255) ** 2.2).astype(np.float32).ravel())
        image.file_format = "OPEN_EXR"
        image.save(filepath=str(tmp_path / "sphere.exr"))
        bpy.data.images.remove(image)
    known = {"depth_path": str(path.with_suffix(".npy")), "depth_kind": "METRES", "projection": "EQUIRECTANGULAR"}
    bpy.ops.unflat.import_photo(filepath=str(path.with_suffix(f".{suffix}")), quality="DRAFT", faces=20_000, **known)
    work = figure.work

    def light():
        image = work.addon("photo.materials").environment_nodes(bpy.context.scene.world)[0].image
        pixels = figure.images.pixels_of(image)
        return (pixels if image.is_float else work.addon("blender.srgb").to_light(pixels)).mean(), image.is_float

    before = light()
    if how == "deleted":
        bpy.data.collections.remove(work.photo)
    else:
        work.paint(work.image(), *place, 0.5)
        figure.save_without_the_backend() if "no backend" in how else work.rebuild()
        assert "no backend" not in how or figure.colour_in_file() == set()
        work.rebuild()
    work.reopen(tmp_path)
    assert figure.colour_in_file() == set()
    assert light() == pytest.approx(before, rel=0.03)


@pytest.mark.parametrize("how", ["objects removed", "collection removed", "collection unlinked"])
def test_no_slide_keeps_a_deleted_photo(figure, import_room, tmp_path, how):
    work = figure.start()
    photo = work.photo
    bpy.ops.unflat.match_light()
    import_room(quality="DRAFT"), import_room(quality="DRAFT")
    bpy.ops.unflat.add_slideshow(seconds=2)
    DELETIONS[how](work, photo)
    work.reopen(tmp_path)
    assert figure.colour_in_file() == set()


@pytest.mark.parametrize("where", ["under the eraser", "on the border"])
@pytest.mark.parametrize("has_backend", [True, False])
def test_no_colour_stays_where_the_picture_is_transparent(figure, tmp_path, where, has_backend):
    pixels = np.array(Image.open(figure.path).convert("RGBA"))
    if where == "on the border":
        pixels[20:30, :8] = (255, 0, 255, 255)
        pixels = np.pad(pixels.repeat(2, 0).repeat(2, 1), ((12, 40), (16, 16), (0, 0)), constant_values=255)
    else:
        pixels[:8, 60:, 3] = 0
    Image.fromarray(pixels).save(figure.path)
    image = figure.start().image()
    painted = figure.images.floats_of(image)
    if where == "on the border":
        painted[40:100, 16:80, :3] = 0.6
    else:
        painted[figure.mask, 3] = 0
    image.pixels.foreach_set(painted[::-1].ravel())
    figure.work.reopen(tmp_path) if has_backend else figure.save_without_the_backend()
    assert figure.colour_in_file() == set()


@pytest.mark.parametrize("has_backend", [True, False])
def test_painting_on_a_picture_that_a_full_copy_shares_reaches_both(figure, tmp_path, has_backend):
    work = figure.start()
    bpy.ops.unflat.match_light()
    work.duplicate(work.part("FILL"))
    stroke_all(work)
    bpy.ops.scene.new(type="FULL_COPY")
    figure.paint_out()
    work.reopen(tmp_path) if has_backend else figure.save_without_the_backend()
    assert figure.colour_in_file() == set()
    for scene in bpy.data.scenes:
        bpy.context.window.scene = scene
        assert (figure.images.pixels_of(work.image("FILL"))[:3, 40:44] == (0, 1, 0)).all()
