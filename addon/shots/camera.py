"""A photo's shot camera: made, keyed and made again from the photo's shot settings."""

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..scene import photos, staging
from ..scene.building import FAR_CLIP, NEAR_CLIP
from . import keyframes, raycast
from .depth_grid import DepthGrid
from .moves import MOVES, Shot
from .planning import plan

ASPECTS = {"WIDE": 16 / 9, "TALL": 9 / 16, "SQUARE": 1.0}
SHORT_SIDE_PIXELS = 1080
SENSOR_MM = 36.0
DEFAULT_BLUR = 0.012  # the widest circle of confusion at Blur 1, as a share of the frame's longer side


def current(photo: bpy.types.Collection) -> bpy.types.Object | None:
    camera = photo.unflat_shot.camera
    return camera if camera is not None and camera.users_collection else None


def is_untouched(photo: bpy.types.Collection) -> bool:
    """Whether the photo has a shot camera whose keys are all still ours to replace."""
    camera = current(photo)
    return camera is not None and keyframes.fingerprint(camera) == photo.unflat_shot.fingerprint


def refresh(photo: bpy.types.Collection) -> None:
    """Fits an untouched shot to changed settings or geometry."""
    if is_untouched(photo):
        _animate(photo, current(photo), raycast.depth_grid(photo), bpy.context.scene)


def make(photo: bpy.types.Collection) -> None:
    """Keys the move, on a new camera unless the last one is untouched, and points the scene at it."""
    scene, settings = bpy.context.scene, photo.unflat_shot
    grid = raycast.depth_grid(photo)
    if not is_untouched(photo):
        name = f"{photo.name} Shot"
        settings.camera = bpy.data.objects.new(name, bpy.data.cameras.new(name))
        settings.camera.data.passepartout_alpha = 1
        photo.objects.link(settings.camera)
    _animate(photo, settings.camera, grid, scene)
    show(photo)


def show(photo: bpy.types.Collection) -> None:
    """Points the scene and the viewport at the shot. An edited shot's frame range is the artist's to set."""
    scene = bpy.context.scene
    scene.camera = current(photo)
    if is_untouched(photo):
        fit_scene(photo, scene)
    else:
        _shape_render(scene.render, _aspect(photo))
    staging.look_through(bpy.context, photo, scene.camera)


def fit_scene(photo: bpy.types.Collection, scene: bpy.types.Scene) -> None:
    scene.frame_start, scene.frame_end = 1, _frame_count(photo.unflat_shot.seconds, scene)
    scene.use_preview_range = False
    scene.frame_set(min(max(scene.frame_current, scene.frame_start), scene.frame_end))
    _shape_render(scene.render, _aspect(photo))


def _aspect(photo: bpy.types.Collection) -> float:
    return ASPECTS.get(photo.unflat_shot.shape, photo.unflat.width / photo.unflat.height)


def _frame_count(seconds: float, scene: bpy.types.Scene) -> int:
    return max(2, round(seconds * scene.render.fps / scene.render.fps_base))


def _shape_render(render: bpy.types.RenderSettings, aspect: float) -> None:
    render.pixel_aspect_x = render.pixel_aspect_y = 1
    if abs(render.resolution_x - render.resolution_y * aspect) > max(1, aspect):
        render.resolution_x = round(SHORT_SIDE_PIXELS * max(1, aspect))
        render.resolution_y = round(SHORT_SIDE_PIXELS * max(1, 1 / aspect))


def _animate(photo: bpy.types.Collection, camera: bpy.types.Object, grid: DepthGrid, scene: bpy.types.Scene) -> None:
    settings, move = photo.unflat_shot, MOVES[photo.unflat_shot.preset]
    if settings.use_pivot:
        pivot = grid.point_at(*settings.pivot)
    else:
        pivot = grid.point_at(*photo.unflat.subject) if photo.unflat.use_subject else grid.subject
    blur = DEFAULT_BLUR * settings.blur if settings.use_blur else 0.0
    shot = plan(grid, move, pivot, _aspect(photo), settings.strength, blur)

    # A loop's last key repeats its first, one frame after the end, so that no picture shows twice.
    last_frame = _frame_count(settings.seconds, scene) + move.is_loop
    frames = sorted({round(frame) for frame in np.linspace(1, last_frame, move.keys)})
    keyframes.clear(camera)
    keyframes.clear(camera.data)
    _key_transform(photo, camera, shot, frames)

    scale = raycast.camera_to_world(photo).median_scale  # Blender measures clipping and focus in the world's units
    _key_lens(camera.data, shot, frames)
    camera.data.clip_start = NEAR_CLIP * np.nanmin(grid.depth) * scale
    camera.data.clip_end = FAR_CLIP * _farthest(photo, grid) * scale
    camera.data.display_size = 0.1 * -pivot[2]
    camera.data.dof.use_dof = blur > 0
    if blur > 0:
        focus = grid.point_at(*settings.focus) if settings.use_focus else pivot
        _key_focus(camera.data, shot, frames, focus, scale)
        _open_aperture(camera.data, shot, grid, -focus[2], blur * scale)
    settings.fingerprint = keyframes.fingerprint(camera)


def _farthest(photo: bpy.types.Collection, grid: DepthGrid) -> float:
    """Also of the hidden layers, which come into sight as the camera moves."""
    to_camera = raycast.camera_to_world(photo).inverted_safe()
    corners = [part.matrix_world @ Vector(corner) for part in photos.geometry(photo) for corner in part.bound_box]
    return max(np.nanmax(grid.depth), *(-(to_camera @ corner).z for corner in corners))


def _key_transform(photo: bpy.types.Collection, camera: bpy.types.Object, shot: Shot, frames: list[int]) -> None:
    built = photo.unflat.parts["CAMERA"].built_matrix
    rest = built.to_euler()

    def location(time: float) -> np.ndarray:
        return np.array(built) @ np.append(shot.pose(time).position, 1)

    def rotation(time: float) -> np.ndarray:
        return np.array((built.to_3x3() @ Matrix(shot.pose(time).rotation.tolist())).to_euler("XYZ", rest))

    camera.parent = photos.part(photo, "ROOT")
    camera.matrix_parent_inverse.identity()
    camera.rotation_mode = "XYZ"
    keyframes.fit_bezier(camera, "location", location, frames)
    keyframes.fit_bezier(camera, "rotation_euler", rotation, frames)


def _key_lens(data: bpy.types.Camera, shot: Shot, frames: list[int]) -> None:
    width = 2 * shot.half_tangents[0]
    data.sensor_fit, data.sensor_width = "HORIZONTAL", SENSOR_MM
    data.shift_x, data.shift_y = shot.centre / width
    data.lens = SENSOR_MM / width
    if shot.move.is_dolly_zoom:
        keyframes.fit_bezier(data, "lens", lambda time: np.array(SENSOR_MM / width * shot.pose(time).zoom), frames)


def _key_focus(data: bpy.types.Camera, shot: Shot, frames: list[int], focus: np.ndarray, scale: float) -> None:
    keyframes.fit_bezier(data, "dof.focus_distance", lambda time: -shot.pose(time).to_camera(focus)[2] * scale, frames)


def _open_aperture(data: bpy.types.Camera, shot: Shot, grid: DepthGrid, focus_depth: float, blur: float) -> None:
    """An f-stop is for a real size; this gives the same blur on a table top and in a valley."""
    defocus = max(abs(1 / depth - 1 / focus_depth) for depth in grid.near_and_far)
    diameter = blur * 2 * shot.half_tangents.max() / max(defocus, 0.5 / focus_depth)
    data.dof.aperture_fstop = data.lens / 1000 / diameter
