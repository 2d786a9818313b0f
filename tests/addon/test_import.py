import bpy
import numpy as np
import pytest
from PIL import Image

EXACT_DB = 33


def contents():
    kinds = ("objects", "meshes", "materials", "images", "cameras", "collections", "node_groups")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


@pytest.mark.parametrize("size", [(128, 84), (84, 128)], ids=["landscape", "portrait"])
def test_a_real_photo_renders_as_itself_through_the_shipped_model(scene, sample_photo, tmp_path, render, psnr, size):
    path = tmp_path / "sample.png"
    with Image.open(sample_photo) as picture:
        left, top = (picture.width - 8 * size[0]) // 2, (picture.height - 8 * size[1]) // 2
        picture.crop((left, top, left + 8 * size[0], top + 8 * size[1])).resize(size).save(path)
    assert bpy.ops.unflat.import_photo(filepath=str(path)) == {"FINISHED"}
    assert psnr(render(), path) >= EXACT_DB


@pytest.mark.parametrize("mode", ["MESH", "DISPLACED"])
@pytest.mark.parametrize("size", [(96, 64), (61, 95)], ids=["landscape", "portrait"])
def test_the_camera_shows_the_photo(import_room, make_photo, render, psnr, mode, size):
    path = make_photo(*size, sky=True)
    import_room(path, mode=mode)
    assert psnr(render(), path) >= EXACT_DB


def test_points_cover_all_but_the_sky_in_the_photos_colours(scene, import_room, make_photo, render):
    path = make_photo(sky=True)
    import_room(path, mode="POINTS")
    scene.render.film_transparent = True
    rendered, is_sky = render(), np.isinf(np.load(path.with_suffix(".npy")))
    assert (rendered[~is_sky, 3] == 255).all()
    assert (rendered[is_sky, 3] == 0).mean() > 0.9
    error = np.abs(rendered[..., :3].astype(int) - np.asarray(Image.open(path)))[~is_sky]
    assert np.median(error) <= 1


@pytest.mark.parametrize("mode", ["MESH", "DISPLACED"])
def test_a_cut_out_stays_see_through(scene, import_room, make_photo, render, mode):
    path = make_photo()
    pixels = np.array(Image.open(path).convert("RGBA"))
    pixels[:, :30, 3] = 0
    Image.fromarray(pixels).save(path)
    import_room(path, mode=mode)
    scene.render.film_transparent = True
    assert np.abs(render()[..., 3].astype(int) - pixels[..., 3]).max() < 32  # filtering softens the very edge


def test_the_default_cube_does_not_hide_the_photo(import_room, make_photo, render, psnr):
    bpy.ops.mesh.primitive_cube_add(size=4)
    path = make_photo()
    import_room(path)
    assert psnr(render(), path) >= EXACT_DB


def test_photos_of_one_name_and_different_shapes_keep_clear_of_each_other(import_room, make_photo, render, psnr):
    paths = make_photo(96, 64, sky=True), make_photo(48, 80)
    imported = [import_room(path) for path in paths]
    assert imported[0] != imported[1]
    for photo, path in zip(imported, paths, strict=True):
        bpy.ops.unflat.show_photo(name=photo.name)
        assert psnr(render(), path) >= EXACT_DB


def test_one_bad_photo_does_not_stop_the_others_and_one_undo_removes_them_all(addon, scene, make_photo):
    folder = make_photo(name="first").parent
    (folder / "empty.jpg").touch()
    make_photo(name="second").rename(folder / "second.png")
    files = [{"name": name} for name in ("first.png", "empty.jpg", "missing.jpg", "second.png")]
    before = contents()
    bpy.ops.ed.undo_push()
    bpy.ops.unflat.import_photo("EXEC_DEFAULT", True, directory=str(folder), files=files, quality="DRAFT", faces=2000)
    assert [photo.name for photo in addon("photo.photos").photos_in(scene)] == ["first", "second"]
    bpy.ops.ed.undo()
    assert contents() == before


def test_photos_are_added_one_at_a_time_and_cancelling_between_them_leaves_nothing(addon, scene, make_photo):
    importing, before = addon("importing.importing"), contents()
    values = {option.name: option.definition.keywords["default"] for option in addon("photo.options").IMPORT_OPTIONS}
    choices = importing.Choices(values | {"quality": "DRAFT", "faces": 2000})
    sources = [importing.file_source(make_photo())] * 3
    job = addon("backend.jobs").Job(importing.import_photos(addon("connection").backend(), sources, choices, tuple))
    while not (added := addon("photo.photos").photos_in(scene)):
        assert not job.poll()
    assert len(added) == 1
    job.cancel()
    assert contents() == before


@pytest.mark.parametrize("state", ["on disk", "packed", "painted"])
def test_an_image_in_the_file_is_imported_as_it_looks(scene, make_photo, render, psnr, state):
    path = make_photo()
    image = bpy.data.images.load(str(path))
    if state == "packed":
        image.pack()
    if state == "painted":
        image.pixels[: 4 * 96] = (0, 0, 1, 1) * 96
        pixels = np.array(Image.open(path))
        pixels[-1] = (0, 0, 255)
        path = path.with_name("painted.png")
        Image.fromarray(pixels).save(path)
    depth = str(path.with_name("room.npy"))
    bpy.ops.unflat.import_image(image=image.name, depth_path=depth, focal_length=32, faces=4000)
    assert (image.packed_file is not None, image.is_dirty) == (state == "packed", state == "painted")
    assert psnr(render(), path) >= EXACT_DB


def test_importing_from_edit_mode_keeps_the_edit(import_room):
    bpy.ops.mesh.primitive_plane_add(location=(0, -9, 0), enter_editmode=True)
    bpy.ops.mesh.subdivide()
    import_room()
    assert len(bpy.data.objects["Plane"].data.vertices) == 9


@pytest.mark.parametrize("mode", ["MESH", "DISPLACED", "POINTS"])
def test_a_scene_in_centimetres_gets_real_sizes(addon, scene, import_room, render, mode):
    scene.unit_settings.scale_length = 0.01
    photo = import_room(mode=mode)
    assert addon("photo.photos").part(photo, "CAMERA").matrix_world.translation.z == pytest.approx(150, rel=0.02)
    scene.render.film_transparent = True
    assert (render()[..., 3] == 255).all()


def settings_of(scene):
    owners = (scene, scene.render, scene.view_settings, scene.display_settings, scene.cycles, scene.eevee)
    return {
        f"{owner.bl_rna.identifier}.{item.identifier}": getattr(owner, item.identifier)
        for owner in owners
        for item in owner.bl_rna.properties
        if not item.is_readonly and item.type != "COLLECTION" and not getattr(item, "is_array", False)
    }


def test_scene_settings_change_only_under_the_checkbox(scene, import_room):
    before = settings_of(scene)
    import_room(match_scene=False)
    assert settings_of(scene) == before
    import_room()
    changed = {name.split(".")[1] for name, value in settings_of(scene).items() if value != before[name]}
    assert changed == {"camera", "resolution_x", "resolution_y", "view_transform"}


def test_it_ends_in_camera_view_with_the_textures_showing(addon, import_room):
    import_room()
    space = addon("blender.editors").main_viewport(bpy.context).spaces.active
    assert (space.region_3d.view_perspective, space.shading.color_type) == ("CAMERA", "TEXTURE")


@pytest.mark.parametrize(("name", "message"), [("missing.jpg", "Cannot read"), ("text.jpg", "text.jpg"), ("", "not a")])
def test_a_bad_file_is_named_and_changes_nothing(scene, tmp_path, name, message):
    (tmp_path / "text.jpg").write_text("not a picture")
    before = contents()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.unflat.import_photo(filepath=str(tmp_path / name))
    assert contents() == before


def test_a_killed_backend_leaves_the_scene_unchanged_and_the_next_import_works(addon, import_room, monkeypatch):
    import_room()
    server, before = addon("connection").backend().server, contents()
    call = server.call

    def die_once_the_job_is_taken(method, *arguments):
        answer = yield from call(method, *arguments)
        if method == "POST":
            server.process.kill()
        return answer

    monkeypatch.setattr(server, "call", die_once_the_job_is_taken)
    with pytest.raises(RuntimeError, match="backend"):
        import_room()
    assert contents() == before
    assert import_room().name == "room.001"
