"""The mask that clicks pick, drawn with them over the photo's meshes so that it lines up from any view."""

import math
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
from ..photo import optics, photos, roles, splats, surface
from ..photo.options import Values
from ..pictures import textures

TINT, OUTLINE = (1.0, 0.35, 0.02, 0.45), (1.0, 0.9, 0.6, 1.0)
CLICK_COLOURS = {True: (0.05, 0.9, 0.1, 1.0), False: (1.0, 0.02, 0.02, 1.0)}  # by whether it adds
CLICK_RADIUS = 0.006  # of the longer side
TILES = 400  # along each side of the photo, over points
SQUARE, HALVES = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]), np.array([(0, 1, 2), (0, 2, 3)])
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
            if role not in (roles.FILL, roles.SHELL) and role in photo.unflat.parts
            if splats.shown_as(photo, part).visible_get()
            if part.data.polygons or role == roles.POINTS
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
    places, triangles = surface.places(photo, role, mesh, local), meshes.triangles_of(mesh, "vertices")
    if role == roles.POINTS:
        local, places, triangles = _tiles(photo, mesh, local, places)
    points = affine.transformed(local, part.matrix_world)
    return np.ascontiguousarray(points, np.float32), np.ascontiguousarray(places, np.float32), triangles


def _tiles(
    photo: bpy.types.Collection, mesh: bpy.types.Mesh, local: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points have no faces to draw on, so each cell of a grid over the photo gets a square at a point's depth."""
    side = min(TILES, math.isqrt(len(local)) // 2 + 1)
    cells = (places * side).astype(int).clip(0, side - 1)
    _, first = np.unique(cells @ (1, side), return_index=True)
    to_camera = surface.to_camera(photo, roles.POINTS, mesh)
    corners = ((cells[first, None] + SQUARE) / side).reshape(-1, 2)
    depths = -affine.transformed(local[first], to_camera)[:, 2:].repeat(len(SQUARE), axis=0)
    rays = np.column_stack([(corners - 0.5) * optics.extent_of(photo) * (1, -1), np.full(len(corners), -1)])
    triangles = (len(SQUARE) * np.arange(len(first))[:, None, None] + HALVES).reshape(-1, 3).astype(np.int32)
    return affine.transformed(rays * depths, to_camera.inverted_safe()), corners, triangles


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
