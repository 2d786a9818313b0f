"""Nothing leaves in an export or a .blend that the artist cannot see there."""

import io
import json
import tempfile
import zipfile
from pathlib import Path

import bpy
import numpy as np
import pytest
from PIL import Image

SECRET = (255, 0, 255)
SECRET_PLACE = slice(20, 44), slice(22, 33)  # on the wall, right beside the box that the Fill goes on behind


def secret_pixels(pixels):
    pixels = np.asarray(pixels, int)[..., :3]
    return np.count_nonzero((pixels[..., 0] - pixels[..., 1] > 90) & (pixels[..., 2] - pixels[..., 1] > 90))


def textures_of(glb):
    data = glb.read_bytes()
    length = int.from_bytes(data[12:16], "little")
    gltf, binary = json.loads(data[20 : 20 + length]), data[28 + length :]
    views = [gltf["bufferViews"][image["bufferView"]] for image in gltf["images"]]
    files = [binary[view.get("byteOffset", 0) :][: view["byteLength"]] for view in views]
    return [Image.open(io.BytesIO(file)).convert("RGB") for file in files]


@pytest.fixture
def with_secret(work, make_photo):
    path = make_photo()
    pixels = np.array(Image.open(path))
    pixels[SECRET_PLACE] = SECRET
    Image.fromarray(pixels).save(path)
    return work.start(path)


@pytest.mark.parametrize("then", ["nothing", "rebuild", "reopen", "edit the surface", "paint the fill", "duplicate"])
def test_what_is_painted_out_is_in_no_exported_texture(with_secret, tmp_path, then):
    work = with_secret
    assert secret_pixels(255 * work.addon("blender.images").pixels_of(work.image("FILL")))
    work.paint(work.image(), *SECRET_PLACE, 0.6)
    work.photo.unflat.faces = 500  # not applied, and an export must not apply it
    if then == "rebuild":
        work.rebuild()
    if then == "edit the surface":
        work.main().data.vertices[0].co.z = 99
    if then == "duplicate":
        work.duplicate(work.part("FILL"))
    if then == "paint the fill":
        work.paint(work.image("FILL"), slice(0, 4), slice(0, 4), (0, 1, 0))
    if then in ("reopen", "paint the fill"):
        work.reopen(tmp_path)
    assert not any(secret_pixels(texture) for texture in textures_of(work.export(tmp_path / "room.glb")))
    assert work.addon("photo.requests").is_rebuild_due(work.photo) == (then != "rebuild")
    assert (work.main().data.vertices[0].co.z == 99) == (then == "edit the surface")
    if then == "paint the fill":
        assert work.addon("blender.images").pixels_of(work.image("FILL"))[1, 1].tolist() == [0, 1, 0]


def test_it_is_gone_from_points_from_the_displaced_grid_and_from_the_blend(with_secret, render):
    work = with_secret
    bpy.ops.unflat.paint(canvas="SKY")
    work.paint(work.photo.unflat.sky_canvas, slice(0, 8), slice(None), 1)
    work.paint(work.image(), *SECRET_PLACE, 0.6)
    for mode in ("POINTS", "DISPLACED", "MESH"):
        work.rebuild(mode=mode)
        assert not secret_pixels(render())
        assert not secret_pixels(Image.open(io.BytesIO(work.photo.unflat.picture)))
        stored = [image for image in bpy.data.images if image.packed_file and not image.is_float]
        assert not any(secret_pixels(work.addon("blender.images").rgba_of(image)) for image in stored)
    assert not secret_pixels(4 * work.addon("blender.images").rgba_of(work.photo.unflat.sky_canvas).astype(int))
    assert work.part("SKY")


def test_a_retouched_copy_counts_as_painting_and_leaves_without_its_metadata(with_secret, make_photo, tmp_path):
    work, exif = with_secret, Image.Exif()
    exif[0x013B] = "Private Author"
    Image.open(make_photo()).save(tmp_path / "retouched.jpg", exif=exif)
    work.addon("photo.materials").texture_nodes_of(work.main())[0].image = bpy.data.images.load(
        str(tmp_path / "retouched.jpg")
    )
    path = work.export(tmp_path / "room.glb")
    assert not any(secret_pixels(texture) for texture in textures_of(path))
    assert b"Private Author" not in path.read_bytes()


@pytest.mark.parametrize("how", ["disabled", "deleted", "cut away"])
def test_the_subject_alone_takes_no_other_part_of_the_photo_along(with_secret, render, tmp_path, how):
    work = with_secret
    pixels = np.array(Image.open(work.path).resize((288, 192), Image.Resampling.NEAREST))
    pixels[:, 80:100] = 128  # a texture keeps a few texels round its faces
    Image.fromarray(pixels).save(work.path)
    np.save(work.path.with_suffix(".npy"), np.load(work.path.with_suffix(".npy")).repeat(3, 0).repeat(3, 1))
    work.start(work.path)
    bpy.ops.unflat.split_subject(point=(0.5, 0.6))
    for part in [part for part in work.geometry() if "Subject" not in part.name]:
        if how == "disabled":
            part.hide_render = True
        elif how == "deleted":
            work.run(bpy.ops.object.delete, part)
        else:
            part.modifiers.new("Nothing", "MASK")
    seen = render()[..., :3].astype(float)
    path = work.export(tmp_path / "subject.glb")
    assert not any(secret_pixels(texture) for texture in textures_of(path))
    with work.imported(path):
        assert np.abs(render()[..., :3] - seen).mean() < 0.5


@pytest.mark.parametrize("seed", range(3))
def test_coverage_holds_every_triangle_and_little_else(addon, seed):
    from PIL import ImageDraw, ImageFilter

    uv = np.random.default_rng(seed).random((4, 3, 2)) * 1.2 - 0.1
    drawn = Image.new("L", (300, 200))
    for triangle in uv:
        ImageDraw.Draw(drawn).polygon([(300 * u - 0.5, 200 * (1 - v) - 0.5) for u, v in triangle], 255)
    covered = addon("export.colours.blanking").covered(uv, 300, 200)
    assert covered[np.asarray(drawn.filter(ImageFilter.MinFilter(3))) > 0].all()
    assert covered[np.asarray(drawn.filter(ImageFilter.MaxFilter(11))) == 0].mean() < 0.005


@pytest.mark.parametrize("suffix", ["glb", "fbx", "usdz", "obj", "ply", "stl"])
@pytest.mark.usefixtures("either_exporter")
def test_no_export_names_the_blend_or_a_folder(work, tmp_path, suffix):
    folder = tmp_path / "Acme Confidential"
    (folder / "out").mkdir(parents=True)
    Image.new("RGB", (8, 8)).save(folder / "wood.png")
    material, graph = work.start().addon("photo.materials").new_graph("Wood")
    texture = graph.output("ShaderNodeTexImage", image=bpy.data.images.load(str(folder / "wood.png")))
    graph.add("ShaderNodeOutputMaterial", {0: graph.output("ShaderNodeBsdfPrincipled", {0: texture})})
    work.part("FILL").data.materials[0] = material
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "merger.blend"))
    path = work.export(folder / "out" / f"room.{suffix}")
    files = [file.read_bytes() for file in path.parent.iterdir()]
    files += [zipfile.ZipFile(path).read(name) for name in zipfile.ZipFile(path).namelist()] if suffix == "usdz" else []
    for private in ("Acme", "merger", str(Path(tempfile.gettempdir()) / "tmp")):
        assert not any(private.encode() in data for data in files), private
    if suffix not in ("ply", "stl"):
        with work.imported(path) as scene:
            nodes = scene.objects["room_Fill"].active_material.node_tree.nodes
            assert next(node.image for node in nodes if node.type == "TEX_IMAGE").size[:] == (8, 8)


@pytest.mark.parametrize("is_old", [False, True], ids=["set now", "stored by the first release"])
def test_a_clean_plate_is_stored_without_its_metadata(work, tmp_path, is_old):
    exif = Image.Exif()
    exif[0x013B], exif[0x8825] = "Private Author", {0x1C: "Private Place"}
    Image.new("RGB", (96, 64), (0, 0, 255)).save(tmp_path / "plate.jpg", exif=exif, comment="Private Note")
    work.start()
    if is_old:
        work.photo.unflat.clean_plate = (tmp_path / "plate.jpg").read_bytes()
        work.rebuild()
    else:
        bpy.ops.unflat.set_clean_plate(filepath=str(tmp_path / "plate.jpg"))
    assert work.photo.unflat.clean_plate
    assert b"Private " not in work.reopen(tmp_path).read_bytes()


@pytest.mark.parametrize("kept", [(), ("ROOT", "CAMERA")], ids=["all deleted", "camera kept"])
def test_a_deleted_photo_is_not_saved(work, make_photo, import_room, tmp_path, kept):
    work.start(make_photo(64, 64, name="other"))
    other, photo = work.photo.unflat.picture, import_room()
    work.rebuild(mode="DISPLACED").rebuild(mode="MESH")
    bpy.ops.unflat.paint(canvas="SKY")
    photo.unflat.look = "CATCHER"
    private = [photo.unflat.picture, photo.unflat.estimate, photo.unflat.maps]
    private += [image.packed_file.data for image in bpy.data.images if image.name.startswith("room")]
    spared = [work.part(role) for role in kept]
    work.run(bpy.ops.object.delete, *(thing for thing in photo.objects if thing not in spared))
    bpy.data.orphans_purge(do_recursive=True)
    saved = work.reopen(tmp_path).read_bytes()
    assert other in saved
    assert not any(data in saved for data in private)
    assert not [block for block in (*bpy.data.images, *bpy.data.meshes) if block.name.startswith("room")]


def test_a_photo_of_which_only_a_piece_is_left_is_kept(work, tmp_path):
    piece = work.duplicate(work.start().main())
    work.run(bpy.ops.object.delete, *(part for part in work.geometry() if part != piece))
    work.reopen(tmp_path)
    assert work.rebuild().part("SURFACE")
