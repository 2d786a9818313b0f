"""The photo as a plaque for 3D printing."""

import bpy
from bpy.props import BoolProperty, FloatProperty, StringProperty

from .. import connection
from ..backend.jobs import JobError, Steps
from ..backend.results import Layer
from ..blender import editors, file_choice
from ..controls.bases import JobOperator, NeedsPhoto, photo_of
from ..photo import photos, picks


class _Relief(NeedsPhoto):
    changes_photo = False
    suits_panorama = False

    width_mm: FloatProperty(name="Width (mm)", default=100, min=1, soft_min=20, soft_max=400, max=10_000, precision=0)
    strength: FloatProperty(
        name="Depth Strength",
        description="At 1 the picture rises by a tenth of its longer side",
        default=1,
        min=0,
        soft_max=2,
        max=4,
    )
    use_selection: BoolProperty(
        name="Selected Object Only",
        description="Only the picked object rises, from a plaque that frames it",
        options={"SKIP_SAVE"},
    )

    def carving(self, context: bpy.types.Context) -> tuple[float, ...]:
        """As in building/plaques.py."""
        from ..blender import transforms

        number = picks.chosen(context, photo_of(context), 0).number if self.use_selection else 0
        return self.width_mm, self.strength, transforms.units_per_metre(context.scene) / 1000, number

    def carve(self, context: bpy.types.Context) -> Steps[Layer]:
        """The photo as it is painted now, in millimetres. It changes nothing."""
        from ..building import rebuilding
        from ..pictures import textures

        photo = photo_of(context)
        job = rebuilding.relief_job(photo, self.carving(context), {}, textures.painting_of(photo))
        return (yield from connection.backend().build_scene(*job)).layers[0]


class UNFLAT_OT_add_relief(_Relief, JobOperator):
    """Carve the photo into a solid plaque, and add it to the scene at the 3D cursor"""

    bl_idname = "unflat.add_relief"
    bl_label = "Add Relief"
    bl_options = {"UNDO"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Carve")

    def work(self, context: bpy.types.Context) -> Steps[None]:
        from .. import staging
        from . import reliefs

        uid, carving = photo_of(context).session_uid, self.carving(context)
        relief = yield from self.carve(context)
        yield from self.wait_for_gesture()
        editors.leave_edit_mode(context)
        plaque = reliefs.add(context, photos.find_again(uid), relief, carving)
        staging.show_from_above(context, plaque)


class UNFLAT_OT_export_relief(_Relief, JobOperator):
    """Carve the photo into a solid plaque, and save it as an STL in millimetres, for a 3D printer"""

    bl_idname = "unflat.export_relief"
    bl_label = "Export Relief"

    filepath: StringProperty(subtype="FILE_PATH", options=file_choice.ONCE)
    filter_glob: StringProperty(default="*.stl", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.filepath = f"{bpy.path.clean_name(photo_of(context).name)}_relief.stl"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: bpy.types.Context) -> bool:
        before, self.filepath = self.filepath, bpy.path.ensure_ext(self.filepath, ".stl")
        return self.filepath != before

    def work(self, context: bpy.types.Context) -> Steps[None]:
        from . import reliefs

        if not self.filepath:
            raise JobError("Choose a file for the relief")
        path = file_choice.path_of(bpy.path.ensure_ext(self.filepath, ".stl"))
        reliefs.write_stl((yield from self.carve(context)), path)
        self.report({"INFO"}, f"Exported {path.name}")
