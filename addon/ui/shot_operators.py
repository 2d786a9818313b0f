"""Camera moves, their pivot and focus, and the video."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..backend.jobs import JobError
from ..scene import photos
from . import shot_properties, video_task
from .file_choice import ONCE, path_of
from .photo_operator import NeedsPhoto, photo_of
from .picking import PickOperator

if TYPE_CHECKING:
    from ..scene.surface import Hit


class UNFLAT_OT_add_camera_move(NeedsPhoto, bpy.types.Operator):
    """Animate a shot camera round the subject. A shot whose keys you have edited is kept"""

    bl_idname = "unflat.add_camera_move"
    bl_label = "Camera Move"
    bl_options = {"REGISTER", "UNDO"}

    # What is left out comes from the photo's shot settings.
    preset: shot_properties.preset_property(options={"SKIP_SAVE"})
    seconds: shot_properties.seconds_property(options={"SKIP_SAVE"})
    strength: shot_properties.strength_property(options={"SKIP_SAVE"})
    shape: shot_properties.shape_property(options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return next(about for preset, _, about, *_ in shot_properties.PRESETS if preset == properties.preset)

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene import staging
        from ..shots import camera

        photo = photo_of(context)
        shot_properties.share_settings(self, photo.unflat_shot)
        staging.leave_edit_mode(context)
        try:
            camera.make(photo)
        except JobError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class UNFLAT_OT_show_shot(NeedsPhoto, bpy.types.Operator):
    """Make this photo's shot the scene's camera again, so that it is the one that plays and renders"""

    bl_idname = "unflat.show_shot"
    bl_label = "Back to the Shot"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..shots import camera

        photo = photo_of(context)
        if camera.current(photo) is None:
            self.report({"ERROR"}, "Choose a camera move first")
            return {"CANCELLED"}
        camera.show(photo)
        return {"FINISHED"}


class UNFLAT_OT_pick_shot_point(PickOperator):
    """Click on the photo to choose this point"""

    bl_idname = "unflat.pick_shot_point"
    bl_label = "Pick Shot Point"
    bl_options = {"UNDO", "INTERNAL"}

    purpose: EnumProperty(items=[("PIVOT", "Pivot", ""), ("FOCUS", "Focus", "")], options={"HIDDEN"})

    @property
    def prompts(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("Click what the camera should pivot on" if self.purpose == "PIVOT" else "Click what should be sharp",)

    def photo_hits(self, context: bpy.types.Context, photo: bpy.types.Collection, hits: "list[Hit]") -> set[str]:
        settings = photo.unflat_shot
        if self.purpose == "PIVOT":
            settings.pivot, settings.use_pivot = hits[0].picture, True
        else:
            settings.focus, settings.use_focus = hits[0].picture, True
        return {"FINISHED"}


class UNFLAT_OT_render_video(bpy.types.Operator):
    """Render the scene's camera to an MP4, while you keep working"""

    bl_idname = "unflat.render_video"
    bl_label = "Render Video"

    filepath: StringProperty(subtype="FILE_PATH", options=ONCE)
    size: shot_properties.video_size_property(options={"SKIP_SAVE"})
    filter_glob: StringProperty(default="*.mp4", options={"HIDDEN"})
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
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: bpy.types.Context) -> bool:
        """Keeps the name in the file browser true, so that its warning about overwriting is about the right file."""
        before, self.filepath = self.filepath, bpy.path.ensure_ext(self.filepath, ".mp4")
        return self.filepath != before

    def execute(self, context: bpy.types.Context) -> set[str]:
        # is_invoke lasts through the file browser, which ends by calling execute.
        is_scripted = not self.options.is_invoke or bpy.app.background
        self._take_size_from_photo(context)
        try:
            if not self.filepath:
                raise JobError("Choose a file for the video")
            target = path_of(bpy.path.ensure_ext(self.filepath, ".mp4"))
            video_task.render(context.scene, target, int(self.size), wait=is_scripted)
        except JobError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"{'Saved' if is_scripted else 'Rendering'} {target.name}")
        return {"FINISHED"}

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


CLASSES = (
    UNFLAT_OT_add_camera_move,
    UNFLAT_OT_show_shot,
    UNFLAT_OT_pick_shot_point,
    UNFLAT_OT_render_video,
    UNFLAT_OT_open_video,
)
