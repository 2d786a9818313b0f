"""A photo's shot settings, kept in the .blend. Their numbers and defaults are part of its format."""

import contextlib
from functools import partial
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..backend.jobs import JobError
from ..blender import editors

PRESETS = (
    ("PUSH_IN", "Push In", "Move towards the subject", "ZOOM_IN", 0),
    ("PULL_OUT", "Pull Out", "Move back from the subject", "ZOOM_OUT", 1),
    ("SLIDE", "Slide", "Pass the subject in a straight line, from left to right", "FORWARD", 2),
    ("CRANE", "Crane", "Rise in front of the subject", "SORT_DESC", 3),
    ("ORBIT", "Orbit", "Swing round the subject in an arc", "SPHERECURVE", 4),
    ("DOLLY_ZOOM", "Dolly Zoom", "The subject keeps its size while the background falls away", "VIEW_PERSPECTIVE", 5),
    ("LOOP", "Loop", "Circle in front of the subject, as a seamless loop", "FILE_REFRESH", 6),
    ("SWAY", "Sway", "Rock from side to side, as a seamless loop", "ARROW_LEFTRIGHT", 7),
    ("LOOK_AROUND", "Look Around", "In a panorama, turn while drifting. 12 seconds go once round", "WORLD", 8),
)
SHAPES = (
    ("PHOTO", "Photo", "The photo's own shape", 0),
    ("WIDE", "16:9", "Widescreen", 1),
    ("TALL", "9:16", "Upright, for phones", 2),
    ("SQUARE", "1:1", "Square", 3),
    ("PORTRAIT", "4:5", "A little taller than square, for social feeds", 4),
)
EASINGS = (
    ("SMOOTH", "Smooth", "Start and stop gently", 0),
    ("LINEAR", "Constant", "One speed throughout, for cutting between shots", 1),
    ("EASE_IN", "Gentle Start", "Start gently, and end at full speed", 2),
    ("EASE_OUT", "Gentle Stop", "Start at full speed, and stop gently", 3),
)
STEREO_MODES = (
    ("NONE", "Off", "One picture", 0),
    ("SIDE_BY_SIDE", "Side by Side", "The left eye's picture beside the right's, for headsets and 3D screens", 1),
    ("HALF_SIDE_BY_SIDE", "Half Side by Side", "Both eyes squeezed into one picture's width, for YouTube and TVs", 3),
    ("ANAGLYPH", "Anaglyph", "For red and cyan glasses", 2),
)
VIDEO_SIZES = (
    ("480", "480p", "A quick preview", 480),
    ("720", "720p", "720 pixels on the shorter side", 720),
    ("1080", "1080p", "1080 pixels on the shorter side", 1080),
    ("2160", "4K", "2160 pixels on the shorter side", 2160),
)
SECONDS = (0.1, 600)
DISSOLVE_SECONDS = 0.5


def given_settings(operator: bpy.types.Operator, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(operator, name) for name in names if operator.properties.is_property_set(name)}


def _update(settings: "UnflatShot", releases: tuple[str, ...] | None) -> None:
    from . import camera

    if camera.is_live:
        with contextlib.suppress(JobError):  # the move's button says what is wrong; an update cannot
            camera.refresh(settings.id_data, releases)


def _fit_scene(settings: "UnflatShot", context: bpy.types.Context, is_retimed: bool = False) -> None:
    from . import camera

    photo, scene = settings.id_data, context.scene
    is_shown = scene.camera == settings.camera and not camera.is_in_slideshow(photo, scene)
    if camera.is_live and is_shown and camera.current(photo) is not None:
        camera.fit_scene(photo, scene, is_retimed)
        editors.fit_camera_view(context)


def _update_move(settings: "UnflatShot", context: bpy.types.Context) -> None:
    _update(settings, ())


def _update_blur(settings: "UnflatShot", context: bpy.types.Context) -> None:
    from . import lens

    _update(settings, lens.DEPTH_OF_FIELD)


def _update_seconds(settings: "UnflatShot", context: bpy.types.Context) -> None:
    from ..blender import keyframes
    from . import camera, slideshow

    photo = settings.id_data
    if not camera.is_live or camera.current(photo) is None:
        return
    camera.retime(photo, keyframes.first_frame(settings.camera))
    _update(settings, None)
    slideshow.close_gaps(context.scene, retimed=photo)
    _fit_scene(settings, context, is_retimed=True)


def _update_reverse(settings: "UnflatShot", context: bpy.types.Context) -> None:
    (_update_blur if settings.use_focus_end else _update_move)(settings, context)  # a pull keeps its direction


def _update_pull(settings: "UnflatShot", context: bpy.types.Context) -> None:
    if settings.use_focus_end and not settings.use_blur:
        settings.use_blur = True
    else:
        _update_blur(settings, context)


def _update_shape(settings: "UnflatShot", context: bpy.types.Context) -> None:
    from . import lens

    _update(settings, lens.FRAMING)
    _fit_scene(settings, context)


preset_property = partial(EnumProperty, name="Move", items=PRESETS, default="ORBIT")
shape_property = partial(EnumProperty, name="Frame", items=SHAPES, default="PHOTO")
video_size_property = partial(EnumProperty, name="Video Size", items=VIDEO_SIZES, default="1080")


def seconds_property(**more: Any) -> Any:
    limits = {"min": SECONDS[0], "soft_min": 1, "soft_max": 20, "max": SECONDS[1], "step": 50, "precision": 1}
    return FloatProperty(name="Seconds", description="How long the move takes", default=4, **limits, **more)


def strength_property(**more: Any) -> Any:
    description = "How far the camera goes. 1 is worked out from the scene; more may show gaps behind objects"
    return FloatProperty(name="Strength", description=description, default=1, min=0, soft_max=2, max=5, **more)


def fit_property(**more: Any) -> Any:
    description = "Show all of the photo, with black bars where the frame has another shape"
    return BoolProperty(name="Whole Photo", description=description, **more)


LIVE: dict[str, Any] = {"options": set(), "update": _update_move}
LIVE_BLUR: dict[str, Any] = {"options": set(), "update": _update_blur}


class UnflatShot(bpy.types.PropertyGroup):
    camera: PointerProperty(type=bpy.types.Object)
    fingerprint: StringProperty()  # of the keys as 0.1.0 or 0.2.0 left them
    key_record: StringProperty()  # see shots/keys.py
    keyed_frames: IntProperty()  # the length for which the keys were last set
    keyed_reverse: BoolProperty()  # and the direction
    lens_record: StringProperty()  # see shots/lens.py

    preset: preset_property(**LIVE)
    seconds: seconds_property(options=set(), update=_update_seconds)
    strength: strength_property(**LIVE)
    use_reverse: BoolProperty(
        name="Reverse", description="Play the move backwards", options=set(), update=_update_reverse
    )
    push: FloatProperty(name="Push", description="Also move towards the subject", min=0, max=1, **LIVE)
    easing: EnumProperty(name="Easing", items=EASINGS, **LIVE)
    shape: shape_property(options=set(), update=_update_shape)
    use_fit: fit_property(options=set(), update=_update_shape)
    heading: FloatVectorProperty(size=3)  # in a panorama's built space, where the move looks; 0 for straight ahead
    use_pivot: BoolProperty(name="Picked Pivot", description="Pivot on the picked point, not on the subject", **LIVE)
    pivot: FloatVectorProperty(size=2, min=0, max=1, **LIVE)  # across and down the photo
    use_blur: BoolProperty(name="Depth of Field", description="Blur what is not in focus", **LIVE_BLUR)
    blur: FloatProperty(name="Blur", description="How strong the blur is", default=1, min=0.01, max=5, **LIVE_BLUR)
    use_focus: BoolProperty(name="Picked Focus", description="Focus on the point picked, not on the pivot", **LIVE_BLUR)
    focus: FloatVectorProperty(size=2, min=0, max=1, **LIVE_BLUR)
    use_focus_end: BoolProperty(
        name="Focus Pull", description="End with the focus on another point", options=set(), update=_update_pull
    )
    focus_end: FloatVectorProperty(size=2, min=0, max=1, **LIVE_BLUR)
    haze: PointerProperty(type=bpy.types.NodeTree)
    dust: PointerProperty(type=bpy.types.Object)
    video_size: video_size_property(options=set())

    @property
    def has_picked_focus(self) -> bool:
        return self.use_focus or (self.use_focus_end and self.is_property_set("focus"))


def register() -> None:
    bpy.types.Collection.unflat_shot = PointerProperty(type=UnflatShot)


def unregister() -> None:
    del bpy.types.Collection.unflat_shot
