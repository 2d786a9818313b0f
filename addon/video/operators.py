"""Rendering a video and playing it, and the buttons for that."""

from contextlib import suppress
from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..backend.jobs import JobError
from ..blender.file_choice import ONCE, path_of
from ..blender.layouts import LARGE_BUTTON, greyed, split
from ..controls import progress
from ..controls.bases import Action, photo_of
from ..photo import photos, roles
from ..shots import shot_properties
from . import formats, video_task

FORMATS = (
    (".mp4", "MP4", "H.264, which plays everywhere"),
    (".mov", "ProRes", "ProRes 422 HQ in a .mov, for editing"),
    (".webp", "WebP", "A loop for web pages"),
    (".gif", "GIF", "A loop for where nothing else plays. Large, so choose a small size"),
    (".jpg", "Stereo Still, JPEG", "The current frame, for both eyes"),
    (".png", "Stereo Still, PNG", "The current frame, for both eyes, with no loss"),
)


class UNFLAT_OT_render_video(Action):
    """Render the scene's camera to a video, while you keep working"""

    bl_idname = "unflat.render_video"
    bl_label = "Render Video"
    bl_options = set()  # nothing to undo

    filepath: StringProperty(subtype="FILE_PATH", options=ONCE)
    size: shot_properties.video_size_property(options={"SKIP_SAVE"})
    stereo: EnumProperty(name="Stereo", items=shot_properties.STEREO_MODES, options={"SKIP_SAVE"})
    format: EnumProperty(name="Format", items=FORMATS, options={"SKIP_SAVE"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in formats.SUFFIXES), options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Choose a camera move first")
        return context.scene.camera is not None

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if self.filepath:
            return self.execute(context)
        self._take_size_from_photo(context)
        self.filepath = str(video_task.free_path(context.scene))
        self.format = self._shown_format = Path(self.filepath).suffix.lower()
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: bpy.types.Context) -> bool:
        """Keeps the name in the file browser true, so that its warning about overwriting is about the right file."""
        before = self.filepath
        if self.format != getattr(self, "_shown_format", self.format):  # the artist chose another
            self.filepath = str(formats.with_format(Path(before), self.format))
        with suppress(JobError):  # execute says so
            path = formats.video_path(Path(self.filepath), self.format)
            self.filepath, self.format = str(path), path.suffix.lower()
        self._shown_format = self.format
        return self.filepath != before

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.prop(self, "format")
        self.layout.prop(self, "size")
        if context.scene.render.use_multiview:
            self.layout.label(text="Stereo, as set in the Output tab")
        else:
            self.layout.prop(self, "stereo")

    def act(self, context: bpy.types.Context) -> None:
        # is_invoke lasts through the file browser, which ends by calling execute.
        is_scripted = not self.options.is_invoke or bpy.app.background
        self._take_size_from_photo(context)
        if not self.filepath:
            raise JobError("Choose a file for the video")
        target = formats.video_path(path_of(self.filepath), self.format)
        stereo = shot_properties.given_settings(self, ("stereo",)).get("stereo")
        video_task.render(context.scene, target, int(self.size), stereo, wait=is_scripted)
        self.report({"INFO"}, f"{'Saved' if is_scripted else 'Rendering'} {target.name}")

    def _take_size_from_photo(self, context: bpy.types.Context) -> None:
        photo = photos.active_photo(context)
        if photo is not None and not self.properties.is_property_set("size"):
            self.size = photo.unflat_shot.video_size


class UNFLAT_OT_open_video(bpy.types.Operator):
    """Play the last video in this computer's own player"""

    bl_idname = "unflat.open_video"
    bl_label = "Open Video"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        videos = video_task.state.videos
        return bool(videos) and videos[-1].exists()

    def execute(self, context: bpy.types.Context) -> set[str]:
        return bpy.ops.wm.path_open(filepath=str(video_task.state.videos[-1]))


def draw_video(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    photo, camera = photo_of(context), context.scene.camera
    is_still = camera is None or (camera == photos.part(photo, roles.CAMERA) and camera.animation_data is None)
    remedy = "Press Back to the Shot first." if photo.unflat_shot.camera else "Choose a camera move first."
    column = greyed(layout, is_still and remedy)
    split(column).prop(photo.unflat_shot, "video_size")
    row = column.row()
    row.scale_y, row.enabled = LARGE_BUTTON, not progress.is_busy()
    row.operator("unflat.render_video", text="Render Video…", icon="RENDER_ANIMATION")
    if videos := video_task.state.videos:
        layout.operator("unflat.open_video", text=f"Play {videos[-1].name}", icon="FILE_MOVIE", translate=False)
