"""Make Solid, Export Selected and the relief of one object."""

import bmesh
import bpy
import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def cut_out(make_photo):
    """The room's box alone. It also serves as a mask."""
    path = make_photo(name="box")
    rgb = np.asarray(Image.open(path))
    is_box = rgb[..., 0].astype(int) > rgb[..., 1].astype(int) + 95
    Image.fromarray(np.dstack([rgb, is_box * np.uint8(255)])).save(path)
    return path


def is_closed(mesh, but_slot=None):
    editable = bmesh.new()
    editable.from_mesh(mesh)
    edges = [edge for face in editable.faces if face.material_index != but_slot for edge in face.edges]
    return all(edge.is_contiguous for edge in edges) and editable.calc_volume(signed=True) > 0


def test_a_solid_looks_as_before_lasts_and_leaves_alone(work, cut_out, render, tmp_path):
    work.start(quality="STANDARD", faces=20_000)
    bpy.ops.unflat.split_mask(filepath=str(cut_out))
    box, before = work.part("SUBJECT"), render().astype(int)
    box.name = "Box"
    assert bpy.ops.unflat.make_solid() == {"FINISHED"}
    assert is_closed(box.data, but_slot=1) and len(box.data.materials) == 3
    assert np.abs(render() - before).mean() < 1

    box.location.x += 3
    work.photo.unflat.look = "CATCHER"
    assert box.visible_shadow
    work.photo.unflat.look = "UNLIT"
    work.run(bpy.ops.unflat.export, box, filepath=str(tmp_path / "box.glb"), use_selection=True, height=0.2)
    with work.imported(tmp_path / "box.glb") as scene:
        (prop,) = scene.objects
        corners = np.array(prop.bound_box)
        assert (corners[:, 2].min(), corners[:, 2].max()) == pytest.approx((0, 0.2), abs=1e-4)
        assert abs(corners[:, 0].mean()) < 0.03 and len(prop.data.materials) == 2
    work.run(bpy.ops.unflat.export, box, filepath=str(tmp_path / "box.stl"), use_selection=True, height=0.2)
    (printed,) = work.run(bpy.ops.wm.stl_import, box, filepath=str(tmp_path / "box.stl"))
    assert is_closed(printed.data) and printed.dimensions.z == pytest.approx(200, abs=0.01)

    depth = box.dimensions.y
    work.photo.unflat.picks[0].thickness = 0.5
    work.reopen(tmp_path)
    work.rebuild(quality="DRAFT", faces=4000)  # its rim goes, and its back's material moves up
    box = bpy.data.objects["Box"]
    assert is_closed(box.data) and {face.material_index for face in box.data.polygons} == {0, 1}
    assert box.dimensions.y < 0.75 * depth and box.location.x == pytest.approx(3, abs=0.2)
    bpy.ops.unflat.make_solid(number=1, is_solid=False)
    assert len(box.data.materials) == 1 and not any("Back" in image.name for image in bpy.data.images)


def test_what_is_painted_out_leaves_the_backs_of_a_solid_and_of_its_duplicate(work, cut_out):
    def images_with_red():
        pixels = (work.addon("blender.images").rgba_of(image).astype(int) for image in bpy.data.images if image.size[0])
        return sum((each[..., 0] > each[..., 1] + 95).sum() > 20 for each in pixels)

    work.start()
    bpy.ops.unflat.split_mask(filepath=str(cut_out))
    bpy.ops.unflat.make_solid()
    work.duplicate(work.part("SUBJECT"))
    assert images_with_red() >= 2
    work.paint(work.image(), slice(20, 64), slice(25, 70), 0.5)
    work.rebuild()
    assert images_with_red() == 0
    bpy.ops.unflat.remove_object(number=1)
    assert work.part("SUBJECT") is None


def test_a_cut_out_needs_no_pick_and_a_photo_does(work, cut_out, tmp_path):
    work.start()
    with pytest.raises(RuntimeError, match="Select a picked object"):
        bpy.ops.unflat.make_solid()
    bpy.ops.object.select_all(action="DESELECT")
    with pytest.raises(RuntimeError, match="Select the objects"):
        bpy.ops.unflat.export(filepath=str(tmp_path / "none.glb"), use_selection=True)
    work.start(cut_out)
    bpy.ops.unflat.make_solid(thickness=0.8)
    assert work.geometry() == [work.part("SUBJECT")] and is_closed(work.main().data)
    bpy.ops.unflat.join_subject()
    assert work.part("SURFACE") and not work.part("SUBJECT")


def test_the_relief_of_one_object_frames_it_and_is_carved_again_as_that(work, cut_out):
    work.start()
    bpy.ops.unflat.split_mask(filepath=str(cut_out))
    (plaque,) = work.run(bpy.ops.unflat.add_relief, work.part("SUBJECT"), use_selection=True)
    first, shape = plaque.data.session_uid, plaque.dimensions.y / plaque.dimensions.x
    assert shape > 1  # the photo is wide, and the box is tall
    work.paint(work.image(), slice(30, 40), slice(40, 50), 0.5)
    work.rebuild()
    assert plaque.data.session_uid != first and plaque.dimensions.y / plaque.dimensions.x == pytest.approx(
        shape, rel=0.1
    )
