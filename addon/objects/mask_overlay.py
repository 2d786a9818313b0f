"""The mask that clicks pick, drawn with them over the photo's meshes so that it lines up from any view."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..backend.client import Backend
from ..backend.jobs import Steps
from ..backend.picks import Click, Pick, as_fields
from ..blender import affine, meshes
from ..building import rebuilding
from ..photo import photos, roles, surface
from ..photo.options import Values
from ..pictures import textures

TINT, OUTLINE = (1.0, 0.35, 0.02, 0.45), (1.0, 0.9, 0.6, 1.0)
CLICK_COLOURS = {True: (0.05, 0.9, 0.1, 1.0), False: (1.0, 0.02, 0.02, 1.0)}  # by whether it adds
CLICK_RADIUS = 0.006  # of the longer side
TOWARDS_EYE = 0.99  # of its distance, or the mesh itself would hide it


def colours(mask: np.ndarray, clicks: Sequence[Click]) -> np.ndarray:
    """float32 (h, w, 4)"""
    around = np.pad(mask, 1, mode="edge")
    is_inside = around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:]
    picture = np.tile(np.array([*TINT[:3], 0], np.float32), (*mask.shape, 1))
    picture[mask], picture[mask & ~is_inside] = TINT, OUTLINE
    height, width = mask.shape
    rows, columns = np.ogrid[:height, :width]
    for u, v, adds in clicks:
        distances = np.square(columns + 0.5 - u * width) + np.square(rows + 0.5 - v * height)
        picture[distances < max(CLICK_RADIUS * max(mask.shape), 1.5) ** 2] = CLICK_COLOURS[adds]
    return picture


class MaskOverlay:
    """Only `draw` touches the GPU, which Blender allows only while it draws."""

    def __init__(self, photo: bpy.types.Collection) -> None:
        self._meshes = [
            _as_arrays(photo, role, part)
            for role, part in photos.members(photo)
            if role != roles.FILL and role in photo.unflat.parts and part.visible_get() and part.data.polygons
        ]
        self._colours: np.ndarray | None = None
        self._texture: Any = None
        self._batches: list[Any] = []

    def show(self, mask: np.ndarray, clicks: Sequence[Click]) -> None:
        self._colours, self._texture = colours(mask, clicks), None

    def draw(self) -> None:
        import gpu
        from gpu_extras.batch import batch_for_shader

        if self._colours is None:
            return
        shader = gpu.shader.from_builtin("IMAGE")
        if self._texture is None:
            pixels = gpu.types.Buffer("FLOAT", self._colours.size, self._colours.ravel())
            self._texture = gpu.types.GPUTexture(self._colours.shape[1::-1], format="RGBA16F", data=pixels)
        self._batches = self._batches or [
            batch_for_shader(shader, "TRIS", {"pos": points, "texCoord": places}, indices=triangles)
            for points, places, triangles in self._meshes
        ]
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_test_set("LESS_EQUAL")
        with gpu.matrix.push_pop():
            if bpy.context.region_data.is_perspective:
                gpu.matrix.load_matrix(Matrix.Scale(TOWARDS_EYE, 4) @ gpu.matrix.get_model_view_matrix())
            shader.bind()
            shader.uniform_sampler("image", self._texture)
            for batch in self._batches:
                batch.draw(shader)
        gpu.state.depth_test_set("NONE")
        gpu.state.blend_set("NONE")


def _as_arrays(photo: bpy.types.Collection, role: str, part: bpy.types.Object) -> tuple[np.ndarray, ...]:
    """Its vertices in the world, their places in the photo, and its triangles."""
    mesh, local = part.data, meshes.positions_of(part.data)
    points, places = affine.transformed(local, part.matrix_world), surface.places(photo, role, mesh, local)
    return *(np.ascontiguousarray(each, np.float32) for each in (points, places)), meshes.triangles_of(mesh, "vertices")


def mask_finder(
    backend: Backend, photo: bpy.types.Collection, model_fields: Values
) -> Callable[[tuple[Click, ...]], Steps[np.ndarray]]:
    """A function from clicks to the bool mask that they pick in the photo as it is now."""
    common = {"kind": "pick", "device": model_fields["device"]}
    request, arrays = rebuilding.job_of(photo, common, {"picks": [], "clean_plate": b""}, textures.painting_of(photo))

    def find(clicks: tuple[Click, ...]) -> Steps[np.ndarray]:
        _, members = yield from backend.submit(request | as_fields([Pick(1, clicks=clicks)]), arrays)
        return members["mask"]

    return find
