"""The temporary scene of an export, and all that is made for it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import bpy
from mathutils import Matrix

from ..scene import photos, roles


class ExportScene:
    """A context manager. It leaves the file as it found it."""

    def __init__(self, context: bpy.types.Context, photo: bpy.types.Collection, name: str) -> None:
        self.context, self.photo, self.source = context, photo, context.scene
        self._source_view_layer = context.view_layer
        self._made: list[bpy.types.ID] = []
        self._root = photos.part(photo, roles.ROOT)
        self._root_turn = self._root.matrix_world.to_3x3().to_4x4() if self._root else Matrix()
        self.scene = bpy.data.scenes.new(name)
        self.scene.frame_current = self.source.frame_current

    def __enter__(self) -> "ExportScene":
        return self

    def __exit__(self, *_: object) -> None:
        window = self.context.window
        if window is not None and window.scene != self.source:  # the glTF exporter switches it
            window.scene, window.view_layer = self.source, self._source_view_layer
        bpy.data.scenes.remove(self.scene)  # first, so that no depsgraph outlives what it has evaluated
        bpy.data.batch_remove(list(dict.fromkeys(self._made)))

    def own(self, block: Any) -> Any:
        self._made.append(block)
        return block

    def as_context(self, **more: Any) -> AbstractContextManager[Any]:
        return self.context.temp_override(scene=self.scene, view_layer=self.scene.view_layers[0], **more)

    def depsgraph(self) -> bpy.types.Depsgraph:
        with self.as_context():
            return self.context.evaluated_depsgraph_get()

    def link(self, name: str, data: bpy.types.ID) -> bpy.types.Object:
        thing = self.own(bpy.data.objects.new(name, data))
        self.scene.collection.objects.link(thing)
        return thing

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
        to_metres = Matrix.Scale(1 / self.photo.unflat.units_per_metre, 4)
        return to_metres @ self._root_turn @ root.inverted_safe() @ matrix_world
