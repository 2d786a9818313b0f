"""What a scene's camera sees over its frame range, and how large. It changes the current frame."""

from collections import defaultdict

import bpy
import numpy as np

from ..blender.meshes import array_of
from ..photo import turns

NOT_RENDERED = {"CAMERA", "EMPTY", "LIGHT", "LIGHT_PROBE", "ARMATURE", "LATTICE", "SPEAKER"}
FRUSTUM_SLACK = 1.25  # for blur and for a second eye
MAX_FACES = 2000  # a sample for the median


def frames_in_sight(scene: bpy.types.Scene) -> dict[bpy.types.Object, list[int]]:
    """Frustum culling of bounding boxes, at every frame. What it cannot bound counts as in sight."""
    things = [each for each in scene.objects if each.is_instancer or each.type not in NOT_RENDERED]
    seen = defaultdict(list)
    for frame in range(scene.frame_start, scene.frame_end + 1):
        show_frame(scene, frame)
        waiting = turns.waiting_objects(scene.view_layers[0])
        for thing in things:
            if not thing.hide_render and thing not in waiting and not _is_culled(scene, thing):
                seen[thing].append(frame)
    return seen


def show_frame(scene: bpy.types.Scene, frame: int) -> None:
    scene.frame_set(frame)
    turns.follow_camera(scene)
    scene.view_layers[0].update()


def _is_culled(scene: bpy.types.Scene, thing: bpy.types.Object) -> bool:
    evaluated = thing.evaluated_get(scene.view_layers[0].depsgraph)
    if not has_perspective(scene) or not evaluated.is_evaluated or thing.is_instancer or thing.hide_viewport:
        return False
    if any(modifier.show_render != modifier.show_viewport for modifier in thing.modifiers):
        return False
    corners = _clip_space(scene, evaluated, np.array(evaluated.bound_box))
    reach = FRUSTUM_SLACK * corners[:, 3:]
    outside = np.hstack([corners[:, :2] > reach, corners[:, :2] < -reach, corners[:, 2:3] > corners[:, 3:]])
    return bool(outside.all(axis=0).any() or (corners[:, 3] < 0).all())


def has_perspective(scene: bpy.types.Scene) -> bool:
    return scene.camera.type == "CAMERA" and scene.camera.data.type == "PERSP"


def _clip_space(scene: bpy.types.Scene, thing: bpy.types.Object, points: np.ndarray) -> np.ndarray:
    """(..., 4) from (..., 3) in the object's own space."""
    depsgraph = scene.view_layers[0].depsgraph
    camera = scene.camera.evaluated_get(depsgraph)
    projection = camera.calc_matrix_camera(depsgraph, x=scene.render.resolution_x, y=scene.render.resolution_y)
    matrix = np.array(projection @ camera.matrix_world.normalized().inverted_safe() @ thing.matrix_world)
    return points @ matrix[:, :3].T + matrix[:, 3]


def texels_per_pixel(scene: bpy.types.Scene, thing: bpy.types.Object, image: bpy.types.Image) -> float:
    """The texture's median minification over the faces in view, along one side. 0 if it cannot be told."""
    evaluated = thing.evaluated_get(scene.view_layers[0].depsgraph)
    mesh = evaluated.data
    if not has_perspective(scene) or thing.type != "MESH" or not mesh.uv_layers or not mesh.polygons:
        return 0.0
    starts = array_of(mesh.polygons, "loop_start", 1, np.int32)
    corners = starts[:: max(1, len(starts) // MAX_FACES)] + np.arange(3)
    vertices = array_of(mesh.loops, "vertex_index", 1, np.int32)[corners, 0]
    clip = _clip_space(scene, evaluated, array_of(mesh.vertices, "co", 3)[vertices])
    is_in_view = (np.abs(clip[..., :2]) < FRUSTUM_SLACK * clip[..., 3:]).all(axis=(1, 2))
    if not is_in_view.any():
        return 0.0
    half_size = np.array([scene.render.resolution_x, scene.render.resolution_y]) / 2
    pixels = _areas(clip[is_in_view, :, :2] / clip[is_in_view, :, 3:] * half_size)
    texels = _areas(array_of(mesh.uv_layers[0].uv, "vector", 2)[corners[is_in_view]] * np.array(image.size))
    return float(np.sqrt(np.median(texels / np.maximum(pixels, 1e-9))))


def _areas(triangles: np.ndarray) -> np.ndarray:
    return np.abs(np.linalg.det(triangles[:, 1:] - triangles[:, :1])) / 2
