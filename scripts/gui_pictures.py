"""The story that takes the manual's pictures: one for each main job, with that job's panel alone in the sidebar."""

import math

import bpy
from gui_hands import PHOTO, Story, install, main_area, photo, press, screenshot, settle, show_only, tap, watch
from mathutils import Quaternion


def look_from_the_side(degrees: float) -> None:
    view = main_area().spaces.active.region_3d
    camera = bpy.context.scene.camera
    subject = bpy.context.scene.ray_cast(
        bpy.context.evaluated_depsgraph_get(), camera.matrix_world.translation, -camera.matrix_world.col[2].xyz
    )[1]
    view.view_perspective = "PERSP"
    view.view_location = subject
    view.view_distance = (subject - camera.matrix_world.translation).length * 0.6
    view.view_rotation = Quaternion((0, 0, 1), math.radians(degrees)) @ camera.matrix_world.to_quaternion()


def pictures() -> Story:
    yield from install()
    for name in ("Cube", "Light"):
        bpy.data.objects.remove(bpy.data.objects[name])
    press(bpy.ops.screen.screen_full_area)
    yield from settle()
    press(bpy.ops.unflat.import_photo, filepath=str(PHOTO))
    yield from watch("import")
    yield from screenshot("import")

    show_only("Shape")
    look_from_the_side(-10)
    shading = main_area().spaces.active.shading
    shading.light, shading.color_type = "STUDIO", "SINGLE"
    yield from screenshot("shape")
    shading.light, shading.color_type = "FLAT", "TEXTURE"
    press(bpy.ops.unflat.show_photo)

    show_only("Objects")
    press(bpy.ops.unflat.pick_subject)
    yield from watch("encoding")
    yield from tap("LEFTMOUSE", 0.55, 0.42)
    yield from settle()
    yield from watch("click")
    yield from screenshot("objects")
    yield from tap("RET")
    yield from watch("object")

    show_only("Parallax Shot", "Title and Atmosphere")
    press(bpy.ops.unflat.add_title, "EXEC_DEFAULT", text="OTTER")
    yield from screenshot("title")
    bpy.data.objects.remove(photo().objects["Title"])

    show_only("Export", "Layers and Relief")
    yield from screenshot("export")

    show_only("Parallax Shot", "Motion", "Export")
    press(bpy.ops.unflat.add_camera_move, preset="ORBIT")
    yield from screenshot("panel")

    press(bpy.ops.unflat.paint, canvas="DEPTH")
    yield from screenshot("paint-depth")
