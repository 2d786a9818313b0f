"""Camera moves, their pivot and focus, and slideshows."""

import bpy
from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty

from ..backend.jobs import JobError
from ..blender import editors
from ..controls.bases import Action, NeedsPhoto, photo_of
from ..controls.picking import PickOperator
from ..photo import panoramas
from ..photo.optics import Hit
from . import shot_properties

MOVE_SETTINGS = ("preset", "seconds", "strength", "shape", "use_fit")
POINTS = (  # each is a shot setting, with a flag whose name starts with use_
    ("PIVOT", "Pivot", "Click what the camera should pivot on"),
    ("FOCUS", "Focus", "Click what should be sharp"),
    ("FOCUS_END", "Pull To", "Click what should be sharp at the end"),
)


def _viewport(context: bpy.types.Context) -> bpy.types.Area | None:
    return context.area if context.area and context.area.type == "VIEW_3D" else editors.main_viewport(context)


class UNFLAT_OT_add_camera_move(NeedsPhoto, Action):
    """Animate a shot camera round the subject. A shot whose path you have edited is kept"""

    bl_idname = "unflat.add_camera_move"
    bl_label = "Camera Move"
    bl_options = {"REGISTER", "UNDO"}

    # What is left out comes from the photo's shot settings.
    preset: shot_properties.preset_property(options={"SKIP_SAVE"})
    seconds: shot_properties.seconds_property(options={"SKIP_SAVE"})
    strength: shot_properties.strength_property(options={"SKIP_SAVE"})
    shape: shot_properties.shape_property(options={"SKIP_SAVE"})
    use_fit: shot_properties.fit_property(options={"SKIP_SAVE"})
    heading: FloatVectorProperty(size=3, options={"HIDDEN", "SKIP_SAVE"})  # a redo no longer sees the artist's view

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return next(about for preset, _, about, *_ in shot_properties.PRESETS if preset == properties.preset)

    def act(self, context: bpy.types.Context) -> list[str]:
        from . import camera, heading, slideshow

        photo = photo_of(context)
        if panoramas.is_panorama(photo) and not self.properties.is_property_set("heading"):
            self.heading = heading.looked_at(photo, _viewport(context))
        is_reshaped = camera.configure(photo, shot_properties.given_settings(self, (*MOVE_SETTINGS, "heading")))
        for name in MOVE_SETTINGS:  # for the redo panel
            setattr(self, name, getattr(photo.unflat_shot, name))
        editors.leave_edit_mode(context)
        notes = camera.make(photo, is_reshaped)
        slideshow.close_gaps(context.scene, retimed=photo)
        return notes


class UNFLAT_OT_show_shot(NeedsPhoto, Action):
    """Make this photo's shot the scene's camera again, so that it is the one that plays and renders"""

    bl_idname = "unflat.show_shot"
    bl_label = "Back to the Shot"

    def act(self, context: bpy.types.Context) -> None:
        from . import camera

        photo = photo_of(context)
        if camera.current(photo) is None:
            raise JobError("Choose a camera move first")
        camera.show(photo)


class UNFLAT_OT_pick_shot_point(PickOperator):
    bl_idname = "unflat.pick_shot_point"
    bl_label = "Pick Shot Point"
    bl_options = {"UNDO", "INTERNAL"}

    purpose: EnumProperty(items=POINTS, options={"HIDDEN"})

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return next(prompt for purpose, _, prompt in POINTS if purpose == properties.purpose)

    @property
    def prompts(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(prompt for purpose, _, prompt in POINTS if purpose == self.purpose)

    def photo_hits(self, context: bpy.types.Context, photo: bpy.types.Collection, hits: list[Hit]) -> None:
        setattr(photo.unflat_shot, self.purpose.lower(), hits[0].picture)
        setattr(photo.unflat_shot, f"use_{self.purpose.lower()}", True)


class UNFLAT_OT_set_shot_end(NeedsPhoto, Action):
    """Start or end the shot on what the viewport shows now. The camera goes straight from one end to the other"""

    bl_idname = "unflat.set_shot_end"
    bl_label = "Set Frame from View"

    end: EnumProperty(items=[("FIRST", "First Frame", ""), ("LAST", "Last Frame", "")])

    def act(self, context: bpy.types.Context) -> None:
        from . import from_view

        area = _viewport(context)
        if area is None:
            raise JobError("Open a 3D Viewport first")
        from_view.key_view(photo_of(context), area, is_last=self.end == "LAST")


class UNFLAT_OT_add_slideshow(NeedsPhoto, Action):
    """Play the scene's photos one after another. Each keeps its move, or gets one that differs from its neighbours'"""

    bl_idname = "unflat.add_slideshow"
    bl_label = "Slideshow"
    bl_options = {"REGISTER", "UNDO"}
    changes_photo = False  # it passes over those that cannot be changed

    shape: EnumProperty(name="Frame", items=shot_properties.SHAPES[1:], default="WIDE")
    dissolve: FloatProperty(
        name="Dissolve",
        description="How many seconds one photo takes to fade into the next. 0 cuts",
        default=shot_properties.DISSOLVE_SECONDS,
        min=0,
        soft_max=2,
    )
    # Where these are left out, each photo keeps its own.
    seconds: shot_properties.seconds_property(options={"SKIP_SAVE"})
    use_fit: shot_properties.fit_property(options={"SKIP_SAVE"})

    def act(self, context: bpy.types.Context) -> list[str]:
        from . import slideshow

        settings = shot_properties.given_settings(self, ("seconds", "use_fit")) | {"shape": self.shape}
        editors.leave_edit_mode(context)
        return slideshow.add(context.scene, settings, self.dissolve)


class UNFLAT_OT_remove_slideshow(Action):
    """Remove the slideshow's markers and strips. Each photo keeps its shot"""

    bl_idname = "unflat.remove_slideshow"
    bl_label = "Remove Slideshow"

    def act(self, context: bpy.types.Context) -> None:
        from . import slideshow

        slideshow.remove(context.scene)
