"""A temporary scene, and all that is made for it."""

from contextlib import AbstractContextManager
from typing import Any, Self

import bpy


class ScratchScene:
    """A context manager. It leaves the file as it found it."""

    def __init__(self, context: bpy.types.Context, scene: bpy.types.Scene, frame: int) -> None:
        """It takes the scene for its own. Whatever is animated is taken as it is at this frame."""
        self.context, self.scene, self.source, self.frame = context, scene, context.scene, frame
        scene.frame_current = frame
        self._source_view_layer = context.view_layer
        self._made: list[bpy.types.ID] = []

    def __enter__(self) -> Self:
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
