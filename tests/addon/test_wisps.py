import bpy


def test_the_wisps_and_what_shows_through_them_add_up_to_the_photo(addon, import_room, make_photo, render, psnr):
    path = make_photo(192, 128, sky=True)
    photo = import_room(path, faces=30_000)
    assert psnr(render(samples=64), path) > 40  # Cycles picks at random between a rim and what is behind it
    bpy.data.objects.remove(addon("photo.photos").part(photo, "WISPS"))
    assert psnr(render(), path) < 30


def test_solid_view_has_a_picture_of_its_own_which_a_rebuild_replaces(addon, import_room, make_photo):
    photo = import_room(make_photo(192, 128), faces=30_000)
    count = len(bpy.data.images)
    photo.unflat.faces = 40_000
    assert bpy.ops.unflat.rebuild() == {"FINISHED"}
    shown = addon("photo.photos").part(photo, "WISPS").active_material.node_tree.nodes.active
    assert tuple(shown.image.size) == (192, 128)
    assert not any(output.is_linked for output in shown.outputs)
    assert len(bpy.data.images) == count
    photo.unflat.faces = 4000
    assert bpy.ops.unflat.rebuild() == {"FINISHED"}
    assert not any("Solid View" in image.name for image in bpy.data.images)
