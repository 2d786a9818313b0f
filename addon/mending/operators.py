"""Going to a shot's worst frame, and adding and taking back strokes of Mend."""

import json
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty

from ..backend.jobs import JobError
from ..blender.file_choice import ONCE
from ..building.operators import Rebuild
from ..controls.bases import Action, JobOperator, NeedsPhoto, photo_of
from ..photo import kinds, options

NO_MESH = "Only a mesh has a Fill to show and mend. Build as Mesh"
REMEDIES = (
    ("ATTACH", "Attach to Front", "Brush over a scrap that belongs to the thing in front, to make it move with that"),
    ("REPAINT", "Paint Again", "Brush over a smear or a ghost, to paint it anew from what is round it"),
)


def check_shot(photo: bpy.types.Collection, scene: bpy.types.Scene) -> None:
    if photo.unflat.mode != kinds.MESH.id:
        raise JobError(NO_MESH)
    if scene.camera is None or scene.camera.type != "CAMERA" or scene.camera.data.type != "PERSP":
        raise JobError("The scene needs a perspective camera to look through. Choose a move first")


class UNFLAT_OT_go_to_worst_frame(NeedsPhoto, Action):
    """Go to the frame of the shot that shows the most of what the photo did not"""

    bl_idname = "unflat.go_to_worst_frame"
    bl_label = "Go to Worst Frame"
    suits_panorama = False

    def act(self, context: bpy.types.Context) -> None:
        from ..blender import keyframes
        from ..shots import camera
        from . import invented

        photo, scene = photo_of(context), context.scene
        if (shot := camera.current(photo)) is None:
            raise JobError("Choose a move first")
        if scene.camera != shot:
            camera.show(photo)
        check_shot(photo, scene)
        first, last = (min(max(round(end), scene.frame_start), scene.frame_end) for end in keyframes.span(shot))
        frame, share = invented.worst_frame(photo, scene, first, last)
        scene.frame_set(frame)
        self.report({"INFO"}, f"{share:.1%} of frame {frame} is invented")


class UNFLAT_OT_mend(Rebuild, JobOperator):
    """Mend what the scene's camera sees along a path, at the current frame"""

    bl_idname = "unflat.mend"
    bl_label = "Mend"
    suits_panorama = False

    remedy: EnumProperty(items=REMEDIES, options=ONCE)
    path: StringProperty(options=ONCE, description="As JSON: [[across, down], ...] in the frame, from 0 to 1")
    radius: FloatProperty(default=0.015, min=0.001, max=0.2, options=ONCE, description="Of the frame's width")

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        import numpy as np

        from . import strokes

        check_shot(photo, bpy.context.scene)
        try:
            path = np.stack([(float(across), float(down)) for across, down in json.loads(self.path)])
        except (TypeError, ValueError) as error:
            raise JobError("The path must be JSON, such as [[0.5, 0.6], [0.5, 0.7]]") from error
        return {"strokes": strokes.with_new(photo, self.remedy, np.nan_to_num(path).clip(0, 1), self.radius)}


class UNFLAT_OT_remove_strokes(Rebuild, JobOperator):
    """Take back strokes of Mend, also after the file was closed"""

    bl_idname = "unflat.remove_strokes"
    bl_label = "Remove Strokes"

    use_all: BoolProperty(options=ONCE, description="All of them, and not only the last")

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        return {"strokes": "" if self.use_all else json.dumps(options.strokes_in(photo.unflat.strokes)[:-1])}
