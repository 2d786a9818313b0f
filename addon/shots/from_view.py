"""The first or last frame of a shot, taken from what a 3D Viewport shows."""

import bpy
from mathutils import Matrix

from ..backend.jobs import JobError
from ..blender import keyframes
from . import camera as shot_camera
from . import keys
from .lens import DEPTH_OF_FIELD

LENS_PATHS = ("lens", "shift_x", "shift_y")
VIEWPORT_SENSOR_MM = 72  # along a viewport's longer side


def key_view(photo: bpy.types.Collection, area: bpy.types.Area, *, is_last: bool) -> None:
    """The first time, the move becomes a straight one between its two ends. From then on it counts as edited."""
    scene, camera, space = bpy.context.scene, shot_camera.current(photo), area.spaces.active
    view = space.region_3d
    if camera is None or not keyframes.curves(camera):
        raise JobError("Choose a camera move first")
    if view.view_perspective == "ORTHO":
        raise JobError("An orthographic view has no depth. Switch the viewport to perspective first")
    seen_through = space.camera if space.use_local_camera else scene.camera
    if view.view_perspective == "CAMERA" and seen_through is not None and seen_through.type == "CAMERA":
        # Lock Camera to View may have moved it away from its keys.
        matrix, lens = seen_through.matrix_world.copy(), _lens_like(seen_through.data, camera.data)
    else:
        matrix, lens = _matrix_of(view), _lens_of(area, camera.data, scene.render)
    ends = keyframes.span(camera)
    if shot_camera.is_untouched(photo):
        _keep_ends(photo, ends, scene)

    scene.frame_set(ends[is_last])
    _place(camera, matrix)
    for path, value in zip(LENS_PATHS, lens, strict=True):
        setattr(camera.data, path, value)
    _key(camera, ends[is_last])
    shot_camera.refresh(photo, DEPTH_OF_FIELD if photo.unflat_shot.use_blur else None)
    scene.frame_set(ends[is_last])


def _matrix_of(view: bpy.types.RegionView3D) -> Matrix:
    """Its own view_matrix is brought up to date only as it is drawn."""
    pivot = Matrix.LocRotScale(view.view_location, view.view_rotation, None)
    return pivot @ Matrix.Translation((0, 0, view.view_distance))


def _lens_of(area: bpy.types.Area, data: bpy.types.Camera, render: bpy.types.RenderSettings) -> list[float]:
    """For the largest frame of the render's shape that fits into the viewport."""
    region = next(region for region in area.regions if region.type == "WINDOW")
    width = min(region.width, region.height * render.resolution_x / render.resolution_y)
    sensor_width = VIEWPORT_SENSOR_MM * width / max(region.width, region.height)
    return [area.spaces.active.lens * data.sensor_width / sensor_width, 0, 0]


def _lens_like(other: bpy.types.Camera, data: bpy.types.Camera) -> list[float]:
    return [other.lens * data.sensor_width / other.sensor_width, other.shift_x, other.shift_y]


def _keep_ends(photo: bpy.types.Collection, ends: keyframes.Span, scene: bpy.types.Scene) -> None:
    camera, ours = photo.unflat_shot.camera, keys.ours(photo)
    lens_curves = [curve for curve in keyframes.curves(camera.data) if curve.data_path in ours & {*LENS_PATHS}]
    for curve in keyframes.curves(camera) + lens_curves:
        while len(curve.keyframe_points) > 2:
            curve.keyframe_points.remove(curve.keyframe_points[1])
        for key in curve.keyframe_points:
            key.handle_left_type = key.handle_right_type = "AUTO_CLAMPED"
        curve.update()
    for frame in ends:
        scene.frame_set(frame)
        _key(camera, frame)


def _place(camera: bpy.types.Object, matrix_world: Matrix) -> None:
    """Keeps the camera's scale, and turns it the short way round."""
    scale, rotation = camera.scale.copy(), camera.rotation_euler.copy()
    camera.matrix_world = matrix_world
    camera.scale = scale
    camera.rotation_euler.make_compatible(rotation)


def _key(camera: bpy.types.Object, frame: int) -> None:
    for owner, paths in ((camera, ("location", "rotation_euler")), (camera.data, LENS_PATHS)):
        for path in paths:
            owner.keyframe_insert(path, frame=frame, group=keyframes.GROUP)
