"""The one table of a photo's options. A row makes the property, its place in the interface and its request field.

Blender saves an enum by its number and leaves out a value that was never set, so numbers and defaults are part of the
.blend format. Changing one needs a new FORMAT_VERSION; adding a row does not.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

from .kinds import ENUM_ITEMS, KINDS, MESH, POINTS, SPLATS, Kind, named

Values = Mapping[str, Any]  # every option by name, and the photo's units_per_metre

QUALITIES = (
    ("DRAFT", "Draft", "The quickest, with softer outlines", 0),
    ("STANDARD", "Standard", "Sharp outlines and fine detail", 1),
    ("BEST", "Best", "The finest detail, and the slowest", 2),
)
QUALITY_RANKS = {name: rank for name, _, _, rank in QUALITIES}
SIZE_SOURCES = (
    ("AUTO", "Estimated", "Judge the size from what the photo shows", 0),
    ("HEIGHT", "Camera Height", "Say how high above the floor the photo was taken", 1),
    ("DISTANCE", "Two Points", "Click two points in the photo and say how far apart they are", 2),
)
THICKNESS = {
    "name": "Thickness",
    "description": "Below 1 makes the solid thinner from front to back, and above 1 thicker",
    "default": 1,
    "min": 0.1,
    "max": 3,
}


@dataclass(frozen=True)
class Option:
    name: str  # of the property
    definition: Any  # what a function of bpy.props returns
    field: str | None = None  # of a request; None if the option only serves another's `encode`
    encode: Callable[[Values], Any] | None = None  # the field's value, or None to leave it out; by default the option's
    kinds: tuple[Kind, ...] = KINDS  # that it is shown and sent for
    on_import: bool = False  # whether the import operators have it too
    in_panel: bool = False  # whether the Shape panel draws it as a plain row

    def sent(self, values: Values) -> Any:
        return self.encode(values) if self.encode else values[self.name]


def fixed(make: Callable[..., Any], **settings: Any) -> Any:
    """A property that takes no keyframes, since it acts only on a rebuild."""
    return make(options=set(), **settings)


def _picture_point() -> Any:
    """Across and down the photo, each from 0 to 1."""
    return FloatVectorProperty(size=2, min=0, max=1)


def _keep_focal_length(settings: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    settings.use_focal_length = True


def _camera_height(values: Values) -> float | None:
    return values["camera_height"] * (1 / values["units_per_metre"]) if values["size_from"] == "HEIGHT" else None


def _known_distance(values: Values) -> list[float] | None:
    if values["size_from"] != "DISTANCE" or values["distance"] <= 0:
        return None
    return [*values["first_point"], *values["second_point"], values["distance"] * (1 / values["units_per_metre"])]


def strokes_in(text: str) -> list[dict[str, Any]]:
    """None if they are damaged, as a file may be anyone's."""
    try:
        return [{name: stroke[name] for name in ("remedy", "radius", "shown", "hidden")} for stroke in json.loads(text)]
    except (KeyError, TypeError, ValueError):
        return []


# fmt: off
OPTIONS = (
    Option("mode", fixed(EnumProperty, name="Build As", items=ENUM_ITEMS, default=MESH.id),
           field="kind", encode=lambda values: named(values["mode"]).id.lower(), on_import=True, in_panel=True),
    Option("quality", fixed(EnumProperty, name="Quality", items=QUALITIES, default="STANDARD"),
           field="quality", encode=lambda values: values["quality"].lower(), on_import=True, in_panel=True),
    Option("faces", fixed(IntProperty, name="Faces", default=150_000, min=100, max=5_000_000,
                          soft_min=1000, soft_max=1_000_000,
                          description="The most triangles to use. They go where the shape needs them"),
           field="faces", kinds=(MESH,), on_import=True, in_panel=True),
    Option("points", fixed(IntProperty, name="Points", default=1_000_000, min=100, max=20_000_000,
                           soft_min=1000, soft_max=4_000_000, description="The most points to use"),
           field="points", kinds=(POINTS,), on_import=True, in_panel=True),
    Option("splats", fixed(IntProperty, name="Splats", default=3_000_000, min=1000, max=10_000_000,
                           soft_min=100_000, soft_max=5_000_000, description="The most Gaussian splats to use"),
           field="splats", kinds=(SPLATS,), on_import=True, in_panel=True),
    # The displaced grid's modifier has a strength of its own.
    Option("depth_strength", fixed(FloatProperty, name="Depth Strength", default=1, min=0, max=4,
                                   soft_min=0.1, soft_max=2, description="Below 1 flattens the scene, above 1 "
                                   "deepens it. The view from the photo's camera stays the same"),
           field="depth_strength", encode=lambda values: round(values["depth_strength"], 6),
           kinds=(MESH, POINTS, SPLATS), in_panel=True),
    Option("level", fixed(BoolProperty, name="Level the Floor", default=True,
                          description="Stand the scene upright, with its floor at height zero"),
           field="level", on_import=True, in_panel=True),
    Option("shell", BoolProperty(), field="shell", kinds=(MESH,)),
    Option("strokes", StringProperty(), field="strokes", encode=lambda values: strokes_in(values["strokes"]) or None,
           kinds=(MESH, SPLATS)),
    Option("focal_length", fixed(FloatProperty, name="Focal Length", unit="CAMERA", default=28, min=1,
                                 soft_min=10, soft_max=300, step=100, precision=1, update=_keep_focal_length,
                                 description="The lens that took the photo, as on a full-frame camera. "
                                 "Change it if square corners look skewed"),
           field="focal", encode=lambda values: values["focal_length"] if values["use_focal_length"] else None),
    Option("use_focal_length", BoolProperty()),
    Option("size_from", fixed(EnumProperty, name="Real Size", items=SIZE_SOURCES, default="AUTO")),
    Option("camera_height", fixed(FloatProperty, name="Height", subtype="DISTANCE", precision=3, default=1.6,
                                  min=0.001, description="How high above the floor the photo was taken"),
           field="camera_height", encode=_camera_height),
    Option("distance", fixed(FloatProperty, name="Distance", subtype="DISTANCE", precision=3, min=0,
                             description="How far apart the two points really are"),
           field="known_distance", encode=_known_distance),
    Option("first_point", _picture_point()),
    Option("second_point", _picture_point()),
)
# fmt: on
IMPORT_OPTIONS = tuple(option for option in OPTIONS if option.on_import)
PANEL_OPTIONS = tuple(option for option in OPTIONS if option.in_panel)


def as_properties(options: tuple[Option, ...]) -> Callable[[type], type]:
    """A class decorator. Blender reads a class's properties from its annotations."""

    def declare(cls: type) -> type:
        cls.__annotations__ = {option.name: option.definition for option in options} | cls.__annotations__
        return cls

    return declare
