"""One button for every format."""

from pathlib import Path

import bpy
from bpy.props import EnumProperty, StringProperty

from .. import connection, properties
from ..backend.jobs import JobError, Steps
from ..blender import editors, file_choice, layouts
from ..controls.bases import JobOperator, NeedsPhoto, photo_of
from ..photo import kinds, photos

SUFFIXES = {name: f".{name.lower()}" for name, *_ in properties.EXPORT_FORMATS} | {"SPLATS": ".ply"}


def _format_of(path: Path) -> str | None:
    return next((name for name, suffix in SUFFIXES.items() if suffix == path.suffix.lower()), None)


class UNFLAT_OT_export(NeedsPhoto, JobOperator):
    """Save the photo's 3D scene for other programs"""

    bl_idname = "unflat.export"
    bl_label = "Export"
    bl_options = {"UNDO"}  # it may first bring textures up to date with the painting
    changes_photo = False

    filepath: StringProperty(subtype="FILE_PATH", options=file_choice.ONCE)
    file_format: EnumProperty(name="Format", items=properties.EXPORT_FORMATS, options={"SKIP_SAVE"})
    use_table_top: bpy.props.BoolProperty(
        name="Table-Top Size",
        description="Half a metre across and standing on the origin, for augmented reality",
        options={"SKIP_SAVE"},
    )
    use_selection: bpy.props.BoolProperty(
        name="Selected Only",
        description="The selected objects alone, standing on the origin and without the camera",
        options={"SKIP_SAVE"},
    )
    height: bpy.props.FloatProperty(
        name="Height",
        description="Of the selected objects in the file. At 0 they keep their size",
        subtype="DISTANCE",
        min=0,
        options={"SKIP_SAVE"},
    )
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in SUFFIXES.values()), options={"HIDDEN"})
    check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN"})

    def _target(self) -> Path:
        """A script may leave the format to the suffix; in the file browser the suffix follows the format."""
        path = file_choice.path_of(self.filepath)
        if not self.properties.is_property_set("file_format"):
            is_splats = _format_of(path) == "PLY" and photo_of(bpy.context).unflat.mode == kinds.SPLATS.id
            self.file_format = "SPLATS" if is_splats else _format_of(path) or self.file_format
        if path.suffix.lower() == SUFFIXES[self.file_format]:
            return path
        stem = path.stem if _format_of(path) else path.name
        return path.parent / f"{stem}{SUFFIXES[self.file_format]}"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        photo = photo_of(context)
        self.file_format = photo.unflat.export_format
        named = context.active_object if self.use_selection and context.active_object else photo
        self.filepath = f"{bpy.path.clean_name(named.name)}{SUFFIXES[self.file_format]}"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: bpy.types.Context) -> None:
        column = layouts.split(self.layout)
        for name in ("file_format", "use_selection", "height" if self.use_selection else "use_table_top"):
            column.prop(self, name)

    def check(self, context: bpy.types.Context) -> bool:
        """Keeps the name in the file browser true, so that its warning about overwriting is about the right file."""
        before, self.filepath = self.filepath, str(self._target())
        return self.filepath != before

    def in_background(self) -> bool:
        """A script waits in any case, and would only lose the time that a second Blender takes to start."""
        return self.is_interactive()

    def work(self, context: bpy.types.Context) -> Steps[list[str]]:
        from ..blender import transforms
        from ..building import rebuilding
        from . import exporting

        if not self.filepath:
            raise JobError("Choose a file to export to")
        if self.height and not self.use_selection:
            raise JobError("A height is for the selected objects alone. Turn on Selected Only")
        editors.leave_edit_mode(context)
        metres = self.height / transforms.units_per_metre(context.scene)
        extent = exporting.Extent(self.use_table_top, self.use_selection, metres)
        path, photo = self._target(), photo_of(context)
        uid = photo.session_uid
        notes = yield from rebuilding.catch_up_with_painting(connection.backend, photo, self.wait_for_gesture)
        photo = photos.find_again(uid)
        written = yield from exporting.export(context, photo, path, self.file_format, self.in_background(), extent)
        if written.attributes:
            self.report({"INFO"}, f"To open {path.name} as the photo in <model-viewer>: {written.attributes}")
        self.report({"INFO"}, f"Exported {path.name}")
        return notes + written.notes


class UNFLAT_OT_export_layers(NeedsPhoto, JobOperator):
    """Write each object, the filled background and the depth as full-size pictures with alpha, into a new folder"""

    bl_idname = "unflat.export_layers"
    bl_label = "Export Layers"
    changes_photo = False
    suits_panorama = False

    directory: StringProperty(subtype="DIR_PATH", options=file_choice.ONCE)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def work(self, context: bpy.types.Context) -> Steps[None]:
        from . import layers

        if not self.directory:
            raise JobError("Choose a folder to export to")
        photo, parent = photo_of(context), file_choice.path_of(self.directory)
        name = photo.name
        files = yield from layers.layer_files(connection.backend(), photo)
        self.report({"INFO"}, f"Exported {len(files)} pictures to {layers.write(files, parent, name).name}")
