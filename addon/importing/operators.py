"""The ways in: File > Import, drag and drop, and an image that is already in the file."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, StringProperty

from .. import connection
from ..backend.jobs import Job, JobError, Steps
from ..blender.file_choice import ONCE, PICTURE_FILTER, PICTURE_SUFFIXES, path_of
from ..controls import panels, progress
from ..controls.bases import JobOperator
from ..photo import options
from ..setup import first_run, preferences

if TYPE_CHECKING:
    from .importing import Source

DEPTH_KINDS = (
    ("AUTO", "Automatic", "Tell from the photo which way the depth map runs, and its unit"),
    ("METRES", "Metres", "Distance in metres, kept exactly"),
    ("MILLIMETRES", "Millimetres", "Distance in millimetres, as depth cameras save it"),
    ("DISTANCE", "Distance", "Black is near, and the size is unknown"),
    ("DISPARITY", "Disparity", "White is near, and the size is unknown"),
)
PROJECTIONS = (
    ("AUTO", "Automatic", "Tell a panorama from a photo by its tags and its pixels"),
    ("PERSPECTIVE", "Perspective", "An ordinary photo"),
    ("EQUIRECTANGULAR", "360° Sphere", "An equirectangular picture, from a 360° camera or an HDRI site"),
    ("CYLINDRICAL", "Cylinder", "A sweep from a phone's panorama mode. Focal Length sets how far round it goes"),
    ("FISHEYE", "Fisheye", "A lens that bends straight lines, as an action camera's. Focal Length sets its angle"),
)
PAIR_SIZES = (
    ("AUTO", "Automatic", "Tell from its shape whether the halves of a side-by-side picture are squeezed"),
    ("FULL", "Full Size", "Each half has its true shape"),
    ("HALF", "Half Size", "Each half is squeezed, as for a 3D television, and is stretched back"),
)


@options.as_properties(options.IMPORT_OPTIONS)
class _Import:
    """What both import operators share."""

    bl_options = {"UNDO"}

    focal_length: FloatProperty(
        name="Focal Length",
        description="The lens that took the photo, as on a full-frame camera. At 0 it is read from the photo",
        unit="CAMERA",
        min=0,
        soft_max=300,
        step=100,
        options={"SKIP_SAVE"},
    )
    match_scene: BoolProperty(
        name="Match Scene",
        description="Set the scene's camera, render size and view transform so that a render shows exactly the photo",
        default=True,
    )
    depth_path: StringProperty(
        name="Depth Map",
        description="Your own depth for this photo, from any tool: a picture, .exr, .npy, .npz or .pfm",
        options={"SKIP_SAVE"},
    )
    depth_kind: EnumProperty(name="Depth Kind", items=DEPTH_KINDS, default="AUTO", options={"SKIP_SAVE"})
    projection: EnumProperty(name="Projection", items=PROJECTIONS, default="AUTO", options={"SKIP_SAVE"})
    pair: EnumProperty(name="Side by Side", items=PAIR_SIZES, default="AUTO", options={"SKIP_SAVE"})
    whole_picture: BoolProperty(
        name="Whole Picture",
        description="Keep black bars, a print's border, and both halves of a side-by-side picture",
        options={"SKIP_SAVE"},
    )

    layout: bpy.types.UILayout
    wait_for_gesture: Callable[[], Steps[None]]

    def sources(self) -> "list[Source]":
        raise NotImplementedError

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        panels.draw_options(layout, self, options.IMPORT_OPTIONS)
        layout.prop(self, "match_scene")
        header, body = layout.panel("unflat_import_known", default_closed=True)
        header.label(text="If You Know Them")
        if body is not None:
            body.prop(self, "projection")
            body.prop(self, "focal_length")
            body.prop(self, "depth_path")
            body.prop(self, "depth_kind")
            body.prop(self, "pair")
            body.prop(self, "whole_picture")

    def work(self, context: bpy.types.Context) -> Steps[list[str]]:
        from . import importing

        choices = importing.Choices(
            options={option.name: getattr(self, option.name) for option in options.IMPORT_OPTIONS},
            request={
                **preferences.request_defaults(),
                "focal": self.focal_length or None,
                "depth_kind": self.depth_kind.lower(),
                "projection": self.projection.lower(),
                "pair": self.pair.lower(),
                "whole_picture": self.whole_picture,
            },
            depth_path=path_of(self.depth_path) if self.depth_path else None,
            match_scene=self.match_scene,
        )
        backend = connection.backend()
        return (yield from importing.import_photos(backend, self.sources(), choices, self.wait_for_gesture))


class UNFLAT_OT_import_photo(_Import, JobOperator):
    """Turn photos into 3D scenes that a camera can move through"""

    bl_idname = "unflat.import_photo"
    bl_label = "Import Photo as 3D"

    filepath: StringProperty(subtype="FILE_PATH", options=ONCE)
    directory: StringProperty(subtype="DIR_PATH", options=ONCE)
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options=ONCE)
    filter_glob: StringProperty(default=PICTURE_FILTER, options={"HIDDEN"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        is_dropped = bool(self.filepath or self.files)
        if first_run.is_due():
            files = [{"name": file.name} for file in self.files]
            dropped = {"filepath": self.filepath, "directory": self.directory, "files": files}
            return first_run.offer(dropped if is_dropped else {})
        if is_dropped:
            return self.execute(context)
        _warm_up(self.quality)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def sources(self) -> "list[Source]":
        from . import importing

        paths = [path_of(self.directory) / file.name for file in self.files if file.name]
        if not paths and not self.filepath:
            raise JobError("Choose a photo to import")
        return [importing.file_source(path) for path in paths or [path_of(self.filepath)]]


class UNFLAT_OT_import_image(_Import, JobOperator):
    """Turn an image that is already in this file into a 3D scene"""

    bl_idname = "unflat.import_image"
    bl_label = "Image as 3D"

    image: StringProperty(name="Image", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("This file has no images yet")
        return any(image.type != "RENDER_RESULT" for image in bpy.data.images)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if first_run.is_due():
            return first_run.offer({})
        in_view = getattr(context, "edit_image", None) or getattr(context.object, "data", None)
        if not self.image and isinstance(in_view, bpy.types.Image):
            self.image = in_view.name
        _warm_up(self.quality)
        return context.window_manager.invoke_props_dialog(self, width=340, confirm_text="Make 3D")

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.prop_search(self, "image", bpy.data, "images")
        _Import.draw(self, context)

    def sources(self) -> "list[Source]":
        from . import importing

        return [importing.image_source(self.image)]


class UNFLAT_FH_photo(bpy.types.FileHandler):
    bl_label = "Photo as 3D"
    bl_import_operator = UNFLAT_OT_import_photo.bl_idname
    bl_file_extensions = PICTURE_SUFFIXES

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return context.area is not None and context.area.type in {"VIEW_3D", "OUTLINER"}


def _draw_import_entry(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator(UNFLAT_OT_import_photo.bl_idname, text="Photo as 3D")


def _draw_image_entry(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.separator()
    menu.layout.operator(UNFLAT_OT_import_image.bl_idname, text="Image as 3D…")


def register() -> None:
    bpy.types.TOPBAR_MT_file_import.append(_draw_import_entry)
    bpy.types.IMAGE_MT_image.append(_draw_image_entry)


def unregister() -> None:
    bpy.types.IMAGE_MT_image.remove(_draw_image_entry)
    bpy.types.TOPBAR_MT_file_import.remove(_draw_import_entry)


def _warm_up(quality: str) -> None:
    """Loads the model while the artist chooses a photo. A failure is left for the import to report."""
    if connection.is_set_up():
        progress.drive(Job(_loading(quality)), is_shown=False)


def _loading(quality: str) -> Steps[None]:
    yield from connection.backend().warm_up({**preferences.request_defaults(), "quality": quality.lower()})
