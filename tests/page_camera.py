"""The web page's camera, in Blender."""

import bpy
from mathutils import Matrix, Quaternion, Vector


def look_as_the_page(photos_camera, pose):
    camera = bpy.data.objects.new("Page", photos_camera.data.copy())
    bpy.context.scene.collection.objects.link(camera)
    (x, y, width, _), (*axis, w) = pose["frame"], pose["quaternion"]
    offset = Matrix.LocRotScale(Vector(list(pose["position"].values())), Quaternion((w, *axis)), None)
    camera.matrix_world = photos_camera.matrix_world @ offset
    camera.data.sensor_fit, camera.data.sensor_width = "HORIZONTAL", 36
    camera.data.lens, camera.data.shift_x, camera.data.shift_y = 18 / width, x / width / 2, y / width / 2
    bpy.context.scene.camera = camera
