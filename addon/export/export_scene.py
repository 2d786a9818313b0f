"""The temporary scene into which a photo's objects are copied for an export."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from mathutils import Matrix

from ..blender.scratch_scene import ScratchScene
from ..photo import photos, roles


class ExportScene(ScratchScene):
    def __init__(self, context: bpy.types.Context, photo: bpy.types.Collection, name: str) -> None:
        super().__init__(context, bpy.data.scenes.new(name), context.scene.frame_current)
        self.photo = photo
        self.to_file = Matrix.Scale(1 / photo.unflat.units_per_metre, 4)
        self._root = photos.part(photo, roles.ROOT)
        self._root_turn = self._root.matrix_world.to_3x3().to_4x4() if self._root else Matrix()

    @contextmanager
    def stand_ins(self, things: list[bpy.types.Object]) -> Iterator[dict[bpy.types.Object, bpy.types.Object]]:
        """Copies that Blender evaluates even if their originals are disabled in viewports, each with its original."""
        copies = {thing.copy(): thing for thing in things}
        try:
            for copy in copies:
                copy.hide_viewport = False
                self.scene.collection.objects.link(copy)
            yield copies
        finally:
            bpy.data.batch_remove(copies)

    def in_file(self, matrix_world: Matrix, depsgraph: bpy.types.Depsgraph) -> Matrix:
        """In metres, from the root. If the root is animated, it stays as it is turned at the current frame."""
        root = self._root.evaluated_get(depsgraph).matrix_world if self._root else Matrix()
        return self.to_file @ self._root_turn @ root.inverted_safe() @ matrix_world
