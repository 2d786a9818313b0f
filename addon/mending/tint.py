"""Show Invented. It is drawn over the viewport, so no render or file can ever have it."""

from typing import Any

import bpy
import gpu
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from . import invented

COLOUR = (1.0, 0.05, 0.6, 0.45)
TOWARDS_EYE = 0.998  # of its distance: before the Fill itself, and still behind the photo that overlaps it

_batches: dict[tuple, list[tuple[str, Any]]] = {}  # of one state of the meshes, with the names of their objects


def draw(photo: bpy.types.Collection) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    parts = {part.name_full: part for _, part in invented.meshes_of(photo)}
    state = tuple((name, part.data.session_uid, len(part.data.loops)) for name, part in parts.items())
    if state not in _batches:
        _batches.clear()
        _batches[state] = [
            (each.part.name_full, batch_for_shader(shader, "TRIS", {"pos": each.points}, indices=each.triangles))
            for each in invented.patches(photo)
            if each.is_invented
        ]
    view = Matrix.Scale(TOWARDS_EYE, 4) @ gpu.matrix.get_model_view_matrix()
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    shader.uniform_float("color", COLOUR)
    for name, batch in _batches[state]:
        with gpu.matrix.push_pop():
            gpu.matrix.load_matrix(view @ parts[name].matrix_world)
            batch.draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")
