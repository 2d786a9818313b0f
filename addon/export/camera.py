"""The camera of an export, sampled at every frame so that parents, constraints and drivers are all in it."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..blender import affine
from ..photo import photos, roles
from ..shots import shapes
from .export_scene import ExportScene
from .files import plain_name

RENDER_SETTINGS = ("fps", "fps_base", "resolution_x", "resolution_y", "pixel_aspect_x", "pixel_aspect_y")
NOTICEABLE_SHIFT = 0.05  # of the frame: below this, turning the camera instead does not show
ZOOM_NOTE = (
    "The lens changes during this move, which takes the glTF extension KHR_animation_pointer. three.js and many other "
    "viewers ignore that, and play a Dolly Zoom as a plain dolly. FBX and USDZ keep the zoom"
)
SHIFT_NOTE = "A GLB has no lens shift, so its camera is turned to show the same framing. FBX and USDZ keep the shift"


@dataclass(frozen=True)
class _Pose:
    matrix: Matrix
    lens: float
    shift: tuple[float, float]


def add(stage: ExportScene, file_format: str) -> tuple[bool, list[str]]:
    """Returns whether it is animated, and notes for the artist."""
    if (camera := _chosen(stage)) is None:
        return False, []
    _match_render(stage, camera)
    poses, notes = _poses(stage, camera), []
    copy = stage.scene.camera = stage.link(plain_name(camera.name), _plain_copy(stage, camera.data))
    if file_format == "GLB":
        notes += [ZOOM_NOTE] * any(pose.lens != poses[0].lens for pose in poses)
        notes += [SHIFT_NOTE] * bool(np.abs([pose.shift for pose in poses]).max() > NOTICEABLE_SHIFT)
        poses = [_without_shift(pose, copy.data, stage.scene) for pose in poses]
    is_animated = any(pose != poses[0] for pose in poses)
    _key(stage, copy, poses if is_animated else poses[:1])
    return is_animated, notes


def shot(stage: ExportScene, photos_camera: Matrix) -> dict[str, Any] | None:
    """Its move as a web page plays it, in the axes of the photo's camera. None if it stands still."""
    if (camera := _chosen(stage)) is None or camera.data.type != "PERSP":
        return None
    _match_render(stage, camera)
    data, rows = _plain_copy(stage, camera.data), []
    shares = shapes.region_shares(stage.photo) if camera == stage.photo.unflat_shot.camera else 1
    for pose, _ in groupby(_poses(stage, camera)):  # in a slideshow, it waits for its turn
        position, turn, _ = (photos_camera.inverted() @ pose.matrix).decompose()
        corners = _corners(pose, data, stage.scene)[:, :2]
        rows.append([*position, *turn[1:], turn.w, *corners.mean(axis=0), *np.ptp(corners, axis=0) / 2 * shares])
    if len(rows) < 2:
        return None
    steps = np.linalg.norm(np.diff(rows, axis=0, append=rows[:1]), axis=1)
    fps = stage.scene.render.fps / stage.scene.render.fps_base
    return {"poses": np.round(rows, 6).tolist(), "fps": fps, "isLoop": bool(steps[-1] < 2 * steps[:-1].max())}


def _chosen(stage: ExportScene) -> bpy.types.Object | None:
    """The scene's camera if it belongs to the photo, as a shot's does, else the photo's own."""
    camera = stage.source.camera
    is_own = camera is not None and camera.type == "CAMERA" and photos.owns(stage.photo, camera)
    return camera if is_own else photos.part(stage.photo, roles.CAMERA)


def _corners(pose: _Pose, data: bpy.types.Camera, scene: bpy.types.Scene) -> np.ndarray:
    """(4, 3), of its frame at a depth of 1."""
    data.lens, (data.shift_x, data.shift_y) = pose.lens, pose.shift
    return np.array([corner / -corner.z for corner in data.view_frame(scene=scene)])


def _match_render(stage: ExportScene, camera: bpy.types.Object) -> None:
    scene, source = stage.scene, stage.source
    for name in RENDER_SETTINGS:
        setattr(scene.render, name, getattr(source.render, name))
    if camera != source.camera:
        scene.render.resolution_x, scene.render.resolution_y = stage.photo.unflat.width, stage.photo.unflat.height
        scene.render.pixel_aspect_x = scene.render.pixel_aspect_y = 1
    scene.frame_end = source.frame_end
    scene.frame_start = source.frame_start


def _plain_copy(stage: ExportScene, data: bpy.types.Camera) -> bpy.types.Camera:
    copy = stage.own(data.copy())
    copy.name = plain_name(data.name)
    copy.animation_data_clear()
    copy.dof.focus_object = None
    copy.clip_start *= stage.to_file.median_scale
    copy.clip_end *= stage.to_file.median_scale
    return copy


def _poses(stage: ExportScene, camera: bpy.types.Object) -> list[_Pose]:
    scene, poses = stage.scene, []
    frames = range(scene.frame_start, scene.frame_end + 1) if _may_move(camera) else [scene.frame_current]
    with stage.stand_ins([camera]) as (copy,):
        try:
            for frame in frames:
                scene.frame_set(frame)
                depsgraph = stage.depsgraph()
                now = copy.evaluated_get(depsgraph)
                matrix = stage.in_file(now.matrix_world, depsgraph)
                poses.append(_Pose(matrix, now.data.lens, (now.data.shift_x, now.data.shift_y)))
        finally:
            scene.frame_set(stage.source.frame_current)  # Blender writes what it evaluates back to the originals
    return poses


def _may_move(camera: bpy.types.Object | None) -> bool:
    if camera is None:
        return False
    is_driven = camera.animation_data or camera.constraints or getattr(camera.data, "animation_data", None)
    return bool(is_driven) or _may_move(camera.parent)


def _without_shift(pose: _Pose, data: bpy.types.Camera, scene: bpy.types.Scene) -> _Pose:
    """Aimed at the middle of the shifted frame, with the lens that fits that frame best by least squares."""
    if not any(pose.shift) or data.type != "PERSP":
        return pose
    corners = _corners(pose, data, scene)
    middle = corners.mean(axis=0)
    turn = Vector((0, 0, -1)).rotation_difference(middle).to_matrix().to_4x4()
    rays = (corners + middle) / 2  # half way out, where most of a picture is
    seen = affine.transformed(rays, turn.inverted())
    wanted, seen = (rays - middle)[:, :2], seen[:, :2] / -seen[:, 2:]
    zoom = float(np.sum(wanted * seen) / np.sum(seen * seen))
    return replace(pose, matrix=pose.matrix @ turn, lens=pose.lens * zoom, shift=(0, 0))


def _key(stage: ExportScene, copy: bpy.types.Object, poses: list[_Pose]) -> None:
    """Only what changes gets keys, so that a steady lens needs no glTF extension."""
    first, data = poses[0], copy.data
    keyed = [(copy, "location"), (copy, "rotation_euler")] * (len(poses) > 1)
    keyed += [(data, "lens")] * any(pose.lens != first.lens for pose in poses)
    keyed += [(data, "shift_x"), (data, "shift_y")] * any(pose.shift != first.shift for pose in poses)
    for frame, pose in enumerate(poses, stage.scene.frame_start):
        copy.location, data.lens, (data.shift_x, data.shift_y) = pose.matrix.translation, pose.lens, pose.shift
        copy.rotation_euler = pose.matrix.normalized().to_euler("XYZ", copy.rotation_euler)
        for owner, name in keyed:
            owner.keyframe_insert(name, frame=frame)
    for owner in {owner for owner, _ in keyed}:
        stage.own(owner.animation_data.action)
