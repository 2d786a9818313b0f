import bpy


def test_the_wisps_and_what_shows_through_them_add_up_to_the_photo(addon, import_room, make_photo, render, psnr):
    path = make_photo(192, 128, sky=True)
    photo = import_room(path, faces=30_000)
    assert psnr(render(samples=64), path) > 40  # Cycles picks at random between a rim and what is behind it
    bpy.data.objects.remove(addon("scene.photos").part(photo, "WISPS"))
    assert psnr(render(), path) < 30
