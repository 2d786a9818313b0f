"""A picture of the same view without its foreground, in place of the Fill."""

from typing import Any

import bpy

from ..backend.jobs import JobError
from ..blender.file_choice import path_of
from ..building.operators import AsksForPicture, Rebuild
from ..controls.bases import JobOperator
from ..photo import kinds


class UNFLAT_OT_set_clean_plate(AsksForPicture, Rebuild, JobOperator):
    """Choose a picture of the same view without its foreground. It shows wherever the camera looks behind things"""

    bl_idname = "unflat.set_clean_plate"
    bl_label = "Use as Clean Plate"

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        from ..blender import images

        if photo.unflat.mode not in kinds.WITH_FILL:
            raise JobError("Only a mesh has a hidden layer for a clean plate. Build the photo as a mesh first")
        return {"use_clean_plate": True, "clean_plate": images.read_file(path_of(self.filepath))}


class UNFLAT_OT_remove_clean_plate(Rebuild, JobOperator):
    """Go back to the background that Unflat fills in by itself"""

    bl_idname = "unflat.remove_clean_plate"
    bl_label = "Remove Clean Plate"

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        return {"use_clean_plate": False, "clean_plate": b""}
